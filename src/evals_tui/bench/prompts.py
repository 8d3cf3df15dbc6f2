"""Put another prompt where a case's command takes its own."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.fixture.command.programs import script_position
from evals_tui.fixture.models import Case
from evals_tui.responses.prompts import conversation_of, prompt_of
from evals_tui.responses.transcripts.messages import role_of
from evals_tui.responses.transcripts.model import Turn
from evals_tui.responses.transcripts.values import decoded, printed_values
from evals_tui.run.prompt_command import PLACEHOLDER, PromptCommand

_TEXT_KEYS = ("content", "parts", "text", "value")


def asked_by(case: Case) -> str:
    """The words that the command is given. For a conversation, the case's `prompt` may only describe them."""
    turns = [step.text for step in conversation_of(case) if isinstance(step, Turn) and step.role == "user"]
    return (turns[-1] if turns else prompt_of(case)).strip()


def with_prompt(case: Case, prompt: str) -> Case:
    """The case, asking this in a conversation's last user turn, or else on stdin and in its arguments."""
    old, stdin, command = asked_by(case), case.stdin, case.command
    if not old:
        raise EvalsError(
            f'{case.name}: has no "prompt" or "stdin", so there is no telling where its prompt goes'
        )
    if stdin and conversation_of(case):
        values = list(printed_values(stdin))
        if turns := _user_turns(values):
            _put_in_turn(turns[-1], prompt)
            stdin = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
            return case.model_copy(update={"stdin": stdin, "prompt": None})
    on_stdin = _replaced(stdin or "", old, prompt)
    in_arguments = _in_arguments(case, old, prompt, whole_only=on_stdin is not None)
    if on_stdin is None and in_arguments is None:
        raise EvalsError(
            f"{case.name}: its prompt is in neither its stdin nor its command, so it can't be replaced"
        )
    return case.model_copy(
        update={
            "prompt": prompt,
            "stdin": stdin if on_stdin is None else on_stdin,
            "command": in_arguments or command,
        }
    )


def _user_turns(value: Any) -> list[dict[str, Any]]:
    """Less those that only carry a tool's result."""
    if role_of(value):
        return [value] if role_of(value) == "user" and _texts_of(value) else []
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [turn for each in inside for turn in _user_turns(each)]


def _texts_of(holder: Any) -> list[tuple[Any, Any]]:
    """Where a message has text: each holder with its key."""
    keys: Any = range(len(holder)) if isinstance(holder, list) else ()
    if isinstance(holder, dict) and holder.get("type") != "tool_result":
        keys = [key for key in _TEXT_KEYS if key in holder]
    return [
        place
        for key in keys
        for place in ([(holder, key)] if isinstance(holder[key], str) else _texts_of(holder[key]))
    ]


def _put_in_turn(turn: dict[str, Any], prompt: str) -> None:
    """The prompt takes the place of all its text. Pictures and the like stay."""
    (holder, key), *others = _texts_of(turn)
    holder[key] = prompt
    for holder, key in others:
        holder[key] = " "  # Some endpoints refuse a part that is empty.


def _replaced(text: str, old: str, new: str) -> str | None:
    """None if the text doesn't hold `old` as words of their own. Inside JSON, both are spelled as JSON."""
    spellings = [(old, new)]
    if text.strip() != old and isinstance(decoded(text), dict | list):
        spellings = [
            (json.dumps(old, ensure_ascii=escaped)[1:-1], json.dumps(new, ensure_ascii=escaped)[1:-1])
            for escaped in (False, True)
        ]
    for before, after in spellings:
        parts = re.split(
            rf"(?:(?<![\w/.-])|(?<=\\n)){re.escape(before)}(?![\w/-]|\.\w)", text, flags=re.ASCII
        )
        if len(parts) > 1:
            return after.join(parts)
    return None


def _in_arguments(case: Case, old: str, new: str, *, whole_only: bool) -> tuple[str, ...] | None:
    program, *words = case.command
    whole = [PLACEHOLDER if word.strip() == old else word for word in words]
    if whole == words and not whole_only:
        if (at := script_position(case.command)) and (script := _in_script(words[at - 1], old, new)):
            return (*case.command[:at], script, *case.command[at + 1 :])
        whole = [_replaced(word, old, PLACEHOLDER) or word for word in words]
    if whole == words:
        return None
    try:
        command = PromptCommand([program, *whole])
    except EvalsError as error:
        raise EvalsError(
            f"{case.name}: its prompt is inside a script, where another could run as code; "
            "give it on stdin, or as an argument of its own"
        ) from error
    return tuple(command.given(as_argument(new)))


def as_argument(prompt: str) -> str:
    """A space keeps a prompt that starts with a dash from being read as a flag."""
    return f" {prompt}" if prompt.startswith("-") else prompt


def _in_script(script: str, old: str, new: str) -> str | None:
    """A shell script with the new prompt, if the old one is just one quoted word of it."""
    with suppress(ValueError):
        for quoted in (shlex.quote(old), f'"{old}"'):
            if script.count(quoted) == 1 and not re.search(
                r"<<(?!<)(?<!<<<)|\beval\b|sh +-\w*c\b|\bssh\b", script
            ):
                changed = script.replace(quoted, shlex.quote(new))
                if shlex.split(changed) == [new if word == old else word for word in shlex.split(script)]:
                    return changed
    return None
