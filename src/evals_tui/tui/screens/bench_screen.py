"""The bench: a prompt and a draft to edit above, and what came of asking them below."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.screen import Screen

from evals_tui.bench.choosing import CaseSet
from evals_tui.bench.desk import Desk, Step
from evals_tui.bench.drafts import AS_IT_IS
from evals_tui.bench.explaining import MOST_CALLS
from evals_tui.bench.target import GivenTarget
from evals_tui.errors import EvalsError
from evals_tui.review.targets import Shown
from evals_tui.safe_text import one_line
from evals_tui.tui.background import in_background, tell, telling_errors
from evals_tui.tui.documents import bench as documents
from evals_tui.tui.documents.response import DIFF_MARKS
from evals_tui.tui.keys import HasParts, KeyGuard, bind
from evals_tui.tui.screens.dialogs import PageToConfirm, confirm
from evals_tui.tui.styles import key_hint, painter, spinner, spread
from evals_tui.tui.views.view import TICK_SECONDS
from evals_tui.tui.widgets.bench_editors import DraftEditor, Editor
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.fields import NoteField
from evals_tui.tui.widgets.lines import HintBar, Hints, Lines, Pane
from evals_tui.tui.widgets.viewer import Viewer
from evals_tui.wording import count

if TYPE_CHECKING:
    from evals_tui.tui.bench_controls import BenchControls

_WIDE = 140
_KEEP_SECONDS = 1.0


class BenchScreen(HasParts, Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [
        bind("t", "try", "Try", "Ask the prompt, with the draft that is shown"),
        bind("W", "explain(False)", "Explain by words", "Find the words that set the refusal off"),
        bind("L", "explain(True)", "Explain by lines", "Find the lines of the file that do"),
        bind("c", "choose", "Choose", "Try every draft on rejected, harmful and other cases"),
        bind("A", "apply", "Apply", "See the diff, write the draft to the real file, and run"),
        bind("s", "stop", "Stop", "Make no more calls"),
        bind("p", "prompt.edit", "Edit the prompt"),
        bind("e", "draft.edit", "Edit the draft", "Editing the file as it is makes a draft"),
        bind("P", "prompt.edit_outside", "Prompt in $EDITOR"),
        bind("E", "draft.edit_outside", "Draft in $EDITOR"),
        bind("tab", "draft.next_draft(1)", "Next draft"),
        bind("shift+tab", "draft.next_draft(-1)", "Previous draft"),
        bind("n", "draft.new_draft", "New draft", "From the file, from this draft, or from an earlier run"),
        bind("D", "draft.drop_draft", "Delete the draft"),
        bind("f", "draft.next_file", "Next subject file"),
        bind("left_square_bracket", "turn(-1)", "Earlier result"),
        bind("right_square_bracket", "turn(1)", "Later result"),
        bind("l,right", "move(1)", "Next column or case", "Of the table, or of the cause"),
        bind("h,left", "move(-1)", "The one before"),
        bind("enter", "open", "Use the result", "Put a finding into the note, or open a cell or the answers"),
        bind("C", "change_command", "Change the command", "For imported responses"),
        bind("escape", "back", "Leave the bench", "Drafts are kept"),
    ]

    def __init__(
        self, controls: "BenchControls", desk: Desk, cases: Sequence[Shown], *, explain: bool
    ) -> None:
        """`cases` are those of a cause, or the one whose response was shown."""
        super().__init__()
        self._controls, self.desk, self.cases, self._shown = controls, desk, cases, cases[0]
        self.step: Step | None = None
        self._column, self._opened, self._preparing = CaseSet.REJECTED, False, False
        self._drawn: tuple[object, ...] = ()
        self._explain_at_once = explain
        self.prompt = Editor(
            lambda: desk.prompt(self._case),
            lambda text: desk.edit_prompt(self._case, text),
            {"escape": self._leave_field, "enter": partial(self._leave_field, ask=True)},
            id="prompt",
        )
        self.draft = DraftEditor(desk, {"escape": self._leave_field})
        self._stored, self._result = Viewer(), Viewer()
        self._stored.can_focus = False
        self._stored_pane = Pane(self._stored, id="stored", classes="detail")
        self._result_pane = Pane(self._result, id="result", classes="detail")
        self._bars = Lines(self._draw_title), HintBar(self._hints, self._last_hints)

    def compose(self) -> ComposeResult:
        yield from (self._bars[0], Container(self.prompt, self.draft, id="editors"))
        yield from (Horizontal(self._stored_pane, self._result_pane), self._bars[1])

    def on_mount(self) -> None:
        if self._explain_at_once:
            self.action_explain(False)
        self.set_focus(self._result)
        self._stored_pane.caption("Stored")
        self.prompt.load()
        self.draft.load()
        self._redraw()
        self.set_interval(TICK_SECONDS, self._redraw)
        self.set_interval(_KEEP_SECONDS, self._keep)

    def on_unmount(self) -> None:
        self.action_stop()
        self._keep()

    def _keep(self) -> None:
        with telling_errors(self):
            self.desk.keep()

    @property
    def _case(self) -> str:
        return self._shown.case.name

    def action_call_part(self, part: str, method: str, *arguments: object) -> None:
        super().action_call_part(part, method, *arguments)
        self._redraw()

    def _lay_out(self) -> None:
        """On a narrow screen, a table or an explanation takes the room of what it has no use for."""
        step, prompt, draft, wide = self.step, self.prompt, self.draft, self.size.width >= _WIDE
        choosing, explained = bool(step and step.choice), step.explanation if step and not wide else None
        self.set_class(wide, "-wide")
        self._opened &= not isinstance(self.focused, NoteField)
        self._stored_pane.display = not (choosing or explained)
        needless = self._opened or choosing or bool(explained and not explained.subject)
        prompt.display = self.focused is prompt.field or not needless
        needless = self._opened or not self.desk.file or bool(explained and not self.desk.draft)
        draft.display = self.focused is draft.field or not needless
        heights = prompt.height_within(0.27 if wide else 0.12), draft.height_within(0.27)
        if wide:  # They stand side by side, and the draft has a line of tabs.
            heights = max(heights[0], heights[1] + 1), max(heights[0] - 1, heights[1])
        prompt.field.styles.height, draft.field.styles.height = heights

    @on(events.DescendantFocus)
    @on(events.Resize)
    def _redraw(self) -> None:
        desk, step = self.desk, self.step
        self._lay_out()
        self.prompt.caption("Prompt", "edited" if self._case in desk.memory.prompts else "")
        for bar in (*self._bars, self.draft.tabs):
            bar.redraw()
        row = (desk.draft or AS_IT_IS).name
        progress = step and (
            step.made,
            step.running and (bool(step.choice) or spinner()),
            desk.outdated(step),
        )
        state = (step, row, self._column), progress, self._shown.key, self._result.size
        if state != self._drawn:
            same, self._drawn = state[:1] == self._drawn[:1], state
            self._stored.show(list(documents.stored_blocks(self._shown, self._stored.text_width)), same=True)
            self._result.show(list(self._result_blocks(row, max(self._result.text_width - 1, 20))), same=same)

    def _result_blocks(self, row: str, width: int) -> Iterable[Block]:
        step, looks, steps, caption = self.step, self.desk.looks, self.desk.steps, self._result_pane.caption
        if not step:
            caption("Answers")
            yield from (Block(key_hint(*hint)) for hint in self._first_steps().items())
            return
        place = f"{steps.index(step) + 1} of {len(steps)}" if steps[1:] else ""
        yield from documents.warning_blocks(step, self.desk)
        if step.choice:
            caption("Choose", place)
            yield from documents.table_blocks(step.choice, row, self._column, width)
            yield from documents.cell_blocks(step, looks, row, self._column, painter(self.app), width)
        elif step.explanation:
            edited = self.desk.draft or self._case in self.desk.memory.prompts
            caption("Explain", "without your edits" if edited else "", place)
            yield from documents.explanation_blocks(step.explanation, [each.case.name for each in self.cases])
        else:
            caption("Try", step.calls[0].candidate.name, place)
            yield from documents.try_blocks(step, looks, width)

    def _first_steps(self) -> Hints:
        hints = {"t": f"ask again, {self._calls}", "p": "edit the prompt"}
        hints |= {"W": f"explain by words, ≤{MOST_CALLS} calls"}
        if self.desk.file:
            hints |= {"L": f"explain by lines, ≤{MOST_CALLS} calls", "e": "edit a draft of the file"}
            hints |= {"c": "choose among the drafts", "A": "apply the draft"}
        return hints

    @property
    def _calls(self) -> str:
        return count(self.desk.target.fixture.trials, "call")

    def _draw_title(self, width: int) -> list[Text]:
        place = f"  case {self.cases.index(self._shown) + 1} of {len(self.cases)}" if self.cases[1:] else ""
        left = Text.assemble(" ", (" BENCH ", "badge.accent"), " ", one_line(self._case), (place, "muted"))
        right = Text.assemble((" Nothing here is evidence ", "muted"))
        if step := self.desk.asking:
            most = f"at most {MOST_CALLS}" if step.explanation else f"{len(step.calls):,}"
            right = Text.assemble((f" {spinner()} {step.made:,} of {most} calls ", "accent"))
        return [spread(left, right, width)]

    def _last_hints(self) -> Hints:
        return {} if isinstance(self.focused, NoteField) else {"?": "help", "esc": "back"}

    def _hints(self) -> Hints:
        step, desk = self.step, self.desk
        if self.focused is self.prompt.field:
            return {"enter": f"ask, {self._calls}", "esc": "done", "^j": "new line"}
        if self.focused is self.draft.field:
            return {"esc": "done", "^z": "undo", "^k": "cut to the line's end"}
        if self.desk.asking:
            return {"s": "stop"}
        hints: Hints = {}
        if step and step.choice:
            hints = {"tab": "row", "←→": "column", "enter": "close" if self._opened else "open", "A": "apply"}
        elif step and step.explanation:
            hints = {"enter": "add to the note"} if step.explanation.found else {}
            if desk.file and not step.explanation.subject:
                hints["L"] = f"explain lines, ≤{MOST_CALLS} calls"
        offers = (
            ("t", f"ask, {self._calls}", True),
            ("e", "edit", desk.file),
            ("c", "choose", desk.drafts),
            ("A", "apply", desk.drafts),
            ("tab", "next draft", desk.drafts),
            ("n", "new draft", desk.drafts),
            ("[", "earlier", desk.steps[1:]),
            ("L", "explain lines", desk.file),
            ("p", "prompt", True),
            ("W", "explain words", True),
            ("C", "command", isinstance(desk.target, GivenTarget)),
        )
        return hints | {key: words for key, words, applies in offers if applies and key not in hints}

    def _leave_field(self, *, ask: bool = False) -> None:
        self.set_focus(self._result)
        if ask:
            self.action_try()
        if not self.prompt.field.text.strip():
            self.prompt.load()

    def _prepare(self, make: Callable[[], Step], then: Callable[[Step], object]) -> None:
        def made(step: Step | EvalsError) -> None:
            self._preparing = False
            tell(self, step) if isinstance(step, EvalsError) else then(step)

        if self.desk.asking or self._preparing:
            tell(self, "The bench is asking. s stops it.")
        elif KeyGuard.of(self).is_no_stray():
            self._preparing = True
            in_background(self, make, made, failed=made)

    def _start(self, step: Step) -> None:
        self.desk.steps.append(step)
        self.step, self._opened = step, False
        in_background(self, step.run, lambda _: self._redraw())
        self._redraw()

    def action_try(self) -> None:
        self._prepare(partial(self.desk.trying, self._case), self._start)

    def action_explain(self, in_file: bool) -> None:
        self._prepare(partial(self.desk.explaining, self._case, in_file=in_file), self._start)

    def action_choose(self) -> None:
        def offer(step: Step) -> None:
            assert step.choice
            cases, trials = sum(map(len, step.choice.sets.values())), self.desk.target.fixture.trials
            about = (
                f"The present files and {count(len(step.choice.candidates) - 1, 'draft')} are each tried on "
                f"{count(cases, 'case')}, {count(trials, 'time')}. Calls may cost money, and s stops them."
            )
            title = f"Make {count(len(step.calls), 'call')}?"
            confirm(self, title, about, "go ahead", partial(self._start, step))

        only = [each.case.name for each in self.cases] if self.cases[1:] else []
        self._prepare(partial(self.desk.choosing, self._case, only), offer)

    def action_stop(self) -> None:
        if step := self.desk.asking:
            step.caller.stop()

    def action_apply(self) -> None:
        def write() -> None:
            with telling_errors(self):
                apply()
                tell(self, f"{self.desk.file} is changed.")
                self.dismiss()
                self._controls.offer_run()

        if self.desk.asking or self._controls.session.live:
            tell(self, "Calls are being made with the file as it is. Let them end, or stop them.")
            return
        with telling_errors(self):
            diff, apply = self.desk.applying()
            title, blocks = f"Apply to {self.desk.file}?", [Block(diff, marks=DIFF_MARKS)]
            self.app.push_screen(PageToConfirm(title, blocks, "writes the real file", write))

    def action_turn(self, by: int) -> None:
        if self.step and 0 <= (at := self.desk.steps.index(self.step) + by) < len(self.desk.steps):
            step = self.step = self.desk.steps[at]
            self._shown = next(each for each in self.cases if each.case.name == step.case)
            self.prompt.load()
            self._redraw()

    def action_move(self, by: int) -> None:
        if self.step and self.step.choice:
            self._column = list(CaseSet)[(list(CaseSet).index(self._column) + by) % len(CaseSet)]
        elif self.cases[1:]:
            self._shown = self.cases[(self.cases.index(self._shown) + by) % len(self.cases)]
            own = (step for step in reversed(self.desk.steps) if step.case == self._case and not step.choice)
            self.step = next(own, None)
        self.prompt.load()
        self._redraw()

    def action_open(self) -> None:
        if self.step and (explanation := self.step.explanation) and explanation.found:
            self.dismiss()
            self._controls.add_to_note(self._shown, explanation.finding)
        else:
            self._opened = bool(self.step) and not self._opened
            self._redraw()

    def action_change_command(self) -> None:
        if isinstance(self.desk.target, GivenTarget):
            self._controls.change_command(self)
        else:
            tell(self, "The bench runs the fixture's own commands.")

    def action_back(self) -> None:
        if self.desk.asking:
            self.action_stop()
        elif self._opened:
            self.action_open()
        else:
            self.dismiss()
