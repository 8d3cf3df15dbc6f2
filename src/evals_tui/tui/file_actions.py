"""What the main screen does with files: export the run, edit a source, and keep a regression."""

import os
from pathlib import Path

from textual.widget import Widget

from evals_tui.errors import EvalsError
from evals_tui.export.archive import HoldsSecrets
from evals_tui.export.exporting import export
from evals_tui.skills.regressions.retain import Added, add_regression
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.external_editor import edit_file
from evals_tui.tui.run_controls import fixture_to_use
from evals_tui.tui.screens.dialogs import Ask, Choose
from evals_tui.tui.session import Session

_FORMATS = {
    "h": ("html", "HTML: one page to read and share"),
    "z": ("zip", "Zip: the whole bundle, with checksums"),
    "m": ("md", "Markdown: for a pull request"),
    "c": ("csv", "CSV: a row for each response"),
    "j": ("jsonl", "JSONL: the same, for scripts"),
    "u": ("xml", "JUnit XML: for CI"),
}


def ask_to_export(host: Widget, session: Session) -> None:
    skill = "".join(c if c.isalnum() else "-" for c in session.snapshot.score.run.start.skill)[:40]

    def ask_where(key: str | None) -> None:
        if key:
            ending, _ = _FORMATS[key]
            question = Ask(
                "Export to", f"A relative path starts in {os.getcwd()}", f"{skill}-evidence.{ending}"
            )
            host.app.push_screen(question, lambda path: _export(host, session, path, ending))

    choices = {key: about for key, (_, about) in _FORMATS.items()}
    host.app.push_screen(
        Choose("Export", "The run that is shown, with today's verdicts.", choices), ask_where
    )


def _export(host: Widget, session: Session, typed: str | None, ending: str) -> None:
    if not typed or not typed.strip():
        return
    path = Path(os.path.abspath(os.path.expanduser(typed.strip())))

    def start(*, allow_secrets: bool = False) -> None:
        def write() -> None:
            session.require_saved()
            export(session.workspace, path, run=session.run_id, format=ending, allow_secrets=allow_secrets)

        in_background(host, write, lambda _: tell(host, f"Exported to {path}"), failed=failed)

    def failed(error: EvalsError) -> None:
        if isinstance(error, HoldsSecrets):
            question = Choose("Export the secrets too?", str(error), {"y": "write the zip with them"})
            question.then(host.app, lambda: start(allow_secrets=True))
        else:
            tell(host, str(error), error=True)

    if os.path.lexists(path):
        Choose("Replace it?", f"{path} is there already.", {"y": "replace"}).then(host.app, start)
    else:
        start()


def ask_to_edit(host: Widget, session: Session) -> None:
    if not (path := fixture_to_use(host, session)):
        return
    names = [path.name, *session.snapshot.score.run.fixture.subject_files][:9]

    def edit(key: str | None) -> None:
        if key:
            edit_file(host, path.parent / names[int(key) - 1])
            session.check_source()

    # It asks even about one file: under Caps Lock, `e` and a note would go into the fixture.
    choices = {str(number): name for number, name in enumerate(names, 1)}
    host.app.push_screen(Choose("Edit", "The fixture, or a file that it tests.", choices), edit)


def keep_as_regression(host: Widget, session: Session, case: str | None) -> None:
    if not case:
        tell(host, "Choose a rejected response first.")
    elif path := fixture_to_use(host, session):

        def retain() -> Added:
            session.require_saved()
            return add_regression(path, session.workspace.score(session.run_id), case)

        def retained(added: Added) -> None:
            tell(host, f"{'Kept' if added.new else 'Already kept'} as {added.regression_id} in {added.path}")

        in_background(host, retain, retained)
