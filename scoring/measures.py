"""What a board can show: each measure is declared once, and printed one way."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

GROUPS = {"dev": "Development", "test": "Test"}


@dataclass(frozen=True)
class Measure:
    name: str
    heading: str
    group: str
    unit: Literal["%", ""]
    better: Literal["low", "high"]
    needs: frozenset[str]  # the sets whose labels the figure depends on
    decimals: int = 4  # of a figure with no unit; a rate has two

    def format(self, value: Fraction | float) -> str:
        """Round half up, exactly: a rate of 13/160 prints as 8.13, without its sign."""
        scale, decimals = (100, 2) if self.unit == "%" else (1, self.decimals)
        exact = as_written(value) * scale * 10**decimals
        steps = math.floor(abs(exact) + Fraction(1, 2))
        whole, part = divmod(steps, 10**decimals)
        return f"{'-' if exact < 0 and steps else ''}{whole}.{part:0{decimals}d}"


def as_written(value: Fraction | float) -> Fraction:
    """The decimal that a float stands for: 0.1 is one tenth, not the nearest binary fraction."""
    return Fraction(str(value))


def percent(rate: float) -> str:
    return f"{float(as_written(rate) * 100):.10g}%"


# For printing values that belong to no declared measure.
RATE = Measure("", "", "", "%", "low", frozenset())
INDEX = Measure("", "", "", "", "low", frozenset())


def marked(heading: str, threshold_set: str) -> str:
    return f"{heading} (test threshold)" if threshold_set == "test" else heading
