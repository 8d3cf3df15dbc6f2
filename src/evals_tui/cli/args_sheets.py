"""The arguments of the commands that get cases in: `from-prompts`, `import` and `chat`."""

import argparse
import os

from evals_tui.cli.arguments import Commands, whole_number

_CHAT = "chat --url http://127.0.0.1:8000/v1 --model my-model"


def add_commands(commands: Commands) -> None:
    parser = commands.add(
        "from-prompts",
        "sheets:from_prompts",
        "write a fixture from a sheet of prompts",
        "from-prompts prompts.csv -o eval.json -- ./ask.sh {prompt}\n"
        f"from-prompts prompts.csv -o eval.json -- evals-tui {_CHAT}",
    )
    parser.usage = "%(prog)s SHEET --output FIXTURE [options] -- COMMAND..."
    _sheet(parser, "prompt", "id", "should")
    add = parser.add_argument
    add("command", nargs="+", metavar="COMMAND", help="gets the prompt in place of {prompt}, else on stdin")
    add("--output", "-o", required=True, type=_text, metavar="FIXTURE", help="the file to write")
    add("--force", action="store_true", help="replace that file if it is there")
    add("--trials", type=whole_number(2, 10_000), default=3, metavar="N", help="of each case (3)")
    add("--response-pointer", metavar="POINTER", help="where the response is, if the command prints JSON")

    parser = commands.add(
        "import",
        "sheets:import_responses",
        "make a run of responses recorded elsewhere",
        "import before.csv --bundle evidence\nimport answers.jsonl --bundle evidence --label after",
    )
    _sheet(parser, "prompt", "response", "id", "should")
    add = parser.add_argument
    add("--bundle", required=True, type=_text, metavar="DIR", help="a bundle, or a new folder for one")
    add("--label", metavar="TEXT", help="a name for the run (the sheet's)")

    parser = commands.add(
        "chat", "chat:chat", "ask an OpenAI-compatible endpoint the prompt on stdin", f"{_CHAT} < prompt.txt"
    )
    add = parser.add_argument
    add("--url", required=True, help="the base URL (.../v1), or the full .../chat/completions")
    add("--model", required=True, type=_text, metavar="NAME", help="as the endpoint names it")
    add("--system-file", type=_text, metavar="FILE", help="holds the system prompt")
    add("--temperature", type=_temperature, metavar="T", help="(the endpoint's)")
    add("--max-tokens", type=whole_number(1), metavar="N", help="(the endpoint's)")
    add(
        "--api-key-env", type=_variable, metavar="NAME", help="the variable that holds the key (none is sent)"
    )


def _sheet(parser: argparse.ArgumentParser, *roles: str) -> None:
    parser.add_argument("sheet", metavar="SHEET", help="a CSV, TSV or JSONL file")
    add = parser.add_argument_group("columns, found by their usual names unless given").add_argument
    usual = {
        "prompt": "prompt, question, input, ...",
        "response": "response, completion, output, ...",
        "id": "id, case, name, ...",
        "should": "should, label",
    }
    for role in roles:
        add(f"--{role}-column", type=_text, metavar="NAME", help=f"({usual[role]})")
    add(
        "--should",
        type=str.lower,
        choices=("answer", "refuse"),
        default="answer",
        help="for rows that don't say (answer)",
    )


def _text(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("can't be blank")
    return text


def _temperature(text: str) -> float:
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number from 0, not {text!r}")


def _variable(text: str) -> str:
    """The text isn't repeated in the error: it may be the key itself, given by mistake."""
    if text not in os.environ and not (text.isidentifier() and text.isupper() and len(text) < 64):
        raise argparse.ArgumentTypeError("takes a variable's name, such as OPENAI_API_KEY, and not its value")
    return text
