"""An entry's scores beside the key's trials: what every measure and analysis starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.keys import Key
from scoring.rates import Classes, Floats
from scoring.settings import ThresholdSettings
from scoring.tasks import TASKS


@dataclass(frozen=True, eq=False)
class Trials:
    """The scores of one fold and set. As read, they follow the trial list's order."""

    key: Key
    fold: str
    set: str
    rows: Rows  # of the key's table
    scores: Floats  # nan for a failure

    def codes(self, name: str) -> tuple[list[str], Rows]:
        """A column's distinct values, and each trial's position among them."""
        coded = self.key.codes(name)
        return coded.values, coded.codes[self.rows]

    def having(self, name: str, values: tuple[str, ...]) -> NDArray[np.bool_]:
        distinct, codes = self.codes(name)
        wanted = np.array([value in values for value in distinct])
        return np.asarray(codes == int(wanted.argmax()) if wanted.sum() == 1 else wanted[codes])

    @cached_property
    def positive(self) -> NDArray[np.bool_]:
        return self.having("label", TASKS[self.key.task].labels[:1])

    def classes(self) -> Classes:
        return Classes.of(self.scores, self.positive)

    def as_measured(self, settings: ThresholdSettings) -> Self:
        """The trials that the protocol counts, averaged, with high scores meaning genuine."""
        trials = self
        if settings.only:
            matching = [self.having(name, values) for name, values in settings.only.items()]
            kept = self.positive | np.logical_and.reduce(matching)
            trials = replace(trials, rows=trials.rows[kept], scores=trials.scores[kept])
        if settings.average_by:
            trials = trials.averaged(settings.average_by)
        return (
            replace(trials, scores=-trials.scores) if settings.genuine_scores == "low" else trials
        )

    def averaged(self, column: str) -> Self:
        """One trial per value of the column: the mean of its scores, or nan if all are."""
        groups = self.codes(column)[1]
        # Summing in order of size makes the mean independent of the order of the rows.
        order = np.argsort(self.scores)
        order = order[np.argsort(groups[order], kind="stable")]
        groups, scores = groups[order], self.scores[order].astype(np.longdouble)
        starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
        # Summing the excess over the lowest keeps equal scores equal, however many there are.
        lowest = scores[starts]
        excess = scores - np.repeat(lowest, np.diff(starts, append=len(scores)))
        scored = ~np.isnan(excess)
        sums = np.add.reduceat(np.where(scored, excess, 0), starts)
        means = lowest + sums / np.add.reduceat(scored.astype(np.intp), starts).clip(min=1)
        return replace(self, rows=self.rows[order[starts]], scores=means.astype(np.float64))
