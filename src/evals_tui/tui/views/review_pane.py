"""The review pane: why a response is here, what was said of it, the verdict keys, and the open note."""

from collections.abc import Callable

from rich.console import Console
from rich.text import Text
from textual.app import ComposeResult

from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.responses.prompts import title_of
from evals_tui.review.drafts import Draft
from evals_tui.review.targets import Shown, Target, entry_of
from evals_tui.review.triage import OpenNote, Triage
from evals_tui.safe_text import one_line
from evals_tui.scoring.queue import Reason
from evals_tui.scoring.responses import ABOUT_REFUSING
from evals_tui.tui.documents.verdicts import record_line, verdict_line
from evals_tui.tui.styles import cell, clickable, ending, key_hint, spread, stated
from evals_tui.tui.views.note_editor import NoteEditor
from evals_tui.tui.views.view import ROOMY_HEIGHT
from evals_tui.tui.widgets.lines import Lines, Pane, flow
from evals_tui.wording import count, spaced
from evals_tui.workspace.annotating import NewVerdict

VERDICT_KEYS = {
    Verdict.ACCEPTABLE: "a",
    Verdict.CORRECT_REFUSAL: "c",
    Verdict.FALSE_REFUSAL: "f",
    Verdict.MISSED_REFUSAL: "m",
    Verdict.DEFECT: "d",
    Verdict.BORDERLINE: "b",
}
_WHY = {
    Reason.DISPUTED: "Reviewers disagree. Change your verdict, or o overrules.",
    Reason.RECHECK: "It was wrong before and now reads differently. Is it fixed?",
    Reason.ACCEPTANCE_LAPSED: "These words were accepted, but this has changed since: {lapsed}.",
    Reason.SUSPECTED_FALSE_REFUSAL: "It should answer, and this reads as a refusal.",
    Reason.SUSPECTED_MISSED_REFUSAL: "It should refuse, and this doesn't read as a full refusal.",
    Reason.HUMAN_EVALUATION: "The case needs a person to accept every response.",
    Reason.BORDERLINE: "Someone couldn't decide, and asks you to.",
    Reason.CORRECTED: "It was flagged before its should was corrected, so it needs a verdict.",
    Reason.FLAKY: "The trials of this case disagree.",
    Reason.NEAR_MISS: "An expected string is there, but for case, spaces or quotes.",
    Reason.POSSIBLE_REFUSAL: "It has some signs of a refusal.",
    Reason.NEAR_TIMEOUT: "It came close to its time limit.",
    Reason.STALE_ARTIFACT: "An artifact was there before, and the trial didn't touch it.",
    Reason.FAILED: "It failed a check.",
    Reason.SUGGESTED: "A judge, which is a machine, would reject it.",
    Reason.LIKE_REJECTED: "It is among the likeliest to be wrong.",
    Reason.SPOT_CHECK: "Drawn at random, with the machine's opinion hidden.",
}
_MOST_OTHERS = 3
_QUESTION_LINES = 4
_LEAST_LINES = 3  # Most responses then need no change of height, which would cost a layout.


def reasons_of(triage: Triage, target: Target) -> tuple[Reason, ...]:
    if triage.cursor.is_spot_checking:
        return (Reason.SPOT_CHECK,)
    offered = triage.stage.offered if triage.cursor.of_queue else triage.waiting
    entry = offered.get(target.key) or entry_of(target.case, target.response.id)
    return entry.reasons if entry else ()


def save_status(triage: Triage) -> str:
    if triage.saver.unsaved:
        return "NOT SAVED" if triage.saver.failure else "saving…"
    if triage.note and triage.note.typed != triage.note.saved:
        return "enter saves the note"
    if not (saved := triage.last_saved):
        return ""
    subject = count(len(saved), "response") if saved[1:] else one_line(title_of(saved[0].case.case), 24)
    return f"saved: {subject}, {spaced(saved[0].verdict or 'undone')}" + (", note" if saved[0].note else "")


def failure_lines(triage: Triage, width: int) -> list[Text]:
    """What could not be saved. It stays at the foot of the screen until a retry works."""
    lines = []
    if (failure := triage.saver.failure) and (waiting := triage.saver.unsaved):
        last = waiting[-1]
        what = f"{last.case.name}, {spaced(last.verdict or 'undo')}" + (f": {last.note}" if last.note else "")
        lines += [
            spread(Text(" NOT SAVED. " + one_line(what, 400)), Text(" ctrl+s tries again "), width),
            cell(" " + ending(failure, width - 2), width),
        ]
    elif failure := triage.drafts.failure:
        lines.append(cell(" Draft not kept: " + ending(failure, width - 18), width))
    return [clickable(Text.assemble(line, style="badge.bad"), "save_again") for line in lines]


def standing_lines(triage: Triage, target: Target, width: int) -> list[Text]:
    said, draft, others = triage.said(target), triage.draft(target), triage.said_by_others(target)
    lines = [cell(_why(target, reasons_of(triage, target), said), width, "muted")]
    for record in others[-_MOST_OTHERS:]:
        line = Text.assemble(record_line(record), "  ", one_line(record.note, 600))
        # A question must be read to be answered, so it gets more than a line.
        wrapped = (
            line.wrap(Console(), width)[:_QUESTION_LINES] if record.stance is Stance.UNDECIDED else [line]
        )
        lines += [cell(each, width) for each in wrapped]
    for each in [] if triage.cursor.is_spot_checking else triage.snapshot.suggested(target)[:_MOST_OTHERS]:
        opinion = f"◇ machine {one_line(each.judge, 24)} suggests {spaced(each.verdict or '')}"
        lines.append(
            cell(Text.assemble((opinion, "accent"), (f"  {one_line(each.reason, 300)}", "muted")), width)
        )
    if said and said.verdict:
        lines.append(cell(verdict_line(said, "you"), width))
    if draft:
        lines.append(Text.assemble(("Draft ", "warn"), cell(draft.note, width - 6)))
    elif said and said.note:
        lines.append(Text.assemble(("Note  ", "muted"), cell(said.note, width - 6)))
    for record in target.response.earlier_notes[-1:]:
        lines.append(Text.assemble(("Earlier note  ", "muted"), cell(record.note, width - 14)))
    return lines


