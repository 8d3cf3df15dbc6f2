"""Add many files to a bundle in one step, so that a crash or a full disk leaves all of them or none.

They are written to a hidden draft inside the bundle. Renaming the draft to `.adding-*` commits it.
Its files then move to their places, and if that is cut short, whoever opens the bundle next finishes it.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path

from evals_tui.bundle.inventory import children
from evals_tui.bundle.layout import Bundle
from evals_tui.errors import BundleError, EvalsError, cause_of
from evals_tui.files import sync_folder, taking_turns

_DRAFT = ".draft-"
_ADDING = ".adding-"


@contextmanager
def staging(bundle: Bundle, skill: str) -> Iterator[Bundle]:
    """An empty bundle to write to. If the block ends well, all that it holds is added to `bundle`."""
    root, is_new = bundle.root, not os.path.lexists(bundle.root)
    bundle.check_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with taking_turns(root):
            for abandoned in root.glob(f"{_DRAFT}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=root) as folder:
                draft = Bundle(Path(folder, "bundle"))
                draft.create(skill)
                yield draft
                bundle.create(skill)
                _prepare_moves(draft.root, bundle)
                draft.root.rename(root / f"{_ADDING}{os.urandom(4).hex()}")
    except (OSError, EvalsError) as error:
        # The draft's path would mean nothing to the user.
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise BundleError(f"{root}: can't be written, so nothing was added: {cause_of(cause)}") from error
    finally:
        if is_new:
            with suppress(OSError):
                root.rmdir()
    finish_adding(bundle)


def finish_adding(bundle: Bundle) -> None:
    """Move the files of committed drafts to their places. Several processes may do so at once."""
    for name in glob(f"{_ADDING}*/", root_dir=bundle.root):
        if not (adding := bundle.root / name).is_symlink():
            _move(adding, bundle)


def _move(adding: Path, bundle: Bundle) -> None:
    try:
        sync_folder(bundle.root)
        moves = _prepare_moves(adding, bundle)
        for path, target in moves.items():
            with suppress(FileNotFoundError):
                path.rename(target)
        for folder in {target.parent for target in moves.values()}:
            sync_folder(folder)
    except OSError as error:
        raise BundleError(
            f"{adding}: holds the rest of an import, which can't be moved into place: {cause_of(error)}. "
            "Open the bundle where it can be written, and the import is completed"
        ) from error
    shutil.rmtree(adding, ignore_errors=True)


def _prepare_moves(draft: Path, bundle: Bundle) -> dict[Path, Path]:
    """Where each file or run goes. Runs come last, so that nobody sees one without its blobs and verdicts."""
    moves: dict[Path, Path] = {}
    for folder in sorted(filter(Path.is_dir, children(draft)), key=lambda f: f.name == bundle.runs.name):
        target = bundle.root / folder.name
        if links := list(filter(Path.is_symlink, (folder, target))):  # A move could leave the bundle.
            raise BundleError(f"{links[0]}: is a link; put the folder itself there")
        target.mkdir(exist_ok=True)
        moves |= {path: target / path.name for path in children(folder)}
    return moves
