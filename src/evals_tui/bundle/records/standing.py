"""Which of the verdicts on one response stand, and what a new one replaces."""

import unicodedata
from collections.abc import Container, Iterable, Sequence

from evals_tui.bundle.records.verdict import Stance, VerdictRecord


def person(reviewer: str) -> str:
    """Names that differ only in case, spacing or invisible marks are one person's."""
    if not reviewer.isascii():
        reviewer = "".join(each for each in reviewer if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", reviewer).casefold().split())


def _current(records: Sequence[VerdictRecord]) -> list[VerdictRecord]:
    """Those that their own author has not replaced."""
    replaced = {(old, person(record.reviewer)) for record in records for old in record.replaces}
    return [record for record in records if (record.id, person(record.reviewer)) not in replaced]


def standing(records: Sequence[VerdictRecord], case: str | None = None) -> tuple[VerdictRecord, ...]:
    """At most one for each person, oldest first.

    An overrule holds only while its author stands by it: undoing it brings the others' verdicts back.
    Where one person's records compete, the least accepting stands.
    Give `case` where several cases share the response: of the others' verdicts, only rejections cover it.
    """
    current = _current(records)
    overruled = {old for record in current if record.overrule for old in record.replaces}
    by_person: dict[str, VerdictRecord] = {}
    for record in sorted(current, key=lambda r: (-r.stance, r.verdict is not None, bool(r.note), r.at, r.id)):
        covers = case in (None, record.case) or record.stance is Stance.REJECTS
        if covers and record.id not in overruled:
            by_person[person(record.reviewer)] = record
    return tuple(sorted((r for r in by_person.values() if r.verdict), key=lambda r: (r.at, r.id)))


def standing_by_response(records: Iterable[VerdictRecord]) -> dict[str, tuple[VerdictRecord, ...]]:
    """By the response's id. One whose verdicts were all undone is left out."""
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
    records: Sequence[VerdictRecord], reviewer: str, *, overrule: bool, other_cases: Container[str] = ()
) -> tuple[str, ...]:
    """`other_cases` share the response, and the verdicts that were given under their names stay."""
    of_this_case = (record for record in _current(records) if record.case not in other_cases)
    return tuple(sorted(r.id for r in of_this_case if overrule or person(r.reviewer) == person(reviewer)))


def verdict_by(reviewer: str, verdicts: Sequence[VerdictRecord]) -> VerdictRecord | None:
    return next((record for record in verdicts if person(record.reviewer) == person(reviewer)), None)
