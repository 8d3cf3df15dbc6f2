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
from evals_tui.importers.imported import Fact, Imported, ImportedCase, ImportedRun, ImportedTrial
from evals_tui.importers.logs.reader import Log, LogFile, Sample, as_json
from evals_tui.importers.naming import CaseKey, case_names
from evals_tui.importers.sheets import verdict_columns
from evals_tui.importers.sheets.columns import Role, quoted
from evals_tui.importers.sheets.contexts import ContextColumns
from evals_tui.importers.sheets.formats import with_pointers
from evals_tui.importers.sheets.jsonl import HALF_MENDED, mended
from evals_tui.importers.sheets.reading import SheetOptions, tag_names
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.importers.sheets.shoulds import read_shoulds, should_fact
from evals_tui.importers.sheets.trials import Repeats
from evals_tui.importers.tagging import CaseRows, give_tags
from evals_tui.responses.transcripts.model import Finish, Transcript
from evals_tui.responses.transcripts.writing import to_json
from evals_tui.safe_text import tidy
from evals_tui.workspace.imported_verdicts import GivenVerdict
from evals_tui.workspace.recorded import NoResponse


def gather(source: LogFile, log: Log, options: SheetOptions) -> Imported:
    gathering = _Gathering(source, log)
    for sample in source.file.first(log.samples):
        gathering.add(sample)
    return gathering.imported(options)


