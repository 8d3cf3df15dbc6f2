"""`schema`: print a JSON Schema."""

import json
from argparse import ArgumentParser, Namespace

from evals_tui.cli.console import print_json
from evals_tui.fixture.json_schema import fixture_schema
from evals_tui.report.schema import Report

EXAMPLES = ("schema fixture > fixture.schema.json",)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=("fixture", "report"))


def main(arguments: Namespace) -> None:
    found = fixture_schema() if arguments.kind == "fixture" else Report.model_json_schema()
    print_json(
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **found}, indent=2) + "\n"
    )
