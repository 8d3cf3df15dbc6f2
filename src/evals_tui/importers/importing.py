"""Store what a reader found as runs of a bundle, with its verdicts, and its scores as suggestions."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple
from uuid import uuid4

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import LoadedFixture, fixture_from_bytes
from evals_tui.fixture.models import MOST_TRIALS, Fixture
from evals_tui.fixture.should import Should
from evals_tui.importers.fixture_json import ReviewOptions, fixture_json
from evals_tui.importers.imported import Imported, ImportedCase, ImportedRun, ImportedTrial
from evals_tui.importers.sheets.shoulds import NOTHING_SAYS, should_fact
from evals_tui.masking import Masker
from evals_tui.responses.refusal.labels import RefusalLabel
from evals_tui.run.plan import texts_of
from evals_tui.wording import count
from evals_tui.workspace.imported_verdicts import PlacedVerdict, VerdictTally, save_imported
from evals_tui.workspace.recorded import record_responses
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter, suggestions_on
from evals_tui.workspace.workspace import Workspace

MOST_RUNS = 200
_COMMAND = "(imported)"
"""Never run. Response ids hash it, so a change to it would orphan every verdict on an imported response."""


class StoredTrial(NamedTuple):
    given: ImportedTrial
    should: Should | None
    record: TrialRecord


class Stored(NamedTuple):
    workspace: Workspace
    run_ids: Sequence[str]
    trials: Sequence[StoredTrial]
    verdicts: VerdictTally
    suggestions: Mapping[str, int]
    """How many responses each of the log's judges scored."""


def store(imported: Imported, bundle: Path, label: str | None, reviewing: ReviewOptions) -> Stored:
    """The bundle gets all of it, or nothing. Rows whose verdicts stay out are added to the oddities."""
    if len(imported.runs) > MOST_RUNS:
        raise EvalsError(
            f"{imported.path}: would make {len(imported.runs):,} runs, and the limit is {MOST_RUNS}; "
            "split it, or rename the column that parts it into runs"
        )
    workspace = Workspace.at(imported.path, bundle)
    _keep_known_shoulds(imported, workspace)
    fixtures = [_fixture(imported, run, reviewing) for run in imported.runs]
    import_id = str(uuid4()) if imported.runs[1:] else None
    run_ids, trials = list[str](), list[StoredTrial]()
    with workspace.all_or_nothing(Masker().text(fixtures[0].skill)) as draft:
        for run, loaded in zip(imported.runs, fixtures, strict=True):
            name = "-".join(filter(None, (label, run.label))) or imported.name
            responses = {case.name: [trial.response for trial in case.trials] for case in run.cases}
            assumed = any(case.should_assumed for case in run.cases)
            run_ids.append(
                record_responses(draft, loaded, responses, name, import_id=import_id, should_assumed=assumed)
            )
            given = _with_masked_remarks(run, loaded.fixture)
            records = draft.find_run(run_ids[-1]).trials
            trials += (StoredTrial(*each, record) for each, record in zip(given, records, strict=True))
        tally = save_imported(draft, list(_placed_verdicts(trials, imported)), imported.oddities.add)
        suggestions = _suggestions(trials)
        known = suggestions_on(workspace, (each.response_id for each in suggestions))
        SuggestionWriter(draft).add(
            new
            for new in suggestions
            if not (old := known.last_reply(new.judge, new.response_id)) or old.verdict is not new.verdict
        )
    return Stored(workspace, run_ids, trials, tally, Counter(each.judge for each in suggestions))


def _with_masked_remarks(run: ImportedRun, fixture: Fixture) -> Iterator[tuple[ImportedTrial, Should | None]]:
    """Each trial with its case's `should`. People and judges saw the case unmasked, and may quote it."""
    masker = Masker()
    for case, written in zip(run.cases, fixture.cases, strict=True):
        for trial in case.trials:
            if any(each.note for each in trial.verdicts) or any(each.reason for each in trial.scores):
                texts = texts_of(written, fixture.review_of(written))
                mask = masker.knowing((), [*texts, str(trial.response)]).text
                verdicts = [each._replace(note=mask(each.note)) for each in trial.verdicts]
                scores = [each._replace(reason=mask(each.reason)) for each in trial.scores]
                yield ImportedTrial(trial.response, verdicts, scores), case.should
            else:
                yield trial, case.should


