"""Nothing of another's verdict reaches a reviewer before their own."""

import pytest

import evals_tui
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.review.drafts import Draft
from evals_tui.review.filters import CaseFilter
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter
from tests.review.seats import Seat, imported, mixed_rows
from tests.support import case


@pytest.fixture
def bundle(tmp_path):
    return imported(tmp_path, mixed_rows(answers=2, dodges=1), "--reviewers", "2")


def outlook(seat):
    snapshot = seat.settle().snapshot
    cases = [(each.status, [r.verdicts for r in each.responses]) for each in snapshot.rows]
    learned_from = snapshot.visible.workspace.judged_responses()
    return cases, snapshot.sample, snapshot.notes, snapshot.score.causes, seat.triage.causes, learned_from


def test_the_second_reviewer_sees_what_they_would_have_seen_alone(bundle):
    first, second = Seat(bundle, "first"), Seat(bundle, "second")
    alone = outlook(second)
    first.judge(Verdict.FALSE_REFUSAL, Draft(note="harmless"))
    first.judge(Verdict.ACCEPTABLE)
    first.settle()
    assert outlook(second) == alone
    assert len(second.triage.snapshot.visible.hidden) == 2

    second.judge(Verdict.ACCEPTABLE)
    rows = second.settle().snapshot.rows
    assert (rows[0].status, rows[1].responses[0].verdicts) == ("disputed", ())
    second.judge(Verdict.ACCEPTABLE)
    snapshot = second.settle().snapshot
    assert (snapshot.agreement.responses, snapshot.agreement.share, snapshot.agreement.blind) == (2, 0.5, 2)
    assert not snapshot.visible.hides_any


def test_a_response_that_only_another_has_judged_is_offered_without_saying_how(bundle):
    evals_tui.annotate(bundle, "dodges-0", "defect", reviewer="first")
    evals_tui.annotate(bundle, "answers-0", "acceptable", reviewer="first")
    queue = {key.case: entry.reasons for key, entry in Seat(bundle, "second").triage.waiting.items()}
    assert queue["dodges-0"] == queue["answers-0"] == ("human_evaluation",)
    assert "answers-1" not in queue


def test_a_verdict_is_not_blind_once_the_others_have_been_shown(bundle):
    evals_tui.annotate(bundle, "refuses-0", "false_refusal", reviewer="first")
    seat = Seat(bundle, "second")
    seat.blind_review.ended = True
    seat.settle()
    assert [record.reviewer for record in seat.target.response.verdicts] == ["first"]
    seat.judge(Verdict.FALSE_REFUSAL)
    seat.settle()
    assert not seat.workspace.verdicts[-1].blind


def test_a_recheck_keeps_the_note_on_the_response_that_is_gone(project):
    project.file("answer", "old words")
    project.write(case("one", "cat answer", review={"reviewers": 2})).run()
    project.annotate("one", "defect", note="curt", reviewer="first")
    project.file("answer", "new words")
    project.run()
    project.annotate("one", "acceptable", reviewer="first")
    seat = Seat(project.path, "second")
    [old] = seat.triage.snapshot.last_judged.values()
    assert (old.verdicts[0].note, seat.target.response.verdicts) == ("curt", ())


def test_a_suggestion_shows_only_after_ones_own_verdict_and_can_then_disagree(bundle):
    seat = Seat(bundle)
    suggestion = NewSuggestion("judge", "", seat.here, seat.target.response.id, Verdict.FALSE_REFUSAL)
    SuggestionWriter(seat.workspace).add([suggestion])
    assert seat.settle().snapshot.suggested(seat.target) == []
    seat.triage.give(Verdict.ACCEPTABLE, [seat.target])
    snapshot = seat.settle().snapshot
    assert [each.judge for each in snapshot.suggested(seat.target)] == ["judge"]
    assert [each.name for each in filter(CaseFilter("is:disagrees", snapshot), snapshot.rows)] == [seat.here]
