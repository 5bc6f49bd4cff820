"""A key's ids as sorted 64-bit hashes, so that matching an entry is a sort and a comparison.

No two trials of one fold and set share a hash, so a right id always finds its own trial. A wrong
id passes only by taking the hash of a trial that the entry leaves out: about one chance in 2⁶⁴
for each such pair.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.hashes import Hashes, combine, sort_hashes
from scoring.problems import Refused
lazy from scoring.keys import Key

Span = tuple[str, str, bool, int, int]  # fold, set, dropped, start, stop
SETS = ("train", "dev", "test")
FEW_VALUES = 8


class RepeatedTrials(Refused):
    """The key lists one id twice within a fold and set."""


@dataclass(frozen=True)
class Coded:
    values: list[str]  # sorted
    codes: Rows


@dataclass(frozen=True, eq=False)
class Part:
    """The trials of one fold and set. Dropped trials form parts of their own."""

    fold: str
    set: str
    dropped: bool
    rows: Rows  # in the key, rising
    hashes: Hashes  # rising
    places: Rows  # of each hash in `rows`

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def required(self) -> bool:
        return self.set != "train" and not self.dropped

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = (
            self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
        )
        return found


@dataclass(frozen=True)
class Index:
    seed: int
    spans: list[Span]
    rows: Rows
    hashes: Hashes
    places: Rows

    @cached_property
    def parts(self) -> list[Part]:
        """In the trial list's order."""
        return [
            Part(fold, set_, dropped, self.rows[a:b], self.hashes[a:b], self.places[a:b])
            for fold, set_, dropped, a, b in self.spans
        ]


def at_rows(values: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """The values of rows that rise. Those of a part mostly adjoin, and then need no copy."""
    first, last = int(rows[0]), int(rows[-1])
    return values[first : last + 1] if last - first + 1 == len(rows) else values[rows]


def encode(frame: pl.LazyFrame, column: str) -> Coded:
    own_categories = pl.Categorical(pl.Categories.random())
    cells = pl.col(column)
    if not isinstance(frame.collect_schema()[column], pl.Categorical | pl.Enum):
        cells = cells.cast(pl.String).fill_null("").cast(own_categories)
    series = frame.select(cells).collect(engine="streaming").to_series()
    physical = series.to_physical().to_numpy()
    size = int(physical.max(initial=0)) + 1
    if size <= FEW_VALUES:  # a scan for each is many times faster than hashing
        firsts = [int(held.argmax()) for code in range(size) if (held := physical == code).any()]
        distinct = series.gather(firsts)
    else:
        distinct = series.unique()
    distinct = distinct.gather(distinct.cast(pl.String).arg_sort())
    positions = np.zeros(size, np.min_scalar_type(len(distinct)))
    positions[distinct.to_physical().to_numpy()] = np.arange(len(distinct))
    in_order = np.array_equal(positions, np.arange(size))
    codes = physical.astype(positions.dtype) if in_order else positions[physical]
    return Coded(distinct.to_list(), codes)


def build_index(key: Key) -> Index:
    spans, rows = _spans(key)
    hashes, places = np.empty(len(rows), np.uint64), np.empty(len(rows), np.uint32)

    def sort_part(unsorted: Hashes, span: Span) -> bool:
        """Whether its hashes all differ."""
        part = slice(*span[3:])
        places[part] = sort_hashes(at_rows(unsorted, rows[part]), out=hashes[part])[1]
        return bool((hashes[part][1:] != hashes[part][:-1]).all())

    # Two ids that share a hash under one seed part under the next. Equal ids never do.
    for seed in range(3):
        ids = key.frame.select(pl.col(key.listed_ids).hash(seed)).collect(engine="streaming")
        unsorted = combine([column.to_numpy() for column in ids])
        del ids
        with ThreadPoolExecutor(2) as pool:
            if all(list(pool.map(partial(sort_part, unsorted), spans))):
                return Index(seed, spans, rows, hashes, places)
    raise RepeatedTrials("The key lists a trial twice in one fold and set.")


def _spans(key: Key) -> tuple[list[Span], Rows]:
    folds, sets = encode(key.frame, "fold"), encode(key.frame, "set")
    kinds = len(folds.values) * len(sets.values) * 2
    part = (folds.codes.astype(np.min_scalar_type(kinds)) * len(sets.values) + sets.codes) * 2
    if "dropped" in key.columns:
        part += key.frame.select("dropped").collect().to_series().to_numpy()
    rows = np.arange(len(part), dtype=np.uint32)
    if (part[1:] < part[:-1]).any():
        rows[:] = np.argsort(part, kind="stable")
        part = part[rows]
    bounds = [*part.searchsorted(np.arange(kinds, dtype=part.dtype)).tolist(), len(rows)]
    spans: list[Span] = []
    for code in range(kinds):
        fold, set_ = divmod(code // 2, len(sets.values))
        if bounds[code] < bounds[code + 1]:
            span = (
                folds.values[fold],
                sets.values[set_],
                bool(code % 2),
                bounds[code],
                bounds[code + 1],
            )
            spans.append(span)
    first_rows: dict[tuple[str, str], int] = {}
    for span in sorted(spans, key=lambda span: rows[span[3]]):
        first_rows.setdefault(span[:2], int(rows[span[3]]))
    return sorted(spans, key=lambda span: first_rows[span[:2]]), rows
