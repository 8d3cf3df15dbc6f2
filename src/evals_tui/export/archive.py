"""The exported zip: the bundle, its report as JSON and as a page, and the hash of each file."""

import hashlib
import os
import stat
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from evals_tui.bundle.checksums import SUMS, format_sums
from evals_tui.bundle.inventory import Listed, listed, take_inventory
from evals_tui.bundle.layout import Bundle
from evals_tui.errors import BundleError
from evals_tui.export.exported import Exported
from evals_tui.export.run_html import run_page
from evals_tui.report.building import build_report
from evals_tui.workspace.unpacking import PAGE, REPORT
from evals_tui.workspace.workspace import Workspace


def write_zip(exported: Exported, file: BinaryIO) -> None:
    """The report is scored from a still copy of the records, so it agrees with them even during a run."""
    bundle = exported.workspace.bundle
    found = take_inventory(bundle)
    manifest = [listed(bundle, bundle.manifest)] if os.path.lexists(bundle.manifest) else []
    with tempfile.TemporaryDirectory(prefix="evals-tui-") as folder:
        still = Bundle(Path(folder))
        records = [
            _copied(each, still) for each in (*manifest, *found.fixtures, *found.trials, *found.records)
        ]
        still.blobs.symlink_to(os.path.abspath(bundle.blobs))
        workspace = Workspace(still)
        exported = replace(exported, workspace=workspace, score=workspace.score(exported.score.run.id))
        report = build_report(exported.score, ".", exported.warnings, exported.suggestions)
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
