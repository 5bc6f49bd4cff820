"""The references and the probes of each fold and set, as teams have them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.hashes import Hashes
from scoring.keys import Key
from scoring.listed import Listed
from scoring.summaries import natural
from scoring.wording import set_title


@dataclass(frozen=True, eq=False)
class Side:
    """The references, or the probes, in the trial list's order. Dropped ones keep their places."""

    rows: Rows  # in the key
    hashes: Hashes
    counts: NDArray[np.bool_]  # it is not dropped

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _places(self) -> tuple[Hashes, Rows]:
        order = np.argsort(self.hashes)
        return self.hashes[order], order

    def find(self, hashes: Hashes) -> Rows:
        """The place of each id, or -1."""
        ordered, order = self._places
        at = ordered.searchsorted(hashes).clip(max=len(ordered) - 1)
        return np.where(ordered[at] == hashes, order[at], -1)


@dataclass(frozen=True, eq=False)
class Roster:
    fold: str
    set: str
    references: Side
    probes: Side

    @property
    def title(self) -> str:
        return set_title(self.fold, self.set)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.probes), len(self.references)


class Rosters(Listed):
    """The trial list, where a trial is any reference with any probe of its set."""

    def __init__(self, key: Key) -> None:
        super().__init__(key)
        self.columns = ["reference", "probe"]
        roles = key.codes("role")
        in_gallery = roles.codes == roles.values.index("gallery")
        hashes, counts = np.zeros(len(in_gallery), np.uint64), np.zeros(len(in_gallery), bool)
        members: dict[tuple[str, str], list[Rows]] = {}
        for part in self.index.parts:
            hashes[part.rows[part.places]], counts[part.rows] = part.hashes, part.required
            members.setdefault((part.fold, part.set), []).append(part.rows)
        self.all = []
        for fold, set_ in sorted(members, key=lambda place: (natural(place[0]), place[1])):
            rows = np.sort(np.concatenate(members[fold, set_]))
            if counts[rows].any():
                sides = rows[in_gallery[rows]], rows[~in_gallery[rows]]
                self.all.append(Roster(fold, set_, *(Side(r, hashes[r], counts[r]) for r in sides)))

    def hashes(self, cells: pl.Series, column: int, loosely: bool) -> Hashes:
        return super().hashes(cells, 0, loosely)

    def holds(self, columns: Sequence[Hashes]) -> NDArray[np.bool_]:
        held = np.zeros(len(columns[0]), bool)
        for roster in self.all:
            held |= (roster.references.find(columns[0]) >= 0) & (
                roster.probes.find(columns[1]) >= 0
            )
        return held

    def named(self, fold: str | None, set_: str | None) -> list[Roster]:
        """Those that a file's name allows."""
        rosters = [roster for roster in self.all if fold in (None, roster.fold)]
        return [roster for roster in rosters if roster.set == set_] or rosters
