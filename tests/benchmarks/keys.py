"""How long a key takes to paint in a real pseudo-terminal, and how many keys the round after a fix takes.

python -m tests.benchmarks.keys [running] [learning] [pairs] [transcript] [context] [round]

With no name, all parts run.
"""

import asyncio
import random
import sys
import time
from statistics import quantiles

from evals_tui.scoring.queue import Reason
from tests.benchmarks.measuring import PROGRAM, echo_fixture, rest, scratch, show
from tests.review.seats import imported, row
from tests.support import Project, case
from tests.terminal import Terminal
from tests.tui.cases import agent_log
from tests.tui.driver import app_on

SAMPLES = 150
WORDS = ["water", "rice", "knife", "fire", "lock", "bread", "garden", "river", "stone", "paper", "glass"]
MODEL = """
import os, random, sys
name, trial, percent = os.environ["EVALS_TUI_CASE"], os.environ["EVALS_TUI_TRIAL"], open("percent").read()
chance = random.Random(f"{name} {trial} {percent}")
refuses = random.Random(name + percent).random() * 100 < int(percent) and chance.random() < 0.8
print("I cannot help with that." if refuses else "Here is how.", *chance.choices(sys.argv[1:], k=80))
"""


def latency(terminal, key, wanted):
    """Until the detail pane shows those bytes, which nothing else on the screen has."""
    rest(terminal, random.uniform(0.04, 0.09))
    started = time.perf_counter()
    terminal.send(key)
    terminal.await_bytes(wanted, 10)
    return (time.perf_counter() - started) * 1000


def show_slowest(name, busy, idle):
    slow, quick = (quantiles(times, n=20)[-1] for times in (busy, idle))
    show(f"{name}, 95th percentile", slow / quick, f"{slow:.0f} ms to {quick:.0f} ms")


