"""The F-ratio over time: a line through the genuine scores, against steady impostor scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from scoring.analyses.norms import PerUser, quotient
from scoring.analyses.samples import as_numbers
from scoring.arrays import Rows
from scoring.problems import Refused
from scoring.rates import Floats
from scoring.wording import shown

ISO_DATE = r"^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?Z?)?$"


@dataclass(frozen=True, eq=False)
class Trends:
    """A value for each user: nan without three genuine scores at two times, or any spread."""

    first_time: Floats
    last_time: Floats
    slope: Floats  # of the genuine scores
    first_f: Floats
    last_f: Floats

    @classmethod
    def fit(cls, times: Floats, genuine: Floats, users: Rows, impostor: PerUser) -> Self:
        size = len(impostor.means)
        when, scores = PerUser.of(times, users, size), PerUser.of(genuine, users, size)
        across, up = times - when.means[users], genuine - scores.means[users]
        slope = quotient(np.bincount(users, across * up, size), np.bincount(users, across**2, size))
        residuals = np.bincount(users, np.square(up - slope[users] * across), size)
        spread = np.sqrt(quotient(residuals, when.counts - 2)) + impostor.deviations
        first, last = np.full(size, np.nan), np.full(size, np.nan)
        np.fmin.at(first, users, times)
        np.fmax.at(last, users, times)

        def f_ratio(time: Floats) -> Floats:
            return quotient(scores.means + slope * (time - when.means) - impostor.means, spread)

        return cls(first, last, slope, f_ratio(first), f_ratio(last))


def parse_times(cells: list[str]) -> tuple[Floats, str]:
    """Numbers as they are, or dates as days since the first; and the axis title. Blank is nan."""
    text = pl.Series(cells, dtype=pl.String).str.strip_chars()
    numbers = as_numbers(text)
    not_number = (text != "") & pl.Series(np.isnan(numbers))
    if not not_number.any():
        return numbers, "Time"
    parts = text.str.extract_groups(ISO_DATE).struct.unnest()
    days = parts.select(
        pl.concat_str("1", "2", "3", separator="-").str.to_date("%Y-%m-%d", strict=False).cast(int)
        + pl.sum_horizontal(
            pl.col(part).cast(float) / per_day
            for part, per_day in (("4", 24), ("5", 1440), ("6", 86400))
        )
    ).to_series()
    not_date = (text != "") & days.is_null()
    if not_date.any():
        neither = text.filter(not_date & not_number)
        held = shown(neither[0], 40) if len(neither) else "both numbers and dates"
        raise Refused(
            f"the time column holds {held}. Use numbers such as 2.5 throughout, or dates such as "
            "2024-03-31 or 2024-03-31 14:05"
        )
    return days.to_numpy() - np.nanmin(days.to_numpy()), "Days since the first genuine trial"
