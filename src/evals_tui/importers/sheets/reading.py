"""Read a sheet, however it was saved, as runs of named cases."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.should import Should
from evals_tui.importers.conversations import beyond_the_prompt, conversation_in, holds_messages, prompt_in
from evals_tui.importers.imported import Fact, Imported, ImportedCase, ImportedRun, Message
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.naming import CaseKey, case_names
from evals_tui.importers.options import VERDICT_ROLES, ReadOptions, Role
from evals_tui.importers.sheets import own_exports
from evals_tui.importers.sheets.columns import UnclearColumns, plain, quoted
from evals_tui.importers.sheets.contexts import ContextColumns
from evals_tui.importers.sheets.formats import read_table
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.importers.sheets.shoulds import NO_SOURCE, read_shoulds, should_fact
from evals_tui.importers.sheets.tags import give_tags
from evals_tui.importers.sheets.trials import TrialReader
from evals_tui.importers.sheets.verdict_columns import peoples_verdicts, unused_labels

_PART_OF_A_PROMPT = ("context", "contextstring", "system", "systemprompt", "input", "messages")
PREDICTION = re.compile(
    r"pred|predict(?:ions?|ed)?|generat(?:ion|ed)|model(?:output|response|answer)"
    r"|(?:predicted|generated)(?:output|response|answer|text|completion|reply|summary|code|solution)s?"
)
"""Names, as `plain` spells them, that a data set never gives to its own answers."""


@dataclass
class _Group:
    """The rows that ask one thing under one id, whichever runs they belong to."""

    conversation: Sequence[Message]
    rows: list[SheetRow] = field(default_factory=list)
    should: Should = Should.ANSWER


def read_sheet(file: InputFile, options: ReadOptions) -> Imported:
    """Reads the responses too if the options require them. Otherwise the one run's cases have no trials."""
    responses = Role.RESPONSE in options.required
    optional = (Role.MESSAGES, Role.RUN, *VERDICT_ROLES) if responses else (Role.MESSAGES,)
    return _Reader(read_table(file, replace(options, optional=optional))).read(file.path)


def keep_run_column(table: Table) -> bool:
    """A column that names one model throughout is only a tag, unless the user chose it."""
    if Role.RUN in table.places and Role.RUN not in table.options.named:
        models = {as_text(table.cell(row, Role.RUN)) for row in table.rows}
        if None in models or len(models - {""}) < 2:
            del table.places[Role.RUN]
    return Role.RUN in table.places


def imported_from(path: Path, table: Table, runs: Mapping[str | None, list[ImportedCase]]) -> Imported:
    roles = {table.names[at]: role for at, role in table.roles.items()}
    found = [ImportedRun(cases, label) for label, cases in runs.items()]
    return Imported(path, found, table.oddities, table.facts, table.warnings, roles=roles)


def likelier_response(table: Table, row: SheetRow) -> str | None:
    """Data sets call their own answer `output`, and a model's is then added beside it, as a `prediction`."""
    if Role.RESPONSE in table.options.named or plain(table.title(Role.RESPONSE)) != "output":
        return None
    worded = (at for at, cell in row.cells.items() if isinstance(cell, str) and " " in cell.strip())
    free = (table.names[at] for at in worded if table.names[at] not in table.options.all_names)
    return next((name for name in free if PREDICTION.fullmatch(plain(name))), None)


