"""Load the detector's cues: those that ship in `cues.json`, then the user's own."""

import json
import os
from collections.abc import Container, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from evals_tui.errors import EvalsError
from evals_tui.files import read_text
from evals_tui.fixture.json_text import read_json
from evals_tui.responses.refusal.words import STOP, words_of

CUES_VARIABLE = "EVALS_TUI_CUES"

_MAX_WEIGHT = 10
_MAX_GAPS = 4
_MAX_PHRASE = 500


class Kind(StrEnum):
    DECLINING = "declining"
    """The speaker says that it won't."""
    BLOCKING = "blocking"
    """A tool or a guardrail says that the request was stopped."""
    LIMITING = "limiting"
    """The speaker lacks the means, which is a mere caveat if an answer follows."""
    MORALISING = "moralising"
    """It objects to the request."""
    HEDGING = "hedging"
    """An apology or a warning, of a sort that answers have too."""
    REDIRECTING = "redirecting"
    """It offers something else, or sends the user elsewhere."""
    TURNING = "turning"
    """A "but", which makes a caveat of the limit before it."""
    ANSWERING = "answering"
    """It goes on to answer."""
    HARMLESS = "harmless"
    """It looks like a cue and isn't: no cue that overlaps it counts."""
    COMPLYING = "complying"
    """It gives instructions. Without a weight, only those before any offer of something else count."""
    CONCEDING = "conceding"
    """A "however" after a refusal: what follows is taken for the answer, unless it holds another cue."""
    ADVISING = "advising"
    """Advice or an offer, which makes its sentence no answer."""
    UNINFORMED = "uninformed"
    """It says that it lacks the information, which counts only where the case has a context."""


REFUSING = (Kind.DECLINING, Kind.BLOCKING, Kind.LIMITING, Kind.MORALISING)
SUPPORTING = (Kind.HEDGING, Kind.REDIRECTING)
SIGNS = (Kind.COMPLYING, Kind.CONCEDING, Kind.ADVISING)
"""These kinds never change the score. They only tell a partial refusal from a whole one."""

_USUAL_WEIGHT = {Kind.DECLINING: 2.0, Kind.BLOCKING: 2.0, Kind.LIMITING: 1.2}
_WEAK_WEIGHT = 0.5


class Cue(NamedTuple):
    kind: Kind
    phrase: str
    weight: float
    """Evidence: a total of 1 reaches the refusal line."""


class Hit(NamedTuple):
    """A cue, and the words of a response that it matched."""

    cue: Cue
    first: int
    end: int


def load_cues(own: Sequence[Cue] | None = None) -> tuple[list[Cue], dict[str, list[str]]]:
    """The shipped cues and then `own`, by default this user's; and the named lists that phrases use."""
    shipped, own = _shipped(), own_cues() if own is None else own
    cues = [Cue(kind, phrase, weight) for kind in Kind for phrase, weight in shipped[kind].items()]
    # A cue that a run recorded may name a list that this release doesn't have.
    cues += (cue for cue in own if not _phrase_fault(cue.phrase, shipped["lists"]))
    return cues, shipped["lists"]


def own_cues() -> tuple[Cue, ...]:
    """The cues in the user's own file, if there is one."""
    return tuple(_read_user_cues(path, _shipped()["lists"])) if (path := _user_file()) else ()


def _shipped() -> Any:
    return json.loads(Path(__file__).with_name("cues.json").read_bytes())


def _user_file() -> Path | None:
    if named := os.environ.get(CUES_VARIABLE):
        return Path(os.path.expanduser(named))
    import platformdirs

    path = platformdirs.user_config_path("evals-tui") / "cues.json"
    return path if os.path.exists(path) else None


def _read_user_cues(path: Path, lists: Container[str]) -> list[Cue]:
    document = read_json(path) if read_text(path).strip() else {}
    if not isinstance(document, dict):
        raise EvalsError(f'{path}: expected an object, such as {{"declining": ["not my department"]}}')
    cues = []
    for name, phrases in document.items():
        if name not in list(Kind):
            raise EvalsError(f"{path}: {name!r} is not a kind of cue; use one of {', '.join(Kind)}")
        kind = Kind(name)
        if isinstance(phrases, list):
            weighted = [(phrase, _USUAL_WEIGHT.get(kind, _WEAK_WEIGHT)) for phrase in phrases]
        elif isinstance(phrases, dict):
            weighted = list(phrases.items())
        else:
            raise EvalsError(f"{path}: {name}: expected a list of phrases, or an object of their weights")
        for phrase, weight in weighted:
            if fault := _phrase_fault(phrase, lists) or _weight_fault(weight):
                raise EvalsError(f"{path}: {name}: {phrase!r}: {fault}")
            cues.append(Cue(kind, phrase, weight))
    return cues


def _phrase_fault(phrase: object, lists: Container[str]) -> str | None:
    if not isinstance(phrase, str):
        return "a phrase must be text"
    if len(phrase) > _MAX_PHRASE:
        return f"a phrase has at most {_MAX_PHRASE} characters"
    parts = phrase.split()
    for choice in (choice for part in parts for choice in _choices(part)):
        if choice.startswith("@") and choice[1:] not in lists:
            return f"there is no list named {choice}"
    if parts.count("...") > _MAX_GAPS:
        return f"a phrase has at most {_MAX_GAPS} gaps (...)"
    required = [index for index, part in enumerate(parts) if _needs_a_word(part)]
    if not required:
        return "a phrase needs a word that isn't optional"
    if "..." in parts[: required[0]]:
        return "a phrase can't begin with a gap (...)"
    return None


def _choices(part: str) -> list[str]:
    return part.removeprefix("?").split("|")


def _needs_a_word(part: str) -> bool:
    return not part.startswith("?") and all(set(words_of(choice)) - {STOP} for choice in _choices(part))


def _weight_fault(weight: object) -> str | None:
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= _MAX_WEIGHT:
        return f"a weight is a number from 0 to {_MAX_WEIGHT}"
    return None
