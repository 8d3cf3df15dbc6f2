"""The lines above the views: the readiness, notices, the tabs and a run's progress."""

import time
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from evals_tui.rates.estimates import Estimate
from evals_tui.report.reasons import disclaimer
from evals_tui.review.stages import stages_in_use
from evals_tui.safe_text import one_line
from evals_tui.scoring.claims import ClaimVerdict
from evals_tui.scoring.outcomes import Readiness
from evals_tui.scoring.remediation import State
from evals_tui.tui.documents.outline import badge, run_name
from evals_tui.tui.session import Session
from evals_tui.tui.styles import cell, clickable, ending, spread, styled
from evals_tui.wording import count

_SUPERSCRIPTS = "¹²³⁴⁵⁶⁷⁸⁹"
_BAR = 16


def header_lines(session: Session, views: Iterable[str], shown: str, width: int) -> list[Text]:
    notices = [cell(" " + ending(notice, width - 1), width, "warn") for notice in _notices(session)[:3]]
    tabs = Text().join(_tabs(session, views, shown))
    aside = next((text for text in _asides(session) if tabs.cell_len + text.cell_len < width), Text())
    return [_headline(session, width), *notices, _stage_line(session, width), spread(tabs, aside, width)]


def _tabs(session: Session, views: Iterable[str], shown: str) -> Iterator[Text]:
    """A view that the run has no use for has no tab, though its key still opens it."""
    snapshot, claims = session.snapshot, session.snapshot.score.claims
    proven = sum(claim.verdict is ClaimVerdict.PROVEN for claim in claims)
    tallies = {
        "Queue": len(session.triage.waiting),
        "Claims": claims and not snapshot.visible.hidden and f"{proven}/{len(claims)}",
        "Remediation": sum(item.state is not State.RESOLVED for item in snapshot.score.remediation),
    }
    of_use = {"Claims": claims, "Rates": snapshot.sample.estimates}
    for number, name in zip(_SUPERSCRIPTS, views, strict=False):
        if name == shown or of_use.get(name, True):
            label = f"{number}{name} {tallies.get(name) or ''}".rstrip()
            yield clickable(styled(f" {label} ", "current" if name == shown else "muted"), f"view('{name}')")


def _asides(session: Session) -> list[Text]:
    """The run's progress, or else who reviews which run, from the longest wording to the shortest."""
    if not (live := session.live):
        run, reviewer = one_line(run_name(session.snapshot.score.run), 30), session.triage.reviewer.name
        return [styled(f"{one_line(reviewer, 24)} · {run} ", "muted"), styled(f"{run} ", "muted")]
    done, total = len(live.ended), live.schedule.total
    left = round((time.monotonic() - session.live_since) * (total - done) / max(done, 1))
    trials = styled(f"{done:,}/{total:,} ", "muted")
    timed = trials + styled(f" {left // 60}:{left % 60:02d} left " if done else "", "muted")
    filled = _BAR * done // max(total, 1)
    bar = styled("━" * filled, "accent") + styled("━" * (_BAR - filled) + " ", "faint")
    return [timed + bar, timed, trials]


def _headline(session: Session, width: int) -> Text:
    """Imported responses lead with their rates, and so do spot checks, to show the interval narrowing."""
    snapshot, doubt = session.snapshot, _doubt(session)
    run, sample = snapshot.score.run, snapshot.sample
    name = styled(f" {one_line(run.start.skill, max(width // 5, 12))}  ", "bold")
    state = badge("IMPORTED" if run.imported else snapshot.score.readiness, in_doubt=doubt is not None)
    state = clickable(state, "explain") + Text("  ")
    if hidden := len(snapshot.visible.hidden):  # Without them the readiness may be wrong either way.
        advice = f"others' verdicts on {count(hidden, 'response')} are hidden until you give yours"
        return cell(name + badge("BLIND") + Text(f"  {doubt or advice}"), width)
    if doubt or not sample.estimates or not (run.imported or sample.population):
        return cell(name + state + Text(doubt or snapshot.advice), width)
    if sample.population and sample.population.name:
        name = styled(f" {one_line(sample.population.name, max(width // 4, 12))}  ", "bold")
    estimates = list(sample.estimates.values())
    full, short = (_rates(estimates, brief=brief) for brief in (False, True))
    wordings = [name + state + full, name + state + short, name + full, name + short, Text(" ") + short]
    if estimates[2:]:
        wordings.append(name + _rates(estimates[:1], brief=False))
    return cell(next((text for text in wordings if text.cell_len <= width), wordings[-1]), width)


