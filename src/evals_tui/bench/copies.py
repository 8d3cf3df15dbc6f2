"""A copy of the files that a command uses, in which it can read a draft and write what it likes.

The copy has the real layout. The skill's folder is copied whole, as is any other that holds a script, a
subject file or a working folder: a link to a script would lead it back to the real files. What lies around
those folders is linked.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import FILE_LIMIT, read_bytes
from evals_tui.fixture.command.named_files import is_script, named_files
from evals_tui.fixture.models import Case, Fixture
from evals_tui.fixture.paths import skill_of
from evals_tui.masking import change_leaves
from evals_tui.run.git import repo_root

MOST_FILES = 50_000
_MOST_NEIGHBOURS = 1000
_ABSOLUTE = re.compile(r"""(?<![\w./}~$-])/[^\s;:|&()<>"'`=,]+""")
_M = TypeVar("_M", bound=BaseModel)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _is_installed(folder: Path) -> bool:
    """Packages and caches are large, and no draft changes them."""
    return folder.name == "node_modules" or any(
        os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    )


class Layout:
    """Which real files a copy has. Under a copy's root, each lies at its own full path."""

    def __init__(
        self, path: Path, fixture: Fixture, cases: Sequence[Case], is_evidence: Callable[[Path], bool]
    ) -> None:
        folder = self._folder = path.parent
        self._fixture, self._is_evidence = fixture, is_evidence
        self._subjects = {_real(folder / name) for name in fixture.subject_files}
        self._own = {folder, *self._subjects}
        written = [artifact.path for case in cases for artifact in case.expected.artifacts]
        near = (
            os.path.dirname(name) for name in (*fixture.subject_files, *written) if not os.path.isabs(name)
        )
        templates = (path for case in cases for path in fixture.setup_of(case).sources)
        self._whole = {skill_of(path), *(_real(folder / name) for name in (*near, *templates))}
        repo = repo_root(folder)
        project = Path(os.path.commonpath([*self._whole, *self._subjects, repo or folder]))
        self._whole |= {script.parent for script in self._scripts(cases, project)}
        self._project = Path(os.path.commonpath([project, *self._whole]))
        self._on_the_way = {parent for place in self._whole | self._subjects for parent in place.parents}
        self._top = self._project if repo else self._project.parent

    def _scripts(self, cases: Sequence[Case], project: Path) -> Iterator[Path]:
        names = named_files(self._fixture.model_copy(update={"cases": cases}), self._folder, project)
        return filter(is_script, (_real(self._folder / name) for name in names))

    def script_naming(self, case: Case, real: Path) -> Path | None:
        """A script of the case that has a file's full path in it, which leads out of any copy."""
        full_path = re.compile(re.escape(bytes(real)) + rb"(?![\w/-]|\.\w)")
        scripts = (each for each in self._scripts([case], self._project) if each.stat().st_size <= FILE_LIMIT)
        return next((each for each in scripts if each != real and full_path.search(read_bytes(each))), None)

    def _holds(self, real: Path) -> bool:
        within = real in self._whole or not self._whole.isdisjoint(real.parents)
        return (
            within
            or real in self._subjects
            or (real in self._on_the_way and real.is_relative_to(self._project))
        )

    def copy_to(self, root: Path) -> None:
        try:
            for number, _ in enumerate(self._copy(self._top, root, whole=False)):
                if number > MOST_FILES:
                    raise EvalsError(
                        f"{self._project}: has over {MOST_FILES:,} files, too many for the bench to copy; "
                        "give the fixture, its scripts and its subject files a folder of their own"
                    )
        except OSError as error:
            raise EvalsError(f"{error.filename}: can't be copied for the bench: {cause_of(error)}") from error

    def _copy(self, folder: Path, root: Path, *, whole: bool) -> Iterator[None]:
        """Yields once for each entry, so that the caller can give up."""
        whole = whole or folder in self._whole
        inside(root, folder).mkdir(parents=True)
        entries = list(folder.iterdir())
        for path in entries:
            copy, needed = inside(root, path), path in self._on_the_way or path in self._whole
            if path.is_symlink():
                copy.symlink_to(inside(root, real) if self._holds(real := _real(path)) else real)
            elif path in self._subjects:
                shutil.copy2(path, copy)
            elif path.name == ".git":  # An empty one marks the top, and no command can change the real one.
                for name in ("objects", "refs"):
                    (copy / name).mkdir(parents=True)
                (copy / "HEAD").write_text("ref: refs/heads/main\n")
            elif not (whole or needed):
                if len(entries) <= _MOST_NEIGHBOURS:
                    copy.symlink_to(path)
            elif not os.access(path, os.R_OK) or not (path.is_dir() or path.is_file()):
                copy.symlink_to(path)
            elif path.is_file():
                shutil.copy2(path, copy) if path.stat().st_size <= FILE_LIMIT else copy.symlink_to(path)
            elif _is_installed(path) and not any(each.is_relative_to(path) for each in self._own):
                copy.symlink_to(path)
            elif needed or not (path.name == "__pycache__" or self._is_evidence(path) or root.parent == path):
                yield from self._copy(path, root, whole=whole)
            yield

    def moved(self, model: _M, root: Path) -> _M:
        """A case or its setup, with each full path of a copied file leading into the copy."""

        def move(path: str) -> str:
            return (
                str(inside(root, real)) + "/" * path.endswith("/")
                if self._holds(real := _real(path))
                else path
            )

        def change(text: object, key: str) -> object:
            if not isinstance(text, str) or "/" not in text or "\0" in text or key in ("name", "prompt"):
                return text
            start, slash, rest = text.partition("/")
            if (not start or start.endswith("=")) and os.path.exists(slash + rest):  # It may hold spaces.
                return start + move(slash + rest)
            return _ABSOLUTE.sub(lambda found: move(found[0]), text)

        given = model.model_dump(mode="json", exclude_unset=True, by_alias=True)
        changed = change_leaves(given, change)
        return model if changed == given else model.model_validate(changed)


def inside(root: Path, real: Path) -> Path:
    """Where a real file lies in the copy at `root`."""
    return root / real.relative_to("/")


def put_draft(root: Path, real: Path, data: bytes) -> None:
    """Write a draft in the copy at `root`, with the real file's mode, and never through a link."""
    draft = inside(root, real)
    if _real(draft.parent) != draft.parent or not draft.parent.is_dir():
        raise EvalsError(f"{real}: lies where the bench can't copy it, so no draft can take its place")
    draft.unlink(missing_ok=True)
    draft.write_bytes(data)
    shutil.copymode(real, draft)
