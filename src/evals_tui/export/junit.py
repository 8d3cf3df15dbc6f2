"""Runs as JUnit XML, for the test tab of a CI service. Something in a suite fails unless it is READY."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from evals_tui.bundle.records.trial import Outcome
from evals_tui.export.outline import Line, Medium, said, trial_numbers
from evals_tui.export.plain_text import text_rows, title_of
from evals_tui.export.run_outline import run_outline
from evals_tui.fixture.tags import tags_text
from evals_tui.report.reasons import readiness_reasons
from evals_tui.safe_text import one_line, visible
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.outcomes import Readiness
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.workspace.reports import ReportedRun

_LONGEST_MESSAGE = 500
_MOST_ITEMS = 50
_COUNTS = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}


class NotRun(NamedTuple):
    """A fixture that gave no run."""

    name: str
    error: str


def junit_xml(*fixtures: ReportedRun | NotRun) -> str:
    """A suite for each fixture."""
    suites = Element("testsuites")
    for fixture in fixtures:
        suite = _add_run(suites, fixture) if isinstance(fixture, ReportedRun) else _add_error(suites, fixture)
        suite.attrib.update({key: str(len(suite.findall(path))) for key, path in _COUNTS.items()})
    suites.set("name", suites[0].attrib["name"] if len(suites) == 1 else "evals-tui")
    for key in ("tests", "failures", "errors"):  # Jenkins' schema allows no `skipped` here.
        suites.set(key, str(sum(int(suite.attrib[key]) for suite in suites)))
    suites.set("time", f"{sum(float(suite.attrib['time']) for suite in suites):.3f}")
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}\n'


def _add_error(suites: Element, fixture: NotRun) -> Element:
    suite = _add(suites, "testsuite", name=fixture.name, time="0")
    case = _add(suite, "testcase", classname=fixture.name, name="fixture", time="0")
    _add_result(case, "error", "not run", [fixture.error])
    return suite


def _add_run(suites: Element, exported: ReportedRun) -> Element:
    score, skill = exported.score, exported.score.run.start.skill
    suite = _add(suites, "testsuite", name=skill, timestamp=f"{score.run.start.at:%Y-%m-%dT%H:%M:%S}")
    properties = _add(suite, "properties")
    facts = {"readiness": score.readiness, "scope": score.scope, "run_id": score.run.id}
    facts |= {measure.key: str(estimate) for measure, estimate in score.estimates.items()}
    for name, value in (*facts.items(), *(("warning", warning) for warning in exported.warnings)):
        _add(properties, "property", name=name, value=value)
    for case in score.cases:
        _add_case(suite, skill, case)
    if score.readiness is not Readiness.READY and not any(s.failed_or_rejected for s in score.required):
        gate = _add(suite, "testcase", classname="evals-tui", name="readiness", time="0")
        _add_result(gate, "failure", score.readiness, readiness_reasons(score))
    elif exported.contrary:
        gate = _add(suite, "testcase", classname="evals-tui", name="readiness", time="0")
        _add_result(gate, "failure", "contradicted", exported.contrary)
    _add(suite, "system-out", "\n".join(_summary(exported)))
    _add(suite, "system-err", "\n".join(exported.warnings))
    suite.set("time", f"{sum(map(_seconds, score.cases)):.3f}")
    return suite


def _summary(exported: ReportedRun) -> Iterator[str]:
    outline = run_outline(exported, Medium.TERMINAL)
    yield from (str(outline.about), f"Readiness: {outline.headline.text}", *map(str, outline.reasons))
    for section in outline.sections:
        yield f"\n{title_of(section)}"
        for margin, spans in text_rows(section.cut_to(_MOST_ITEMS), indent="  "):
            yield margin + str(Line(*spans))


def _seconds(case: CaseScore) -> float:
    return sum(trial.duration_ms for trial in case.trials) / 1000


def _add_case(suite: Element, skill: str, case: CaseScore) -> None:
    element = _add(suite, "testcase", classname=skill, name=case.name, time=f"{_seconds(case):.3f}")
    verdicts = [said(verdict) for response in case.responses for verdict in response.verdicts]
    details = [*case.problems, *verdicts, *([] if case.case.required else ["The case is optional."])]
    if case.outcome is Outcome.FAIL:
        _add_result(element, "failure", case.outcome, details)
    elif case.status is ReviewStatus.REJECTED:
        _add_result(element, "failure", case.status, details)
    elif case.outcome is not Outcome.PASS:
        _add_result(element, "skipped", case.outcome, details)
    elif case.status.awaits:
        _add_result(element, "skipped", case.status, ["it awaits review", *details])
    # Not as properties, which Jenkins' schema forbids on a test case.
    texts = [f"Tags: {tags_text(case.case.tags)}"] if case.case.tags else []
    if not case.clear:
        texts += (f"[{trial_numbers(r)}]\n{r.text}" for r in case.responses)
    if texts:
        _add(element, "system-out", "\n".join(texts))


def _add_result(case: Element, tag: str, word: str, details: list[str]) -> None:
    message = one_line(f"{word}: {'; '.join(details)}", _LONGEST_MESSAGE)
    result = _add(case, tag, "\n".join(details), message=message)
    if tag != "skipped":
        result.set("type", word)


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    element = ElementTree.SubElement(parent, tag, {key: one_line(v) for key, v in attributes.items()})
    element.text = visible(text) or None
    return element
