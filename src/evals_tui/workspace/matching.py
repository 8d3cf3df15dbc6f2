"""Find the responses that the rows of a sheet mean: by their id, or by their prompt and their text."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import Stance
from evals_tui.masking import Masker
from evals_tui.safe_text import tidy
from evals_tui.scoring.cases import CaseScore
from evals_tui.workspace.imported_verdicts import GivenVerdict, PlacedVerdict, ReportOddRow
from evals_tui.workspace.workspace import Workspace


class VerdictRow(NamedTuple):
    verdicts: Sequence[GivenVerdict]
    response_id: str
    prompt: str
    response: str
    case: str
    """Only a help, where several cases fit."""


class _Found(NamedTuple):
    run_id: str
    case: CaseScore
    response_id: str
    trial: TrialRecord
    other_cases: Set[str]
    seen: tuple[str, ...]


def place_verdicts(
    workspace: Workspace,
    rows: Sequence[VerdictRow],
    run: str | None,
    report: ReportOddRow,
    *,
    login: str | None,
) -> list[PlacedVerdict]:
    """In one run, or in all. `login` is the reviewer's name if it is only their login."""
    masker = Masker()
    texts = [
        (tidy(masker.text(row.prompt)), tidy(masker.knowing((), [row.prompt]).text(row.response)))
        for row in rows
    ]
    by_id: dict[str, list[_Found]] = {row.response_id.lower(): [] for row in rows if row.response_id}
    by_text: dict[tuple[str, str], list[_Found]] = {text: [] for text in texts if text[0]}
    prompts = {prompt for prompt, _ in by_text}
    only_ids = all(row.response_id for row in rows)
    for listed in [workspace.find_run(run)] if run else reversed(workspace.runs):
        if only_ids and all(found and not found[0].seen for found in by_id.values()):
            break
        score = workspace.score_aside(listed.id)
        for case in score.cases:
            prompt = tidy(case.case.prompt or case.case.stdin or "")
            for response in case.responses:
                others = score.run.sharing(case.name, response.id)
                found = _Found(listed.id, case, response.id, response.trials[0], others, response.seen)
                by_id.get(response.id, []).append(found)
                if prompt in prompts:
                    said = tidy(workspace.text(found.trial.response_text))
                    by_text.get((prompt, said), []).append(found)
    placed: list[PlacedVerdict] = []
    for row, text in zip(rows, texts, strict=True):
        exact = by_id.get(row.response_id.lower())
        matches = exact or by_text.get(text, [])
        matches = [match for match in matches if match.case.name == row.case] or matches
        for given in row.verdicts:
            note = given.note and masker.knowing((), [row.prompt, row.response]).text(given.note)
            placed += _place(given._replace(note=note), matches, report, by_id=bool(exact), login=login)
    return placed


def _place(
    given: GivenVerdict, matches: Sequence[_Found], report: ReportOddRow, *, by_id: bool, login: str | None
) -> Iterator[PlacedVerdict]:
    if not matches:
        report("matches no response, so left out", given.line)
    sure = by_id or len({(match.case.review.should, match.case.review.rubric) for match in matches}) == 1
    for match in {match.response_id: match for match in reversed(matches)}.values():
        name, should = match.case.name, match.case.review.should
        placed = PlacedVerdict(
            given, match.run_id, name, match.response_id, should, match.other_cases, match.seen
        )
        accepts = placed.verdict.stance is Stance.ACCEPTS
        if accepts and not by_id and not _is_only_text(match.trial):
            report("the response is more than its text, so accepting it needs its response_id", given.line)
        elif accepts and not sure:
            report("fits cases whose should or rubric differs, so accepting needs a response_id", given.line)
        elif accepts and any(
            o.response_id == match.response_id and not {*match.seen} <= {*o.seen} for o in matches
        ):
            report("runs gave it with different files or context, so accepting it needs --run", given.line)
        elif accepts and any(other.case.name in match.other_cases for other in matches):
            report('several cases share this response, so accepting it needs a column "case"', given.line)
        elif given.reviewer == login and match.case.review.reviewers > 1:
            report("the case needs several reviewers, so a login won't do; give --reviewer NAME", given.line)
        else:
            yield placed


def _is_only_text(trial: TrialRecord) -> bool:
    did_more = trial.transcript and (trial.transcript.did_more or trial.transcript.calls_in_doubt)
    return not (trial.artifacts or trial.changes or did_more or trial.response_text.cut)
