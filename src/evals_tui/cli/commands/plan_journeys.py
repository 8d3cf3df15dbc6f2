"""`plan-journeys`: bind requirements to the controls of a live app."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_json_output
from evals_tui.cli.audit_output import NOTHING, check_output, deliver, heading, table, to_json
from evals_tui.cli.console import Part, complain, say
from evals_tui.errors import EvalsError
from evals_tui.files import write_file
from evals_tui.safe_text import one_line
from evals_tui.skills.journeys.inputs import Inputs, InvalidInput
from evals_tui.skills.journeys.plan import Binding, Fragment, Plan, PlannedJourney
from evals_tui.wording import count, listing

EXAMPLES = (
    "plan-journeys --fixture eval.json --requirements requirements.json"
    " --interaction-inventory inventory.json --state-graph graph.json -o plan.json",
)
_COLOURS = {Binding.BOUND: "green", Binding.UNBOUND: "red", Binding.NOT_APPLICABLE: "dim"}
_MOST_NAMED = 20


def add_arguments(parser: ArgumentParser) -> None:
    for flag, meaning in (
        ("--fixture", "declares the claims and seams"),
        ("--requirements", "what users must be able to do"),
        ("--interaction-inventory", "the controls that a crawl found"),
        ("--state-graph", "the clicks that lead from state to state"),
    ):
        parser.add_argument(flag, required=True, metavar="FILE", help=meaning)
    add_json_output(parser, "write the plan here")
    parser.add_argument("--scaffold-output", metavar="FILE", help="write the bound journeys' steps here")
    parser.add_argument("--report-only", action="store_true", help="exit 0 even if the plan has gaps")


def main(arguments: Namespace) -> int:
    output, scaffold = arguments.output, arguments.scaffold_output
    check_output(output, Plan.schema)
    check_output(scaffold, Fragment.schema)
    if output and scaffold and os.path.realpath(output) == os.path.realpath(scaffold):
        raise EvalsError("--output and --scaffold-output are the same file; give each its own")
    crawl = arguments.interaction_inventory, arguments.state_graph
    try:
        inputs = Inputs(*map(Path, (arguments.fixture, arguments.requirements, *crawl)))
    except InvalidInput as error:
        complain(str(error))
        return exit_codes.INVALID_PLAN
    result = Plan(inputs)
    if scaffold:
        write_file(Path(scaffold), to_json(Fragment(inputs, result)))
    deliver(arguments, result, _show)
    return exit_codes.OK if result.complete or arguments.report_only else exit_codes.NOT_READY


def _show(result: Plan) -> None:
    counts = result.summary
    say((count(counts["requirements"], "requirement"), "bold"), f": {counts['bound']:,} bound")
    if unsatisfiable := counts["critical_unsatisfiable"]:
        say((count(unsatisfiable, "critical requirement") + " can't be satisfied", "red"))
    rows = (
        (
            j.requirement_id,
            j.criticality,
            (j.binding_status, _COLOURS.get(j.binding_status, "yellow")),
            _remarks(j),
        )
        for j in result.journeys
    )
    table(("Requirement", "Criticality", "Binding", "Remarks"), rows)
    for title, names in (
        ("Critical claims with no journey", result.missing_journeys),
        ("Controls that no requirement uses", result.unlinked_controls),
        (
            "States that the graph doesn't reach",
            [name or "(no fingerprint)" for name in result.unreached_states],
        ),
    ):
        if names:
            heading(title)
            say("  ", one_line(listing(names, _MOST_NAMED)))


def _remarks(journey: PlannedJourney) -> Part:
    remarks = (
        journey.missing and f"can't reach {listing(journey.missing)}",
        journey.binding_status is Binding.UNBOUND and not journey.missing and "it has no actions",
        journey.applicable and journey.weak_oracle and "no oracle can fail",
        journey.path and f"starts after {' > '.join(journey.path)}",
    )
    return "; ".join(remark for remark in remarks if isinstance(remark, str)) or NOTHING
