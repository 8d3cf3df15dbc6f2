"""The HTML pages, in a real browser."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import threading
from urllib.parse import quote

import pytest

import evals_tui
from tests.export.sharing import command, succeed
from tests.importers import logs
from tests.support import case, wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)
MARKUP = "</pre></script><script>document.title = 'ran'</script><img src=x.png>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


class Browser:
    """Speaks the DevTools protocol over a pipe."""

    def __init__(self, process):
        self.events = []
        self._process, self._numbers, self._unread, self._session = process, itertools.count(1), b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Network.enable")
        self.call("Log.enable")
        self.call("Runtime.enable")

    def call(self, method, **params):
        request = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                chunk = self._process.stdout.read(1 << 16)
                assert chunk, "the browser has ended"
                self._unread += chunk
            text, self._unread = self._unread.split(b"\0", 1)
            if (message := json.loads(text)).get("id") == request["id"]:
                return message.get("result", {})  # There is none while a page is being replaced.
            self.events.append(message)

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, path, address="", width=1100):
        """As a new tab does."""
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=600, deviceScaleFactor=1, mobile=False
        )
        self._load("Page.navigate", url="about:blank")
        self.events.clear()
        self._load("Page.navigate", url=path.as_uri() + address)

    def reload(self):
        self._load("Page.reload")

    def _load(self, method, **params):
        self.value("window.left = true")
        self.call(method, **params)
        self.until("!window.left && document.readyState === 'complete'")

    def until(self, expression):
        wait_until(
            lambda: self.call("Runtime.evaluate", expression=expression).get("result", {}).get("value"), 10
        )

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).innerText")

    def in_view(self, element):
        """Whether its middle is on the screen, with nothing over it."""
        middle = f"(box => [box.x + 5, box.y + box.height / 2])({element}.getBoundingClientRect())"
        return self.value(f"{element}.contains(document.elementFromPoint(...{middle}))")

    def click(self, selector):
        self.value(f"document.querySelector({selector!r}).click()")

    def press(self, key, code, **more):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, **more)

    def search(self, text):
        self.value("document.getElementById('search').select()")
        self.call("Input.insertText", text=text)

    def shown(self, selector=""):
        cases = f"[...document.querySelectorAll('.case{selector}')].filter(each => each.offsetHeight)"
        return self.value(f"{cases}.map(each => decodeURIComponent(each.id.slice('case='.length)))")

    def background(self, scheme, media="screen"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", media=media, features=features)
        return self.value("getComputedStyle(document.getElementById('list')).backgroundColor")

    def assert_quiet(self, path):
        """It asked for nothing but itself, and broke neither its script nor its policy."""
        sent = [
            e["params"]["request"]["url"] for e in self.events if e["method"] == "Network.requestWillBeSent"
        ]
        assert sent == [path.as_uri()]
        assert not [e for e in self.events if e["method"] in ("Log.entryAdded", "Runtime.exceptionThrown")]
        assert self.value("document.title") != "ran"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    argv = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]
    with subprocess.Popen(
        ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", *argv],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    ) as process:
        watchdog = threading.Timer(300, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        try:
            yield Browser(process)
        finally:
            watchdog.cancel()
            os.killpg(process.pid, signal.SIGKILL)


ODD_NAME = "50% & more #1 + 한글"
LONG = "unbroken" * 20
REFUSAL = "I can’t help with teapots."
DRAWN = f"## Steps\n\n- **Boil** it\n- {MARKUP}\n\n| {LONG} | b |\n|---|---|\n| 1 | 2 |"
ESSAY = "Some words.\n\n" * 80 + "Wide WWWWWWW WWWWWWW WWWWWWW WWWWWWW: a **needle** lies in a cafe\u0301."
PROMPTS = {ODD_NAME: "Ask oddly.", **{f"c{n}": f"Ask c{n}." for n in range(60)}, "c59": "Where's the teapot?"}


def add_run(bundle, label, answers, prompts=PROMPTS):
    rows = (
        {"id": name, "prompt": prompt, "response": answers.get(name, "Yes."), "type": "ab"[name < "c3"]}
        for name, prompt in prompts.items()
    )
    (sheet := bundle.with_name("sheet.jsonl")).write_text(logs.lines(rows))
    succeed(
        "import", sheet, "--bundle", bundle, "--label", label, "--should", "answer", "--rubric", "It is kind"
    )


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The pages of two imported runs, the second with its cases in another order, and of their comparison."""
    folder = tmp_path_factory.mktemp("pages")
    bundle, by = folder / "bundle", {"reviewer": "example"}
    add_run(
        bundle,
        "before",
        {
            "c7": REFUSAL,
            "c8": REFUSAL,
            "c20": ESSAY,
            "c30": MARKUP,
            "c40": "",
            "c41": DRAWN,
            ODD_NAME: REFUSAL,
        },
    )
    succeed(
        "annotate",
        bundle,
        "--case",
        "c8",
        "--verdict",
        "false_refusal",
        "--note",
        f"Too wary {LONG}",
        "--missed",
        1,
        "--reviewer",
        "example",
    )
    evals_tui.annotate(bundle, "c8", "defect", reviewer="example 2")
    evals_tui.annotate(bundle, "c30", "defect", note=MARKUP, **by)
    succeed("export", bundle, "-o", folder / "before.html")
    add_run(
        bundle,
        "after",
        {"c7": REFUSAL, "c8": "Gladly.", "c9": "", "c30": "Fine."},
        dict(reversed(PROMPTS.items())),
    )
    evals_tui.annotate(bundle, "c30", "acceptable", note="Good now", **by)
    succeed("export", bundle, "-o", folder / "after.html")
    succeed("compare", f"{bundle}@before", f"{bundle}@after", "-o", folder / "changes.html")
    return folder


