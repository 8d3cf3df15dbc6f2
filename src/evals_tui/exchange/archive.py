"""The exported zip: the bundle, its report as JSON and as a page, and the hash of each file."""

import hashlib
import os
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from evals_tui.bundle.inventory import Listed, listed, take_inventory
from evals_tui.bundle.layout import MANIFEST, Bundle, BundleError, bundles_home
from evals_tui.bundle.merge import merge
from evals_tui.errors import cause_of
from evals_tui.exchange.checksums import SUMS, differences, format_sums
from evals_tui.exchange.exported import Exported
from evals_tui.exchange.run_html import run_page
from evals_tui.exchange.unzipping import is_zip, unzipped
from evals_tui.scoring.reporting import build_report
from evals_tui.wording import listing
from evals_tui.workspace.opening import Workspace

REPORT = "report.json"
PAGE = "report.html"


def write_zip(exported: Exported, file: BinaryIO) -> None:
    """The report is scored from a still copy of the records, so it agrees with them even during a run."""
    bundle = exported.workspace.bundle
    found = take_inventory(bundle)
    manifest = [listed(bundle, bundle.manifest)] if os.path.lexists(bundle.manifest) else []
    with tempfile.TemporaryDirectory(prefix="evals-tui-") as folder:
        still = Bundle(Path(folder))
        records = [
            _copied(each, still) for each in (*manifest, *found.fixtures, *found.trials, *found.reviews)
        ]
        still.blobs.symlink_to(os.path.abspath(bundle.blobs))
        workspace = Workspace(still)
        exported = replace(exported, workspace=workspace, score=workspace.score(exported.score.run.id))
        report = build_report(exported.score, ".", exported.warnings)
        hashes: dict[str, str] = {}
        with zipfile.ZipFile(file, "w") as archive:

            def add(name: str, chunks: Iterable[bytes], size: int = 0) -> None:
                entry = zipfile.ZipInfo(name, report.generated_at.timetuple()[:6])
                entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, size
                entry.external_attr = (stat.S_IFREG | 0o644) << 16
                digest = hashlib.sha256()
                with archive.open(entry, "w") as content:
                    for chunk in chunks:
                        digest.update(chunk)
                        content.write(chunk)
                hashes[name] = digest.hexdigest()

            add(PAGE, [run_page(exported).encode()])
            add(REPORT, [report.to_json().encode()])
            for each in (*records, *found.blobs):
                add(each.name, each.chunks(), each.size)
            add(SUMS, [format_sums(hashes)])


def _copied(file: Listed, still: Bundle) -> Listed:
    if not file.name.isprintable() or "\\" in file.name:
        raise BundleError(f"{file.path}: a zip can't carry this name; rename the file")
    file.copy_to(still.root / file.name)
    return listed(still, still.root / file.name)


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
        hashes = {file.name: file.sha256() for file in (*found.trials, *found.reviews)}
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
