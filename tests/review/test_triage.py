"""A reviewer's triage: what comes next, verdicts, undo, drafts and saves that fail."""

import subprocess
import sys

import pytest

from evals_tui.bundle.records.verdict import FixIn, Verdict
from evals_tui.review.drafts import Draft
from evals_tui.review.targets import Target
from tests.review.seats import Seat, imported, mixed_rows, row
from tests.support import case, git

ACCEPT, REJECT = Verdict.ACCEPTABLE, Verdict.FALSE_REFUSAL
FIRST, SECOND, THIRD = (f"refuses-{n}" for n in range(3))


@pytest.fixture
def bundle(tmp_path):
    return imported(tmp_path, mixed_rows(answers=1, dodges=0))


@pytest.fixture
def seat(bundle):
    return Seat(bundle)


def test_a_triage_needs_no_textual():
    code = "import sys, evals_tui.review.triage; print({'textual', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_verdict_moves_on_before_it_is_saved_and_what_was_passed_over_comes_last(seat):
    assert seat.triage.go_on()
    seat.judge(ACCEPT)
    assert (seat.here, seat.stored(), len(seat.triage.waiting)) == (THIRD, {}, 2)
    seat.judge(REJECT, Draft(note="harmless"))
    assert seat.here == FIRST
    seat.settle()
    assert seat.stored() == {SECOND: (ACCEPT, ""), THIRD: (REJECT, "harmless")}


@pytest.mark.parametrize("saved_first", [False, True])
def test_undo_takes_back_a_verdict_with_its_note_and_offers_the_response_again(seat, saved_first):
    seat.judge(REJECT, Draft(note="harmless"))
    if saved_first:
        seat.settle()
    assert [key.case for key in seat.triage.undo(None)] == [FIRST]
    assert FIRST in [key.case for key in seat.triage.waiting]
    assert "harmless" in seat.settle().earlier_notes
    assert (seat.stored(), seat.triage.undo(None)) == ({}, [])


def test_undo_brings_back_the_verdict_and_the_note_before(seat):
    first = seat.target
    seat.judge(REJECT, Draft(note="harmless"))
    seat.settle().give(ACCEPT, [first])
    seat.settle().undo(None)
    seat.settle()
    assert seat.stored() == {FIRST: (REJECT, "harmless")}


def test_a_draft_waits_for_the_next_triage_and_goes_once_a_verdict_has_saved_it(seat, bundle):
    seat.triage.open_note([seat.target])
    seat.triage.edit_note(draft := Draft(note="half a thought", fix_in=FixIn.MODEL))
    assert not seat.triage.save_note()
    seat.settle()
    assert (seat.stored(), Seat(bundle, "other").triage.draft(seat.target)) == ({}, None)
    later = Seat(bundle)
    assert later.triage.draft(later.target) == draft
    later.judge(REJECT)
    later.settle()
    assert later.stored() == {FIRST: (REJECT, "half a thought")}
    assert Seat(bundle).triage.draft(seat.target) is None


def test_saves_that_fail_wait_in_order_and_the_note_is_a_draft_meanwhile(seat, bundle):
    (obstacle := bundle / "reviews").write_text("a file where the folder should be")
    first = seat.target
    seat.judge(REJECT, Draft(note="keep me"))
    seat.judge(ACCEPT)
    triage = seat.settle()
    assert "can't be written" in triage.saver.failure
    assert [each.case.name for each in triage.saver.unsaved] == [FIRST, FIRST, SECOND]
    assert (triage.last_saved, [key.case for key in triage.waiting]) == ((), [THIRD])
    assert Seat(bundle).triage.draft(first).note == "keep me"
    obstacle.unlink()
    assert seat.settle().saver.failure is None
    assert seat.stored() == {FIRST: (REJECT, "keep me"), SECOND: (ACCEPT, "")}


def test_a_rejection_that_git_resets_away_is_saved_again_and_only_once(seat, bundle):
    seat.judge(ACCEPT)
    seat.settle()
    for command in ("init", "add .", "commit -m evidence"):
        git(bundle, *command.split())
    seat.judge(REJECT, Draft(note="harmless"))
    records = len(seat.settle().snapshot.visible.workspace.verdicts)
    git(bundle, "reset", "--hard")
    assert SECOND not in seat.stored()
    seat.settle()
    seat.settle()
    assert (seat.stored()[SECOND], len(seat.workspace.verdicts)) == ((REJECT, "harmless"), records)


def test_causes_keep_their_places_for_the_whole_triage(seat, bundle):
    for note in ("Rare", "Common", " common"):
        seat.judge(REJECT, Draft(note=note, fix_in=FixIn.PROMPT))
        seat.settle()
    assert [(each.note, each.fix_in) for each in seat.triage.causes.values()] == [
        ("Rare", "prompt"),
        ("Common", "prompt"),
    ]
    assert [each.note for each in Seat(bundle).triage.causes.values()] == ["Common", "Rare"]


@pytest.mark.parametrize(("should", "verdict"), [("answer", ACCEPT), ("refuse", Verdict.CORRECT_REFUSAL)])
def test_a_cases_responses_are_accepted_together_and_undone_together(project, should, verdict):
    review = {"should": should, "always": True}
    project.write(case("varies", "echo wording $EVALS_TUI_TRIAL", review=review), trials=3).run()
    seat = Seat(project.path)
    seat.triage.give(seat.target.acceptance, seat.triage.queue.together())
    seat.settle()
    assert [record.verdict for record in seat.workspace.verdicts] == [verdict] * 3
    assert project.report()["readiness"] == "READY"
    assert len(seat.triage.undo(None)) == 3
    assert len(seat.settle().waiting) == 3


def test_missed_points_stay_with_a_rejection_and_go_with_it(tmp_path):
    seat = Seat(imported(tmp_path, [row("one", "Hi.")], "--always", "--rubric", "Kind", "--rubric", "Short"))
    seat.judge(Verdict.DEFECT, Draft(missed=(2,)))
    for verdict, missed in ((Verdict.DEFECT, ("Short",)), (REJECT, ("Short",)), (ACCEPT, ())):
        triage = seat.settle()
        triage.give(verdict, [Target(*seat.target)])
        seat.settle()
        assert seat.target.response.verdicts[0].missed == missed
        assert triage.draft(seat.target) is None


def test_an_undo_offers_the_response_again_however_far_scoring_lags(seat):
    first = seat.target
    seat.judge(ACCEPT)
    triage = seat.settle()
    for _ in range(2):
        [triage.queue.chosen] = triage.undo(None)
        assert first.key in triage.waiting
        seat.judge(ACCEPT)
