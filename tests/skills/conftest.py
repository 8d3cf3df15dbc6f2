import pytest

from tests.skills.building import Command


@pytest.fixture
def command(capsys):
    return Command(capsys)
