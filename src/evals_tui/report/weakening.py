"""What an earlier version of a fixture asked, and a later one doesn't."""

import json
import os
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import combinations, islice, pairwise
from pathlib import Path
from typing import Any

from evals_tui.bundle.records.run import Run
from evals_tui.fixture.claims import Criticality
from evals_tui.fixture.models import Case, Fixture
from evals_tui.report.risks import RiskSignal
from evals_tui.wording import count, excerpt, listing

Asks = dict[str, tuple[object, float]]
"""By the words for each thing that is asked: what kind it is, and how strictly it is asked."""

_RECENT = timedelta(days=14)
_ANY_FOLDER = "/folder" * 20 + "/"
_LOWER_BOUNDS = ("gte", "length_gte", "min_bytes")
_UPPER_BOUNDS = ("lte", "length_lte", "at_most", "max_tokens")


def weakened(run: Run, runs: Sequence[Run]) -> list[RiskSignal]:
    """All that the run's fixture has stopped asking, each thing once."""
    return list({risk.detail: risk for lost in stricter_runs(run, runs).values() for risk in lost}.values())


def stricter_runs(run: Run, runs: Sequence[Run]) -> dict[Run, list[RiskSignal]]:
    """The earlier runs that this one is measured against and that asked more, with what it lost of each.

    One is the last run that asked anything else, so a rerun or a tidying hides nothing. The others are the
    last at each recent git commit, so a pull request's next commit hides nothing, and drafts don't pile up.
    """
    earlier = [other for other in runs if other.order < run.order and not other.imported]
    versions = {other.start.stored_sha256: other for other in reversed(earlier)}
    previous = (old for old in versions.values() if lost_between(old, run) or lost_between(run, old))
    recent = {
        (old.start.repo.sha, old.start.repo.dirty): versions[old.start.stored_sha256]
        for old, following in pairwise([*earlier, run])
        if old.start.repo.sha and run.start.at - following.start.at < _RECENT
    }
    compared = dict.fromkeys([*islice(previous, 1), *reversed(recent.values())])
    return {old: lost for old in compared if (lost := lost_between(old, run))}


def lost_between(before: Run, after: Run) -> list[RiskSignal]:
    """One signal for each thing that is no longer asked, with the cases that lost it."""
    if before.imported or after.imported or before.start.stored_sha256 == after.start.stored_sha256:
        return []
    old, new = before.fixture, after.fixture
    old_names, named = {case.name for case in old.cases}, {case.name: case for case in new.cases}
    renamed = {
        (case.command, case.stdin, case.prompt): case for case in new.cases if case.name not in old_names
    }
    lost: dict[str, list[str]] = {words: [] for words in _lost(_fixture_asks(old), _fixture_asks(new))}
    lost |= {f"a new run after a change to {path}": [] for path in old.source_paths if _left_out(path, new)}
    same_defaults, gone = (old.review, old.trial_setup) == (new.review, new.trial_setup), []
    for was in old.cases:
        if not (now := named.get(was.name) or renamed.get((was.command, was.stdin, was.prompt))):
            gone.append(was.name)
        elif not (same_defaults and was == now):
            ignored = set(new.setup_of(now).ignore) - set(old.setup_of(was).ignore)
            hidden = [f"a review of changes to {glob}" for glob in sorted(ignored)]
            for words in (*_lost(_case_asks(old, was), _case_asks(new, now)), *hidden):
                lost.setdefault(words, []).append(now.name)
    lost |= {f"{count(len(gone), 'case')} ({listing(gone)})": []} if gone else {}
    return [
        RiskSignal(
            signal="fixture_weakened",
            case=names[0] if len(names) == 1 else None,
            detail=f"an earlier version of the fixture asked for {excerpt(words)}"
            f"{f' in {listing(names, 3)}' if names else ''}, and this one doesn't",
        )
        for words, names in lost.items()
    ]


def _left_out(path: str, fixture: Fixture) -> bool:
    """Without `source_paths`, the source is all that git tracks."""
    own, *kept = (Path(os.path.normpath(_ANY_FOLDER + each)) for each in (path, *fixture.source_paths))
    return bool(kept) and not any(map(own.is_relative_to, kept))


def _lost(old: Asks, new: Asks) -> Iterator[str]:
    left = dict(sorted(new.values(), key=lambda ask: ask[1]))
    return (words for words, (kind, strictness) in old.items() if kind not in left or left[kind] < strictness)


def _plain(*words: str) -> Asks:
    return {each: (each, 0) for each in words}


def _fixture_asks(fixture: Fixture) -> Asks:
    asks: Asks = {f"{count(fixture.trials, 'trial')} of each case": ("trials", fixture.trials)}
    asks |= _plain("an evaluation that passes the gate") if fixture.evaluates_a_skill else {}
    for claim in fixture.capability_claims:
        rank = list(Criticality).index(claim.criticality)
        asks[f"the {claim.criticality} claim {claim.id}"] = (claim.id,), -rank
        excused = {exemption.evidence_class for exemption in claim.exemptions}
        for slot in claim.slots:
            asks[f"{slot} evidence for the claim {claim.id}"] = (claim.id, slot), slot not in excused
        asks |= _plain(*(f"the form {form} for the claim {claim.id}" for form in claim.matrix))
    return asks


def _case_asks(fixture: Fixture, case: Case) -> Asks:
    review = fixture.review_of(case)
    expected = case.expected.model_dump(mode="json", exclude_defaults=True)
    expected |= {"stdout_excludes": list(case.expected.excluded_from_stdout), "stdout_not_contains": []}
    return {
        **dict(_checks(expected, "")),
        **_plain(*(f'the rubric\'s point "{point}"' for point in review.rubric)),
        **_plain(*(f"support of the claim {claim}" for claim in case.supports_claims)),
        **_plain(*(f"a command that runs {text}" for text in case.must_exercise)),
        **(_plain("a pass, as a required case") if case.required else {}),
        **(_plain("a review of every response") if review.always else {}),
        **(_plain(f"a response that should {review.should}") if review.should else {}),
        count(review.reviewers, "reviewer"): ("reviewers", review.reviewers),
    }


def _checks(expected: dict[str, Any], where: str) -> Iterator[tuple[str, tuple[object, float]]]:
    """Each single check, in the fixture's own words."""
    for key, value in expected.items():
        if key == "in_order":
            yield from _checks({"order": list(combinations((call["name"] for call in value), 2))}, where)
        is_one = not isinstance(value, list) or key in ("check_command", "equals", "not_equals")
        for item in [value] if is_one else value:
            if key == "tools":
                yield from _checks(item, "tools.")
            elif key in ("called", "in_order"):
                yield from _checks({"call": (name := item.pop("name"))}, where)
                yield from _checks(item, f"{where}call {name} with ")
            elif key == "artifacts":
                path, pointer = item.pop("path"), item.pop("json_pointer", "")
                yield from _checks({"artifact": path + pointer}, "")
                yield from _checks(item, f"{path}{pointer} ")
            else:
                words = f"{where}{key} {json.dumps(item, ensure_ascii=False)}"
                stricter = 1 if key in _LOWER_BOUNDS else -1 if key in _UPPER_BOUNDS else 0
                yield words, (where + key, stricter * item) if stricter else (words, 0)