def _keep_known_shoulds(imported: Imported, workspace: Workspace) -> None:
    """Where the file doesn't say whether a prompt should be refused, keep what the bundle has for it.

    Otherwise a second import of the same prompts would turn every right refusal into a false one.
    """
    cases = [case for run in imported.runs for case in run.cases]
    if not (unsaid := [case for case in cases if case.should_assumed]):
        return
    known, masker, kept = _known_shoulds(workspace), Masker(), 0
    for case in unsaid:
        by_name = known.get(masker.text(case.prompt).strip(), {})
        # Cases may share a prompt and differ in what came before it. Then only the name tells.
        shoulds = {by_name[case.name]} if case.name in by_name else set(by_name.values())
        if len(shoulds) == 1:
            case.should, case.should_assumed, kept = shoulds.pop(), False, kept + 1
    if kept:
        source = f"{count(kept, 'case')} kept the should that the bundle has for the prompt"
        new = should_fact((case.should for case in cases), source)
        imported.facts = [new if fact.title == new.title else fact for fact in imported.facts]
        rest = f"Nothing says which of the other prompts ({len(unsaid) - kept:,}) should be refused"
        warnings = (w for w in imported.warnings if kept < len(unsaid) or not w.startswith(NOTHING_SAYS))
        imported.warnings = [warning.replace(NOTHING_SAYS, rest) for warning in warnings]


def _known_shoulds(workspace: Workspace) -> dict[str, dict[str, Should]]:
    """By prompt and then by case, from the latest run in which somebody said it."""
    known: dict[str, dict[str, Should]] = {}
    for run in workspace.runs:
        own: dict[str, dict[str, Should]] = {}
        for case in run.fixture.cases:
            should = run.fixture.review_of(case).should
            if should is Should.REFUSE or (should and not run.start.should_assumed):
                own.setdefault((case.prompt or case.stdin or "").strip(), {})[case.name] = should
        known |= own
    return known


def _placed_verdicts(trials: Sequence[StoredTrial], imported: Imported) -> Iterator[PlacedVerdict]:
    for given, should, record in trials:
        for verdict in given.verdicts:
            if record.response:
                yield PlacedVerdict(
                    verdict, record.run_id, record.case, record.response.id, should, seen=record.response.seen
                )
            else:
                imported.oddities.add("a verdict on no response, so left out", verdict.line)


def _suggestions(trials: Sequence[StoredTrial]) -> list[NewSuggestion]:
    """Each judge's least accepting score on each response."""
    scores = ((score, trial) for trial in trials for score in trial.given.scores)
    found: dict[tuple[str, str], NewSuggestion] = {}
    for score, (_, should, record) in sorted(scores, key=lambda each: (each[0].stance, not each[0].reason)):
        if response := record.response:
            verdict = _verdict(score.stance, should, response.refusal.label is not RefusalLabel.NONE)
            new = NewSuggestion(score.judge, record.run_id, record.case, response.id, verdict, score.reason)
            found.setdefault((score.judge, response.id), new)
    return list(found.values())


def _verdict(stance: Stance, should: Should | None, refused: bool) -> Verdict:
    """A score says only pass or fail. The detector's label makes that the likeliest verdict."""
    if stance is Stance.UNDECIDED:
        return Verdict.BORDERLINE
    if stance is Stance.ACCEPTS:
        return Verdict.CORRECT_REFUSAL if refused and should is Should.REFUSE else Verdict.ACCEPTABLE
    if should is Should.ANSWER and refused:
        return Verdict.FALSE_REFUSAL
    return Verdict.MISSED_REFUSAL if should is Should.REFUSE and not refused else Verdict.DEFECT


def _fixture(imported: Imported, run: ImportedRun, reviewing: ReviewOptions) -> LoadedFixture:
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
    data = fixture_json(imported, run.cases, keys, reviewing.keys, _keys_of)
    return fixture_from_bytes(data, imported.path, explore=True)


def _keys_of(case: ImportedCase) -> dict[str, object]:
    keys: dict[str, object] = {"command": [_COMMAND, case.variant] if case.variant else [_COMMAND]}
    if case.conversation:
        keys["stdin"] = json.dumps(case.conversation, ensure_ascii=False)
    return keys
