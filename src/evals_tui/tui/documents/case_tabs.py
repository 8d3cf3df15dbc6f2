"""The detail pane's tabs but the first, and the pieces that all share."""

import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rich.text import Text

from evals_tui.bundle.records.suggestion import SuggestionRecord
from evals_tui.bundle.records.trial import ArtifactRecord, Output
from evals_tui.errors import EvalsError
from evals_tui.fixture.volatile import volatile_pattern
from evals_tui.review.targets import Shown
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.tui.documents.diff import difference
from evals_tui.tui.documents.verdicts import verdict_blocks
from evals_tui.tui.styles import stated
from evals_tui.tui.widgets.blocks import GAP, Block, Marks, bullet, field, heading
from evals_tui.wording import count, duration, listing, spaced
from evals_tui.workspace.workspace import Workspace

LONG_PROMPT = 600
_MOST_DIFFS = 10
_MOST_TRIALS = 200


def trial_numbers(response: ResponseScore) -> str:
    numbers = sorted({trial.trial for trial in response.trials})
    if len(numbers) > 2 and numbers[-1] - numbers[0] + 1 == len(numbers):
        return f"trials {numbers[0]}-{numbers[-1]}"
    return ("trial " if len(numbers) == 1 else "trials ") + listing(map(str, numbers), 4)


@lru_cache(maxsize=4)
def whole_text(workspace: Workspace, output: Output) -> str:
    return workspace.text(output).strip("\r\n")


def _output(workspace: Workspace, output: Output, otherwise: str) -> Block:
    text = whole_text(workspace, output)
    return Block(text) if text and not text.isspace() else Block(otherwise, "muted")


def volatile_marks(case: CaseScore) -> Marks:
    return [(volatile_pattern(case.review.volatile), "faint")] if case.review.volatile else []


def checks_tab(shown: Shown, suggested: Sequence[SuggestionRecord], *, imported: bool) -> Iterator[Block]:
    case = shown.case.case
    if imported:
        yield Block("The response was imported. Nothing was executed, so nothing was checked.", "muted")
    else:
        yield from _checks(shown)
    if response := shown.response:
        for title, records in (("Verdicts", response.verdicts), ("Earlier notes", response.earlier_notes)):
            if records:
                yield from (GAP, heading(title))
                yield from (block for record in records for block in verdict_blocks(record))
    if suggested:
        yield from (GAP, heading("Suggestions of machines, which are no evidence"))
    for each in suggested:
        yield bullet("◇", "accent", f"{each.judge} suggests {spaced(each.verdict or '')}. {each.reason}")
    for name, text in (("Prompt", case.prompt), ("Stdin", case.stdin)):
        if text and (len(text) > LONG_PROMPT or (name == "Stdin" and case.prompt not in (None, text))):
            yield from (GAP, heading(name), Block(text))


def _checks(shown: Shown) -> Iterator[Block]:
    score, case = shown.case, shown.case.case
    yield field("Command", shlex.join(case.command))
    traits = (case.type, "" if case.required else "optional", "real world" if case.real_world else "")
    yield field("Type", ", ".join(filter(None, traits)))
    downgraded = case.evidence_class and case.evidence_class is not score.evidence.effective
    yield field(
        "Evidence",
        score.evidence.effective + (f", downgraded from {case.evidence_class}" if downgraded else ""),
    )
    yield from (field("", f"{found.code}: {found.detail}", "warn") for found in score.evidence.disqualifiers)
    if case.supports_claims:
        yield field("Supports", ", ".join(case.supports_claims))
    for trial in score.trials[:_MOST_TRIALS]:
        here = shown.response is not None and trial in shown.response.trials
        facts = f"  {duration(trial.duration_ms)}" + (
            ", this response" if here and score.responses[1:] else ""
        )
        yield GAP
        yield Block(
            Text.assemble((f"Trial {trial.trial}  ", "heading"), stated(trial.outcome), (facts, "muted"))
        )
        yield from (bullet("  ✗", "bad", problem) for problem in trial.problems)
        yield from (bullet("  ✓", "good", f"expected {met}") for met in trial.met)
        if trial.check_output and trial.check_output.excerpt:
            yield field("Output", trial.check_output.excerpt.rstrip())


def streams_tab(workspace: Workspace, shown: Shown) -> Iterator[Block]:
    if not (trial := shown.trial):
        yield Block("No trial has ended yet.", "muted")
        return
    yield _output(workspace, trial.stderr, "Nothing was printed on stderr.")
    if trial.response and trial.response.value:
        yield from (GAP, heading("The whole of stdout"), _output(workspace, trial.stdout, "(blank)"))


def artifacts_tab(workspace: Workspace, shown: Shown) -> Iterator[Block]:
    artifacts = shown.trial.artifacts if shown.trial else ()
    if not artifacts:
        yield Block('No artifacts. A case names the files that it writes in "expected.artifacts".', "muted")
    for artifact in artifacts:
        yield from (*artifact_blocks(workspace, artifact, shown.case), GAP)


def artifact_blocks(workspace: Workspace, artifact: ArtifactRecord, case: CaseScore) -> Iterator[Block]:
    yield heading(
        (artifact.found or artifact.path) + (" (stale: the trial didn't touch it)" if artifact.stale else "")
    )
    size = count(artifact.size, "byte")
    try:
        data = workspace.bundle.read_blob(artifact.blob) if artifact.blob else None
    except EvalsError as error:
        yield Block(str(error), "bad")
        return
    if not artifact.sha256:
        yield Block("There was no such file.", "muted")
    elif not data or b"\0" in data[:8192]:
        kept = "too large to keep" if data is None else f"kept as blobs/{artifact.blob}"
        yield Block(f"{size}; {kept}", "muted")
    else:
        yield Block(data.decode(errors="replace").rstrip(), marks=volatile_marks(case))


def diff_tab(workspace: Workspace, shown: Shown) -> Iterator[Block]:
    """This may read earlier runs, so it is for a worker."""
    response = shown.response
    blocks: list[Block] = []
    if response:
        if judged := workspace.last_judged(response.trials[0].run_id, shown.case.name, response.id):
            blocks += against(judged, response)
        for other in [other for other in shown.case.responses if other.id != response.id][:_MOST_DIFFS]:
            blocks += [GAP, heading(f"From {trial_numbers(other)} to {trial_numbers(response)}")]
            blocks += difference(other, response)
    yield from blocks[1:] or [Block("Nothing to compare: the case has given no other response.", "muted")]


def against(
    judged: ResponseScore, response: ResponseScore, *, after_is_shown: bool = False
) -> Iterator[Block]:
    yield from (GAP, heading("Against the response last judged"))
    yield from (block for verdict in judged.verdicts for block in verdict_blocks(verdict))
    yield from (GAP, *difference(judged, response, after_is_shown=after_is_shown))
