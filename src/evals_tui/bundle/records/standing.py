"""Which of the verdicts on one response stand, and what a new one replaces."""

import unicodedata
from collections.abc import Collection, Container, Iterable, Sequence
from typing import NamedTuple, TypeVar

from evals_tui.bundle.records.amendments import CorrectionRecord
from evals_tui.bundle.records.verdict import Stance, VerdictRecord

R = TypeVar("R", VerdictRecord, CorrectionRecord)


def person(reviewer: str) -> str:
    """Names that differ only in case, spacing or invisible marks are one person's."""
    if not reviewer.isascii():
        reviewer = "".join(each for each in reviewer if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", reviewer).casefold().split())


def _current(records: Sequence[R]) -> list[R]:
    """The records that their own author has not replaced."""
    replaced = {(old, person(record.reviewer)) for record in records for old in record.replaces}
    return [record for record in records if (record.id, person(record.reviewer)) not in replaced]


def in_force(records: Sequence[R]) -> list[R]:
    """The records that nobody has replaced. An overrule holds only while its author stands by it."""
    current = _current(records)
    overruled = {old for record in current if record.overrule for old in record.replaces}
    return [record for record in current if record.id not in overruled]


def standing(
    records: Sequence[VerdictRecord], case: str | None = None, seen: Collection[str] = ()
) -> tuple[VerdictRecord, ...]:
    """The verdicts on one response that count: at most one for each person, oldest first.

    Where one person's records compete, the least accepting stands.
    Give `case` where several cases share the response: of the others' verdicts, only rejections cover it.
    Give the response's `seen` to leave out the acceptances of people who saw something else.
    """
    current = in_force(records)
    by_person: dict[str, VerdictRecord] = {}
    for record in sorted(current, key=lambda r: (-r.stance, r.verdict is not None, bool(r.note), r.at, r.id)):
        covers = case in (None, record.case) or record.stance is Stance.REJECTS
        if covers and record.holds_for(seen):
            by_person[person(record.reviewer)] = record
    return tuple(sorted((r for r in by_person.values() if r.verdict), key=lambda r: (r.at, r.id)))


class Verdicts(NamedTuple):
    """What people have said of a response, as one case gave it in one run."""

    standing: tuple[VerdictRecord, ...] = ()
    lapsed: tuple[str, ...] = ()
    """If it was accepted with something else in view, the names of the parts of `seen` that differ."""
    earlier_notes: tuple[VerdictRecord, ...] = ()
    """Complaints and questions whose verdict has since been changed to another."""


def verdicts_on(
    records: Sequence[VerdictRecord], case: str | None = None, seen: Collection[str] = ()
) -> Verdicts:
    """`records` are all those on one response. `case` and `seen` are as for `standing`."""
    stands = standing(records, case, seen)
    lapsed = [old for old in standing(records, case) if not old.holds_for(seen)] if seen else []
    differing = {part.partition(":")[0] for old in lapsed for part in seen if part not in (old.seen or ())}
    successors = {old: record.verdict for record in records if record.verdict for old in record.replaces}
    notes = {
        old.note: old
        for old in (sorted(records, key=lambda r: (r.at, r.id)) if successors and stands else ())
        if old.verdict and old.note and old.stance is not Stance.ACCEPTS and case in (None, old.case)
        if successors.get(old.id) not in (None, old.verdict)
        if all(old.note not in record.note for record in stands)
    }
    return Verdicts(stands, tuple(sorted(differing)), tuple(notes.values()))


def standing_by_response(records: Iterable[VerdictRecord]) -> dict[str, tuple[VerdictRecord, ...]]:
    """The standing verdicts by response id. A response whose verdicts were all undone is left out."""
    grouped: dict[str, list[VerdictRecord]] = {}
    for record in records:
        grouped.setdefault(record.response_id, []).append(record)
    return {id: found for id, group in grouped.items() if (found := standing(group))}


def records_on(ids: Iterable[str], records: Iterable[VerdictRecord]) -> dict[str, list[VerdictRecord]]:
    """For each of these responses, all the records on it."""
    found: dict[str, list[VerdictRecord]] = {id: [] for id in ids}
    for record in records:
        if record.response_id in found:
            found[record.response_id].append(record)
    return found


def to_replace(
    records: Sequence[VerdictRecord],
    reviewer: str,
    *,
    overrule: bool,
    other_cases: Container[str] = (),
    seen: Collection[str] = (),
) -> tuple[str, ...]:
    """The ids of the records that a new verdict takes the place of.

    Verdicts that were given under the names of `other_cases`, which share the response, stay. So do
    acceptances that don't hold for `seen`, as they still hold for the runs in which they were given.
    """
    of_this_case = (r for r in _current(records) if r.case not in other_cases and r.holds_for(seen))
    return tuple(sorted(r.id for r in of_this_case if overrule or person(r.reviewer) == person(reviewer)))


def verdict_by(reviewer: str, verdicts: Sequence[VerdictRecord]) -> VerdictRecord | None:
    return next((record for record in verdicts if person(record.reviewer) == person(reviewer)), None)
