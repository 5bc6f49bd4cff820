"""What one score file contributes to an entry: its scores, and the trials that they are for."""

from collections import defaultdict
from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from scoring.arrays import Rows
from scoring.hashes import SortedIds, combine
from scoring.index import Part
from scoring.layouts import Layout
from scoring.listed import Listed
from scoring.names import set_named, words
from scoring.placement import Placement, Share, place
from scoring.problems import Refused
from scoring.rates import Floats
from scoring.score_files import ScoreFile
from scoring.wording import EXAMPLES, counted, first_few, set_title

SPARE_ROWS = 100_000  # beyond twice the listed trials, before a file is refused unread
Place = tuple[str | None, str | None]  # a fold and a set, where they are known


@dataclass
class Reading:
    file: ScoreFile
    scores: Floats  # one column for each score
    stretches: list[slice | Rows]  # the rows' lines; a slice where none is skipped
    shares: list[Share] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    muddled: bool = False  # it is not clear what the file was meant to hold

    @cached_property
    def lines(self) -> Rows:
        """Spelled out only to report a fault, since they take memory."""
        return np.concatenate(
            [np.r_[lines] if isinstance(lines, slice) else lines for lines in self.stretches]
        )


class Reader:
    def __init__(self, listed: Listed, needed: Collection[Part], allow_nan: bool) -> None:
        self.listed, self.needed, self.allow_nan = listed, needed, allow_nan
        self.parts = listed.index.parts
        self.folds = list(dict.fromkeys(part.fold for part in self.parts))
        self.rows_left = self.most_rows = 2 * len(listed.index.rows) + SPARE_ROWS

    def read(self, layout: Layout, named: Place) -> Reading | Refused:
        try:
            reading = self._read(layout, named)
            if reading.file.has("unknown") and not layout.loosely:
                self.rows_left += len(reading.scores)
                del reading
                reading = self._read(replace(layout, loosely=True), named)
        except Refused as refusal:
            return refusal
        return reading

    def _read(self, layout: Layout, named: Place) -> Reading:
        file = ScoreFile(layout, self.listed, self.allow_nan)
        stated = [str(at) for at in (layout.fold, layout.set) if at is not None]
        # Memory that is never written to costs nothing.
        ids, stretches = np.empty(self.most_rows, np.uint64), list[slice | Rows]()
        scores, labels, count = np.empty((self.most_rows, len(layout.scores))), [], 0
        for batch in file.batches():
            self.rows_left -= len(batch.lines)
            rows = slice(count, count := count + len(batch.lines))
            if self.rows_left < 0 or count > self.most_rows:
                raise Refused(
                    f"With {layout.name}, the entry has far more lines than the "
                    f"{len(self.listed.index.rows):,} trials on the list. Give each one score."
                )
            ids[rows] = combine(batch.ids) if batch.ids else 0
            scores[rows] = batch.scores
            stretches.append(_stretch(batch.lines))
            labels += [batch.cells.select(stated)] if stated else []
        if not count:
            raise Refused(f"{layout.name} holds no scores.")
        for array in (ids, scores):
            array.resize((count, *array.shape[1:]), refcheck=False)
        reading = Reading(file, scores, stretches)
        if not layout.ids:
            self._place_bare(reading, named)
        elif not stated:
            self._place(reading, SortedIds(ids), None, named)
        else:
            for place_, own in self._groups(layout, pl.concat(labels), named).items():
                self._place(reading, SortedIds(ids[own]), own, place_)
        return reading

    def _groups(self, layout: Layout, labels: pl.DataFrame, named: Place) -> dict[Place, Rows]:
        """The rows of each fold and set, by the file's own fold and set columns."""
        groups = labels.fill_null("").with_row_index().group_by(labels.columns).agg("index")
        if groups.height > 10 * len(self.parts) + 10:
            raise Refused(f"{layout.name} names folds or sets that are not on the trial list.")
        folds = {tuple(words(fold)): fold for fold in self.folds}
        found: dict[Place, list[Rows]] = defaultdict(list)
        for cells, rows in zip(groups.drop("index").rows(named=True), groups["index"], strict=True):
            fold, set_ = cells.get(str(layout.fold), ""), cells.get(str(layout.set), "")
            fold = fold if fold in self.folds else folds.get(tuple(words(fold)), "")
            found[fold or named[0], set_named(words(set_)) or named[1]].append(rows.to_numpy())
        return {place_: np.sort(np.concatenate(found[place_])) for place_ in sorted(found, key=str)}

    def _parts(self, named: Place) -> list[Part]:
        fold, set_ = named
        parts = [part for part in self.parts if fold in (None, part.fold)]
        return [part for part in parts if part.set == set_] or parts

    def _place(self, reading: Reading, ids: SortedIds, rows: Rows | None, named: Place) -> None:
        parts = self._parts(named)
        placed = place(ids, parts, self.needed)
        if not placed.clean and len(parts) < len(self.parts) and rows is None:
            placed = self._despite_name(ids, parts, named) or placed
        reading.shares += (
            share if rows is None else replace(share, rows=rows[share.rows])
            for share in placed.shares
        )
        if not placed.clean:
            lines = reading.lines if rows is None else reading.lines[rows]
            self._report(reading, placed, lines, named)

    def _report(self, reading: Reading, placed: Placement, lines: Rows, named: Place) -> None:
        parts = self._parts(named)
        name, unknown = reading.file.layout.name, placed.unknown
        if len(unknown) and (others := [part for part in self.parts if part not in parts]):
            holders = {part: part.holds(placed.unknown_ids) for part in others}
            foreign = np.logical_or.reduce(list(holders.values()))
            if count := int(foreign.sum()):
                owner = max(others, key=lambda part: holders[part].sum() - 1e-9 * len(part))
                first = np.sort(lines[unknown[foreign]])[:EXAMPLES].tolist()
                text = reading.file.quoted(first)
                reading.problems.append(
                    f"{name} should hold {_title(named)}, but has {counted(count, 'id')} "
                    f"from elsewhere, such as {set_title(owner.fold, owner.set)}: "
                    f"{first_few((f'line {n} ({text[n]})' for n in first), count)}. "
                    "Are the files swapped? Name each for what it holds."
                )
                reading.muddled |= 2 * count > len(lines)
                unknown = unknown[~foreign]
        if placed.unclear:
            reading.muddled |= len(placed.shares) == 1
            reading.problems.append(
                f"{name} has ids that stand in several folds or sets, and it is not clear which "
                "score is for which. Give one file for each, named like Dev_scores_1.txt; or add "
                "columns headed fold and set; or write them whole, one after another, in the "
                "order of the trial list."
            )
        reading.file.note("unknown", lines[unknown])
        reading.file.note("repeated", lines[placed.repeated])

    def _despite_name(self, ids: SortedIds, parts: list[Part], named: Place) -> Placement | None:
        """The placement of a file that holds all that its name says, and other trials too."""
        for wider in dict.fromkeys([(named[0], None), (None, named[1]), (None, None)]):
            if wider == named:
                continue
            placed = place(deepcopy(ids), self._parts(wider), self.needed)
            whole = {s.part for s in placed.shares if len(s.rows) == len(s.part)}
            if placed.clean and whole.issuperset(part for part in parts if part in self.needed):
                return placed
        return None

    def _place_bare(self, reading: Reading, named: Place) -> None:
        offered = [part for part in self._parts(named) if part.set != "train"]
        sets = {part.set for part in self.needed}
        wanted = [part for part in offered if part.set in sets]
        for parts in (wanted, offered):
            if sum(map(len, parts)) == len(reading.scores):
                listed = np.sort(np.concatenate([part.rows for part in parts]))
                reading.shares += (
                    Share(part, np.arange(len(part)), listed.searchsorted(part.rows))
                    for part in parts
                )
                return
        reading.muddled = True
        reading.problems.append(
            f"{reading.file.layout.name} has {counted(len(reading.scores), 'score')} and no ids, "
            f"but {_title(named)} has {counted(sum(map(len, wanted)), 'trial')}. Give one score "
            "for each line of the trial list, and name the file for its set and fold."
        )


def _stretch(lines: Rows) -> slice | Rows:
    return slice(int(lines[0]), int(lines[-1]) + 1) if (np.diff(lines) == 1).all() else lines


def _title(named: Place) -> str:
    fold, set_ = named
    return set_title(fold or "", set_) if set_ else f"fold {fold}" if fold else "the trial list"
