import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from evals_tui.safe_text import one_line, visible

AWKWARD = st.text(st.characters(categories=["Cc", "Cs", "Zl", "Zp", "Lo"]))


@given(AWKWARD)
def test_no_control_character_gets_through(text):
    assert not {unicodedata.category(char) for char in one_line(text)} & {"Cc", "Cs", "Zl", "Zp"}


def test_controls_are_drawn_and_text_stays():
    assert visible("\x1b[2J\x9b\u202e\t결과 [/INST]\r\n") == "␛[2J\\x9b\\u202e\t결과 [/INST]\n"
    assert one_line("one\ntwo three", 8) == "one↵two…"
