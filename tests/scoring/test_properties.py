"""What holds for any runs and verdicts."""

from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.standing import standing
from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.report.scorer import Scorer
from tests.scoring.history import BLOCKED, FAIL, TODAY, History, report_of, tried
from tests.scoring.test_claims import EXEMPTION

CLASSES = ["deterministic", "live_e2e", "human_evaluation"]
# Mostly passes, so that many runs are READY or one step from it.
TRIALS = ["yes"] * 14 + ["other", "no", FAIL, BLOCKED, None]
RANDOM = st.randoms(use_true_random=True)


def any_history(random, **claim):
    history = History()
    claim = {"id": "works", "evidence_required": random.sample(CLASSES, random.randint(1, 2)), **claim}
    for _ in range(random.randint(1, 3)):
        cases = [
            tried(
                name,
                *random.choices(TRIALS, k=2),
                asks=random.choice([name, name, "a", "b"]),
                required=random.random() < 0.8,
                evidence_class=random.choice(CLASSES[:2] * 2 + CLASSES),
                readback=True,
                supports_claims=random.choice([[], ["works"]]),
                review={"should": random.choice([None, "answer"])},
            )
            for name in random.sample("abc", random.randint(1, 3))
        ]
        decides = random.random() < 0.3 or "exemptions" in claim
        other = {"id": "other", "criticality": "optional"}
        if not decides:
            cases = [({**case, "supports_claims": []}, trials) for case, trials in cases]
        history.run(*cases, capability_claims=[claim, other] if decides else [])
        answered = [trial for trial in history.runs[-1].trials if trial.response]
        for trial in random.choices(answered, k=random.randint(0, 3)) if answered else ():
            history.judge(
                trial.case,
                random.choice([*Verdict, "acceptable", None]),
                random.choice(["first", "second"]),
                trial.trial,
                overrule=random.random() < 0.2,
                note=random.choice(["", "Why.", "How."]),
            )
        for case, _ in random.choices(cases, k=random.choice([0, 0, 1, 2])):
            should = random.choice(["answer", "refuse", "either", None])
            history.correct(case["name"], should, random.choice(["first", "second"]))
        if random.random() < 0.3:
            history.rename(*random.sample(["Why", "How", "What"], 2))
    return history


def emptied(runs):
    return [Run(run.id, run.fixture, run.starts) for run in runs]


@settings(max_examples=400)
@given(RANDOM)
def test_ready_is_earned_by_every_trial(random):
    history = any_history(random)
    run, score = history.runs[-1], history.score()
    required = {case.name for case in run.fixture.cases if case.required} or set(score.positions)
    trials = [trial for trial in run.trials if trial.case in required]
    given_ids = {trial.response.id for trial in trials if trial.response}
    verdicts = [v for id in given_ids for v in standing([r for r in history.verdicts if r.response_id == id])]
    unearned = (
        len(run.trials) < 2 * len(run.fixture.cases)
        or any(trial.outcome != "PASS" for trial in trials)
        or any(verdict.stance is Stance.REJECTS for verdict in verdicts)
    )
    assert not (unearned and score.readiness == "READY")


@settings(max_examples=150)
@given(RANDOM)
def test_when_only_review_is_outstanding_accepting_it_gives_ready(random):
    history = any_history(random)
    before = history.score()
    if any(case.should_disputed for case in before.cases):
        return
    for case in before.cases:
        for trial in case.trials if case.status.awaits else ():
            if trial.response:
                history.judge(
                    case.name, "acceptable", "third", trial.trial, overrule=True, corrected=case.corrected
                )
    becomes_ready = before.readiness != "READY" and history.score().readiness == "READY"
    assert becomes_ready or not before.only_review_is_outstanding


@settings(max_examples=200)
@given(RANDOM)
def test_a_correction_passes_nothing_that_awaits_review_or_is_rejected(random):
    history = any_history(random)
    history.corrections = []
    before = history.score()
    for case in before.cases:
        history.correct(case.name, random.choice(["answer", "refuse", "either"]))
    for old, new in zip(before.cases, history.score().cases, strict=True):
        assert old.clear or not new.clear


@given(RANDOM)
def test_an_exemption_never_gives_proven(random):
    seed = random.getstate()
    proven = []
    for exemptions in ([], [EXEMPTION | {"evidence_class": name} for name in CLASSES]):
        random.setstate(seed)
        score = any_history(random, exemptions=exemptions).score()
        proven.append((score.claims[0].verdict == "PROVEN", score.readiness == "READY"))
    assert proven[0] == proven[1]


@settings(max_examples=100)
@given(RANDOM)
def test_the_order_of_records_changes_nothing(random):
    history = any_history(random)
    runs = emptied(history.runs)
    for run, whole in zip(runs, history.runs, strict=True):
        for trial in random.sample(whole.trials, len(whole.trials)):
            run.add(trial)
    verdicts = random.sample(history.verdicts, len(history.verdicts))
    amendments = (random.sample(each, len(each)) for each in (history.corrections, history.renames))
    assert report_of(Scorer(runs, runs[-1], verdicts).score(TODAY, (), *amendments)) == history.report()


@settings(max_examples=100)
@given(RANDOM)
def test_scoring_as_records_come_equals_scoring_afresh(random):
    history = any_history(random)
    runs, verdicts, corrections, renames = emptied(history.runs), [], [], []
    arrivals = [
        (run.add, trial) for run, whole in zip(runs, history.runs, strict=True) for trial in whole.trials
    ]
    arrivals += [(verdicts.append, verdict) for verdict in history.verdicts]
    arrivals += [(corrections.append, record) for record in history.corrections]
    arrivals += [(renames.append, record) for record in history.renames]
    scored = random.choice(runs)
    scorer = Scorer(runs, scored, verdicts)
    for add, record in random.sample(arrivals, len(arrivals)):
        add(record)
        kept, fresh = (
            s.score(TODAY, (), corrections, renames) for s in (scorer, Scorer(runs, scored, verdicts))
        )
        assert report_of(kept) == report_of(fresh)
