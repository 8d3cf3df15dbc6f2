"""Identify the source that a run tests, as it is on disk, and tell whether it changes during the run."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.records.record import content_id
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import SourceCheck
from evals_tui.fixture.command.named_files import is_script, named_files
from evals_tui.fixture.models import Fixture
from evals_tui.fixture.paths import walk
from evals_tui.fixture.places import source_matches
from evals_tui.masking import hashable_part
from evals_tui.run.git import GitFailed, git, git_names, ignored, repo_root
from evals_tui.wording import listing

_NEVER_SOURCE = (".git", "__pycache__")


class _File(NamedTuple):
    content: bytes
    executable: bool


@dataclass(frozen=True)
class Source:
    id: str | None
    """None if it is unknown. Stored runs hang on its recipe, so what that leaves out is in `detail`."""
    detail: str | None
    """A hash of which files are executable, and of the scripts that commands name and `id` lacks."""
    files: dict[str, _File]
    """Each file of the source, by its absolute path."""
    unknown: str | None = None
    """Why there is no `id`, if git failed."""
    whole: bool = False
    """Git or `source_paths` says which files make it up. Otherwise it has only those that are named."""
    subject_id: str | None = None
    """A hash of the subject files, the scripts that commands name, and what `copy` places."""

    def is_that_of(self, start: StartRecord) -> bool:
        return start.source_id == self.id and start.source_detail in (None, self.detail)


class SourceReader:
    """`is_evidence` tells the folders that are bundles: committing a verdict doesn't change the source."""

    def __init__(self, fixture_path: Path, fixture: Fixture, is_evidence: Callable[[Path], bool]) -> None:
        self.folder = fixture_path.parent
        self.root = repo_root(self.folder)
        self.fixture = fixture
        self._fixture_name = fixture_path.name
        self._is_evidence = is_evidence

    def read(self) -> Source:
        try:
            tracked = self._tracked()
            named = self._named()
        except GitFailed as error:
            paths = map(self.absolute, self.fixture.subject_files)
            return Source(None, None, {path: _read(path) for path in paths}, str(error))
        setups = list(map(self.fixture.setup_of, self.fixture.cases))
        copied = {path: [*self._on_disk(path)] for path in {p for setup in setups for p in setup.sources}}
        own = {name for names in copied.values() for name in names}
        if self.fixture.source_paths:
            own |= {self._fixture_name, *named, *self._in_source_paths(tracked)}
            tracked = {}
        counted = [
            *tracked.items(),
            *((name, self.absolute(name)) for name in (*self.fixture.subject_files, *sorted(own))),
        ]
        files = {path: _read(path) for _, path in counted}
        identity, detail = hashlib.sha256(), hashlib.sha256()
        for name, path in counted:
            identity.update(os.fsencode(name) + b"\0" + files[path].content + b"\0")
            if files[path].executable:
                detail.update(os.fsencode(name) + b"\0")
        scripts = [name for name in sorted(named) if is_script(Path(self.absolute(name)))]
        for name in scripts:
            if (path := self.absolute(name)) not in files:
                files[path] = script = _read(path)
                detail.update(b"%b\0%b%d\0" % (os.fsencode(name), script.content, script.executable))
        subjects = list(map(self.absolute, (*self.fixture.subject_files, *scripts)))
        # A repository that tracks nothing of this fixture only happens to be around it.
        in_git = not {self.absolute(self._fixture_name), *subjects}.isdisjoint(tracked.values())
        placed = {path for setup in setups if setup.workdir for path in setup.placed.values()}
        subjects += sorted({self.absolute(name) for path in placed for name in copied[path]})
        return Source(
            identity.hexdigest(),
            detail.hexdigest(),
            files,
            whole=in_git or bool(self.fixture.source_paths),
            subject_id=content_id(b"".join(files[path].content for path in subjects)),
        )

    def absolute(self, name: str) -> str:
        parent, base = os.path.split(os.path.join(self.folder, name))
        return os.path.normpath(os.path.join(os.path.realpath(parent), base))

    def _tracked(self) -> dict[str, str]:
        """The absolute path of each tracked file outside a bundle, by its name in git."""
        if not (root := self.root):
            return {}
        inside: dict[str, bool] = {"": False}

        def in_evidence(folder: str) -> bool:
            if folder not in inside:
                inside[folder] = in_evidence(os.path.dirname(folder)) or self._is_evidence(root / folder)
            return inside[folder]

        names = sorted(git_names(root, "ls-files", "--recurse-submodules"))
        return {name: os.path.join(root, name) for name in names if not in_evidence(os.path.dirname(name))}

    def _named(self) -> set[str]:
        """The files that commands name, less those that git ignores, which differ between machines."""
        names = named_files(self.fixture, self.folder, self.root)
        if not self.root:
            return names
        inside = [name for name in sorted(names) if Path(self.absolute(name)).is_relative_to(self.root)]
        return names - ignored(self.folder, inside)

    def _on_disk(self, name: str) -> Iterator[str]:
        def enter(_: str, entry: os.DirEntry[str]) -> bool:
            return not (entry.is_symlink() or entry.name in _NEVER_SOURCE or self._is_evidence(Path(entry)))

        top = Path(os.path.realpath(self.folder / name))
        if not top.is_dir():
            yield os.path.normpath(name)
        elif not any(map(self._is_evidence, (top, *top.parents))):
            paths = (top / path for path in walk(top, enter))
            yield from (os.path.relpath(path, self.folder) for path in paths if not path.is_dir())

    def _in_source_paths(self, tracked: dict[str, str]) -> Iterator[str]:
        """Of each path, what git tracks; where it tracks nothing, what is on disk."""
        folders: dict[str, list[str]] = {}
        for path in tracked.values():
            folders.setdefault(os.path.dirname(path) + "/", []).append(path)
        for pattern in self.fixture.source_paths:
            matches = source_matches(pattern, self.folder)
            places = {os.path.realpath(self.folder / name) for name in matches}
            places.update(map(self.absolute, matches))
            above = tuple(place.rstrip("/") + "/" for place in places)
            found = [path for folder, paths in folders.items() if folder.startswith(above) for path in paths]
            found += places.intersection(tracked.values())
            yield from (os.path.relpath(path, self.folder) for path in found)
            if not found:
                yield from (name for match in matches for name in self._on_disk(match))


