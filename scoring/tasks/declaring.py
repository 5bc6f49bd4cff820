"""Declares measures, with the sets that they need and the marks that their headings get."""

from collections import Counter
from typing import Literal

from scoring.measures import GROUPS, Measure, marked
from scoring.settings import DecisionSettings
from scoring.tasks.threshold_warnings import too_few


def at_threshold(settings: DecisionSettings, set_: str, name: str, heading: str) -> Measure:
    """A rate at the protocol's threshold."""
    source = settings.threshold_set or set_
    heading = marked(heading, source) if settings.threshold_set else heading
    return Measure(f"{set_}_{name}", heading, GROUPS[set_], "%", "low", frozenset({set_, source}))


def at_point(
    set_: str,
    name: str,
    heading: str,
    rate: float,
    negatives: Counter[tuple[str, str]],
    better: Literal["low", "high"] = "low",
) -> Measure:
    """A rate at an operating point of the set's own curve."""
    if too_few(rate, min(negatives.values(), default=0)):
        heading += ", below 3/N"
    return of_set(set_, name, marked(heading, set_), better=better)


def of_set(
    set_: str,
    name: str,
    heading: str,
    unit: Literal["%", ""] = "%",
    better: Literal["low", "high"] = "low",
) -> Measure:
    return Measure(f"{set_}_{name}", heading, GROUPS[set_], unit, better, frozenset({set_}))