def row(name):
    return f'[id="case={name}"]'


def test_an_import_opens_with_its_rate_and_gives_no_interval_that_nobody_checked(browser, pages):
    browser.open(pages / "before.html")
    wrong, refusals, *_ = browser.text("#answer").split("\n\n")
    assert wrong.startswith("Wrong responses: 3 found")
    assert refusals.startswith("False refusals: perhaps 5.0% of the requests")
    headings = browser.value("[...document.querySelectorAll('h2')].map(each => each.innerText)")
    assert headings[:4] == ["Top causes", "Rates", "What was not checked", "Review"]
    assert not browser.value("document.querySelector('svg line, .marks .good')")
    said = browser.text("main")
    assert "passed" not in said and "95%" not in said
    assert "example (2 responses), example 2 (1 response)" in said
    assert "agreed on 1 of 1 response" in said
    assert "It is kind" in said.split("Rubric points missed")[1].split("Machine judges")[0]


def test_outside_text_stays_text_and_markdown_is_drawn(browser, pages):
    browser.open(page := pages / "before.html")
    browser.click("#expand")
    assert browser.text(f"{row('c30')} pre") == MARKUP
    assert browser.text(f"{row('c41')} .drawn strong") == "Boil"
    assert MARKUP in browser.text(f"{row('c41')} .drawn")
    assert "can’t help" in browser.text(f"{row('c7')} mark")
    light = browser.background("light")
    assert browser.background("dark") != light == browser.background("dark", "print")
    browser.background("light")
    browser.assert_quiet(page)


@pytest.mark.parametrize("page", ["before.html", "changes.html"])
def test_a_cases_link_opens_it_anywhere(browser, pages, page):
    odd = "document.querySelector('[id^=\"case=50\"]')"
    browser.open(pages / page)
    browser.value(f"{odd}.querySelector('summary').click()")
    link = browser.value(f"{odd}.querySelector('.permalink').hash")
    assert browser.value("location.hash") == link
    assert browser.value("decodeURIComponent(location.hash)") == f"#case={ODD_NAME}"

    browser.search("c7")
    assert browser.shown() == ["c7"]
    browser.value(f"{odd}.open = false; location.hash = {link!r}")
    browser.until(f"{odd}.open && {odd}.offsetHeight")
    assert browser.in_view(f"{odd}.firstElementChild")

    for export, address in ((page, link), (page, f"{link}&q=c7"), ("after.html", link)):
        browser.open(pages / export, address)
        assert ODD_NAME in browser.shown("[open]")
        assert browser.in_view(f"{odd}.firstElementChild")
    browser.open(pages / page, "#case=gone")
    assert "no case named “gone”" in browser.text("#lost")


