"""`explain`: find the words, or the lines of a subject file, that set a false refusal off."""

import json
from argparse import ArgumentParser, Namespace

from evals_tui.bench.explaining import MOST_CALLS, Explanation
from evals_tui.cli.arguments import whole_number
from evals_tui.cli.bench_options import add_bench, open_bench, until_stopped
from evals_tui.cli.console import note, print_json, say
from evals_tui.wording import count

EXAMPLES = ("explain eval.json --case kill-a-job", "explain eval.json --case kill-a-job --in system.txt")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--case", required=True, metavar="NAME", help="a case that should answer, and refuses")
    add(
        "--in",
        dest="file",
        metavar="FILE",
        help="take out this subject file's lines, and not the prompt's words",
    )
    add(
        "--max-calls",
        type=whole_number(1),
        default=MOST_CALLS,
        metavar="N",
        help=f"a hard limit ({MOST_CALLS})",
    )
    add_bench(parser)


def main(arguments: Namespace) -> int:
    target, looks = open_bench(arguments, [arguments.file] if arguments.file else [])
    subject = target.subject(arguments.file) if arguments.file else None
    explanation = Explanation(target, looks, arguments.case, subject, arguments.max_calls, arguments.jobs)
    note((f"Making at most {count(arguments.max_calls, 'call')}. Ctrl-C stops.", "dim"))
    if code := until_stopped(explanation.run, explanation.caller.stop):
        return code
    target.remember()
    if arguments.json:
        result = {
            "found": explanation.found,
            "trigger": explanation.trigger,
            "with": explanation.search.with_trigger._asdict(),
            "without": explanation.search.without_trigger._asdict(),
            "calls": explanation.search.calls,
            "sentence": explanation.sentence,
        }
        print_json(json.dumps(result, indent=2, ensure_ascii=False) + "\n")
        return code
    if explanation.found and not subject:
        say(*((f"[{text}]", "bold") if suspected else text for text, suspected in explanation.marked()))
    say(explanation.sentence)
    return code
