"""The 64-bit hashes that stand for ids, and a fast way to sort them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Rows, pieces

Hashes = NDArray[np.uint64]
ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def combine(columns: Sequence[Hashes]) -> Hashes:
    """One hash for a row's ids, which depends on their order."""
    hashes = columns[0]
    for column in columns[1:]:
        hashes = (hashes ^ (hashes >> np.uint64(32))) * ODD_MULTIPLIER + column
    return hashes


def sort_hashes(hashes: Hashes, out: Hashes | None = None) -> tuple[Hashes, Rows]:
    """The sorted hashes and a stable argsort."""
    numbered = hashes.copy()
    _sort_numbered(numbered, hashes)
    order = _into_rows(numbered)
    return hashes.take(order, out=out, mode="clip"), order  # in its default mode, `out` is buffered


class SortedIds:
    """A file's hashes, sorted in the memory that they came in."""

    def __init__(self, hashes: Hashes) -> None:
        self._squares, self._low_halves = hashes @ hashes, hashes.astype(np.uint32)
        _sort_numbered(hashes, self._low_halves)
        self._numbered = hashes

    def __len__(self) -> int:
        return len(self._numbered)

    def equal(self, rising: Hashes) -> bool:
        """The high bits are compared one by one, and a sum of squares vouches for the low bits.

        Fetching those in order would take as long as the sort. A plain sum would not notice two
        pairs that swap their probes.
        """
        if len(rising) != len(self) or rising @ rising != self._squares:
            return False
        low_bits = _low_bits(rising)
        return all((self._numbered[p] ^ rising[p]).max() <= low_bits for p in pieces(len(self)))

    def into_rows(self) -> Rows:
        """Each hash's row in the file. Nothing else can be asked afterwards."""
        rows = _into_rows(self._numbered)
        del self._numbered
        return rows

    def unpacked(self) -> tuple[Hashes, Rows]:
        """The hashes in rising order, and the row of each."""
        rows = _into_rows(self._numbered.copy())
        hashes = self._numbered & ~_low_bits(self._numbered)
        hashes |= self._low_halves.take(rows)
        return hashes, rows


def _low_bits(hashes: Hashes) -> np.uint64:
    return np.uint64((1 << len(hashes).bit_length()) - 1)


def _sort_numbered(hashes: Hashes, originals: Rows) -> None:
    """Sort stably, with each row's number in place of its hash's low bits.

    A plain sort carries the numbers along, and is several times faster than NumPy's argsort.
    """
    low_bits = _low_bits(hashes)
    for piece in pieces(len(hashes)):
        hashes[piece] &= ~low_bits
        hashes[piece] |= np.arange(piece.start, piece.stop, dtype=np.uint64)
    hashes.sort()
    # The few hashes that differ only in their low bits may still be out of order.
    unsorted: set[np.uint64] = set()
    for piece in pieces(len(hashes) - 1):
        these, following = hashes[piece], hashes[1:][piece]
        close = np.flatnonzero(these ^ following <= low_bits)
        these, following = these[close], following[close]
        falling = originals[these & low_bits] > originals[following & low_bits]
        unsorted.update(these[falling] & ~low_bits)
    for first in unsorted:
        run = hashes[hashes.searchsorted(first) : hashes.searchsorted(first | low_bits, "right")]
        run[:] = run[np.argsort(originals[run & low_bits], kind="stable")]


def _into_rows(numbered: Hashes) -> Rows:
    numbered &= _low_bits(numbered)
    return numbered.view(np.int64)
