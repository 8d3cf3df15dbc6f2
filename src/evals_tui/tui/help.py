"""Help and the command palette, both made from the bindings."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.text import Text
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen

from evals_tui.bundle.records.trial import Outcome
from evals_tui.tui.keys import key_name
from evals_tui.tui.screens.bench_screen import BenchScreen
from evals_tui.tui.screens.main_screen import CONTROL_KEYS, VIEW_KEYS, VIEWS
from evals_tui.tui.screens.pairs_screen import PAIR_KEYS
from evals_tui.tui.screens.preview_screen import PreviewView
from evals_tui.tui.screens.start_screen import StartView
from evals_tui.tui.styles import cell, stated
from evals_tui.tui.views.judging import JUDGING_KEYS
from evals_tui.tui.views.triage_view import BROWSING_KEYS
from evals_tui.tui.views.view import SessionView, View
from evals_tui.tui.widgets.blocks import GAP, Block, heading
from evals_tui.tui.widgets.scrolled import Scrolled

_GROUPS: dict[str, Sequence[BindingType]] = {
    "Verdicts and notes": JUDGING_KEYS,
    "Views": VIEW_KEYS,
    "Running and sharing": CONTROL_KEYS,
    "Cases and Queue": BROWSING_KEYS,
    **{
        kind.title: vars(kind).get("BINDINGS", ())
        for kind, _ in VIEWS.values()
        if issubclass(kind, SessionView)
    },
    "Pairs": PAIR_KEYS,
    "On the bench": BenchScreen.BINDINGS,
    "Preview of a file": PreviewView.BINDINGS,
    "Start screen": StartView.BINDINGS,
    "Every view": View.BINDINGS,
    "Moving": Scrolled.BINDINGS,
}
_LEGEND = Text("   ").join(map(stated, Outcome))


def bindings_by_group(app: type[App[Any]]) -> dict[str, list[Binding]]:
    groups = {**_GROUPS, "Anywhere": app.BINDINGS}
    return {name: [b for b in group if isinstance(b, Binding)] for name, group in groups.items() if group}


def keys_of(binding: Binding) -> str:
    return " ".join(map(key_name, binding.key.split(",")[:2]))


def help_document(app: App[Any]) -> Iterator[Block]:
    """A screen that has keys of its own, as the bench has, lists them first."""
    groups = bindings_by_group(type(app)).items()
    for name, bindings in sorted(groups, key=lambda group: group[1] != app.screen.BINDINGS):
        yield heading(name)
        width = max(len(keys_of(binding)) for binding in bindings) + 2
        for binding in bindings:
            label = Text.assemble(" ", cell(keys_of(binding), width, "key"), cell(binding.description, 21))
            yield Block(binding.tooltip, "muted", label)
        yield GAP
    yield from (heading("Marks"), Block(_LEGEND, label=Text(" ")))


def palette_commands(app: App[Any], screen: Screen[Any]) -> Iterator[SystemCommand]:
    """Every action that a key would take now, but for moving the cursor."""
    offered: dict[str, tuple[DOMNode, Binding]] = {}
    for node, binding, *_ in screen.active_bindings.values():
        if binding.id and not isinstance(node, Scrolled) and binding.action != "command_palette":
            offered.setdefault(binding.description, (node, binding))
    for title, (node, binding) in offered.items():
        about = f"{keys_of(binding)}  {binding.tooltip}"
        yield SystemCommand(title, about, partial(app.run_action, binding.action, node))
    yield SystemCommand("Theme", "Change the colours; the choice is remembered", app.action_change_theme)
