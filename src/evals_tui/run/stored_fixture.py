"""The copy of a fixture that a run keeps: the same fixture, with its secrets masked."""

import hashlib
import json
from typing import Any

from pydantic import ValidationError

from evals_tui.errors import EvalsError
from evals_tui.fixture.base import Authored, Choice
from evals_tui.fixture.claims import CLAIM_SEMANTICS
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import COMPLIANCE_TIER, SCAFFOLD_KIND, SELFTEST_KIND, Fixture
from evals_tui.run.masking import MASK, Masker

_IDENTIFIERS = frozenset({"name", "id", "supports_claims", "claim", "representations", "seams", "seam_id"})


def stored_fixture(loaded: LoadedFixture, masker: Masker) -> tuple[bytes, Fixture]:
    data = _dump(loaded.document)
    if not masker.may_change(data):
        return data, loaded.fixture
    document = _masked(loaded.document, masker, _format_words(), "")
    try:
        return _dump(document), Fixture.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise EvalsError(f"{loaded.path}: {place}: holds a secret, and is not valid without it") from error


def _dump(document: Any) -> bytes:
    """One line for each case: it diffs well, and is far quicker to write than indented JSON."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    keys = [f"{compact(key)}: {compact(value)}" for key, value in document.items() if key != "cases"]
    cases = ",\n    ".join(map(compact, document["cases"]))
    return ("{\n  " + ",\n  ".join([*keys, f'"cases": [\n    {cases}\n  ]']) + "\n}\n").encode()


def _format_words() -> set[str]:
    """A password that happens to be `required` or `positive` must not change what the fixture means."""
    words = {COMPLIANCE_TIER, SCAFFOLD_KIND, SELFTEST_KIND, *CLAIM_SEMANTICS}
    models = Authored.__subclasses__()
    for model in models:
        models += model.__subclasses__()
        words.update(model.model_fields)
    return words | {member.value for choice in Choice.__subclasses__() for member in choice}


def _masked(value: Any, masker: Masker, keep: set[str], key: str) -> Any:
    if isinstance(value, dict):
        return {_masked(k, masker, keep, ""): _masked(item, masker, keep, k) for k, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker, keep, key) for item in value]
    if type(value) in (int, float) and (key not in keep or key in ("equals", "not_equals")):
        return value if masker.text(str(value)) == str(value) else MASK
    if not isinstance(value, str) or value.lower() in keep or (masked := masker.text(value)) == value:
        return value
    # Two names that differ only in a secret must stay two names.
    return f"{masked}~{hashlib.sha256(value.encode()).hexdigest()[:6]}" if key in _IDENTIFIERS else masked
