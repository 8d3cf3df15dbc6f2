"""The copy of a fixture that a run keeps: the same fixture, with its secrets masked."""

import json
import re
from typing import Any

from pydantic import ValidationError

from evals_tui.errors import EvalsError
from evals_tui.fixture.base import Authored, Choice
from evals_tui.fixture.claims import CLAIM_SEMANTICS
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import COMPLIANCE_TIER, SCAFFOLD_KIND, SELFTEST_KIND, Fixture
from evals_tui.masking import MASK, Masker, change_leaves

_IDENTIFIERS = frozenset({"name", "id", "supports_claims", "claim", "representations", "seams", "seam_id"})
_PATTERNS = ("matches", "stdout_matches")


def stored_fixture(loaded: LoadedFixture, masker: Masker) -> tuple[bytes, Fixture]:
    data = _dump(loaded.document)
    if not masker.spans(data):
        return data, loaded.fixture
    document = masked_document(loaded.document, masker, for_names=masker)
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


def masked_document(document: Any, masker: Masker, for_names: Masker) -> Any:
    """A fixture's JSON, masked so that it means the same. `for_names` masks what is referred to by name."""
    keep = _format_words()

    def mask(value: Any, key: str) -> Any:
        if type(value) in (int, float) and (key not in keep or key in ("equals", "not_equals")):
            return value if masker.named(str(value), key) == str(value) else MASK
        if not isinstance(value, str) or value.lower() in keep:
            return value
        if key in _IDENTIFIERS:
            return for_names.identifier(value)
        masked = masker.named(value, "" if key in keep else key)
        return re.escape(masked) if key in _PATTERNS and masked != value else masked

    return change_leaves(document, mask)