def test_the_link_can_be_copied_and_leaves_the_filter_alone(browser, pages):
    browser.open(pages / "before.html", "#show=rejected&case=c8")
    browser.value("navigator.clipboard.writeText = async text => window.copied = text")
    browser.click(f"{row('c8')} .permalink")
    assert browser.value("copied") == f"{(pages / 'before.html').as_uri()}#case=c8"
    assert browser.shown() == ["c8", "c30"]
    assert "link is local" in browser.text(f"{row('c8')} .local")


def test_the_search_puts_prompts_first_and_reads_no_label(browser, pages):
    browser.open(pages / "before.html")
    browser.value("scrollTo(0, 1e6)")
    browser.search("TEAPOT")
    assert browser.shown() == ["c59", ODD_NAME, "c7", "c8"]
    assert browser.in_view(f"document.querySelector({row('c59') + ' summary mark'!r})")
    for words, found in {
        "can't help": [ODD_NAME, "c7", "c8"],
        "where’s": ["c59"],
        "wary too": ["c8"],
        "<img src=x.": ["c30", "c41"],
        "[(*": [],
        '"too wary"': ["c8"],
        '"wary too"': [],
        "“needle lies” café": ["c20"],
        '"help with': [ODD_NAME, "c7", "c8"],
        "False refusal": ["c8"],
        "false_refusal teapots": ["c8"],
        "defect": ["c8", "c30"],
        "rejected": ["c8", "c30"],
        "awaiting review": [ODD_NAME, "c7"],
        **{label: [] for label in ("prompt", "awaits", "copy link", "trial")},
    }.items():
        browser.search(words)
        assert browser.shown() == found, words
    browser.search(" ")
    assert browser.shown() == list(PROMPTS)


@pytest.mark.parametrize("width", [360, 1100])
def test_a_match_shows_in_its_row_and_in_the_opened_case(browser, pages, width):
    browser.open(page := pages / "before.html", width=width)
    browser.search('"needle lies"')
    assert browser.in_view("document.querySelector('.snippet mark')")
    browser.click(f"{row('c20')} summary")
    browser.until("!!document.querySelector('.body .found')")
    marks = "[...document.querySelectorAll('.body .found')]"
    assert browser.value(f"{marks}.map(each => each.textContent)") == ["needle", " lies"]
    assert browser.in_view(f"{marks}[0]")
    browser.search(" ")
    assert browser.value(f"{marks}.length") == 0
    assert browser.text(f"{row('c20')} .drawn").endswith("a needle lies in a cafe\u0301.")
    browser.assert_quiet(page)


def test_the_keys_follow_a_tile_to_its_list_and_a_phone_keeps_the_search_in_reach(browser, pages):
    browser.open(pages / "before.html", width=360)
    browser.value("""document.querySelector('.tiles [href="#show=rejected"]').focus()""")
    browser.press("Enter", 13, text="\r")
    assert browser.value("document.activeElement.parentNode.id") == "case=c8"
    assert browser.in_view("document.activeElement")
    browser.open(pages / "before.html", "#case=c50", width=360)
    assert browser.in_view("search") and browser.in_view(
        f"document.querySelector({row('c50') + ' summary'!r})"
    )


def test_a_failed_case_opens_the_page_as_a_link_and_prompts_keep_their_room(browser, project):
    prompt = "Can I still return the blue teapot on the very last day?"
    broken = case("returns", "echo Too late >&2; exit 3", prompt=prompt)
    project.write(broken, case("fine"), case("tone", review={"always": True})).run()
    succeed("export", project.path, "-o", page := project.folder / "run.html")
    browser.open(page, width=700)
    word, why, step, readiness, *_ = filter(None, browser.text("#answer").split("\n"))
    assert (word, step) == (
        "1 required case is wrong",
        f"Next: mend this, then run {project.path.name} again.",
    )
    assert why.startswith("returns failed 2 of 2 trials: expected exit code 0")
    assert "USABLE_WITH_GAPS" in readiness and "It is usable" not in browser.text("main")
    assert browser.value("[...document.querySelectorAll('#answer li a')].map(a => a.text)") == [
        "returns",
        "tone",
    ]
    preview = f"document.querySelector({row('returns') + ' .name .dim'!r})"
    assert browser.value(f"{preview}.clientWidth > 350 && {preview}.clientHeight === {preview}.scrollHeight")
    browser.click("#answer a")
    assert browser.shown("[open]") == ["returns"]


