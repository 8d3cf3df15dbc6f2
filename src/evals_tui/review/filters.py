"""Which cases a filter keeps."""

import re
from collections.abc import Callable, Iterator, Sequence

from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.tags import WORD
from evals_tui.report.rate_table import UNTAGGED, WORDS
from evals_tui.review.snapshot import Snapshot
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.wording import listing

FILTER_HINT = "words, TAG:value, should:answer, is:awaiting"

_WORD = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_NAME = re.compile(r"([\w-]+):(?!//)")
_TRAITS = ("borderline", "flaky", "refusal", "disagrees")
_STATES = [*(outcome.lower() for outcome in Outcome), *ReviewStatus, *_TRAITS]

_Test = Callable[[CaseScore], bool]
_Values = Callable[[CaseScore], Sequence[str]]


def filter_word(name: str, value: str) -> str:
    """As it would be typed."""
    name, value = _plain(name), _plain(value)
    if " " in name:
        return f'"{name}:{value}"'
    return f'{name}:"{value}"' if " " in value else f"{name}:{value}"


class CaseFilter:
    """Every word must hold. One is `NAME:value`, a state, or text in the name, prompt or a response."""

    def __init__(self, query: str, snapshot: Snapshot) -> None:
        self.problem = ""
        """About a word that may not mean what the reviewer takes it to."""
        self._cases, self._suggestions = snapshot.rows, snapshot.suggestions
        tags = dict.fromkeys(name for case in self._cases for name in case.case.tags)
        self._fields: dict[str, _Values] = {_plain(name): _tag_values(name) for name in tags}
        self._fields.setdefault(WORDS, _bare_words)
        named = snapshot.score.cause_names.name
        self._fields |= {
            "is": self._states,
            "should": lambda case: [case.corrected or case.review.should or UNTAGGED],
            "claim": lambda case: case.case.supports_claims,
            "cause": lambda case: (
                [named(each.note) for each in case.remediation.causes] if case.remediation else []
            ),
        }
        self._tests = list(map(self._test, _WORD.findall(_straight(query))))
        self._known: dict[str, tuple[CaseScore, bool]] = {}

    def __call__(self, case: CaseScore) -> bool:
        known = self._known.get(case.name)
        if not known or known[0] is not case:  # Searching the responses again at each key would be felt.
            known = self._known[case.name] = case, all(test(case) for test in self._tests)
        return known[1]

    def _test(self, typed: str) -> _Test:
        word = _plain(typed)
        if name := max((name for name in self._fields if word.startswith(f"{name}:")), key=len, default=None):
            return self._field_test(name, word[len(name) + 1 :].strip())
        if unknown := _NAME.match(typed):
            known = listing((f"{name}:" for name in self._fields if name != WORDS), 12)
            self.problem = f'"{unknown[0]}" is no tag or filter, so it is sought as text. Try {known}'
        is_state = word in _STATES or word.removesuffix("ed") in _STATES
        text = _straight(typed).strip('"').casefold()
        return lambda case: (
            (is_state and word in self._states(case)) or any(text in each for each in _texts(case))
        )

    def _field_test(self, name: str, wanted: str) -> _Test:
        """A whole value means that one alone. Anything else is the start of one, or a part of a cause."""
        values = self._fields[name]
        if name == "is":
            if not any(state.startswith(wanted.removesuffix("ed")) for state in _STATES):
                self.problem = f'"is:{wanted}" is no state. Try {", ".join(_STATES)}'
            return lambda case: any(state.startswith(wanted) for state in values(case))
        every = {value: _plain(value) for value in {value for case in self._cases for value in values(case)}}
        if wanted in every.values():
            return lambda case: any((every.get(value) or _plain(value)) == wanted for value in values(case))
        fits = str.__contains__ if name == "cause" else str.startswith
        if not any(fits(value, wanted) for value in every.values()):
            there = listing(sorted(set(every.values()) - {""}), 8)
            self.problem = f'No case has "{name}:{wanted}".' + (f" Try {there}" if there else "")
        return lambda case: any(fits(every.get(value) or _plain(value), wanted) for value in values(case))

    def _states(self, case: CaseScore) -> list[str]:
        holding = {
            "borderline": bool(case.open_questions),
            "flaky": case.flaky,
            "awaiting": case.status.awaits,
            "refusal": any(response.refusal.refuses for response in case.responses),
            "disagrees": any(map(self._suggestions.disagree_with_people, case.responses)),
        }
        outcome = case.outcome.lower()
        return [outcome, outcome + "ed", case.status, *(state for state, holds in holding.items() if holds)]


def _straight(text: str) -> str:
    return text if text.isascii() else text.replace("’", "'").replace("“", '"').replace("”", '"')


def _plain(text: str) -> str:
    return " ".join(_straight(text).replace('"', "").casefold().split())


def _texts(case: CaseScore) -> Iterator[str]:
    responses = (response.text for response in case.responses)
    for text in (case.name, case.case.prompt or case.case.stdin or "", *responses):
        yield _straight(text).casefold()


def _tag_values(name: str) -> _Values:
    return lambda case: [case.case.tags.get(name, UNTAGGED)]


def _bare_words(case: CaseScore) -> list[str]:
    return [name for name, value in case.case.tags.items() if value == WORD] or [UNTAGGED]
