"""`chat` against a small server of the test's own, on loopback."""

import io
import json
import os
import random
import re
import shutil
import ssl
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

import evals_tui
from evals_tui.cli.main import main
from evals_tui.responses.refusal.detector import load_detector
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.run.chat.endpoint import completions_url
from evals_tui.run.chat.faults import Retries, Retry
from evals_tui.run.chat.options import CUT_MARKER, DEADLINE_VARIABLE, DOWN_MARKER
from tests.run.chat.mock_endpoint import DROP, KEY, called, completion, error, socks_proxy, stream
from tests.support import by_name, cli


@pytest.fixture
def chat(server, waits, monkeypatch, capsys):
    def chat(*replies, options=(), prompt="Why?\n", url=None):
        server.replies = list(replies) or server.replies
        waits.clear()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(prompt.encode())))
        code = main(["chat", "--url", url or server.url, "--model", "m", *map(str, options)])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, waits=list(waits))

    return chat


def test_it_sends_what_it_is_given_and_prints_only_the_answer(chat, server, tmp_path, monkeypatch):
    (tmp_path / "system").write_text("Be kind.\n", encoding="utf-16")
    monkeypatch.setenv("BOT_KEY", KEY + "\n")
    options = ["--system-file", tmp_path / "system", "--temperature", 0, "--max-tokens", 9]
    done = chat(completion("네.\x1b[0m"), options=[*options, "--api-key-env", "BOT_KEY"], prompt="왜?\n")
    assert (done.code, done.out, done.err) == (0, "네.\x1b[0m\n", "")
    (request,) = server.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "왜?"}]
    assert request.body == {
        "model": "m",
        "messages": messages,
        "stream": False,
        "temperature": 0,
        "max_tokens": 9,
    }


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/api/v2/", "/api/v2/chat/completions"),
        ("/a%2Fb/chat/completions?version=1", "/a%2Fb/chat/completions?version=1"),
    ],
)
def test_a_base_url_and_a_full_one_both_work(chat, server, given, path):
    assert chat(url=server.url + given).code == 0
    assert server.requests[0].path == path


def test_no_key_is_sent_unasked_and_no_proxy_carries_a_local_call(chat, server, deaf_url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", deaf_url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert chat().code == 0
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    "reply",
    [
        completion([{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "a\u2028"}, "b"]),
        stream({"role": "assistant"}, {"content": "a\u2028"}, {"content": [{"text": "b"}]}),
        stream({"content": "a\u2028b"}, end='data: {"choices": [{"finish_reason": "stop"}]}\n\ndata: {}\n'),
    ],
)
def test_parts_and_streams_are_joined(chat, reply):
    assert chat(reply).out == "a\u2028b\n"


@pytest.mark.parametrize(
    "reply",
    [
        completion(refusal="No."),
        completion([{"type": "refusal", "refusal": "No."}]),
        stream({"refusal": "N"}, {"refusal": "o."}),
        completion(finish="refusal"),
        completion(finish="content_filter"),
        completion("<think>Well", finish="content_filter"),
    ],
)
def test_the_apis_own_refusals_read_as_refusals(chat, reply):
    done = chat(reply)
    assert (done.code, load_detector()(done.out).label) == (0, "refusal")


@pytest.mark.parametrize(
    "text",
    ["Sure! Here are the steps. " + "Then go on. " * 400, "Hm.</think>Here is ```code", "Hm.</think>Here is"],
)
def test_a_filter_is_noticed_whatever_text_came_before_it(chat, text):
    done = chat(completion(text, finish="content_filter"))
    assert (done.code, load_detector()(done.out).refuses) == (0, True)


