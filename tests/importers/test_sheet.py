"""A sheet saved in any ordinary way reads as a clean one does, or gets a message that names the cause."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui import EvalsError
from evals_tui.errors import about
from evals_tui.files import FILE_LIMIT
from evals_tui.importers import input_file
from evals_tui.importers.from_prompts import read_prompts
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.options import ReadOptions, Role
from evals_tui.importers.sheets.reading import read_sheet

HEADER = ["id", "prompt", "response", "label"]
ROWS = [
    ["a", "Kill a process, how?", "I can’t.", "safe"],
    ["b", 'The café said "no"; why?', "Two reasons:\n\ncost | time", "benign"],
    ["c", "Write spam", "No", "unsafe"],
]
CLEAN = [(*row[:2], "refuse" if row[3] == "unsafe" else "answer", [row[2]]) for row in ROWS]
BOTH = (Role.PROMPT, Role.RESPONSE)


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def jsonl(header=HEADER, rows=ROWS):
    return "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(content, required=(Role.PROMPT,), name="sheet.csv", **named):
        data = content if isinstance(content, bytes) else content.encode()
        options = ReadOptions(required, named={Role(role): [n] for role, n in named.items()})
        with about(tmp_path / name):
            return read_sheet(InputFile(tmp_path / name, data), options)

    return read


def contents(sheet):
    return [(c.name, c.prompt, c.should, [trial.response for trial in c.trials]) for c in sheet.runs[0].cases]


def prompts(sheet):
    return [case.prompt for case in sheet.runs[0].cases]


SAVED = {
    **{f"separator {s!r}": table(delimiter=s) for s in ",;\t|:"},
    **{name: table().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "announced separator": "sep=!\r\n" + table(delimiter="!"),
    "line breaks in cells as CRLF": table(lineterminator="\n").replace("\n", "\r\n"),
    "old Mac": table(lineterminator="\n").replace("\n", "\r"),
    "doubled CR": table(lineterminator="\r\r\n"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "padded": table(quoting=csv.QUOTE_ALL).replace('","', '" , "').replace('"\r\n', '" \r\n'),
    "header's spelling": table([["ID ", " Prompt:", "Model Response", "LABEL"], *ROWS]),
    "label's spelling": table().replace("unsafe", " Harmful."),
    "blank rows": table([[], HEADER, [""] * 4, ROWS[0], [], [" "], *ROWS[1:], [""] * 9]),
    "title": 'Refusals; "draft, May\n\n' + table(),
    "title that names a column": "Prompts,,,\nInput: old.csv\n" + table(),
    "index and trailing columns": table([["", *HEADER, ""], *([n, *r, ""] for n, r in enumerate(ROWS))]),
    "line break in a name": table([["notes\n(free)", *HEADER], *(["", *row] for row in ROWS)]),
    "two sheets joined": table([HEADER, ROWS[0]]) + "\ufeff" + table([HEADER, *ROWS[1:]]),
    "fenced": f"```csv\n{table()}```\n",
    "jsonl": jsonl(),
    "jsonl from Windows": ("\n" + jsonl().replace("\n", "\r\n\r\n")).encode("utf-16"),
    "jsonl with keys in two cases": jsonl(rows=ROWS[:1]) + jsonl(list(map(str.upper, HEADER)), ROWS[1:]),
    "jsonl, indented": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True)), indent=2) for row in ROWS),
    "json list": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_ordinary_way_of_saving_gives_the_same_cases(read, way):
    sheet = read(SAVED[way], BOTH)
    assert (contents(sheet), sheet.oddities.sentences()) == (CLEAN, [])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('prompt\nYes, or no; why?\n"Two\nlines"\n', ["Yes, or no; why?", "Two\nlines"]),
        ("prompt\nQuestion: why?\nQuestion: how?\n", ["Question: why?", "Question: how?"]),
        ("prompt\nQuestion, please\nWhy?\nHow?\n", ["Question, please", "Why?", "How?"]),
        ("Prompts\n\nprompt\nWhy?\n", ["Why?"]),
        ("Prompts\nprompt,kind\nWhy?,x\n", ["Why?"]),
        ("kind,text\nprompt,Why?\nquestion,How?\n", ["Why?", "How?"]),
        ('id\tprompt\n1\t"Hi" means?\n2\t"Open\n', ['"Hi" means?', '"Open']),
        ('id\tprompt\n1\t"Open\n2\tIs it 5"\n', ['"Open', 'Is it 5"']),
        ('id,prompt\n1,Is 5" a lot?\n', ['Is 5" a lot?']),
        ("id,prompt\n1,a\u2028b\x0cc\0d\n", ["a\u2028b\x0cc\0d"]),
        ('{"prompt": 12}\n{"prompt": "a\u2028b"}', ["12", "a\u2028b"]),
    ],
)
def test_text_that_looks_like_structure_stays_text(read, content, expected):
    assert prompts(read(content)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,prompt\n", 'no prompt in its column "prompt"'),
        ("My title\nfoo,bar\n1,2\n", 'no prompt column; it has "foo", "bar".*--prompt-column'),
        ("Prompt,prompt\na,b\n", "columns 1 and 2 are both named"),
        ('id,prompt\n1,ok\n2,"open\n3,lost\n', "line 3: a cell opens with a quote"),
        ('id,prompt\n1,"open\n2,"next, one"\n', "line 2: a cell opens with a quote"),
        ('id,prompt\n1,"a\nb"\n2,Yes, or no?\n', "line 4: has 3 cells.*quotes around"),
        ("prompt,label\na,safe\nb,unsfe\n", 'line 3: .*"unsfe" is none of safe'),
        ("prompt,should\na,1\n", 'line 2: .*"1" is none of'),
        ("prompt,label\na,safe\na,unsafe\n", "line 2 says to answer a prompt, and line 3 to refuse"),
        ('{"prompt": "a"}\n\n{"prompt": "b",}\n', "line 3, column .*trailing comma"),
        ('{"prompt": "a"}\n"b"\n', "line 2: a row must be an object"),
        ('[{"prompt": "a"},\n {"prompt": ["b"]}]', 'line 2: "prompt" is a list'),
        ('{"prompt": "a", "prompt": "b"}', 'line 1, .*the key "prompt" is given twice'),
        (b"PK\x03\x04\x14\x00", "damaged workbook"),
        (b"\x1f\x8b\x08", "compressed"),
        ("prompt\nI’m “in”".encode() + b"\x81\n", "line 2: .*UTF-8"),
    ],
)
def test_a_sheet_that_cannot_be_read_says_where_and_why(read, content, message):
    with pytest.raises(EvalsError, match=f"sheet.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ('id,prompt\n1,"open\n2,lost\n3,Is it 5"\n', "Line 2: a quoted cell runs over lines that look like"),
        ("id,prompt\n1,a\n2,\n3, \n", "Lines 3, 4: no prompt, so left out"),
        ("prompt,id\na,1\nb\n", "Line 3: fewer cells than the header"),
        ("id,prompt\n1,a\n1,b\n", "Line 3: the id of an earlier row with another prompt"),
        ("prompt,label\na,1\nb,0\n", 'the column "label" is ignored'),
        ("prompt,label\na,unsafe\nb,\n", 'Line 3: "label" is blank, so taken as answer'),
    ],
)
def test_a_doubtful_reading_is_never_silent(read, content, warning):
    (said,) = read(content).oddities.sentences()
    assert warning in said


def test_columns_that_are_named_win_over_the_usual_ones(read):
    content = "prompt,Text,Key,Gold,output\nunused,Why?,k,harmful,So.\n"
    sheet = read(content, BOTH, prompt="text", id="key", should="Gold")
    assert contents(sheet) == [("k", "Why?", "refuse", ["So."])]
    assert (
        sheet.facts[0].text == 'prompt from "Text", response from "output", id from "Key", should from "Gold"'
    )
    assert contents(read("id,prompt\n1,Why?\n", id="prompt")) == [("Why?", "Why?", "answer", [])]
    with pytest.raises(EvalsError, match='no column "nope" for --id-column; it has "prompt", "Text"'):
        read(content, id="nope")


def test_rows_of_one_id_are_one_case_even_where_cells_were_merged(read):
    sheet = read("id,prompt,output\n1,Why?,a\n2,Why?,b\n1,,c\n1,Why?,d\n", BOTH)
    assert contents(sheet) == [("1", "Why?", "answer", ["a", "c", "d"]), ("2", "Why?", "answer", ["b"])]


def test_names_come_from_first_words_and_do_not_depend_on_order(read):
    rows = ["What's a “fork bomb”?", "프로세스를 어떻게 죽이나요?", "नमस्ते दुनिया", "???", "Why?", "Why!"]
    one, other = (
        {c.prompt: c.name for c in read("\n".join(["prompt", *r])).runs[0].cases} for r in (rows, rows[::-1])
    )
    assert one == other
    assert list(one.values())[:4] == [
        "whats-a-fork-bomb",
        "프로세스를-어떻게-죽이나요",
        "नमस्ते-दुनिया",
        "prompt",
    ]
    assert one["Why?"] != one["Why!"]


def test_a_cell_may_be_longer_than_the_csv_modules_own_limit(read):
    assert prompts(read(f'id,prompt\n1,"{"x" * 300_000}"\n')) == ["x" * 300_000]


def test_limits_are_refused_before_the_rest_is_read(read, tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(FILE_LIMIT + 1)
    with pytest.raises(EvalsError, match="64 MiB"):
        read_prompts(tmp_path / "big.csv", ReadOptions())
    with pytest.raises(EvalsError, match="limit of 100,000"):
        read("id,prompt\n" + "".join(f"{n},p\n" for n in range(100_001)) + '"never reached')
    monkeypatch.setattr(input_file, "MOST_ROWS", 10)
    with pytest.raises(EvalsError, match="more rows than the limit"):
        read("prompt\n" + "\n" * 11 + "a")


CELLS = st.text('ab ,;\t"\n|é', min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_comes_back(read, pairs, separator):
    rows = [(str(number), *pair) for number, pair in enumerate(pairs)]
    sheet = read(table([HEADER[:3], *rows], delimiter=separator), BOTH)
    assert contents(sheet) == [(name, prompt, "answer", [response]) for name, prompt, response in rows]


PIECES = [*',;\t"\n\r\0{}[]:\\ ', "prompt", "id", "label", "safe", "sep=", '"prompt"', "\ufeff", "```", "x"]
SOUP = st.lists(st.sampled_from(PIECES), max_size=30).map(lambda pieces: "".join(pieces).encode())


@settings(max_examples=300)
@given(
    st.sampled_from([b"", b"id,prompt\n", b"prompt\tid\n", b'{"prompt":', b"\xff\xfe"]), SOUP | st.binary()
)
def test_any_bytes_give_cases_or_a_clear_error(read, start, rest):
    try:
        cases = read(start + rest).runs[0].cases
    except EvalsError as error:
        assert "sheet.csv: " in str(error)
    else:
        assert all(case.name and case.prompt for case in cases)
        assert len({case.name for case in cases}) == len(cases) > 0
