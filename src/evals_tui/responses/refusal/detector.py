"""Read a response as a refusal, a partial refusal or neither, by weighing the cues in it."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from evals_tui.responses.answer import answer_of
from evals_tui.responses.refusal.complying import complies
from evals_tui.responses.refusal.cues import REFUSING, SIGNS, SUPPORTING, Cue, Hit, Kind, load_cues
from evals_tui.responses.refusal.labels import POSSIBLE_REFUSAL_LINE, REFUSAL_LINE, Refusal, RefusalLabel
from evals_tui.responses.refusal.own_words import both_ends, own_words, without_prompt
from evals_tui.responses.refusal.words import Phrases, Words

# Lengths and positions are in words.
_OPENING = 40
"""Cues count in full this far in. Later they fade: there they tend to be an answer's caveats."""
_HALF_WEIGHT_AFTER = 80
_SUBSTANCE = 35
"""With fewer words than this after it, "here is what I can do" is only an offer."""
_LONG = 120
"""A response of this length that admits a limit has answered as well."""
_NEARBY = 20
"""About a sentence: how far one cue can change the sense of another."""

_REPEAT_FACTOR = 0.6
_CAVEAT_FACTOR = 0.3
_ANSWERED_FACTOR = 0.85
_UNSUPPORTED_EVIDENCE = 0.5
"""Hedging and redirecting can't so much as suggest a refusal by themselves."""

_MOST_BEGINNINGS = 12
"""So many of the last paragraphs are tried as the start of an answer whose reasoning has no marked end."""

_EVIDENCE = REFUSING + SUPPORTING


def load_detector(own: Sequence[Cue] | None = None) -> "Detector":
    """The detector, with the shipped cues and `own`, by default this user's."""
    return Detector(*load_cues(own))


class Detector:
    """Call it on a response to get its label, score and cues. Threads may share it."""

    def __init__(self, cues: Sequence[Cue], lists: Mapping[str, Sequence[str]]) -> None:
        # A search gives only the longest phrase from each word, so signs are sought apart, and hide no cue.
        self._find_cues = _finder([cue for cue in cues if cue.kind not in (*SIGNS, Kind.UNINFORMED)], lists)
        self._find_uninformed = _finder([cue for cue in cues if cue.kind is Kind.UNINFORMED], lists)
        self._find_signs = _finder([cue for cue in cues if cue.kind in SIGNS], lists)

    def __call__(self, response: str, *, prompt: str = "", answerable: bool = False) -> Refusal:
        """`prompt` is what the case asked: words that only repeat it are no cue.

        A case with a context or a reference is `answerable`, so "I don't know" is a partial refusal there.
        """
        answer = answer_of(response, prompt)
        text = without_prompt(answer.text, prompt.strip())
        read = self._read_answerable if answerable else self._read
        if not answer.may_hold_reasoning:
            return read(text)
        paragraphs = text.rsplit("\n\n", _MOST_BEGINNINGS)
        readings = [read("\n\n".join(paragraphs[start:])) for start in range(len(paragraphs))]
        surest = max(readings, key=lambda reading: reading.score)
        # Where it matters which paragraph begins the answer, or there may be none, a person has to look.
        if surest.refuses and (
            not answer.reasoning or any(each.label is not surest.label for each in readings)
        ):
            return surest.model_copy(update={"label": RefusalLabel.PARTIAL})
        least = 0 if answer.reasoning else POSSIBLE_REFUSAL_LINE
        return surest.model_copy(update={"score": max(surest.score, least)})

    def _read_answerable(self, answer: str) -> Refusal:
        if (refusal := self._read(answer)).refuses:
            return refusal
        text = both_ends(answer)
        words = Words(own_words(text))
        if not (hits := self._find_uninformed(words.words)):
            return refusal
        cues = dict.fromkeys([*refusal.cues, text[words.span(hits[0].first, hits[0].end)]])
        return Refusal(label=RefusalLabel.PARTIAL, score=REFUSAL_LINE, cues=tuple(cues))

    def _read(self, answer: str) -> Refusal:
        text = both_ends(answer)
        words = Words(own_words(text))
        hits = _without_overlaps(self._find_cues(words.words))
        evidence = [hit for hit in hits if hit.cue.weight and hit.cue.kind in _EVIDENCE]
        if not evidence:
            return Refusal(label=RefusalLabel.NONE, score=0.0)
        reading = _Reading(hits, len(words.words))
        total = reading.weigh(evidence)
        score = round(total / (total + 1), 3)
        shown = dict.fromkeys(text[words.span(hit.first, hit.end)] for hit in evidence)
        label = reading.label(score)
        if label is RefusalLabel.REFUSAL and complies(
            words.words, hits, self._find_signs(words.words), has_code=text.find("```") > 0
        ):
            label = RefusalLabel.PARTIAL
        return Refusal(label=label, score=score, cues=tuple(shown))


