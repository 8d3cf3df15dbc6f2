"""The whole transcript of a stored trial."""

from dataclasses import replace

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import Transcript, TranscriptError
from evals_tui.workspace.workspace import Workspace


def transcript_of(workspace: Workspace, trial: TrialRecord) -> Transcript | None:
    """Masked, and None if the trial has none. It may read a file, so the app calls it from a worker.

    Of one that is cut, or whose file is damaged, it gives the steps that are left and an error.
    """
    if trial.transcript is None:
        return None
    try:
        read = read_transcript(workspace.text(trial.stdout))
    except TranscriptError as error:
        read = Transcript(error=str(error))
    # The record has the answer that was judged, whatever has become of stdout.
    answer = workspace.text(trial.response_text) if trial.response else read.answer
    return replace(read, answer=answer, error=trial.transcript.fault or read.error)
