"""Make a run of responses that were recorded elsewhere. Nothing is executed, so it is exploratory."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evals_tui.bundle.appender import unique_name
from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import Blobs, Outcome, TrialRecord
from evals_tui.bundle.stored_fixture import stored_fixture
from evals_tui.errors import EvalsError
from evals_tui.fixture.command.facts import CommandFacts
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import MOST_TRIALS
from evals_tui.masking import Masker
from evals_tui.responses.refusal.cues import own_cues
from evals_tui.responses.refusal.detector import load_detector
from evals_tui.run.live_trial import Trial
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.supervisor import Ending
from evals_tui.safe_text import storable
from evals_tui.workspace.workspace import Workspace

_LONGEST_CAUSE = 2000


@dataclass(frozen=True)
class NoResponse:
    """Stands for a trial that is BLOCKED."""

    cause: str


def record_responses(
    workspace: Workspace,
    loaded: LoadedFixture,
    responses: Mapping[str, Sequence[str | NoResponse]],
    label: str | None,
    *,
    import_id: str | None = None,
    should_assumed: bool = False,
) -> str:
    """Judge each response as the stdout of a trial that exited 0, and return the id of the run."""
    masker, fixture, run_id = Masker(), loaded.fixture, unique_name()
    data, stored = stored_fixture(loaded, masker)
    cues = own_cues()
    context = RunContext(loaded.folder, masker, load_detector(cues), run_id)
    blobs: Blobs = {}
    lines, counts = [], {}
    for case, stored_case in zip(fixture.cases, stored.cases, strict=True):
        planned = PlannedCase(case, fixture.review_of(case), stored_case.name, ())
        counts[stored_case.name] = len(responses[case.name])
        if counts[stored_case.name] > MOST_TRIALS:
            raise EvalsError(f"{case.name}: has more responses than the limit of {MOST_TRIALS:,} for a case")
        own = context if stored is fixture else context.for_case(planned)
        for number, response in enumerate(responses[case.name], 1):
            lines.append(_record(own, planned, number, response, blobs).sealed(masker)[1])
    start = StartRecord(
        run_id=run_id,
        at=workspace.next_moment(),
        skill=masker.text(loaded.skill),
        label=label,
        fixture_sha256=loaded.sha256,
        stored_sha256=hashlib.sha256(data).hexdigest(),
        exploratory=True,
        trial_counts={name: count for name, count in counts.items() if count != fixture.trials},
        readings=(CommandFacts(reaches_entry_point=False),) * len(fixture.cases),
        import_id=import_id,
        should_assumed=should_assumed,
        cues=cues,
    )
    appender = workspace.record_start(start, data, stored, blobs)
    appender.append(b"".join(lines), sync=True)
    workspace.refresh()
    return run_id


def _record(
    context: RunContext, planned: PlannedCase, number: int, response: str | NoResponse, blobs: Blobs
) -> TrialRecord:
    if isinstance(response, NoResponse):
        cause = context.masker.text(storable(response.cause))[:_LONGEST_CAUSE]
        return TrialRecord(
            run_id=context.run_id,
            case=planned.stored_name,
            trial=number,
            at=now(),
            outcome=Outcome.BLOCKED,
            problems=(f"blocked: {cause}",),
        )
    trial = Trial(context, planned, number)
    trial.stdout.feed(response.encode(errors="backslashreplace"))
    return trial.check(Ending(exit_code=0, duration_ms=0), blobs)
