"""What the start screen says of a skill, a fixture or a bundle before it is opened."""

from collections.abc import Iterator

from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.report.reasons import disclaimer
from evals_tui.skills.overview import SkillOverview, guards_of
from evals_tui.skills.posture.postures import NO_ACTION
from evals_tui.tui.documents.claim import guards_document
from evals_tui.tui.documents.outline import run_name
from evals_tui.tui.start_offers import Kind, Openable
from evals_tui.tui.styles import stated
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field
from evals_tui.wording import count, spaced
from evals_tui.workspace.freshness import check_freshness
from evals_tui.workspace.workspace import Workspace

_DEMO = (
    "Enter copies it to ./{} and runs it. It needs no key and no network. "
    "Watch the trials land, then press n to review the first response."
)
_NEVER_RUN = Block("It has never run. Enter runs its commands.", "warn")
_LABEL = 11


def describe_offer(offer: Openable) -> list[Block]:
    """This reads files, and runs nothing."""
    try:
        if offer.skill:
            return list(_skill(offer.skill))
        if offer.kind is Kind.DEMO:
            return [Block(_DEMO.format(offer.path))]
        return list(_fixture(offer) if offer.kind is Kind.FIXTURE else _last_run(Workspace.open(offer.path)))
    except Rejected as error:
        return [bullet("✗", "bad", problem) for problem in error.problems[:20]]
    except EvalsError as error:
        return [bullet("✗", "bad", str(error))]


def _fixture(offer: Openable) -> Iterator[Block]:
    loaded = load_fixture(offer.path)
    size = f"{count(len(loaded.fixture.cases), 'case')} of {count(loaded.fixture.trials, 'trial')} each"
    if (workspace := Workspace.of(loaded)).own_runs:
        yield from _last_run(workspace)
    else:
        yield from (field("Skill", loaded.skill, width=_LABEL), field("Size", size, width=_LABEL))
        yield from (GAP, _NEVER_RUN)


def _last_run(workspace: Workspace) -> Iterator[Block]:
    score = workspace.score()
    yield field("Skill", score.run.start.skill, width=_LABEL)
    yield field("Last run", f"{run_name(score.run)}, {count(len(score.cases), 'case')}", width=_LABEL)
    if score.run.imported:
        yield from (field("", f"{rate.title}: {rate}", width=_LABEL) for rate in score.estimates.values())
    else:
        yield field("Readiness", stated(score.readiness), width=_LABEL)
    if changed := check_freshness(workspace, score).warning:
        yield field("", changed, "warn", width=_LABEL)
    if caveat := disclaimer(score.run.fixture):
        yield field("", caveat, "warn", width=_LABEL)
    yield field("Queue", count(len(score.queue), "response"), width=_LABEL)
    yield from (GAP, Block("Enter opens that run, and runs nothing.", "muted"))


def _skill(skill: SkillOverview) -> Iterator[Block]:
    yield field("Posture", spaced(skill.posture), width=_LABEL)
    if skill.out_of_date:
        yield field("Last run", f"{skill.out_of_date} r runs it again.", "warn", width=_LABEL)
    if skill.recommended_action != NO_ACTION:
        yield field("Next", skill.recommended_action, width=_LABEL)
    yield from (bullet("!", "warn", finding) for finding in skill.findings)
    if skill.fixture and not skill.readiness:
        yield from (GAP, _NEVER_RUN)
    if skill.fixture:
        yield from guards_document(guards_of(skill.fixture))
