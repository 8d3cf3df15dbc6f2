import pytest

from tests.audit.building import Command


@pytest.fixture
def command(capsys):
    return Command(capsys)
