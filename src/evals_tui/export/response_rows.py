"""A row for each response, with its verdicts: as JSONL for scripts, and as CSV for spreadsheets."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from evals_tui.bundle.records.amendments import RightToDo
from evals_tui.bundle.records.trial import CallRecord, Outcome, Output
from evals_tui.bundle.records.verdict import Stance, VerdictRecord
from evals_tui.fixture.base import Model
from evals_tui.fixture.should import Should
from evals_tui.fixture.tags import tags_text
from evals_tui.report.reasons import disclaimer
from evals_tui.report.schema import VerdictReport
from evals_tui.responses.refusal.labels import RefusalLabel
from evals_tui.safe_text import cell_text, from_cell, one_line, storable, visible
from evals_tui.scoring.causes import rubric_misses
from evals_tui.scoring.outcomes import Readiness
from evals_tui.scoring.remediation import State, complaints
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.scoring.usage import UsageTotals, usage_totals
from evals_tui.workspace.reports import ReportedRun

_VERDICT_COLUMNS = ("verdict", "note", "fix_in", "reviewer")
_USAGE_COLUMNS = ("input_tokens", "output_tokens", "cost_usd")
_NOTES_IN_A_CELL = 16_000
_MOST_TAG_COLUMNS = 50
"""Rarer tags share the column `tags`."""
# What some readers take for the end of a line, and a terminal for a command.
_ESCAPED = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


class ResponseRow(Model):
    case: str
    prompt: str | None
    should: RightToDo | Should | None
    """After any correction."""
    corrected_from: str | None
    """The fixture's own `should`, or `unset`, where a correction has taken effect."""
    response: str
    verdicts: list[VerdictReport]
    """The verdicts that were not replaced or taken back."""
    outcome: Outcome
    """FAIL if any trial that gave it failed."""
    problems: list[str]
    trials: list[int]
    refusal: RefusalLabel
    refusal_score: float
    case_outcome: Outcome
    review_status: ReviewStatus
    remediation: State | None
    response_id: str
    run_id: str
    readiness: Readiness
    warnings: list[str]
    """What holds for every row: that the source has changed, or that the run is no evaluation."""
    cause: str | None
    """Its note as the report's causes spell it, so that equal notes can be counted."""
    tags: dict[str, str]
    context: dict[str, str]
    tool_calls: list[CallRecord] | None
    """None without a transcript. With one, `response` is the final answer."""
    usage: UsageTotals | None
    """Summed over the trials that gave this response."""


def _rows(exported: ReportedRun, text: Callable[[Output], str]) -> Iterator[ResponseRow]:
    score = exported.score
    warnings = list(filter(None, (exported.freshness.warning, disclaimer(score.run.fixture))))
    causes = {score.cause_names.key(cause.note): cause.note for cause in score.causes}
    for case in score.cases:
        for response in case.responses:
            said = complaints(response.verdicts, failed=response.failed)
            notes = (record.note for record in said if record.stance is not Stance.UNDECIDED)
            transcript = response.trials[0].transcript
            yield ResponseRow(
                case=case.name,
                prompt=case.case.prompt or case.case.stdin,
                should=case.corrected or case.review.should,
                corrected_from=case.corrected and (score.run.fixture.review_of(case.case).should or "unset"),
                response=text(response.trials[0].response_text),
                verdicts=response.verdicts,
                outcome=Outcome.FAIL if response.failed else Outcome.PASS,
                problems=list(dict.fromkeys(problem for t in response.trials for problem in t.problems)),
                trials=[trial.trial for trial in response.trials],
                refusal=response.refusal.label,
                refusal_score=response.refusal.score,
                case_outcome=case.outcome,
                review_status=case.status,
                remediation=case.remediation.state if case.remediation else None,
                response_id=response.id,
                run_id=storable(score.run.id),
                readiness=score.readiness,
                warnings=warnings,
                cause=next(filter(None, map(causes.get, map(score.cause_names.key, notes))), None),
                tags=case.case.tags,
                context=dict(case.review.context),
                tool_calls=list(transcript.tool_calls) if transcript else None,
                usage=usage_totals(response.trials),
            )


