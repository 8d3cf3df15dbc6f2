"""A trial's own folder, and what the trial added, changed and deleted in it."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.records.trial import Blobs, Change, Changes, FileChange, Output, by_product_glob
from evals_tui.fixture.paths import Glob, entries, walk
from evals_tui.fixture.trial_setup import TrialSetup
from evals_tui.masking import ENV_FILE, SHAPES, Masker
from evals_tui.run.artifacts import feed_file
from evals_tui.run.capture import KEPT, Capture
from evals_tui.run.checks import Checks
from evals_tui.run.line_diff import LineDiffer
from evals_tui.run.scratch import copy_into
from evals_tui.wording import listing

MOST_LISTED = 1000
# Even `git status` rewrites some of these. A commit still shows, as a change of a branch.
_GIT_BOOKKEEPING = re.compile(r"(?:^|/)\.git/(?:index|objects|logs)(?:/|$)")
_NEVER_GIVEN = frozenset({".git", "__pycache__"})


class _State(NamedTuple):
    mode: int
    content: str
    """A file's hash, or where a link leads."""


def _state(path: Path) -> _State:
    mode = 0
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            return _State(stat.S_IFLNK, os.readlink(path))
        if stat.S_ISREG(mode):
            with open(path, "rb") as file:
                return _State(mode, hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return _State(mode, "unreadable")
    return _State(mode, "")


def _storable(path: str, state: _State) -> object:
    """No hash of a password is stored, as it could be guessed from it. A `.env` counts as it is masked."""
    is_env_file = re.fullmatch(ENV_FILE, os.path.basename(path))
    if not (is_env_file and stat.S_ISREG(state.mode) and os.access(path, os.R_OK)):
        return state.content
    feed_file(Path(path), masked := Capture(SHAPES))
    masked.finish()
    return masked.sha256, masked.real_secrets


def _differences(before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[FileChange]:
    for path in sorted(before.keys() | after.keys()):
        if path not in before:
            yield FileChange(path=path, change=Change.ADDED)
        elif before[path] != after.get(path):
            yield FileChange(path=path, change=Change.CHANGED if path in after else Change.DELETED)


class WorkingFolder:
    """A fresh copy of the template for one trial, which remembers how its files began."""

    def __init__(
        self,
        holder: Path,
        setup: TrialSetup,
        home: Path,
        globs: Sequence[str],
        is_evidence: Callable[[Path], bool],
    ) -> None:
        """`home` is the fixture's folder, and `globs` are those that must stay unchanged."""
        self.path = holder / "work"
        self.real_secrets = 0
        """After `changes`: how many the trial wrote into its files."""
        self._is_evidence = is_evidence
        self._ignored = list(map(Glob, setup.ignore))
        copies = [*([(".", setup.template)] if setup.template else ()), *setup.placed.items()]
        self._copies = [(place, Path(os.path.realpath(home / path))) for place, path in copies]
        self.path.mkdir()
        for place, source in self._copies:
            copy_into(self.path, place, source, is_evidence)
        self._before = self._files()
        self._guarded = {pattern: self._covered(pattern) for pattern in globs}

    def _origin(self, name: str) -> Path:
        """The file that this one was copied from."""
        for place, source in reversed(self._copies):
            if place == "." or f"{name}/".startswith(f"{place}/"):
                origin: Path = source / (name if place == "." else name[len(place) + 1 :])
                if os.path.lexists(origin):
                    return origin
        return self.path / name

    def given(self, left_out: Set[str]) -> dict[str, object]:
        """The mode and content of each file that the trial began with, less the real paths `left_out`.

        Ask before the trial runs. A link counts as the file, or the outside folder, that it leads to.
        """
        found: dict[str, object] = {}
        for name, state in self._before.items():
            if not _NEVER_GIVEN.isdisjoint(name.split("/")):
                continue
            path = str(self._origin(name))
            if stat.S_ISLNK(state.mode) and os.path.isfile(path):
                state = _state(Path(path := os.path.realpath(path)))
            elif stat.S_ISLNK(state.mode):
                state = _state(Path(path))  # The copy's own link may hold a path of this machine.
                found |= self._behind(name, left_out)
            if path not in left_out:
                found[name] = _git_mode(state), _storable(path, state)
        return found

    def _behind(self, link: str, left_out: Set[str]) -> dict[str, object]:
        """The files of a folder outside that a link leads to, less installed packages, which are many."""

        def counts(folder: Path) -> bool:
            installed = folder.name == "node_modules" or os.path.exists(folder / "pyvenv.cfg")
            return not (installed or folder.name in _NEVER_GIVEN or self._is_evidence(folder))

        top = Path(os.path.realpath(self.path / link))
        if top.is_relative_to(self.path) or self.path.is_relative_to(top) or not counts(top):
            return {}
        names = walk(top, lambda _, entry: not entry.is_symlink() and counts(Path(entry)))
        states = {name: _state(top / name) for name in names if str(top / name) not in left_out}
        return {f"{link}/{name}": _storable(str(top / name), s) for name, s in states.items() if s.content}

    def _files(self) -> dict[str, _State]:
        paths = () if self.path.is_symlink() else entries(self.path)
        states = {path: _state(self.path / path) for path in paths if not _GIT_BOOKKEEPING.search(path)}
        return {path: state for path, state in states.items() if not stat.S_ISDIR(state.mode)}

    def _covered(self, pattern: str) -> dict[str, object]:
        """Folders count too, and a link counts together with what it leads to."""

        def was_there(link: str) -> bool:
            return self._before.get(link) == _state(self.path / link)

        def states(path: Path) -> object:
            return _state(path), path.is_symlink() and _state(Path(os.path.realpath(path)))

        paths = Glob(pattern).covered(self.path, was_there)
        return {
            p: states(self.path / p) for p in paths if ".git" in pattern or not _GIT_BOOKKEEPING.search(p)
        }

    def check_unchanged(self, checks: Checks) -> None:
        for pattern, before in self._guarded.items():
            found = [f"{each.change} {each.path}" for each in _differences(before, self._covered(pattern))]
            checks.expect(not found, f"{pattern} to be unchanged", f"the trial {listing(found, 5)}")

    def changes(
        self, masker: Masker, digest: Callable[[Capture], str], blobs: Blobs
    ) -> tuple[Changes, str, str]:
        """The record, which is bounded; a hash of every change; and one that leaves out by-products."""
        after, identity, core, diff = self._files(), hashlib.sha256(), hashlib.sha256(), Capture(masker)
        changed = _differences(self._before, after)
        found = [each for each in changed if not any(glob.covers(each.path) for glob in self._ignored)]
        listed: list[FileChange] = []
        differ = LineDiffer()
        for each in found:
            path, was, now = masker.text(each.path), self._before.get(each.path), after.get(each.path)
            old = self._original(each.path, was, masker)
            new = _content(self.path / each.path, now, masker)
            # Of a mode, only what git keeps: the rest depends on the machine's umask.
            facts = [path, _git_mode(was), _git_mode(now), old and digest(old), new and digest(new)]
            for hashed in (identity,) if by_product_glob(path) else (identity, core):
                hashed.update(json.dumps(facts).encode())
            self.real_secrets += max(new.real_secrets - (old.real_secrets if old else 0), 0) if new else 0
            if len(listed) < MOST_LISTED:
                listed.append(FileChange(path=path, change=each.change))
                parts = _file_diff(path, was, now, old, new, differ if diff.size < KEPT else None)
                diff.feed("".join(parts).encode())
        if unlisted := len(found) - len(listed):
            diff.feed(f"[... {unlisted:,} more files are not shown ...]\n".encode())
        diff.finish()
        output = Output.of(diff.kept, blobs, cut=diff.cut or bool(unlisted))
        changes = Changes(files=tuple(listed), unlisted=unlisted, diff=output)
        return changes, identity.hexdigest(), core.hexdigest()

    def _original(self, path: str, was: _State | None, masker: Masker) -> Capture | None:
        """None if the template no longer has what was copied."""
        source = self._origin(path)
        if was and stat.S_ISREG(was.mode) and _state(source).content != was.content:
            return None
        return _content(source, was, masker)


def _content(path: Path, state: _State | None, masker: Masker) -> Capture | None:
    """Empty where there is no file; None if it can't be read."""
    content = Capture(masker)
    if state and stat.S_ISLNK(state.mode):
        content.feed(os.fsencode(state.content))
    elif state and not stat.S_ISREG(state.mode):
        return None
    elif state:
        try:
            feed_file(path, content)
        except OSError:
            return None
    content.finish()
    return content


def _git_mode(state: _State | None) -> int | None:
    if state and stat.S_ISREG(state.mode):
        return stat.S_IFREG | (0o755 if state.mode & stat.S_IXUSR else 0o644)
    return stat.S_IFMT(state.mode) if state else None


def _file_diff(
    path: str,
    was: _State | None,
    now: _State | None,
    old: Capture | None,
    new: Capture | None,
    differ: LineDiffer | None,
) -> Iterator[str]:
    """Without a differ the file is only listed."""
    a, b = (name if name.isprintable() else json.dumps(name) for name in (f"a/{path}", f"b/{path}"))
    yield f"diff --git {a} {b}\n"
    if not was or not now:
        yield f"{'deleted' if was else 'new'} file mode {_git_mode(was or now):o}\n"
    elif was.mode != now.mode:
        yield f"old mode {was.mode:o}\nnew mode {now.mode:o}\n"
    if was and now and was.content == now.content:
        return
    if not old or not new:
        yield "[The content can't be read.]\n"
    elif old.cut or new.cut or b"\0" in old.kept or b"\0" in new.kept:
        why = f"over {KEPT >> 20} MiB" if old.cut or new.cut else "binary"
        yield f"[The content is {why}: {old.size:,} bytes before, and {new.size:,} after.]\n"
    elif not differ:
        yield f"[Not shown, as the trial's diff is over {KEPT >> 20} MiB.]\n"
    elif old.kept != new.kept:
        yield f"--- {a if was else os.devnull}\n+++ {b if now else os.devnull}\n"
        yield from differ.hunks(old.kept, new.kept)
    elif was and now:
        yield "[Only masked text differs.]\n"
