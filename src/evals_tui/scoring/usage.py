"""The tokens and the cost of a run's transcripts."""

from collections.abc import Iterable

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.fixture.base import Model
from evals_tui.scoring.cases import CaseScore
from evals_tui.wording import count, dollars


class UsageTotals(Model):
    """Each sum covers the trials that give its figure, and is None if none does."""

    trials: int
    """Those with a transcript."""
    tool_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    trials_with_all_calls: int
    trials_with_tokens: int
    trials_with_cost: int

    def __str__(self) -> str:
        def covering(trials: int) -> str:
            return "" if trials == self.trials else f" (given by {trials:,} of them)"

        at_least = "" if self.trials_with_all_calls == self.trials else "at least "
        parts = [at_least + count(self.tool_calls, "tool call")] if self.tool_calls or not at_least else []
        if self.trials_with_tokens:
            tokens = f"{self.input_tokens:,} input and {self.output_tokens:,} output tokens"
            parts.append(tokens + covering(self.trials_with_tokens))
        else:
            parts.append("no tokens given")
        if self.cost_usd is not None:
            parts.append(dollars(self.cost_usd) + covering(self.trials_with_cost))
        return f"{count(self.trials, 'transcript')}: {', '.join(parts)}"


def run_usage(cases: Iterable[CaseScore]) -> UsageTotals | None:
    return usage_totals(trial for case in cases for trial in case.trials)


def usage_totals(trials: Iterable[TrialRecord]) -> UsageTotals | None:
    """None if no trial has a transcript."""
    transcripts = [trial.transcript for trial in trials if trial.transcript]
    if not transcripts:
        return None
    usages = [transcript.usage for transcript in transcripts if transcript.usage]
    counted = [usage for usage in usages if usage.tokens is not None]
    costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
    return UsageTotals(
        trials=len(transcripts),
        tool_calls=sum(len(transcript.tool_calls) for transcript in transcripts),
        input_tokens=sum(usage.input_tokens or 0 for usage in counted) if counted else None,
        output_tokens=sum(usage.output_tokens or 0 for usage in counted) if counted else None,
        cost_usd=round(sum(costs), 8) if costs else None,
        trials_with_all_calls=sum(not transcript.calls_in_doubt for transcript in transcripts),
        trials_with_tokens=len(counted),
        trials_with_cost=len(costs),
    )
