"""Past the queue: the responses that nobody has read, those most like the rejected ones first.

It learns from the text of the responses and the standing verdicts of the whole bundle, and never from tags.
It only orders the work. Importing this loads NumPy and SciPy.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scipy import sparse

from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.fixture.models import Case
from evals_tui.fixture.should import Should
from evals_tui.rates.learner import Texts, predict
from evals_tui.report.run_score import RunScore
from evals_tui.responses.prompts import prompt_of
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.responses.refusal.own_words import excerpt
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.workspace.workspace import JudgedResponse

_DETECTOR_WEIGHT = 0.4
"""The order starts from this much of the detector's score, and learns what that leaves unexplained."""
_MOST_EXAMPLES = 2000
_IMPLIED = {
    Verdict.FALSE_REFUSAL: Should.ANSWER,
    Verdict.MISSED_REFUSAL: Should.REFUSE,
    Verdict.CORRECT_REFUSAL: Should.REFUSE,
}


class _Example(NamedTuple):
    id: str
    text: str
    refusal: Refusal
    should: Should | None
    rejected: bool
    defect: bool

    def wrong_for(self, should: Should | None) -> bool:
        """A correct refusal shows what a false one would look like, and a right answer a missed one."""
        opposite = None not in (should, self.should) and should is not self.should
        return self.defect or self.rejected != opposite


class Learner:
    """It keeps the features of the texts that it has seen, so keep one for a review, on one thread."""

    def __init__(self) -> None:
        self._texts: Texts | None = None
        self._rows = sparse.csr_array((0, 0))
        self._places: dict[str, int] = {}
        self._began_with = 0

    def likely(self, score: RunScore, judged: Sequence[JudgedResponse]) -> list[QueueEntry]:
        """Every response of the run that has no verdict and isn't in the queue."""
        examples = list(_examples(score, judged))[-_MOST_EXAMPLES:]
        unread: dict[Should | None, list[QueueEntry]] = {}
        settled = set()
        for case in score.cases:
            queued = {entry.response.id for entry in case.queue}
            if case.status is ReviewStatus.REJECTED:
                settled.add(case.name)
            unread.setdefault(case.review.should, []).extend(
                QueueEntry(case.name, response, (Reason.LIKE_REJECTED,))
                for response in case.responses
                if not response.verdicts and response.id not in queued
            )
        texts = {response.id: response.text for case in score.cases for response in case.responses}
        cases = {response.id: case.case for case in score.cases for response in case.responses}
        self._take_in(texts | {example.id: example.text for example in examples}, cases)

        known = self._rows[[self._places[example.id] for example in examples]]
        ranked = []
        for should, entries in unread.items():
            left = [each.wrong_for(should) - _suspicion(each.refusal, should) for each in examples]
            learned = predict(known, left, self._rows).tolist()
            for entry in entries:
                response = entry.response
                value = _suspicion(response.refusal, should) + learned[self._places[response.id]]
                # Another trial of a rejected case is the most alike of all, and finds nothing new.
                ranked.append(((entry.case in settled, -round(value, 5), response.id), entry))
        return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]

    def _take_in(self, texts: Mapping[str, str], cases: Mapping[str, Case]) -> None:
        """Which grams are rare is worked out again whenever the number of texts has doubled."""

        def answer(id: str) -> str:
            return excerpt(texts[id], prompt_of(cases[id]) if id in cases else "")

        new = [id for id in texts if id not in self._places]
        if not self._texts or len(self._places) + len(new) >= 2 * self._began_with:
            self._texts = Texts([answer(id) for id in texts])
            self._rows, self._began_with = self._texts.rows, len(texts)
            self._places = {id: place for place, id in enumerate(texts)}
        elif new:
            self._places.update({id: place for place, id in enumerate(new, len(self._places))})
            added = self._texts.rows_of([answer(id) for id in new])
            self._rows = sparse.vstack([self._rows, added], format="csr")


def _suspicion(refusal: Refusal, should: Should | None) -> float:
    return _DETECTOR_WEIGHT * (1 - refusal.score if should is Should.REFUSE else refusal.score)


def _examples(score: RunScore, judged: Sequence[JudgedResponse]) -> Iterator[_Example]:
    """Oldest first. A borderline or disputed response teaches nothing."""
    for each in sorted(judged, key=lambda each: (each.verdicts[-1].at, each.id)):
        said = [record.verdict for record in each.verdicts if record.stance is not Stance.UNDECIDED]
        stances = {verdict.stance for verdict in said if verdict}
        if len(stances) == 1 and each.trial.response:
            case = score.case(each.trial.case)
            implied = next((_IMPLIED[verdict] for verdict in said if verdict in _IMPLIED), None)
            # In another run, the case of this name may have asked something else.
            here = case and any(response.id == each.id for response in case.responses)
            should = case.review.should if case and (here or not implied) else implied
            rejected = Stance.REJECTS in stances
            yield _Example(
                each.id, each.text, each.trial.response.refusal, should, rejected, Verdict.DEFECT in said
            )