class _Gathering:
    def __init__(self, source: LogFile, log: Log) -> None:
        self._source, self._log, self._size = source, log, 0
        self._cases: dict[tuple[str | None, Hashable], ImportedCase] = {}
        self._ids: list[str | None] = []
        self._rows: list[SheetRow] = []
        """The metadata of each case, which is read as a sheet's other columns are."""
        self._columns: dict[str, int] = {}

    def add(self, sample: Sample) -> None:
        response, line = sample.response, sample.line
        if (key := (mended(sample.run), sample.case)) not in self._cases:
            self._cases[key] = self._case(sample)
        scores = [
            score._replace(judge=mended(score.judge), reason=mended(score.reason)) for score in sample.scores
        ]
        if isinstance(response, Transcript) and Finish.of(response.finish_reason) is Finish.BROKEN:
            response = NoResponse(f'the endpoint broke off, with "{response.finish_reason}"')
        if isinstance(response, NoResponse):
            self._cases[key].trials.append(ImportedTrial(NoResponse(mended(response.cause))))
            return
        if isinstance(response, Transcript):
            self._cases[key].transcript = True
            if response.fault and not response.error:
                self._source.oddities.add("the answer ends at a limit on tokens, and is taken as it is", line)
                response = replace(
                    response, max_tokens=(response.usage and response.usage.output_tokens) or 0
                )
            response = to_json(response)
        self._count(response + "".join(score.reason for score in scores))
        if (text := mended(response)) != response:
            self._source.oddities.add(HALF_MENDED, line)
        self._cases[key].trials.append(ImportedTrial(tidy(text), scores=scores))

    def _case(self, sample: Sample) -> ImportedCase:
        if len(self._cases) == MOST_CASES:
            raise EvalsError(f"has more cases than the limit of {MOST_CASES:,}")
        self._count(as_json([asked := mended(list(sample.asked)), sample.metadata, sample.context]))
        case = ImportedCase("", prompt_in(asked), None, sample.line, conversation=beyond_the_prompt(asked))
        case.context = mended(dict(sample.context))
        if sample.unseen:
            case.variant = hashlib.sha256(mended(as_json(sample.unseen)).encode()).hexdigest()[:16]
        cells = {
            name: value for name, value in mended(dict(sample.metadata)).items() if value not in (None, "")
        }
        places = (self._columns.setdefault(name, len(self._columns)) for name in cells)
        self._rows.append(SheetRow(sample.line, dict(zip(places, cells.values(), strict=True))))
        self._ids.append(mended(sample.id))
        return case

    def _count(self, kept: str) -> None:
        self._size += len(kept)
        if self._size > FILE_LIMIT:
            raise EvalsError(f"its conversations come to more than the limit of {FILE_LIMIT // MIB} MiB")

    def imported(self, options: SheetOptions) -> Imported:
        log, cases, rows = self._log, list(self._cases.values()), self._rows
        file, oddities = self._source.file, self._source.oddities
        wanted = self._source.wanted
        named: dict[Role, str] = {
            r: name for r, name in wanted.named.items() if r not in (Role.PROMPT, Role.MESSAGES, Role.ID)
        }
        wanted = replace(
            wanted, required=(), named=named, optional=verdict_columns.ROLES if log.has_rows else ()
        )
        names = list(self._columns)
        table = with_pointers(Table(names, {}, rows, oddities), wanted.all_names)
        names, rows, table.places = list(table.names), list(table.rows), wanted.columns(table.names)
        table.places.pop(Role.ID, None)
        shoulds = read_shoulds(table, rows, wanted, options.refuse_when, options.should, usual=log.should)
        told = options.refuse_when or Role.SHOULD in table.places
        default = options.should or (Should.ANSWER if options.refuse_when else log.should)
        verdicts, unused = verdict_columns.chosen(table, wanted, options.verdicts)
        runs: dict[str | None, list[int]] = {}
        contexts = ContextColumns(table, wanted)
        repeats, firsts = Repeats(table, wanted), dict[Hashable, ImportedCase]()
        for at, ((run, _), case, row) in enumerate(zip(self._cases, cases, rows, strict=True)):
            case.should, case.should_assumed = shoulds.said[at] or default, not (told or options.should)
            case.context = {**contexts.of(row), **case.context}
            case.trials = [self._graded(each, verdicts.of(row) if verdicts else ()) for each in case.trials]
            if log.has_rows:
                said = self._ids[at], case.prompt, as_json(case.conversation), case.trials[0].response
                if (first := firsts.setdefault(repeats.trial_of(row, said), case)) is not case:
                    given = [*first.trials[0].verdicts, *case.trials[0].verdicts]
                    first.trials[0] = replace(first.trials[0], verdicts=given)
                    continue
            runs.setdefault("-".join(filter(None, (run, table.text(row, Role.RUN)))) or None, []).append(at)
        for places in runs.values():
            self._name([cases[at] for at in places], [self._ids[at] for at in places])
        taken = {*table.places.values(), *unused, *contexts.used, *wanted.places(names, Role.IGNORE)}
        short = tag_names(names, taken)
        tags = [{short[at]: as_text(v) for at, v in row.cells.items() if at in short} for row in rows]
        facts = [
            Fact("Format", log.format),
            should_fact((cases[at].should for at in chain(*runs.values())), shoulds.source),
        ]
        facts += give_tags([CaseRows(case, [own]) for case, own in zip(cases, tags, strict=True)])
        if in_context := dict.fromkeys(name for case in cases for name in case.context):
            facts.append(Fact("Context", quoted(in_context)))
        if judges := sorted(log.unusable_judges):
            facts.append(Fact("Left out", f"the scores of {quoted(judges)} (not pass or fail)"))
        warnings = [*log.warnings, *shoulds.warnings]
        if verdicts:
            warnings += verdicts.warnings
        elif log.has_rows and options.verdicts:
            warnings += verdict_columns.unused_labels(table, rows, taken)
        found = [ImportedRun([cases[at] for at in places], label) for label, places in runs.items()]
        facts += [*repeats.facts, *log.facts, *file.facts]
        kept = {name for case in cases for name in case.tags}
        roles = {names[at]: Role.TAG for at, name in short.items() if name in kept}
        roles |= {names[at]: Role.CONTEXT for at in contexts.used}
        roles |= {names[at]: role for role, at in table.places.items()}
        return Imported(file.path, found, oddities, facts, warnings, roles=roles)

    def _graded(self, trial: ImportedTrial, verdicts: Sequence[GivenVerdict]) -> ImportedTrial:
        scores = [score for score in trial.scores if score.judge not in self._log.unusable_judges]
        return ImportedTrial(trial.response, verdicts, scores)

    @staticmethod
    def _name(cases: Sequence[ImportedCase], ids: Sequence[str | None]) -> None:
        asked, uses = [], Counter[CaseKey]()
        for case, id in zip(cases, ids, strict=True):
            each = CaseKey(id, case.prompt, as_json(case.conversation) + case.variant)
            uses[each] += 1
            asked.append(each._replace(rest=f"{each.rest}{uses[each]}"))
        for case, name in zip(cases, case_names(asked), strict=True):
            case.name = name
