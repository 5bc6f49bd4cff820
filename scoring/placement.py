"""Which trial each row of a score file belongs to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from scoring.arrays import Rows, places_among
from scoring.hashes import Hashes, SortedIds
from scoring.index import Part


def _none() -> Rows:
    return np.zeros(0, np.intp)


@dataclass(frozen=True)
class Share:
    part: Part
    places: Rows  # among the part's trials
    rows: Rows  # of the file


@dataclass(frozen=True)
class Placement:
    shares: list[Share]
    unknown: Rows = field(default_factory=_none)  # rows of the file
    unknown_ids: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))  # of those rows
    repeated: Rows = field(default_factory=_none)
    unclear: bool = False  # some ids stand in several parts, and the rows do not say which is which

    @property
    def clean(self) -> bool:
        return not (len(self.unknown) or len(self.repeated) or self.unclear)


def place(sorted_ids: SortedIds, parts: Sequence[Part], needed: Collection[Part]) -> Placement:
    """Share rows out among parts, of which those that are not `needed` may be left out.

    Where parts have ids in common, the file must hold one after the other in the list's order.
    A clean placement may use the ids up.
    """
    same = [part for part in parts if part in needed and sorted_ids.equal(part.hashes)]
    if len(same) == 1:
        return Placement([Share(same[0], same[0].places, sorted_ids.into_rows())])

    ordered, order = sorted_ids.unpacked()
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    ids, counts = ordered[starts], np.diff(starts, append=len(ordered)).astype(np.int32)
    del ordered
    meetings = [(part, *_common(part.hashes, ids)) for part in parts]
    spare = counts.copy()  # the rows that the needed parts leave over
    for part, _, at in meetings:
        spare[at] -= part in needed
    unclear = bool((spare < 0).any())

    taken = np.zeros(len(ids), np.int32)
    block_ends = np.full(len(ids), -1, np.int32)  # the last row of the last part to take each id
    shares = []
    for part, within, at in meetings:
        served = (taken[at] < counts[at]) if part in needed else (spare[at] > 0)
        if not served.all():
            within, at = within[served], at[served]
        if len(at):
            rows = order[starts[at] + taken[at]]
            unclear |= bool(rows.min() < block_ends[at].max())
            block_ends[at] = rows.max()
            taken[at] += 1
            spare[at] -= part not in needed
            shares.append(Share(part, part.places[within], rows))
    if (taken == counts).all():
        return Placement(shares, unclear=unclear)
    turn = np.arange(len(order)) - np.repeat(starts, counts)
    limit = np.repeat(taken, counts)
    unknown_ids = np.repeat(ids[taken == 0], counts[taken == 0])
    repeated = order[(turn >= limit) & (limit > 0)]
    return Placement(shares, order[limit == 0], unknown_ids, repeated, unclear)


def _common(first: Hashes, second: Hashes) -> tuple[Rows, Rows]:
    """Where two rising arrays have the same values, in time that follows the shorter."""
    if len(first) > len(second):
        return _common(second, first)[::-1]
    at = places_among(second, first)
    found = np.flatnonzero(second.take(at, mode="clip") == first)
    return found, at[found]
