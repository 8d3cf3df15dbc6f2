"""Take in a stream of any length in constant memory: search all of it, mask it, keep its head and tail."""

import hashlib
from collections.abc import Iterable

from evals_tui.files import MIB
from evals_tui.masking import Masker
from evals_tui.secret_rules import LEAD, Span

KEPT = 8 * MIB
_HALF = KEPT // 2 - 64  # Leaves room for the mark of the cut.
_BLOCK = MIB // 4
_LIVE_TAIL = 8192


class Capture:
    """Blocks are cut at fixed offsets, so the result doesn't depend on how the bytes arrived."""

    def __init__(self, masker: Masker, needles: Iterable[str] = (), *, keep_raw: bool = False) -> None:
        self.size = 0
        self.found: set[str] = set()
        """The needles that occur in the whole, unmasked stream."""
        self.raw: bytearray | None = bytearray() if keep_raw else None
        """The unmasked stream, if asked for and not too long."""
        self.kept = b""
        """After `finish`: the masked stream, or its head and tail."""
        self.cut = False
        self.real_secrets = 0
        """How many of the secrets that were masked are no placeholders."""
        self._masker = masker
        self._needles = {needle.encode(): needle for needle in needles}
        self._overlap = max(map(len, self._needles), default=1) - 1
        self._searched = b""
        self._unmasked = b""
        self._hash = hashlib.sha256()
        self._masked_size = 0
        self._ends = bytearray()
        """The masked stream, less some of what lies after its head."""

    @classmethod
    def of(cls, text: str, masker: Masker, needles: Iterable[str] = ()) -> "Capture":
        """Of a text that is already whole."""
        capture = cls(masker, needles)
        capture.feed(text.encode(errors="backslashreplace"))
        capture.finish()
        return capture

    def feed(self, data: bytes) -> None:
        self.size += len(data)
        if self.raw is not None:
            self.raw += data
            self.raw = self.raw if self.size <= KEPT else None
        if self._needles:
            window = self._searched + data
            self.found.update(self._needles.pop(needle) for needle in list(self._needles) if needle in window)
            self._searched = window[max(len(window) - self._overlap, 0) :]
        self._unmasked += data
        while len(self._unmasked) > _BLOCK + 2 * self._masker.reach:
            self._mask_block()

    def _mask_block(self) -> None:
        window = self._unmasked[: _BLOCK + 2 * self._masker.reach]
        # Ending at a line keeps a header together with its value.
        end = window.rfind(b"\n", _BLOCK - 4096, _BLOCK) + 1 or _BLOCK
        spans = []
        for span in self._masker.spans(window):
            if span[0] < min(end, _BLOCK + self._masker.reach) + LEAD:
                spans.append(span)
                end = max(end, span[1])
        self._keep(window[:end], spans)
        self._unmasked = self._unmasked[end:]

    def _keep(self, data: bytes, spans: list[Span]) -> None:
        masked = self._masker.data(data, spans)
        self.real_secrets += self._masker.count_real(data, spans)
        self._hash.update(masked)
        self._masked_size += len(masked)
        self._ends += masked
        if len(self._ends) > KEPT + _HALF:
            del self._ends[_HALF:-_HALF]

    def finish(self, spans: list[Span] | None = None) -> None:
        self._keep(self._unmasked, self._masker.spans(self._unmasked) if spans is None else spans)
        self.cut = self._masked_size > KEPT
        if self.cut:
            self._ends[_HALF:-_HALF] = b"\n[... %d bytes cut ...]\n" % (self._masked_size - 2 * _HALF)
        self.kept, self._unmasked = bytes(self._ends), b""
        self._ends.clear()

    @staticmethod
    def finish_together(*captures: "Capture") -> Masker:
        """A secret that one place gives away is masked in the others too, and by the masker returned."""
        masker = captures[0]._masker
        found = [masker.spans(each._unmasked) for each in captures]
        if any(found):
            masker = masker.knowing((), (each._unmasked.decode(errors="replace") for each in captures))
        for each, spans in zip(captures, found, strict=True):
            each._masker = masker
            each.finish(None if any(found) else spans)
        return masker

    @property
    def sha256(self) -> str:
        """Of the whole masked stream."""
        return self._hash.hexdigest()

    def so_far(self) -> str:
        """The latest output, masked, for another thread to show while the command runs."""
        recent = self._unmasked[-_LIVE_TAIL - self._masker.reach :]
        return self._masker.unfinished(recent)[-_LIVE_TAIL:].decode(errors="replace")
