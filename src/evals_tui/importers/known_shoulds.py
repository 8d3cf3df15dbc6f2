"""Where a file doesn't say whether a prompt should be refused, keep what the bundle has for that prompt.

Otherwise a second import of the same prompts would turn every right refusal into a false one.
"""

from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Imported
from evals_tui.importers.sheets.shoulds import NOTHING_SAYS, should_fact
from evals_tui.masking import Masker
from evals_tui.wording import count
from evals_tui.workspace.workspace import Workspace


def keep_known_shoulds(imported: Imported, workspace: Workspace) -> None:
    """Changes the cases, and the facts and warnings that tell of them."""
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
