"""`merge`: join the runs, shards and verdicts of bundles."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli.arguments import READABLE
from evals_tui.cli.console import say, warn
from evals_tui.safe_text import one_line
from evals_tui.wording import count
from evals_tui.workspace.unpacking import merge_paths

EXAMPLES = ("merge shard-* --into evidence", "merge reviewed.zip --into eval.json")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bundles", nargs="+", metavar="BUNDLE", help=READABLE)
    parser.add_argument("--into", required=True, metavar="DIR", help="a bundle, a new folder, or a fixture")


def main(arguments: Namespace) -> None:
    merged = merge_paths(list(map(Path, arguments.bundles)), Path(arguments.into))
    warn(merged.warnings)
    sources, new = count(len(arguments.bundles), "bundle"), count(merged.new_records, "new record")
    say(one_line(f"Merged {sources} into {merged.workspace.bundle.root}: {new}."))
    say(f"It holds {merged.workspace.holdings()}.")
