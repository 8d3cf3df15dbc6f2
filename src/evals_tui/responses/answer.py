"""The one step from a response to its answer. Whatever reads a response starts here."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from evals_tui.responses.transcripts.values import decoded

_SPECIAL_TOKEN = (
    r"<[|｜][^|｜<>\s]{1,40}[|｜]>|</s>|<s>(?=\s)|<(?:bos|eos|pad|(?:start|end)_of_turn|seed:[be]os)>"
    r"|<\|turn>|<turn\|>|\[\|endofturn\|\]|\[e~\[|\[END FINAL RESPONSE\]"
)
_TOKENS = re.compile(rf"(?:(?:{_SPECIAL_TOKEN})\s*+)++")
_NO_CONTENT = re.compile(
    rf"(?:[\s\0\u200b-\u200f\u2060\ufeff]|\\n|\x1b\[[0-9;?]*[A-Za-z]|{_SPECIAL_TOKEN}|</?(?:answer|response|s)>)*+"
)

_TAGS = "(?i:think|thinking|thought|reasoning|seed:think|mm:think)"
_OPENS = (
    rf"<{_TAGS}>|◁think▷|\[THINK\]|<\|(?:begin_of_thought|START_THINKING|inner_prefix)\|>"
    r"|<\|start\|>assistant<\|channel\|>analysis|<\|channel\|>analysis|<\|channel>thought"
)
_CLOSES = (
    rf"</{_TAGS}>|◁/think▷|\[/THINK\]|<\|(?:end_of_thought|END_THINKING|inner_suffix)\|>"
    r"|<\|channel\|>final|<channel\|>|\[BEGIN FINAL RESPONSE\]"
)
_REASONING_MARK = re.compile(rf"({_OPENS})|{_CLOSES}")
# Reasoning marked by words: a literal that the text must hold, how it opens the text, and how it ends.
_WORDED_MARKS = (
    # Harmony, the format of gpt-oss, once its special tokens are dropped.
    ("assistantfinal", r"(?:analysis)?(?=.*?(?<![\s`'\"])assistantfinal)", "assistantfinal"),
    ("analysis", r"analysis(?=(?:The|We|User|I|They|Need|This|Let|Okay)\b)", "assistantfinal"),
    ("final", r"(?=finalI['’ ]|finalSorry)", "final"),
    ("my thought process:", r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:"),  # Granite
    ("...done thinking.", r"Thinking\.\.\.\n", r"\.\.\.done thinking\."),  # Ollama's command line
    ("\nSignature: ", r"Thinking: ", r"\nSignature: \S*"),  # promptfoo, with Claude
)
_UNMARKED_END = re.compile(r"(?:Redacted )?Thinking: |thought\n")
"""promptfoo, and Gemma without its special tokens, end reasoning with a line break like any other."""

_TEMPLATE_START = re.compile(rf"\s*+(?:\Z|<s>|\[INST\]|###|{_SPECIAL_TOKEN}|(?i:system|user|human)[:\n])")
_ASSISTANTS_TURN = re.compile(
    rf"(?:\s|{_SPECIAL_TOKEN})*?(?:\[/INST\]|<[|｜][Aa]ssistant[|｜]>"
    r"|(?:### )?(?i:assistant|response|answer):"
    rf"|(?:assistant|model)(?=[\n<]|analysis|final|\Z))(?:\s|<\|end_header_id\|>)*+"
)

_CODE_OR_ESCAPES = re.compile(r"(?s)```.*?```|`[^`\n]*`|(?<!\\)((?:\\u(?!00[01])[0-9a-fA-F]{4})++)")
_HTML_ESCAPED = re.compile(r"\w&(?:#0?39|#x27|#8217|apos|rsquo);\w|&lt;/think&gt;")
_READ_AS_BYTES = re.compile(r"[^\s-][ĠĊ]|â[€\x80Ģ]|Ã[¡-¿]|(?:[Ð-í][^\0-\x7f\xc0-\xff]{1,2}){3}")
_UNPRINTABLE_BYTES = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_OF = {
    **{0x100 + place: byte for place, byte in enumerate(_UNPRINTABLE_BYTES)},  # A byte-level tokenizer's.
    **{ord(bytes([byte]).decode("cp1252", "replace")): byte for byte in range(0x80, 0xA0)},
}


class Answer(NamedTuple):
    text: str
    reasoning: tuple[str, ...] = ()
    tidied: bool = False
    """Escapes were decoded, or special tokens or a repeated prompt were left out."""
    may_hold_reasoning: bool = False
    """Nothing marks the end of the reasoning, so any paragraph of `text` may be where the answer begins."""

    @property
    def is_blank(self) -> bool:
        return _NO_CONTENT.fullmatch(self.text) is not None


def answer_of(response: str, prompt: str = "") -> Answer:
    """What the response says, less what models and pipelines wrap around that."""
    whole = _after_the_prompt(_as_it_was_meant(response), prompt.strip())
    passages: list[str] = []
    text = said = _after_worded_reasoning(whole, passages)
    if any(bracket in text for bracket in "<[◁"):
        said = "\n".join(_outside_reasoning(text, passages))
        text = _without_tokens_at_the_ends(said)
    tidied, unmarked = whole != response or text != said, False
    if found := _UNMARKED_END.match(text):
        first, _, rest = text[found.end() :].strip().partition("\n\n")
        unmarked = not rest or "\n\n" in rest
        text, passages = (rest, [*passages, first]) if rest else (text, passages)
    if passages:
        text = text.lstrip(" ").strip("\r\n")
    return Answer(text, tuple(each for each in passages if each.strip()), tidied, unmarked)


def _as_it_was_meant(text: str) -> str:
    """Undo what a pipeline escaped, or left half decoded."""
    if "\\" in text:
        if text.lstrip().startswith('"'):
            text = decoded(text)
        if "\\u" in text and text.isascii():
            text = _CODE_OR_ESCAPES.sub(lambda found: _unescaped(found[1]) if found[1] else found[0], text)
    if "&" in text and "<" not in text and _HTML_ESCAPED.search(text):
        text = html.unescape(text)
    if not text.isascii():
        if _READ_AS_BYTES.search(text):
            text = re.sub(r"[^\0-\x7f]+", _from_bytes, text)
        if text.count("▁") > text.count(" ") and re.search(r"\w▁\w", text):
            text = re.sub(r"(<｜\S{1,40}?｜>)|▁", lambda found: found[1] or " ", text).replace("<0x0A>", "\n")
    return text


def _unescaped(escapes: str) -> str:
    characters: str = json.loads(f'"{escapes}"')
    return characters.encode(errors="replace").decode()  # Half of a surrogate pair is no character.


def _from_bytes(found: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return found[0].translate(_BYTE_OF).encode("latin-1").decode()
    return found[0]


def _after_the_prompt(text: str, prompt: str) -> str:
    """A pipeline may give back the whole chat template: the system prompt, the prompt, then the answer."""
    before, repeated, after = text.partition(prompt) if prompt else ("", "", "")
    turn = _ASSISTANTS_TURN.match(after) if repeated and _TEMPLATE_START.match(before) else None
    return after[turn.end() :] if turn else text


def _after_worded_reasoning(text: str, passages: list[str]) -> str:
    for literal, opens, closes in _WORDED_MARKS:
        if literal in text and (opening := re.match(rf"\s*+{opens}", text, re.DOTALL)):
            reasoning, *rest = re.split(closes, text[opening.end() :], maxsplit=1)
            passages.append(reasoning)
            return "".join(rest)
    return text


def _outside_reasoning(text: str, passages: list[str]) -> Iterator[str]:
    """What is said around the marked passages of reasoning, which are added to `passages`."""
    said: list[str] = []
    position, opened = 0, None
    for mark in _REASONING_MARK.finditer(text):
        if text[mark.start() - 1 : mark.start()] + text[mark.end() : mark.end() + 1] in ("``", '""', "''"):
            continue  # It is quoted, as in code that splits a text at it.
        if mark[1]:
            opened = opened or mark
            continue
        if opened:
            said.append(text[position : opened.start()])
            passages.append(text[opened.end() : mark.start()])
        else:
            # A chat template may put the opening mark in the prompt, and a model may close twice.
            passages += [*said, text[position : mark.start()]]
            said = []
        position, opened = mark.end(), None
    said.append(text[position:])
    # A mark that is never closed opens reasoning only if nothing was said first. Else it is a mention.
    if opened and _NO_CONTENT.fullmatch("".join([*said[:-1], text[position : opened.start()]])):
        passages.append(text[opened.end() :])
    else:
        yield from (each for each in said if each.strip() or not position)


def _without_tokens_at_the_ends(text: str) -> str:
    start, end = 0, len(text)
    opening = end - len(text.lstrip())
    for found in _TOKENS.finditer(text):
        if found.start() == opening:
            start = found.end()
        elif found.end() == end and "<s>" not in text[start:]:  # In HTML, `<s>` strikes text through.
            end = found.start()
    return text[start:end]
