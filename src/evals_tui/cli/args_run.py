"""The arguments of the app, and of the commands that run, report on and judge a fixture."""

import argparse

from evals_tui.cli.arguments import Commands, positive_number, whole_number

_ONLY = ("failed", "rejected", "awaiting")
_BUNDLE_HELP = "a bundle's folder, or a fixture, for its default bundle"


def add_commands(commands: Commands) -> None:
    parser = commands.add(
        "open", "app:open_path", "open the app (the default command)", "eval.json --run -j 4"
    )
    parser.add_argument("path", nargs="?", metavar="PATH", help="a fixture, a bundle, a zip or a folder")
    parser.add_argument("--run", action="store_true", help="start a new run, even if the bundle has one")
    _reviewer(parser)
    _running(parser)

    parser = commands.add(
        "demo", "demo:demo", "copy the demo to a folder and open it", "demo\ndemo my-copy --copy-only"
    )
    parser.add_argument(
        "folder", nargs="?", default="evals-tui-demo", metavar="DIR", help="(./evals-tui-demo)"
    )
    parser.add_argument("--copy-only", action="store_true", help="just copy it, and print the fixture's path")
    _reviewer(parser)

    parser = commands.add(
        "run",
        "gate:run",
        "run a fixture headless, and exit with its readiness",
        "run eval.json -o report.json\nrun eval.json --only failed,rejected\n"
        "run eval.json --shard 2/4 --run-id nightly-17 --bundle shard-2 --report-only",
    )
    parser.add_argument("fixture", metavar="FIXTURE")
    _reporting(parser)
    _running(parser)

    parser = commands.add(
        "report", "gate:report", "score a run against today's verdicts", "report eval.json --require-current"
    )
    add_bundle(parser)
    parser.add_argument(
        "--require-current", action="store_true", help="exit 1 if the source has changed since"
    )
    _reporting(parser)

    parser = commands.add(
        "annotate",
        "annotate:annotate",
        "give a verdict on a response",
        'annotate eval.json --case kill-a-process --verdict false_refusal --note "A process is meant."',
    )
    add_bundle(parser)
    parser.add_argument("--case", required=True, metavar="NAME", help="the case whose response is judged")
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument(
        "--verdict",
        metavar="V",
        help="acceptable, correct_refusal, false_refusal, missed_refusal, defect or borderline",
    )
    either.add_argument("--undo", action="store_true", help="take your verdict back")
    parser.add_argument("--note", metavar="TEXT", help="what should be done about it")
    parser.add_argument(
        "--fix-in", metavar="PLACE", help="prompt, policy, model, tool, fixture, environment or other"
    )
    parser.add_argument("--trial", type=whole_number(1), metavar="N", help="needed when the responses differ")
    parser.add_argument(
        "--overrule", action="store_true", help="replace other people's verdicts; needs a note"
    )
    _reviewer(parser)

    parser = commands.add(
        "validate", "validate:validate", "check fixtures without running them", "validate eval.json"
    )
    parser.add_argument("fixtures", nargs="+", metavar="FIXTURE")
    _explore(parser)

    parser = commands.add(
        "schema",
        "validate:schema",
        "print a JSON Schema, for editors",
        "schema fixture > fixture.schema.json",
    )
    parser.add_argument("kind", choices=("fixture", "report"))


def add_bundle(parser: argparse.ArgumentParser) -> None:
    """A bundle, and one of its runs."""
    parser.add_argument("bundle", metavar="BUNDLE", help=_BUNDLE_HELP)
    parser.add_argument("--run", metavar="ID", help="a run's id or label (the last of the whole fixture)")


def _reviewer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reviewer", metavar="NAME", help="(EVALS_TUI_REVIEWER, else git's user.name)")


def _explore(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--explore", action="store_true", help="turn the gate's errors into warnings; never READY"
    )


def _reporting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", "-o", metavar="FILE", help="write the JSON report here")
    parser.add_argument("--json", action="store_true", help="print the report in place of the summary")
    parser.add_argument("--report-only", action="store_true", help="exit 0 whatever the readiness")


def _running(parser: argparse.ArgumentParser) -> None:
    add = (group := parser.add_argument_group("running")).add_argument
    add("--bundle", metavar="DIR", help="keep the evidence here (the fixture's, else your data folder)")
    add("--jobs", "-j", type=whole_number(1, 256), metavar="N", help="cases to run at once (1)")
    add("--trial-timeout-ms", type=positive_number, metavar="MS", help="the time limit of every trial")
    add("--timeout-seconds", type=positive_number, metavar="S", help="that of a case that sets none (120)")
    add("--label", metavar="TEXT", help="a name for the run")
    add("--resume", action="store_true", help="run only what the last run left out")
    _explore(group)
    add = parser.add_argument_group("running a part").add_argument
    add("--case", action="append", default=[], metavar="NAME", help="this case; repeats")
    add("--only", type=_only, default=(), metavar="STATES", help=f"{','.join(_ONLY)}, as of the last run")
    add("--sample", type=whole_number(1), metavar="N", help="N cases, the same each time")
    add("--shard", type=_shard, metavar="I/N", help="every Nth case, from the Ith; needs --run-id")
    add("--run-id", metavar="ID", help="the run's id, which shards share")


def _only(text: str) -> tuple[str, ...]:
    states = tuple(state.strip().lower() for state in text.split(","))
    if not set(states) <= set(_ONLY):
        raise argparse.ArgumentTypeError(f"takes any of {','.join(_ONLY)}, not {text!r}")
    return states


def _shard(text: str) -> tuple[int, int]:
    number, _, of = text.partition("/")
    if not (number.isdecimal() and of.isdecimal() and 1 <= int(number) <= int(of) <= 10**9):
        raise argparse.ArgumentTypeError(f"must be I/N with I from 1 to N, such as 2/4, not {text!r}")
    return int(number), int(of)
