"""The arguments of the commands that share, check, join, trim and compare evidence."""

from evals_tui.cli.args_run import add_bundle
from evals_tui.cli.arguments import Commands, whole_number

_READABLE = "a bundle's folder, a fixture, or an exported zip"


def add_commands(commands: Commands) -> None:
    parser = commands.add(
        "export",
        "evidence:export",
        "write a run as a zip, page, sheet or JUnit",
        "export eval.json -o evidence.zip\nexport eval.json -o report.html --run baseline\n"
        "export eval.json -o /dev/stdout --format md | less",
    )
    add_bundle(parser)
    parser.add_argument(
        "--output", "-o", required=True, metavar="FILE", help=".zip, .html, .md, .csv, .jsonl or .xml (JUnit)"
    )
    parser.add_argument("--format", metavar="FORMAT", help="one of those, whatever the file's name")

    parser = commands.add(
        "verify", "evidence:verify", "check a bundle or a zip for damage and edits", "verify evidence.zip"
    )
    parser.add_argument("bundle", metavar="BUNDLE_OR_ZIP", help=_READABLE)

    parser = commands.add(
        "merge",
        "evidence:merge",
        "join the runs, shards and verdicts of bundles",
        "merge shard-* --into evidence\nmerge reviewed.zip --into eval.json",
    )
    parser.add_argument("bundles", nargs="+", metavar="BUNDLE", help=_READABLE)
    parser.add_argument("--into", required=True, metavar="DIR", help="a bundle, a new folder, or a fixture")

    parser = commands.add(
        "prune", "evidence:prune", "drop older runs that nothing rests on", "prune eval.json --keep 5"
    )
    parser.add_argument("bundle", metavar="BUNDLE", help="a bundle's folder, or a fixture")
    parser.add_argument(
        "--keep", required=True, type=whole_number(1), metavar="N", help="how many of the newest runs stay"
    )

    parser = commands.add(
        "compare",
        "compare:compare",
        "show what a change fixed and broke",
        "compare eval.json@baseline eval.json\ncompare old/ new/ -o changes.html --fail-on-worse",
    )
    parser.add_argument("before", metavar="BEFORE", help=f"{_READABLE}; add @RUN for a run's id or label")
    parser.add_argument("after", metavar="AFTER", help="the same, after the change")
    parser.add_argument("--output", "-o", metavar="FILE", help="write it as .md, .html or .json too")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the summary")
    parser.add_argument("--fail-on-worse", action="store_true", help="exit 1 if any case is newly wrong")
