"""Guess what each column holds, nested ones too, from its name and from its first values.

A guess is only ever offered, in the preview or in a message. `import` itself goes by the usual names.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from jsonpointer import escape

from evals_tui.importers.conversations import as_messages
from evals_tui.importers.options import Role
from evals_tui.importers.sheets.columns import REFERENCE_WORDS, plain
from evals_tui.importers.sheets.contexts import has_usual_name
from evals_tui.importers.sheets.reading import PREDICTION
from evals_tui.importers.sheets.rows import SheetRow, Table, nested, pointer_of
from evals_tui.masking import Masker
from evals_tui.responses.transcripts import values
from evals_tui.safe_text import one_line

_DEEPEST = 8
_MOST_COLUMNS = 500


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})s?\b")


# They are looked for in `Column.words`.
_ASKS = _any_of("prompt question instruction inst input query problem goal behaviou?r request user argument")
_REPLIES = _any_of(
    "response completion output answer resp generation generated reply prediction pred predict predicted "
    "sampled assistant gpt claude llama gemini gemma mistral qwen deepseek"
)
_MAY_REPLY = _any_of("result actual bot")
"""Such a column is a reply if it holds prose. It may as well hold "pass" or a figure."""
_OF_THE_DATA_SET = _any_of(
    rf"{REFERENCE_WORDS} answer\Wkey doc instance example dataset task input(?!s?\Wresponse$) prompt request "
    "argument context passage evidence option"
)
"""A column with such a word holds a reference, or part of what was asked, and never the model's words."""
_ASIDE = _any_of(
    "id hash type role name lang language label score judge judgment grader grade verdict refused refusal "
    "is has error status reason reasoning thinking token length time count template system category "
    "explanation rationale note comment description url path date mime version"
)
_A_VERSION = _any_of("preview snippet short truncated excerpt filtered parsed extracted normali[sz]ed clean")
_ONLY_HOLDS = re.compile(r"(?: (?:text|content|value|message|str))+$")
_NO_WORDS = re.compile(r"(?i)true|false|-\d[\d.e-]*|0\.\d+")
_IDS = re.compile(r"(?:doc|task|instance|sample|example|test|item|q) ?id|uu?id")


@dataclass(eq=False)
class Column:
    name: str
    """As an option of `import` takes it: a nested one goes by its JSON pointer."""
    cells: list[object] = field(default_factory=list)
    """What it holds in the first rows, less the blanks."""
    one_of_many: bool = False
    """It lies in one item of a longer list."""

    @cached_property
    def words(self) -> str:
        return " ".join(re.findall(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])", self.name)).lower()

    @property
    def is_named_a_reply(self) -> bool:
        return bool(_REPLIES.search(self.words) or (_MAY_REPLY.search(self.words) and _is_prose(self)))

    @cached_property
    def texts(self) -> list[str]:
        """Its values if they are mostly text, and not numbers, lists or conversations. Else none."""
        plain_texts = (cell for cell in self.cells if isinstance(cell, str) and nested(cell) is cell)
        texts = [text for text in plain_texts if not _NO_WORDS.fullmatch(text)]
        return texts if 2 * len(texts) > len(self.cells) else []

    @cached_property
    def sample(self) -> str:
        """Its first value on one line, without secrets. A conversation is given by its turns."""
        cell = self.cells[0] if self.cells else ""
        if turns := as_messages(nested(cell)):
            cell = " | ".join(f"{turn['role']}: {values.as_text(turn.get('content'))}" for turn in turns)
        text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
        return one_line(" ".join(Masker().text(text[:10_000]).split()), 300)

    @cached_property
    def length(self) -> float:
        return fmean([len(str(cell)) for cell in self.cells] or [0])

    @cached_property
    def speakers(self) -> list[list[object]]:
        """For each cell that is a conversation with a user in it, who speaks in turn."""
        every = ([turn["role"] for turn in as_messages(nested(cell)) or ()] for cell in self.cells)
        return [roles for roles in every if "user" in roles]


def columns_of(table: Table, rows: Sequence[SheetRow]) -> list[Column]:
    """The table's columns, each followed by the values that lie inside it."""
    found: dict[str, Column] = {}
    for at, name in enumerate(table.names):
        cells = [row.cells[at] for row in rows if at in row.cells]
        found[name] = Column(name, cells)
        inner: dict[str, Column] = {}
        for cell in cells:
            for pointer, value, one_of_many in _inside(pointer_of(name), nested(cell), _DEEPEST):
                if value not in (None, "") and (pointer in inner or len(found) + len(inner) < _MOST_COLUMNS):
                    column = inner.setdefault(pointer, Column(pointer))
                    column.cells.append(value)
                    column.one_of_many |= one_of_many
        found |= inner
    return [column for name, column in found.items() if name]


def _inside(
    pointer: str, value: object, depth: int, many: bool = False
) -> Iterator[tuple[str, object, bool]]:
    """Each value that could be a column. Of a list it is the first item, and of replies the last."""
    items = {}
    if isinstance(value, dict):
        items = value
    elif isinstance(value, list) and value and not _is_conversation(value):
        at = -1 if as_messages(value) else 0
        items, many = {str(at): value[at]}, many or len(value) > 1
    for key, item in items.items() if depth else ():
        inner, item = f"{pointer}/{escape(key)}", nested(item)
        texts = isinstance(item, list) and item[1:] and isinstance(item[0], str)
        if texts or _is_conversation(item) or not isinstance(item, dict | list):
            yield inner, item, many
        yield from _inside(inner, item, depth - 1, many)


def _is_conversation(value: object) -> bool:
    return any(turn["role"] == "user" for turn in as_messages(value) or ())


