"""Thresholds and error rates of two classes of scores.

A trial is accepted when its score is at least the threshold. A failure (nan) is rejected at every
threshold, and stays in its denominator.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import kept, places_among
from scoring.measures import as_written

Floats = NDArray[np.float64]


class Ranked:
    """The scores of one class in rising order, failures apart."""

    def __init__(self, scores: Floats, among: NDArray[np.bool_] | None = None) -> None:
        ordered = scores.copy() if among is None else kept(scores, among)
        ordered.sort()
        self.scores = ordered[: ordered.searchsorted(np.nan)]
        self.total = len(ordered)
        self.failures = self.total - len(self.scores)

    @classmethod
    def of_sorted(cls, scores: Floats, total: int) -> Self:
        """Scores that rise already, taken without a copy. The rest of `total` are failures."""
        ranked = cls(np.zeros(0))
        ranked.scores, ranked.total, ranked.failures = scores, total, total - len(scores)
        return ranked

    def rejected(self, threshold: float) -> int:
        return self.failures + int(self.scores.searchsorted(threshold))

    def accepted(self, threshold: float) -> int:
        return self.total - self.rejected(threshold)

    def accepted_share(self, threshold: float) -> Fraction:
        return Fraction(self.accepted(threshold), self.total)


@dataclass(frozen=True)
class Classes:
    negatives: Ranked
    positives: Ranked

    @classmethod
    def of(cls, scores: Floats, positive: NDArray[np.bool_]) -> Self:
        return cls(Ranked(scores, ~positive), Ranked(scores, positive))

    @property
    def both_scored(self) -> bool:
        return bool(len(self.negatives.scores) and len(self.positives.scores))

    def far(self, threshold: float) -> Fraction:
        return self.negatives.accepted_share(threshold)

    def frr(self, threshold: float) -> Fraction:
        return 1 - self.positives.accepted_share(threshold)

    def hter(self, threshold: float) -> Fraction:
        return (self.far(threshold) + self.frr(threshold)) / 2

    def lowest_accepted(self, threshold: float) -> float:
        """The lowest score that passes; infinity when none does."""
        passing = (c.scores[c.scores.searchsorted(threshold) :] for c in self._classes)
        return min((float(scores[0]) for scores in passing if len(scores)), default=math.inf)

    def highest_rejected(self, threshold: float) -> float:
        failing = (c.scores[: c.scores.searchsorted(threshold)] for c in self._classes)
        return max((float(scores[-1]) for scores in failing if len(scores)), default=-math.inf)

    def candidate(self, threshold: float) -> float:
        """The candidate threshold that accepts the same trials as the given one.

        The candidates are the lowest score, each midpoint between two neighbouring scores, and
        the next float above the highest score.
        """
        low, high = self.highest_rejected(threshold), self.lowest_accepted(threshold)
        if low == -math.inf:
            return high
        if high == math.inf:
            return _above(low)
        middle = (low + high) / 2 if math.isfinite(low + high) else low / 2 + high / 2
        return middle if middle > low else high

    @property
    def _classes(self) -> tuple[Ranked, Ranked]:
        return self.negatives, self.positives

    @cached_property
    def negatives_below(self) -> NDArray[np.intp]:
        """For each scored positive, how many scored negatives are lower."""
        return places_among(self.negatives.scores, self.positives.scores)

    @cached_property
    def wins(self) -> Fraction:
        """In how many pairs of scored trials the positive is the higher. A tie counts half."""
        negatives, positives = self.negatives.scores, self.positives.scores
        below = self.negatives_below
        if not len(negatives):
            return Fraction(0)
        tied = np.flatnonzero(negatives.take(below, mode="clip") == positives)
        ties = negatives.searchsorted(positives[tied], side="right") - below[tied]
        return int(below.sum()) + Fraction(int(ties.sum()), 2)


def _above(score: float) -> float:
    return math.nextafter(score, math.inf)


def eer_threshold(classes: Classes) -> float:
    """The candidate with the least |FAR − FRR|: the float that bob.measure returns."""
    negatives, positives = classes.negatives, classes.positives

    def gap(threshold: float) -> int:
        """FAR − FRR in units of 1/NP. It falls as the threshold rises."""
        false_accepts, false_rejects = negatives.accepted(threshold), positives.rejected(threshold)
        return false_accepts * positives.total - false_rejects * negatives.total

    def first_to_close_gap(scores: Floats) -> float:
        at = bisect_left(scores, True, key=lambda score: gap(_above(score)) <= 0)
        return float(scores[at]) if at < len(scores) else math.inf

    crossing = min(first_to_close_gap(negatives.scores), first_to_close_gap(positives.scores))
    lower, higher = classes.candidate(crossing), classes.candidate(_above(crossing))
    if classes.lowest_accepted(higher) == math.inf:
        return lower
    gaps: tuple[float, float] = abs(gap(lower)), abs(gap(higher))
    if gaps[0] == gaps[1]:
        gaps = _stepwise_gap(classes, lower), _stepwise_gap(classes, higher)
    if gaps[0] == gaps[1]:
        return lower if crossing == min(negatives.scores[-1], positives.scores[-1]) else higher
    return lower if gaps[0] < gaps[1] else higher


def _stepwise_gap(classes: Classes, threshold: float) -> float:
    """|FAR − FRR| with the rounding of bob.measure's running sums, which settles exact ties."""

    def running_sum(start: float, step: float, times: int) -> float:
        for done in range(0, times, 1 << 20):
            steps = np.full(min(times - done, 1 << 20) + 1, step)
            steps[0] = start
            start = float(np.cumsum(steps, out=steps)[-1])
        return start

    negatives, positives = classes.negatives, classes.positives
    far = running_sum(1, -1 / negatives.total, negatives.rejected(threshold))
    frr = running_sum(0, 1 / positives.total, positives.rejected(threshold))
    return abs(far - frr)


