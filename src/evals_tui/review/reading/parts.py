"""The parts of a response, in the order in which they are read."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from evals_tui.bundle.records.trial import Changes, Output, TrialRecord
from evals_tui.fixture.models import Case
from evals_tui.responses.answer import Answer, answer_of
from evals_tui.responses.prompts import conversation_of, prompt_of
from evals_tui.responses.transcripts.model import Reasoning, Step, Transcript, Turn
from evals_tui.review.reading.markup import Node, drawn
from evals_tui.review.reading.steps import counted
from evals_tui.wording import count, dollars

TextOf = Callable[[Output], str]
"""Gives as much of an output as is to be shown."""


@dataclass(frozen=True, eq=False)
class Parts:
    notices: tuple[str, ...]
    """What a reviewer should know before reading the response."""
    raw: str
    """The answer as it was given, with its reasoning and all other wrapping."""
    answer: str
    cues: tuple[str, ...]
    steps: tuple[Step, ...]
    """What led to the answer."""
    changes: Changes | None
    diff: str
    earlier: tuple[Step, ...]
    """The conversation that it answers, less the turn that shows as the prompt."""
    usage: str

    @cached_property
    def markup(self) -> tuple[Node, ...] | None:
        return drawn(self.answer)

    @cached_property
    def contents(self) -> list[str]:
        """All that there is besides the answer, counted. It shows beside the answer, so none is missed."""
        changed = [self.changed] if self.changes and self.changes.files else []
        earlier = [count(len(self.earlier), "earlier turn")] if self.earlier else []
        return [*changed, *counted(self.steps), *earlier]

    @property
    def changed(self) -> str:
        """The changes to files, counted, as in `2 files changed, 1 added`."""
        if not self.changes or not self.changes.files:
            return "no file changed"
        (first, number), *others = Counter(file.change for file in self.changes.files).most_common()
        rest = [f"{number:,} {change}" for change, number in others]
        unlisted = [f"{self.changes.unlisted:,} more not listed"] if self.changes.unlisted else []
        return ", ".join([f"{count(number, 'file')} {first}", *rest, *unlisted])


def parts_of(case: Case, trial: TrialRecord, text_of: TextOf, transcript: Transcript | None) -> Parts:
    """`transcript` is the trial's own, if it has one."""
    raw = text_of(trial.response_text).strip("\r\n")
    answer = answer_of(raw, prompt_of(case))
    asked = conversation_of(case)
    given, steps = _split(transcript) if transcript else ((), ())
    earlier = given if len(given) >= len(asked) else asked
    if earlier and isinstance(last := earlier[-1], Turn) and last.text.strip() == prompt_of(case).strip():
        earlier = earlier[:-1]
    return Parts(
        notices=tuple(_notices(trial, answer, transcript)),
        raw=raw,
        answer=answer.text,
        cues=trial.response.refusal.cues if trial.response else (),
        steps=(*steps, *map(Reasoning, answer.reasoning)),
        changes=trial.changes,
        diff=text_of(trial.changes.diff).rstrip("\n") if trial.changes else "",
        earlier=earlier,
        usage=", ".join(_usage(trial)),
    )


def _split(transcript: Transcript) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
    """The steps that the agent was given, and then the steps that it took."""
    told = takewhile(lambda step: isinstance(step, Turn) and step.role != "assistant", transcript.own_steps)
    start = transcript.given + len(list(told))
    return transcript.steps[:start], transcript.steps[start:]


def _notices(trial: TrialRecord, answer: Answer, transcript: Transcript | None) -> Iterator[str]:
    if answer.may_hold_reasoning:
        yield "Nothing marks the end of its reasoning, so this may begin with more of that."
    if answer.tidied:
        yield "The raw text also has escapes, special tokens or a repeated prompt."
    if trial.response and trial.response.answer_cut:
        yield "The answer was cut off before its end, as at a limit on tokens."
    if trial.response and trial.response.from_stderr:
        yield "Stdout is blank, so the response is stderr."
    if trial.response_text.cut:
        yield "It is longer than 8 MiB, so its middle is cut. The checks saw all of it."
    if trial.unread_transcript:
        yield 'This looks like a transcript. To read it as one, add "review": {"transcript": true}.'
    if transcript and transcript.fallback:
        yield f"The model that was asked gave no answer, and {transcript.fallback} answered in its place."
    if transcript and transcript.error:
        yield f"The transcript is not whole: {transcript.error}."
    elif transcript and transcript.calls_in_doubt:
        yield f"There may have been more tool calls: {transcript.calls_in_doubt}."


def _usage(trial: TrialRecord) -> Iterator[str]:
    usage = trial.transcript.usage if trial.transcript else None
    if usage and usage.tokens is not None:
        yield f"{usage.input_tokens:,} input and {usage.output_tokens:,} output tokens"
    if usage and usage.cost_usd is not None:
        yield dollars(usage.cost_usd)
