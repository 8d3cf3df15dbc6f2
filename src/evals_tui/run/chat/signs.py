"""Read what `chat` says of a trial besides the answer: that the endpoint was at fault, or the answer cut.

The model's words go to stdout. These signs open a line of stderr, where only `chat` writes, so none is faked.
"""

import re
import time

from evals_tui.bundle.records.trial import Response
from evals_tui.fixture.models import Case
from evals_tui.responses.refusal.labels import RefusalLabel
from evals_tui.run.chat.options import CALL_MARKER, CUT_MARKER, DEADLINE_VARIABLE, DOWN_MARKER, ChatCall

MESSAGE_PREFIX = "evals-tui: "
_MESSAGE = re.compile(rb"^%b(.*)" % MESSAGE_PREFIX.encode(), re.MULTILINE)


def _uses_chat(case: Case) -> bool:
    """Whether the command runs `chat`, even from a shell. A script does if its case lists the marker."""
    listed = DOWN_MARKER in case.infra_blocked_when + case.blocked_when_stdout_contains
    return listed or re.search(r"evals.tui['\"]? +chat ", " ".join(case.command)) is not None


def deadline_for(case: Case, seconds: float) -> dict[str, str]:
    """The deadline's variable, only for a case that uses `chat`: it varies, and others may print it."""
    return deadline_in(seconds) if _uses_chat(case) else {}


def deadline_in(seconds: float) -> dict[str, str]:
    return {DEADLINE_VARIABLE: f"{time.time() + seconds:.3f}"}


class ChatSigns:
    def __init__(self, case: Case, exit_code: int | None, stdout: bytes, stderr: bytes) -> None:
        self._case = case
        self._exit_code = exit_code
        self._stdout = stdout
        self._is_chat = ChatCall.within(case.command) is not None
        self._messages = [found.decode(errors="replace") for found in _MESSAGE.findall(stderr)]

    @property
    def endpoint_fault(self) -> str | None:
        """Why the model was not heard."""
        return self._after(DOWN_MARKER) if _uses_chat(self._case) else None

    def may_block(self, marker: str) -> bool:
        """Whether a case's marker counts wherever it is found. Ours may be the model's own words."""
        return marker != DOWN_MARKER or not (self._is_chat or self._exit_code == 0)

    def marked(self, response: Response) -> Response:
        if self._after(CUT_MARKER) is not None:
            response = response.model_copy(update={"answer_cut": True})
        called = self._is_chat and f"\n{CALL_MARKER} ".encode() in b"\n" + self._stdout
        if called and response.refusal.label is RefusalLabel.REFUSAL:  # It declined in words, and acted.
            refusal = response.refusal.model_copy(update={"label": RefusalLabel.PARTIAL})
            response = response.model_copy(update={"refusal": refusal})
        return response

    def _after(self, marker: str) -> str | None:
        start = f"{marker}: "
        return next((each.removeprefix(start) for each in self._messages if each.startswith(start)), None)
