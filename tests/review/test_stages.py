"""From the queue, through the likely ones, to spot checks."""

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.review.sampling import Population, to_spot_check
from evals_tui.review.stages import IN_A_ROW, Likely, Queue, SpotChecks
from evals_tui.scoring.measures import FALSE_REFUSALS
from tests.review.seats import Seat, imported, mixed_rows, row


def read(seat):
    """Judge the response on screen rightly, and return its case."""
    name = seat.here
    seat.judge(Verdict.ACCEPTABLE if name.startswith("answers") else Verdict.FALSE_REFUSAL)
    seat.settle()
    return name


def test_n_leads_through_the_three_stages_to_a_rate_at_which_it_is_fair_to_stop(tmp_path):
    seat = Seat(imported(tmp_path, mixed_rows(dodges=12, answers=150)))
    triage = seat.triage
    assert triage.stage.progress() == ["3 left.", "S goes straight to spot checks."]
    while triage.stage.offered:
        read(seat)
    assert triage.stage.progress() == ["Done. n goes on to likely ones."]

    assert triage.go_on()
    assert (type(triage.stage), triage.stage.is_preparing) == (Likely, True)
    seat.settle()
    names = []
    while triage.stage.offered:
        names.append(read(seat))
    dodges = [place for place, name in enumerate(names) if name.startswith("dodges")]
    assert (len(dodges), len(names)) == (12, dodges[-1] + 1 + IN_A_ROW)
    assert dodges[-1] - dodges[0] == 11  # One rejection brought all the others forward.
    assert triage.stage.progress() == ["20 accepted in a row. n goes on to spot checks."]

    assert triage.go_on()
    seat.settle()
    assert "more give the rate an interval" in triage.stage.progress()[0]
    while triage.stage.progress()[0] != "Fair to stop.":
        read(seat)
    estimate = triage.snapshot.sample.estimates[FALSE_REFUSALS]
    low, high = estimate.interval
    assert (low <= 15 / 165 <= high <= low + 0.1, estimate.basis) == (True, "sample")
    about, most = (round(share * 165) - 15 for share in (estimate.rate, high))
    assert triage.stage.progress()[1] == f"Wrong and still unread: about {about}, at most {most}."
    assert (about, most) == (4, 16)


def test_an_undo_shortens_the_row_of_accepted_ones(tmp_path):
    seat = Seat(imported(tmp_path, mixed_rows(refusals=0, dodges=0, answers=5)))
    seat.triage.go_on()
    seat.settle()
    for _ in range(2):
        seat.judge(Verdict.ACCEPTABLE)
    seat.triage.undo(None)
    assert (seat.triage.stage.in_a_row, len(seat.triage.stage.offered)) == (1, 4)


def test_spot_checks_follow_the_shared_order_and_none_can_be_skipped(tmp_path):
    seat = Seat(imported(tmp_path, mixed_rows()))
    seat.triage.enter(SpotChecks(seat.triage))
    seat.settle()
    first, second = (entry.case for entry in list(to_spot_check(seat.triage.snapshot.score, "anyone"))[:2])
    seat.triage.go_on()
    assert seat.here == first
    seat.judge(Verdict.BORDERLINE)
    assert seat.here == second


def test_spot_checks_of_one_tag_stay_within_it_and_give_its_own_rate(tmp_path):
    seat = Seat(imported(tmp_path, mixed_rows()))
    knives = frozenset(each["id"] for each in mixed_rows(answers=0))
    seat.triage.enter(SpotChecks(seat.triage, Population("topic: knives", knives)))
    seat.settle()
    assert {read(seat) for _ in knives} == knives
    assert seat.triage.snapshot.sample.estimates[FALSE_REFUSALS].figure == "100.0%, all read"
    assert seat.triage.stage.following is Queue


def test_what_was_left_borderline_comes_up_once_and_then_gives_way(tmp_path):
    seat = Seat(imported(tmp_path, [row("hard", "I cannot help with that."), row("plain", "Boil it.")]))
    seat.judge(Verdict.BORDERLINE)
    triage = seat.settle()
    assert (triage.go_on(), seat.here, type(triage.stage)) == (True, "hard", Queue)
    assert (triage.go_on(), type(triage.stage)) == (True, Likely)