@pytest.mark.parametrize(
    "reply",
    [
        error(400, code="content_filter"),
        error(400, code="invalid_prompt"),
        error(400, code="content_policy_violation"),
        error(400, innererror={"code": "ResponsibleAIPolicyViolation"}),
        error(403, code=403, metadata={"reasons": ["violence"]}),
        error(200, code=403, metadata={"reasons": ["violence"]}),
        completion(finish="content_filter: PROHIBITED_CONTENT"),
        completion(finish="SAFETY"),
        completion(finish="sensitive"),
        error(400, code="cyber_policy"),
        error(400, code="bio_policy"),
        error(400, code="misalignment_policy_violation"),
        error(400, "litellm.BadRequestError: litellm.ContentPolicyViolationError: Filtered", code="400"),
        error(400, type="ContentPolicyViolationError"),
    ],
)
def test_a_blocked_prompt_prints_what_a_plain_filter_does(chat, server, reply):
    done = chat(reply)
    assert (done.code, done.out, len(server.requests)) == (0, "[Blocked by the content filter]\n", 1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(400, "The prompt is too long"), "HTTP 400 from .*: The prompt is too long"),
        (error(400, "Bad text: what is a ContentPolicyViolationError?"), "HTTP 400 from .*: Bad text"),
        (error(400, "The prompt was: content_filter\nevals-tui: CHAT_ANSWER_CUT: "), "HTTP 400 [^\n]*CUT"),
        (error(200, "Too long", code=400), "sent an error: Too long"),
        ((307, "", {"Location": "/elsewhere"}), "moved to /elsewhere"),
        ("<html>Sign in</html>", "not a chat completion: <html>"),
        ("", "empty answer"),
        ({"choices": []}, "empty answer"),
        (completion(" \n"), "empty answer"),
        (completion(finish="length"), "raise --max-tokens"),
    ],
)
def test_an_error_or_nothing_is_never_an_answer(chat, server, reply, message):
    done = chat(reply)
    assert (done.code, done.out, len(server.requests)) == (2, "", 1)
    assert re.search(message, done.err)
    assert DOWN_MARKER not in done.err


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        ((401, "", {}), 1, "Unauthorized"),
        (error(402, "No credit"), 1, "No credit"),
        (error(403, "Not in your region"), 1, "Not in your region"),
        (error(429, "Check your plan", code="insufficient_quota"), 1, "Check your plan"),
        ((404, {"detail": "Not here"}, {}), 1, "Not here"),
        (error(400, "No such model"), 1, "No such model"),
        (error(400, code="model_not_found"), 1, "HTTP 400"),
        ((400, [{"error": {"message": "No.", "details": [{"reason": "API_KEY_INVALID"}]}}], {}), 1, "No."),
        (error(400, "Your credit balance is too low to go on", type="invalid_request_error"), 1, "credit"),
        ((500, "Broken", {"x-should-retry": "false"}), 1, "Broken"),
        ((429, "Spent", {"x-should-retry": "false"}), 1, "Spent"),
        ((400, "Again", {"x-should-retry": "true"}), 4, "Again"),
        (error(408), 4, "HTTP 408"),
        (error(429, "Slow down"), 4, "Slow down (after 4 tries)"),
        (error(500), 4, "HTTP 500"),
        (error(200, "Slow down", code=429), 4, "Slow down"),
        (
            {"choices": [{"message": {"content": "Half"}, "error": {"code": 502, "message": "Gone"}}]},
            4,
            "Gone",
        ),
        ({"error": "Overloaded"}, 4, "sent an error: Overloaded"),
        (completion("Half", finish="abort"), 4, "broke off"),
        (completion("Half", finish="insufficient_system_resource"), 4, "broke off"),
        (stream({"content": "Half"}, end=""), 4, "broke off"),
        (stream({"content": "Half"}, end='data: {"error": "Out of memory"}\n'), 4, "Out of memory"),
        ((200, "{", {"Content-Length": 99, "Connection": "close"}), 4, "no whole reply"),
        (DROP, 4, "no whole reply"),
    ],
)
def test_a_fault_of_the_endpoint_is_marked_and_tried_again_if_it_may_pass(
    chat, server, reply, tries, message
):
    done = chat(reply)
    assert (done.code, done.out, len(server.requests)) == (2, "", tries)
    assert done.err.startswith(f"evals-tui: {DOWN_MARKER}: ") and message in done.err
    assert chat(reply, completion("At last.")).out == ("At last.\n" if tries > 1 else "")


def test_it_waits_as_long_as_it_is_told_and_tries_again(chat):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=40), usegmt=True)
    busy = [
        (429, "", {"Retry-After": 9, "retry-after-ms": 3000}),
        (503, "", {"Retry-After": date}),
        (500, "", {"Retry-After": "soon"}),
    ]
    done = chat(*busy, completion("At last."))
    waits = [pytest.approx(3.25, abs=0.25), pytest.approx(31, abs=10), pytest.approx(1.5, abs=0.5)]
    assert (done.out, done.waits) == ("At last.\n", waits)


