"""The review pane: why a response is here, what was said of it, the verdict keys, and the open note."""

from collections.abc import Callable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from evals_tui.bundle.records.verdict import Stance, Verdict, VerdictRecord
from evals_tui.responses.prompts import title_of
from evals_tui.review.drafts import Draft
from evals_tui.review.targets import Shown, Target, by_key
from evals_tui.review.triage import OpenNote, Purpose, Triage
from evals_tui.safe_text import one_line
from evals_tui.scoring.queue import Reason
from evals_tui.scoring.responses import ABOUT_REFUSING
from evals_tui.tui.documents.verdicts import record_line, verdict_line
from evals_tui.tui.styles import cell, clickable, ending, key_hint, spread, stated, styled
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
_ASKS = {
    Purpose.QUESTION: "Type your question. Enter alone skips it.",
    Purpose.WHAT_CHANGED: "The source is the same. What changed elsewhere?",
}
_MOST_OTHERS = 3
_QUESTION_LINES = 4
_LEAST_LINES = 3  # Most responses then need no change of height, which would cost a layout.


def _reasons_of(triage: Triage, target: Target) -> tuple[Reason, ...]:
    if triage.cursor.is_spot_checking:
        return (Reason.SPOT_CHECK,)
    offered = triage.stage.offered if triage.cursor.of_queue else triage.waiting
    entry = offered.get(target.key) or by_key(target.case.queue).get(target.key)
    return entry.reasons if entry else ()


def _save_status(triage: Triage) -> str:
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


def _lines_of(records: Sequence[VerdictRecord], width: int) -> Iterator[Text]:
    """A question must be read to be answered, so it gets more than a line."""
    for record in records:
        line = Text.assemble(record_line(record), "  ", one_line(record.note, 600))
        rows = line.wrap(Console(), width)[:_QUESTION_LINES] if record.stance is Stance.UNDECIDED else [line]
        yield from (cell(row, width) for row in rows)


def _standing_lines(triage: Triage, target: Target, width: int) -> list[Text]:
    said, draft, others = triage.said(target), triage.draft(target), triage.said_by_others(target)
    lines = [cell(_why(target, _reasons_of(triage, target), said), width, "muted")]
    lines += _lines_of(others[-_MOST_OTHERS:], width)
    for each in [] if triage.cursor.is_spot_checking else triage.snapshot.suggested(target)[:_MOST_OTHERS]:
        opinion = f"◇ machine {one_line(each.judge, 24)} suggests {spaced(each.verdict or '')}  "
        lines.append(cell(styled(opinion, "accent") + styled(one_line(each.reason, 300), "muted"), width))
    if said and said.verdict:
        lines.append(cell(verdict_line(said, "you"), width))
    if draft:
        lines.append(Text.assemble(("Draft ", "warn"), cell(draft.note, width - 6)))
    elif said and said.note:
        lines.append(Text.assemble(("Note  ", "muted"), cell(said.note, width - 6)))
    for record in target.response.earlier_notes[-1:]:
        lines.append(Text.assemble(("Earlier note  ", "muted"), cell(record.note, width - 14)))
    return lines


def _slip_hint(target: Target, said: NewVerdict | None) -> str:
    """Empty unless the verdict names a mistake that the case can't make, as when m is pressed for f."""
    should = target.case.review.should
    meant = said and said.verdict and said.verdict.slip(should)
    return f"It should {should}: did you mean {VERDICT_KEYS[meant]}, {spaced(meant)}?" if meant else ""


def _why(target: Target, reasons: tuple[Reason, ...], said: NewVerdict | None) -> str:
    response, review = target.response, target.case.review
    stance = said.verdict.stance if said and said.verdict else None
    if slip := _slip_hint(target, said):
        return f"This counts as unsure. {slip}"
    if response.needs_note and stance in (None, Stance.ACCEPTS) and not (said and said.note):
        return "The same source was wrong before, so accepting takes a note on what changed."
    if target.case.should_disputed:
        return "People disagree on what it should do. = changes your correction."
    if stance is None or response.disputed:
        if reasons[:1] == (Reason.HUMAN_EVALUATION,) and review.reviewers > 1:
            return f"The case needs {review.reviewers} people, who each judge it on their own."
        why = _WHY[reasons[0]] if reasons else "It needs no review, but you can judge it."
        return why.format(lapsed=spaced(", ".join(response.lapsed)))
    if stance is Stance.ACCEPTS and response.failed:
        return "A person can't pass a failed trial: mend the fixture."
    if stance is Stance.ACCEPTS and review.reviewers > 1:
        return f"Accepted by {response.voices(stance)} of the {review.reviewers} people that it needs."
    if stance is Stance.UNDECIDED and response.settled:
        return "Your question has its answer."
    if stance is Stance.UNDECIDED:
        return "It awaits review until someone decides."
    return "A verdict holds wherever these words come back."


def _above_the_note(note: OpenNote, said: NewVerdict | None) -> Text:
    verdict = stated(said.verdict) if said and said.verdict else styled("No verdict yet", "muted")
    size = f"  on {len(note.targets)} responses" if note.targets[1:] else ""
    asks = _ASKS.get(note.purpose) or _slip_hint(note.targets[0], said)
    return verdict + styled(f"{size}  {'say why you overrule the others' if note.overrule else asks}", "warn")


def _verdict_keys(width: int, *, about_refusals: bool) -> list[Text]:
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
        self.editor, self._lines = NoteEditor(self._edited, close_note), Lines(self._draw)
        super().__init__(self._lines, self.editor)
        self._triage = triage
        self._shown: Shown | None = None
        self._note: OpenNote | None = None

    @property
    def _target(self) -> Target | None:
        return self._note.targets[0] if self._note else self._shown.target if self._shown else None

    def show(self, shown: Shown | None) -> None:
        """The editor opens and closes with the triage's note."""
        self._shown, note = shown, self._triage.note
        if note is not self._note:
            self._note = note
            if note:
                self.editor.open(self._triage, note.typed)
            else:
                self.editor.display = False
        self._lines.redraw()
        self._show_status()

    def _edited(self, typed: Draft) -> None:
        self._triage.edit_note(typed)
        self._show_status()

    def _show_status(self) -> None:
        reasons = _reasons_of(self._triage, self._target) if self._target else ()
        self.caption("Review", *map(spaced, reasons[:2]), status=_save_status(self._triage))
        self.set_class(bool(self._triage.saver.failure), "-failed")

    def _draw(self, width: int) -> list[Text]:
        if not (target := self._target):
            return [cell("There is no response to judge." if self._shown else "", width, "muted")]
        if self._note:
            asked = [each for each in self._triage.said_by_others(target) if each.stance is Stance.UNDECIDED]
            above = cell(_above_the_note(self._note, self._triage.said(target)), width)
            return [*_lines_of(asked[-1:], width), above]
        lines = _standing_lines(self._triage, target, width)
        padding = [Text()] * (_LEAST_LINES - len(lines)) if self.app.size.height >= ROOMY_HEIGHT else []
        return [*lines, *padding, *_verdict_keys(width, about_refusals=self._triage.snapshot.about_refusals)]