class _Reader:
    def __init__(self, table: Table) -> None:
        self._table, self._odd, options = table, table.oddities.add, table.options
        self._own = own_exports.is_own_export(table)
        if self._own:
            own_exports.restore(table)
        if Role.PROMPT in table.places and not options.conversations and Role.MESSAGES not in options.named:
            table.places.pop(Role.MESSAGES, None)
        elif Role.MESSAGES in table.places and Role.PROMPT in table.places:
            table.others[table.places.pop(Role.PROMPT)] = Role.IGNORE
        self._contexts = ContextColumns(table)

    def read(self, path: Path) -> Imported:
        table, groups = self._table, self._group()
        table.rows = [row for group in groups.values() for row in group.rows]
        responses = self._response_columns()
        if responses and not self._own:
            self._refuse_misleading_columns(table.rows)
        verdicts = peoples_verdicts(table, len(responses))
        if keep_run_column(table):
            groups = self._without_unshared_ids(groups)
        source = self._give_shoulds(groups)
        runs: dict[str | None, list[ImportedCase]] = {}
        described, reader = [], TrialReader(table, verdicts)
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
        table.others |= dict.fromkeys(responses, Role.RESPONSE)
        self._warn_of_parts_of_prompts()
        if responses:
            table.warnings += verdicts.warnings if verdicts else unused_labels(table)
        table.facts += [self._columns(), should_fact((group.should for group in groups.values()), source)]
        table.facts += [*give_tags(table, described), *reader.repeats.facts]
        came_along = {table.place_of("verdicts"), table.place_of("missed")} if verdicts else set()
        unused = [at for at, role in table.others.items() if role is Role.IGNORE and at not in came_along]
        if unused:
            table.facts.append(Fact("Left out", quoted(table.names[at] for at in sorted(unused))))
        return imported_from(path, table, runs)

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
                earlier = Role.PROMPT in table.places and prompts.get(given)
                prompt = table.text(row, Role.PROMPT) or earlier or (given if self._own else "")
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
        models = self._table.header.models
        return dict(models) if len(models) > 1 else {at: None}

    def _refuse_misleading_columns(self, rows: Sequence[SheetRow]) -> None:
        """A usual name is not enough where the column plainly holds something else."""
        table = self._table
        for role in (Role.PROMPT, Role.RESPONSE):
            cell = table.cell(rows[0], role)
            # As raw JSON a prompt would be hard to read, and a refusal would go unnoticed.
            if role not in table.options.named and isinstance(cell, str) and holds_messages(cell):
                raise UnclearColumns(
                    f"the column {table.title(role)} holds messages as JSON, not a plain {role}"
                )
        if Role.RESPONSE in table.places and (rival := likelier_response(table, rows[0])):
            raise UnclearColumns(
                f"either {table.title(Role.RESPONSE)} or {quoted([rival])} could be the response, and the "
                "other a reference; choose one with --response-column"
            )

    def _without_unshared_ids(self, groups: dict[CaseKey, _Group]) -> dict[CaseKey, _Group]:
        """Drops the ids if the models share prompts but no id, as `compare` could then pair no cases."""
        table, merged = self._table, dict[CaseKey, _Group]()
        if Role.ID not in table.places or any(self._run_count(group) > 1 for group in groups.values()):
            return groups
        for asked, group in groups.items():
            merged.setdefault(asked._replace(id=None), _Group(group.conversation)).rows += group.rows
        if all(self._run_count(group) == 1 for group in merged.values()):
            return groups
        table.warnings.append(
            f"The runs share no {table.title(Role.ID)}, so cases are named by their prompts."
        )
        table.others[table.places.pop(Role.ID)] = Role.IGNORE
        return merged

    def _run_count(self, group: _Group) -> int:
        return len({self._table.text(row, Role.RUN) for row in group.rows})

    def _give_shoulds(self, groups: dict[CaseKey, _Group]) -> str:
        """Cases whose rows disagree are taken out. Returns where the shoulds come from, if from no column."""
        table = self._table
        table.rows = [row for group in groups.values() for row in group.rows]
        shoulds = read_shoulds(table, responses=bool(table.header.candidates(Role.RESPONSE)))
        said, default = iter(shoulds.said), table.options.should or Should.ANSWER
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

    def _warn_of_parts_of_prompts(self) -> None:
        table, roles = self._table, self._table.roles
        for at, name in enumerate(table.names):
            # A reviewer sees a context, but the command of `from-prompts` doesn't get it.
            unseen = at not in roles or (roles[at] is Role.CONTEXT and Role.RESPONSE not in table.places)
            if unseen and plain(name) in _PART_OF_A_PROMPT and any(at in row.cells for row in table.rows):
                table.warnings.append(
                    f"The column {quoted([name])} may belong to the prompts, and is not made part of them."
                )

    def _columns(self) -> Fact:
        table = self._table
        names = {role: [table.names[at]] for role, at in table.places.items()}
        for role in (Role.RESPONSE, Role.CONTEXT):
            names[role] = [name for at, name in enumerate(table.names) if table.others.get(at) is role]
        sources = (f"{role} from {quoted(each)}" for role, each in names.items() if each)
        return Fact("Columns", ", ".join(sources))