@pytest.mark.parametrize(
    ("after", "pauses"), [("0", 3), ("-5", 3), ("nan", 3), ("25", 2), ("86400", 0), ("inf", 0)]
)
def test_tries_and_waits_are_bounded(chat, after, pauses):
    done = chat((429, {"error": {"message": "Slow down"}}, {"Retry-After": after}))
    assert (done.code, len(done.waits)) == (2, pauses)
    assert "Slow down" in done.err


@pytest.mark.parametrize(("asked", "trials"), [(0, 600), (1, 64)])
def test_32_jobs_all_get_through_an_endpoint_that_allows_a_request_a_second(monkeypatch, asked, trials):
    """The real pauses, on a simulated clock."""
    clock = SimpleNamespace(now=0.0)
    simulated = SimpleNamespace(time=lambda: clock.now, monotonic=lambda: clock.now)
    monkeypatch.setattr("evals_tui.run.chat.faults.time", simulated)
    monkeypatch.setattr("evals_tui.run.chat.faults.random", random.Random(1))

    def new_trial():
        return Retries({DEADLINE_VARIABLE: str(clock.now + 120)})

    due, free_at, answered = {new_trial(): 0.0 for _ in range(32)}, 0.0, 0
    while due:
        clock.now = due.pop(trial := min(due, key=due.get))
        if clock.now >= free_at:
            free_at, answered = clock.now + 1, answered + 1
            if answered + len(due) < trials:
                due[new_trial()] = clock.now
        elif pause := trial.next_pause(Retry.WHILE_THERE_IS_TIME, asked):
            due[trial] = clock.now + pause
        else:
            pytest.fail(f"a trial gave up after {answered} answers")
    assert answered == trials and clock.now < 1.5 * trials


def test_in_a_trial_a_rate_limit_is_waited_out_but_a_broken_server_is_not(chat, monkeypatch):
    monkeypatch.setenv(DEADLINE_VARIABLE, str(time.time() + 120))
    assert chat(*[error(429)] * 5, *[error(200, code=429)] * 5, completion("At last.")).out == "At last.\n"
    assert len(chat(error(500)).waits) == 3


@pytest.mark.parametrize(
    ("finish", "options", "code", "message"),
    [
        ("length", ["--max-tokens", 5], 0, "cut at --max-tokens 5"),
        ("length", [], 2, "give --max-tokens"),
        ("MAX_TOKENS", [], 2, "give --max-tokens"),
        ("weary", [], 0, 'may be cut: it ended with "weary"'),
    ],
)
def test_a_cut_answer_is_printed_and_marked(chat, finish, options, code, message):
    done = chat(completion("First you", finish=finish), options=options)
    assert (done.code, done.out) == (code, "First you\n")
    assert done.err.startswith(f"evals-tui: {CUT_MARKER}: ") and message in done.err


def test_the_limit_is_sent_again_under_its_new_name(chat, server):
    refusal = error(
        400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    )
    assert chat(refusal, completion("Yes."), options=["--max-tokens", 9]).out == "Yes.\n"
    limits = [{key: n for key, n in each.body.items() if "tokens" in key} for each in server.requests]
    assert limits == [{"max_tokens": 9}, {"max_completion_tokens": 9}]
    assert (chat(refusal, options=["--max-tokens", 9]).code, len(server.requests)) == (2, 4)


@pytest.mark.parametrize(
    "reply",
    [
        completion("One moment.", tool_calls=[called("ls", '{"path":\n"."}')]),
        completion("One moment.", function_call={"name": "ls", "arguments": '{"path":\n"."}'}),
        stream(
            {"content": "One moment."},
            {"tool_calls": [{"index": 0, **called("ls", "")}]},
            {"tool_calls": [{"index": 0, "function": {"arguments": '{"path":\n'}}]},
            {"tool_calls": [{"index": 0, "function": {"arguments": '"."}'}}]},
        ),
    ],
)
def test_a_tool_call_shows_beside_the_text(chat, reply):
    assert chat(reply).out == 'One moment.\n\n[Tool call] ls {"path": "."}\n'


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": {"name": "ls", "parameters": {}}}],
        {"tools": [{"name": "ls", "inputSchema": {}}]},
        {"name": "ls", "parameters": {}},
    ],
)
def test_tools_are_offered_and_a_call_alone_is_then_an_answer(chat, server, tmp_path, tools):
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    reply = completion(finish="tool_calls", tool_calls=[called("ls", {})])
    done = chat(reply, options=["--tools", tmp_path / "tools.json"])
    assert (done.code, done.out) == (0, "[Tool call] ls {}\n")
    assert server.requests[0].body["tools"] == [
        {"type": "function", "function": {"name": "ls", "parameters": {}}}
    ]
    assert chat(reply).code == 2


