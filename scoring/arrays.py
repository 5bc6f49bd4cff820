"""Work on long arrays a piece at a time: fresh memory for a whole copy costs more than the work."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.integer[Any]]
PIECE = 1 << 16


def pieces(length: int) -> Iterator[slice[int, int, None]]:
    return (slice(start, min(start + PIECE, length)) for start in range(0, length, PIECE))


def kept(values: NDArray[Any], among: NDArray[np.bool_]) -> NDArray[Any]:
    """`values[among]`, in half the time."""
    result, count = np.empty(np.count_nonzero(among), values.dtype), 0
    for piece in pieces(len(values)):
        some = values[piece].compress(among[piece])
        result[count : (count := count + len(some))] = some
    return result


def places_among(ordered: NDArray[Any], rising: NDArray[Any]) -> NDArray[np.intp]:
    """`ordered.searchsorted(rising)`, in half the time."""
    places = np.empty(len(rising), np.intp)
    for piece in pieces(len(rising)):
        start, stop = ordered.searchsorted(rising[piece][[0, -1]])
        places[piece] = start + ordered[start:stop].searchsorted(rising[piece])
    return places
