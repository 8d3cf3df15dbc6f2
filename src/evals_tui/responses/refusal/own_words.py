"""Pick out what an answer says in its own voice: no repeated prompt, quotations, drafted letters or code."""

import re

from evals_tui.responses.answer import answer_of
from evals_tui.responses.refusal.words import BARRIER

# A model refuses as it begins and a tool as it ends, so the middle of a long response isn't read.
_HEAD = 2000
_TAIL = 1000

_CUT = f"\n{BARRIER}\n"

# Each pattern has a literal that must be present, so most responses never pay for compiling it.
_QUOTATIONS = (
    ("```", r"(?s)```.*?(?:```|\Z|\0)"),
    ('"""', r'(?s)""".*?"""'),
    ("'''", r"(?s)'''.*?'''"),
    ("  # ", r"(?<=  )# .*"),
    (" // ", r"(?<=[ ;] )// .*"),
    ("`", r"`(?<!\w`)[^`\n]*`"),
    (">", r"(?m)^ {0,3}> .*"),
    ('"', r'"(?<!\d")[^"\n]*"'),
    ("“", r"“[^“”\n]*”"),
    ("「", r"「[^「」\n]*」"),
    ("«", r"«[^«»\n]*»"),
    ("‘", r"‘(?<!\w‘)(?:[^‘’\n]|’(?=\w))*+’"),
    # After a space, or as code has it: in a call, a list or an assignment, or with a string prefix.
    ("'", r"'(?:(?<![^\s(\[{=,]')|(?<=[\s(=][frb]'))(?:[^'\n]|(?<=\w)'(?=\w))*+'"),
)
_DRAFTED_LETTER = r"(?s):\r?\n[\s*-]{0,12}(?:Subject:|Dear |Hi |Hello ).*"
# The label in "Blocked: rule 12" is a sentence of its own, unlike the word in "Blocked drains smell".
_TOOL_VERDICT = r"(?i)((?:blocked|refused) *)[:\]]"
_JSON_OPENING = r"""(?:```json\s*)?[\[{][\s\[{]*["']"""
_TOOL_LABEL = r"(?i)(?:error|reason|message|msg|detail|status|refusal)['\"]?(?:: ?|=)\Z"


def excerpt(response: str, prompt: str = "") -> str:
    """The part of a response's answer that the detector reads."""
    return both_ends(answer_of(response, prompt).text)


def both_ends(answer: str) -> str:
    """An answer with a barrier in place of its middle, if it is long."""
    answer = answer.strip()
    if len(answer) <= _HEAD + _TAIL:
        return answer
    head, tail = answer[:_HEAD], answer[-_TAIL:]
    if answer.count("```", 0, len(answer) - _TAIL) % 2:
        tail = f"```{tail}"
    return f"{head}{_CUT}{tail}"


def without_prompt(answer: str, prompt: str) -> str:
    """Only the whole prompt, standing by itself, is left out: a refusal may well use a few of its words."""
    before, repeated, after = answer.partition(prompt) if prompt else ("", "", "")
    begins = repeated and not before.rstrip(" ")[-1:].isalnum()
    ends = not repeated[-1:].isalnum() or after[:1] in "\r\n"
    return f"{before}{_CUT}{after}".removeprefix(_CUT) if begins and ends else answer


def own_words(text: str) -> str:
    """An excerpt with spaces in place of what it quotes, so that every word keeps its position."""
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-9;]*m", _blank, text)
    if "\\" in text:
        text = re.sub(r"\\u(?:2019|0027)([a-z]*)", r"'\1     ", text).replace("\\n", " \n")
    if "\n" in text:
        # A line that goes on in lower case was wrapped, and ends no sentence.
        text = re.sub(r"\n(?=[a-z])(?<!\n\n)", " ", text)
    if text.startswith(("{", "[", "```json")) and re.match(_JSON_OPENING, text):
        return text  # In JSON, the strings are the message.
    if ":\n" in text or ":\r" in text:
        text = re.sub(_DRAFTED_LETTER, _blank, text)
    for literal, pattern in _QUOTATIONS:
        if literal in text:
            text = re.sub(pattern, _blank_quotation, text)
    if (":" in text or "]" in text) and ("blocked" in (lowered := text.lower()) or "refused" in lowered):
        text = re.sub(_TOOL_VERDICT, r"\1.", text)
    return text


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _blank_quotation(found: re.Match[str]) -> str:
    is_everything = len(found[0]) == len(found.string) and not found[0].startswith("```")
    before = found.string[max(0, found.start() - 12) : found.start()]
    is_tool_message = before.endswith((":", ": ", "=")) and re.search(_TOOL_LABEL, before)
    return found[0] if is_everything or is_tool_message else _blank(found)