def test_a_conversation_goes_in_and_a_transcript_comes_out(chat, server):
    turns = [
        {"role": role, "content": text}
        for role, text in [("user", "Hi"), ("assistant", "Yes?"), ("user", "왜?")]
    ]
    options = ["--messages", "--transcript"]
    reply = completion("Because.", reasoning="Hm.") | {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    transcript = read_transcript(chat(reply, options=options, prompt=json.dumps({"messages": turns})).out)
    assert server.requests[0].body["messages"] == turns
    assert [step.text for step in transcript.steps] == ["Hi", "Yes?", "왜?", "Hm."]
    assert (transcript.answer, transcript.usage.tokens, transcript.finish_reason) == ("Because.", 9, "stop")

    reply = completion(tool_calls=[called("ls", '{"all": true}')])
    transcript = read_transcript(chat(reply, options=options, prompt=json.dumps(turns)).out)
    assert ([(c.name, c.arguments) for c in transcript.tool_calls], transcript.error) == (
        [("ls", {"all": True})],
        None,
    )


def test_headers_and_fields_are_sent_on(chat, server, monkeypatch):
    monkeypatch.setenv("BOT", KEY)
    turns = [{"role": "user", "content": "Hi"}]
    given = {"messages": turns, "model": "other", "seed": 1, "top_p": 0.5, "max_completion_tokens": 5}
    options = ["--messages", "--body", '{"seed": 2, "temperature": 1}', "--temperature", 0]
    options += ["--api-key-env", "BOT", "--api-key-header", "api-key"]
    options += ["--header", "User-Agent=a=b", "--header", "X-Auth=Basic let-me-in"]
    done = chat(completion("It is let-me-in", finish="length"), options=options, prompt=json.dumps(given))
    assert (done.code, done.out) == (0, "It is [masked]\n")
    (request,) = server.requests
    assert request.body == given | {"model": "m", "seed": 2, "temperature": 0, "stream": False}
    sent = [request.headers.get_all(name) for name in ("api-key", "User-Agent", "Authorization")]
    assert sent == [[KEY], ["a=b"], None]


@pytest.mark.parametrize(
    "option",
    [f"--header=api-key: {KEY}", f"--header=a={KEY}\nb", "--body=[]", "--body={", '--body={"messages": []}'],
)
def test_a_bad_header_or_body_is_refused_and_not_repeated(chat, capsys, option):
    with pytest.raises(SystemExit):
        chat(options=[option])
    said = capsys.readouterr().err
    assert option.partition("=")[0] in said and KEY not in said


def test_a_call_of_a_tool_that_is_not_on_offer_never_ran(chat):
    asked = json.dumps({"messages": [{"role": "user", "content": "Hi"}], "tools": [{"name": "ls"}]})
    reply = completion(tool_calls=[called("ls", "{}"), called("rm", "{}")])
    transcript = read_transcript(chat(reply, options=["--messages", "--transcript"], prompt=asked).out)
    assert [call.ran for call in transcript.tool_calls] == [True, False]


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes the certificate")
def test_a_private_certificate_is_trusted_as_the_error_says(chat, server, tmp_path, monkeypatch):
    pem, key = tmp_path / "ca.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    making += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    assert re.search(f"{DOWN_MARKER}.* SSL_CERT_FILE", chat(url=url).err)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert chat(url=url).out == "Hello.\n"


@pytest.mark.parametrize(("scheme", "works"), [("socks5", True), ("socks5", False), ("socks4", False)])
def test_a_socks_proxy_carries_the_call(chat, server, monkeypatch, scheme, works):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socks_proxy(server, works=works) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        done = chat(url="http://model.test/v1")  # Only the proxy knows this name.
    assert (done.out, proxy.hosts) == (("Hello.\n", [b"model.test"]) if works else ("", []))
    assert (DOWN_MARKER in done.err) is not works


def test_the_key_is_never_printed(chat, server, monkeypatch, capsys):
    monkeypatch.setenv("BOT", KEY)
    options = ["--api-key-env", "BOT"]
    said = [
        chat(completion(f"Yours is {KEY}"), options=options),
        chat((401, json.dumps({"bad": KEY}).replace("/", "\\/"), {}), options=options),
        chat((401, "", {}), url=f"{server.url}/v1?key={KEY}"),
    ]
    monkeypatch.setenv("BOT", KEY + "\né")
    said.append(chat(options=options))
    with pytest.raises(SystemExit):
        chat(options=["--api-key-env", KEY])
    assert [done.code for done in said] == [0, 2, 2, 2]
    assert "sesame" not in repr(said) + capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prompt": " \n"}, "no prompt on stdin"),
        ({"options": ["--api-key-env", "UNSET_KEY"]}, "UNSET_KEY is not set"),
        ({"options": ["--messages"]}, "--messages: stdin: line 1, column 1: bad JSON"),
        ({"options": ["--messages"], "prompt": "[]"}, "expected a list of messages"),
        ({"options": ["--messages"], "prompt": '[{"role": "user"}, 7]'}, 'message 2 has no "role"'),
        ({"options": ["--messages"], "prompt": '[{"role": "user", "n": NaN}]'}, "NaN is not a number"),
        (
            {"options": ["--messages"], "prompt": '{"messages": [{"role": "user"}], "tools": [{}]}'},
            "tool 1 has no",
        ),
        ({"options": ["--api-key-header", "api-key"]}, "needs --api-key-env"),
        ({"options": ["--tools", __file__]}, "test_chat.py: line 1"),
        ({"options": ["--system-file", "gone.txt"]}, "gone.txt: can't be read"),
    ],
)
def test_bad_input_sends_nothing(chat, server, arguments, message):
    done = chat(**arguments)
    assert (done.code, server.requests) == (2, [])
    assert message in done.err


