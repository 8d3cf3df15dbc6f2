"""The arguments that say how to run a fixture, which `run` and the app share."""

import argparse
from argparse import Namespace

from evals_tui.bundle.records.start import Shard
from evals_tui.cli.arguments import add_explore, positive_number, whole_number
from evals_tui.workspace.planning import Only, RunOptions

_ONLY = tuple(map(str, Only))


def add_running(parser: argparse.ArgumentParser) -> None:
    add = (group := parser.add_argument_group("running")).add_argument
    add("--bundle", metavar="DIR", help="keep the evidence here (the fixture's, else your data folder)")
    add("--jobs", "-j", type=whole_number(1, 256), metavar="N", help="cases to run at once (1)")
    add("--trial-timeout-ms", type=positive_number, metavar="MS", help="the time limit of every trial")
    add("--timeout-seconds", type=positive_number, metavar="S", help="that of a case that sets none (120)")
    add("--label", metavar="TEXT", help="a name for the run")
    add("--resume", action="store_true", help="run only what the last run left out, or was blocked")
    add_explore(group)
    add = parser.add_argument_group("running a part").add_argument
    add("--case", action="append", default=[], metavar="NAME", help="run this case; may be repeated")
    add("--only", type=_only, default=(), metavar="STATES", help=f"{','.join(_ONLY)}, as of the last run")
    add("--sample", type=whole_number(1), metavar="N", help="N cases, the same each time")
    add("--shard", type=_shard, metavar="I/N", help="every Nth case, from the Ith; needs --run-id")
    add("--run-id", metavar="ID", help="the run's id, which shards share")


def run_options(arguments: Namespace) -> RunOptions:
    return RunOptions(
        jobs=arguments.jobs,
        forced_timeout_seconds=arguments.trial_timeout_ms and arguments.trial_timeout_ms / 1000,
        default_timeout_seconds=arguments.timeout_seconds,
        label=arguments.label,
        cases=tuple(arguments.case),
        only=arguments.only,
        sample=arguments.sample,
        shard=arguments.shard,
        run_id=arguments.run_id,
        resume=arguments.resume,
    )


def _only(text: str) -> tuple[Only, ...]:
    states = tuple(state.strip().lower() for state in text.split(","))
    if not set(states) <= set(_ONLY):
        raise argparse.ArgumentTypeError(f"takes any of {','.join(_ONLY)}, not {text!r}")
    return tuple(map(Only, states))


def _shard(text: str) -> Shard:
    number, _, of = text.partition("/")
    if not (number.isdecimal() and of.isdecimal() and 1 <= int(number) <= int(of) <= 10**9):
        raise argparse.ArgumentTypeError(f"must be I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(number=int(number), of=int(of))
