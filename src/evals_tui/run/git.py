"""Ask git about the checkout that a folder is in."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from evals_tui.bundle.records.start import Repo
from evals_tui.errors import cause_of

# A hook that runs us sets these, and they may speak of another checkout, or of the commit to come.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitFailed(Exception):
    """The message says why."""


def repo_root(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if os.path.exists(place / ".git")), None)


def ask_git(folder: Path, *arguments: str, stdin: bytes = b"", codes: tuple[int, ...] = (0,)) -> str:
    # In containers, it is common for another user to own the checkout.
    settings = ["-c", "core.fsmonitor=false", "-c", f"safe.directory={repo_root(folder) or folder}"]
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *settings, *arguments],
            cwd=folder,
            input=stdin,
            capture_output=True,
            env={name: value for name, value in os.environ.items() if name not in _OF_THE_CALLER},
            start_new_session=True,  # Ctrl-C stops a run in order, and must not make git fail.
        )
    except OSError as error:
        raise GitFailed(f"git can't be run: {cause_of(error)}") from error
    if done.returncode not in codes:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
        raise GitFailed(f"git failed: {said or f'exit code {done.returncode}'}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def git(folder: Path, *arguments: str) -> str | None:
    """What git prints; None if there is no git, or it fails."""
    try:
        return ask_git(folder, *arguments)
    except GitFailed:
        return None


def git_names(root: Path, command: str, *arguments: str) -> set[str]:
    return set(filter(None, ask_git(root, command, "-z", *arguments).split("\0")))


def ignored(root: Path, names: Iterable[str]) -> set[str]:
    """Those that git is told to ignore. It gives up (128) at a path in a submodule or behind a link."""
    listed = b"".join(os.fsencode(name) + b"\0" for name in names)
    printed = listed and ask_git(root, "check-ignore", "-z", "--stdin", stdin=listed, codes=(0, 1, 128))
    return set(filter(None, str(printed or "").split("\0")))


def describe_repo(folder: Path) -> Repo:
    status = repo_root(folder) and git(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=no")
    if not status:
        return Repo()
    lines = status.encode(errors="backslashreplace").decode().splitlines()
    facts = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    sha, ref = (None if facts[key].startswith("(") else facts[key] for key in ("branch.oid", "branch.head"))
    return Repo(sha=sha, ref=ref, dirty=len(facts) < len(lines))
