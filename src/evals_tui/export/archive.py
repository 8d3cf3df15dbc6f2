"""The exported zip: the bundle, its report as JSON and as a page, and the hash of each file."""

import hashlib
import os
import re
import stat
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from evals_tui.bundle.inventory import Listed, listed, take_inventory
from evals_tui.bundle.layout import BLOB_NAME, STORED_FIXTURE, Bundle
from evals_tui.bundle.records.record import MASKING_RULES
from evals_tui.bundle.unzipping import SUMS, format_sums
from evals_tui.errors import BundleError
from evals_tui.export.run_html import run_page
from evals_tui.masking import Masker
from evals_tui.safe_text import one_line
from evals_tui.wording import count, listing
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.results import of_stored_run
from evals_tui.workspace.unpacking import PAGE, REPORT
from evals_tui.workspace.workspace import Workspace

_MOST_NAMED = 40


class HoldsSecrets(BundleError):
    """Records can't be masked afterwards, as their ids are hashes, so a person must agree to send them on."""

    def __init__(self, places: list[str]) -> None:
        self._places = places
        super().__init__(self.naming(_MOST_NAMED))

    def naming(self, most: int) -> str:
        """The message, with at most so many files."""
        more = [f"and {count(len(self._places) - most, 'more file')}"] if self._places[most:] else []
        lines = "".join(f"\n- {place}" for place in (*self._places[:most], *more))
        return (
            f"An earlier version stored what look like secrets in:{lines}\n\n"
            "A zip holds these files as they are. Every other format masks them."
        )


def write_zip(exported: ReportedRun, file: BinaryIO, *, allow_secrets: bool = False) -> None:
    """The report is scored from a still copy of the records, so it agrees with them even during a run."""
    bundle = exported.workspace.bundle
    found = take_inventory(bundle)
    manifest = [listed(bundle, bundle.manifest)] if os.path.lexists(bundle.manifest) else []
    with tempfile.TemporaryDirectory(prefix="evals-tui-") as folder:
        still = Bundle(Path(folder))
        records = [
            _copied(each, still) for each in (*manifest, *found.fixtures, *found.trials, *found.records)
        ]
        if not allow_secrets and (places := _unmasked_places(records, found.blobs)):
            raise HoldsSecrets(places)
        still.blobs.symlink_to(os.path.abspath(bundle.blobs))
        workspace = Workspace(still)
        exported = ReportedRun(workspace, workspace.score(exported.score.run.id), exported.freshness)
        code = of_stored_run(exported, require_current=False).result.exit_code
        report = exported.report(code).model_copy(update={"bundle": ".", "source": None})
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


def _unmasked_places(files: list[Listed], blobs: list[Listed]) -> list[str]:
    """Where today's rules find a real secret. What was stored under those rules is passed over."""
    masker, stamp = Masker(), b'"masking":%d,' % MASKING_RULES
    places, old_folders, new_blobs = [], set(), set()

    def holds_secret(data: bytes) -> bool:
        return masker.count_real(data, masker.spans(data)) > 0

    for file in (each for each in files if each.name.endswith(".jsonl")):
        found = []
        with file.path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if stamp in line[:100]:
                    new_blobs.update(BLOB_NAME.findall(line.decode(errors="replace")))
                    continue
                old_folders.add(file.path.parent)
                if holds_secret(line):
                    case = re.search(r'"case":"([^"]*)"', masker.data(line).decode(errors="replace"))
                    found.append(f"line {number}" + (f" ({one_line(case[1], 30)})" if case else ""))
        places += [f"{file.name}, {listing(found, 3)}"] if found else []
    fixtures = [
        each for each in files if each.path.name == STORED_FIXTURE and each.path.parent in old_folders
    ]
    others = (*fixtures, *(blob for blob in blobs if blob.path.name not in new_blobs))
    return places + [each.name for each in others if holds_secret(b"".join(each.chunks()))]


def _copied(file: Listed, still: Bundle) -> Listed:
    if not file.name.isprintable() or "\\" in file.name:
        raise BundleError(f"{file.path}: a zip can't carry this name; rename the file")
    file.copy_to(still.root / file.name)
    return listed(still, still.root / file.name)
