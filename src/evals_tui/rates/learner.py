"""Learn from a few labelled texts which others are like them, in any language and with nothing to download.

A text is the TF-IDF of the character 3- and 5-grams of its opening, and the model is ridge regression.
The work is done by NumPy and SciPy on whole arrays, so a thread that learns leaves the interpreter to keys.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import lsqr

OPENING = 240
"""Characters. A response shows what it is about to do as it begins."""
_GRAMS = (3, 5)
_FEATURE_BITS = 18
_PENALTY = 1.0
_BATCH = 500
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Texts:
    """Texts as rows of features. Rare grams weigh more, by their share of the texts that it began with."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = _counts(texts)
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        self._rarity = (np.log((1 + len(texts)) / (1 + holders)) + 1).astype(np.float32)
        self.rows = self._weighted(counts)

    def rows_of(self, others: Sequence[str]) -> sparse.csr_array:
        """Other texts, on the same scale."""
        return self._weighted(_counts(others))

    def _weighted(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.data = (1 + np.log(counts.data)) * self._rarity[counts.indices]
        lengths = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(lengths, np.diff(counts.indptr))
        return counts


def predict(known: sparse.csr_array, values: Sequence[float], rows: sparse.csr_array) -> NDArray[np.float64]:
    """A value for each of `rows`, from those of the `known` rows. With none known, all are 0."""
    if not values:
        return np.zeros(rows.shape[0])
    used = np.unique(known.indices)  # Solving for only these is many times quicker.
    weights = np.zeros(rows.shape[1], np.float32)
    weights[used] = lsqr(known[:, used], np.asarray(values), damp=_PENALTY**0.5, atol=1e-4, btol=1e-4)[0]
    return np.asarray(rows @ weights, np.float64)


def _counts(texts: Sequence[str]) -> sparse.csr_array:
    batches = [_batch_counts(texts[at : at + _BATCH]) for at in range(0, len(texts) or 1, _BATCH)]
    return sparse.vstack(batches, format="csr")


def _batch_counts(texts: Sequence[str]) -> sparse.csr_array:
    """Grams are hashed, so no vocabulary is kept. Spaces mark where a text begins and ends."""
    openings = [f"  {' '.join(text[: 4 * OPENING].casefold().split())[:OPENING]} " for text in texts]
    codes = np.frombuffer("".join(openings).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(opening) for opening in openings])
    rows, columns = [], []
    for size in _GRAMS:
        starts = max(len(codes) - size + 1, 0)
        hashes = np.full(starts, size, np.uint64)
        for offset in range(size):
            hashes = (hashes + codes[offset : offset + starts]) * _MIXER
        within_one = owners[:starts] == owners[size - 1 :]
        rows.append(owners[:starts][within_one])
        columns.append((hashes[within_one] >> np.uint64(64 - _FEATURE_BITS)).astype(np.int32))
    places = (np.concatenate(rows), np.concatenate(columns))
    ones = np.ones(len(places[0]), np.float32)
    return sparse.coo_array((ones, places), shape=(len(texts), 1 << _FEATURE_BITS)).tocsr()
