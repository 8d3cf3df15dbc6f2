import json

import pytest

from evals_tui.cli.main import main


@pytest.fixture
def command(project, capsys):
    """Run a command on the project's fixture with --json: its exit code, and its report or its error."""

    def call(name, *arguments):
        code = main([name, str(project.path), "--json", *map(str, arguments)])
        shown = capsys.readouterr()
        return code, json.loads(shown.out) if shown.out else shown.err

    return call
