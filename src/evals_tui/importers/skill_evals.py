"""Read skill-creator's `evals.json`: prompts, with what a person should find in each response."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from evals_tui.errors import EvalsError, about
from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Fact, Imported, ImportedCase, ImportedRun, Oddities
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.naming import CaseKey, case_names
from evals_tui.importers.options import ReadOptions
from evals_tui.importers.sheets.columns import quoted
from evals_tui.importers.sheets.jsonl import SHEET_JSON
from evals_tui.importers.sheets.rows import as_text
from evals_tui.responses.transcripts.values import at, first, word
from evals_tui.safe_text import storable, tidy
from evals_tui.zips import ZIP_MARK

_POINTS = ("expected_output", "expectations", "assertions")
_TAKEN = ("id", "name", "eval_name", "prompt", "files", *_POINTS)


def read_skill_evals(file: InputFile, options: ReadOptions) -> Imported | None:
    """None if the file is not such an `evals.json`."""
    document = None
    with suppress(EvalsError):
        if not file.data.startswith(ZIP_MARK) and '"evals"' in file.text:
            document = SHEET_JSON.parse(file.text)
    if not isinstance(evals := at(document, "evals"), list):
        return None
    if options.refuse_when:
        raise EvalsError("is a skill's evals.json, which has no columns for --refuse-when")
    imported = _read(file.path, evals, options.should or Should.ANSWER)
    imported.skill = storable(word(document, "skill_name")).strip() or None
    imported.facts += file.facts
    return imported


def _read(path: Path, evals: list[Any], should: Should) -> Imported:
    oddities, cases, asked = Oddities("eval"), [], []
    for number, entry in enumerate(evals, 1):
        if not (prompt := tidy(storable(word(entry, "prompt")))):
            oddities.add("no prompt, so left out", number)
            continue
        points = [point for key in _POINTS for point in map(_point, _listed(entry.get(key))) if point]
        with about(oddities.place(number)):
            files = dict(_file(name, path) for name in _listed(entry.get("files")))
        cases.append(ImportedCase("", prompt, should, number, rubric=points, always=True, files=files))
        asked.append(CaseKey(storable(as_text(first(entry, "name", "eval_name", "id")) or ""), prompt))
    if not cases:
        raise EvalsError('has no prompt in its "evals"')
    for case, name in zip(cases, case_names(asked), strict=True):
        case.name = name
    facts = [Fact("Format", "skill-creator's evals; a person judges each response by its expectations")]
    keys = dict.fromkeys(key for entry in evals if isinstance(entry, dict) for key in entry)
    if others := [key for key in keys if key not in _TAKEN]:
        facts.append(Fact("Left out", quoted(others)))
    return Imported(path, [ImportedRun(cases)], oddities, facts)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _point(value: object) -> str:
    """An assertion may be an object, with its words under one of several keys."""
    said = first(value, "text", "description", "assertion") if isinstance(value, dict) else value
    return storable(text if (text := as_text(said)) else str(value or "")).strip()


def _file(name: object, evals: Path) -> tuple[str, Path]:
    """Paths start at the skill's folder, which holds `evals/`; some people start them beside the file."""
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise EvalsError('"files" must be a list of paths')
    inside, beside = PurePosixPath(name.replace("\\", "/")), Path(os.path.realpath(evals)).parent
    skill = beside.parent if beside.name == "evals" else beside
    for folder in (skill, beside):
        if os.path.exists(found := os.path.realpath(folder / inside)):
            if inside.is_absolute() or ".." in inside.parts or skill not in Path(found).parents:
                raise EvalsError(f"the file {quoted([name])} must be a plain path inside {skill}")
            return str(inside), Path(found)
    raise EvalsError(f"the file {quoted([name])} is not in {skill}")
