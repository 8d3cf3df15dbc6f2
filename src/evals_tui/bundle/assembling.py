"""Put a run together from its records. What is damaged is named, and the rest still opens."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from evals_tui.bundle.layout import STORED_FIXTURE, read_stored
from evals_tui.bundle.records.record import MASKING_RULES
from evals_tui.bundle.records.run import Run, StoredTrials
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.stored_fixture import masked_document
from evals_tui.errors import BundleError, EvalsError
from evals_tui.files import FILE_LIMIT
from evals_tui.fixture.admission import NotAdmitted, not_admitted
from evals_tui.fixture.base import Model
from evals_tui.fixture.expected import Expected
from evals_tui.fixture.models import Case, Fixture, Review
from evals_tui.masking import SHAPES, Masker

_SHARED_PARTS: dict[str, type[Model]] = {"expected": Expected, "review": Review}


class StoredFixtures:
    """Parses each stored fixture and case once, as most runs of a bundle share theirs."""

    def __init__(self) -> None:
        self.by_hash: dict[str, Fixture] = {}
        self.not_admitted: dict[str, dict[str, NotAdmitted]] = {}
        """Each fixture's cases that aren't admitted, for the runs whose starts don't list them."""
        self._cases: dict[bytes, Case] = {}
        self._parts: dict[tuple[str, bytes], object] = {}

    def read(self, path: Path, *, mask: bool) -> tuple[str, Fixture]:
        """Its hash, and the fixture. With `mask`, for a copy from before today's rules, it is masked anew."""
        data = read_stored(path, 4 * FILE_LIMIT)
        digest = hashlib.sha256(data).hexdigest()
        if digest not in self.by_hash:
            self.by_hash[digest] = self._parse(data, digest, mask)
        return digest, self.by_hash[digest]

    def _parse(self, data: bytes, digest: str, mask: bool) -> Fixture:
        """Only what scoring needs is asked of it: a stricter loader must never lock out an old run."""
        document = from_json(data)
        if not isinstance(document, dict) or not isinstance(document.get("cases"), list):
            raise BundleError("it has no cases")
        shown = document
        if mask and (masker := Masker()).spans(data):
            shown = masked_document(document, masker, for_names=SHAPES)
        texts = list(map(to_json, shown["cases"]))
        written = zip(texts, shown["cases"], strict=True)
        cases = [self._cases.get(text) or self._with_shared_parts(case) for text, case in written]
        fixture = Fixture.as_stored({**shown, "cases": cases})
        if not 0 < len({case.name for case in fixture.cases}) == len(fixture.cases):
            raise BundleError("its cases can't be told apart")
        self._cases.update(zip(texts, fixture.cases, strict=True))
        self.not_admitted[digest] = {
            SHAPES.identifier(case): why for case, why in not_admitted(document).items()
        }
        return fixture

    def _with_shared_parts(self, case: Any) -> Any:
        """Thousands of cases tend to expect and ask the same, so each such part is validated once."""
        if not isinstance(case, dict):
            return case
        parts = {}
        for key, model in _SHARED_PARTS.items():
            if key in case:
                if (known := (key, to_json(case[key]))) not in self._parts:
                    self._parts[known] = case[key]
                    with suppress(ValidationError):  # What to make of a fault is for the whole fixture.
                        self._parts[known] = model.model_validate(case[key])
                parts[key] = self._parts[known]
        return case | parts


def assemble_run(
    folder: Path,
    starts: Sequence[StartRecord],
    trials: Sequence[TrialRecord],
    fixtures: StoredFixtures,
    stored: StoredTrials | None = None,
) -> Run:
    place = f"runs/{folder.name}"
    damage = []
    try:
        old = not starts or any(start.masking < MASKING_RULES for start in starts)
        digest, fixture = fixtures.read(folder / STORED_FIXTURE, mask=old)
        if starts and all(start.stored_sha256 != digest for start in starts):
            damage.append(f"{place}/{STORED_FIXTURE}: was changed after the run")
        update = {"not_admitted": fixtures.not_admitted.get(digest)}
        starts = [s.model_copy(update=update) if s.not_admitted is None else s for s in starts]
    except (EvalsError, ValueError):
        damage.append(f"{place}/{STORED_FIXTURE}: is missing, or is no fixture")
        fixture = _stand_in_fixture(trials)
    if len({(start.fixture_sha256, start.source_id) for start in starts}) > 1:
        damage.append(f"{place}: its parts ran different fixtures or sources")
    if not starts:
        damage.append(f"{place}: the record of how it was run is missing")
    run = Run(
        folder.name, fixture, list(starts) or [_stand_in_start(folder, fixture, trials)], damage, stored
    )
    for trial in trials:
        run.add(trial)
    return run


def _stand_in_fixture(trials: Sequence[TrialRecord]) -> Fixture:
    names = sorted({trial.case for trial in trials if trial.case}) or ["unknown"]
    case = {"type": "positive", "command": ["unknown"], "expected": {"exit_code": 0}}
    return Fixture.model_validate({"version": 2, "cases": [{"name": name, **case} for name in names]})


def _stand_in_start(folder: Path, fixture: Fixture, trials: Sequence[TrialRecord]) -> StartRecord:
    at = min((trial.at for trial in trials), default=None)
    return StartRecord(
        run_id=folder.name,
        at=at or datetime.fromtimestamp(os.path.getmtime(folder) if os.path.exists(folder) else 0, UTC),
        skill=fixture.skill or "unknown",
        fixture_sha256="",
        stored_sha256="",
        readings=(),
    )
