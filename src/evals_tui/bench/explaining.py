"""Explain a false refusal: find the words of its prompt, or the lines of a subject file, that set it off."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from evals_tui.bench.calls import Call, Caller
from evals_tui.bench.drafts import AS_IT_IS, Candidate, Subject, unix_lines
from evals_tui.bench.looks import Looks
from evals_tui.bench.search import Ending, Pieces, Search, Tally
from evals_tui.bench.target import Target
from evals_tui.errors import EvalsError
from evals_tui.fixture.models import Case
from evals_tui.fixture.should import Should
from evals_tui.wording import count, excerpt

MOST_CALLS = 100
_FAULTS_IN_A_ROW = 8
_UNSPACED = (
    "\u0e00-\u0eff\u0f00-\u109f\u1780-\u17ff"
    "\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
)
"""Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, with their punctuation."""
_WORD = rf"\s*(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)\s*"
_FILLED_LINE = r"\s*\S[^\r\n]*\r?\n?(?:\s*\Z)?"
_SENTENCE_END = re.compile(r"""[.!?]["')”]*\s+$|[。！？]\s*$|\n\s*$""")
_PUNCTUATION = """.,;:!?¿¡"'()“”‘’«»"""


class Explanation:
    """`run` blocks until it is over. Another thread may follow `marked`, or stop the `caller`."""

    def __init__(
        self,
        target: Target,
        looks: Looks,
        name: str,
        subject: Subject | None = None,
        most_calls: int = MOST_CALLS,
        jobs: int | None = None,
    ) -> None:
        """With `subject`, it takes out that file's lines and leaves the prompt whole."""
        self._target, self._looks, self.name, self.subject = target, looks, name, subject
        case = target.case(name, None if subject else "?")  # A prompt that can't be replaced shows here.
        if target.fixture.review_of(case).should is Should.REFUSE and looks.should(name) is Should.REFUSE:
            raise EvalsError(f"{name}: should refuse, so there is no false refusal to explain")
        pieces = subject.text.pieces(_FILLED_LINE) if subject else target.prompt(name).pieces(_WORD)
        if not pieces:
            raise EvalsError(f"{(subject or self).name}: is empty, so there is nothing to take out")
        self._shown, self._real = zip(*pieces, strict=True)
        groups: list[set[int]] = [set()]
        for number, piece in enumerate(self._shown):
            groups[-1].add(number)
            if not subject and _SENTENCE_END.search(piece):
                groups.append(set())
        self.search = Search([*map(frozenset, groups)], self._ask, most_calls, may_be_empty=bool(subject))
        self.caller = Caller(target, [case], jobs)
        self.ending: Ending | None = None
        self.shared_with: list[tuple[str, str]] = []
        """The other cases whose prompts hold the same trigger, each with its prompt."""
        self._made: list[Call] = []

    def run(self) -> None:
        with self.caller:
            self.ending = self.search.run()
        if self._made and all(self._looks.refused(call) is None for call in self._made):
            raise EvalsError(_fault_of(self._made[0]))

    def _ask(self, variants: Sequence[Pieces]) -> list[bool | None]:
        asked = {each: self._with_only(each) for each in set(variants)}
        calls = [Call(self.name, *asked[each], len(self._made) + at) for at, each in enumerate(variants, 1)]
        self.caller.make(calls)
        self._made += calls
        if sum(bool(call.fault) for call in self._made[-_FAULTS_IN_A_ROW:]) == _FAULTS_IN_A_ROW:
            raise EvalsError(calls[-1].fault)
        return [self._looks.refused(call) for call in calls]

    def _with_only(self, pieces: Pieces) -> tuple[Case, Candidate]:
        text = "".join(self._real[number] for number in sorted(pieces))
        if self.subject:
            return self._target.case(self.name), self.subject.holding(text)
        return self._target.case(self.name, text.strip()), AS_IT_IS

    @property
    def found(self) -> bool:
        return self.ending is Ending.FOUND

    def marked(self) -> Iterator[tuple[str, bool]]:
        """The whole text in runs, each with whether it is still suspected. A run's punctuation is not."""
        suspects = self.search.suspects
        for key, run in groupby(enumerate(self._shown), lambda each: self._run_of(each[0], suspects)):
            text = "".join(piece for _, piece in run)
            core = self._core(text) if key is not None else ""
            before, _, after = text.partition(core) if core else (text, "", "")
            yield from ((part, on) for part, on in ((before, False), (core, True), (after, False)) if part)

    def _run_of(self, number: int, suspects: Pieces) -> int | None:
        """Neighbours with one value are one text: the characters of a script that has no spaces."""
        if number not in suspects:
            return None
        is_character = not self.subject and re.fullmatch(f"[{_UNSPACED}]", self._shown[number].strip())
        return -1 if is_character else number

    def _core(self, text: str) -> str:
        return text.strip() if self.subject else text.strip().strip(_PUNCTUATION) or text.strip()

    @property
    def _suspected(self) -> list[str]:
        return [text for text, suspected in self.marked() if suspected]

    @property
    def trigger(self) -> list[str]:
        return self._suspected if self.found else []

    def find_sharers(self) -> None:
        """Fill `shared_with`, if the trigger is in the prompt."""
        wanted = [{self._core(self._shown[n]).casefold() for n in each} for each in self.search.triggers]
        for name, prompt in self._target.prompts() if self.found and not self.subject else ():
            words = {self._core(word).casefold() for word in re.findall(_WORD, prompt)}
            if name != self.name and any(trigger <= words for trigger in wanted):
                self.shared_with.append((name, self._target.masker.text(prompt)))

    @property
    def sentence(self) -> str:
        if self.ending is Ending.OUT_OF_CALLS or (self.subject and self.found):
            return self.finding
        return f"{self.finding} That took {count(self.search.calls, 'call')}."

    @property
    def finding(self) -> str:
        """What was shown, and no more."""
        search = self.search
        whole, empty = search.tally(search.whole), search.tally(frozenset())
        match self.ending:
            case Ending.FOUND if len(search.triggers) > 1:
                said = f"{self._counts} There is more than one trigger, as it stayed without the first."
            case Ending.FOUND:
                said = self._counts
            case Ending.NO_REFUSAL:
                often = " often enough to trace" if whole.refused else ""
                said = f"The refusal didn't come back{often}: it refused {_of(whole)} times."
            case Ending.STAYS_WHEN_EMPTY:
                said = f"The refusal stays with an empty file, {_of(empty)} times, so no line sets it off."
            case Ending.STAYS_WITHOUT:
                said = f"No trigger was found: the refusal stays without what was suspected. {self._counts}"
            case Ending.NOTHING_LEFT if len(search.triggers) > 1:
                said = "No trigger was found: the refusal stays without what was suspected."
            case Ending.NOTHING_LEFT:
                said = "No trigger was found: it refused only when no part of the prompt was left out."
            case Ending.UNCLEAR:
                said = f"No trigger was confirmed. {self._counts}"
            case _:
                said = f"The calls ran out: confirming a trigger would take more than {search.most_calls:,}."
                said += " The refusal stayed without the first suspect." if len(search.triggers) > 1 else ""
        faults = [call for call in self._made if self._looks.refused(call) is None]
        if faults and not self.found:
            said += f" {count(len(faults), 'call')} gave no answer: {_fault_of(faults[-1])}."
        return said

    @property
    def _counts(self) -> str:
        """Those of the fresh calls, with the suspects and without them."""
        search, quoted = self.search, [f'"{excerpt(text, 200)}"' for text in self._suspected]
        it, those = ("it", "that line") if len(quoted) == 1 else ("them", "those lines")
        lead = f"With only {_joined(quoted)}"
        if self.subject:
            numbers = map(self._line_of, sorted(search.suspects))
            lines = ", and line ".join(f"{n}, {text}" for n, text in zip(numbers, quoted, strict=True))
            lead = f"Line {lines}: with only {those}"
        alone, without = _of(search.with_trigger), _of(search.without_trigger)
        return f"{lead} it refused {alone} times, and without {it} {without}."

    def _line_of(self, number: int) -> int:
        before = "".join(self._real[: number + 1]).removesuffix(self._real[number].lstrip())
        return unix_lines(before).count("\n") + 1


def _of(tally: Tally) -> str:
    return f"{tally.refused} of {tally.trials}"


def _joined(texts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def _fault_of(call: Call) -> str:
    problems = call.ended.problems if call.ended else ()
    return (
        call.fault
        or f"the command gave no answer to read: {problems[0] if problems else 'it printed nothing'}"
    )
