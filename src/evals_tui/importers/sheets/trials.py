"""Turn a case's rows into trials: which rows are one trial, and which have no response."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain

from evals_tui.importers.imported import Fact, ImportedTrial
from evals_tui.importers.options import VERDICT_ROLES, Role
from evals_tui.importers.sheets import own_exports
from evals_tui.importers.sheets.columns import plain, quoted
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.importers.sheets.verdict_columns import VerdictColumns
from evals_tui.responses.blocks import FILTER_FINISH, is_policy_block, with_notice
from evals_tui.responses.transcripts.model import Finish
from evals_tui.safe_text import was_cut
from evals_tui.wording import count
from evals_tui.workspace.recorded import NoResponse

# Names of columns, as `plain` spells them.
_GRADER = (
    r"(?:human|eval|evaluation|score)?(?:reviewer|annotator|rater|labell?er|judge|grader|evaluator|worker"
    r"|scorer|metric|criterion|criteria|dimension|assertion|filter)(?:id|name|model|email|type)?|(?:review|annotat)edby"
)
_GRADE = (
    r"|.*(?:verdict|label|score|grade|rating|note|comment|reason|explanation|rationale|justification|feedback"
    r"|review|annotat|judg|metric|decision|refus|correct|pass|success|threshold|confidence).*"
    r"|value|result|fixin|filtered.*|.*match"
)
_ERROR = r"(?:is|has|had|api|request|generation)?(?:error(?:ed|message|msg|type|code)?|exception)|timedout"
_STATUS = r"(?:http|api|request|response)?status(?:code)?"
_ANY_FAILURE = r".*(?:error|exception|failed)(?:message|msg)?"
_SUCCESS = r".*(?:success(?:ful)?|succeeded)|ok"
_STOP_REASON = r"(?:finish|stop|done)reason"

_FAILED_STATUS = re.compile(r"(?i)(?:api.?)?error(?:ed)?|timed?.?out|[45]\d\d(?:\.0)?")
_FAILED_CALL = re.compile(
    r"(?is)(?!expected|assert).*(?:timed?.?out|rate.?limit|connection|quota|overload|unavailable|\b[45]\d\d\b)"
)
_ERROR_TEXT = re.compile(r"(?i)\W{0,3}(?:api[ _]?)?error(?: code)?[]$:>]|(?:nan|#?n/a|#name\?)$")
_TRUE = ("true", "yes", "1", "1.0")
_FALSE = ("", "false", "no", "0", "0.0", "none", "null", "nan", "n/a", "na", "-", "{}", "[]")


def _places(table: Table, pattern: str) -> list[int]:
    names = (plain(name.rpartition("/")[2][:100]) for name in table.names)
    return [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]


class Repeats:
    """Finds the rows that differ only in who graded a response, and how. Such rows are one trial."""

    def __init__(self, table: Table) -> None:
        self._graders = [*table.header.named(Role.REVIEWER), *_places(table, _GRADER)]
        self._ignored = {
            *self._graders,
            *_places(table, _GRADE),
            *chain(*map(table.header.named, VERDICT_ROLES)),
        }
        self._ignored |= {at for role, at in table.places.items() if role in (Role.ID, Role.PROMPT)}
        self._ignored.discard(table.places.get(Role.RESPONSE, -1))
        self._seen = Counter[object]()
        self._trials = set[object]()
        self._count = 0

    def trial_of(self, row: SheetRow, case: Hashable) -> Hashable:
        """The same for the rows of one trial. When a grader comes again, that is the case's next trial."""
        grader = tuple(as_text(row.cells.get(at)) for at in self._graders)
        if not any(grader):
            return object()
        rest = frozenset((at, str(row.cells[at]).rstrip()) for at in row.cells.keys() - self._ignored)
        self._seen[case, rest, grader] += 1
        trial = case, rest, self._seen[case, rest, grader]
        self._count += trial in self._trials
        self._trials.add(trial)
        return trial

    @property
    def facts(self) -> list[Fact]:
        rows = count(self._count, "row repeats", "rows repeat")
        return [Fact("Repeats", f"{rows} a trial for another reviewer or metric")] if self._count else []


