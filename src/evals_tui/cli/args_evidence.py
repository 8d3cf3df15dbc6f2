"""The arguments of the exchange commands."""

from evals_tui.cli.arguments import Commands


def add_commands(commands: Commands) -> None:
    pass
