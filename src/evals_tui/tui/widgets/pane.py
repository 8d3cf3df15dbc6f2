"""A bordered pane whose titles may hold outside text."""

from textual.containers import Vertical
from textual.content import Content

from evals_tui.safe_text import one_line


class Pane(Vertical):
    _captions = ("", "")

    def caption(self, *title: str, status: str = "") -> None:
        """The parts of the title go on the top border, and the status on the bottom one."""
        captions = (one_line(" ─ ".join(filter(None, title)), 300), one_line(status))
        if captions != self._captions:  # Setting a title repaints the whole pane.
            self._captions = captions
            self.border_title, self.border_subtitle = map(Content, captions)
