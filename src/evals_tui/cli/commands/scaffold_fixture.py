"""`scaffold-fixture`: write a skill's first fixture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_json_output, add_skill
from evals_tui.cli.console import print_json, say
from evals_tui.safe_text import one_line
from evals_tui.skills.posture.scaffolds import write_scaffold
from evals_tui.skills.skills import Skill

EXAMPLES = ("scaffold-fixture skills/search",)


def add_arguments(parser: ArgumentParser) -> None:
    add_skill(parser)
    add_json_output(parser, "write it here (SKILL/fixtures/agentic_eval.json)")
    parser.add_argument("--force", action="store_true", help="replace a file that is there")


def main(arguments: Namespace) -> int:
    output = Path(arguments.output) if arguments.output else None
    written = write_scaffold(Skill.named(Path(arguments.skill)), output, force=arguments.force)
    if arguments.json:
        print_json(written.text)
    else:
        say("Wrote ", one_line(str(written.path)), f", with the case {written.case}.")
        say('It evaluates nothing yet: add real cases, then remove "eval_kind".')
    return exit_codes.OK
