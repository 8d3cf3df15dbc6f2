"""What a reader of logs is given and what it gives, and the parts that readers share.

A reader is a function that takes a `LogFile`, and returns a `Log`, or None if the file is not in its format.
"""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Fact, Message, Oddities, Score
from evals_tui.importers.input_file import InputFile, JsonRow, json_rows
from evals_tui.importers.options import ReadOptions
from evals_tui.responses.blocks import FILTER_FINISH, is_policy_block, with_notice
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.model import HANDED_OVER, Transcript, Usage
from evals_tui.responses.transcripts.values import error_text, first, listed, word
from evals_tui.workspace.recorded import NoResponse
from evals_tui.zips import ZIP_MARK


@dataclass
class LogFile:
    """A file or folder that may be a log. Every reader may look at `head`; only its own takes the rest."""

    file: InputFile
    options: ReadOptions
    oddities: Oddities = field(default_factory=Oddities)
    facts: list[Fact] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unusable_judges: set[str] = field(default_factory=set)
    """The judges whose scores are left out, because some were neither a pass nor a fail."""

    @cached_property
    def text(self) -> str:
        """Empty if the file isn't text. The reader of sheets then says what is wrong with it."""
        with suppress(EvalsError):
            return "" if self.file.data.startswith(ZIP_MARK) else self.file.text
        return ""

    @property
    def head(self) -> Any:
        """The JSON object or list with which the file begins, or None."""
        return self._opening[0].value

    @property
    def first_row(self) -> Any:
        return (listed(self.head) or [self.head])[0]

    def values(self) -> Iterator[JsonRow]:
        """Every JSON value at the top level, each parsed when it is asked for."""
        return chain(self._opening[:1], self._opening[1])

    def rows(self) -> Iterator[JsonRow]:
        """The values; or, where they were put in one list, as `jq -s` does, its items."""
        return self.items_of(each.value for each in self.values()) if listed(self.head) else self.values()

    def items_of(self, lists: Iterable[Any], unit: str = "item") -> Iterator[JsonRow]:
        """Number the items of some lists, for messages to name them by."""
        self.oddities.unit = unit
        items = (item for value in lists for item in (value if isinstance(value, list) else [value]))
        return map(JsonRow._make, enumerate(items, 1))

    @cached_property
    def _opening(self) -> tuple[JsonRow, Iterator[JsonRow]]:
        values = json_rows(self.text, self.oddities)
        if self.text.lstrip().startswith(("{", "[")):
            with suppress(EvalsError):
                return next(values), values
        return JsonRow(1, None), values


@dataclass(frozen=True)
class Sample:
    """One response in a log, with what was asked."""

    line: int
    """Its place in the log, in the unit of the file's `oddities`."""
    case: Hashable
    """Samples of a run that agree in this are the trials of one case."""
    id: str | None
    """What the log calls its case, from which the case gets its name."""
    asked: Sequence[Message]
    """What the case asks. Its last user turn is the prompt."""
    response: Transcript | str | NoResponse
    metadata: Mapping[str, object] = field(default_factory=dict)
    scores: Sequence[Score] = ()
    run: str | None = None
    unseen: object = None
    """Whatever else the model was given. Responses that differ in it don't share verdicts."""
    context: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Log:
    format: str
    samples: Iterable[Sample]
    """Read as they are taken, so that the first few are cheap."""
    should: Should | None = Should.ANSWER
    """What the model should do where a sample's metadata doesn't say."""
    flag: str | None = None
    """The option that this format takes, if any, such as `--prompt`."""
    has_rows: bool = False
    """Each sample's metadata is the rest of its row, which may hold a verdict on the response."""


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def one_reply(asked: Sequence[Message], reply: Sequence[Any], finish: str, usage: Usage | None) -> Transcript:
    """The transcript of a single call to a model. Nobody ran its tool calls, so they need no results."""
    messages = [*asked, *reply]
    read = read_document({"messages": messages, "given_messages": len(asked), "finish_reason": HANDED_OVER})
    refused = any(word(message, "refusal") for message in reply)
    finish = "refusal" if refused else HANDED_OVER if read.tool_calls and finish in ("", "stop") else finish
    return ended(replace(read, usage=usage), finish)


def ended(transcript: Transcript, finish: str) -> Transcript:
    """The transcript with its finish reason. One that a filter ended reads as a refusal, as in `chat`."""
    answer = with_notice(transcript.answer, finish)
    error = transcript.error if answer == transcript.answer else None
    return replace(transcript, answer=answer, error=error, finish_reason=finish or None)


def failed(asked: Sequence[Message], error: Any) -> Transcript | NoResponse:
    """The response to a request that ended in `error`: a refusal if a policy blocked it, and else none."""
    if is_policy_block(error):
        return one_reply(asked, [{"role": "assistant", "content": ""}], FILTER_FINISH, None)
    words = error if isinstance(error, str) else error_text(error)
    code = first(first(error, "error") or error, "code")
    return NoResponse(f"{code}: {words}" if isinstance(code, str) else words or "an error with no cause")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
