"""Run evaluation fixtures, review their responses, and keep the evidence.

The names in `__all__` are the whole Python interface. They load on first use, so that `--help` is quick.
"""

__version__ = "1.2.0"
__all__ = ["EvalsError", "annotate", "load_fixture", "read_report", "run_fixture"]

TYPE_CHECKING = False  # Importing `typing` would add a third to the time of `--help`.
if TYPE_CHECKING:
    from evals_tui.api import annotate, load_fixture, read_report, run_fixture
    from evals_tui.errors import EvalsError


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("evals_tui.errors" if name == "EvalsError" else "evals_tui.api"), name)