def far_threshold(classes: Classes, far: float) -> float:
    """The lowest candidate whose FAR is at most `far`."""
    scores = classes.negatives.scores
    allowed = math.floor(as_written(far) * classes.negatives.total)
    return classes.candidate(_above(scores[-allowed - 1]) if allowed < len(scores) else -math.inf)


def frr_threshold(classes: Classes, frr: float) -> float:
    """The highest candidate whose FRR is at most `frr`; the lowest if failures exceed that."""
    positives = classes.positives
    allowed = math.floor(as_written(frr) * positives.total) - positives.failures
    if allowed < 0:
        return classes.candidate(-math.inf)
    scores = positives.scores
    return classes.candidate(scores[allowed] if allowed < len(scores) else math.inf)


def min_cost_threshold(classes: Classes, far_weight: Fraction, frr_weight: Fraction) -> float:
    """The highest candidate with the least weighted sum of FAR and FRR, by exact counts."""
    negatives, positives = classes.negatives, classes.positives
    ratio = (far_weight / negatives.total) / (frr_weight / positives.total)
    # The least cost lies just below a positive, or above every score.
    false_accepts = np.append(len(negatives.scores) - classes.negatives_below, 0)
    rough = false_accepts * float(ratio / (1 + ratio))
    rough += np.arange(len(rough)) * float(1 / (1 + ratio))
    near = np.flatnonzero(rough <= rough.min() * (1 + 1e-12))[::-1]
    exact = false_accepts[near].astype(object) * ratio.numerator
    best = near[np.argmin(exact + near.astype(object) * ratio.denominator)]
    return classes.candidate(
        float(positives.scores[best]) if best < len(positives.scores) else math.inf
    )


def min_dcf(classes: Classes, prior: float, miss_cost: float, false_accept_cost: float) -> Fraction:
    """The least detection cost, relative to the better of accepting all and rejecting all."""
    frr_weight = as_written(miss_cost) * as_written(prior)
    far_weight = as_written(false_accept_cost) * (1 - as_written(prior))
    threshold = min_cost_threshold(classes, far_weight, frr_weight)
    cost = far_weight * classes.far(threshold) + frr_weight * classes.frr(threshold)
    return cost / min(far_weight, frr_weight)


def auc(classes: Classes) -> Fraction:
    """The chance that a positive outscores a negative. A tie counts half; failures rank last."""
    negatives, positives = classes.negatives, classes.positives
    over_failures = negatives.failures * (len(positives.scores) + Fraction(positives.failures, 2))
    return (classes.wins + over_failures) / (negatives.total * positives.total)
