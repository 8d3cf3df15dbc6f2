"""Do something slow in a worker, and take up its result on the thread that draws."""

from collections.abc import Callable
from typing import TypeVar

from textual.dom import DOMNode
from textual.worker import get_current_worker

from evals_tui.errors import EvalsError, cause_of
from evals_tui.safe_text import visible

T = TypeVar("T")


def tell(node: DOMNode, message: str, *, error: bool = False) -> None:
    """A toast that may hold outside text."""
    text = visible(message)
    node.app.notify(
        text, severity="error" if error else "information", timeout=12 if error else 6, markup=False
    )


def in_background(
    node: DOMNode,
    work: Callable[[], T],
    then: Callable[[T], object],
    *,
    failed: Callable[[EvalsError], object] | None = None,
    latest_of: str | None = None,
) -> None:
    """Of the jobs that share `latest_of`, only the last counts. An error is shown, or given to `failed`."""

    def report(error: EvalsError) -> None:
        tell(node, str(error), error=True)

    def job() -> None:
        try:
            result = work()
        except EvalsError as error:
            node.call_later(failed or report, error)
        except OSError as error:
            node.call_later(failed or report, EvalsError(f"{error.filename}: {cause_of(error)}"))
        else:
            if not get_current_worker().is_cancelled:
                node.call_later(then, result)

    node.run_worker(job, group=latest_of or "background", exclusive=latest_of is not None, thread=True)
