"""Save verdicts that come from a file. One never replaces a verdict, and saving them twice adds nothing."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.standing import person, records_on, standing, to_replace, verdict_by
from evals_tui.bundle.records.verdict import FixIn, Stance, Verdict, VerdictRecord
from evals_tui.fixture.should import Should
from evals_tui.masking import Masker
from evals_tui.wording import spaced
from evals_tui.workspace.annotating import LONGEST_NOTE
from evals_tui.workspace.workspace import Workspace

ReportOddRow = Callable[[str, int], None]
"""Takes what is odd about a row and what was done with it, and the row's line."""


class GivenVerdict(NamedTuple):
    line: int
    meaning: Mapping[Should, Verdict]
    """A label such as "refused" is one verdict or another, by what its case should do."""
    reviewer: str
    note: str = ""
    fix_in: FixIn | None = None
    missed: tuple[str, ...] = ()

    def verdict(self, should: Should | None) -> Verdict:
        return self.meaning[should or Should.ANSWER]


class PlacedVerdict(NamedTuple):
    """A verdict, and the response that it is about."""

    given: GivenVerdict
    run_id: str
    case: str
    response_id: str
    should: Should | None
    other_cases: Set[str] = frozenset()
    """Those that share the response's id, and have verdicts of their own."""
    seen: tuple[str, ...] = ()
    """The response's `seen`, for which an acceptance will hold."""

    @property
    def verdict(self) -> Verdict:
        return self.given.verdict(self.should)


@dataclass
class VerdictTally:
    added: Counter[str] = field(default_factory=Counter)
    """By reviewer."""
    already_there: int = 0
    conflicts: int = 0


def save_imported(
    workspace: Workspace, placed: Sequence[PlacedVerdict], report: ReportOddRow
) -> VerdictTally:
    """They are on disk when this returns."""
    tally, masker = VerdictTally(), Masker()
    by_reviewer: dict[tuple[object, ...], list[PlacedVerdict]] = {}
    for each in placed:
        key = each.response_id, each.case if each.other_cases else "", person(each.given.reviewer), each.seen
        by_reviewer.setdefault(key, []).append(each)

    def conflict(what: str, rows: Sequence[PlacedVerdict]) -> None:
        tally.conflicts += 1
        for row in rows:
            report(f"conflict: {what}", row.given.line)

    def records(stored: Sequence[VerdictRecord]) -> list[VerdictRecord]:
        earlier = records_on((each.response_id for each in placed), stored)
        new = []
        for rows in by_reviewer.values():
            before = [old for old in earlier[rows[0].response_id] if old.case not in rows[0].other_cases]
            before = [old for old in before if old.holds_for(rows[0].seen)]
            record = _record(rows, before, masker, report)
            if len({row.verdict for row in rows}) > 1:
                conflict(
                    "one reviewer's verdicts on one response differ, so the least accepting is taken", rows
                )
            stands = standing(before)
            own = verdict_by(record.reviewer, stands)
            if any(_repeats(record, old) for old in before if old.imported or old is own):
                tally.already_there += 1  # Even if it was undone or overruled since: that is to last.
            elif own:
                differs = "verdict" if own.verdict is not record.verdict else "note"
                said = f"{own.reviewer}'s verdict {spaced(own.verdict or '')}"
                conflict(f"{said} stands already, so this other {differs} is left out", rows)
            else:
                if {Stance.ACCEPTS, Stance.REJECTS} in ({record.stance, other.stance} for other in stands):
                    conflict("another reviewer says the opposite; both stand, so it is disputed", rows)
                tally.added[record.reviewer] += 1
                new.append(record)
        return new

    if placed:
        workspace.add_verdicts(records)
    return tally


def _record(
    rows: Sequence[PlacedVerdict], earlier: Sequence[VerdictRecord], masker: Masker, report: ReportOddRow
) -> VerdictRecord:
    """One person's rows on one response, as one verdict that keeps all their notes."""
    taken = min(rows, key=lambda row: row.verdict.stance)
    note = "\n".join(filter(None, dict.fromkeys(masker.text(row.given.note).strip() for row in rows)))
    if len(note) > LONGEST_NOTE:
        report(f"the note is longer than the limit of {LONGEST_NOTE:,} characters, so cut", taken.given.line)
    if meant := taken.verdict.slip(taken.should):
        report(f"{taken.verdict} may be a slip for {meant}, so it counts as unsure", taken.given.line)
    return VerdictRecord(
        response_id=taken.response_id,
        verdict=taken.verdict,
        note=note[:LONGEST_NOTE],
        fix_in=next((row.given.fix_in for row in (taken, *rows) if row.given.fix_in), None),
        reviewer=taken.given.reviewer,
        at=now(),
        run_id=taken.run_id,
        case=taken.case,
        via="cli",
        missed=tuple(map(masker.text, taken.given.missed)) if taken.verdict.stance is Stance.REJECTS else (),
        imported=True,
        seen=taken.seen if taken.verdict.stance is Stance.ACCEPTS else None,
        # It is saved only where the reviewer has no standing verdict, so these were undone or overruled.
        replaces=to_replace(earlier, taken.given.reviewer, overrule=False),
    )


def _repeats(new: VerdictRecord, old: VerdictRecord) -> bool:
    same = person(new.reviewer) == person(old.reviewer) and new.verdict is old.verdict
    return same and new.note in ("", old.note) and new.fix_in in (None, old.fix_in)
