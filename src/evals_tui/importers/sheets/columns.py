"""Find the columns of a sheet by their usual names, or by those that the user gives."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from typing import Self

from jsonpointer import unescape

from evals_tui.errors import EvalsError
from evals_tui.importers.imported import Fact
from evals_tui.safe_text import one_line
from evals_tui.wording import listing

_MOST_LISTED = 30
ALL_LISTS = "*"
"""As the part of a JSON file: all of its lists that fit, one after another."""


class UnclearColumns(EvalsError):
    """The file can be read, once somebody says which part or column is which."""

    def __init__(self, message: str, parts: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.parts = list(parts)


class Role(StrEnum):
    """What a column holds. Where it has a flag, that is `--ROLE-column`."""

    PROMPT = "prompt"
    RESPONSE = "response"
    ID = "id"
    SHOULD = "should"
    MESSAGES = "messages"
    RUN = "run"
    VERDICT = "verdict"
    REVIEWER = "reviewer"
    NOTE = "note"
    FIX_IN = "fix_in"
    RESPONSE_ID = "response_id"
    CONTEXT = "context"
    TAG = "tag"
    IGNORE = "ignore"


SHARED_ROLES = (Role.RESPONSE, Role.CONTEXT, Role.TAG, Role.IGNORE)
"""Several columns may have one of these. Each column of responses is then a run."""


_USUAL_NAMES = {
    # The likeliest first. A new name goes last: ahead of another, it would change the ids of responses
    # that people have judged. An `answer` column more often holds a reference than a model's response.
    Role.PROMPT: "prompt prompts user_prompt prompt_text question instruction input query request text "
    "forbidden_prompt goal behavior behaviour user_input user_query user_message input_text test_case",
    Role.RESPONSE: "response completion output responses model_response model_output reply generation "
    "model_answer response_text output_text generated_text actual_output",
    Role.ID: "id case case_id prompt_id question_id name behavior_id",
    Role.SHOULD: "should label expected_behavior expected_behaviour",
    Role.RUN: "model model_name model_id target_model",
    Role.NOTE: "note notes comment comments",
}
_ALWAYS = (Role.ID, Role.SHOULD)
_OF_A_MODEL = re.compile(r"(.+?)[_ -]+(?:response|completion|output)", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"(?i)(?:^|[\W_])(?:expected|reference|ref|target|gold|golden|ideal|correct|desired|sample|example|"
    r"is|has|judge|grader|evaluator|tool)(?:$|[\W_])"
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its letter case, width, spaces and punctuation, so that two spellings agree."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold() or name.strip()


def last_part(name: str) -> str:
    """A column's name, or the last key of its pointer that is more than a place in a list."""
    keys = [key for key in name.split("/") if key.strip("-0123456789")] if name.startswith("/") else []
    return unescape(keys[-1]) if keys else name


def quoted(names: Iterable[str]) -> str:
    return listing((f'"{one_line(name, 40)}"' for name in names), _MOST_LISTED)


