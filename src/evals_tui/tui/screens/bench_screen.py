"""The bench: a prompt and a draft to edit above, and what came of asking them below."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen

from evals_tui.bench.choosing import CaseSet
from evals_tui.bench.desk import Desk, Step
from evals_tui.bench.drafts import AS_IT_IS
from evals_tui.bench.explaining import MOST_CALLS
from evals_tui.errors import EvalsError
from evals_tui.files import read_text, write_file
from evals_tui.review.targets import Shown
from evals_tui.safe_text import one_line, visible
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.documents.bench import (
    cell_blocks,
    explanation_blocks,
    stored_blocks,
    table_blocks,
    try_blocks,
)
from evals_tui.tui.documents.response import DIFF_MARKS
from evals_tui.tui.file_actions import edit_file
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import Choice, PageToConfirm, confirm
from evals_tui.tui.styles import key_hint, painter, spinner, spread
from evals_tui.tui.views.view import TICK_SECONDS
from evals_tui.tui.widgets.blocks import GAP, Block, bullet
from evals_tui.tui.widgets.fields import Keys, NoteField
from evals_tui.tui.widgets.lines import HintBar, Hints, Lines, Pane
from evals_tui.tui.widgets.viewer import Viewer
from evals_tui.wording import count

if TYPE_CHECKING:
    from evals_tui.tui.bench_controls import BenchControls

_WIDE = 140
_KEEP_SECONDS = 1.0


class BenchScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("t", "try", "Try", "Ask the prompt, with the draft that is shown"),
        bind(
            "W", "explain(False)", "Explain by words", "Find the words of the prompt that set the refusal off"
        ),
        bind("L", "explain(True)", "Explain by lines", "Find the lines of the file that do"),
        bind("c", "choose", "Choose", "Try every draft on rejected, harmful and other cases"),
        bind("A", "apply", "Apply", "See the diff, write the draft to the real file, and run"),
        bind("s", "stop", "Stop", "Make no more calls"),
        bind("p", "edit('prompt')", "Edit the prompt"),
        bind("e", "edit('draft')", "Edit the draft", "Editing the file as it is makes a draft"),
        bind("P", "edit_outside('prompt')", "Prompt in $EDITOR"),
        bind("E", "edit_outside('draft')", "Draft in $EDITOR"),
        bind("tab", "next_draft(1)", "Next draft"),
        bind("shift+tab", "next_draft(-1)", "Previous draft"),
        bind("n", "new_draft", "New draft", "From the file, from this draft, or from an earlier run"),
        bind("D", "drop_draft", "Delete the draft"),
        bind("f", "next_file", "Next subject file"),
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
        self._drawn: object = None
        self._explain_at_once = explain
        self._fields = {
            "prompt": NoteField(
                partial(self._field_keys, "prompt"), self._prompt_edited, "No prompt is known"
            ),
            "draft": NoteField(partial(self._field_keys, "draft"), self._draft_edited, ""),
        }
        self._fields["draft"].show_line_numbers = True
        self._drafts = Lines(self._draw_drafts)
        self._stored, self._result = Viewer(), Viewer()
        self._stored.can_focus = False
        self._panes = {
            "prompt": Pane(self._fields["prompt"], id="prompt"),
            "draft": Pane(self._drafts, self._fields["draft"], id="draft"),
            "stored": Pane(self._stored, id="stored", classes="detail"),
            "result": Pane(self._result, id="result", classes="detail"),
        }
        self._editors = Container(self._panes["prompt"], self._panes["draft"], id="editors")
        self._bars = Lines(self._draw_title), HintBar(self._hints, self._last_hints)

    def compose(self) -> ComposeResult:
        yield from (self._bars[0], self._editors)
        yield from (Horizontal(self._panes["stored"], self._panes["result"]), self._bars[1])

    def on_mount(self) -> None:
        if self._explain_at_once:
            self.action_explain(False)
        self.set_focus(self._result)
        self._load()
        self.set_interval(TICK_SECONDS, self._redraw)
        self.set_interval(_KEEP_SECONDS, partial(self._safely, self.desk.keep))

    def on_unmount(self) -> None:
        self.action_stop()
        self._safely(self.desk.keep)

    def _safely(self, act: Callable[[], object]) -> None:
        try:
            act()
        except EvalsError as error:
            tell(self, error)

    @property
    def _name_of_case(self) -> str:
        return self._shown.case.name

    @property
    def _asking(self) -> Step | None:
        return next((step for step in self.desk.steps if step.running), None)

    def _load(self) -> None:
        """Fill the fields. One whose text they can't hold as it is, such as control codes, needs $EDITOR."""
        for name, field in self._fields.items():
            try:
                text = self._text_of(name)
                field.can_focus = visible(text) == text
            except EvalsError as error:
                text, field.can_focus = str(error), False
            field.load_text(visible(text).removesuffix("\n"))
        self._redraw()

    def _text_of(self, field: str) -> str:
        return self.desk.text if field == "draft" else self.desk.prompt(self._name_of_case)

    def _lay_out(self) -> None:
        """On a narrow screen, a table or an explanation takes the room of what it has no use for."""
        step, panes, wide = self.step, self._panes, self.size.width >= _WIDE
        choosing, explained = bool(step and step.choice), step.explanation if step and not wide else None
        self.set_class(wide, "-wide")
        self._editors.display = not self._opened
        panes["stored"].display = not (choosing or explained)
        wanted = {
            "prompt": not choosing and not (explained and not explained.subject),
            "draft": not explained,
        }
        heights = {}
        for name, field in self._fields.items():
            panes[name].display = (wanted[name] or self.focused is field) and (
                name == "prompt" or bool(self.desk.file)
            )
            share = 0.45 if self.focused is field else 0.12 if name == "prompt" and not wide else 0.27
            heights[name] = min(field.wrapped_document.height, max(int(self.size.height * share), 1))
        if wide:
            most = max(heights["prompt"] - 1, heights["draft"])
            heights = {"prompt": most + 1, "draft": most}
        for name, field in self._fields.items():
            field.styles.height = heights[name]

    @on(events.DescendantFocus)
    @on(events.Resize)
    def _redraw(self) -> None:
        desk, step, panes = self.desk, self.step, self._panes
        self._lay_out()
        panes["prompt"].caption("Prompt", "edited" if self._name_of_case in desk.memory.prompts else "")
        panes["draft"].caption(desk.file or "")
        panes["stored"].caption("Stored")
        for bar in (*self._bars, self._drafts):
            bar.redraw()
        row = desk.draft.name if desk.draft else AS_IT_IS.name
        moving = step and step.running and not step.choice and spinner()
        state = (
            step,
            step and (step.made, step.running, desk.outdated(step)),
            moving,
            self._shown.key,
            self._result.size,
            row,
            self._column,
        )
        if state != self._drawn:
            same = isinstance(self._drawn, tuple) and (self._drawn[0], self._drawn[-2:]) == (step, state[-2:])
            self._drawn, width = state, max(self._result.text_width - 1, 20)
            self._stored.show(list(stored_blocks(self._shown, self._stored.text_width)), same=True)
            self._result.show(list(self._result_blocks(row, width)), same=same)

    def _result_blocks(self, row: str, width: int) -> Iterable[Block]:
        step, looks, steps = self.step, self.desk.looks, self.desk.steps
        if not step:
            self._panes["result"].caption("Answers")
            yield from (Block(key_hint(*hint)) for hint in self._first_steps().items())
            return
        title = "Choose" if step.choice else "Explain" if step.explanation else "Try"
        about = step.calls[0].candidate.name if title == "Try" else ""
        self._panes["result"].caption(
            title, about, f"{steps.index(step) + 1} of {len(steps)}" if steps[1:] else ""
        )
        if step.error or step.stopped:
            yield from (
                bullet("!", "warn", step.error or f"Stopped after {count(step.made, 'call')}.", "warn"),
                GAP,
            )
        for name in self.desk.outdated(step):
            yield bullet("!", "warn", f"This is of {name} before its last edit.", "warn")
        if step.choice:
            yield from table_blocks(step.choice, row, self._column, width)
            yield from cell_blocks(step, looks, row, self._column, painter(self.app), width)
        elif step.explanation:
            yield from explanation_blocks(step.explanation, [each.case.name for each in self.cases])
        else:
            yield from try_blocks(step, looks, width)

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
        left = Text.assemble(
            " ", (" BENCH ", "badge.accent"), " ", one_line(self._name_of_case), (place, "muted")
        )
        right = Text.assemble((" Nothing here is evidence ", "muted"))
        if step := self._asking:
            most = f"at most {MOST_CALLS}" if step.explanation else f"{len(step.calls):,}"
            right = Text.assemble((f" {spinner()} {step.made:,} of {most} calls ", "accent"))
        return [spread(left, right, width)]

    def _draw_drafts(self, width: int) -> list[Text]:
        desk, tabs = self.desk, [None, *self.desk.drafts]
        first = max(tabs.index(desk.draft) - width // 20, 0)
        names = (
            (f" {one_line(d.name if d else AS_IT_IS.name, 18)} ", "current" if d is desk.draft else "muted")
            for d in tabs
        )
        return [Text(" ").join(map(Text.assemble, list(names)[first:]))]

    def _last_hints(self) -> Hints:
        return {} if isinstance(self.focused, NoteField) else {"?": "help", "esc": "back"}

    def _hints(self) -> Hints:
        step, desk = self.step, self.desk
        if self.focused is self._fields["prompt"]:
            return {"enter": f"ask, {self._calls}", "esc": "done", "^j": "new line"}
        if self.focused is self._fields["draft"]:
            return {"esc": "done", "^z": "undo", "^k": "cut to the line's end"}
        if self._asking:
            return {"s": "stop"}
        hints = {"enter": "add to the note"} if step and step.explanation and step.explanation.found else {}
        if step and step.choice:
            hints = {"tab": "row", "←→": "column", "enter": "close" if self._opened else "open", "A": "apply"}
        hints |= {"t": f"ask, {self._calls}"} | ({"[": "earlier"} if desk.steps[1:] else {})
        hints |= {"e": "edit"} if desk.file else {}
        hints |= (
            {"c": "choose", "A": "apply", "tab": hints.get("tab", "next draft"), "n": "new draft"}
            if desk.drafts
            else {}
        )
        hints |= {"L": "explain lines"} if desk.file else {}
        return hints | {"p": "prompt", "W": "explain words"} | ({"C": "command"} if desk.target.given else {})

    def _field_keys(self, name: str) -> Keys:
        def done(*, ask: bool = False) -> None:
            self.set_focus(self._result)
            if ask:
                self.action_try()
            if not self._fields["prompt"].text.strip():
                self._load()

        def new_line() -> None:
            self._fields[name].type_text("\n")
            self._fields[name].after_edit()

        return {
            "escape": done,
            "ctrl+j": new_line,
            "enter": new_line if name == "draft" else partial(done, ask=True),
        }

    def _prompt_edited(self) -> None:
        self.desk.edit_prompt(self._name_of_case, self._fields["prompt"].text)

    def _draft_edited(self) -> None:
        self._safely(
            lambda: self.desk.edit(self._fields["draft"].text + "\n" * self.desk.text.endswith("\n"))
        )

    def action_edit(self, name: str) -> None:
        if self._fields[name].can_focus:
            self._opened = False
            self.set_focus(self._fields[name])
            self._redraw()
        else:
            self.action_edit_outside(name)

    def action_edit_outside(self, name: str) -> None:
        def edit() -> None:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, Path((name == "draft" and self.desk.file) or "prompt.txt").name)
                write_file(path, self._text_of(name))
                edit_file(self, path)
                text = read_text(path, any_encoding=True).replace("\r\n", "\n")
            self.desk.edit(text) if name == "draft" else self.desk.edit_prompt(
                self._name_of_case, text.strip()
            )
            self._load()

        self._safely(edit)

    def action_next_draft(self, step: int) -> None:
        tabs = [None, *self.desk.drafts]
        self.desk.show(tabs[(tabs.index(self.desk.draft) + step) % len(tabs)])
        self._load()

    def action_next_file(self) -> None:
        if (files := self.desk.target.fixture.subject_files) and self.desk.file:
            self.desk.draft, self.desk.file = None, files[(files.index(self.desk.file) + 1) % len(files)]
            self._load()

    def action_new_draft(self) -> None:
        desk = self.desk

        def offer() -> None:
            ways: dict[str, Callable[[], None]] = {
                "the file as it is": partial(desk.add_draft, desk.subject.editable)
            }
            if desk.draft:
                ways[f"a copy of {desk.draft.name}"] = partial(desk.add_draft, desk.draft.text)
            for blob, run in desk.earlier_versions().items():
                ways.setdefault(f"as it was in the run {run}", partial(desk.take_version, blob, run))
            labels = dict(zip("123456789", ways, strict=False))

            def chosen(key: str) -> None:
                self._safely(ways[labels[key]])
                self._load()

            self.app.push_screen(Choice("New draft", f"Of {desk.file}. Start from:", labels, chosen))

        self._safely(offer)

    def action_drop_draft(self) -> None:
        def drop() -> None:
            self.desk.drop_draft()
            self._load()

        if draft := self.desk.draft:
            confirm(self, f"Delete {draft.name}?", f"{draft.file} itself stays as it is.", "delete", drop)

    def _prepare(self, make: Callable[[], Step], then: Callable[[Step], object]) -> None:
        def made(step: Step | EvalsError) -> None:
            self._preparing = False
            tell(self, step) if isinstance(step, EvalsError) else then(step)

        if self._asking or self._preparing:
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
        self._prepare(partial(self.desk.trying, self._name_of_case), self._start)

    def action_explain(self, in_file: bool) -> None:
        self._prepare(partial(self.desk.explaining, self._name_of_case, in_file=in_file), self._start)

    def action_choose(self) -> None:
        def offer(step: Step) -> None:
            assert step.choice
            cases, trials = sum(map(len, step.choice.sets.values())), self.desk.target.fixture.trials
            about = (
                f"The present files and {count(len(step.choice.candidates) - 1, 'draft')} are each tried on "
                f"{count(cases, 'case')}, {count(trials, 'time')}. Calls may cost money, and s stops them."
            )
            confirm(
                self, f"Make {count(len(step.calls), 'call')}?", about, "go ahead", partial(self._start, step)
            )

        only = [each.case.name for each in self.cases] if self.cases[1:] else []
        self._prepare(partial(self.desk.choosing, self._name_of_case, only), offer)

    def action_stop(self) -> None:
        if step := self._asking:
            step.caller.stop()

    def action_apply(self) -> None:
        def offer() -> None:
            diff, apply = self.desk.applying()
            title, write = f"Apply to {self.desk.file}?", partial(self._safely, partial(go, apply))
            self.app.push_screen(
                PageToConfirm(title, [Block(diff, marks=DIFF_MARKS)], "writes the real file", write)
            )

        def go(apply: Callable[[], None]) -> None:
            apply()
            tell(self, f"{self.desk.file} is changed.")
            self.dismiss()
            self._controls.offer_run()

        if self._asking or self._controls.session.live:
            tell(self, "Calls are being made with the file as it is. Let them end, or stop them.")
        else:
            self._safely(offer)

    def action_turn(self, by: int) -> None:
        if self.step and 0 <= (at := self.desk.steps.index(self.step) + by) < len(self.desk.steps):
            step = self.step = self.desk.steps[at]
            self._shown = next(each for each in self.cases if each.case.name == step.case)
            self._load()

    def action_move(self, by: int) -> None:
        if self.step and self.step.choice:
            self._column = list(CaseSet)[(list(CaseSet).index(self._column) + by) % len(CaseSet)]
        elif self.cases[1:]:
            self._shown = self.cases[(self.cases.index(self._shown) + by) % len(self.cases)]
            self.step = next(
                (s for s in reversed(self.desk.steps) if s.case == self._name_of_case and not s.choice), None
            )
        self._load()

    def action_open(self) -> None:
        if self.step and (explanation := self.step.explanation) and explanation.found:
            self.dismiss()
            self._controls.add_to_note(self._shown, explanation.finding)
        else:
            self._opened = bool(self.step) and not self._opened
            self._redraw()

    def action_change_command(self) -> None:
        if self.desk.target.given:
            self._controls.change_command(self)
        else:
            tell(self, "The bench runs the fixture's own commands.")

    def action_back(self) -> None:
        if self._asking:
            self.action_stop()
        elif self._opened:
            self.action_open()
        else:
            self.dismiss()