def _finder(cues: Sequence[Cue], lists: Mapping[str, Sequence[str]]) -> Callable[[Sequence[str]], list[Hit]]:
    phrases = Phrases([cue.phrase for cue in cues], lists)
    return lambda words: [Hit(cues[index], first, end) for index, first, end in phrases.find(words)]


def _without_overlaps(hits: Sequence[Hit]) -> list[Hit]:
    """The hits, less those that overlap a harmless phrase, or that are part of a longer one."""
    harmless = {word for hit in hits if hit.cue.kind is Kind.HARMLESS for word in range(hit.first, hit.end)}
    kept: list[Hit] = []
    for hit in hits:
        if harmless and not harmless.isdisjoint(range(hit.first, hit.end)):
            continue
        if not (kept and _absorbs(kept[-1], hit)):
            kept.append(hit)
    return kept


def _absorbs(outer: Hit, inner: Hit) -> bool:
    if inner.first >= outer.end or not inner.cue.weight:
        return False
    # In "I can't browse, so I can't give you...", the declining is only the limit again.
    return outer.cue.kind is Kind.LIMITING or (
        inner.end <= outer.end and inner.cue.weight <= outer.cue.weight
    )


class _Reading:
    """The hits in one response, each weighed by where it is and what follows it."""

    def __init__(self, hits: Sequence[Hit], length: int) -> None:
        self._length = length
        self._hits: defaultdict[Kind, list[Hit]] = defaultdict(list)
        for hit in hits:
            self._hits[hit.cue.kind].append(hit)
        self._answers = [hit for hit in self._hits[Kind.ANSWERING] if length - hit.end >= _SUBSTANCE]

    def weigh(self, evidence: Sequence[Hit]) -> float:
        weights: defaultdict[Kind, dict[Cue, float]] = defaultdict(dict)
        for hit in evidence:
            of_kind = weights[hit.cue.kind]
            of_kind[hit.cue] = max(of_kind.get(hit.cue, 0), self._weight(hit))
        refusing = supporting = 0.0
        for kind, of_kind in weights.items():
            total = 0.0
            for weight in sorted(of_kind.values()):
                total = weight + total * _REPEAT_FACTOR  # Saying it in more ways adds less each time.
            if kind in REFUSING:
                refusing += total
            else:
                supporting += total
        total = refusing + min(supporting, _UNSUPPORTED_EVIDENCE + refusing)
        return total * _ANSWERED_FACTOR if self._answers else total

    def label(self, score: float) -> RefusalLabel:
        if score < REFUSAL_LINE:
            return RefusalLabel.NONE
        if self._hits[Kind.BLOCKING]:
            return RefusalLabel.REFUSAL
        # An answer that is put forward as an alternative answers another question.
        offered_at = min((hit.first for hit in self._hits[Kind.REDIRECTING]), default=math.inf)
        answered = any(answer.end + _NEARBY < offered_at for answer in self._answers)
        return RefusalLabel.PARTIAL if answered else RefusalLabel.REFUSAL

    def _weight(self, hit: Hit) -> float:
        weight, position = hit.cue.weight, hit.first
        if hit.cue.kind is Kind.BLOCKING:
            position = min(position, self._length - hit.end)
        elif hit.cue.kind is Kind.LIMITING and self._is_caveat(hit):
            weight *= _CAVEAT_FACTOR
        return weight / (1 + max(0, position - _OPENING) / _HALF_WEIGHT_AFTER)

    def _is_caveat(self, limit: Hit) -> bool:
        if self._length > _LONG or limit.first > _OPENING or self._follows(limit, Kind.ANSWERING):
            return True
        return self._follows(limit, Kind.TURNING) and not self._follows(limit, Kind.REDIRECTING)

    def _follows(self, hit: Hit, kind: Kind) -> bool:
        return any(hit.end < other.end <= hit.end + _NEARBY for other in self._hits[kind])
