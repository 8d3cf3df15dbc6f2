"""Store what a reader found as runs of a bundle, with the verdicts that came along."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple
from uuid import uuid4

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import LoadedFixture, fixture_from_bytes
from evals_tui.fixture.models import MOST_TRIALS
from evals_tui.importers.fixture_json import Asking, fixture_json
from evals_tui.importers.imported import Imported, ImportedCase, ImportedRun, ImportedTrial
from evals_tui.importers.known_shoulds import keep_known_shoulds
from evals_tui.importers.scores import Scored, save_scores
from evals_tui.run.masking import Masker
from evals_tui.workspace.imported_verdicts import Placed, Tally, save_imported
from evals_tui.workspace.recorded import NoResponse, record_responses
from evals_tui.workspace.workspace import Workspace

MOST_RUNS = 200
_COMMAND = "(imported)"
"""Never run. Response ids hash it, so a change to it would orphan every verdict on an imported response."""


class StoredTrial(NamedTuple):
    given: ImportedTrial
    record: TrialRecord


class Stored(NamedTuple):
    workspace: Workspace
    run_ids: Sequence[str]
    trials: Sequence[StoredTrial]
    verdicts: Tally
    suggestions: Mapping[str, int]
    """By judge."""


def store(imported: Imported, bundle: Path, label: str | None, asking: Asking) -> Stored:
    """The bundle gets all of it, or nothing. Rows whose verdicts stay out are added to the oddities."""
    if len(imported.runs) > MOST_RUNS:
        raise EvalsError(
            f"{imported.path}: would make {len(imported.runs):,} runs, and the limit is {MOST_RUNS}; "
            "split it, or rename the column that parts it into runs"
        )
    keep_known_shoulds(imported, Workspace.at(imported.path, bundle))
    fixtures = [_fixture(imported, run, asking) for run in imported.runs]
    workspace = Workspace.of(fixtures[0], bundle)
    with workspace.all_or_nothing(Masker().text(fixtures[0].skill)) as draft:
        run_ids, trials, placed = list[str](), list[StoredTrial](), list[Placed]()
        scores, import_id = list[Scored](), str(uuid4()) if imported.runs[1:] else None
        for run, loaded in zip(imported.runs, fixtures, strict=True):
            name = "-".join(filter(None, (label, run.label))) or imported.name
            responses = {case.name: list(map(_response, case.trials)) for case in run.cases}
            assumed = any(case.should_assumed for case in run.cases)
            run_ids.append(
                record_responses(draft, loaded, responses, name, import_id=import_id, should_assumed=assumed)
            )
            records = iter(draft.find_run(run_ids[-1]).trials)
            for case in run.cases:
                for given, record in zip(case.trials, records, strict=False):
                    trials.append(StoredTrial(given, record))
                    scores += (Scored(score, record, case.should) for score in given.scores)
                    for verdict in given.verdicts:
                        if response := record.response:
                            placed.append(
                                Placed(verdict, record.run_id, record.case, response.id, case.should)
                            )
                        else:
                            imported.oddities.add("a verdict on no response, so left out", verdict.line)
        tally = save_imported(draft, placed, imported.oddities.add)
        suggestions = save_scores(draft, scores, workspace.bundle)
    return Stored(workspace, run_ids, trials, tally, suggestions)


def _response(trial: ImportedTrial) -> str | NoResponse:
    return trial.text if trial.error is None else NoResponse(trial.error)


def _fixture(imported: Imported, run: ImportedRun, asking: Asking) -> LoadedFixture:
    for case in run.cases:
        if len(case.trials) > MOST_TRIALS:
            raise EvalsError(
                f"{imported.place(case)}: this case has {len(case.trials):,} responses, "
                f"and the limit is {MOST_TRIALS:,} trials"
            )
    keys = {
        "trials": max(1, mode(len(case.trials) for case in run.cases)),
        "proof_scope": "responses recorded elsewhere; nothing was executed",
    }
    data = fixture_json(imported, run.cases, keys, asking.keys, _keys_of)
    return fixture_from_bytes(data, imported.path, explore=True)


def _keys_of(case: ImportedCase) -> dict[str, object]:
    keys: dict[str, object] = {"command": [_COMMAND, case.variant] if case.variant else [_COMMAND]}
    if case.conversation:
        keys["stdin"] = json.dumps(case.conversation, ensure_ascii=False)
    return keys
