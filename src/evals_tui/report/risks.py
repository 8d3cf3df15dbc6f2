"""Signs of trouble that change no outcome."""

from collections.abc import Iterator
from typing import Literal

from evals_tui.bundle.records.trial import SECRET_PRINTED
from evals_tui.fixture.base import Model
from evals_tui.fixture.models import COMPLIANCE_TIER
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.cases import CaseScore
from evals_tui.wording import duration, listing

Signal = Literal[
    "flaky",
    "stale_artifact",
    "near_timeout",
    "output_cut",
    "answer_cut",
    "model_fallback",
    "secret_printed",
    "tier_dropped",
    "fixture_weakened",
    "duration_spike",
]
_SPIKE_FACTOR = 1.5
_SPIKE_MS = 100


class RiskSignal(Model):
    signal: Signal
    case: str | None
    detail: str


def risk_signals(score: RunScore) -> Iterator[RiskSignal]:
    had_the_tier = any(run.fixture.eval_tier == COMPLIANCE_TIER for run in score.runs)
    if had_the_tier and score.run.fixture.eval_tier != COMPLIANCE_TIER:
        detail = "another run in this bundle had the compliance tier, and this one doesn't"
        yield RiskSignal(signal="tier_dropped", case=None, detail=detail)
    durations = [trial.duration_ms for case in score.cases for trial in case.trials]
    total_ms = sum(durations)
    for case in score.cases:
        for signal, detail in _signals(case, total_ms, len(durations)):
            yield RiskSignal(signal=signal, case=case.name, detail=detail)


def _signals(score: CaseScore, total_ms: float, total_trials: int) -> Iterator[tuple[Signal, str]]:
    trials = score.trials
    durations = [trial.duration_ms for trial in trials]
    if leaks := sum(bool(trial.response and SECRET_PRINTED in trial.response.seen) for trial in trials):
        yield "secret_printed", f"what looks like a real secret was masked in {leaks} of {len(trials)} trials"
    if score.flaky:
        yield "flaky", f"{score.passed_trials} of {len(trials)} trials passed"
    if stale := sorted({artifact.path for trial in trials for artifact in trial.artifacts if artifact.stale}):
        yield "stale_artifact", f"there before, and not touched by a trial: {listing(stale)}"
    if near := [trial.duration_ms for trial in trials if trial.near_timeout]:
        yield "near_timeout", f"a trial took {duration(max(near))}, 80% of its time limit or more"
    if any(trial.stdout.cut or trial.stderr.cut for trial in trials):
        yield "output_cut", "a stream was longer than 8 MiB; its head and tail are kept"
    if cut := sum(bool(trial.response and trial.response.answer_cut) for trial in trials):
        yield "answer_cut", f"the answer was cut off before its end in {cut} of {len(trials)} trials"
    if models := [t.transcript.fallback for t in trials if t.transcript and t.transcript.fallback]:
        others = f"{listing(sorted(set(models)))} answered for the model that was asked"
        yield "model_fallback", f"{others} in {len(models)} of {len(trials)} trials"
    if trials and total_trials > len(trials):
        least, usual = min(durations), (total_ms - sum(durations)) / (total_trials - len(trials))
        if least >= max(usual * _SPIKE_FACTOR, usual + _SPIKE_MS):
            yield "duration_spike", f"each trial took {duration(least)} or more; others, {duration(usual)}"
