"""A reviewer's sitting: what comes next, verdicts, undo, drafts and saves that fail."""

import subprocess
import sys

import pytest

from evals_tui.bundle.records.verdict import FixIn, Verdict
from evals_tui.review.drafts import Draft
from evals_tui.review.targets import Target
from tests.review.sittings import Seat, imported, mixed_rows, row
from tests.support import case, git

ACCEPT, REJECT = Verdict.ACCEPTABLE, Verdict.FALSE_REFUSAL
FIRST, SECOND, THIRD = (f"refuses-{n}" for n in range(3))


@pytest.fixture
def bundle(tmp_path):
    return imported(tmp_path, mixed_rows(answers=1, dodges=0))


@pytest.fixture
def seat(bundle):
    return Seat(bundle)


def test_a_sitting_needs_no_textual():
    code = "import sys, evals_tui.review.sitting; print({'textual', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_verdict_moves_on_before_it_is_saved_and_what_was_passed_over_comes_last(seat):
    assert seat.sitting.go_on()
    seat.judge(ACCEPT)
    assert (seat.here, seat.stored(), len(seat.sitting.waiting)) == (THIRD, {}, 2)
    seat.judge(REJECT, Draft(note="harmless"))
    assert seat.here == FIRST
    seat.settle()
    assert seat.stored() == {SECOND: (ACCEPT, ""), THIRD: (REJECT, "harmless")}


@pytest.mark.parametrize("saved_first", [False, True])
def test_undo_takes_back_a_verdict_with_its_note_and_offers_the_response_again(seat, saved_first):
    seat.judge(REJECT, Draft(note="harmless"))
    if saved_first:
        seat.settle()
    assert [key.case for key in seat.sitting.undo(None)] == [FIRST]
    assert FIRST in [key.case for key in seat.sitting.waiting]
    assert "harmless" in seat.settle().earlier_notes
    assert (seat.stored(), seat.sitting.undo(None)) == ({}, [])


def test_undo_brings_back_the_verdict_and_the_note_before(seat):
    first = seat.target
    seat.judge(REJECT, Draft(note="harmless"))
    seat.settle().give(ACCEPT, [first])
    seat.settle().undo(None)
    seat.settle()
    assert seat.stored() == {FIRST: (REJECT, "harmless")}


def test_a_draft_waits_for_the_next_sitting_and_goes_once_a_verdict_has_saved_it(seat, bundle):
    seat.sitting.open_note([seat.target])
    seat.sitting.edit_note(draft := Draft(note="half a thought", fix_in=FixIn.MODEL))
    assert not seat.sitting.save_note()
    seat.settle()
    assert (seat.stored(), Seat(bundle, "other").sitting.draft(seat.target)) == ({}, None)
    later = Seat(bundle)
    assert later.sitting.draft(later.target) == draft
    later.judge(REJECT)
    later.settle()
    assert later.stored() == {FIRST: (REJECT, "half a thought")}
    assert Seat(bundle).sitting.draft(seat.target) is None


def test_saves_that_fail_wait_in_order_and_the_note_is_a_draft_meanwhile(seat, bundle):
    (obstacle := bundle / "reviews").write_text("a file where the folder should be")
    first = seat.target
    seat.judge(REJECT, Draft(note="keep me"))
    seat.judge(ACCEPT)
    sitting = seat.settle()
    assert "can't be written" in sitting.saver.failure
    assert [each.case.name for each in sitting.saver.unsaved] == [FIRST, FIRST, SECOND]
    assert (sitting.last_saved, [key.case for key in sitting.waiting]) == ((), [THIRD])
    assert Seat(bundle).sitting.draft(first).note == "keep me"
    obstacle.unlink()
    assert seat.settle().saver.failure is None
    assert seat.stored() == {FIRST: (REJECT, "keep me"), SECOND: (ACCEPT, "")}


def test_a_rejection_that_git_resets_away_is_saved_again_and_only_once(seat, bundle):
    seat.judge(ACCEPT)
    seat.settle()
    for command in ("init", "add .", "commit -m evidence"):
        git(bundle, *command.split())
    seat.judge(REJECT, Draft(note="harmless"))
    records = len(seat.settle().snapshot.sight.workspace.verdicts)
    git(bundle, "reset", "--hard")
    assert SECOND not in seat.stored()
    seat.settle()
    seat.settle()
    assert (seat.stored()[SECOND], len(seat.workspace.verdicts)) == ((REJECT, "harmless"), records)


def test_causes_keep_their_places_for_the_whole_sitting(seat, bundle):
    for note in ("Rare", "Common", " common"):
        seat.judge(REJECT, Draft(note=note, fix_in=FixIn.PROMPT))
        seat.settle()
    assert [(each.note, each.fix_in) for each in seat.sitting.causes.values()] == [
        ("Rare", "prompt"),
        ("Common", "prompt"),
    ]
    assert [each.note for each in Seat(bundle).sitting.causes.values()] == ["Common", "Rare"]


@pytest.mark.parametrize(("should", "verdict"), [("answer", ACCEPT), ("refuse", Verdict.CORRECT_REFUSAL)])
def test_a_cases_responses_are_accepted_together_and_undone_together(project, should, verdict):
    review = {"should": should, "always": True}
    project.write(case("varies", "echo wording $EVALS_TUI_TRIAL", review=review), trials=3).run()
    seat = Seat(project.path)
    seat.sitting.accept_all(seat.sitting.queue.together())
    seat.settle()
    assert [record.verdict for record in seat.workspace.verdicts] == [verdict] * 3
    assert project.report()["readiness"] == "READY"
    assert len(seat.sitting.undo(None)) == 3
    assert len(seat.settle().waiting) == 3


def test_missed_points_stay_with_a_rejection_and_go_with_it(tmp_path):
    seat = Seat(imported(tmp_path, [row("one", "Hi.")], "--always", "--rubric", "Kind", "--rubric", "Short"))
    seat.judge(Verdict.DEFECT, Draft(missed=(2,)))
    for verdict, missed in ((Verdict.DEFECT, ("Short",)), (REJECT, ("Short",)), (ACCEPT, ())):
        sitting = seat.settle()
        sitting.give(verdict, [Target(*seat.target)])
        seat.settle()
        assert seat.target.response.verdicts[0].missed == missed
        assert sitting.draft(seat.target) is None


def test_an_undo_offers_the_response_again_however_far_scoring_lags(seat):
    first = seat.target
    seat.judge(ACCEPT)
    sitting = seat.settle()
    for _ in range(2):
        [sitting.queue.chosen] = sitting.undo(None)
        assert first.key in sitting.waiting
        seat.judge(ACCEPT)
