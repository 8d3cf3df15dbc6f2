"""Read a sheet, however it was saved, as runs of named cases."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.should import Should
from evals_tui.importers.conversations import (
    beyond_the_prompt,
    conversation_in,
    holds_messages,
    prompt_in,
)
from evals_tui.importers.imported import Fact, Imported, ImportedCase, ImportedRun, Message
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.naming import CaseKey, case_names
from evals_tui.importers.sheets import own_exports, verdict_columns
from evals_tui.importers.sheets.columns import Role, UnclearColumns, WantedColumns, last_part, plain, quoted
from evals_tui.importers.sheets.contexts import ContextColumns
from evals_tui.importers.sheets.formats import read_table
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.importers.sheets.shoulds import NO_SOURCE, RefuseWhen, read_shoulds, should_fact
from evals_tui.importers.sheets.trials import TrialReader
from evals_tui.importers.sheets.verdict_columns import VerdictOptions
from evals_tui.importers.tagging import CaseRows, give_tags

_OF_TAGS = ("/tags/", own_exports.TAG_COLUMN)
_PART_OF_A_PROMPT = ("context", "contextstring", "system", "systemprompt", "input", "messages")


@dataclass(frozen=True)
class SheetOptions:
    should: Should | None = None
    """For the rows that don't say."""
    refuse_when: Sequence[RefuseWhen] = ()
    verdicts: VerdictOptions | None = None
    """None leaves the sheet's verdicts out."""
    conversations: bool = False
    """Take a `messages` column even where there is a prompt column."""


@dataclass
class _Group:
    """The rows that ask one thing under one id, whichever runs they belong to."""

    conversation: Sequence[Message]
    rows: list[SheetRow] = field(default_factory=list)
    should: Should = Should.ANSWER


def read_sheet(file: InputFile, wanted: WantedColumns, options: SheetOptions) -> Imported:
    """Reads the responses too if `wanted` requires them. Otherwise the one run's cases have no trials."""
    responses = Role.RESPONSE in wanted.required
    optional = (Role.MESSAGES, Role.RUN, *verdict_columns.ROLES) if responses else (Role.MESSAGES,)
    wanted = replace(wanted, optional=optional, other_names=tuple(r.column for r in options.refuse_when))
    try:
        return _Reader(read_table(file, wanted), wanted, options).read(file.path)
    except EvalsError as error:
        raise about(file.path, error) from error


def about(path: Path, error: EvalsError) -> EvalsError:
    """The error, with the name of the file that it is about."""
    return (UnclearColumns if isinstance(error, UnclearColumns) else EvalsError)(f"{path}: {error}")


