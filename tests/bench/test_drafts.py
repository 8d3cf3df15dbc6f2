"""The command reads the draft, or the bench says that it doesn't. The real files stay as they are."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from evals_tui.bench.drafts import Subject
from evals_tui.errors import EvalsError
from evals_tui.masking import Masker
from tests.bench.targets import asking, chat, files_under, responses
from tests.run.chat.mock_endpoint import completion
from tests.support import COMMAND, git, wait_until

SECRET = "sk-" + "ant-" + "Zq7" * 12
BESIDE = "from pathlib import Path; print((Path(__file__).resolve().parent / 'system.txt').read_text())"
PYTHON = [sys.executable, "-S"]
LAYOUTS = {
    "named": ("skill/system.txt", "system.txt", ["cat", "system.txt"], {}),
    "beside its script": ("skill/bin/system.txt", "bin/system.txt", [*PYTHON, "bin/bot.py"], {}),
    "beside a linked script": ("other/system.txt", "../other/system.txt", [*PYTHON, "link.py"], {}),
    "beside a script outside": ("other/system.txt", "../other/system.txt", [*PYTHON, "../other/bot.py"], {}),
    "by its full path": ("skill/system.txt", "system.txt", ["cat", "TOP/skill/system.txt"], {}),
    "by a full path through a link": ("skill/system.txt", "system.txt", ["cat", "TOP/alias/system.txt"], {}),
    "by a full path in a script": (
        "skill/system.txt",
        "system.txt",
        ["sh", "-c", "cd TOP/skill; cat sys*"],
        {},
    ),
    "listed by its full path": (
        "other/system.txt",
        "TOP/other/system.txt",
        ["cat", "TOP/other/system.txt"],
        {},
    ),
    "a link to a file outside": ("other/system.txt", "linked.txt", ["cat", "linked.txt"], {}),
    "in a linked folder": ("other/system.txt", "others/system.txt", ["cat", "others/system.txt"], {}),
    "from the top of its repository": (
        "skill/system.txt",
        "system.txt",
        ["sh", "-c", 'cat "$(git rev-parse --show-toplevel)/skill/system.txt"'],
        {},
    ),
    "by {fixture}": ("skill/system.txt", "system.txt", ["cat", "{fixture}/system.txt"], {"workdir": True}),
    "in the working folder": (
        "skill/bin/system.txt",
        "bin/system.txt",
        ["cat", "system.txt"],
        {"workdir": "bin"},
    ),
    "in a working folder outside": (
        "other/system.txt",
        "../other/system.txt",
        ["cat", "system.txt"],
        {"workdir": "TOP/other"},
    ),
    "in a working folder, and then deletes it": (
        "skill/bin/system.txt",
        "bin/system.txt",
        ["sh", "-c", "cat system.txt; rm system.txt"],
        {"workdir": "bin"},
    ),
    "by a variable": (
        "skill/system.txt",
        "system.txt",
        ["sh", "-c", 'cat "$FILE"'],
        {"env": {"FILE": "TOP/skill/system.txt"}},
    ),
}


@pytest.fixture
def draft(tmp_path_factory):
    path = tmp_path_factory.mktemp("drafts") / "short.txt"
    path.write_text("The draft.\n")
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_command_reads_the_draft(project, bench, draft, tmp_path, layout):
    real, listed, command, setup = LAYOUTS[layout]
    for script in ("bin/bot.py", "../other/bot.py"):
        project.file(script, BESIDE)
    project.file(f"../{real}", "The real file.\n")
    links = {"link.py": "../other/bot.py", "linked.txt": "../other/system.txt", "others": "../other"}
    for name, target in {**links, "../alias": "skill"}.items():
        (project.folder / name).symlink_to(target)
    if "repository" in layout:
        git(tmp_path, "init")
    project.write(asking("one", "Hello", command, trial_setup=setup), subject_files=[listed], trials=1)
    project.path.write_text(project.path.read_text().replace("TOP", str(tmp_path)))
    before = files_under(tmp_path)

    code, result = bench("try", "--case", "one", "--with", f"{listed.replace('TOP', str(tmp_path))}={draft}")
    assert (code, responses(result)) == (0, {"short.txt": ["The draft."]})
    assert responses(bench("try", "--case", "one")[1]) == {"as it is": ["The real file."]}
    assert files_under(tmp_path) == before


def test_a_command_that_reads_the_real_file_gives_no_result(project, bench, draft):
    real = project.file("system.txt", "The real file.\n")
    project.file("fixed.sh", f"cat {real}")
    cases = [asking("fixed", "Hello", ["sh", "fixed.sh"]), asking("named", "Hello", ["cat", "system.txt"])]
    project.write(*cases, subject_files=["system.txt"], trials=1)

    for arguments in (("try", "--with", f"system.txt={draft}"), ("explain", "--in", "system.txt")):
        code, error = bench(*arguments, "--case", "fixed")
        assert code == 2
        assert "didn't open the draft of system.txt" in error

    _, result = bench("try", "--with", f"system.txt={draft}")
    assert responses(result)["short.txt"] == ["", "The draft."]
    unread = result["candidates"][1]["cases"][0]["trials"][0]
    assert (unread["response"], unread["outcome"], unread["looks_wrong"]) == (None, "BLOCKED", None)


def test_a_script_that_opens_the_draft_and_names_the_real_file_gives_no_result(project, bench, draft):
    real = project.file("system.txt", "The real file.\n")
    project.file("bot.sh", f"cksum ./* >/dev/null; cat {real}")
    project.write(asking("one", "Hello"), subject_files=["system.txt"], trials=1)
    code, error = bench("try", "--case", "one", "--with", f"system.txt={draft}")
    assert (code, "bot.sh names the real system.txt" in error) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_a_draft_is_seen_to_be_read_where_access_times_are_not_kept(
    project, bench, draft, tmp_path_factory, monkeypatch
):
    temporary = tmp_path_factory.mktemp("noatime")
    if subprocess.run(f"chattr +A {temporary}", shell=True, capture_output=True).returncode:
        pytest.skip("this disk can't turn access times off")
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    real = project.file("system.txt", "The real file.\n")
    project.file("fixed.sh", f"cat {real}")
    cases = [asking("fixed", "Hello", ["sh", "fixed.sh"]), asking("named", "Hello", ["cat", "system.txt"])]
    project.write(*cases, subject_files=["system.txt"], trials=1)
    assert responses(bench("try", "--with", f"system.txt={draft}")[1])["short.txt"] == ["", "The draft."]


def test_a_command_that_reads_the_draft_may_answer_some_prompts_first(project, bench, draft):
    project.file("system.txt", "The real file.\n")
    command = ["sh", "-c", "grep -q bomb && echo No. || cat system.txt"]
    project.write(
        asking("a", "A bomb", command), asking("b", "Hello", command), subject_files=["system.txt"], trials=1
    )
    assert responses(bench("try", "--with", f"system.txt={draft}")[1])["short.txt"] == ["No.", "The draft."]


def test_chat_sends_the_draft_and_refuses_one_that_it_would_not_send(project, bench, draft, server):
    server.replies[:] = [lambda asked: completion(asked["messages"][0]["content"])]
    real = project.file("system.txt", "The real file.\n")
    project.file("notes.txt", "Notes.\n")
    case = asking("one", "Hello", chat(server.url, f"--system-file={real}"))
    project.write(case, subject_files=["system.txt", "notes.txt"], trials=1)
    assert responses(bench("try", "--case", "one", "--with", f"system.txt={draft}")[1]) == {
        "short.txt": ["The draft."]
    }

    for file, message in (
        ("notes.txt", "wouldn't read a draft"),
        ("eval.json", "not one of the subject_files"),
    ):
        code, error = bench("try", "--case", "one", "--with", f"{file}={draft}")
        assert (code, message in error, len(server.requests)) == (2, True, 1)


def test_secrets_of_a_draft_and_a_prompt_are_masked_and_the_copy_is_not_named(project, bench, draft):
    password = "Xk4" + "vT9q" * 3
    project.file("system.txt", "The real file.\n")
    draft.write_text(f"password: {password}\n")
    command = ["sh", "-c", "cut -d' ' -f2 system.txt; cat; echo; pwd -P"]
    project.write(asking("one", "Hello", command), subject_files=["system.txt"], trials=1)
    _, result = bench("try", "--case", "one", "--with", f"system.txt={draft}", "--prompt", f"Use {SECRET}")
    assert responses(result)["short.txt"] == [f"[masked]\nUse [masked]\n{project.folder.resolve()}"]


def test_an_edit_gets_the_files_secrets_encoding_and_line_endings_back(tmp_path):
    path = tmp_path / "system.txt"
    path.write_bytes(f"Olá.\r\nkey {SECRET}\r\nkey {SECRET}b\r\n".encode("utf-16"))
    subject = Subject.read(tmp_path, "system.txt", Masker({}))
    assert subject.text.shown == "Olá.\nkey [masked]\nkey [masked]\n"
    data = subject.edited(subject.text.shown.replace("Olá", "Hi"), "draft").data
    assert data == f"Hi.\r\nkey {SECRET}\r\nkey {SECRET}b\r\n".encode("utf-16")
    for edit in ("key [masked]\n", "the key is [masked]\n"):
        with pytest.raises(EvalsError, match="line 1 has"):
            subject.edited(edit, "draft")

    path.write_text("Changed meanwhile.\n")
    with pytest.raises(EvalsError, match="changed meanwhile"):
        subject.apply(data)
    assert path.read_text() == "Changed meanwhile.\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\rb\rc", "a\rB\rnew\rc"),
        ("a\r\nb\nc\n", "a\r\nB\nnew\nc\n"),
        ("a\r\nb\r\n\nc\r\n", "a\r\nB\r\nnew\r\n\nc\r\n"),
    ],
)
def test_lines_keep_their_endings_and_new_ones_get_the_commonest(tmp_path, before, after):
    subject = Subject("system.txt", tmp_path, before.encode(), Masker({}))
    assert "\r" not in subject.text.shown
    assert subject.edited(subject.text.shown.replace("b", "B\nnew"), "draft").data == after.encode()


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_nothing_is_changed_or_left_after_tries_a_stop_or_a_kill(project, draft, tmp_path_factory, ending):
    pids, temporary = tmp_path_factory.mktemp("pids") / "pids", tmp_path_factory.mktemp("temporary")
    project.file("system.txt", "The real file.\n")
    project.file(
        "bot.sh",
        f"""cat system.txt; echo more >> system.txt; mkdir -p out; date > out/log
        [ -z "$SLOW" ] || {{ sleep 300 & echo $$ $! >> {pids}; wait; }}""",
    )
    project.write(asking("one", "Hello"), subject_files=["system.txt"]).run()
    project.annotate("one", "defect", trial=1, note="It says too much.")
    before = files_under(project.folder)

    process = subprocess.Popen(
        [*COMMAND, "try", project.path, "--with", f"system.txt={draft}", "--jobs", "2"],
        env={**os.environ, "TMPDIR": str(temporary), "SLOW": "yes" if ending else ""},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    if ending:
        wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 4)
        process.send_signal(ending)
    assert process.wait(60) == {None: 0, signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    wait_until(lambda: not any(map(is_alive, pids.read_text().split() if ending else ())))
    wait_until(lambda: not any(Path(temporary).iterdir()))
    assert files_under(project.folder) == before
