"""The ids that teams were given, and the other ways in which they write them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.hashes import Hashes, combine, sort_hashes
from scoring.keys import Key
from scoring.wording import shown

EXTENSION = r"\.(?:[A-Za-z][A-Za-z0-9]{0,4}|3gp)$"


class Listed:
    """A key's trial list. Nothing else of the key can be reached through it."""

    def __init__(self, key: Key) -> None:
        self.index = key.index
        self._frame = key.frame.select(pl.col(key.listed_ids).cast(pl.String))
        self.columns = [name.removeprefix("listed_") for name in key.listed_ids]

    @cached_property
    def table(self) -> pl.DataFrame:
        return self._frame.collect()

    @cached_property
    def _spellings(self) -> list[_Spellings]:
        return [_Spellings.of(ids, self.index.seed) for ids in self.table]

    def hashes(self, cells: pl.Series, column: int, loosely: bool) -> Hashes:
        """The hash of each id or, `loosely`, of the listed id that it stands for."""
        if loosely:
            return self._spellings[column].listed_hashes(cells)
        return cells.hash(self.index.seed).to_numpy()

    def holds(self, columns: Sequence[Hashes]) -> NDArray[np.bool_]:
        """Whether each row of ids, given as hashes, is a listed trial."""
        hashes = combine(columns)
        held = np.zeros(len(hashes), bool)
        for part in self.index.parts:
            held |= part.holds(hashes)
        return held

    def names(self, rows: Rows) -> list[str]:
        return [shown(" ".join(ids)) for ids in self.table[rows].rows()]


@dataclass(frozen=True)
class _Lookup:
    """From the hash of a spelling to the hash of the one id that has it."""

    spellings: Hashes  # rising
    ids: Hashes

    @classmethod
    def of(cls, spellings: Hashes, ids: Hashes) -> _Lookup:
        spellings, order = sort_hashes(spellings)
        differs = spellings[1:] != spellings[:-1]
        alone = np.append(differs, True) & np.append(True, differs)
        return cls(spellings[alone], ids[order[alone]])

    def find(self, spellings: Hashes) -> tuple[Rows, Hashes]:
        ordered, order = sort_hashes(spellings)
        at = self.spellings.searchsorted(ordered)
        inside = np.flatnonzero(at < len(self.spellings))
        found = inside[self.spellings[at[inside]] == ordered[inside]]
        return order[found], self.ids[at[found]]


@dataclass(frozen=True)
class _Spellings:
    """Backslashes, a dropped or added extension, and extra folders in front."""

    seed: int
    exact: _Lookup
    paths: _Lookup
    stems: _Lookup
    depths: list[int]  # how many parts the listed paths have, most first

    @classmethod
    def of(cls, ids: pl.Series, seed: int) -> _Spellings:
        ordered, order = sort_hashes(ids.hash(seed).to_numpy())
        first = np.append(True, ordered[1:] != ordered[:-1])
        if not first.all():
            ids = ids.gather(order[first])
        hashes, paths = ids.hash(seed).to_numpy(), _as_paths(ids)
        exact = _Lookup(ordered[first], ordered[first])
        depths = (paths.str.count_matches("/", literal=True) + 1).unique().sort(descending=True)
        return cls(
            seed,
            exact,
            exact if paths.equals(ids) else _Lookup.of(paths.hash(seed).to_numpy(), hashes),
            _Lookup.of(_stems(paths).hash(seed).to_numpy(), hashes),
            depths.to_list(),
        )

    def listed_hashes(self, cells: pl.Series) -> Hashes:
        hashes = cells.hash(self.seed).to_numpy(writable=True)
        unknown = np.ones(len(cells), bool)
        unknown[self.exact.find(hashes)[0]] = False
        paths = _as_paths(cells)
        for depth in self.depths:
            rows = np.flatnonzero(unknown)
            ends = paths.gather(rows)
            if (ends.str.count_matches("/", literal=True) >= depth).any():
                ends = ends.str.split("/").list.tail(depth).list.join("/")
            for lookup, cut in ((self.paths, False), (self.stems, False), (self.paths, True)):
                rows, ends = rows[unknown[rows]], ends.filter(unknown[rows])
                found, ids = lookup.find((_stems(ends) if cut else ends).hash(self.seed).to_numpy())
                hashes[rows[found]], unknown[rows[found]] = ids, False
        return hashes


def _as_paths(ids: pl.Series) -> pl.Series:
    paths = ids.str.replace_all("\\", "/", literal=True).str.strip_prefix("./")
    if paths.str.contains_any(["//", "  ", "\t"]).any():
        paths = paths.str.replace_all("/+", "/").str.replace_all(r"\s+", " ")
    return paths.str.strip_prefix("/")


def _stems(paths: pl.Series) -> pl.Series:
    shared = paths.head(1).str.extract(EXTENSION, 0).drop_nulls()
    if len(shared) and paths.str.ends_with(shared[0]).all():  # many times faster than the pattern
        return paths.str.strip_suffix(shared[0])
    return paths.str.replace(EXTENSION, "")