def _rates(estimates: Sequence[Estimate], *, brief: bool) -> Text:
    rates: list[Text] = []
    basis_once = brief and len(estimates) > 2 and len({each.basis for each in estimates}) == 1
    for estimate in estimates:
        after_refusals = brief and rates and "refusals" in rates[-1].plain.lower()
        name = estimate.title.split()[0] if after_refusals else estimate.title
        grounds = estimate.figure.removeprefix(figure := estimate.shown)
        if brief and estimate.span:
            grounds = f" ({estimate.span.replace('% to ', '–')})"
        elif basis_once:
            grounds = f"; {estimate.basis.word}" if estimate is estimates[-1] else ""
        rates.append(Text.assemble(f"{name} ", (figure, "bold"), (grounds, "muted")))
    return clickable(Text("   ").join(rates), "view('Rates')")


def _stage_line(session: Session, width: int) -> Text:
    """All the stages where there is room for them, else the one that the reviewer is in."""
    stage, agreement = session.triage.stage, session.snapshot.agreement
    sentences = ["Choosing them…"] if stage.is_preparing else stage.progress()
    if agreement:
        agreed = f"{agreement.agreed:,} of {agreement.responses:,}"
        sentences.insert(len(sentences) if stage.population else 1, f"Reviewers agree on {agreed}.")
    at_its_end = not stage.offered and not stage.is_preparing
    stages = stages_in_use(session.snapshot, stage)
    names = [styled(each.name, "key" if each is type(stage) else "faint") for each in stages]
    line = Text(" ") + styled(" › ", "faint").join(names) + Text("  ")
    if line.cell_len + len(" ".join(sentences)) >= width:
        line = Text.assemble(" ", (stage.name, "key"), " ")
    for number, sentence in enumerate(sentences):
        if not number or line.cell_len + len(sentence) < width:
            line.append(f" {sentence}", "muted" if number else "bold" if at_its_end else "")
    return cell(line, width)


def _doubt(session: Session) -> str | None:
    """Why the readiness may not be that of things as they are now. It takes the place of the advice."""
    if session.triage.saver.failure:
        return "without the verdict that is not saved"
    if session.trouble:
        return "when the bundle could last be read"
    ready = session.snapshot.score.readiness is Readiness.READY
    return "as of this run" if ready and _outdated(session) else None


def _outdated(session: Session) -> str | None:
    snapshot = session.snapshot
    if snapshot.runs[-1].id != snapshot.score.run.id and not snapshot.score.run.imported:
        return "This is not the latest run. 5 lists them."
    if session.freshness and session.freshness.warning and not session.live:
        return f"{session.freshness.warning} R runs it again."
    return None


def _notices(session: Session) -> list[str]:
    run = session.snapshot.score.run
    notices = [session.trouble, session.run_error, _outdated(session), disclaimer(run.fixture)]
    if run.start.selected is not None and not run.meant_whole:
        part = f"A partial run: {len(run.start.selected):,} of {count(len(run.fixture.cases), 'case')}."
        dimmed = len(session.snapshot.listed) > len(run.start.selected)
        notices.append(f"{part} Dimmed rows are earlier results." if dimmed else part)
    elif run.exploratory and not run.imported:
        notices.append("An exploratory run: good for triage, but never READY.")
    estimates = session.snapshot.sample.estimates.values()
    if language := next((each.unreadable for each in estimates if each.unreadable), None):
        notices.append(f"The detector can't read {language}, so only spot checks (S) give a rate.")
    return [notice for notice in notices if notice]
