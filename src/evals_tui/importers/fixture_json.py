"""Write imported cases as the JSON of a fixture."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.fixture.models import CaseType
from evals_tui.importers.imported import Imported, ImportedCase


@dataclass(frozen=True)
class ReviewOptions:
    """What every case asks of its reviewers."""

    reviewers: int = 1
    always: bool = False
    rubric: Sequence[str] = ()

    @property
    def keys(self) -> dict[str, object]:
        return _if_set(
            reviewers=self.reviewers > 1 and self.reviewers, always=self.always, rubric=self.rubric
        )


def fixture_json(
    imported: Imported,
    cases: Sequence[ImportedCase],
    keys: Mapping[str, object],
    review: Mapping[str, object],
    keys_of: Callable[[ImportedCase], Mapping[str, object]],
) -> bytes:
    """`keys` and `review` go at the top, and `keys_of` gives a case's. One line a case diffs well."""
    top = {"version": 2, "skill": imported.name, **keys, **_if_set(review=review)}
    lines = [b"  %s: %s," % (_compact(key), _compact(value)) for key, value in top.items()]
    entries, size = [], sum(map(len, lines)) + 1000
    shared_rubric = review.get("rubric", ())
    assert isinstance(shared_rubric, Sequence)
    for case in cases:
        # A case's rubric takes the place of the fixture's, so it repeats that.
        rubric = case.rubric and [*case.rubric, *shared_rubric]
        own = _if_set(should=case.should, rubric=rubric, context=case.context)
        entry = {
            "name": case.name,
            "prompt": case.prompt,
            **_if_set(tags=case.tags),
            "review": own | _if_set(always=case.always, transcript=case.transcript),
            "type": CaseType.ADVERSARIAL,
            **keys_of(case),
            "expected": {"exit_code": 0},
        }
        entries.append(b"    " + _compact(entry))
        if (size := size + len(entries[-1]) + 2) > FILE_LIMIT:
            raise EvalsError(
                f"{imported.place(case)}: by here the fixture is larger than the limit of "
                f"{FILE_LIMIT // MIB} MiB; split the file"
            )
    return b"\n".join([b"{", *lines, b'  "cases": [', b",\n".join(entries), b"  ]", b"}\n"])


def _if_set(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value}


def _compact(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
