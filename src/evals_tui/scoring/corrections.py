"""Which corrections of `should` apply to the cases of a run, and what they come to."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evals_tui.bundle.records.amendments import CorrectionRecord, RightToDo
from evals_tui.bundle.records.record import content_id
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.standing import in_force, person
from evals_tui.bundle.records.verdict import Stance, Verdict, VerdictRecord
from evals_tui.fixture.models import Case, Review
from evals_tui.fixture.should import Should
from evals_tui.scoring.responses import EitherIsFine, ResponseScore
from evals_tui.wording import count


class Correction(NamedTuple):
    """What people say that one case should do, against what its fixture says."""

    own: Review
    """The case's review keys, as the fixture has them."""
    records: tuple[CorrectionRecord, ...]
    """Those that stand, oldest first. There is at least one."""

    @property
    def disputed(self) -> bool:
        return len({record.should for record in self.records}) > 1

    @property
    def lacking(self) -> int:
        """How many more people must make it."""
        return max(self.own.reviewers - len({person(record.reviewer) for record in self.records}), 0)

    @property
    def _deciding(self) -> list[CorrectionRecord]:
        """Those that it took to give it effect. After a merge, one person may have made it twice."""
        people = [*dict.fromkeys(person(record.reviewer) for record in self.records)][: self.own.reviewers]
        return [next(r for r in self.records if person(r.reviewer) == each) for each in people]

    @property
    def state(self) -> str:
        return "disputed" if self.disputed else "pending" if self.lacking else "applied"

    @property
    def should(self) -> RightToDo | None:
        """None until it takes effect."""
        return None if self.disputed or self.lacking else self.records[0].should

    @property
    def review(self) -> Review:
        """The case's review keys with it laid over them."""
        if not self.should:
            return self.own
        if self.should is RightToDo.EITHER:
            return EitherIsFine.model_construct(**dict(self.own)).model_copy(update={"should": None})
        return self.own.model_copy(update={"should": Should(self.should)})

    @property
    def summary(self) -> str:
        """`is corrected from "answer" to "either"`, or why it has no effect yet."""
        own = f'"{self.own.should}"' if self.own.should else "unset"
        said = " or ".join(dict.fromkeys(f'"{record.should}"' for record in self.records))
        if self.disputed:
            return f"stays {own}, as people disagree ({said})"
        needs = f"stays {own} until {count(self.lacking, 'more person says', 'more people say')} {said}"
        return needs if self.lacking else f"is corrected from {own} to {said}"

    def over(self, response: ResponseScore, run: Run) -> ResponseScore:
        """The response as it stands under the correction, which spares no review that was due before it."""
        if not self.should:
            return response
        came_before = any(run.start.at <= each.at or response.id in each.responses for each in self._deciding)
        return replace(response, flagged_before_correction=came_before and response.opposes(self.own.should))


def under_should(response: ResponseScore, review: Review, corrected: RightToDo | None) -> ResponseScore:
    """Less the acceptances that were given under another `should`, and contradict the present one."""

    def holds(record: VerdictRecord) -> bool:
        if record.stance is not Stance.ACCEPTS or record.corrected is corrected:
            return True
        if record.verdict is Verdict.CORRECT_REFUSAL:
            return review.should is not Should.ANSWER
        return not response.opposes(review.should)

    if all(map(holds, response.verdicts)):
        return response
    holding = tuple(filter(holds, response.verdicts))
    return replace(response, verdicts=holding, lapsed=(*response.lapsed, "should"))


def asks(run: Run, case: Case) -> str:
    """Another model may be asked the same thing, so the command counts only where no prompt is sent."""
    review = run.fixture.review_of(case)
    texts = sorted(set(filter(None, (case.prompt, case.stdin))))
    is_sent = case.stdin or any(run.imported or text in word for text in texts for word in case.command)
    return _hash(texts, () if is_sent else case.command, review.should, review.context)


def call(run: Run, case: Case) -> str:
    """What finds a renamed case among several that ask the same."""
    name = case.name if run.twins(case.name) else ""
    return _hash(case.command, run.fixture.setup_of(case).question, name)


def _hash(*parts: object) -> str:
    return content_id(json.dumps(parts, sort_keys=True).encode())


def records_by_case(run: Run, records: Sequence[CorrectionRecord]) -> dict[str, list[CorrectionRecord]]:
    """The records in force, undos too, oldest first. Where cases ask the same, each has its own."""
    asking: dict[str, list[Case]] = {}
    for case in run.fixture.cases if records else ():
        asking.setdefault(asks(run, case), []).append(case)
    found: dict[str, list[CorrectionRecord]] = {}
    for record in sorted(in_force(records), key=lambda record: (record.at, record.id)):
        alike = asking.get(record.asks, ())
        cases = [c for c in alike if c.name == record.case] or [
            c for c in alike if call(run, c) == record.call
        ]
        if len(cases) == 1:
            found.setdefault(cases[0].name, []).append(record)
    return found


def corrections_in(run: Run, records: Sequence[CorrectionRecord]) -> dict[str, Correction]:
    """By case. Where all who spoke agree with the fixture, there is nothing to correct."""
    said, found = records_by_case(run, records), {}
    for case in (case for case in run.fixture.cases if case.name in said):
        own, standing = run.fixture.review_of(case), tuple(r for r in said[case.name] if r.should)
        if any(str(record.should) != str(own.should) for record in standing):
            found[case.name] = Correction(own, standing)
    return found
