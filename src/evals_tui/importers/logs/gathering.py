"""Gather a log's samples into runs of cases, with their metadata as tags."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain

from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.should import Should
from evals_tui.importers.conversations import beyond_the_prompt, prompt_in
from evals_tui.importers.imported import Fact, Imported, ImportedCase, ImportedTrial, Score
from evals_tui.importers.logs.reader import Log, LogFile, Sample, as_json
from evals_tui.importers.naming import CaseKey, case_names
from evals_tui.importers.options import VERDICT_ROLES, Role
from evals_tui.importers.sheets.columns import quoted
from evals_tui.importers.sheets.contexts import ContextColumns
from evals_tui.importers.sheets.jsonl import HALF_MENDED, mended
from evals_tui.importers.sheets.reading import imported_from, keep_run_column
from evals_tui.importers.sheets.rows import SheetRow, Table
from evals_tui.importers.sheets.shoulds import NO_SOURCE, read_shoulds, should_fact
from evals_tui.importers.sheets.tags import give_tags
from evals_tui.importers.sheets.trials import Repeats
from evals_tui.importers.sheets.verdict_columns import peoples_verdicts, unused_labels
from evals_tui.responses.transcripts.model import Finish, Transcript
from evals_tui.responses.transcripts.writing import to_json
from evals_tui.safe_text import tidy
from evals_tui.workspace.imported_verdicts import GivenVerdict
from evals_tui.workspace.recorded import NoResponse

_READERS_ROLES = (Role.PROMPT, Role.MESSAGES, Role.ID)


def gather(source: LogFile, log: Log) -> Imported:
    gathering = _Gathering(source, log)
    for sample in source.file.first(log.samples):
        gathering.add(sample)
    return gathering.imported()


class _Gathering:
    def __init__(self, source: LogFile, log: Log) -> None:
        self._source, self._log, self._size = source, log, 0
        self._cases: dict[tuple[str | None, Hashable], ImportedCase] = {}
        self._rows: list[SheetRow] = []
        """The metadata of each case, which is read as a sheet's other columns are."""
        self._columns: dict[str, int] = {}

    def add(self, sample: Sample) -> None:
        response, line = sample.response, sample.line
        if (key := (mended(sample.run), sample.case)) not in self._cases:
            self._cases[key] = self._case(sample)
        scores = [Score(mended(judge), stance, mended(reason)) for judge, stance, reason in sample.scores]
        if isinstance(response, Transcript) and Finish.of(response.finish_reason) is Finish.BROKEN:
            response = NoResponse(f'the endpoint broke off, with "{response.finish_reason}"')
        if isinstance(response, NoResponse):
            self._cases[key].trials.append(ImportedTrial(NoResponse(mended(response.cause))))
            return
        if isinstance(response, Transcript):
            self._cases[key].transcript = True
            if response.fault and not response.error:
                self._source.oddities.add("the answer ends at a limit on tokens, and is taken as it is", line)
                written = response.usage and response.usage.output_tokens
                response = replace(response, max_tokens=written or 0)
            response = to_json(response)
        self._count(response + "".join(score.reason for score in scores))
        if (text := mended(response)) != response:
            self._source.oddities.add(HALF_MENDED, line)
        self._cases[key].trials.append(ImportedTrial(tidy(text), scores=scores))

    def _case(self, sample: Sample) -> ImportedCase:
        if len(self._cases) == MOST_CASES:
            raise EvalsError(f"has more cases than the limit of {MOST_CASES:,}")
        self._count(as_json([asked := mended(list(sample.asked)), sample.metadata, sample.context]))
        case = ImportedCase(mended(sample.id or ""), prompt_in(asked), None, sample.line)
        case.conversation, case.context = beyond_the_prompt(asked), mended(dict(sample.context))
        if sample.unseen:
            case.variant = hashlib.sha256(mended(as_json(sample.unseen)).encode()).hexdigest()[:16]
        metadata = mended(dict(sample.metadata))
        cells = {name: value for name, value in metadata.items() if value not in (None, "")}
        places = (self._columns.setdefault(name, len(self._columns)) for name in cells)
        self._rows.append(SheetRow(sample.line, dict(zip(places, cells.values(), strict=True))))
        return case

    def _count(self, kept: str) -> None:
        self._size += len(kept)
        if self._size > FILE_LIMIT:
            raise EvalsError(f"its conversations come to more than the limit of {FILE_LIMIT // MIB} MiB")

    def _table(self) -> Table:
        """The samples' metadata as a sheet. Their prompts and ids are no part of it."""
        options = self._source.options
        named = {role: names for role, names in options.named.items() if role not in _READERS_ROLES}
        optional = (Role.RUN, *VERDICT_ROLES) if self._log.has_rows else {Role.RUN} & named.keys()
        options = replace(options, required=(), named=named, optional=tuple(optional))
        table = Table(list(self._columns), self._rows, self._source.oddities, options)
        table.header.check()
        table.places.pop(Role.ID, None)
        keep_run_column(table)
        return table

    def imported(self) -> Imported:
        source, log, table = self._source, self._log, self._table()
        table.warnings += source.warnings
        shoulds = read_shoulds(table, log.should)
        default = table.options.should or (Should.ANSWER if table.options.refuse_when else log.should)
        verdicts, contexts, repeats = peoples_verdicts(table), ContextColumns(table), Repeats(table)
        runs: dict[str | None, list[ImportedCase]] = {}
        firsts: dict[Hashable, ImportedCase] = {}
        for ((run, _), case), row, should in zip(self._cases.items(), self._rows, shoulds.said, strict=True):
            case.should, case.should_assumed = should or default, shoulds.source == NO_SOURCE
            case.context = {**contexts.of(row), **case.context}
            case.trials = [self._graded(each, verdicts.of(row) if verdicts else ()) for each in case.trials]
            if log.has_rows:
                said = case.name, case.prompt, as_json(case.conversation), case.trials[0].response
                if (first := firsts.setdefault(repeats.trial_of(row, said), case)) is not case:
                    given = [*first.trials[0].verdicts, *case.trials[0].verdicts]
                    first.trials[0] = replace(first.trials[0], verdicts=given)
                    continue
            runs.setdefault("-".join(filter(None, (run, table.text(row, Role.RUN)))) or None, []).append(case)
        for cases in runs.values():
            _name(cases)
        if log.has_rows:
            table.warnings += verdicts.warnings if verdicts else unused_labels(table)
        cases = list(chain(*runs.values()))
        table.facts += [Fact("Format", log.format), should_fact((c.should for c in cases), shoulds.source)]
        table.facts += give_tags(
            table, [(c, [r]) for c, r in zip(self._cases.values(), self._rows, strict=True)]
        )
        if in_context := dict.fromkeys(name for case in cases for name in case.context):
            table.facts.append(Fact("Context", quoted(in_context)))
        if judges := sorted(source.unusable_judges):
            table.facts.append(Fact("Left out", f"the scores of {quoted(judges)} (not pass or fail)"))
        table.facts += [*repeats.facts, *source.facts, *source.file.facts]
        return imported_from(source.file.path, table, runs)

    def _graded(self, trial: ImportedTrial, verdicts: Sequence[GivenVerdict]) -> ImportedTrial:
        scores = [score for score in trial.scores if score.judge not in self._source.unusable_judges]
        return ImportedTrial(trial.response, verdicts, scores)


def _name(cases: Sequence[ImportedCase]) -> None:
    """Until now, a case's name is its id in the log, which may be blank or another's too."""
    asked, uses = [], Counter[CaseKey]()
    for case in cases:
        each = CaseKey(case.name or None, case.prompt, as_json(case.conversation) + case.variant)
        uses[each] += 1
        asked.append(each._replace(rest=f"{each.rest}{uses[each]}"))
    for case, name in zip(cases, case_names(asked), strict=True):
        case.name = name
