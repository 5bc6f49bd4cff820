"""What a bootstrap draws from a key: its subjects, or its trials where it names none."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.bootstrap import DRAWS, draw_weights
from scoring.keys import Key
from scoring.tasks import TASKS

Numbers = NDArray[np.int32]
NOBODY = -1  # as an index, it finds the row of ones that ends the weights


@dataclass(frozen=True, eq=False)
class TrialWeights:
    """A trial weighs `times[first] * times[second]`: column 0 as observed, then each draw."""

    times: NDArray[np.uint8]
    first: Numbers
    second: Numbers

    def __getitem__(self, trials: Rows | NDArray[np.bool_]) -> Self:
        return type(self)(self.times, self.first[trials], self.second[trials])


def weigh_trials(key: Key, seed: int, average_by: str | None = None) -> tuple[TrialWeights, str]:
    """Each row of the key's weight in every draw, and what is drawn. No label is read.

    Subjects of dev alone, of test alone and of both are drawn apart, so each set keeps its size.
    """
    first, second, people = subject_numbers(key)
    parts = [part for part in key.index.parts if part.required]
    if average_by:  # whichever frame stands for a video, the weight is that of its first
        groups = key.codes(average_by)
        for part in parts:
            codes, leader = groups.codes[part.rows], np.full(len(groups.values), len(first))
            np.minimum.at(leader, codes, part.rows.astype(np.intp))
            first[part.rows], second[part.rows] = first[leader[codes]], second[leader[codes]]
    nameless = first == NOBODY
    if nameless.any():
        first[nameless] = people + trial_numbers(key, average_by)[nameless]
    strata = np.zeros(max(people, int(first.max()) + 1) + 1, np.uint8)  # the last is NOBODY's
    for part in parts:
        for units in (first, second):
            strata[units[part.rows]] |= 1 if part.set == "dev" else 2
    weights = draw_weights(strata[:-1], seed)
    times = np.ones((len(weights.times) + 1, DRAWS + 1), np.uint8)
    times[:-1, 1:] = weights.times
    bundle = np.append(weights.bundle, np.int32(NOBODY))
    drawn = "subjects" if strata[:people].any() else "trials"
    return TrialWeights(times, bundle[first], bundle[second]), drawn


def subject_numbers(key: Key) -> tuple[Numbers, Numbers, int]:
    """The one or two different people in each row, NOBODY for none, and how many there are."""
    columns = [key.codes(name) for name in TASKS[key.task].subjects if name in key.columns]
    names = sorted({name for column in columns for name in column.values if name})
    numbers = {name: number for number, name in enumerate(names)}
    rows = [
        np.array([numbers.get(name, NOBODY) for name in column.values], np.int32)[column.codes]
        for column in columns
    ] or [np.full(len(key.index.rows), NOBODY, np.int32)]
    first = np.where(rows[0] == NOBODY, rows[-1], rows[0])
    return first, np.where(rows[-1] == first, np.int32(NOBODY), rows[-1]), len(names)


def trial_numbers(key: Key, average_by: str | None) -> Rows:
    """A number for each row of the key, the same where several folds hold one trial."""
    if average_by:
        return key.codes(average_by).codes.astype(np.int32)
    if len({part.fold for part in key.index.parts}) == 1:
        return np.arange(len(key.index.rows), dtype=np.int32)
    ids = pl.struct(pl.col(TASKS[key.task].ids).cast(pl.String))
    first_rows = pl.col("row number").min().over(ids).cast(pl.Int32)
    return (
        key.frame.with_row_index("row number").select(first_rows).collect().to_series().to_numpy()
    )


def repeats(key: Key, set_: str, average_by: str | None) -> float:
    """In how many folds a trial of the set occurs, on average."""
    parts = [part for part in key.index.parts if part.required and part.set == set_]
    if len(parts) < 2:
        return 1
    numbers = trial_numbers(key, average_by)
    each = [np.unique(numbers[part.rows]) for part in parts]
    return sum(map(len, each)) / len(np.unique(np.concatenate(each)))
