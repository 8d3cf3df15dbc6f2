"""What trials need in order to run: each case as planned, and what they share. No bundle is involved.

Give these to a `Schedule` to try any case, also a changed one or one of a copied folder, with the checks,
masking and limits of a stored run.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from evals_tui.bundle.layout import is_bundle
from evals_tui.bundle.records.start import Timeouts
from evals_tui.files import MIB
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Case, Fixture, Review
from evals_tui.fixture.paths import entries
from evals_tui.fixture.trial_setup import NO_SETUP, SCRATCH, TrialSetup
from evals_tui.masking import ENV_FILE, Masker
from evals_tui.responses.refusal.detector import Detector, load_detector
from evals_tui.run.scratch import Scratch

_SETTINGS_FILE = re.compile(
    rf"(?i)(?:^|/)(?:{ENV_FILE}|\.\w+rc"
    r"|\.?(?:auth|config|credentials|secrets?|settings)\b[^/]*)$"
)


@dataclass(frozen=True)
class RunContext:
    """What all the trials of a run share."""

    folder: Path
    masker: Masker
    detect: Detector
    run_id: str = ""
    """Empty for trials that nobody stores."""
    timeouts: Timeouts = field(default_factory=Timeouts)
    is_evidence: Callable[[Path], bool] = is_bundle
    """Tells the folders that are bundles, which are not copied for a trial."""
    under_test: frozenset[str] = frozenset()
    """The real paths of the fixture and its subject files. An acceptance outlasts changes to these."""
    variables: dict[str, str] = field(default_factory=dict)
    """Given to every trial, unless its case sets them."""
    scratch: Scratch = field(default_factory=Scratch)

    @classmethod
    def of(cls, loaded: LoadedFixture) -> Self:
        subjects = [loaded.folder / name for name in loaded.fixture.subject_files]
        under_test = frozenset(map(os.path.realpath, (loaded.path, *subjects)))
        return cls(loaded.folder, _masker_for(loaded, subjects), load_detector(), under_test=under_test)

    def for_case(self, planned: "PlannedCase") -> Self:
        """A masker learns only so many secrets at once, and must know those of the case at hand."""
        return replace(self, masker=self.masker.knowing((), texts_of(planned.case, planned.review)))


def _masker_for(loaded: LoadedFixture, subjects: list[Path]) -> Masker:
    """It knows the secrets that the fixture hands to its trials, so they are masked even if printed bare."""
    cases = loaded.fixture.cases
    setups = list(filter(None, (loaded.fixture.trial_setup, *(case.trial_setup for case in cases))))
    names = {name for setup in setups for name in (setup.template, *setup.placed.values()) if name}
    places = {loaded.folder, *(loaded.folder / name for name in names)}
    files = sorted(path for place in places for path in (place, *place.glob(".env*")))
    folders = (loaded.folder / name for name in sorted(names))
    settings = [top / name for top in folders for name in sorted(entries(top)) if _is_settings(name)]
    given = (text for case in cases for text in texts_of(case, loaded.fixture.review_of(case)))
    return Masker().knowing(
        (variable for setup in setups for variable in setup.env.items()),
        (*_texts([*subjects, *files]), *given, *_texts(settings)),
    )


def texts_of(case: Case, review: Review) -> list[str]:
    """What a case is given or shown with. A response or a note may repeat a secret of these, bare."""
    command = " ".join(case.command + (case.expected.check_command or ()))
    named = (f"{name}: {text}" for name, text in (*review.context.items(), *case.tags.items()))
    return [command, case.prompt or "", case.stdin or "", *named]


def _is_settings(path: str) -> bool:
    """Whether it is a file in which programs keep their keys, and no part of an installed package."""
    return bool(_SETTINGS_FILE.search(path)) and not re.search("node_modules/|site-packages/", path)


def _texts(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with path.open("rb") as file:
                yield file.read(MIB).decode(errors="replace")


@dataclass(frozen=True, eq=False)
class PlannedCase:
    """A case with the fixture's defaults filled in, and the numbers of the trials to run."""

    case: Case
    review: Review
    stored_name: str
    """Its name in the bundle, where secrets are masked."""
    trials: tuple[int, ...]
    setup: TrialSetup = NO_SETUP

    @classmethod
    def of(cls, fixture: Fixture, case: Case, trials: Iterable[int], stored_name: str = "") -> Self:
        return cls(
            case, fixture.review_of(case), stored_name or case.name, tuple(trials), fixture.setup_of(case)
        )

    @cached_property
    def uses_scratch(self) -> bool:
        command = self.case.command if self.setup.in_use else ()
        words = (*command, *self.setup.env.values(), *(self.case.expected.check_command or ()))
        return any(SCRATCH in word for word in words)

    @property
    def judged_paths(self) -> tuple[str, ...]:
        """The artifacts that are part of the response."""
        asserted = tuple(artifact.path for artifact in self.case.expected.artifacts if not artifact.absent)
        return asserted if self.review.artifacts is None else self.review.artifacts

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """Every file that the case asserts on, compares with or shows."""
        artifacts = self.case.expected.artifacts
        compared = (artifact.equals_artifact.path for artifact in artifacts if artifact.equals_artifact)
        return tuple(dict.fromkeys((*(a.path for a in artifacts), *compared, *(self.review.artifacts or ()))))
