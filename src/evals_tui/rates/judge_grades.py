"""What judges suggest, and how each does against people's verdicts. No score depends on any of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.suggestion import DETECTOR, SuggestionRecord
from evals_tui.bundle.records.verdict import Stance
from evals_tui.fixture.base import Model
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.queue import QueueEntry, Reason, in_order, with_reason
from evals_tui.scoring.responses import ResponseScore, ReviewStatus
from evals_tui.wording import count, percent


class Suggestions:
    """Each judge's latest readable suggestion on each response."""

    def __init__(self, records: Iterable[SuggestionRecord] = (), *, damaged: bool = False) -> None:
        self.damaged = damaged
        """Whether some were left out, because their lines are damaged."""
        self.names: dict[str, str] = {}
        """The judges' names, as first written. Those that differ only in case or spacing are one judge's."""
        self._by_response: dict[str, dict[str, SuggestionRecord]] = {}
        for record in sorted(records, key=lambda record: (record.verdict is not None, record.at, record.id)):
            self.names.setdefault(judge := person(record.judge), record.judge)
            self._by_response.setdefault(record.response_id, {})[judge] = record

    def on(self, response_id: str) -> list[SuggestionRecord]:
        """The suggestions on a response, in the order of the judges' names."""
        return [each for _, each in sorted(self._by_response.get(response_id, {}).items()) if each.verdict]

    def last_reply(self, judge: str, response_id: str) -> SuggestionRecord | None:
        """The judge's record on a response, even if its reply couldn't be read."""
        return self._by_response.get(response_id, {}).get(person(judge))

    def rejects(self, response_id: str) -> bool:
        return any(each.stance is Stance.REJECTS for each in self._by_response.get(response_id, {}).values())

    def disagree_with_people(self, response: ResponseScore) -> bool:
        """Whether some judge accepts what a person rejects, or rejects what a person accepts."""
        return any(
            {suggestion.stance, verdict.stance} == {Stance.ACCEPTS, Stance.REJECTS}
            for verdict in response.verdicts
            for suggestion in self.on(response.id)
        )


def with_suggested(
    queue: list[QueueEntry], cases: Iterable[CaseScore], suggestions: Suggestions
) -> list[QueueEntry]:
    """The queue, with the unread responses that a judge would reject. Blind cases go by no suggestion."""
    if not suggestions.names:
        return queue
    entries = {(entry.case, entry.response.id): entry for entry in queue}
    for case, response in _responses(cases):
        settled = response.verdicts or case.status is ReviewStatus.REJECTED
        if case.review.reviewers == 1 and not settled and suggestions.rejects(response.id):
            entry = entries.get((case.name, response.id)) or QueueEntry(case.name, response, ())
            entries[case.name, response.id] = with_reason(entry, Reason.SUGGESTED)
    return in_order(entries.values())


class JudgeGrade(Model):
    name: str
    suggested: int
    """Responses of the run on which it has a suggestion."""
    compared: int
    """Those of them that people accepted or rejected."""
    caught: float | None
    """The share of people's rejections that it rejected too; null if there are none."""
    false_alarms: float | None
    """The share of people's acceptances that it rejected; null if there are none."""
    rejections: int
    """How many of the compared responses people rejected."""
    acceptances: int
    """How many of them people accepted."""

    def __str__(self) -> str:
        suggestions = count(self.suggested, "suggestion")
        if not self.compared:
            return f"{suggestions}, none of them checked by a person"
        caught, alarms = "no rejection to catch", "no acceptance to compare"
        if self.caught is not None:
            caught = f"caught {_of(self.caught, self.rejections)}"
        if self.false_alarms is not None:
            alarms = f"false alarms {_of(self.false_alarms, self.acceptances)}"
        return f"{caught}, {alarms}; {self.compared:,} of {suggestions} checked"


def _of(share: float, total: int) -> str:
    """`3 of 4 (75.0%)`. The counts come first, as they show how little a share may rest on."""
    return f"{round(share * total):,} of {total:,} ({percent(share)})"


class _Opinion(NamedTuple):
    response: ResponseScore
    rejects: bool


def grade_judges(cases: Iterable[CaseScore], suggestions: Suggestions) -> list[JudgeGrade]:
    """The detector first, then the judges by name."""
    detector: dict[str, _Opinion] = {}
    judges: dict[str, dict[str, _Opinion]] = {judge: {} for judge in sorted(suggestions.names)}
    for case, response in _responses(cases):
        if case.review.should and response.readable:
            detector[response.id] = _Opinion(response, response.opposes(case.review.should))
        for each in suggestions.on(response.id) if judges else ():
            judges[person(each.judge)][response.id] = _Opinion(response, each.stance is Stance.REJECTS)
    named = [(suggestions.names[judge], opinions) for judge, opinions in judges.items() if opinions]
    return [_grade(name, list(opinions.values())) for name, opinions in [(DETECTOR, detector), *named]]


def _responses(cases: Iterable[CaseScore]) -> Iterator[tuple[CaseScore, ResponseScore]]:
    return ((case, response) for case in cases for response in case.responses)


def _grade(name: str, opinions: list[_Opinion]) -> JudgeGrade:
    """A disputed or borderline response has no decision to compare with."""
    decided = [each for each in opinions if each.response.settled]
    wrong = [each.rejects for each in decided if each.response.rejected]
    right = [each.rejects for each in decided if not each.response.rejected]
    return JudgeGrade(
        name=name,
        suggested=len(opinions),
        compared=len(decided),
        caught=sum(wrong) / len(wrong) if wrong else None,
        false_alarms=sum(right) / len(right) if right else None,
        rejections=len(wrong),
        acceptances=len(right),
    )
