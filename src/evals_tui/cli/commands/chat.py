"""`chat`: send stdin to a chat endpoint, and print the answer."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli.console import complain, note, say
from evals_tui.files import FILE_LIMIT
from evals_tui.run.chat.options import add_options

_CHAT = "chat --url http://127.0.0.1:8000/v1 --model my-model"
EXAMPLES = (f"{_CHAT} < prompt.txt", f"{_CHAT} --messages --tools tools.json --transcript < turns.json")


def add_arguments(parser: ArgumentParser) -> None:
    add_options(parser)


def main(arguments: Namespace) -> int:
    from evals_tui.run.chat.command import Chat

    printed = Chat(arguments, _stdin, Path(), os.environ).run_alone()
    if printed.output and sys.stdout.isatty():
        say(printed.output)
    else:
        sys.stdout.buffer.write(printed.stdout)
    sys.stdout.flush()
    if printed.message:
        complain(printed.message)
    return printed.exit_code


def _stdin() -> bytes:
    if sys.stdin and sys.stdin.isatty():
        note(("Type the prompt, then Ctrl-D on a line of its own.", "dim"))
    return sys.stdin.buffer.read(FILE_LIMIT + 1) if sys.stdin else b""
