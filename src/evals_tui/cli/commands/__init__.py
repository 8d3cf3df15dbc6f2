"""A module for each command, imported only when that command is given.

It has the command's name, and holds `EXAMPLES`, `add_arguments(parser)` and `main(arguments)`, which
returns the exit code, or None for 0.
"""

import argparse
from collections.abc import Iterable

BY_JOB = {
    "Try it": {
        "demo": "copy a demo to a folder and open it",
        "open": "open the app (the default command)",
    },
    "Triage a model's responses": {
        "from-prompts": "write a fixture from a sheet of prompts",
        "chat": "ask an OpenAI-compatible endpoint the prompt on stdin",
        "import": "make a run of responses recorded elsewhere",
        "next": "show the responses that most need a verdict",
        "annotate": "give a verdict on a response",
        "suggest": "ask a model for verdicts, which order the work",
        "rates": "show how often it is wrong, and gate on that",
        "explain": "find the words or the line that set a refusal off",
        "try": "try another prompt, or drafts of a subject file",
        "compare": "show what a change fixed and broke",
    },
    "Evaluate an agent or a skill, and gate CI": {
        "run": "run a fixture headless, and exit with its readiness",
        "report": "score a run against today's verdicts",
        "validate": "check fixtures without running them",
        "schema": "print a JSON Schema, for editors",
    },
    "Share the evidence": {
        "export": "write a run as a zip, page, sheet or JUnit",
        "verify": "check a bundle or a zip for damage and edits",
        "merge": "join the runs, shards and verdicts of bundles",
        "prune": "drop older runs that nothing rests on",
    },
    "Audit a folder of skills": {
        "audit-skills": "say which skills have no real evaluation",
        "scaffold-fixture": "write a skill's first fixture",
        "apply-scaffolds": "scaffold each skill that has no evaluation",
        "regressions": "check that past incidents are still guarded",
        "coverage": "say which eval to write next",
        "plan-journeys": "bind requirements to the controls of a live app",
    },
}
SUMMARIES = {name: summary for commands in BY_JOB.values() for name, summary in commands.items()}


def describe(parser: argparse.ArgumentParser, summary: str, examples: Iterable[str]) -> None:
    parser.description = summary[0].upper() + summary[1:] + "."
    parser.epilog = "examples:\n" + "".join(f"  evals-tui {line}\n" for line in examples)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