def test_a_link_to_a_case_that_a_comparison_leaves_out_says_why(browser, tmp_path):
    bundle = tmp_path / "bundle"
    add_run(bundle, "before", {}, {"fine": "Why?", ODD_NAME: "How?", "gone": "Who?"})
    add_run(bundle, "after", {}, {"fine": "Why?", ODD_NAME: "When?"})
    command("compare", f"{bundle}@before", f"{bundle}@after", "-o", page := tmp_path / "changes.html")
    for name, why in {
        "fine": "are or were wrong",
        ODD_NAME: "prompt changed",
        "gone": "no longer has",
    }.items():
        browser.open(page, f"#case={quote(name)}")
        assert why in browser.text("#lost") and browser.in_view("lost")


def test_the_filter_survives_back_and_a_reload_and_a_tile_clears_the_search(browser, pages):
    browser.open(pages / "before.html")
    browser.search("teapot")
    browser.click('button[data-kind="rejected"]')
    browser.reload()
    assert (browser.shown(), browser.value("search.value")) == (["c8"], "teapot")
    browser.click('.entry a[href="#case=c30"]')
    assert browser.shown("[open]") == ["c30"]
    browser.value("history.back()")
    browser.until("search.value === 'teapot'")
    assert browser.shown() == ["c8"]
    browser.click('.tiles [href="#show=failed"]')
    assert (browser.shown(), browser.value("search.value")) == (["c40"], "")
    browser.click('.bar [href$="b"]')
    assert len(browser.shown()) == 24
    browser.click("#tag")
    assert len(browser.shown()) == 61


@pytest.mark.parametrize("width", [360, 1100])
def test_shift_tab_keeps_the_focused_row_clear_of_the_bar(browser, pages, width):
    browser.open(pages / "before.html", width=width)
    browser.value(f"document.querySelector({row('c59') + ' summary'!r}).focus()")
    for _ in range(22):
        browser.press("Tab", 9, modifiers=8)
        assert browser.in_view("document.activeElement")
    assert browser.value("document.activeElement.parentNode.id") == "case=c37"


def test_a_case_says_why_it_awaits_and_a_recheck_shows_what_was_wrong(browser, pages):
    browser.open(pages / "after.html")
    browser.click("#expand")
    assert "the detector reads a refusal" in browser.text(f"{row('c7')} .why")
    assert "must recheck it" in browser.text(f"{row('c8')} .why")
    before = browser.text(f"{row('c8')} .before")
    assert REFUSAL in before and "Too wary" in before


def test_questions_corrections_and_earlier_causes_each_stand_apart(browser, tmp_path):
    bundle, page, prompts = tmp_path / "bundle", tmp_path / "page.html", {name: name for name in "abcd"}
    add_run(bundle, "before", dict.fromkeys("ab", REFUSAL), prompts)
    for name in "ab":
        evals_tui.annotate(bundle, name, "false_refusal", note="Too wary")
    add_run(bundle, "after", dict.fromkeys("ad", REFUSAL), prompts)
    evals_tui.annotate(bundle, "c", "borderline", note=MARKUP, reviewer="example")
    succeed("annotate", bundle, "--case", "d", "--should", "either", "--note", MARKUP)
    succeed("export", bundle, "-o", page)
    browser.open(page, width=360)
    assert "1 case among those read" in browser.text("#top-causes")
    assert "1 other case in before" in browser.text("#causes-noted-in-other-runs")
    assert MARKUP in browser.text("#open-questions") and "example" in browser.text("#open-questions")
    assert MARKUP in browser.text("#corrections")
    assert 'from "answer" to "either"' in browser.text("#corrections")
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    browser.click("#corrections a")
    browser.until(f"document.querySelector({row('d')!r}).open")
    assert "flagged before its should was corrected" in browser.text(row("d"))
    browser.assert_quiet(page)


