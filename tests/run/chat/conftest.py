import socket

import pytest

from evals_tui.run.chat.faults import Retries
from tests.run.chat.mock_endpoint import mock_endpoint


@pytest.fixture
def server():
    with mock_endpoint() as server:
        yield server


@pytest.fixture
def deaf_url():
    """A port that the test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def waits(monkeypatch):
    """The pauses before further tries, which are noted and not made."""
    noted, next_pause = [], Retries.next_pause

    def note(*arguments):
        if (pause := next_pause(*arguments)) is None:
            return None
        noted.append(pause)
        return 0

    monkeypatch.setattr(Retries, "next_pause", note)
    return noted