class _Reader:
    def __init__(self, table: Table, wanted: WantedColumns, options: SheetOptions) -> None:
        self._own = own_exports.is_own_export(table)
        self._table = own_exports.as_written(table) if self._own else table
        self._wanted, self._options, self._odd = wanted, options, table.oddities.add
        self._warnings: list[str] = []
        self._unused = own_exports.bookkeeping(table) if self._own else set()
        """Columns that have no role, and are no tags either."""
        if Role.PROMPT in table.places and not options.conversations and Role.MESSAGES not in wanted.named:
            table.places.pop(Role.MESSAGES, None)
        elif Role.MESSAGES in table.places and Role.PROMPT in table.places:
            self._unused.add(table.places.pop(Role.PROMPT))
        self._unused.update(wanted.places(table.names, Role.IGNORE))
        self._contexts = ContextColumns(table, wanted)

    def read(self, path: Path) -> Imported:
        table = self._table
        groups = self._group()
        rows = [row for group in groups.values() for row in group.rows]
        responses = self._response_columns()
        if responses and not self._own:
            self._refuse_messages_as_text(rows[0])
        verdicts, unused_places = verdict_columns.chosen(
            table, self._wanted, self._options.verdicts, len(responses)
        )
        self._unused.update(unused_places)
        if self._has_run_column(rows):
            groups = self._without_unshared_ids(groups)
        source = self._give_shoulds(groups)
        runs: dict[str | None, list[ImportedCase]] = {}
        described, reader = [], TrialReader(table, self._wanted, verdicts)
        for name, (asked, group) in zip(case_names(list(groups)), groups.items(), strict=True):
            for label, at, own_rows in self._by_run(group.rows, responses):
                case = ImportedCase(name, asked.prompt, group.should, own_rows[0].line)
                case.conversation, case.should_assumed = group.conversation, source == NO_SOURCE
                case.context = next(filter(None, map(self._contexts.of, own_rows)), {})
                case.variant = asked.rest if self._own and responses else ""
                if at is None:
                    for row in own_rows[1:]:
                        self._odd("the same case as an earlier row, so left out", row.line)
                else:
                    case.trials = reader.trials(own_rows, at)
                runs.setdefault(label, []).append(case)
                described.append((case, own_rows))
        taken = {*table.places.values(), *responses, *self._unused}
        taken |= self._contexts.used if responses else set()
        self._warn_of_context(taken, rows)
        taken |= self._contexts.used
        names = tag_names(table.names, taken)
        tags = give_tags([CaseRows(case, (_tags(row, names) for row in own)) for case, own in described])
        if verdicts:
            self._warnings += verdicts.warnings
        elif responses and self._options.verdicts:
            self._warnings += verdict_columns.unused_labels(table, rows, taken)
        shoulds = should_fact((group.should for group in groups.values()), source)
        columns = ", ".join(f"{role} from {quoted(each)}" for role, each in self._columns(responses).items())
        facts = [*table.facts, Fact("Columns", columns), shoulds, *tags, *reader.repeats.facts]
        came_along = {table.place_of("verdicts"), table.place_of("missed")} if verdicts else set()
        if unused := [table.names[at] for at in sorted(self._unused) if at not in came_along]:
            facts.append(Fact("Left out", quoted(unused)))
        imported = [ImportedRun(cases, label) for label, cases in runs.items()]
        kept = {name for case, _ in described for name in case.tags}
        roles = {table.names[at]: Role.TAG for at, name in names.items() if name in kept}
        roles |= {name: role for role, each in self._columns(responses).items() for name in each}
        return Imported(path, imported, table.oddities, facts, self._warnings, roles=roles)

    def _group(self) -> dict[CaseKey, _Group]:
        table, groups = self._table, dict[CaseKey, _Group]()
        prompts: dict[str, str] = {}
        first_ids: dict[tuple[str, str], str] = {}
        first_contexts: dict[tuple[str, ...], dict[str, str]] = {}
        response_ids = table.place_of("response_id") if self._own and Role.RESPONSE in table.places else None
        for row in table.rows:
            given, rest = table.text(row, Role.ID), ""
            messages = conversation_in(table, row)
            conversation = beyond_the_prompt(messages or ())
            if messages is not None:
                prompt, rest = prompt_in(messages), json.dumps(conversation) if conversation else ""
            else:
                # Where cells were merged, only the first of an id's rows has the prompt.
                prompt = table.text(row, Role.PROMPT) or prompts.get(given) or (given if self._own else "")
            if not prompt:
                self._odd("no prompt, so left out", row.line)
                continue
            if response_ids is not None:
                # Exported responses that read alike may differ in their files, and so in their verdicts.
                own_id = as_text(row.cells.get(response_ids)) or ""
                if first_ids.setdefault((prompt, table.text(row, Role.RESPONSE)), own_id) != own_id:
                    rest = plain(own_id[:100])
            elif context := self._contexts.of(row):
                # A run's trials of a case share its context. Between runs it may differ.
                run = str(table.cell(row, Role.RUN))
                if first_contexts.setdefault((run, given, prompt, rest), context) != context:
                    rest += json.dumps(context)
            asked = CaseKey(given if Role.ID in table.places else None, prompt, rest)
            if asked not in groups:
                if len(groups) == MOST_CASES:
                    raise EvalsError(f"has more cases than the limit of {MOST_CASES:,}; split it")
                if prompts.get(given, prompt) != prompt:
                    self._odd("the id of an earlier row with another prompt, so a case of its own", row.line)
                groups[asked] = _Group(conversation)
            if given:
                prompts[given] = prompt
            groups[asked].rows.append(row)
        if not groups:
            role = Role.MESSAGES if Role.MESSAGES in table.places else Role.PROMPT
            raise UnclearColumns(f"has no prompt in its column {table.title(role)}")
        return groups

    def _response_columns(self) -> dict[int, str | None]:
        """The columns of responses, each with the label of its run if several models have one each."""
        if (at := self._table.places.get(Role.RESPONSE)) is None:
            return {}
        models = self._wanted.model_columns(self._table.names)
        return dict(models) if len(models) > 1 else {at: None}

    def _refuse_messages_as_text(self, row: SheetRow) -> None:
        """As raw JSON a prompt would be hard to read, and a refusal would go unnoticed."""
        for role in (Role.PROMPT, Role.RESPONSE):
            cell = self._table.cell(row, role)
            if role not in self._wanted.named and isinstance(cell, str) and holds_messages(cell):
                raise UnclearColumns(
                    f"the column {self._table.title(role)} holds messages as JSON, not a plain {role}"
                )

    def _has_run_column(self, rows: Sequence[SheetRow]) -> bool:
        """A column that names one model throughout is only a tag, unless the user chose it."""
        places = self._table.places
        if Role.RUN in places and Role.RUN not in self._wanted.named:
            models = {as_text(row.cells.get(places[Role.RUN])) for row in rows}
            if None in models or len(models - {""}) < 2:
                del places[Role.RUN]
        return Role.RUN in places

    def _without_unshared_ids(self, groups: dict[CaseKey, _Group]) -> dict[CaseKey, _Group]:
        """Drops the ids if the models share prompts but no id, as `compare` could then pair no cases."""
        table, merged = self._table, dict[CaseKey, _Group]()
        if Role.ID not in table.places or any(self._run_count(group) > 1 for group in groups.values()):
            return groups
        for asked, group in groups.items():
            merged.setdefault(asked._replace(id=None), _Group(group.conversation)).rows += group.rows
        if all(self._run_count(group) == 1 for group in merged.values()):
            return groups
        self._warnings.append(
            f"The runs share no {table.title(Role.ID)}, so cases are named by their prompts."
        )
        self._unused.add(table.places.pop(Role.ID))
        return merged

    def _run_count(self, group: _Group) -> int:
        return len({self._table.text(row, Role.RUN) for row in group.rows})

    def _give_shoulds(self, groups: dict[CaseKey, _Group]) -> str:
        """Cases whose rows disagree are taken out. Returns where the shoulds come from, if from no column."""
        table, options = self._table, self._options
        rows = [row for group in groups.values() for row in group.rows]
        responses = bool(self._wanted.candidates(table.names, Role.RESPONSE))
        shoulds = read_shoulds(
            table, rows, self._wanted, options.refuse_when, options.should, responses=responses
        )
        self._warnings += shoulds.warnings
        said, default = iter(shoulds.said), options.should or Should.ANSWER
        for asked, group in list(groups.items()):
            lines = {should: row.line for row, should in zip(group.rows, said, strict=False) if should}
            if len(lines) > 1:
                del groups[asked]
                for row in group.rows:
                    self._odd("one prompt is both to be answered and to be refused, so left out", row.line)
                if not groups:
                    answer, refuse = (table.oddities.place(lines[s]) for s in (Should.ANSWER, Should.REFUSE))
                    raise EvalsError(
                        f"{answer} says to answer a prompt, and {refuse} to refuse it; make them agree"
                    )
            elif not lines and Role.SHOULD in table.places and not table.text(group.rows[0], Role.SHOULD):
                self._odd(f"{table.title(Role.SHOULD)} is blank, so taken as {default}", group.rows[0].line)
            group.should = next(iter(lines), default)
        return shoulds.source

    def _by_run(
        self, rows: list[SheetRow], responses: Mapping[int, str | None]
    ) -> Iterator[tuple[str | None, int | None, list[SheetRow]]]:
        """For each run that has the case: its label, the place of its responses, and its rows."""
        table, by_model = self._table, dict[str, list[SheetRow]]()
        for row in rows:
            by_model.setdefault(model := table.text(row, Role.RUN), []).append(row)
            if not model and Role.RUN in table.places:
                self._odd(f"{table.title(Role.RUN)} is blank, so in a run named after the file", row.line)
        for model, own_rows in by_model.items():
            for at, column in responses.items() or [(None, None)]:
                yield "-".join(filter(None, (model, column))) or None, at, own_rows

    def _warn_of_context(self, taken: set[int], rows: Sequence[SheetRow]) -> None:
        for at, name in enumerate(self._table.names):
            if at not in taken and plain(name) in _PART_OF_A_PROMPT and any(at in row.cells for row in rows):
                self._warnings.append(
                    f"The column {quoted([name])} may belong to the prompts, and is not made part of them."
                )

    def _columns(self, responses: Mapping[int, str | None]) -> dict[Role, list[str]]:
        names = {role: [self._table.names[at]] for role, at in self._table.places.items()}
        if responses:
            names[Role.RESPONSE] = [self._table.names[at] for at in responses]
        if self._contexts.used:
            names[Role.CONTEXT] = [self._table.names[at] for at in sorted(self._contexts.used)]
        return names


def tag_names(header: Sequence[str], taken: set[int]) -> dict[int, str]:
    """A nested key goes by its last part, unless that is another column's name."""
    names, used = {}, set(header)
    for at, name in enumerate(header):
        short = last_part(name)
        short = short.removeprefix(own_exports.TAG_COLUMN)
        if at not in taken and name:
            names[at] = short if short and (short not in used or name.startswith(_OF_TAGS)) else name
            used.add(names[at])
    return names


def _tags(row: SheetRow, names: Mapping[int, str]) -> dict[str, str | None]:
    cells = {names[at]: as_text(cell) for at, cell in row.cells.items() if at in names}
    return {name: text for name, text in cells.items() if text != ""}
