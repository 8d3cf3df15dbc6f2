import os

import pytest

from evals_tui.errors import EvalsError
from evals_tui.files import decode, decode_any, replacing, write_file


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


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("word", ["piñata", "Não", "£5", "I’m", "20°C", "Größe", "a — b", "€5", "naïve"])
def test_an_english_text_with_one_other_character_is_read(word, encoding):
    text = "A plain line of English.\n" * 20 + f"Why {word}?\n"
    assert decode_any(text.encode(encoding))[0] == text


def test_json_is_never_guessed_at():
    with pytest.raises(EvalsError, match="line 1"):
        decode(b'"caf\xe9"')


def test_damaged_utf_8_is_not_taken_for_a_code_page():
    data = "I can’t.\nI won’t.\n안녕".encode()
    with pytest.raises(EvalsError, match="line 3: the text is not UTF-8"):
        decode_any(data + b"\x92s\n")
    assert decode_any(data[:-1])[0] == "I can’t.\nI won’t.\n안\ufffd"
