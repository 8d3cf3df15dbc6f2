import os

import pytest

from evals_tui.errors import EvalsError
from evals_tui.files import decode, replacing, write_file


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    write_file(tmp_path / "file", "old")
    with pytest.raises(EvalsError, match="no space left"), replacing(tmp_path / "file") as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_a_link_and_the_mode(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    write_file(tmp_path / "link", "new")
    assert (tmp_path / "file").read_text() == "new"
    assert os.stat(tmp_path / "file").st_mode & 0o777 == 0o600


def test_other_encodings_are_read_only_when_asked_for():
    assert decode(b"caf\xe9", "cp1252") == "café"
    with pytest.raises(EvalsError, match="line 1"):
        decode(b"caf\xe9")
