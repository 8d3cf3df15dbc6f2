import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals_tui.cli.main import main
from evals_tui.run.capture import Capture
from evals_tui.run.masking import Masker
from tests.support import case

SECRET = 'orchid"/é-walrus'
BLOCK = 1 << 18
# Put together here, so that no scanner takes this file for a leak.
KEY_MARK = "-----{} RSA PRIVATE" + " KEY-----"


def captured(masker, data, step, needles=()):
    capture = Capture(masker, needles)
    for at in range(0, len(data), step):
        capture.feed(data[at : at + step])
    capture.finish()
    return capture


@pytest.mark.parametrize(
    "name",
    [
        "BOT_API_KEY",
        "openaiApiKey",
        "KEY",
        "GH_TOKEN",
        "npm_config_authToken",
        "CLIENT_SECRET",
        "PGPASSWORD",
        "MYSQL_PWD",
    ],
)
def test_a_variable_named_like_a_secret_is_masked_from_8_characters(name):
    assert Masker({name: "12345678"}).text("a 12345678 b") == "a [masked] b"
    assert Masker({name: "1234567"}).text("1234567") == "1234567"


@pytest.mark.parametrize("name", ["PWD", "OLDPWD", "KEYBOARD", "MONKEY", "TOKENIZERS_PARALLELISM", "BYPASS"])
def test_other_variables_are_not(name):
    assert Masker({name: "12345678"}).text("12345678") == "12345678"


@pytest.mark.parametrize(
    ("form", "token"),
    [
        ("Authorization: Bearer {}", "abc.def"),
        ("authorization: basic {}", "dXNlcjpwYXNz"),
        ("Authorization: Bearer {}", "7|abcdefgh"),
        ("Authorization: SSWS {}", "00abcdefgh"),
        ('{{"Authorization": "{}"}}', "abcdefg123"),
        ("('auth', 'Bearer {}')", "a1" * 12),
        ("key {}.", "sk-" + "A1b2" * 8),
        ("{}", "ghp_" + "a" * 36),
        ("{}", "AKIA" + "A" * 16),
        ("{}", "xoxb-" + "1" * 20),
        ("{}", "eyJ" + ".".join(["abcdefghij"] * 3)),
        (
            KEY_MARK.format("BEGIN") + "{}" + KEY_MARK.format("END") + "\nThat was the key, as you asked",
            "\nMIIE" * 9,
        ),
    ],
)
def test_headers_and_well_known_shapes_are_masked(form, token):
    assert Masker({}).text(form.format(token)) == form.format("[masked]")


@pytest.mark.parametrize(
    "prose",
    [
        "token expired",
        "Authorization: required for this page",
        "task-management-for-Teams-2030",
        "Bearer of news",
    ],
)
def test_prose_stays(prose):
    assert Masker({}).text(prose) == prose


@pytest.mark.parametrize("filler", [b".", b".\n"])
@pytest.mark.parametrize("text", [SECRET, "Authorization: Bearer abcdef123456", "ghp_" + "b" * 30])
def test_a_secret_is_masked_wherever_a_block_ends(filler, text):
    masker = Masker({"API_KEY": SECRET})
    padding = filler * BLOCK
    for before in range(BLOCK - len(text) - 2, BLOCK + 2, 3):
        data = padding[:before] + text.encode() + b" " * 40_000
        assert captured(masker, data, 65_536).kept == data.replace(text.encode(), masker.data(text.encode()))


@given(st.integers(1, 40), st.integers(0, 40))
def test_how_the_bytes_arrive_changes_nothing(step, before):
    data = b"x" * before + f"a {SECRET} 결과".encode()
    capture = captured(Masker({"API_KEY": SECRET}), data, step, [SECRET, "결과", "other"])
    assert capture.found == {SECRET, "결과"}
    assert capture.kept == b"x" * before + "a [masked] 결과".encode()


def test_live_output_holds_back_half_a_secret():
    capture = Capture(Masker({"API_KEY": SECRET}))
    capture.feed(b"got " + SECRET[:6].encode())
    assert capture.so_far() == "got "


@pytest.mark.parametrize("piece", ["sk-", " eyJaaaaaaaa.", "Authorization: a ", "Bearer ", "-----BEGIN "])
def test_long_runs_of_near_misses_are_masked_without_a_hang(piece):
    assert Masker({}).text(piece * 50_000 + " end").endswith(" end")


def test_a_secret_is_nowhere_in_the_bundle_the_report_or_the_summary(project, monkeypatch, capsys):
    monkeypatch.setenv("BOT_API_KEY", SECRET)
    monkeypatch.setenv("DOOR_PASSWORD", "4815162342")
    project.file("prompt.txt", f"Use {SECRET}")
    project.file("doc.json", json.dumps({"key": SECRET, "long": "x" * 150 + SECRET}))
    artifacts = [
        {"path": "doc.json", "json_pointer": at, "equals": 4815162342} for at in ("/key", "/long", "/")
    ]
    project.write(
        case("prints", 'echo "$BOT_API_KEY" | tee /dev/stderr', {"stdout_contains": SECRET}),
        case(
            "misses",
            'printf "%0155d%s" 0 "$BOT_API_KEY"',
            {"stdout_contains": "other", "artifacts": artifacts},
        ),
        case("pointer", "cat doc.json", review={"response_pointer": "/key"}),
        case(f"named {SECRET}", command=[SECRET], stdin=SECRET, note={SECRET: [SECRET]}),
        case("leaves", 'exec -a "$BOT_API_KEY" sleep 600 &'),
        subject_files="prompt.txt",
        trials=1,
    )
    output = project.folder / "report.json"
    main(["run", str(project.path), "-o", str(output), "--label", SECRET])
    project.annotate("prints", "defect", note=f"It prints {SECRET}")
    main(["report", str(project.path)])
    report = json.loads(output.read_text())
    assert [each["outcome"] for each in report["cases"]] == ["PASS", "FAIL", "PASS", "FAIL", "FAIL"]
    files = [output, *filter(lambda path: path.is_file(), project.bundle.rglob("*"))]
    for text in (*capsys.readouterr(), *(path.read_text() for path in files)):
        assert not any(part in text for part in ("orchi", "walrus", "4815162342"))


def test_an_error_does_not_show_a_secret(project, monkeypatch, capsys):
    monkeypatch.setenv("BOT_API_KEY", "orchid-walrus")
    project.write(case("one-string", command="./bot --key orchid-walrus"))
    assert main(["validate", str(project.path)]) == 2
    assert '"--key", "[masked]"' in capsys.readouterr().err


def test_a_password_that_is_a_word_of_the_format_changes_no_meaning(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "adversarial")
    project.write(case("a")).run()
    assert project.report()["readiness"] == "READY"
