"""The rows of one score file: hashed ids and numbers, with what is wrong noted by line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from scoring.arrays import Rows
from scoring.documents import LINE
from scoring.grids import Numeric
from scoring.hashes import Hashes
from scoring.layouts import Layout
from scoring.listed import Listed
from scoring.numbers import Numbers, is_number
from scoring.rates import Floats
from scoring.wording import EXAMPLES, counted, first_few, shown

# Per kind of fault: what it is called, and how to mend it.
FAULTS = {
    "long": ("line", " with too many cells", "Give every line the same columns."),
    "unreadable": ("score", " that cannot be read", "Write a number such as 0.25 or -1e-3."),
    "empty": ("line", " without a score", "Give every trial a score."),
    "infinite": ("infinite score", "", "Clip the scores to a finite range."),
    "nan": ("score", " of nan", "This protocol takes no failures: give every trial a number."),
    "unknown": ("unknown id", "", "Use the names of the trial list, and leave other lines out."),
    "repeated": ("repeated id", "", "Give each trial one score."),
}


@dataclass(frozen=True)
class Batch:
    ids: list[Hashes]  # one array for each id column
    scores: Floats  # one column for each score
    lines: Rows
    cells: pl.DataFrame


class ScoreFile:
    def __init__(self, layout: Layout, listed: Listed, allow_nan: bool) -> None:
        self.layout, self.listed, self.allow_nan = layout, listed, allow_nan
        self._faults: dict[str, list[Rows]] = defaultdict(list)

    def batches(self) -> Iterator[Batch]:
        layout = self.layout
        numbers = Numbers(layout.name, layout.grid.separator)
        # The text of plain numbers matters only until a decimal point has been seen.
        for cells in self._rows(lambda: layout.scores if numbers.point else ()):
            lines = cells[LINE].to_numpy()
            surplus = cells[str(layout.width)]
            if surplus.null_count() < cells.height:
                self.note("long", lines[surplus.is_not_null().to_numpy()])
            scores = [self._scores(numbers, cells[str(at)], cells[LINE]) for at in layout.scores]
            ids = [
                self.listed.hashes(cells[str(at)], column, layout.loosely)
                for column, at in enumerate(layout.ids)
            ]
            yield Batch(ids, np.stack(scores, axis=1), lines, cells)
        numbers.finish()

    def _rows(self, numeric: Numeric = tuple) -> Iterator[pl.DataFrame]:
        layout, score = self.layout, self.layout.scores[0]
        if layout.header and is_number(layout.header[score]):
            numeric = tuple  # or the header could not be told from a row
        for cells in layout.grid.batches(layout.start, layout.width, layout.stretch, numeric):
            # Files that were joined end to end repeat the header.
            if layout.header and cells[str(score)].dtype == pl.String:
                again, id_ = cells[str(score)].eq_missing(layout.header[score]), layout.ids[0]
                if again.any():
                    cells = cells.filter(~(again & cells[str(id_)].eq_missing(layout.header[id_])))
            if cells.height:
                yield cells

    def _scores(self, numbers: Numbers, cells: pl.Series, lines: pl.Series) -> Floats:
        values, unreadable = numbers.read(cells, lines)
        if not np.isfinite(values).all():
            at = lines.to_numpy()
            empty = cells.is_null().to_numpy()
            failed = np.isnan(values)
            failed[unreadable] = False
            self.note("empty", at[empty])
            self.note("unreadable", at[np.isnan(values) & ~failed & ~empty])
            self.note("infinite", at[np.isinf(values)])
            if not self.allow_nan:
                self.note("nan", at[failed])
        return values

    def note(self, fault: str, lines: Rows) -> None:
        if len(lines):
            self._faults[fault].append(lines)

    def has(self, fault: str) -> bool:
        return fault in self._faults

    def problems(self, ignored: Rows | None = None) -> list[str]:
        """One message for each kind of fault. The `ignored` lines hold scores that do not count."""
        faults = {
            fault: np.sort(np.concatenate(self._faults[fault]))
            for fault in FAULTS
            if fault in self._faults
        }
        for fault, lines in faults.items():
            differs = lines[1:] != lines[:-1]
            lines = lines[np.append(True, differs)]
            faults[fault] = lines if ignored is None else lines[~np.isin(lines, ignored)]
        text = self.quoted([line for lines in faults.values() for line in lines[:EXAMPLES]])
        problems = []
        for fault, lines in faults.items():
            noun, rest, fix = FAULTS[fault]
            if fault == "empty" and self.allow_nan:
                fix = "Give every trial a score, or nan if the system failed on it."
            if len(lines):
                examples = first_few((f"line {n} ({text[n]})" for n in lines), len(lines))
                problems.append(
                    f"{self.layout.name} has {counted(len(lines), noun)}{rest}: {examples}. {fix}"
                )
        return problems

    def quoted(self, lines: list[int]) -> dict[int, str]:
        """What some lines say. They are read again, since keeping every id would take memory."""
        text: dict[int, str] = {}
        for cells in self._rows() if lines else ():
            for *row, line in cells.filter(pl.col(LINE).is_in(list(map(int, lines)))).iter_rows():
                text.setdefault(line, shown(" ".join(filter(None, row)), 240))
            if cells[LINE][-1] > max(lines):
                break
        return text
