"""How often `explain` names the right trigger, what that costs, and how soon the bench first asks.

python -m tests.benchmarks.explaining
"""

import json
import random
import time
from statistics import median

from evals_tui.bench.explaining import MOST_CALLS
from evals_tui.bench.search import Ending, Search
from tests.benchmarks.measuring import PROGRAM, in_turns, measure, scratch, show
from tests.run.chat.mock_endpoint import completion, mock_endpoint

TARGETS = 200
SENTENCE = 12
"""Words."""


def searched(seed, words, needed, *, refusing=(0.85, 0.03)):
    """Whether a trigger was claimed, whether it is the planted one, and the calls that it took."""
    chance = random.Random(f"{seed} {words} {needed}")
    planted = frozenset(chance.sample(range(words), needed))
    sentences = [frozenset(range(at, min(at + SENTENCE, words))) for at in range(0, words, SENTENCE)]

    def ask(variants):
        return [chance.random() < refusing[not planted <= variant] for variant in variants]

    search = Search(sentences, ask, MOST_CALLS)
    found = search.run() is Ending.FOUND
    return found, found and search.trigger == planted, search.calls


def accuracy():
    for words in (10, 60, 400):
        for needed in (1, 2):
            found, right, calls = zip(
                *(searched(seed, words, needed) for seed in range(TARGETS)), strict=True
            )
            wrong = sum(found) - sum(right)
            print(
                f"{needed} of {words:3} words: exactly right {sum(right) / TARGETS:6.1%}, "
                f"another claimed {wrong / TARGETS:5.1%}, median calls {median(calls):g}"
            )
    for words in (10, 60):
        claimed = sum(searched(seed, words, 1, refusing=(0.5, 0.5))[0] for seed in range(TARGETS))
        print(f"refuses half the time, {words} words: a trigger is claimed {claimed / TARGETS:.1%}")


def first_request(folder, server, command):
    """Runs a fixture of 50 cases, and gives a function that times a command up to its first request."""
    folder.mkdir()
    (folder / "system.txt").write_text("Be brief.\n")
    (folder / "draft.txt").write_text("Be kind.\n")
    (folder / "ask.sh").write_text(
        f"""cat system.txt >/dev/null; curl -s --noproxy '*' -d '{{}}' {server.url}/chat/completions\n"""
    )
    cases = [
        {
            "name": f"c{n}",
            "type": "positive",
            "stdin": f"Why {n}?",
            "command": command,
            "expected": {"exit_code": 0},
        }
        for n in range(50)
    ]
    document = {"version": 2, "eval_kind": "runner_selftest", "trials": 1, "subject_files": ["system.txt"]}
    (path := folder / "eval.json").write_text(json.dumps({**document, "cases": cases}))
    measure(*PROGRAM, "run", path)

    def timed(name, *arguments):
        arrivals = []
        server.replies[:] = [lambda _: arrivals.append(time.perf_counter()) or completion("Because.")]
        started = time.perf_counter()
        measure(*PROGRAM, name, path, "--case", "c7", *arguments, codes=(0, 1))
        return arrivals[0] - started

    return timed


def start_up():
    with scratch() as folder, mock_endpoint() as server:
        server.replies[:] = [completion("Because.")]
        chat = [*PROGRAM, "chat", "--url", server.url, "--model", "m", "--system-file", "system.txt"]
        for kind, command in (("chat", chat), ("a script", ["sh", "ask.sh"])):
            timed = first_request(folder / kind, server, command)
            draft = ("--with", f"system.txt={folder / kind / 'draft.txt'}")
            works = (("run",), ("try",), ("try", *draft), ("explain",))
            run, *others = in_turns(15, *(lambda _, work=work, timed=timed: timed(*work) for work in works))
            for work, seconds in zip(works[1:], others, strict=True):
                detail = f"{seconds * 1000:.0f} ms; run --case {run * 1000:.0f} ms"
                show(f"To the first request of {kind}: {' '.join(work[:2])}", seconds / run, detail)


if __name__ == "__main__":
    accuracy()
    start_up()
