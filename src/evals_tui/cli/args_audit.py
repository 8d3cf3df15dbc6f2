"""The arguments of the audit commands."""

import argparse

from evals_tui.cli.arguments import Commands, positive_number, whole_number


def add_commands(commands: Commands) -> None:
    parser = commands.add(
        "audit-skills",
        "skills:audit",
        "say which skills have no real evaluation",
        "audit-skills skills --strict",
    )
    _root(parser)
    _auditing(parser)

    parser = commands.add(
        "scaffold-fixture",
        "skills:scaffold",
        "write a skill's first fixture",
        "scaffold-fixture skills/search",
    )
    _skill(parser)
    _output(parser, "write it here (SKILL/fixtures/agentic_eval.json)")
    parser.add_argument("--force", action="store_true", help="replace a file that is there")

    parser = commands.add(
        "apply-scaffolds",
        "skills:apply",
        "scaffold each skill that has no evaluation",
        "apply-scaffolds skills\napply-scaffolds skills --write --limit 10 -o receipt.json",
    )
    _root(parser)
    parser.add_argument("--write", action="store_true", help="write them; without it, only list them")
    parser.add_argument("--limit", type=whole_number(0), metavar="N", help="only the first N skills")
    _output(parser, "write a JSON receipt here")

    _regressions(commands)
    _coverage(commands)
    _journeys(commands)


def _regressions(commands: Commands) -> None:
    examples = {
        "show": "regressions show skills/search",
        "audit": "regressions audit skills --strict",
        "verify": "regressions verify skills/search",
        "add": "regressions add skills/search --case empty-query",
    }
    summary = "check that past incidents are still guarded"
    actions = Commands(commands.add("regressions", None, summary, "\n".join(examples.values())))

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        parser = actions.add(name, f"regressions:{name}", summary, examples[name])
        (_root if name == "audit" else _skill)(parser)
        return parser

    for parser in (
        add("show", "list a skill's regressions"),
        add("audit", "check the regressions of a folder of skills"),
    ):
        parser.add_argument(
            "--freshness-days", type=whole_number(0), metavar="N", help="how long a live proof holds (30)"
        )
        _auditing(parser)

    parser = add("verify", "run the proofs that each guard fails on the broken behaviour")
    parser.add_argument("--timeout-seconds", type=positive_number, metavar="S", help="for each proof (120)")
    parser.add_argument("--report-only", action="store_true", help="exit 0 even if a guard isn't proven")
    _output(parser)

    parser = add("add", "retain a rejected response, with its note")
    parser.add_argument("--case", required=True, metavar="NAME", help="the case that gave the response")
    _output(parser)


def _coverage(commands: Commands) -> None:
    show, audit = "coverage show skills/search", "coverage audit skills --strict"
    actions = Commands(commands.add("coverage", None, "say which eval to write next", f"{show}\n{audit}"))
    parser = actions.add("show", "coverage:show", "list a skill's seams, and the gaps in their cover", show)
    _skill(parser)
    _auditing(parser)
    parser = actions.add("audit", "coverage:audit", "rank the gaps of a folder of skills", audit)
    _root(parser)
    _auditing(parser)


def _journeys(commands: Commands) -> None:
    parser = commands.add(
        "plan-journeys",
        "journeys:plan",
        "bind requirements to the controls of a live app",
        "plan-journeys --fixture eval.json --requirements requirements.json"
        " --interaction-inventory inventory.json --state-graph graph.json -o plan.json",
    )
    for flag, meaning in (
        ("--fixture", "declares the claims and seams"),
        ("--requirements", "what users must be able to do"),
        ("--interaction-inventory", "the controls that a crawl found"),
        ("--state-graph", "the clicks that lead from state to state"),
    ):
        parser.add_argument(flag, required=True, metavar="FILE", help=meaning)
    _output(parser, "write the plan here")
    parser.add_argument("--scaffold-output", metavar="FILE", help="write the bound journeys' steps here")
    parser.add_argument("--report-only", action="store_true", help="exit 0 even if the plan has gaps")


def _root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT", help="a folder of skills")


def _skill(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skill", metavar="SKILL", help="a folder with a SKILL.md")


def _auditing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="exit 1 if there is a finding")
    _output(parser)


def _output(parser: argparse.ArgumentParser, meaning: str = "write the JSON here") -> None:
    parser.add_argument("--output", "-o", metavar="FILE", help=meaning)
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