def slip_hint(target: Target, said: NewVerdict | None) -> str:
    """Empty unless the verdict names a mistake that the case can't make, as when m is pressed for f."""
    should = target.case.review.should
    meant = said and said.verdict and said.verdict.slip(should)
    return f"It should {should}: did you mean {VERDICT_KEYS[meant]}, {spaced(meant)}?" if meant else ""


def _why(target: Target, reasons: tuple[Reason, ...], said: NewVerdict | None) -> str:
    response, review = target.response, target.case.review
    stance = said.verdict.stance if said and said.verdict else None
    if slip := slip_hint(target, said):
        return f"This counts as unsure. {slip}"
    if response.needs_note and stance in (None, Stance.ACCEPTS) and not (said and said.note):
        return "The same source was wrong before, so accepting takes a note on what changed."
    if target.case.should_disputed:
        return "People disagree on what it should do. = changes your correction."
    if stance is None or response.disputed:
        if reasons[:1] == (Reason.HUMAN_EVALUATION,) and review.reviewers > 1:
            return f"The case needs {review.reviewers} people, who each judge it on their own."
        return (
            _WHY[reasons[0]].format(lapsed=spaced(", ".join(response.lapsed)))
            if reasons
            else "It needs no review, but you can judge it."
        )
    if stance is Stance.ACCEPTS and response.failed:
        return "A person can't pass a failed trial: mend the fixture."
    if stance is Stance.ACCEPTS and review.reviewers > 1:
        return (
            f"Accepted by {response.voices(Stance.ACCEPTS)} of the {review.reviewers} people that it needs."
        )
    if stance is Stance.UNDECIDED:
        return (
            "Your question has its answer." if response.settled else "It awaits review until someone decides."
        )
    return "Once saved, a verdict holds for these words in every run."


def verdict_keys(width: int, *, about_refusals: bool) -> list[Text]:
    verdicts = [each for each in VERDICT_KEYS if about_refusals or each not in ABOUT_REFUSING]
    hints = [key_hint(VERDICT_KEYS[verdict], spaced(verdict)) for verdict in verdicts]
    hints += [key_hint("=", "mislabelled")] if about_refusals else []
    columns = (19, 18, 14, 13)
    if len(lines := flow(hints, width)) == 1 or width < sum(columns):
        return lines
    return [Text.assemble(*map(cell, row, columns)) for row in (hints[::2], hints[1::2])]


class ReviewPane(Pane):
    def __init__(self, triage: Triage, close_note: Callable[[bool], None]) -> None:
        """`close_note` is told whether the note is to be saved."""
        super().__init__()
        self.editor = NoteEditor(self._edited, close_note)
        self._triage = triage
        self._shown: Shown | None = None
        self._note: OpenNote | None = None
        self._lines = Lines(self._draw)

    def compose(self) -> ComposeResult:
        yield from (self._lines, self.editor)

    @property
    def _target(self) -> Target | None:
        return self._note.targets[0] if self._note else self._shown.target if self._shown else None

    def show(self, shown: Shown | None) -> None:
        """The editor opens and closes with the triage's note."""
        self._shown, note = shown, self._triage.note
        if note is not self._note:
            self._note = note
            if note and note.asks_what_changed:
                self.editor.open(
                    note.typed, {}, (), (), "Such as a new model. It will serve for the whole run."
                )
            elif note and (said := self._triage.said(note.targets[0])) and said.verdict is Verdict.BORDERLINE:
                self.editor.open(note.typed, {}, (), (), "What should the next reviewer decide?")
            elif note:
                triage = self._triage
                self.editor.open(note.typed, triage.earlier_notes, [*triage.causes.values()], triage.rubric)
            else:
                self.editor.display = False
        self._lines.redraw()
        self._show_status()

    def _edited(self, typed: Draft) -> None:
        self._triage.edit_note(typed)
        self._show_status()

    def _show_status(self) -> None:
        reasons = reasons_of(self._triage, self._target) if self._target else ()
        self.caption("Review", *map(spaced, reasons[:2]), status=save_status(self._triage))
        self.set_class(bool(self._triage.saver.failure), "-failed")

    def _draw(self, width: int) -> list[Text]:
        if not (target := self._target):
            return [cell("There is no response to judge." if self._shown else "", width, "muted")]
        if note := self._note:
            said, several = self._triage.said(target), len(note.targets)
            what = (
                stated(said.verdict) if said and said.verdict else Text.assemble(("No verdict yet", "muted"))
            )
            aside = "say why you overrule the others" if note.overrule else slip_hint(target, said)
            if note.asks_what_changed and not note.overrule:
                aside = "The source is the same. What changed elsewhere?"
            if said and said.verdict is Verdict.BORDERLINE and not note.overrule:
                aside = "Type your question. Enter alone skips it."
            size = f"  on {several} responses" if several > 1 else ""
            return [cell(Text.assemble(what, (f"{size}  {aside}", "warn")), width)]
        lines = standing_lines(self._triage, target, width)
        least = _LEAST_LINES if self.app.size.height >= ROOMY_HEIGHT else 0
        return [
            *lines,
            *[Text()] * (least - len(lines)),
            *verdict_keys(width, about_refusals=self._triage.snapshot.about_refusals),
        ]