def _read(path: str) -> _File:
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                executable = bool(os.fstat(file.fileno()).st_mode & stat.S_IXUSR)
                return _File(hashlib.file_digest(file, "sha256").digest(), executable)
        return _File(os.fsencode(os.readlink(path)), False)
    except OSError:
        return _File(b"missing", False)


class SourceWatch:
    """Reads the source when a run begins, and tells later how it has changed."""

    def __init__(self, reader: SourceReader) -> None:
        self._reader = reader
        self._subjects = set(map(reader.absolute, reader.fixture.subject_files))
        own = reader.root and git(reader.root, "rev-parse", "--absolute-git-dir")
        self._signs = [*self._subjects, *([f"{own}/HEAD", f"{own}/logs/HEAD"] if own else ())]
        self._stamps = self._stamp_signs()
        self._commit = self._head()
        self.source = reader.read()

    def _head(self) -> str | None:
        return git(self._reader.root, "rev-parse", "--verify", "HEAD") if self._reader.root else None

    def _stamp_signs(self) -> list[tuple[int, int] | None]:
        statuses = (os.stat(path) if os.path.exists(path) else None for path in self._signs)
        return [status and (status.st_ctime_ns, status.st_size) for status in statuses]

    def touched(self) -> bool:
        """Whether HEAD or a subject file was touched since the last call. Cheap enough for every trial."""
        before, self._stamps = self._stamps, self._stamp_signs()
        return before != self._stamps

    def drift(self) -> SourceCheck:
        """How the source differs from what it was when the run began."""
        was, now = self.source, self._reader.read()
        if now.unknown and not was.unknown:
            return SourceCheck(replaced=f"it could not be compared again, as {now.unknown}")
        paths = was.files if was.unknown else was.files | now.files
        changed = {path for path in paths if was.files.get(path) != now.files.get(path)}
        if subjects := changed & self._subjects:
            return SourceCheck(replaced=f"a subject file changed ({self._listing(subjects)})")
        root = self._reader.root
        if changed and root and self._commit and (head := self._head()) != self._commit:
            try:
                names = git_names(root, "diff", "--name-only", "--no-renames", self._commit, "HEAD", "--")
            except GitFailed as error:
                return SourceCheck(replaced=f"another commit was checked out, and {error}")
            differing = tuple(f"{root / name}/" for name in names)  # One may be a submodule.
            if moved := {path for path in changed if f"{path}/".startswith(differing)}:
                why = f"the commit {str(head)[:12]} was checked out, which differs in {self._listing(moved)}"
                return SourceCheck(replaced=why)
        return SourceCheck(changed=self._listing(changed) if changed else None)

    def _listing(self, paths: set[str]) -> str:
        top = self._reader.root or self._reader.folder
        return listing((os.path.relpath(path, top) for path in sorted(paths)), 3)


def variable_hashes(fixture: Fixture) -> dict[str, str]:
    """A hash of each variable of `env_vars` that is set here, less any secret."""
    names = sorted({name for case in fixture.cases for name in fixture.declared_variables(case)})
    return {
        name: content_id(os.fsencode(f"{name}={part}"))
        for name in names
        if (value := os.environ.get(name)) and (part := hashable_part(name, value))
    }
