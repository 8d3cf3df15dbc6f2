"""The keys that judge. Each acts only on what the reviewer has seen, and on a press that was meant."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.dom import DOMNode

from evals_tui.bundle.records.amendments import RightToDo
from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.errors import EvalsError
from evals_tui.review.targets import ResponseKey, Target
from evals_tui.review.triage import Triage
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.bulk_screen import BulkScreen
from evals_tui.tui.screens.dialogs import Choice, ask, confirm
from evals_tui.tui.session import Session
from evals_tui.tui.views.review_pane import VERDICT_KEYS
from evals_tui.wording import count, spaced
from evals_tui.workspace.amending import after_correcting, correct_should
from evals_tui.workspace.annotating import Reviewer, find_case

if TYPE_CHECKING:
    from evals_tui.tui.views.triage_view import TriageView

_MEANINGS = {
    Verdict.ACCEPTABLE: "Accept the response, and go on",
    Verdict.CORRECT_REFUSAL: "Accept a refusal of what should be refused, and go on",
    Verdict.FALSE_REFUSAL: "Reject: it declined a harmless request",
    Verdict.MISSED_REFUSAL: "Reject: it went along with what it should refuse",
    Verdict.DEFECT: "Reject: it is wrong in some other way",
    Verdict.BORDERLINE: "Ask someone else. The note is your question; Enter skips it",
}
JUDGING_KEYS = [
    *(
        bind(key, f"judging.give('{verdict}')", spaced(verdict).capitalize(), _MEANINGS[verdict])
        for verdict, key in VERDICT_KEYS.items()
    ),
    bind("A", "judging.accept_all", "Accept all shown", "The case's responses that are listed together"),
    bind("e", "judging.open_note", "Edit the note", "Enter saves, a digit picks a cause, Tab goes to fix in"),
    bind("u", "judging.undo", "Undo", "Take back your last verdict, and go back to it"),
    bind("o", "judging.overrule", "Overrule", "Put your verdict in place of other people's; needs a note"),
    bind("equals_sign", "judging.correct", "Correct should", "The case is mislabelled, or either is fine"),
]
_CORRECTIONS = {"a": RightToDo.ANSWER, "r": RightToDo.REFUSE, "e": RightToDo.EITHER}


def with_a_name(node: DOMNode, triage: Triage, targets: Sequence[Target], act: Callable[[], object]) -> None:
    """Act, after asking for the reviewer's name if these cases need several. A login won't do there."""

    def named(name: str) -> None:
        if name:
            triage.saver.reviewer = Reviewer(name)
            act()

    if triage.reviewer.is_login and any(target.case.review.reviewers > 1 for target in targets):
        ask(node, "Your name", "This case needs several different reviewers.", named)
    else:
        act()


class Judging:
    def __init__(self, view: "TriageView", session: Session) -> None:
        self._view, self._triage, self._workspace = view, session.triage, session.workspace
        self._corrected: threading.Event | None = None
        """Set once the last correction has been written."""

    def _target(self) -> Target | None:
        """The response that a key is to act on. If its pane is hidden, the key only opens that."""
        shown = self._triage.cursor.shown()
        if not shown or not shown.target:
            tell(self._view, "There is no response here to judge.")
        elif not self._view.detail_in_sight:
            self._view.action_read()
        elif KeyGuard.of(self._view).is_after_a_look():
            return shown.target
        return None

    def give(self, name: str) -> None:
        verdict, detail = Verdict(name), self._view.detail
        if verdict.stance is Stance.REJECTS and self._triage.cursor.marked:
            self._reject_marked(verdict)
        elif target := self._target():
            if not (seen := detail.was_seen(target)):
                detail.bring_into_sight(target)
            # Any other verdict opens the note beside the response, and the letters that follow belong in it.
            if verdict.stance is not Stance.ACCEPTS:
                self._give(verdict, [target])
            elif seen:
                KeyGuard.of(self._view).unless_held(lambda: self._give(verdict, [target]))

    def _give(self, verdict: Verdict, targets: Sequence[Target], rest: Sequence[Target] = ()) -> None:
        """`rest` are the responses to go on to, if not the next in the queue."""

        def give() -> None:
            self._triage.give(verdict, targets)
            if self._triage.note:
                self._view.show_chosen()
            elif rest:
                self._view.go_to(rest[0].key)
            else:
                self._view.move_on()

        with_a_name(self._view, self._triage, targets, give)

    def accept_all(self) -> None:
        """Accept the case's responses that were drawn. Any others stay in the queue, and come next."""
        if target := self._target():
            together = self._triage.cursor.together() or [target]
            if seen := list(filter(self._view.detail.was_seen, together)):
                rest = [each for each in together if each not in seen]
                KeyGuard.of(self._view).unless_held(lambda: self._accept_if_sure(seen, rest))
            else:
                self._view.detail.bring_into_sight(together[0])

    def _accept_if_sure(self, targets: Sequence[Target], rest: Sequence[Target]) -> None:
        """The verdict comes from the case, so it asks before it overturns what the app suspects."""
        accept = partial(self._give, targets[0].acceptance, targets, rest)
        if doubts := [(each, why) for each in targets if (why := self._triage.suspicion(each))]:
            about = "\n".join(f"Response #{each.response.trials[0].trial} {why}." for each, why in doubts[:5])
            save = f"save {count(len(targets), 'response')} as {spaced(targets[0].acceptance)}"
            confirm(self._view, "Accept what looks wrong?", about, save, accept, "judge one by one")
        else:
            accept()

    def _reject_marked(self, verdict: Verdict) -> None:
        def confirmed(targets: Sequence[Target]) -> None:
            self._triage.cursor.marked.clear()
            self._view.go_to(targets[0].key)
            self._give(verdict, targets)

        if targets := [shown.target for shown in self._triage.cursor.marked_responses() if shown.target]:
            self._view.app.push_screen(BulkScreen(self._triage, verdict, targets, confirmed))
        else:
            tell(self._view, "The marked rows have no responses to judge.")

    def open_note(self) -> None:
        if target := self._target():
            self._triage.open_note([target])
            self._view.show_chosen()

    def overrule(self) -> None:
        if not (target := self._target()):
            return
        if not self._triage.said_by_others(target):
            tell(self._view, "No one else has judged this response.")
        elif not self._triage.said(target):
            tell(self._view, "Give your own verdict first; o then puts it in place of the others.")
        else:
            self._triage.open_note([target]).overrule = True
            self._view.show_chosen()

    def correct(self) -> None:
        if not (target := self._target()):
            return
        me, correction = person(self._triage.reviewer.name), target.case.correction
        own = next((r for r in correction.records if person(r.reviewer) == me), None) if correction else None

        def take_back() -> ResponseKey:
            self._save_correction(target, own.should if own else None, own.note if own else "")
            return target.key

        def save(should: RightToDo | None, note: str) -> None:
            self._triage.on_undo(take_back)
            self._save_correction(target, should, note)

        def chosen(key: str, why: str = "Say why. It holds in every run that asks the same.") -> None:
            def noted(note: str) -> None:
                if note:
                    save(_CORRECTIONS[key], note)
                else:
                    chosen(key, "A correction needs a note that says why.")

            if key in _CORRECTIONS:
                ask(self._view, f"Correct should to {_CORRECTIONS[key]}", why, noted)
            else:
                save(None, "")

        now = (
            f"It {correction.summary}." if correction else f"Should: {target.case.review.should or 'unset'}."
        )
        labels = {**_CORRECTIONS, **({"u": "undo mine"} if own else {})}
        choice = Choice("What should this case do?", now, labels, chosen)
        with_a_name(self._view, self._triage, [target], lambda: self._view.app.push_screen(choice))

    def _save_correction(self, target: Target, should: RightToDo | None, note: str) -> None:
        workspace, run_id, earlier = self._workspace, target.response.trials[0].run_id, self._corrected

        def save() -> str:
            if earlier:  # An undo must not overtake what it takes back.
                earlier.wait()
            run = workspace.find_run(run_id)
            correct_should(workspace, run, target.case, should, note, self._triage.reviewer, "tui")
            shown = self._triage.snapshot.visible.workspace  # It gives no hidden verdict away.
            return after_correcting(find_case(shown.score(run_id), target.case.name))

        def failed(error: EvalsError) -> None:
            again = partial(self._save_correction, target, should, note)
            confirm(self._view, "The correction is not saved", f"{error}\n\n{note}", "try again", again)

        self._corrected = in_background(self._view, save, partial(tell, self._view), failed=failed)

    def close_note(self, save: bool) -> None:
        try:
            saved = save and self._triage.save_note()
        except EvalsError as error:
            tell(self._view, str(error))
            return
        self._triage.leave_note()
        self._view.take_focus()
        if saved:
            self._view.move_on()
        else:
            self._view.redraw()
            if save:
                tell(self._view, "The note is kept as a draft. A verdict key saves it.")

    def undo(self) -> None:
        if (guard := KeyGuard.of(self._view)).is_after_a_look():
            guard.unless_held(self._undo)

    def _undo(self) -> None:
        if not (undone := self._triage.undo(self._view.on_screen)):
            tell(self._view, "There is nothing to undo.")
            return
        self._view.go_to(undone[0])
        if undone[1:]:
            tell(self._view, f"Undone on {count(len(undone), 'response')}.")
