"""`run`: the headless gate, on one fixture or many."""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path

from evals_tui.bundle.records.trial import Outcome
from evals_tui.cli import exit_codes
from evals_tui.cli.console import complain, json_or_summary, note, say, status, warn
from evals_tui.cli.earlier_output import clear_outputs
from evals_tui.cli.progress import Progress, stopping_on_signals
from evals_tui.cli.run_options import add_running, run_options
from evals_tui.cli.summary import add_reporting, exit_code, show
from evals_tui.errors import EvalsError
from evals_tui.export.run_outline import OUTCOMES
from evals_tui.files import write_file
from evals_tui.report.gates import Result
from evals_tui.report.reasons import disclaimer, readiness_reasons
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import one_line
from evals_tui.scoring.outcomes import Readiness
from evals_tui.skills.batch_run import (
    BatchRun,
    FixtureNotRun,
    FixtureResult,
    FixtureRun,
    batch_counts,
    batch_json,
    batch_junit,
    overall_readiness,
)
from evals_tui.wording import count, listing, spaced
from evals_tui.workspace.freshness import SOURCE_NOT_LISTED
from evals_tui.workspace.running import LiveRun

EXAMPLES = (
    "run eval.json -o report.json",
    "run eval.json --only failed,rejected",
    "run skills --changed --junit evals.xml",
    "run eval.json --shard 2/4 --run-id nightly-17 --bundle shard-2 --report-only",
)
_STATUS_WIDTH = 18
_MOST_RISKS = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a fixture, or a folder of skills or fixtures"
    )
    add_reporting(parser)
    parser.add_argument("--junit", metavar="FILE", help="write one JUnit file for all the fixtures")
    parser.add_argument(
        "--changed", action="store_true", help="skip a fixture whose last run is READY and current"
    )
    add_running(parser)


def main(arguments: Namespace) -> int:
    clear_outputs({"--output": arguments.output, "--junit": arguments.junit})
    paths = list(map(Path, arguments.paths))
    many, warnings, bare_skills = len(paths) > 1 or os.path.isdir(paths[0]), [], []
    if many:
        from evals_tui.skills.search import find_fixtures  # One fixture starts sooner without the audits.

        found = find_fixtures(paths)
        paths, warnings, bare_skills = found.fixtures, found.warnings, found.bare_skills
    batch = BatchRun(
        paths,
        run_options(arguments),
        only_changed=arguments.changed,
        explore=arguments.explore,
        bundle=arguments.bundle and Path(arguments.bundle),
    )
    results = []
    received: list[int] = []
    with ExitStack() as stack:

        def watch(live: LiveRun) -> Progress:
            # Until the first run begins, there is nothing to keep, and a signal ends the process at once.
            stack.enter_context(stopping_on_signals(batch.stop, received))
            return Progress(live, each_case=not many)

        for result in batch.run(watch):
            results.append(result)
            if many:
                with suppress(OSError) if received else nullcontext():
                    _show_line(result, quiet=arguments.json)
        if received:
            flag = "--changed" if many else "--resume"
            note(f"Interrupted. The trials that finished are saved; {flag} runs the rest.")
        warn([*warnings, *(_never_current(results) if arguments.changed else ())])
        if arguments.junit:
            write_file(Path(arguments.junit), batch_junit(results))
        # After a hang-up there is no terminal to show anything on.
        with suppress(OSError, EvalsError) if received else nullcontext():
            if many:
                counts = batch_counts(results, bare_skills)
                json_or_summary(
                    arguments, lambda: batch_json(results, counts), lambda: _print_total(results, counts)
                )
            else:
                _show_one(arguments, results[0])
    if received:
        return exit_codes.SIGNALLED + received[0]
    return exit_code(max(each.result for each in results), arguments)


def _never_current(results: list[FixtureResult]) -> list[str]:
    paths = [
        str(r.path)
        for r in results
        if isinstance(r, FixtureRun) and not (r.skipped or r.run.score.run.start.source_whole)
    ]
    return [f"{listing(paths, 3)}: {SOURCE_NOT_LISTED}"] if paths else []


def _show_one(arguments: Namespace, result: FixtureResult) -> None:
    if isinstance(result, FixtureNotRun):
        raise result.error
    if result.skipped:
        note("Nothing was run: the last run is READY and current.")
    show(arguments, result.run, result.result, new_bundle=result.new_bundle)


def _show_line(result: FixtureResult, *, quiet: bool) -> None:
    if not quiet:
        _print_line(result)
    if isinstance(result, FixtureNotRun):
        complain(str(result.error))


def _print_line(result: FixtureResult) -> None:
    """One of many fixtures, with the first reason why it isn't READY."""
    path = one_line(str(result.path))
    if isinstance(result, FixtureNotRun):
        say(("NOT RUN".ljust(_STATUS_WIDTH), "red"), path)
    else:
        score = result.run.score
        facts = ["unchanged, so not run again" if result.skipped else _tally(score)]
        facts += [] if score.run.fixture.evaluates_a_skill else ["no evaluation of a skill"]
        warnings = set(result.run.warnings) - {disclaimer(score.run.fixture)}
        facts += [count(len(warnings), "warning")] if warnings else []
        say(status(score.readiness, _STATUS_WIDTH), path, (f"  {'; '.join(facts)}", "dim"))
        if score.readiness is not Readiness.READY:
            say(" " * _STATUS_WIDTH, one_line(readiness_reasons(score)[0]))
        for risk in result.run.weakenings[:_MOST_RISKS]:
            say(" " * _STATUS_WIDTH, (f"{risk.signal}: ", "yellow"), one_line(risk.detail))
    sys.stdout.flush()


def _tally(score: RunScore) -> str:
    words = {**OUTCOMES, Outcome.PASS: "passed"}
    shown = (outcome for outcome in words if score.outcomes[outcome] or outcome is Outcome.PASS)
    return ", ".join(f"{score.outcomes[outcome]:,} {words[outcome]}" for outcome in shown)


def _print_total(results: list[FixtureResult], counts: dict[str, int]) -> None:
    words = {kind: f"{number:,} {spaced(kind)}" for kind, number in counts.items() if number}
    words |= {kind: count(counts[kind], kind) for kind in ("scaffold", "selftest") if kind in words}
    bare = f"; {count(counts['no_fixture'], 'skill')} with no fixture" if words.pop("no_fixture", 0) else ""
    tally = f" ({count(len(results), 'fixture')}: {', '.join(words.values())}{bare})"
    say("\n", ("Readiness: ", "bold"), status(overall_readiness(results)), tally)
    if first := next(
        (r for r in results if isinstance(r, FixtureRun) and r.result is not Result.PASSED), None
    ):
        say("For a fixture's details: evals-tui report ", one_line(shlex.quote(str(first.path))))
