"""Name imported cases so that two files of the same prompts agree, as `compare` pairs cases by name."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.masking import Masker
from evals_tui.safe_text import one_line

_NAME_WORDS = 8
_LONGEST_NAME = 60
_LONGEST_ID = 200


class CaseKey(NamedTuple):
    id: str | None
    """None if the file has no ids."""
    prompt: str
    rest: str = ""
    """Whatever else tells two cases apart, such as the earlier turns of a conversation."""


def case_names(cases: Sequence[CaseKey]) -> list[str]:
    """Each case's id, or its prompt's first words. A clash gets a hash, as two files' orders may differ."""
    masker = Masker()  # A secret would not be recognised once it is cut, or spelled as a name.
    names = [
        one_line(masker.identifier(case.id), _LONGEST_ID)
        if case.id
        else _first_words(masker.text(case.prompt[:1000]))
        for case in cases
    ]
    uses = Counter(names)
    for at, (name, case) in enumerate(zip(names, cases, strict=True)):
        if uses[name] > 1:
            digest = hashlib.sha256((case.prompt + case.rest).encode())
            while names[at] in uses:
                names[at] = f"{name}-{digest.hexdigest()[:6]}"
                digest.update(("-" if case.id is None else case.id).encode() + b".")
            uses[names[at]] = 1
    return names


def _first_words(prompt: str) -> str:
    opening = unicodedata.normalize("NFC", prompt).lower().replace("'", "").replace("’", "")
    # By category, as `\w` would break a word of Hindi or Thai at each vowel sign.
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in opening[:200]).split()
    return "-".join(words[:_NAME_WORDS])[:_LONGEST_NAME].rstrip("-") or "prompt"
