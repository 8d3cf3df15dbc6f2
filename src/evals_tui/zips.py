"""Unpack a zip from anywhere within limits: an export, a workbook, or a log of Inspect."""

import copy
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from typing import IO, BinaryIO

from evals_tui.errors import EvalsError
from evals_tui.files import MIB
from evals_tui.safe_text import one_line

ZIP_MARK = b"PK\x03\x04"
"""The bytes with which a zip begins."""
_ZSTANDARD = (93, 20)
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, *_ZSTANDARD)
"""`zipfile` unpacks the others without a bound, whatever size an entry states."""
_ENCRYPTED = 1


class DamagedZip(EvalsError):
    """The zip, or one of its entries, can't be read."""


class Zip:
    """Call `check` on the entries that are wanted, and then read them with `pieces`."""

    def __init__(self, file: BinaryIO) -> None:
        with _naming_damage("is not a zip, or is cut short or damaged"):
            self._archive = zipfile.ZipFile(file)
        self.entries = self._archive.infolist()

    @staticmethod
    def check(entries: Sequence[zipfile.ZipInfo], most_bytes: int, advice: str) -> None:
        """Refuse entries that state more than `most_bytes` in all, or that can't be held to their sizes."""
        if sum(entry.file_size for entry in entries) > most_bytes:
            raise EvalsError(f"unpacks past the limit of {most_bytes // MIB:,} MiB; {advice}")
        for entry in entries:
            if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
                cause = "is encrypted, or compressed by another method than deflate or Zstandard"
                raise EvalsError(f'its entry "{one_line(entry.filename, 200)}" {cause}')

    def pieces(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """An entry's content, and never more of it than the entry states."""
        left, checksum = entry.file_size, 0
        with _naming_damage(f"{one_line(entry.filename, 200)}: is damaged in the zip"):
            content = self._open(entry)
            while (piece := content.read(min(left + 1, MIB))) and len(piece) <= left:
                left, checksum = left - len(piece), zlib.crc32(piece, checksum)
                yield piece
            if piece or checksum != entry.CRC:
                raise ValueError("its size or its checksum is wrong")

    def _open(self, entry: zipfile.ZipInfo) -> IO[bytes] | BufferedIOBase:
        if entry.compress_type not in _ZSTANDARD:
            return self._archive.open(entry)
        # Imported here because that is slow, and most zips don't need it.
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        # Where `zipfile` knows Zstandard, it unpacks all that it has read, whatever was asked for.
        packed = copy.copy(entry)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
        del packed.CRC
        return zstd.ZstdFile(self._archive.open(packed))


@contextmanager
def _naming_damage(message: str) -> Iterator[None]:
    """`zipfile` and its decompressors meet damage with many kinds of exception."""
    try:
        yield
    except Exception as error:
        raise DamagedZip(message) from error
