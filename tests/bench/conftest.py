import json

import pytest

from evals_tui.cli.main import main
from tests.run.chat.conftest import deaf_url, server, waits  # noqa: F401


@pytest.fixture
def bench(project, capsys):
    """Run `try` or `explain` with --json: its exit code, and its result or its error."""

    def call(name, *arguments, path=None):
        code = main([name, str(path or project.path), "--json", *map(str, arguments)])
        shown = capsys.readouterr()
        return code, json.loads(shown.out) if shown.out else shown.err

    return call
