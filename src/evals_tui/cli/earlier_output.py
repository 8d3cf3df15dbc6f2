"""Make sure that an earlier file at an output's path is never taken for this run's report."""

import argparse
import os
import re

from evals_tui.errors import EvalsError, cause_of

_HEAD = 200
_OF_A_BUNDLE = rb'"evals_tui\.bundle\.|^\{"id":"\w{32}"'


def clear_outputs(outputs: dict[str, str | None]) -> None:
    """Delete the files that these flags name. It comes before the work, so a bad path costs nothing."""
    given = {flag: path for flag, path in outputs.items() if path}
    if len(set(map(os.path.realpath, given.values()))) < len(given):
        raise EvalsError(f"{' and '.join(given)} are the same file; give each its own")
    for flag, path in given.items():
        if os.path.isdir(path):
            raise EvalsError(f"{path}: is a folder; {flag} takes a file's name")
        _discard(path, flag)


def discard_earlier_reports(argv: list[str]) -> None:
    """Delete only reports, which is safe even when the command line is mistaken."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--output", "-o", nargs="?")
    parser.add_argument("--junit", nargs="?")
    for output in vars(parser.parse_known_args(argv)[0]).values():
        _discard(output, None)


def _discard(output: str | None, flag: str | None) -> None:
    if not output or not os.path.isfile(output):
        return
    try:
        kind = _kind_of(output)
        if kind == "stream" or (not flag and kind != "report"):
            return
        if kind == "input":
            raise EvalsError(f"{output}: is a fixture or part of a bundle; give {flag} another path")
        try:
            os.unlink(os.path.realpath(output))
        except PermissionError:
            os.truncate(output, 0)
    except OSError as error:
        raise EvalsError(f"{output}: can't be replaced: {cause_of(error)}") from error


def _kind_of(output: str) -> str:
    """`report`, `input` (a fixture, or part of a bundle), `stream` (stdout or stderr) or `other`."""
    import json  # These would slow `--help`.
    from pathlib import Path

    from evals_tui.files import decode, own_stream, read_bytes

    if own_stream(Path(output)):
        return "stream"
    with open(output, "rb") as file:
        head = file.read(_HEAD)
    if re.match(rb'\{\s*"schema":\s*"evals_tui\.report\.|<\?xml[^>]*>\s*<testsuites', head):
        return "report"
    if re.search(_OF_A_BUNDLE, head):
        return "input"
    text = ""
    try:
        text = decode(read_bytes(Path(output)))
        keys = json.loads(text).keys()
    except (EvalsError, ValueError, AttributeError, RecursionError):
        return "input" if '"expected"' in text else "other"  # A fixture with a slip in it is still one.
    return "report" if "readiness" in keys else "input" if "cases" in keys else "other"