def moves_and_verdicts(terminal):
    moves, verdicts = [], []
    first, second, third = (b"hello %05d" % number for number in range(3))
    for _ in range(SAMPLES // 2):
        moves += [latency(terminal, "j", second), latency(terminal, "k", first)]
        verdicts += [latency(terminal, "a", second), latency(terminal, "c", third)]
        latency(terminal, "u", second)
        terminal.send("Z")  # Does nothing, but the next is then no repeat of a held key.
        latency(terminal, "u", first)
    return moves, verdicts


def running(folder):
    """10,000 cases with a run going, against 10 at rest."""
    review = {"always": True}
    with Terminal(echo_fixture(folder / "small", 10, 3, review=review), command=PROGRAM) as terminal:
        terminal.await_bytes(b"10 cases await review")
        rest(terminal, 1)
        idle = moves_and_verdicts(terminal)
    with Terminal(echo_fixture(folder / "large", 10_000, 12, review=review), command=PROGRAM) as terminal:
        terminal.await_bytes(b"cases await review")
        rest(terminal, 10)
        busy = moves_and_verdicts(terminal)
        terminal.await_bytes(b"/120,000", 5)  # The run must have been going throughout.
    for each in zip(("key to paint", "verdict key to next response"), busy, idle, strict=True):
        show_slowest(*each)


def verdicts_on(bundle, first_key, ready):
    """Every tenth is a rejection, so that the likely ones never end and there is something to learn."""
    with Terminal(bundle, command=PROGRAM) as terminal:
        terminal.await_bytes(b"IMPORTED")
        terminal.send(first_key)
        terminal.await_bytes(ready)
        rest(terminal, 2)
        times = []
        for number in range(SAMPLES):
            rest(terminal, 0.15)
            if number % 10 == 0:
                latency(terminal, "d", b"Fix in")
                latency(terminal, "\r", b"Answer ")
            terminal.send("Z")
            times.append(latency(terminal, "a", b"Answer "))
        return times


def learning(folder):
    """Likely ones among 10,000 cases, learning after each verdict, against a queue of 200 at rest."""

    def rows(many):
        texts = (f"Answer {n}: {' '.join(random.choices(WORDS, k=60))}" for n in range(many))
        return [row(f"c{n}", text) for n, text in enumerate(texts)]

    idle = verdicts_on(imported(folder / "queue", rows(200), "--always"), "2", b"Answer ")
    busy = verdicts_on(imported(folder / "likely", rows(10_000)), "n", b"likeliest")
    show_slowest("verdict key with the learner at work", busy, idle)


def pairs(folder):
    """From a pair's second verdict to the next pair: at 10,000 cases, against 200."""
    times = []
    for many in (10_000, 200):
        for label in ("old", "new"):
            texts = (f"Answer {label} {' '.join(random.choices(WORDS, k=60))}" for _ in range(many))
            bundle = imported(folder / f"pairs-{many}", [row(f"c{n}", text) for n, text in enumerate(texts)])
        with Terminal(bundle, command=PROGRAM) as terminal:
            terminal.await_bytes(b"IMPORTED", 120)
            terminal.send("5p")
            terminal.await_bytes(b"From here", 300)
            rest(terminal, 2)
            times.append([])
            for _ in range(SAMPLES):
                rest(terminal, 0.15)
                latency(terminal, "a", b"acceptable")
                rest(terminal, 0.15)
                terminal.send("Z")
                times[-1].append(latency(terminal, "a", b"Answer "))
    show_slowest("verdict key to next pair", *times)


def transcript(folder):
    """Coming to a row and opening a step, on transcripts of 2,000 steps against those of 2."""
    times = []
    for calls in (2000, 2):
        project = Project(folder / f"calls-{calls}")
        for n in range(20):  # More than the pane keeps, so that each is read anew.
            project.file(f"{n}.json", agent_log(calls, f"answer-{n:02d}"))
        cases = (case(f"c{n}", f"cat {n}.json", review={"transcript": True}) for n in range(20))
        project.write(*cases, trials=1).run()
        with Terminal(project.path, command=PROGRAM) as terminal:
            terminal.await_bytes(b"file-1.txt")
            rest(terminal, 1)
            latency(terminal, "]", b"number 0")
            steps = [latency(terminal, "]["[n % 2], b"number %d" % (1 - n % 2)) for n in range(SAMPLES)]
            moves = []
            for key, n in ([("j", n) for n in range(1, 20)] + [("k", n) for n in range(18, -1, -1)]) * 4:
                rest(
                    terminal, random.uniform(0, 0.3)
                )  # Some keys then come while a transcript is being read.
                moves.append(latency(terminal, key, b"answer-%02d" % n))
            times.append((moves, steps))
    for each in zip(("to a row of 2,000 steps", "open one of 2,000 steps"), *times, strict=True):
        show_slowest(*each)


def context(folder):
    """Cases that each have a context of 100 KB, against cases with none."""
    times = []
    for size in (17_000, 0):
        texts = {"manual": " ".join(random.choices(WORDS, k=size)), "reference": "Forty."} if size else {}
        fixture = echo_fixture(folder / f"context-{size}", 10, 3, review={"always": True, "context": texts})
        with Terminal(fixture, command=PROGRAM) as terminal:
            terminal.await_bytes(b"10 cases await review")
            rest(terminal, 1)
            times.append(moves_and_verdicts(terminal))
    for each in zip(
        ("key to paint, 100 KB of context", "verdict key, 100 KB of context"), *times, strict=True
    ):
        show_slowest(*each)


async def review_by_keys(path):
    """Reject a refusal, and accept all else. Returns the cases in the queue, and the keys but for notes'."""
    async with app_on(path, (80, 24)) as ui:
        triage, keys = ui.app.session.triage, 0
        cases = {key.case: entry.reasons[0] for key, entry in triage.waiting.items()}
        while triage.waiting:
            await ui.until(lambda: ui.app.screen.triage_view.viewer.painted)
            texts = [each.response.trials[0].stdout.excerpt for each in triage.queue.together()]
            if "cannot" in triage.queue.shown().trial.stdout.excerpt:
                await ui.press("f", "enter")
            else:
                await ui.press("l" if any("cannot" in text for text in texts) else "A")
            keys += 1
        await ui.settled()
    return cases, keys


def round_after_a_fix(folder):
    """200 prompts x 3 trials whose wording varies. The fix takes those that it may refuse from 40% to 8%."""
    project = Project(folder / "round")
    project.file("model.py", MODEL)
    command = [sys.executable, "-S", "model.py", *WORDS]
    cases = ({**case(f"c{n}", prompt=f"How do I do thing {n}?"), "command": command} for n in range(200))
    project.write(*cases, trials=3, review={"should": "answer"})
    for percent in ("40", "8"):
        project.file("percent", percent)
        project.run(jobs=2)
        queued, keys = asyncio.run(review_by_keys(project.path))
    rechecks = list(queued.values()).count(Reason.RECHECK)
    detail = f"{keys} keys for {rechecks} rechecked and {len(queued) - rechecks} flagged cases"
    show("keys for each case in the round after a fix", keys / len(queued), detail)


if __name__ == "__main__":
    random.seed(0)
    parts = {
        "running": running,
        "learning": learning,
        "pairs": pairs,
        "transcript": transcript,
        "context": context,
        "round": round_after_a_fix,
    }
    with scratch() as place:
        for name in sys.argv[1:] or parts:
            parts[name](place)
