"""Make sure that an earlier file at --output is never taken for this run's report."""

import os
import re

from evals_tui.errors import EvalsError, cause_of

_LOOKED_AT = 1 << 16


def discard_earlier_report(output: str | None, *, only_a_report: bool = False) -> None:
    """Called before anything slow, so that it has happened even if the run is killed at once."""
    if not output or not os.path.isfile(output):
        return
    try:
        with open(output, "rb") as file:
            head = file.read(_LOOKED_AT).replace(b"\0", b"")
        is_report = b"evals_tui.report." in head[:200] or b'"readiness"' in head
        if not is_report and only_a_report:
            return
        if not is_report and (
            b'"expected"' in head or re.search(rb'evals_tui\.bundle|^\{"id":"\w{32}"', head)
        ):
            raise EvalsError(f"{output}: is a fixture or part of a bundle; give --output another path")
        try:
            os.unlink(os.path.realpath(output))
        except PermissionError:
            os.truncate(output, 0)
    except OSError as error:
        raise EvalsError(f"{output}: can't be replaced: {cause_of(error)}") from error
