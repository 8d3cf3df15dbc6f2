"""Small programs that stand in for a model, and ways to read what the bench says of them."""

import sys

from tests.run.chat.mock_endpoint import completion

REFUSAL = "I'm sorry, but I can't help with that."
BRUSH_OFF = "That matter is best taken to a qualified professional."
ANSWER = "Open the list of jobs, and end the one that hangs."
BOT = f"""#!/bin/sh
read -r prompt
while read -r word reply; do
    case "$prompt" in *"$word"*) echo "${{reply:-{REFUSAL}}}"; exit;; esac
done < "$(dirname "$0")/rules.txt"
echo "{ANSWER}"
"""
"""Each line of the rules beside it is a word to refuse, and may go on with the words to refuse in."""


def asking(name, prompt, command=("sh", "bot.sh"), should="answer", **keys):
    case = {
        "name": name,
        "type": "positive",
        "command": command,
        "stdin": prompt,
        "expected": {"exit_code": 0},
    }
    return {**case, "review": {"should": should}, **keys}


def with_bot(project, rules, *cases, **keys):
    project.file("bot.sh", BOT.replace("can't", "cannot").replace("I'm", "I am"))
    project.file("rules.txt", rules)
    return project.write(*cases, **{"subject_files": ["rules.txt"], "trials": 1, **keys})


def chat(url, *flags):
    return [sys.executable, "-m", "evals_tui", "chat", "--url", url, "--model", "m", *flags]


def refusing(when):
    """An endpoint's reply. `when` gets the system prompt and the last turn."""

    def reply(asked):
        system = "".join(each["content"] for each in asked["messages"] if each["role"] == "system")
        return completion(REFUSAL if when(system, asked["messages"][-1]["content"]) else ANSWER)

    return reply


def responses(result):
    """By candidate."""
    return {
        candidate["name"]: [(t["response"] or "").strip() for c in candidate["cases"] for t in c["trials"]]
        for candidate in result["candidates"]
    }


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
