"""Open an exported zip as a bundle, once it has been checked."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evals_tui.bundle.checksums import SUMS, differences
from evals_tui.bundle.inventory import take_inventory
from evals_tui.bundle.joining import merge
from evals_tui.bundle.layout import MANIFEST, Bundle, bundles_home
from evals_tui.bundle.unzipping import is_zip, unzipped
from evals_tui.errors import BundleError, cause_of
from evals_tui.wording import listing
from evals_tui.workspace.workspace import Workspace

REPORT = "report.json"
PAGE = "report.html"


def is_export(bundle: Bundle) -> bool:
    """Whether the folder is an unpacked export, even one that has lost its hashes."""
    has = [os.path.lexists(bundle.root / name) for name in (SUMS, REPORT, PAGE)]
    return has[0] or all(has[1:])


@contextmanager
def _checked(path: Path) -> Iterator[Bundle]:
    """A bundle that was merely zipped, as CI does with its artifacts, has no more to check than a folder."""
    with unzipped(path) as found:
        problems = found.broken or (list(differences(found.bundle)) if is_export(found.bundle) else [])
        if problems:
            raise BundleError(f"{path}: is not as it was exported: {listing(problems, 3)}")
        if not found.bundle.exists:
            raise BundleError(f"{path}: is not an exported bundle: it has no {MANIFEST}")
        yield found.bundle


@contextmanager
def reading(path: Path) -> Iterator[Workspace]:
    """A bundle, a fixture's bundle or a zip, for a command that only reads it."""
    if is_zip(path):
        with _checked(path) as bundle:
            yield Workspace(bundle)
    else:
        yield Workspace.open(path)


def unpack(zip_path: Path) -> Path:
    """Unpack a zip to a bundle in the user's data folder, and return that.

    The folder is named by the records, so the same zip leads back to the verdicts given since.
    """
    with _checked(zip_path) as bundle:
        found = take_inventory(bundle)
        hashes = {file.name: file.sha256() for file in (*found.trials, *found.records)}
        home = bundles_home()
        target = Bundle(home / f"unpacked-{hashlib.sha256(ascii(hashes).encode()).hexdigest()[:16]}")
        sources = {str(zip_path): bundle}
        try:
            if not target.exists:
                home.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=home) as folder:
                    merge(sources, Bundle(staged := Path(folder, "bundle")))
                    with suppress(OSError):  # Another process was quicker.
                        return staged.rename(target.root)
            merge(sources, target)
        except OSError as error:
            raise BundleError(f"{home}: can't be written: {cause_of(error)}") from error
    return target.root
