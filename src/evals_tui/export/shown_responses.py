"""What a page shows of one response: the parts that the app shows, within a bound on their size."""

from dataclasses import dataclass

from evals_tui.bundle.records.trial import EXCERPT, ArtifactRecord, Output, TrialRecord
from evals_tui.fixture.models import Case
from evals_tui.responses.transcripts.model import Step
from evals_tui.review.reading.parts import Parts, parts_of
from evals_tui.review.reading.steps import StepLine, middle_of, step_line
from evals_tui.safe_text import without_middle
from evals_tui.workspace.stored_transcripts import transcript_of
from evals_tui.workspace.workspace import Workspace

_ROOM_FOR_STEPS = 200_000
"""In characters, for all that the steps of one response open to."""
_LEAST_ROOM = 200


@dataclass(frozen=True)
class ShownResponse:
    trial: TrialRecord
    parts: Parts
    artifacts: list[tuple[ArtifactRecord, str]]
    """Each with its text, which is empty for a long or a binary one: the zip has those."""

    @property
    def cues(self) -> tuple[str, ...]:
        return self.parts.cues if self.trial.response and self.trial.response.refusal.refuses else ()

    @staticmethod
    def lines(steps: tuple[Step, ...]) -> tuple[list[StepLine], list[StepLine], list[StepLine]]:
        """The first steps, the middle of a long list, which is folded, and the last."""
        lines = list(map(step_line, steps))
        details = sum(len(line.details) for line in lines)
        room = min(EXCERPT, max(_LEAST_ROOM, _ROOM_FOR_STEPS // max(details, 1)))
        lines = [
            line._replace(details=tuple(each._replace(text=_cut(each.text, room)) for each in line.details))
            for line in lines
        ]
        middle = middle_of(steps)
        return lines[: middle.start], lines[middle.start : middle.stop], lines[middle.stop :]


def shown_response(workspace: Workspace, case: Case, trial: TrialRecord) -> ShownResponse:
    parts = parts_of(case, trial, lambda output: output.excerpt, transcript_of(workspace, trial))
    artifacts = [(each, _artifact_text(workspace, each)) for each in trial.artifacts if each.sha256]
    return ShownResponse(trial, parts, artifacts)


def _artifact_text(workspace: Workspace, artifact: ArtifactRecord) -> str:
    text = workspace.text(Output(blob=artifact.blob)) if artifact.size <= EXCERPT else ""
    return "" if "\0" in text else text


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else without_middle(text, room // 2)
