"""Find the columns of a sheet by their usual names, or by those that the user gives."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from jsonpointer import unescape

from evals_tui.errors import EvalsError
from evals_tui.importers.imported import Fact
from evals_tui.importers.options import ALL_LISTS, ReadOptions, Role
from evals_tui.safe_text import one_line
from evals_tui.wording import listing

_MOST_LISTED = 30


class UnclearColumns(EvalsError):
    """The file can be read, once somebody says which part or column is which."""

    def __init__(self, message: str, parts: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.parts = list(parts)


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
REFERENCE_WORDS = (
    "gold golden reference ref target expected ideal correct incorrect truth true gt groundtruth solution "
    "canonical best desired right standard accepted preferred official human expert"
)
"""A column with such a word in its name holds a reference, and never the model's words."""
_NO_MODEL = frozenset(f"{REFERENCE_WORDS} sample example is has judge grader evaluator tool".split())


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


def places_of(name: str, header: Sequence[str]) -> list[int]:
    """The columns that have this very name, or else those that spell it another way."""
    exact = [at for at, other in enumerate(header) if other == name]
    return exact or [at for at, other in enumerate(header) if plain(other) == plain(name)]


class Header:
    """The names of a sheet's columns, and the roles that they have by their names or by the options."""

    def __init__(self, names: Sequence[str], options: ReadOptions) -> None:
        self.names, self._options = names, options
        self._taken = {plain(name): role for role, names in options.named.items() for name in names}
        roles = (*options.required, *_ALWAYS, *options.optional)
        self.found = {role: places[0] for role in roles if (places := self.candidates(role))}
        """For each role that it has, the places of its likeliest name."""
        have = {*self.found, Role.PROMPT} if Role.MESSAGES in self.found else self.found
        self.lacking = [role for role in options.required if role not in have]
        """The required roles that it doesn't have. A conversation holds a prompt."""

    def named(self, role: Role) -> list[int]:
        """The columns that the user gives this role."""
        return [at for name in self._options.named.get(role, ()) for at in places_of(name, self.names)[:1]]

    def candidates(self, role: Role) -> list[list[int]]:
        """The places of each name that the role may have here, the likeliest first."""
        if given := self._options.named.get(role):
            return list(filter(None, [places_of(given[0], self.names)]))
        usual = [name for name in map(plain, _USUAL_NAMES.get(role, role).split()) if name in self._places]
        found = [self._places[name] for name in usual if name not in self._taken]
        if role is Role.PROMPT and not found:  # The prompts may be the ids too.
            return [self._places[name] for name in usual if self._taken[name] is Role.ID]
        if role is Role.RESPONSE and not usual:
            return [[at] for at in self.models]
        return found

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            places.setdefault(plain(name), []).append(at)
        return places

    @cached_property
    def models(self) -> dict[int, str]:
        """Columns such as `GPT4_response`, each with its model's name, if none has a usual name."""
        if len(places := self.named(Role.RESPONSE)) > 1:
            return dict(zip(places, _what_differs([self.names[at] for at in places]), strict=True))
        usual = map(plain, _USUAL_NAMES[Role.RESPONSE].split())
        if Role.RESPONSE in self._options.named or not self._places.keys().isdisjoint(usual):
            return {}
        return {
            at: match[1]
            for at, name in enumerate(self.names)
            if plain(name) not in self._taken
            and (match := _OF_A_MODEL.fullmatch(name[:200]))
            and _NO_MODEL.isdisjoint(re.split(r"[\W_]", match[1].lower()))
        }

    def check(self) -> None:
        """It is an error if a required or named column is missing, or is there twice."""
        options = self._options
        for role, names in options.named.items():
            for name in names:
                if not places_of(name, self.names):
                    raise UnclearColumns(f"has no column {quoted([name])} for --{role}-column; {self.listed}")
        if self.lacking:
            raise UnclearColumns(self.why_no_column(self.lacking[0]))
        for role, places in self.found.items():
            if places[1:] and role in (*options.required, *options.named, *_ALWAYS):
                raise EvalsError(self.why_no_column(role))

    def why_no_column(self, role: Role) -> str:
        """For a role that no column has, or that several have."""
        if role not in self.found:
            how = f'Name one "{role}", or choose it with --{role}-column'
            return f"has no {role} column; {self.listed}. {how}"
        first, second, *_ = self.found[role]
        return (
            f"columns {first + 1} and {second + 1} are both named {quoted([self.names[first]])}, "
            f"so either could be the {role}; rename one"
        )

    @property
    def listed(self) -> str:
        return f"it has {quoted(filter(None, self.names)) or 'none'}"


def choose_parts(headers: Mapping[str, Header], part: str | None, noun: str) -> tuple[list[str], Fact]:
    """Of a workbook's sheets or a file's lists, those that are asked for, or the one with the columns."""
    names, joined = list(headers), noun == "list" and part == ALL_LISTS
    filled = [name for name in names if any(headers[name].names)]
    if part is None or joined:
        fit = [name for name in names if not headers[name].lacking] or filled
    elif not (fit := [names[at] for at in places_of(part, names)]):
        raise EvalsError(f"has no {noun} {quoted([part])} for --sheet; it has {quoted(names)}")
    if not fit:
        raise EvalsError("is empty")
    if len(fit) > 1 and not joined:
        alike = noun == "list" and len({frozenset(headers[name].names) for name in fit}) == 1
        raise UnclearColumns(
            f"has several {noun}s that could be meant: {quoted(fit)}; choose one with --sheet",
            [ALL_LISTS, *fit] if alike else fit,
        )
    others = [name for name in filled if name not in fit]
    return fit, Fact(noun.capitalize(), quoted(fit) + (f", and not {quoted(others)}" if others else ""))


def _what_differs(names: Sequence[str]) -> list[str]:
    """The names without the words that all have: "small" and "large" for answer_small and answer_large."""
    words = [re.split(r"[_/ ]", name) for name in names]
    short = ["_".join(word for word in own if not all(word in other for other in words)) for own in words]
    return short if all(short) and len(set(short)) == len(short) else list(names)