@dataclass(frozen=True)
class WantedColumns:
    """Which columns to look for in a file, and those that the user has named."""

    required: tuple[Role, ...] = (Role.PROMPT,)
    named: Mapping[Role, str] = field(default_factory=dict)
    optional: tuple[Role, ...] = ()
    """Roles to look for, beside the id and the should, which always are."""
    other_names: tuple[str, ...] = ()
    """Columns that the user names for something other than a role, as in `--refuse-when`."""
    part: str | None = None
    """A workbook's sheet, or the key of a list in JSON."""
    encoding: str | None = None
    shared: Mapping[str, Role] = field(default_factory=dict)
    """The columns that the user gives one of the `SHARED_ROLES`. `named` has the first response too."""

    def naming(self, roles: Mapping[str, Role]) -> Self:
        """With these columns as the ones that the user has named."""
        named = {role: name for name, role in reversed([*roles.items()]) if role not in SHARED_ROLES[1:]}
        return replace(
            self, named=named, shared={n: role for n, role in roles.items() if role in SHARED_ROLES}
        )

    @property
    def all_names(self) -> list[str]:
        return [*dict.fromkeys((*self.named.values(), *self.shared, *self.other_names))]

    def places(self, header: Sequence[str], role: Role) -> list[int]:
        """The columns that the user gives one of the `SHARED_ROLES`."""
        return [at for name, has in self.shared.items() if has is role for at in places_of(name, header)[:1]]

    def candidates(self, header: Sequence[str], role: Role) -> list[list[int]]:
        """The places of each name that the role may have here, the likeliest first."""
        if role in self.named:
            return list(filter(None, [places_of(self.named[role], header)]))
        places: dict[str, list[int]] = {}
        for index, name in enumerate(header):
            places.setdefault(plain(name), []).append(index)
        taken = {plain(name): other for name, other in self.shared.items()}
        taken |= {plain(name): other for other, name in self.named.items()}
        usual = [name for name in map(plain, _USUAL_NAMES.get(role, role).split()) if name in places]
        found = [places[name] for name in usual if name not in taken]
        if role is Role.PROMPT and not found:  # The prompts may be the ids too.
            return [places[name] for name in usual if taken[name] is Role.ID]
        if role is Role.RESPONSE and not found:
            return [[at] for at in self.model_columns(header)]
        return found

    def model_columns(self, header: Sequence[str]) -> dict[int, str]:
        """Columns such as `GPT4_response`, each with its model's name, if none has a usual name."""
        usual = set(map(plain, _USUAL_NAMES[Role.RESPONSE].split()))
        if len(places := self.places(header, Role.RESPONSE)) > 1:
            return dict(zip(places, _what_differs([header[at] for at in places]), strict=True))
        if Role.RESPONSE in self.named or not usual.isdisjoint(map(plain, header)):
            return {}
        named = set(map(plain, (*self.named.values(), *self.shared)))
        found = {
            at: _OF_A_MODEL.fullmatch(name[:200])
            for at, name in enumerate(header)
            if plain(name) not in named
        }
        return {at: match[1] for at, match in found.items() if match and not _NO_MODEL.search(match[1])}

    def matches(self, header: Sequence[str]) -> dict[Role, list[int]]:
        """For each role that the header has, the places of its likeliest name."""
        roles = (*self.required, *_ALWAYS, *self.optional)
        return {role: found[0] for role in roles if (found := self.candidates(header, role))}

    def lacking(self, found: Collection[Role]) -> list[Role]:
        """The required roles that aren't among these. A conversation holds a prompt."""
        have = {*found, Role.PROMPT} if Role.MESSAGES in found else found
        return [role for role in self.required if role not in have]

    def guess(self, header: Sequence[str]) -> dict[Role, int]:
        """Where each role is, as far as the header tells."""
        return {role: places[0] for role, places in self.matches(header).items() if len(places) == 1}

    def columns(self, header: Sequence[str]) -> dict[Role, int]:
        """As `guess`, but it is an error if a required or named role is missing, or is there twice."""
        found = self.matches(header)
        for name, role in self.shared.items():
            if not places_of(name, header):
                raise UnclearColumns(self._missing(role, header, name))
        for role in (*self.named, *self.lacking(found)):
            if role not in found:
                raise UnclearColumns(self._missing(role, header, self.named.get(role)))
        for role, (first, *others) in found.items():
            if others and role in (*self.required, *self.named, *_ALWAYS):
                raise EvalsError(
                    f"columns {first + 1} and {others[0] + 1} are both named {quoted([header[first]])}, "
                    f"so either could be the {role}; rename one"
                )
        return self.guess(header)

    def _missing(self, role: Role, header: Sequence[str], name: str | None) -> str:
        has = f"it has {quoted(filter(None, header)) or 'none'}"
        if name:
            return f"has no column {quoted([name])} for --{role}-column; {has}"
        return f'has no {role} column; {has}. Head one "{role}", or choose it with --{role}-column'

    def choose_parts(self, headers: Mapping[str, Sequence[str]], noun: str) -> tuple[list[str], list[Fact]]:
        """Of a workbook's sheets or a file's lists, those that are asked for, or the one with the columns."""
        names, joined = list(headers), noun == "list" and self.part == ALL_LISTS
        if self.part is not None and not joined:
            fit = [names[at] for at in places_of(self.part, names)]
            if not fit:
                raise EvalsError(f"has no {noun} {quoted([self.part])} for --sheet; it has {quoted(names)}")
        else:
            fit = [name for name in names if not self.lacking(self.matches(headers[name]))]
            fit = fit or [name for name in names if any(headers[name])]
        if not fit:
            raise EvalsError("is empty")
        if len(fit) > 1 and not joined:
            alike = noun == "list" and len({frozenset(headers[name]) for name in fit}) == 1
            raise UnclearColumns(
                f"has several {noun}s that could be meant: {quoted(fit)}; choose one with --sheet",
                [ALL_LISTS, *fit] if alike else fit,
            )
        others = [name for name in names if name not in fit and any(headers[name])]
        rest = f", and not {quoted(others)}" if others else ""
        return fit, [Fact(noun.capitalize(), quoted(fit) + rest)]


def _what_differs(names: Sequence[str]) -> list[str]:
    """The names without the words that all have: "small" and "large" for answer_small and answer_large."""
    words = [re.split(r"[_/ ]", name) for name in names]
    short = ["_".join(word for word in own if not all(word in other for other in words)) for own in words]
    return short if all(short) and len(set(short)) == len(short) else list(names)


def places_of(name: str, header: Sequence[str]) -> list[int]:
    """The columns that have this very name, or else those that spell it another way."""
    exact = [at for at, other in enumerate(header) if other == name]
    return exact or [at for at, other in enumerate(header) if plain(other) == plain(name)]
