"""The viewer loses no text and never gets stuck, whatever the document."""

from hypothesis import example, given
from hypothesis import strategies as st

from evals_tui.tui.widgets.blocks import Block

LINES = st.lists(st.sampled_from([0, 1, 5, 4095, 4096, 4097, 8192, 9000]), min_size=1, max_size=5)


@given(LINES)
@example([4096, 0, 4096])
def test_the_pieces_of_a_block_cover_it_once_from_either_direction(lengths):
    text = "\n".join("x" * length for length in lengths)
    block = Block(text)
    pieces = [block.piece_at(0)]
    while (end := pieces[-1][1]) < len(text):
        pieces.append(block.piece_at(end + (text[end] == "\n")))
        assert pieces[-1][0] == end + (text[end] == "\n")
        assert block.piece_at(pieces[-1][0] - 1) == pieces[-2]
    assert "".join(text[start:end] for start, end in pieces) == text.replace("\n", "")


def test_a_colour_carries_over_a_line_end():
    block = Block("\x1b[32mone\ntwo\x1b[0m\nthree")
    coloured = [bool(block.styled(*block.piece_at(at), []).spans) for at in (0, 9, 17)]
    assert coloured == [True, True, False]
