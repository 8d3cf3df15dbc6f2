"""`prune`: drop older runs that nothing rests on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli.arguments import whole_number
from evals_tui.cli.console import say
from evals_tui.cli.summary import titled
from evals_tui.files import MIB
from evals_tui.safe_text import one_line
from evals_tui.wording import count
from evals_tui.workspace import pruning
from evals_tui.workspace.workspace import Workspace

EXAMPLES = ("prune eval.json --keep 5", "prune evidence --keep 30 --labelled --dry-run")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE", help="a bundle's folder, or a fixture")
    parser.add_argument(
        "--keep", required=True, type=whole_number(1), metavar="N", help="how many of the newest runs stay"
    )
    parser.add_argument("--labelled", action="store_true", help="drop the newest run of a label too")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and remove nothing")


def main(arguments: Namespace) -> None:
    workspace = Workspace.open(Path(arguments.bundle))
    pruned = pruning.prune(workspace, arguments.keep, labelled=arguments.labelled, dry_run=arguments.dry_run)
    drop, keep = ("would drop", "would keep") if arguments.dry_run else ("dropped", "kept   ")
    for run in pruned.dropped:
        say((f"{drop} ", "dim"), one_line(titled(run)))
    for run, why in pruned.spared.items():
        say((f"{keep} ", "yellow"), one_line(f"{titled(run)}: {why}"))
    sizes = pruned.blob_sizes
    blobs = f" and {count(len(sizes), 'blob')} ({sum(sizes) / MIB:,.1f} MiB)" if sizes else ""
    after = "Nothing was removed" if arguments.dry_run else f"The bundle holds {workspace.holdings()}"
    say(f"{drop.capitalize()} {count(len(pruned.dropped), 'run')}{blobs}. {after}.")
    if sizes is None:
        say("Blobs were left alone: a run is unfinished, and may still need them.")
