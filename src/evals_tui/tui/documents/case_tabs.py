"""The detail pane's other tabs: the checks, the streams, the artifacts, and how two responses differ."""

import difflib
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from rich.text import Text

from evals_tui.bundle.records.suggestion import SuggestionRecord
from evals_tui.bundle.records.trial import ArtifactRecord, Output, TrialRecord
from evals_tui.errors import EvalsError
from evals_tui.fixture.volatile import volatile_pattern
from evals_tui.review.reading.markup import diff_lines
from evals_tui.review.targets import Shown
from evals_tui.safe_text import visible
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.tui.documents.verdicts import verdict_blocks
from evals_tui.tui.styles import stated, styled
from evals_tui.tui.widgets.blocks import GAP, Block, Marks, bullet, field, heading
from evals_tui.wording import count, duration, listing, spaced
from evals_tui.workspace.workspace import Workspace

LONG_PROMPT = 600
_MOST_DIFFS = 10
_MOST_TRIALS = 200
_WORD = re.compile(r"\S+\s*|\s+")
_MOST_WORDS = 1500  # Comparing is quadratic at worst; longer texts are compared by line.
_ALIKE = 0.4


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
                yield from (GAP, heading(title), *verdict_blocks(records))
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
    claimed, effective = case.evidence_class, score.evidence.effective
    downgrade = f", downgraded from {claimed}" if claimed and claimed is not effective else ""
    yield field("Evidence", effective + downgrade)
    yield from (field("", f"{found.code}: {found.detail}", "warn") for found in score.evidence.disqualifiers)
    if case.supports_claims:
        yield field("Supports", ", ".join(case.supports_claims))
    for trial in score.trials[:_MOST_TRIALS]:
        here = shown.response is not None and trial in shown.response.trials
        which = ", this response" if here and score.responses[1:] else ""
        facts = styled(f"  {duration(trial.duration_ms)}{which}", "muted")
        yield from (GAP, Block(styled(f"Trial {trial.trial}  ", "heading") + stated(trial.outcome) + facts))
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
    stale = " (stale: the trial didn't touch it)" if artifact.stale else ""
    yield heading((artifact.found or artifact.path) + stale)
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


def diff_tab(workspace: Workspace, shown: Shown) -> list[Block]:
    """This may read earlier runs, so it is for a worker."""
    response = shown.response
    blocks: list[Block] = []
    if response:
        if judged := workspace.last_judged(response.trials[0].run_id, shown.case.name, response.id):
            blocks += against(judged, response, after_is_shown=False)
        for other in [other for other in shown.case.responses if other.id != response.id][:_MOST_DIFFS]:
            blocks += [GAP, heading(f"From {trial_numbers(other)} to {trial_numbers(response)}")]
            blocks += _difference(other, response, after_is_shown=False)
    return blocks[1:] or [Block("Nothing to compare: the case has given no other response.", "muted")]


def against(judged: ResponseScore, response: ResponseScore, *, after_is_shown: bool) -> Iterator[Block]:
    yield from (GAP, heading("Against the response last judged"), *verdict_blocks(judged.verdicts))
    yield from (GAP, *_difference(judged, response, after_is_shown))


def _difference(before: ResponseScore, after: ResponseScore, after_is_shown: bool) -> list[Block]:
    """Their words, and then the tool calls and the edits that only one of them has."""
    old, new = visible(before.text).strip(), visible(after.text).strip()
    blocks = _of_words(old, new, after_is_shown) if old != new else []
    for title, lines_of in (("The calls differ", _calls), ("The edits differ", _edits)):
        was, now = (list(islice(lines_of(each.trials[0]), _MOST_WORDS)) for each in (before, after))
        if lines := [line for line in difflib.unified_diff(was, now, n=0) if line[0] != "@"][2:]:
            blocks += [*([GAP] if blocks else []), Block(title, "bold")]
            blocks += [bullet(line[0], "good" if line[0] == "+" else "bad", line[1:]) for line in lines]
    same = "The words are the same. The exit code, a file, a step or what the case asks differs."
    return blocks or [Block(same, "muted")]


def _calls(trial: TrialRecord) -> Iterator[str]:
    for call in trial.transcript.tool_calls if trial.transcript else ():
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        yield f"{call.name}{' (failed)' if call.failed else ''} {arguments}"


def _edits(trial: TrialRecord) -> Iterator[str]:
    """The lines that it added and removed. Their own marks would be taken for those of the comparison."""
    path = ""
    for kind, text in diff_lines(trial.changes.diff.excerpt if trial.changes else ""):
        if kind == "file":
            path = text
        elif kind != "plain" and not text.startswith("@@"):
            yield f"{path}: {text}" if kind == "hunk" else f"{path}: {kind} {text[1:]}"


def _of_words(old: str, new: str, after_is_shown: bool) -> list[Block]:
    """Word by word where the two are alike; else one after the other, which reads better."""
    parts = [_WORD.findall(text) for text in (old, new)]
    if max(map(len, parts)) > _MOST_WORDS:
        parts = [text.splitlines(keepends=True) for text in (old, new)]
    matcher = difflib.SequenceMatcher(None, parts[0], parts[1])
    if max(map(len, parts)) > _MOST_WORDS or matcher.ratio() < _ALIKE:
        was = bullet("-", "bad", old or "(blank)", "muted")
        return [was] if after_is_shown else [was, GAP, bullet("+", "good", new or "(blank)")]
    text = Text()
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            text.append("".join(parts[0][old_start:old_end]), "removed")
        text.append("".join(parts[1][new_start:new_end]), "" if change == "equal" else "added")
    return [Block(text)]
