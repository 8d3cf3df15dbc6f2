"""The lines above the views: the readiness, notices, the tabs and a run's progress."""

import time
from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import ProgressBar, Static, Tab, Tabs

from evals_tui.rates.estimates import Estimate
from evals_tui.report.reasons import disclaimer
from evals_tui.review.stages import stages_in_use
from evals_tui.safe_text import one_line
from evals_tui.scoring.outcomes import Readiness
from evals_tui.tui.documents.outline import badge, run_name
from evals_tui.tui.session import Session
from evals_tui.tui.styles import cell, clickable, ending, spread
from evals_tui.tui.views.view import View
from evals_tui.tui.widgets.lines import Lines
from evals_tui.wording import count

_SUPERSCRIPTS = "¹²³⁴⁵⁶⁷⁸⁹"
_WIDTH_FOR_PROGRESS = 100


class StatusHeader(Vertical):
    def __init__(self, session: Session, views: Mapping[str, View]) -> None:
        super().__init__()
        self._session, self._views = session, views
        self._labels = dict.fromkeys(views, "")
        self._tabs = {name: Tab(name, id=name) for name in views}
        self.tabs = Tabs(*self._tabs.values())
        self.tabs.can_focus = False
        self._status = Lines(self._draw_status)
        self._progress = ProgressBar(show_percentage=False, show_eta=False)
        self._aside = Lines(self._draw_aside)

    def compose(self) -> ComposeResult:
        yield self._status
        yield Horizontal(self.tabs, self._aside, self._progress)

    def redraw(self) -> None:
        live = self._session.live
        for number, (name, tab) in enumerate(self._tabs.items()):
            label = f"{_SUPERSCRIPTS[number]}{name} {self._views[name].tally(name) or ''}".rstrip()
            tab.display = self._views[name].is_of_use or name == self.tabs.active
            if label != self._labels[name]:
                resized, self._labels[name] = len(label) != len(self._labels[name]), label
                Static.update(tab, label, layout=resized)  # A tab's own method always costs a layout.
        self.tabs.styles.width = sum(
            len(self._labels[name]) + 2 for name, tab in self._tabs.items() if tab.display
        )
        self._progress.display = live is not None and self.app.size.width >= _WIDTH_FOR_PROGRESS
        if live:
            self._progress.update(total=max(live.schedule.total, 1), progress=len(live.ended))
        self._status.redraw()
        self._aside.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def _draw_status(self, width: int) -> list[Text]:
        session = self._session
        notices = [cell(" " + ending(notice, width - 1), width, "warn") for notice in _notices(session)[:3]]
        return [_headline(session, width), *notices, _stage_line(session, width)]

    def _draw_aside(self, width: int) -> list[Text]:
        """The longest wording that fits of the run's progress, or else of who reviews which run."""
        session = self._session
        if live := session.live:
            done, total = len(live.ended), live.schedule.total
            wordings = [f"{done:,}/{total:,} "]
            if done:
                left = round((time.monotonic() - session.live_since) * (total - done) / done)
                wordings.insert(0, f"{wordings[0]} {left // 60}:{left % 60:02d} left ")
        else:
            run = one_line(run_name(session.snapshot.score.run), 30)
            wordings = [f"{one_line(session.triage.reviewer.name, 24)} · {run} ", f"{run} "]
        fitting = next((text for text in wordings if cell_len(text) < width), "")
        return [spread(Text(), Text.assemble((fitting, "muted")), width)]


def _headline(session: Session, width: int) -> Text:
    """Imported responses lead with their rates, and so do spot checks, to show the interval narrowing."""
    snapshot, doubt = session.snapshot, _doubt(session)
    run, sample = snapshot.score.run, snapshot.sample
    name = Text.assemble((f" {one_line(run.start.skill, max(width // 5, 12))}  ", "bold"))
    state = badge("IMPORTED" if run.imported else snapshot.score.readiness, in_doubt=doubt is not None)
    state = clickable(state, "explain") + Text("  ")
    if hidden := len(snapshot.visible.hidden):  # Without them the readiness may be wrong either way.
        advice = f"others' verdicts on {count(hidden, 'response')} are hidden until you give yours"
        return cell(name + badge("BLIND") + Text(f"  {doubt or advice}"), width)
    if doubt or not sample.estimates or not (run.imported or sample.population):
        return cell(name + state + Text(doubt or snapshot.advice), width)
    if sample.population and sample.population.name:
        name = Text.assemble((f" {one_line(sample.population.name, max(width // 4, 12))}  ", "bold"))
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
        name = (
            estimate.title.split()[0]
            if brief and rates and "refusals" in rates[-1].plain.lower()
            else estimate.title
        )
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
    names = [Text.assemble((each.name, "key" if each is type(stage) else "faint")) for each in stages]
    line = Text(" ") + Text.assemble((" › ", "faint")).join(names) + Text("  ")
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
