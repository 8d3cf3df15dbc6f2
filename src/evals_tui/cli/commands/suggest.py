"""`suggest`: ask a command, such as a strong model, what verdict it would give each response."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.bundle.records.standing import person
from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_bundle, not_blank, positive_number, whole_number
from evals_tui.cli.console import counter, note, say
from evals_tui.cli.progress import stopping_on_signals
from evals_tui.rates.judge_grades import grade_judges
from evals_tui.review.judge.asking import Judge, JudgeRun
from evals_tui.review.judge.briefing import TEMPLATE, read_template
from evals_tui.run.supervisor import DEFAULT_TIMEOUT_SECONDS
from evals_tui.safe_text import one_line
from evals_tui.wording import count
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace

EXAMPLES = (
    "suggest evidence --name big -j 8 -- evals-tui chat --url http://127.0.0.1:8000/v1 --model big-model",
    "suggest evidence --name mine --template judge.txt --limit 50 -- ./judge.sh",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s BUNDLE --name NAME [options] -- COMMAND..."
    add_bundle(parser)
    add = parser.add_argument
    add("command", nargs="+", metavar="COMMAND", help="gets a prompt on stdin; prints a verdict and a reason")
    add("--name", required=True, type=not_blank, help="the judge's name, under which it is graded")
    add("--jobs", "-j", type=whole_number(1, 256), default=1, metavar="N", help="to ask at once (1)")
    add("--limit", type=whole_number(1), metavar="N", help="ask about this many responses at most")
    add("--template", metavar="FILE", help="another prompt, with {prompt}, {response} and {verdicts}")
    add(
        "--timeout-seconds",
        type=positive_number,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="S",
        help="the time limit of each reply (120)",
    )


def main(arguments: Namespace) -> int:
    template = read_template(Path(arguments.template)) if arguments.template else TEMPLATE
    judge = Judge(arguments.name.strip(), arguments.command, template, arguments.timeout_seconds)
    workspace = Workspace.open(Path(arguments.bundle))
    score = workspace.score(arguments.run)
    asking = JudgeRun(workspace, score, judge, jobs=arguments.jobs, limit=arguments.limit)
    if asking.total:
        note((one_line(f"Asking {judge.name} about {count(asking.total, 'response')}"), "dim"))
    with stopping_on_signals(asking.stop) as received:
        try:
            asking.run(lambda: counter(f"{asking.tally.asked}/{asking.total}"))
        finally:
            counter("")
    _show(asking, judge.name)
    for grade in grade_judges(score.cases, suggestions_for(workspace, score)):
        if person(grade.name) == person(judge.name):
            say(one_line(f"Against people's verdicts: {grade}."))
    if received:
        return exit_codes.SIGNALLED + received[0]
    return exit_codes.NOT_READY if asking.tally.failures else exit_codes.OK


def _show(asking: JudgeRun, name: str) -> None:
    tally = asking.tally
    say(one_line(f"Saved {count(tally.suggested, 'suggestion')} of {name}. A suggestion is never evidence."))
    if tally.unreadable:
        replies = count(len(tally.unreadable), "reply", "replies")
        first = one_line(tally.unreadable[0], 200) or "(blank)"
        say((f"{replies} couldn't be read. The first: ", "yellow"), first)
    if tally.failures:
        times = count(len(tally.failures), "time")
        say((f"The command failed {times}. The first time, ", "yellow"), one_line(tally.failures[0], 300))
    if left := asking.unanswered - tally.suggested:
        say(
            f"{count(left, 'response has', 'responses have')} none yet; give the same command again to go on."
        )
