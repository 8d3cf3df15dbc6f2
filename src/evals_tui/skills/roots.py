"""The skills of a folder that a user asks to audit."""

import os
from collections.abc import Iterator
from pathlib import Path

from evals_tui.errors import EvalsError, cause_of
from evals_tui.skills.findings import Code, Finding
from evals_tui.skills.skills import SKILL_FILE, Skill, find_skills, is_there


class Root:
    """A folder that is itself a skill, and holds none, is a root of one."""

    def __init__(self, folder: Path) -> None:
        try:
            os.scandir(folder).close()
        except OSError as error:
            raise EvalsError(f"{folder}: can't be read as a folder of skills: {cause_of(error)}") from error
        self.path = Path(os.path.abspath(folder))
        self._folders = find_skills(self.path) or ([self.path] if is_there(self.path / SKILL_FILE) else [])

    def __iter__(self) -> Iterator[Skill]:
        """One at a time, so that only one skill's fixtures are in memory."""
        return map(Skill, self._folders)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """A mistyped root must not pass for a clean one."""
        detail = f"no folder directly in {self.path} has a {SKILL_FILE}"
        return () if self._folders else (Finding(Code.NO_SKILLS, detail),)