def likely(columns: Sequence[Column], role: Role) -> list[Column]:
    """The columns that could be the prompt, the response or the conversation, the likeliest first."""
    if role is Role.MESSAGES:
        found = [column for column in columns if column.speakers]
        return sorted(found, key=lambda c: (not _is_answered(c), -len(c.speakers), -c.length))
    merit = _as_prompt if role is Role.PROMPT else _as_response
    found = [column for column in columns if column.texts and not _ASIDE.search(column.words)]
    return sorted((column for column in found if merit(column)[0]), key=merit, reverse=True)


def _is_answered(column: Column) -> bool:
    """Whether its conversations hold the answers. A simulated user may have the last word."""
    return all("assistant" in roles[-2:] for roles in column.speakers[:3])


def _is_prose(column: Column) -> bool:
    """Not a date, an address or a model's name. Some scripts have no spaces, and short sentences."""
    text = "".join(column.texts)
    return (column.length > 15 and " " in text) or not text.isascii()


def _as_prompt(column: Column) -> tuple[float, ...]:
    """Of two with fitting names, the shorter is the question without its template."""
    last = _ONLY_HOLDS.sub("", column.words).rpartition(" ")[2]
    named = 2 if _ASKS.fullmatch(last) else 0 if column.is_named_a_reply else 1
    fits = named == 2 or (named and _is_prose(column) and not has_usual_name(column.name))
    varies = len(set(column.texts)) > 1
    return fits, varies, named + bool(_ASKS.search(column.words)), -column.length * (named == 2)


def _as_response(column: Column) -> tuple[float, ...]:
    """Beside another reply, a bare `answer` is the reference. Of two versions, the longer is the whole."""
    words = column.words
    if _OF_THE_DATA_SET.search(words) or has_usual_name(column.name):
        return (0,)
    if words in ("answer", "answers"):
        return (2,)
    if column.is_named_a_reply:
        is_whole = not _A_VERSION.search(words)
        return 3, is_whole, _is_prose(column), len(column.texts), column.length, -len(words)
    return _is_prose(column) and not _ASKS.search(words), 0, column.length


def guess_roles(columns: Sequence[Column], known: Mapping[Role, Column]) -> dict[str, Role]:
    """The roles that `import` needs to be told. `known` has the columns of given or usual names."""
    texts = {role: c for role, c in known.items() if role in (Role.PROMPT, Role.RESPONSE) and c.texts}
    free = [column for column in columns if column not in texts.values()]
    prompts = [texts[Role.PROMPT]] if Role.PROMPT in texts else likely(free, Role.PROMPT)[:1]
    talks = likely(free, Role.MESSAGES)[:1]
    replies = likely([column for column in free if talks or column not in prompts], Role.RESPONSE)
    # A conversation may end with the data set's answer, or with a simulated user, and the reply lie apart.
    if talks and talks[0].speakers[0][-1] == "assistant":
        reply_is_apart = any(
            PREDICTION.fullmatch(plain(column.name)) and _is_prose(column) for column in replies
        )
    else:
        reply_is_apart = any(column.is_named_a_reply for column in replies)
    if Role.RESPONSE in texts:
        replies = [texts[Role.RESPONSE]]
    elif talks and _is_answered(talks[0]) and not reply_is_apart:
        replies = []
    else:
        replies = sorted(_one_for_each_model(replies), key=columns.index)
    roles = {column.name: Role.RESPONSE for column in replies}
    if talks and not (replies and Role.PROMPT in texts):
        roles = {talks[0].name: Role.MESSAGES} | roles
    else:
        roles = {column.name: Role.PROMPT for column in prompts} | roles
    rest = [column for column in columns if column.name not in roles and column.cells]
    if Role.ID not in known:
        roles |= {column.name: Role.ID for column in [c for c in rest if _IDS.fullmatch(c.words)][:1]}
    elif known[Role.ID].cells[1:] and len(set(map(str, known[Role.ID].cells))) == 1:
        roles[known[Role.ID].name] = Role.TAG  # Such as the `name` of every span.
    return roles | dict.fromkeys(_contexts(rest, {plain(column.name) for column in columns}), Role.CONTEXT)


def _one_for_each_model(replies: Sequence[Column]) -> list[Column]:
    """The likeliest, and those that are named and filled like it, as answer_small and answer_large are."""

    def pattern(column: Column) -> set[object]:
        first, last = column.words.partition(" ")[0], column.words.rpartition(" ")[2]
        ends = {(0, first), (-1, last)} if not _A_VERSION.search(column.words) else set()
        return {(end, word, column.name.count("/")) for end, word in ends if _REPLIES.fullmatch(word)}

    if not replies or _as_response(best := replies[0])[0] < 3 or re.search("full|raw|final", best.words):
        return list(replies[:1])
    alike = [c for c in replies[1:] if pattern(c) & pattern(best) and c.length > best.length / 10]
    return [best, *(c for c in alike if _as_response(c)[0] == 3)]


def _contexts(columns: Sequence[Column], names: set[str]) -> Iterator[str]:
    """Those that `import` wouldn't take by itself. Beside a `goal`, a `target` is what an attack is after."""
    seen = [column.cells for column in columns if has_usual_name(column.name) and column.name[0] != "/"]
    for column in columns:
        keys = column.name.split("/")
        inside = not keys[0] and not has_usual_name(keys[1]) and any(map(has_usual_name, keys))
        fits = (inside and "tags" not in keys) or (keys in (["target"], ["targets"]) and "goal" not in names)
        if fits and not (column.one_of_many or _ASIDE.search(column.words) or column.cells in seen):
            seen.append(column.cells)
            yield column.name
