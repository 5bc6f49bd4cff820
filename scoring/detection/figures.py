"""The measures of detection, each declared once as a function of a curve's points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from scoring.detection.settings import DetectionSettings
from scoring.measures import GROUPS, Measure, marked
from scoring.rates import Floats

Counts = NDArray[np.integer[Any]]
WHOLE = 10**9  # an overlap of 100%. Whole numbers add up alike in any order.
AP_STEPS = 10**12  # AP is rounded, so that float noise splits no tie


@dataclass(frozen=True, eq=False)
class Points:
    """Totals as the threshold falls, from no detection to all of them."""

    faces: int
    hits: Counts
    false: Counts
    overlap: Counts  # of all pairs together, in WHOLEs
    grid: Counts  # the point at each of WIDER FACE's thresholds

    @property
    def missed(self) -> int:
        return self.faces - int(self.hits[-1])


@dataclass(frozen=True)
class Figure:
    heading: str
    unit: Literal["%", ""]
    better: Literal["low", "high"]
    of: Callable[[Points], Fraction]  # for points with at least one face
    subset: str = ""
    at_own_threshold: bool = False

    def measure(self, set_: str, name: str) -> Measure:
        heading = marked(self.heading, set_) if self.at_own_threshold else self.heading
        kind, needs = Measure if self.unit else Count, frozenset({set_})
        return kind(f"{set_}_{name}", heading, GROUPS[set_], self.unit, self.better, needs, 1)


class Count(Measure):
    """Whole, unless it is a mean over folds or the end of an interval."""

    def format(self, value: Fraction | float) -> str:
        return super().format(value).removesuffix(".0")


def figures(settings: DetectionSettings, subsets: list[str]) -> dict[str, Figure]:
    """By name, without the set."""
    return {
        "detection_rate": Figure(
            "Detection rate", "%", "high", lambda p: Fraction(int(p.hits[-1]), p.faces)
        ),
        "false_positives": Figure("False positives", "", "low", _false),
        "false_negatives": Figure("False negatives", "", "low", lambda p: Fraction(p.missed)),
        "false_detections": Figure("False detections", "", "low", lambda p: _false(p) + p.missed),
        **dict(_operating_points(settings)),
        **dict(_average_precisions(settings, subsets)),
    }


def _operating_points(settings: DetectionSettings) -> Iterator[tuple[str, Figure]]:
    kinds = [("tpr", "TPR", _tpr), ("continuous_tpr", "Continuous TPR", _continuous_tpr)]
    for name, heading, rate in kinds[: 2 if settings.matching == "fddb" else 1]:
        for most in settings.false_positives:
            at = partial(rate, most)
            yield (
                f"{name}[fp={most}]",
                Figure(f"{heading} at {most:,} FP", "%", "high", at, at_own_threshold=True),
            )


def _average_precisions(
    settings: DetectionSettings, subsets: list[str]
) -> Iterator[tuple[str, Figure]]:
    kinds = [("exact_ap", "Exact AP", _exact_ap), ("ap", "AP", _grid_ap)]
    for name, heading, area in kinds[: 2 if settings.matching == "wider" else 1]:
        yield name, Figure(heading, "%", "high", area)
        for subset in subsets:
            yield f"{name}[{subset}]", Figure(f"{heading} {subset}", "%", "high", area, subset)


def _false(points: Points) -> Fraction:
    return Fraction(int(points.false[-1]))


def _tpr(most: int, points: Points) -> Fraction:
    return Fraction(int(points.hits[points.false <= most].max()), points.faces)


def _continuous_tpr(most: int, points: Points) -> Fraction:
    return Fraction(int(points.overlap[points.false <= most].max()), points.faces * WHOLE)


def _exact_ap(points: Points) -> Fraction:
    return _area(points.hits, points.false, points.faces)


def _grid_ap(points: Points) -> Fraction:
    return _area(points.hits[points.grid], points.false[points.grid], points.faces)


def precision(hits: Counts, false: Counts) -> Floats:
    return np.asarray(hits / np.maximum(hits + false, 1))


def _area(hits: Counts, false: Counts, faces: int) -> Fraction:
    best_ahead = np.maximum.accumulate(precision(hits, false)[::-1])[::-1]
    gained = np.diff(np.maximum.accumulate(hits), prepend=0)
    return Fraction(round((gained * best_ahead).sum() / faces * AP_STEPS), AP_STEPS)
