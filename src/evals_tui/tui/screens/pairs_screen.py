"""Two runs' responses side by side, with nothing that tells which is which, until the change is settled."""

import textwrap
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.errors import EvalsError
from evals_tui.export.outline import tone_of
from evals_tui.pausing import pausing, without_collecting
from evals_tui.rates.changes import Finding, RateChange
from evals_tui.rates.pairs import Pair
from evals_tui.review.drafts import Draft
from evals_tui.review.pairing import Pairing, shuffled, to_read
from evals_tui.review.targets import Shown, Target
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import Measure
from evals_tui.tui.background import Chore, tell
from evals_tui.tui.documents.response import DrawOptions, Folds, height_of, question_blocks, response_tab
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.session import Session
from evals_tui.tui.styles import spread
from evals_tui.tui.views.judging import with_a_name
from evals_tui.tui.views.note_editor import NoteEditor
from evals_tui.tui.views.parts_reader import PartsReader
from evals_tui.tui.views.review_pane import VERDICT_KEYS, failure_lines
from evals_tui.tui.views.view import TICK_SECONDS
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.lines import HELP_AND_QUIT, HintBar, Hints, Lines, Pane, hint_lines
from evals_tui.tui.widgets.viewer import Viewer
from evals_tui.wording import count, spaced

PAIR_KEYS = [
    bind("tab,left,right", "switch", "Other response", "Verdicts go to the one with the bright border"),
    bind("J", "scroll_question(1)", "Scroll the prompt down", "With its context, where they are long"),
    bind("K", "scroll_question(-1)", "Scroll the prompt up"),
    bind("z", "unfold", "Open all steps"),
    bind("r", "next_rate", "Another rate", "It needs three times the odds of the first"),
    bind("escape", "dismiss", "Back to the comparison"),
]


class _Standing(NamedTuple):
    measure: Measure
    change: RateChange
    read: int
    to_read: list[Pair]


class PairsScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [
        *(bind(key, f"give('{each}')", spaced(each).capitalize()) for each, key in VERDICT_KEYS.items()),
        bind("u", "undo", "Undo"),
        bind("ctrl+s", "save_again", "Save again"),
        *PAIR_KEYS,
    ]

    def __init__(self, session: Session, pairing: Pairing) -> None:
        super().__init__()
        self._session, self._pairing, self._triage = session, pairing, session.triage.apart()
        self._measure: Measure | None = None
        self._standing: _Standing | None = None
        self._counting, self._counted = Chore(self, lambda took: min(took, 1), "pairs"), -1
        self._pairs: list[Pair] = []
        self._steps: list[tuple[Pair, int, Verdict, bool]] = []
        """The verdicts of this sitting: each with its pair and side, and whether it changed anything."""
        self._side, self._folds = 0, Folds()
        self._hidden_note = Draft()
        self._question, self._viewers = Viewer(), (Viewer(), Viewer())
        self._question.can_focus = False
        self._panes = [Pane(viewer, classes="detail") for viewer in self._viewers]
        self._readers = [PartsReader(self, session.workspace, self._draw_pair) for _ in self._viewers]
        self._editor = NoteEditor(self._edited, self._close_note)
        self._bars = (
            Lines(self._draw_header),
            Lines(self._draw_keys, classes="keys"),
            Lines(lambda width: failure_lines(session.triage, width)),
            HintBar(self._hints, lambda: {} if self._triage.note else HELP_AND_QUIT),
        )

    def compose(self) -> ComposeResult:
        header, *footer = self._bars
        yield from (header, self._question, Horizontal(*self._panes, id="pair"), self._editor, *footer)

    def on_mount(self) -> None:
        self._tick()
        self.set_interval(TICK_SECONDS, self._tick)

    def on_resize(self) -> None:
        self._draw_pair()

    def _tick(self) -> None:
        """Count again after each save. The next pair never waits for that."""
        saves = self._triage.saver.done
        if saves != self._counted and self._counting.is_due():
            self._counted = saves
            self._counting.start(partial(self._count, self._measure), self._was_counted)
        self.redraw_bars()

    def _count(self, measure: Measure | None) -> _Standing:
        workspace, keys = self._session.snapshot.visible.workspace, KeyGuard.of(self)
        with without_collecting(), pausing(until=lambda: keys.pressed_at + TICK_SECONDS):
            rate = self._pairing.rate(workspace, measure)
            read = sum(not pair.same for pair in rate.read_pairs)
            left = list(to_read(rate, self._triage.reviewer.name))
            return _Standing(rate.measure, rate.change(), read, left)

    def _was_counted(self, standing: _Standing | EvalsError) -> None:
        if isinstance(standing, EvalsError):
            tell(self, standing)
        elif self._measure in (None, standing.measure):
            old, self._standing = self._standing, standing
            if not old or old.measure is not standing.measure:
                # The pair on screen stays, as the next key is meant for it.
                first = self._pairs[:1]
                seen = {pair.place for pair in (*first, *(step[0] for step in self._steps))}
                self._pairs = first + [pair for pair in standing.to_read if pair.place not in seen]
                if not first:
                    self._show_pair()
            self.redraw_bars()

    @property
    def _targets(self) -> list[Target]:
        return [self._pairing.target(trial) for pair in self._pairs[:1] for trial in shuffled(pair)]

    @property
    def _given(self) -> dict[int, Verdict]:
        """In this sitting, on the pair that is shown, by side."""
        return {
            side: verdict for pair, side, verdict, _ in self._steps if self._pairs and pair is self._pairs[0]
        }

    @property
    def shows_a_response(self) -> bool:
        return bool(self._pairs)

    def _show_pair(self, side: int = 0) -> None:
        self._folds = Folds()
        for viewer in self._viewers:
            viewer.painted.clear()
        self._draw_pair(same=False)
        self._go_to(side)

    def _draw_pair(self, *, same: bool = True) -> None:
        size, workspace = self.app.size, self._session.workspace
        options = DrawOptions(
            size.with_width(size.width // 2 - 6), self._folds, False, unprompted=True, imported=True
        )
        sides = [Shown(_untagged(case), response) for case, response in self._targets]
        asked = [list(question_blocks(shown.case, options)) for shown in sides]
        # What both were asked stands once, above them.
        alike = (one if one == other else None for one, other in zip(*asked, strict=False))
        # An unfolded context stays below, where it can be scrolled.
        shared = list(filter(None, takewhile(lambda one: one and len(one.plain) < size.area // 3, alike)))
        for shown, viewer, reader in zip(sides, self._viewers, self._readers, strict=False):
            blocks = response_tab(workspace, shown, reader.parts(shown), (), None, options)
            viewer.show(list(blocks)[len(shared) :], same=same)
        left = "No pair is left for you to read." if self._standing else "Choosing them…"
        above = [block for block in shared if block.plain] if sides else [Block(left, "muted")]
        self._question.show(above, same=same)
        self._question.styles.height = min(height_of(above, size.width - 4), size.height // 3)
        for pane in self._panes:
            pane.visible = bool(sides)

    def _go_to(self, side: int) -> None:
        self._side = side
        for each, pane in enumerate(self._panes):
            pane.caption(("One run", "The other run")[each], spaced(self._given.get(each, "")))
        if not self._triage.note:
            self.set_focus(self._viewers[side] if self._pairs else None)
        self.redraw_bars()

    def on_descendant_focus(self) -> None:
        """A click chooses a side too."""
        if self._triage.note and self.focused in self._viewers:
            self._editor.take_focus()
        elif self.focused is self._viewers[1 - self._side]:
            self._go_to(1 - self._side)

    def redraw_bars(self) -> None:
        for bar in self._bars:
            bar.redraw()

    def _draw_header(self, width: int) -> list[Text]:
        badge, tone, sentence, title, read = "PAIRS", "muted", "", "", ""
        if standing := self._standing:
            change, sentence = standing.change, standing.change.sentence
            title, read = standing.measure.title, f"{count(standing.read, 'pair')} read "
            if change.to_go:  # The detector's guess stays out of sight.
                sentence = f"From here, {change.to_go}."
            elif change.settled in (Finding.BETTER, Finding.WORSE):
                badge, tone = "SETTLED", tone_of(change.verdict)
            elif change.settled is Finding.UNCLEAR:
                badge, tone = "FAIR TO STOP", "accent"
        first = Text.assemble(" ", (f" {badge} ", f"badge.{tone}"), " ", (title, "bold"))
        rows = [*textwrap.wrap(sentence, max(width - 2, 1)), "", ""][:2]
        return [spread(first, Text.assemble((read, "muted")), width), *(Text(f" {row}") for row in rows)]

    def _draw_keys(self, width: int) -> list[Text]:
        should = self._targets[0].case.review.should if self._pairs else None
        keys = {key: spaced(verdict) for verdict, key in VERDICT_KEYS.items() if not verdict.slip(should)}
        return hint_lines(keys, width, "  ") if self._pairs and not self._triage.note else []

    def _hints(self) -> Hints:
        more = {"r": "another rate"} if self._pairing.measures[1:] else {}
        scroll = {"J K": "scroll above"} if self._question.thumb() else {}
        keys = {"esc": "back", "tab": "other side", **scroll, "u": "undo", "j k": "scroll", **more}
        return self._editor.hints() if self._triage.note else keys

    def action_give(self, name: str) -> None:
        verdict, guard, viewer = Verdict(name), KeyGuard.of(self), self._viewers[self._side]
        if not self._pairs or not guard.is_after_a_look():
            return
        target = self._targets[self._side]
        give = partial(with_a_name, self, self._triage, [target], partial(self._give, verdict, target))
        if verdict.stance is not Stance.ACCEPTS:
            give()
        elif viewer.painted.get(target.response.id, guard.pressed_at + 1) <= guard.pressed_at:
            guard.unless_held(give)
        else:
            viewer.go_to(target.response.id)

    def _give(self, verdict: Verdict, target: Target) -> None:
        triage, earlier = self._triage, self._triage.said(target)
        triage.give(verdict, [target])
        self._steps.append((self._pairs[0], self._side, verdict, triage.said(target) != earlier))
        if note := triage.note:
            self._hidden_note = note.typed
            self._go_to(self._side)
            self._editor.open(triage, Draft())
            self.redraw_bars()
        else:
            self._move_on()

    def _edited(self, typed: Draft) -> None:
        """An earlier note would give the run away. It stays hidden, and what is typed is added to it."""
        old = self._hidden_note
        note = "\n".join(dict.fromkeys(filter(None, (old.note, typed.note))))
        self._triage.edit_note(
            Draft(note=note, fix_in=typed.fix_in or old.fix_in, missed=typed.missed or old.missed)
        )

    def _close_note(self, save: bool) -> None:
        if save:
            self._triage.save_note()
        self._triage.leave_note()
        self._editor.display = False
        self._move_on()

    def _move_on(self) -> None:
        if 1 - self._side not in self._given:
            self._go_to(1 - self._side)
        else:
            del self._pairs[0]
            self._show_pair()

    def action_undo(self) -> None:
        if not self._steps:
            tell(self, "There is nothing to undo.")
        elif (guard := KeyGuard.of(self)).is_after_a_look():
            guard.unless_held(self._undo)

    def _undo(self) -> None:
        pair, side, _, changed = self._steps.pop()
        if changed:
            self._triage.undo(None)
        if not self._pairs or pair is not self._pairs[0]:
            self._pairs.insert(0, pair)
        self._show_pair(side)

    def action_switch(self) -> None:
        self._go_to(1 - self._side)

    def action_scroll_question(self, rows: int) -> None:
        self._question.action_step(rows)

    def action_unfold(self) -> None:
        self._folds.all = not self._folds.all
        self._draw_pair()

    def action_next_rate(self) -> None:
        measures = self._pairing.measures
        if self._standing:
            self._measure = measures[(measures.index(self._standing.measure) + 1) % len(measures)]
            self._counted = -1

    def action_save_again(self) -> None:
        self._session.save_soon()


def _untagged(case: CaseScore) -> CaseScore:
    """A tag may name the model, or hold a label."""
    return replace(case, case=case.case.model_copy(update={"tags": {}}))