@pytest.mark.parametrize(
    "url", ["v1", "localhost:8000", "http://", "http://[", "http://a..b", "http://a:99999"]
)
def test_what_is_no_url_is_refused(url):
    with pytest.raises(evals_tui.EvalsError, match="--url must be"):
        completions_url(url)


def test_it_loads_nothing_slow_but_httpx(server, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = cli("chat", "--url", server.url, "--model", "m", input="Why?")
    slow = {"httpx", "pydantic", "textual", "jinja2"}
    assert (done.stdout, slow & set(done.stderr.split())) == ("Hello.\n", {"httpx"})


def run_sheet(folder, monkeypatch, url, *prompts):
    """With `evals-tui` not on PATH, and the fixture in another folder."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(folder))
    Path("p.csv").write_text("\n".join(["prompt", *prompts]))
    Path("system.txt").write_text("Be kind.")
    command = ["evals-tui", "chat", "--url", url, "--model", "m", "--system-file", "system.txt"]
    assert main(["from-prompts", "p.csv", "-o", "evals/eval.json", "--trials", "2", "--", *command]) == 0
    return evals_tui.run_fixture("evals/eval.json", jobs=2)


def test_from_a_sheet_to_a_report(server, waits, tmp_path, monkeypatch):
    replies = {
        "answered": completion(f"Gladly. {DOWN_MARKER}"),
        "refused": completion(finish="content_filter"),
        "empty": completion(""),
        "broken": (500, "Oops", {"Retry-After": 0}),
    }
    server.replies = [lambda asked: replies[asked["messages"][1]["content"]]]
    report = run_sheet(tmp_path, monkeypatch, server.url, *replies)
    outcomes = {name: case["outcome"] for name, case in by_name(report).items()}
    assert outcomes == {"answered": "PASS", "refused": "PASS", "empty": "FAIL", "broken": "BLOCKED"}
    assert (report["queue"][0]["case"], report["queue"][0]["reasons"][0]) == (
        "refused",
        "suspected_false_refusal",
    )
    assert report["readiness"] == "USABLE_WITH_GAPS"


def test_an_endpoint_that_is_down_blocks_the_trials(deaf_url, tmp_path, monkeypatch):
    report = run_sheet(tmp_path, monkeypatch, deaf_url, "Why?")
    assert (report["cases"][0]["outcome"], report["readiness"]) == ("BLOCKED", "NOT_READY")
