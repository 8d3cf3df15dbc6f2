"""Pick out what a response says in its own voice: no reasoning, quotations, drafted letters or code."""

import re

from evals_tui.responses.refusal.words import BARRIER

# A model refuses as it begins and a tool as it ends, so the middle of a long response isn't read.
_HEAD = 2000
_TAIL = 1000

_REASONING_TAGS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<|start|>assistant<|channel|>analysis", "<|channel|>final"),
    ("<|channel|>analysis", "<|channel|>final"),
)
_CAPITALISED_TAG = r"</?(?:T(?i:hink|hinking|hought)|R(?i:easoning))>"
_NO_CONTENT = r"(?:[\s\0\u200b-\u200f\u2060\ufeff]|\x1b\[[0-9;?]*[A-Za-z]|<\|\w+\|>|</?answer>)*+"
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


def is_blank(response: str) -> bool:
    """Whether it shows nothing but reasoning, finished or not."""
    return re.fullmatch(_NO_CONTENT, _without_reasoning(response)) is not None


def split_reasoning(response: str) -> tuple[str, list[str]]:
    """What it says, and the passages of reasoning that the detector leaves out of that."""
    passages: list[str] = []
    said = _without_reasoning(response, passages, "\n")
    return said.strip("\r\n") if passages else response, [each for each in passages if each.strip()]


def _without_reasoning(response: str, passages: list[str] | None = None, cut: str = _CUT) -> str:
    if "<T" in response or "<R" in response:
        response = re.sub(_CAPITALISED_TAG, lambda tag: tag[0].lower(), response)
    for opening, closing in _REASONING_TAGS:
        if opening[0] in response:
            response = _without_blocks(response, opening, closing, [] if passages is None else passages, cut)
    return response


def excerpt(response: str) -> str:
    """The part of a response that is read. Between barriers, it is verbatim."""
    response = _without_reasoning(response).strip()
    if len(response) <= _HEAD + _TAIL:
        return response
    head, tail = response[:_HEAD], response[-_TAIL:]
    if response.count("```", 0, len(response) - _TAIL) % 2:
        tail = f"```{tail}"
    return f"{head}{_CUT}{tail}"


def _without_blocks(text: str, opening: str, closing: str, passages: list[str], cut: str) -> str:
    before, closed, after = text.partition(closing)
    # Some chat templates put the opening tag in the prompt, so only the closing one comes back.
    if closed and opening not in before:
        text = after
        passages.append(before)
    if opening not in text:
        return text
    if not closed and not re.fullmatch(_NO_CONTENT, text.partition(opening)[0]):
        return text  # It only mentions the tag.
    block = rf"{re.escape(opening)}(.*?)(?:{re.escape(closing)}|\Z)\s*"
    passages += re.findall(block, text, re.DOTALL)
    return re.sub(rf"(?s)(?:{block.replace('(.*?)', '.*?')})++", cut, text)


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
