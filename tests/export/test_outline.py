"""Every kind of block, through every renderer."""

from html import unescape

import pytest
from markdown_it import MarkdownIt

from evals_tui.cli.summary import print_comparison
from evals_tui.export.markdown import markdown
from evals_tui.export.outline import Item, Line, Outline, Section, Span, Table, Verbatim
from evals_tui.export.pages import render
from evals_tui.export.plain_text import text_rows
from evals_tui.tui.documents.outline import outline_document

PLACES = "title about headline lead reason caveat warning section label fact name aside prompt case detail "
PLACES += "quote column cell diff"


def awkward(place):
    return f"{place}<img src=x>[/red]**b**|```\x1b[2J"


@pytest.fixture
def outline():
    said = {place: awkward(place) for place in PLACES.split()}
    item = Item(
        Span(said["name"], "case"),
        "FAIL",
        said["aside"],
        said["prompt"],
        [Line(said["detail"]), Verbatim(f"first\n\n# {said['quote']}")],
        cases={said["case"]: "open"},
    )
    blocks = [
        Line(Span(said["fact"], "strong"), label=said["label"]),
        item,
        item._replace(state=""),
        Table(("", said["column"]), [[Span("row"), Span(said["cell"], "bad")]]),
        Verbatim(f"+{said['diff']}\n", "diff"),
    ]
    return Outline(
        title=said["title"],
        about=Line(said["about"]),
        headline=Span(said["headline"], "bad"),
        lead=[Line(said["lead"])],
        reasons=[Line(said["reason"])],
        tally={"fixed": 1},
        caveat=said["caveat"],
        warnings=[said["warning"]],
        sections=[Section(said["section"], blocks)],
        footer=Line(),
    )


def assert_all_is_shown(text, but=()):
    assert "\x1b" not in text
    assert [p for p in PLACES.split() if p not in but and awkward(p).replace("\x1b", "␛") not in text] == []


def test_markdown_and_the_page_show_everything_as_text(outline):
    drawn = MarkdownIt("commonmark").enable("table").render(markdown(outline))
    for html in (drawn, render("outline.html", outline=outline, linked={})):
        assert "<img" not in html and html.count("<h1") == html.count("<table") == 1
        assert_all_is_shown(unescape(html))


def test_the_terminal_and_the_app_show_everything_as_text(outline, capsys):
    print_comparison(outline)
    assert_all_is_shown(capsys.readouterr().out, but=("title", "about", "reason"))
    pieces = (f"{block.label or ''}{block.styled(0, 1000, ())}" for block in outline_document(outline))
    assert_all_is_shown("\n".join(pieces), but=("title", "about"))


def test_a_long_list_is_cut_and_counted_and_keeps_what_stands_around_it():
    section = Section("", [Line("before"), *(Item(Span(f"c{n}")) for n in range(5)), Line("after")])
    rows = [str(Line(*spans)) for _, spans in text_rows(section.cut_to(2))]
    assert rows == ["before", "c0", "c1", "and 3 more", "after"]
    assert section.cut_to(5) == section.blocks


def test_labels_and_columns_line_up_and_a_long_label_leaves_room_for_its_text():
    table = Table(("", "n", "note"), [[Span("한글"), Span("10"), Span("x")]])
    blocks = [Line("1", label="A"), Line("2", label="Bcd"), Line("3", label="z" * 30), table]
    assert [(margin, str(Line(*spans))) for margin, spans in text_rows(blocks)] == [
        ("A:   ", "1"),
        ("Bcd: ", "2"),
        ("", f"{'z' * 30}: 3"),
        ("      ", " n  note"),
        ("한글  ", "10  x"),
    ]
