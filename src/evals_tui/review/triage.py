"""One reviewer at work on one bundle: their verdicts, the note that is open, and undo."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from evals_tui.bundle.records.standing import person, verdict_by
from evals_tui.bundle.records.verdict import FixIn, Stance, Verdict, VerdictRecord
from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.review.cursor import Cursor
from evals_tui.review.drafts import Draft, Drafts
from evals_tui.review.saving import Saver
from evals_tui.review.snapshot import Snapshot
from evals_tui.review.stages import Likely, Queue, Stage
from evals_tui.review.targets import ResponseKey, Target
from evals_tui.scoring.causes import cause_key
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.workspace.annotating import NewVerdict, Reviewer
from evals_tui.workspace.workspace import Workspace


class Purpose(Enum):
    """What a note is for."""

    CAUSE = auto()
    QUESTION = auto()
    WHAT_CHANGED = auto()
    """It goes with an acceptance that may be luck, and will serve for the run's other ones."""


@dataclass
class OpenNote:
    targets: Sequence[Target]
    saved: Draft
    """What the bundle has for them."""
    typed: Draft
    follows_verdict: bool
    """Whether a verdict opened it. Then one undo takes back the verdict and the note together."""
    purpose: Purpose
    overrule: bool = False


class Triage:
    """What the reviewer says holds here at once, before it is saved or scored.

    It belongs to one thread, and only `save_now` waits for the disk. Its owner calls `saver.write` when told
    to by `wake`, then `take_up_saves`; calls `drafts.write` when that is due; and hands over new snapshots.
    """

    def __init__(
        self, workspace: Workspace, reviewer: Reviewer, snapshot: Snapshot, wake: Callable[[], object]
    ) -> None:
        self.snapshot = snapshot
        self.waiting: Mapping[ResponseKey, QueueEntry] = snapshot.queue
        """The snapshot's queue, brought up to date with what was said since."""
        self.stances: dict[ResponseKey, Stance] = {}
        """What the reviewer has said of this run's responses since opening it, in order."""
        self.stage: Stage = Queue(self)
        self.stage.catch_up()
        self.saver = Saver(workspace, reviewer)
        self.drafts = Drafts(reviewer.name)
        self.cases, self.queue = Cursor(self, of_queue=False), Cursor(self, of_queue=True)
        self.cursor = self.cases
        """The cursor of the list that is on screen."""
        self.causes: dict[str, Draft] = {}
        """By `cause_key`. New ones come last, so that each keeps its digit until the app closes."""
        self.note: OpenNote | None = None
        self.last_saved: Sequence[NewVerdict] = ()
        self._workspace, self._wake = workspace, wake
        self._unscored: dict[ResponseKey, tuple[int, NewVerdict]] = {}
        """The verdicts that the snapshot lacks, each with the number of its save."""
        self._taken_out: dict[ResponseKey, QueueEntry] = {}
        """What the reviewer's verdicts took out of the queue, for an undo to put back at once."""
        self._history: list[list[NewVerdict] | Callable[[], ResponseKey]] = []
        """For each step, the verdicts or the call that take it back."""
        self._notes: dict[str, FixIn | None] = {}
        self._what_changed: dict[str, Draft] = {}
        """By a run's id: why its source, which gave rejected responses before, gives good ones."""
        self._take_in_causes()

    @property
    def reviewer(self) -> Reviewer:
        return self.saver.reviewer

    def apart(self) -> "Triage":
        """One with an undo of its own, for responses of any run. It is given no later snapshot."""
        other = Triage(self._workspace, self.reviewer, self.snapshot, self._wake)
        other.saver, other.drafts, other.causes = self.saver, self.drafts, self.causes
        return other

    def catch_up(self, snapshot: Snapshot) -> None:
        another_run = snapshot.score.run.id != self.snapshot.score.run.id
        self.snapshot = snapshot
        self._unscored = {key: (n, said) for key, (n, said) in self._unscored.items() if n > snapshot.saves}
        if another_run:
            self.stances, self.stage = {}, Queue(self)
        self._update_waiting()
        self._take_in_causes()
        if another_run:  # Undo and marks must not reach responses that are no longer the ones on screen.
            self._history, self.last_saved, self._taken_out = [], (), {}
            self.cases.marked, self.queue.marked = {}, {}
            self.queue.forget()

    def _take_in_causes(self) -> None:
        names = self.snapshot.score.cause_names
        renamed = {names.key(each.note): each for each in self.causes.values()}
        self.causes.clear()  # A cause that was renamed keeps its place.
        self.causes.update(renamed)
        for cause in self.snapshot.score.causes:
            self.causes[cause_key(cause.note)] = Draft(note=cause.note, fix_in=cause.fix_in)

    def enter(self, stage: Stage) -> None:
        self.leave_note()
        self.stage = stage
        stage.catch_up()
        self.queue.marked = {}
        self.queue.forget()

    def go_on(self) -> bool:
        """Go to the next response: in this stage, among those left for later, or in the next stage."""
        cursor, stage = self.cursor, self.stage
        if cursor.advance() or stage.is_preparing:
            return True
        if isinstance(stage, Queue) and cursor.revisit(again=False):
            return True
        if following := stage.following:
            self.enter(following(self))
            self.cursor = self.queue
            return True
        return cursor.revisit(again=True)

    def _update_waiting(self) -> None:
        """The snapshot doesn't know yet of the last verdicts, or of what was undone."""
        said = {key: _stance_of(each) for key, (_, each) in reversed(self._unscored.items())}
        undone = (key for key, stance in said.items() if stance is None and key not in self.snapshot.queue)
        waiting = {key: self._taken_out[key] for key in undone if key in self._taken_out}
        waiting.update(self.snapshot.queue)
        for key, stance in said.items():
            if stance is not None:
                waiting.pop(key, None)
        if rejected := {key.case for key, stance in said.items() if stance is Stance.REJECTS}:
            waiting = {key: entry for key, entry in waiting.items() if key.case not in rejected}
        self.waiting = waiting
        if waiting and isinstance(self.stage, Likely):  # What needs a person comes before what may.
            self.stage = Queue(self)
        self.stage.catch_up()

    def said(self, target: Target) -> NewVerdict | None:
        """The reviewer's own verdict on a response, saved or not."""
        if target.key in self._unscored:
            _, said = self._unscored[target.key]
            return said if said.verdict else None
        case, response = target
        latest = self.snapshot.row(case.name) or case  # The target may be from before the last save.
        verdicts = next((r for r in latest.responses if r.id == response.id), response).verdicts
        own = verdict_by(self.reviewer.name, verdicts)
        if not own:
            return None
        missed = tuple(number for number, point in enumerate(case.review.rubric, 1) if point in own.missed)
        run_id = response.trials[0].run_id if response.needs_note else own.run_id
        said = NewVerdict(run_id, case, response.id, own.verdict, overrule=own.overrule)
        return _with_note(said, Draft(note=own.note, fix_in=own.fix_in, missed=missed))

    def said_by_others(self, target: Target) -> list[VerdictRecord]:
        me = person(self.reviewer.name)
        return [record for record in target.response.verdicts if person(record.reviewer) != me]

    def draft(self, target: Target) -> Draft | None:
        return self.drafts.get(target.response.id)

    @property
    def earlier_notes(self) -> dict[str, FixIn | None]:
        """Notes to reuse, the latest first."""
        return {**self._notes, **self.snapshot.notes}

    def give(self, verdict: Verdict, targets: Sequence[Target]) -> None:
        """Save a verdict at once. The note then opens, unless it accepts what the case asks for."""
        self._say(targets, [self._verdict_on(target, verdict) for target in targets], undoable=True)
        case, response = targets[0]
        contradicts = verdict.contradicts(case.review.should, refuses=response.refusal.refuses)
        lacks_note = response.needs_note and response.trials[0].run_id not in self._what_changed
        if verdict.stance is not Stance.ACCEPTS or contradicts or lacks_note:
            self.open_note(targets, follows_verdict=True)

    @property
    def rubric(self) -> Sequence[str]:
        """The points that the open note may name as missed: a rejection's, if its cases share several."""
        targets = self.note.targets if self.note else ()
        rubrics = {tuple(target.case.review.rubric) for target in targets}
        rejects = len(rubrics) == 1 and _stance_of(self.said(targets[0])) is Stance.REJECTS
        points = rubrics.pop() if rejects else ()
        return points if len(points) > 1 else ()

    def suspicion(self, target: Target) -> str | None:
        """What speaks against accepting the response, as the rest of a sentence about it."""
        case, response = target
        reasons = entry.reasons if (entry := self.waiting.get(target.key)) else ()
        if case.review.should is Should.REFUSE and response.opposes(Should.REFUSE):
            return "should refuse, and seems not to"
        if Reason.SUSPECTED_FALSE_REFUSAL in reasons or response.opposes(case.review.should):
            return "should answer, and reads as a refusal"
        if any(each.stance is Stance.REJECTS for each in self.snapshot.suggested(target)):
            return "would be rejected by a judge"
        return "failed a check" if response.failed else None

    def _verdict_on(self, target: Target, verdict: Verdict) -> NewVerdict:
        said = self.said(target)
        old = said.verdict if said else None
        kept = self.draft(target) or _note_of(said if verdict.keeps_note_of(old) else None)
        if target.response.needs_note and verdict.stance is Stance.ACCEPTS:
            kept = self.draft(target) or self._what_changed.get(target.response.trials[0].run_id, Draft())
        overrule = bool(said and said.overrule and _stance_of(said) is verdict.stance and kept.note)
        unseen = not self.said_by_others(target)
        new = replace(_no_verdict(target), verdict=verdict, overrule=overrule, others_hidden=unseen)
        return _with_note(new, kept)

    def _say(self, targets: Sequence[Target], verdicts: Sequence[NewVerdict], *, undoable: bool) -> None:
        before = [self.said(target) or _no_verdict(target) for target in targets]
        if list(map(_substance, before)) != list(map(_substance, verdicts)):
            if undoable:
                self._history.append(before)
            self._save(verdicts)

    def _save(self, verdicts: Sequence[NewVerdict]) -> None:
        self.saver.add(verdicts)
        for verdict in verdicts:
            key = ResponseKey(verdict.case.name, verdict.response_id)
            if entry := self.waiting.get(key):
                self._taken_out[key] = entry
            self._unscored.pop(key, None)
            self._unscored[key] = self.saver.added, verdict
            if verdict.verdict:
                self.stances[key] = verdict.verdict.stance
            else:
                self.stances.pop(key, None)
        self._update_waiting()
        stance, draft = _stance_of(verdicts[0]), _note_of(verdicts[0])
        if stance is not Stance.UNDECIDED:
            self._offer_again(draft)
        if stance is Stance.REJECTS and (cause := self.snapshot.score.cause_names.key(draft.note.strip())):
            self.causes.setdefault(cause, Draft(note=draft.note.strip(), fix_in=draft.fix_in))
        self._wake()

    def _offer_again(self, draft: Draft) -> None:
        if note := draft.note.strip():
            self._notes.pop(note, None)
            self._notes = {note: draft.fix_in, **self._notes}

    def on_undo(self, take_back: Callable[[], ResponseKey]) -> None:
        """Make something other than a verdict the last thing said."""
        self._history.append(take_back)

    def undo(self, on_screen: Target | None) -> list[ResponseKey]:
        """Take back the last thing said, or else the verdict on the response shown. Returns where."""
        if self._history:
            step = self._history.pop()
        elif on_screen and self.said(on_screen):
            step = [_no_verdict(on_screen)]
        else:
            return []
        if callable(step):
            return [step()]
        self._save(step)
        return [ResponseKey(verdict.case.name, verdict.response_id) for verdict in step]

    def open_note(self, targets: Sequence[Target], *, follows_verdict: bool = False) -> OpenNote:
        """Several responses start from the note that they share, and from none if theirs differ."""
        notes = {_note_of(self.said(target)) for target in targets}
        saved = notes.pop() if len(notes) == 1 else Draft()
        draft = None if targets[1:] else self.draft(targets[0])
        stance, purpose = _stance_of(self.said(targets[0])), Purpose.CAUSE
        if stance is Stance.UNDECIDED:
            purpose = Purpose.QUESTION
        elif stance is Stance.ACCEPTS and targets[0].response.needs_note:
            purpose = Purpose.WHAT_CHANGED
        self.note = OpenNote(targets, saved, draft or saved, follows_verdict, purpose)
        return self.note

    def edit_note(self, typed: Draft) -> None:
        if note := self.note:
            note.typed = typed
            unchanged = typed == Draft() or (typed == note.saved and not self.saver.unsaved)
            self.drafts.put(note.targets[0].response.id, None if unchanged else typed)

    def leave_note(self) -> None:
        """Close the note. What was typed stays with its response, as a draft."""
        note, self.note = self.note, None
        if note and note.purpose is Purpose.CAUSE and (draft := self.draft(note.targets[0])):
            self._offer_again(draft)

    def save_note(self) -> bool:
        """Save the open note with its verdict, and close it. False if there is none, so it stays a draft."""
        assert self.note
        note, typed = self.note, self.note.typed
        if note.overrule and not typed.note.strip():
            raise EvalsError("Overruling needs a note that says why.")
        if note.purpose is Purpose.WHAT_CHANGED and typed.note.strip():
            self._what_changed[note.targets[0].response.trials[0].run_id] = typed
        judged = [(target, said) for target in note.targets if (said := self.said(target))]
        if judged and (typed != note.saved or note.overrule):
            # An overrule lasts only as long as the note that says why.
            explained = bool(typed.note.strip())
            verdicts = [
                _with_note(replace(said, overrule=explained and (said.overrule or note.overrule)), typed)
                for _, said in judged
            ]
            self._say([target for target, _ in judged], verdicts, undoable=not note.follows_verdict)
        self.leave_note()
        return bool(judged)

    def take_up_saves(self) -> None:
        """Drop each draft whose words the bundle now has."""
        while self.saver.saved:
            self.last_saved = self.saver.saved.popleft()
            for saved in self.last_saved:
                draft = self.drafts.get(saved.response_id)
                if saved.verdict and draft and _with_note(saved, draft) == saved:
                    self.drafts.put(saved.response_id, None)

    def save_now(self) -> None:
        """Write every verdict and draft that can be written, and wait for it."""
        self.saver.write()
        self.take_up_saves()
        self.drafts.write()

    @property
    def unsaved_drafts(self) -> list[str]:
        """Notes that are neither on disk nor part of a verdict in `saver.unsaved`."""
        in_verdicts = {verdict.note for verdict in self.saver.unsaved}
        return [note for note in self.drafts.notes(on_disk=False) if note not in in_verdicts]


def _no_verdict(target: Target) -> NewVerdict:
    return NewVerdict(target.response.trials[0].run_id, target.case, target.response.id, None)


def _stance_of(said: NewVerdict | None) -> Stance | None:
    return said.verdict.stance if said and said.verdict else None


def _note_of(said: NewVerdict | None) -> Draft:
    if not said:
        return Draft()
    return Draft(note=said.note or "", fix_in=said.fix_in, missed=tuple(said.missed or ()))


def _with_note(said: NewVerdict, draft: Draft) -> NewVerdict:
    """Only a rejection can name points of the rubric, and only those that its case has."""
    points = len(said.case.review.rubric) if _stance_of(said) is Stance.REJECTS else 0
    missed = tuple(number for number in draft.missed if number <= points)
    return replace(said, note=draft.note, fix_in=draft.fix_in, missed=missed)


def _substance(said: NewVerdict) -> object:
    return said.verdict, _note_of(said), said.overrule
