"""Run cases once each, and look at what became of them and of their processes."""

import os
from pathlib import Path

from tests.support import by_name


def run_once(project, *cases, **keys):
    """The report of each case, by name."""
    return by_name(project.write(*cases, **{"trials": 1, **keys}).run())


def processes_in(folder):
    """The live processes whose working folder is this one, as a trial's and its supervisor's is."""
    found = []
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            if Path(os.readlink(f"/proc/{entry}/cwd")) == folder.resolve():
                found.append(int(entry))
        except OSError:
            continue
    return found