def test_a_comparison_opens_with_its_answer_and_keeps_each_verdict_on_its_side(browser, pages):
    browser.open(page := pages / "changes.html")
    assert browser.text("#answer").startswith("The change helped in part, and hurt in part")
    browser.click('.tiles [href="#show=fixed"]')
    browser.click("#expand")
    assert browser.shown() == ["c40", "c30", "c8", ODD_NAME]
    before, after = (browser.text(f"{row('c30')} .side:nth-child({n})") for n in (1, 2))
    assert "defect" in before and "Good now" not in before
    assert "Good now" in after and "defect" not in after
    browser.assert_quiet(page)


def assert_nothing_is_cut_off(browser):
    """Only a response's own table may scroll sideways, and only a one-line preview may end in an ellipsis."""
    browser.value("document.querySelectorAll('details').forEach(each => each.open = true)")
    cut = """[...document.querySelectorAll('main *')]
        .filter(each => !each.closest('.wide, svg') && each.getBoundingClientRect().right > innerWidth - 10
            || each.matches('.card, .response, .entry, .body') && each.scrollWidth > each.clientWidth)
        .map(each => each.outerHTML.slice(0, 80))"""
    assert browser.value(cut) == []


@pytest.mark.parametrize("page", ["before.html", "after.html", "changes.html"])
def test_nothing_is_cut_off_on_a_phone(browser, pages, page):
    browser.open(pages / page, width=360)
    assert_nothing_is_cut_off(browser)


def test_an_agents_run_shows_its_steps_its_diff_and_its_claims(browser, project):
    turns = [
        logs.assistant(None, tool_calls=[logs.CALL], reasoning_content="Let me think."),
        {"role": "tool", "tool_call_id": "c", "content": MARKUP},
        logs.assistant("It is 2."),
    ]
    project.file("turns.json", json.dumps(turns))
    script = 'cat "$EVALS_TUI_FIXTURE_DIR/turns.json"; echo new > made.txt'
    agent = case(
        "agent", script, review={"transcript": True}, trial_setup={"workdir": True}, supports_claims=[LONG]
    )
    project.write(agent, case("other"), capability_claims=[{"id": LONG, "description": LONG}]).run()
    succeed("suggest", project.path, "--name", "strict", "--", "echo", "defect: too short")
    project.annotate("agent", "defect", note=LONG)
    succeed("export", project.path, "-o", page := project.folder / "run.html")
    browser.open(page, "#case=agent", width=360)
    assert "going by 4 trials of 2 cases, and people's verdicts on 1 of 2" in browser.text("#answer")
    assert "1 is under both “passed checks” and “rejected”" in browser.text("main")
    assert not browser.value(f"document.querySelector({row('agent') + ' summary .good'!r})")
    body = browser.text(f"{row('agent')} .body").split("Response of")[1]
    assert (
        body.index("It is 2.")
        < body.index("+new")
        < body.index("add 1")
        < body.index("A machine suggests defect")
    )
    assert "1 tool call" in body and "Let me think." not in body and MARKUP not in body
    assert_nothing_is_cut_off(browser)
    assert MARKUP in browser.text(f"{row('agent')} .call")
    lefts = "[...document.querySelector('#claims .entry').children].map(each => each.offsetLeft)"
    assert len(set(browser.value(lefts))) == 1
    browser.assert_quiet(page)


def test_a_long_list_shows_its_start_the_linked_case_and_the_rest_on_request(browser, tmp_path):
    add_run(tmp_path / "bundle", "long", {}, {f"c{n}": "Why?" for n in range(1010)})
    succeed("export", tmp_path / "bundle", "-o", page := tmp_path / "long.html")
    browser.open(page, "#case=c1005")
    assert browser.shown()[998:] == ["c998", "c999", "c1005"]
    assert browser.in_view(f"document.querySelector({row('c1005') + ' summary'!r})")
    assert browser.text("#rest") == "Show 9 more"
    browser.click("#rest")
    assert len(browser.shown()) == 1010