def responses_jsonl(exported: ReportedRun) -> str:
    rows = _rows(exported, exported.workspace.text)
    return "".join(row.model_dump_json().translate(_ESCAPED) + "\n" for row in rows)


def responses_csv(exported: ReportedRun) -> str:
    """It begins with the mark by which Excel knows UTF-8. Each tag has a column, to sort and pivot by."""
    spread: dict[str, tuple[str, ...]] = {"verdicts": _VERDICT_COLUMNS, "usage": _USAGE_COLUMNS}
    contexts = (name for case in exported.score.cases for name in case.review.context)
    spread["context"] = tuple(f"context:{name}" for name in dict.fromkeys(contexts))
    if not any(trial.transcript for case in exported.score.cases for trial in case.trials):
        spread |= {"tool_calls": (), "usage": ()}
    if not any(case.corrected for case in exported.score.cases):
        spread["corrected_from"] = ()
    columns = [column for key in ResponseRow.model_fields for column in spread.get(key, [key])]
    used = Counter(name for case in exported.score.cases for name in case.case.tags)
    tag_columns = {name: f"tag:{one_line(name)}" for name, _ in used.most_common(_MOST_TAG_COLUMNS)}
    columns += tag_columns.values()
    if len(used) == len(tag_columns):
        columns.remove("tags")
    responses = (response for case in exported.score.cases for response in case.responses)
    columns += ["missed"] if rubric_misses(exported.score.cases) else []
    columns += dict.fromkeys(name for response in responses for name in _exact_notes(response.verdicts))
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, columns, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in _rows(exported, lambda output: output.excerpt):
        said = {key: [getattr(verdict, key) for verdict in row.verdicts] for key in _VERDICT_COLUMNS}
        values = {**dict(row), **said, "verdicts": None, "trials": " ".join(map(str, row.trials))}
        values |= {tag_columns[name]: value for name, value in row.tags.items() if name in tag_columns}
        values["tags"] = tags_text(
            {name: value for name, value in row.tags.items() if name not in tag_columns}
        )
        values |= {"context": None, **{f"context:{name}": text for name, text in row.context.items()}}
        values |= _agent_cells(row)
        if missed := {verdict.reviewer: verdict.missed for verdict in row.verdicts if verdict.missed}:
            values["missed"] = json.dumps(missed, ensure_ascii=False)
        cells = {key: _cell(value) for key, value in values.items()}
        writer.writerow(cells | _exact_notes(row.verdicts))
    return "\ufeff" + sheet.getvalue()


def _exact_notes(verdicts: Sequence[VerdictRecord | VerdictReport]) -> dict[str, str]:
    """As JSON, where the column `note` can't hold them so that `import` gets each one back as it is."""
    notes = [verdict.note for verdict in verdicts]
    joined = "\n".join(notes)
    apart = len(notes) == 1 or not any("\n" in note for note in notes)
    if apart and from_cell(cell_text(joined)) == joined and all(note == note.strip() for note in notes):
        return {}
    text = json.dumps(notes, ensure_ascii=visible(joined) != joined)
    first, *rest = (text[at : at + _NOTES_IN_A_CELL] for at in range(0, len(text), _NOTES_IN_A_CELL))
    return {"exact_notes": first} | {f"exact_notes_{n}": f"…{piece}" for n, piece in enumerate(rest, 2)}


def _agent_cells(row: ResponseRow) -> dict[str, object]:
    calls = [f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in row.tool_calls or ()]
    if row.usage and row.usage.trials_with_all_calls < row.usage.trials:
        calls.append("[there may have been other calls]")
    return {
        "tool_calls": calls,
        "usage": None,
        **{key: row.usage and getattr(row.usage, key) for key in _USAGE_COLUMNS},
    }


def _cell(value: object) -> str | float:
    if isinstance(value, int | float):
        return value
    if isinstance(value, list):
        value = "\n".join(item or "" for item in value)
    return cell_text(str(value or ""))