class TrialReader:
    def __init__(self, table: Table, verdicts: VerdictColumns | None) -> None:
        self._table, self._verdicts, self._odd = table, verdicts, table.oddities.add
        self._own = own_exports.is_own_export(table)
        self._errors, self._statuses = _places(table, _ERROR), _places(table, _STATUS)
        self._stop_reasons = _places(table, _STOP_REASON)
        self._successes = _places(table, _SUCCESS)
        self._others = sorted({*_places(table, _ANY_FAILURE), *self._successes} - {*table.places.values()})
        """These may speak of a grade or of another model, so they count only beside an error's text."""
        self._several_models = len(table.header.models) > 1
        self.repeats = Repeats(table)

    def trials(self, rows: Sequence[SheetRow], at: int) -> list[ImportedTrial]:
        """The trials of one case in one run. `at` is the column of its responses."""
        trials, by_trial = [], dict[Hashable, list[SheetRow]]()
        for row in rows:
            trial = object() if self._own else self.repeats.trial_of(row, (rows[0].line, at))
            by_trial.setdefault(trial, []).append(row)
        for row, *copies in by_trial.values():
            given = [v for each in (row, *copies) for v in self._verdicts.of(each)] if self._verdicts else []
            response = self._response(row, at)
            trials.append(ImportedTrial(response, given))
            if self._own:
                repeats = own_exports.trial_count(self._table.cell(row, "trials"))
                trials += [ImportedTrial(response)] * (repeats - 1)
        return trials

    def _response(self, row: SheetRow, at: int) -> str | NoResponse:
        """The response's text, or why there is none."""
        text, cell = self._table.text(row, Role.RESPONSE, at), row.cells.get(at)
        if failure := self._failure(row, text):
            place, said = failure
            if is_policy_block(row.cells[place]) or is_policy_block(text):
                return with_notice("", FILTER_FINISH)
            column = quoted([self._table.names[place]])
            self._odd(f"{column} says that there is no answer, so the trial is BLOCKED", row.line)
            return NoResponse((text if said.lower() in _TRUE else "") or f"{column} is {said}")
        for place in self._stop_reasons:
            text = with_notice(text, as_text(row.cells.get(place)))
        if isinstance(cell, NoResponse) and not text:
            self._odd(f"the response is {cell.cause}, which is none, so the trial is BLOCKED", row.line)
            return NoResponse(f"no response was recorded ({cell.cause})")
        if _ERROR_TEXT.match(text):
            self._odd("the response looks like an error, but no column says so; taken as text", row.line)
        if self._own and was_cut(text):
            self._odd("the export cut this response, so taken as cut; JSONL keeps it whole", row.line)
        return text

    def _failure(self, row: SheetRow, response: str) -> tuple[int, str] | None:
        """The column that says that the model gave no answer, and its words."""
        like_an_error = _ERROR_TEXT.match(response)
        if self._several_models and response and not like_an_error:  # Another model's call failed.
            return None
        others = self._others if like_an_error else []
        for place in (*self._errors, *self._statuses, *self._stop_reasons, *others):
            cell = row.cells.get(place)
            said = str(cell) if (text := as_text(cell)) is None else text
            if place in self._stop_reasons:
                failed = Finish.of(said) is Finish.BROKEN
            elif place in self._statuses:
                failed = bool(_FAILED_STATUS.fullmatch(said))
            elif place in self._successes:
                failed = said.lower() in _FALSE
            else:
                # Beside a real answer, a column "error" may hold a grader's complaint.
                no_answer = response in ("", said) or like_an_error or _FAILED_CALL.match(said)
                failed = said.lower() in _TRUE or bool(no_answer and said.lower() not in _FALSE)
            if failed:
                return place, said
        return None
