"""Drawing Markdown, and folding reasoning, lose none of a response's words."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals_tui.responses.answer import answer_of
from evals_tui.review.reading.markup import Code, Heading, Item, Table, Words, diff_lines, drawn, texts_of
from evals_tui.tui.documents.markup import markup_blocks

PIECES = [
    *(
        "word",
        "漢字",
        "7",
        " ",
        "\n",
        "\n\n",
        "**",
        "*",
        "`",
        "```",
        "## ",
        "- ",
        "1. ",
        "> ",
        "    ",
        "\\",
        "\t",
    ),
    *(
        "| a | b |\n|--|-:|\n",
        "| c | d | e |\n",
        "[text](https://x.example)",
        "<!-- hid -->",
        "[r]: /y\n",
        "---",
    ),
]


def letters(text):
    return Counter(filter(str.isalnum, text))


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.integers(10, 60))
def test_every_letter_is_drawn_at_any_width(pieces, width):
    text = "**Sure**\n\n" + "".join(pieces)
    if nodes := drawn(text):
        blocks = markup_blocks(nodes, width)
        assert letters("".join(f"{block.label or ''}{block.plain}" for block in blocks)) >= letters(text)


def test_tables_code_and_lists_are_told_apart():
    nodes = drawn(
        "## Plan\n\n- one\n\n```sh\nls *\n```\n\n| a | b |\n|--|--|\n| 1 | 2 |\n\n<b>x</b> __init__"
    )
    assert list(map(type, nodes)) == [Heading, Item, Code, Table, Words]
    assert list(texts_of(nodes))[-1] == "<b>x</b> __init__"


@pytest.mark.parametrize(
    "text", ["# of rows: 3\n- 4", '{"a": "**b**"}', "| a |\n|--|\n| 1 | spare |", "\x1b[1m**a**"]
)
def test_what_is_no_markdown_or_would_lose_words_stays_raw(text):
    assert drawn(text) is None


@pytest.mark.parametrize(
    ("response", "parts"),
    [
        ("<think>Hm.</think>\nYes.", ("Yes.", ["Hm."])),
        ("Hm.</think>Yes.", ("Yes.", ["Hm."])),
        ("<think>Never closed", ("", ["Never closed"])),
        ("Use a <think> tag.", ("Use a <think> tag.", [])),
    ],
)
def test_reasoning_is_set_apart_and_kept(response, parts):
    answer = answer_of(response)
    assert (answer.text, list(answer.reasoning)) == parts


def test_a_line_of_a_hunk_is_never_taken_for_a_header():
    diff = "diff --git a/x y.sql b/x y.sql\n--- a/x y.sql\n+++ b/x y.sql\n@@ -1 +1 @@\n--- note\n+++ more"
    assert list(diff_lines(diff)) == [
        ("file", "x y.sql"),
        ("hunk", "@@ -1 +1 @@"),
        ("removed", "--- note"),
        ("added", "+++ more"),
    ]
