"""Write a run or a comparison in the format that a file's name asks for."""

import os
from collections.abc import Callable
from pathlib import Path

from evals_tui.bundle.inventory import record_folders
from evals_tui.bundle.layout import SUGGESTIONS, Bundle, is_bundle
from evals_tui.errors import EvalsError
from evals_tui.export.archive import write_zip
from evals_tui.export.comparison_outline import Compared, comparison_outline
from evals_tui.export.junit import junit_xml
from evals_tui.export.markdown import markdown
from evals_tui.export.outline import Medium
from evals_tui.export.pages import render
from evals_tui.export.response_rows import responses_csv, responses_jsonl
from evals_tui.export.run_html import run_page
from evals_tui.export.run_outline import run_outline
from evals_tui.files import replacing, write_file
from evals_tui.responses.prompts import title_of
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.workspace import Workspace

_TEXTS: dict[str, Callable[[ReportedRun], str]] = {
    "html": run_page,
    "md": lambda exported: markdown(run_outline(exported, Medium.MARKDOWN)),
    "csv": responses_csv,
    "jsonl": responses_jsonl,
    "xml": junit_xml,
}
FORMATS: tuple[str, ...] = ("zip", *_TEXTS)
_COMPARISONS: dict[str, Callable[[Compared], str]] = {
    "md": lambda compared: markdown(comparison_outline(compared, Medium.MARKDOWN)),
    "html": lambda compared: render(
        "comparison.html",
        outline=comparison_outline(compared, Medium.PAGE),
        compared=compared,
        linked={
            case.case: title_of(compared.cases["After"][case.case])
            for cases in compared.report.groups().values()
            for case in cases
        },
    ),
    "json": lambda compared: compared.report.to_json(),
}
_ALSO_CALLED = {"htm": "html", "markdown": "md", "ndjson": "jsonl", "junit": "xml"}


def export(
    workspace: Workspace,
    output: Path,
    *,
    run: str | None = None,
    format: str | None = None,
    allow_secrets: bool = False,
) -> ReportedRun:
    """The file appears only once it is whole. Any thread may call this, during a run too."""
    chosen = format_of(output, format)
    if chosen not in FORMATS:
        asked = f'there is no format "{format}"' if format else f"{output}: its extension names no format"
        raise EvalsError(f"{asked}; the formats are {', '.join(FORMATS)}")
    check_output(output, workspace)
    exported = ReportedRun.of(workspace, run)
    if chosen == "zip":
        with replacing(output) as file:
            write_zip(exported, file, allow_secrets=allow_secrets)
    else:
        write_file(output, _TEXTS[chosen](exported))
    return exported


def writer_for(output: Path) -> Callable[[Compared], str]:
    """What turns a comparison into the text of this file."""
    if (chosen := format_of(output)) not in _COMPARISONS:
        raise EvalsError(f"{output}: a comparison is written as .md, .html or .json")
    return _COMPARISONS[chosen]


def format_of(output: Path, format: str | None = None) -> str:
    name = (format or output.suffix).lower().lstrip(".")
    return _ALSO_CALLED.get(name, name)


def check_output(output: Path, workspace: Workspace) -> None:
    """Refuse a path at which a file would replace the fixture, or damage a bundle."""
    if "\0" in str(output):
        raise EvalsError(f"{output}: is not a usable path")
    target = Path(os.path.realpath(output))
    if workspace.fixture_path and target == Path(os.path.realpath(workspace.fixture_path)):
        raise EvalsError(f"{output}: is the fixture; choose another path")
    for bundle in (workspace.bundle, *map(Bundle, filter(is_bundle, target.parents))):
        places = [bundle.manifest, bundle.runs, bundle.reviews, bundle.blobs, bundle.root / SUGGESTIONS]
        places += (file for folder in record_folders(bundle) for file in folder.glob("*.jsonl"))
        if any(target.is_relative_to(os.path.realpath(place)) for place in places):
            raise EvalsError(f"{output}: is among the records of a bundle; choose another path")
