"""Where a bundle is, and what is where inside it."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from evals_tui.errors import BundleError, EvalsError, cause_of
from evals_tui.files import APP_NAME, FILE_LIMIT, MIB, decode, read_bytes, write_file
from evals_tui.fixture.paths import resolved, skill_of
from evals_tui.masking import Masker

SCHEMA = "evals_tui.bundle.v1"
MANIFEST = "bundle.json"
STORED_FIXTURE = "fixture.json"
SUGGESTIONS, CORRECTIONS, RENAMES = "suggestions", "corrections", "renames"
RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
BLOB_NAME = re.compile(r"[0-9a-f]{64}")
_SCHEMA_FAMILY = "evals_tui.bundle."


@dataclass(frozen=True)
class Bundle:
    root: Path

    @property
    def manifest(self) -> Path:
        return self.root / MANIFEST

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def reviews(self) -> Path:
        return self.root / "reviews"

    @property
    def blobs(self) -> Path:
        return self.root / "blobs"

    @property
    def exists(self) -> bool:
        """A folder of records is a bundle even without its manifest, whose absence is then damage."""
        if os.path.exists(self.manifest):
            return True
        return any(self.reviews.glob("*.jsonl")) or any(self.runs.glob(f"*/{STORED_FIXTURE}"))

    def gone(self) -> BundleError:
        return BundleError(f"{self.root}: the bundle is no longer there; put it back")

    def create(self, skill: str) -> bool:
        """Make the bundle unless it is there, and say whether it is new. Two clones write the same bytes."""
        if os.path.exists(self.manifest):
            return False
        self.check_folder()
        new = not self.exists
        if not os.path.lexists(self.root / ".gitattributes"):
            write_file(self.root / ".gitattributes", "* -text\n")  # A changed line end would break a hash.
        write_file(self.manifest, json.dumps({"schema": SCHEMA, "skill": skill}, indent=2) + "\n")
        return new

    def check_folder(self) -> None:
        """Refuse a folder that is no bundle, and holds something else."""
        try:
            names = os.listdir(self.root) if self.root.exists() else []
        except OSError as error:
            raise BundleError(f"{self.root}: can't hold a bundle: {cause_of(error)}") from error
        known = (
            self.runs.name,
            self.reviews.name,
            self.blobs.name,
            SUGGESTIONS,
            CORRECTIONS,
            RENAMES,
            "lost+found",
        )
        others = [name for name in names if name not in known and not name.startswith(".")]
        if others and MANIFEST not in names:
            raise BundleError(f"{self.root}: is not a bundle, and holds {others[0]}; choose an empty folder")

    def check_format(self) -> str | None:
        """Refuse a format that this version doesn't know. Returns the damage, if the manifest has any."""
        try:
            schema = _schema_of(self.root)
        except EvalsError:
            return f"{MANIFEST}: is missing or is not JSON; restore it as {json.dumps({'schema': SCHEMA})}"
        if schema == SCHEMA:
            return None
        if schema.startswith(_SCHEMA_FAMILY):
            raise BundleError(
                f"{self.root}: has the format {schema}, and this version reads {SCHEMA}; upgrade"
            )
        raise BundleError(f"{self.root}: is not a bundle: the schema in its {MANIFEST} is not {SCHEMA}")

    def read_blob(self, name: str) -> bytes:
        """For showing: masked by today's rules, whichever version stored it."""
        return Masker().data(self._intact_blob(name))

    def _intact_blob(self, name: str) -> bytes:
        if not BLOB_NAME.fullmatch(name):
            raise BundleError(f"{self.root}: a record names the blob {name!r}, which is no hash")
        data = read_stored(self.blobs / name)
        if hashlib.sha256(data).hexdigest() != name:
            raise BundleError(f"{self.blobs / name}: its content doesn't match its name")
        return data

    def has_blob(self, name: str) -> bool:
        """Whether the blob is there, and intact."""
        try:
            self._intact_blob(name)
        except EvalsError:
            return False
        return True

    def write_blobs(self, blobs: dict[str, bytes]) -> None:
        for name, data in blobs.items():
            if not self.has_blob(name):
                write_file(self.blobs / name, data)


def read_stored(path: Path, limit: int = FILE_LIMIT) -> bytes:
    """Read a bundle's file. It must be a regular one, as a pipe in its place would never end."""
    if not os.path.isfile(path):
        raise BundleError(f"{path}: is missing, or is not a regular file")
    return read_bytes(path, limit)


def _schema_of(folder: Path) -> str:
    try:
        return str(json.loads(decode(read_stored(folder / MANIFEST, MIB))).get("schema"))
    except (ValueError, AttributeError, RecursionError) as error:
        raise BundleError(f"{folder / MANIFEST}: is not a JSON object") from error


def is_bundle(folder: Path) -> bool:
    """Whether the folder says that it is a bundle, of any version."""
    try:
        return _schema_of(folder).startswith(_SCHEMA_FAMILY)
    except EvalsError:
        return False


def bundles_home() -> Path:
    from platformdirs import user_data_path  # Slow to import, and not needed with --bundle.

    return user_data_path(APP_NAME) / "bundles"


def default_bundle(fixture_path: Path, named: str | None) -> Bundle:
    """The folder that the fixture names, else one in the user's data folder, keyed by the fixture's path."""
    path = resolved(fixture_path)
    if named:
        return Bundle(Path(os.path.normpath(path.parent / os.path.expanduser(named))))
    slug = re.sub(r"[^A-Za-z0-9_.]+", "-", skill_of(path).name).strip("-.")[:40] or "fixture"
    return Bundle(bundles_home() / f"{slug}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:10]}")
