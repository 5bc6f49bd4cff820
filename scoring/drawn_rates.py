"""The thresholds and rates of `scoring.rates`, in every bootstrap draw at once.

An array over the draws starts with the observed value. Scores are sorted once, and weighted counts
are kept at up to 3√n checkpoints, so a count at any threshold costs a short walk from the last.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scoring import rates
from scoring.arrays import Rows
from scoring.bootstrap import MAX_WEIGHT
from scoring.curves import landmarks
from scoring.draw_units import NOBODY, TrialWeights
from scoring.measures import as_written
from scoring.rates import Classes, Floats, Ranked

Counts = NDArray[np.int64]
CHUNK = 256  # rows of weights at a time: they fit the cache, and their sum fits 16 bits
AUC_SPACING = 0.02  # in normal deviates


class DrawnClass:
    """The scores of one class, and their weights. A draw that leaves it empty takes it whole."""

    def __init__(self, scores: Floats, weights: TrialWeights) -> None:
        order = np.argsort(scores)
        self.observed = Ranked(scores[order])
        self.scores = self.observed.scores
        weights = weights[order]
        self._paired = bool((weights.second != NOBODY).any())
        used = np.zeros(len(weights.times), np.bool_)
        used[weights.first] = used[weights.second] = True
        renumbered = (used.cumsum() - 1).astype(np.int32)
        self._first, self._second = renumbered[weights.first], renumbered[weights.second]
        self._times = weights.times[used]
        # Among many subjects a checkpoint costs more, and a longer walk pays.
        self.step = _step(len(self.scores)) * (1 if self._paired else 1 + len(self._times) // 1000)
        edges = np.r_[0 : len(self.scores) or 1 : self.step, len(self.scores), len(scores)]
        table = self._below(edges)
        self._times[:, table[-1] == 0] = 1
        table[:, table[-1] == 0] = edges[:, None]
        self._checkpoints, self.scored = table[:-2], table[-2]
        self.total: Counts = table[-1]
        self.failures: Counts = self.total - self.scored
        self.draws = np.arange(len(self.total))
        self._by_draw = np.ascontiguousarray(self._times.T)

    def _below(self, edges: Rows) -> Counts:
        """Edges × draws: the weight of the lowest so many trials. The edges rise."""
        spans = list(pairwise([0, *edges.tolist()]))
        sums = np.zeros((len(spans), self._times.shape[1]), np.int64)
        if self._paired:
            for row, (start, stop) in zip(sums, spans, strict=True):
                for at in range(start, stop, CHUNK):
                    trials = slice(at, min(at + CHUNK, stop))
                    both = self._times.take(self._first[trials], axis=0)
                    both *= self._times.take(self._second[trials], axis=0)
                    row += both.sum(axis=0, dtype=np.uint16)
        else:
            # Single floats multiply twice as fast, and hold whole numbers exactly up to 2²⁴.
            small = np.diff(edges, prepend=0).max() * MAX_WEIGHT < 2**24
            times = self._times.astype(np.float32 if small else np.float64)
            for at in range(0, len(spans), CHUNK):
                units = (self._first[start:stop] for start, stop in spans[at : at + CHUNK])
                counts = np.array(
                    [np.bincount(u, minlength=len(times)) for u in units], times.dtype
                )
                sums[at : at + CHUNK] = counts @ times
        return sums.cumsum(axis=0, out=sums)

    def weights(self, draws: Rows, places: Rows) -> NDArray[np.uint8]:
        """Draws × places: the weights of the trials at those places in the order of scores."""
        rows = draws[:, None] * len(self._times)
        weights = self._by_draw.take(rows + self._first.take(places, mode="clip"))
        if self._paired:
            weights *= self._by_draw.take(rows + self._second.take(places, mode="clip"))
        return np.asarray(weights)

    def _walk(self, checkpoints: Rows) -> NDArray[np.uint8]:
        """The weights from each draw's checkpoint up to its next."""
        return self.weights(self.draws, checkpoints[:, None] * self.step + np.arange(self.step))

    def rejected(self, thresholds: Floats) -> Counts:
        places = self.scores.searchsorted(thresholds)
        last = np.minimum(places // self.step, len(self._checkpoints) - 1)
        passed = np.arange(self.step) < (places - last * self.step)[:, None]
        walked = (self._walk(last) * passed).sum(axis=1, dtype=np.int32)
        return np.asarray(self.failures + self._checkpoints[last, self.draws] + walked)

    def accepted(self, thresholds: Floats) -> Counts:
        return self.total - self.rejected(thresholds)

    def rejected_at_each(self, thresholds: Floats) -> Counts:
        """Thresholds × draws, for rising thresholds that all draws share."""
        return self.failures + self._below(self.scores.searchsorted(thresholds))

    def score_at(self, rank: Counts) -> Floats:
        """Each draw's score of that rank, from 0, failures first; infinite beyond the scores."""
        rank = rank - self.failures
        last = ((self._checkpoints <= rank).sum(axis=0) - 1).clip(min=0)
        left = rank - self._checkpoints[last, self.draws]
        walked = (self._walk(last).cumsum(axis=1, dtype=np.int32) <= left[:, None]).sum(axis=1)
        scores = self.scores if len(self.scores) else np.zeros(1)
        found = scores.take(last * self.step + walked, mode="clip")
        return np.select([rank < 0, rank >= self.scored], [-np.inf, np.inf], found)


@dataclass(frozen=True)
class DrawnClasses:
    negatives: DrawnClass
    positives: DrawnClass

    @cached_property
    def scores(self) -> Floats:
        return np.sort(np.concatenate([self.negatives.scores, self.positives.scores]))

    def neighbours(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """The highest score that each draw rejects, and the lowest that it accepts."""
        ranks = [(c, c.rejected(thresholds)) for c in (self.negatives, self.positives)]
        return (
            np.maximum.reduce([c.score_at(rank - 1) for c, rank in ranks]),
            np.minimum.reduce([c.score_at(rank) for c, rank in ranks]),
        )

    def candidate(self, thresholds: Floats, lowest_accepted: bool = False) -> Floats:
        """Where each draw places the threshold that accepts the same trials as the given one."""
        low, high = self.neighbours(thresholds)
        with np.errstate(over="ignore", invalid="ignore"):
            middle = np.where(np.isfinite(low + high), (low + high) / 2, low / 2 + high / 2)
        placed = high if lowest_accepted else np.where(middle > low, middle, high)
        return np.where(high == np.inf, _above(low), placed)


def _step(trials: int) -> int:
    return max(8, math.isqrt(trials) // 3)


def _above(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.nextafter(scores, np.inf)


# Each of these gives a threshold that accepts the right trials; `candidate` then places it.


def eer_thresholds(classes: DrawnClasses) -> Floats:
    negatives, positives, scores = classes.negatives, classes.positives, classes.scores

    def gap(thresholds: Floats) -> Counts:
        false_accepts = negatives.accepted(thresholds)
        return false_accepts * positives.total - positives.rejected(thresholds) * negatives.total

    low, high = np.zeros_like(negatives.draws), np.full_like(negatives.draws, len(scores) - 1)
    while (low < high).any():
        middle = (low + high) // 2
        closed = gap(_above(scores[middle])) <= 0
        low, high = np.where(closed, low, middle + 1), np.where(closed, middle, high)
    lower = classes.neighbours(scores[high])[1]
    higher = _above(lower)
    gaps = np.abs([gap(lower), gap(higher)])
    rise = gaps[1] < gaps[0]
    if len(tied := np.flatnonzero(gaps[0] == gaps[1])):
        rounded = [_stepwise_gaps(classes, thresholds, tied) for thresholds in (lower, higher)]
        last = np.minimum(*(c.score_at(c.total - 1) for c in (negatives, positives)))
        rise[tied] = np.where(
            rounded[0] == rounded[1], (lower != last)[tied], rounded[1] < rounded[0]
        )
    return np.where(rise & (classes.neighbours(higher)[1] < np.inf), higher, lower)


def _stepwise_gaps(classes: DrawnClasses, thresholds: Floats, draws: Rows) -> Floats:
    """|FAR − FRR| with the rounding of bob.measure's running sums, which settles exact ties."""

    def running_sums(drawn: DrawnClass, start: int, sign: int) -> Floats:
        totals, times = drawn.total[draws], drawn.rejected(thresholds)[draws]
        sums = np.empty(len(draws))
        for total in np.unique(totals):
            alike = totals == total
            steps = np.full(times[alike].max() + 1, sign / total)
            steps[0] = start
            sums[alike] = steps.cumsum()[times[alike]]
        return sums

    return np.abs(running_sums(classes.negatives, 1, -1) - running_sums(classes.positives, 0, 1))


def far_thresholds(negatives: DrawnClass, far: float) -> Floats:
    return _above(negatives.score_at(negatives.total - _allowed(far, negatives) - 1))


def frr_thresholds(positives: DrawnClass, frr: float) -> Floats:
    return positives.score_at(_allowed(frr, positives))


def _allowed(rate: float, drawn: DrawnClass) -> Counts:
    exact = as_written(rate)
    return np.array([n * exact.numerator // exact.denominator for n in drawn.total.tolist()])


def min_cost_thresholds(classes: DrawnClasses, far_weight: float, frr_weight: float) -> Floats:
    """The highest with the least cost: the best of a grid, then the gaps that may beat it."""
    negatives, positives = classes.negatives, classes.positives
    grid = np.append(np.unique(classes.scores[:: _step(len(classes.scores))]), np.inf)
    accept_price = float(far_weight) * positives.total
    reject_price = float(frr_weight) * negatives.total
    accepting = (negatives.total - negatives.rejected_at_each(grid)) * accept_price
    rejecting = positives.rejected_at_each(grid) * reject_price
    costs = accepting + rejecting
    least, best = costs.min(axis=0), grid[::-1][costs[::-1].argmin(axis=0)]

    def weight_from(drawn: DrawnClass, draws: Rows, starts: Floats, end: float) -> Counts:
        """Draws × starts: the weight of the scores from each start to below the end."""
        places, stop = drawn.scores.searchsorted(starts), int(drawn.scores.searchsorted(end))
        weights = drawn.weights(draws, np.arange(stop, places.min() - 1, -1))
        weights[:, 0] = 0
        return weights.cumsum(axis=1, dtype=np.int64)[:, stop - places]

    for at, (start, end) in enumerate(pairwise(grid)):
        draws = np.flatnonzero(accepting[at + 1] + rejecting[at] <= least)
        inside = slice(*positives.scores.searchsorted([_above(start), end]))
        falling = positives.scores[inside][::-1]
        if not len(draws) or not len(falling):
            continue
        finer = weight_from(negatives, draws, falling, end) * accept_price[draws, None]
        finer -= weight_from(positives, draws, falling, end) * reject_price[draws, None]
        cost, found = costs[at + 1, draws] + finer.min(axis=1), falling[finer.argmin(axis=1)]
        cheaper, as_cheap, higher = cost < least[draws], cost == least[draws], found > best[draws]
        better = cheaper | (as_cheap & higher)
        least[draws[better]], best[draws[better]] = cost[better], found[better]
    return np.asarray(best)


def aucs(classes: DrawnClasses) -> Floats:
    """Exact for up to 125 positives. Among more, close ones are binned, and the bias removed."""
    negatives, positives = classes.negatives, classes.positives
    scores = landmarks(positives.observed, AUC_SPACING)
    cuts = np.r_[-np.inf, np.union1d(scores, _above(scores)), np.inf]
    below, held = (
        np.pad(c.rejected_at_each(cuts), ((1, 0), (0, 0))) / c.total for c in (negatives, positives)
    )
    binned: Floats = (np.diff(held, axis=0) * (below[:-1] + below[1:]) / 2).sum(axis=0)
    exact = float(rates.auc(Classes(negatives.observed, positives.observed)))
    return (binned + (exact - float(binned[0]))).clip(0, 1)
