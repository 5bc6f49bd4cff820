"""Scores as people write them."""

import re

import numpy as np
import polars as pl

from scoring.problems import Refused
from scoring.rates import Floats

FAILURES = ("nan", "na", "n/a", "#n/a", "<na>", "none", "null")
NUMBER = re.compile(
    r"[-+−]?(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)"
)
THOUSANDS = r"^[-+]?[1-9][0-9]{0,2},[0-9]{3}$"


def is_number(cell: str) -> bool:
    cell = cell.lower()
    return cell in FAILURES or bool(NUMBER.fullmatch(cell))


class Numbers:
    """Reads the scores of one file, a batch at a time, and minds that its decimal marks agree."""

    def __init__(self, name: str, separator: str) -> None:
        self.name = name
        self.point: tuple[int, str] | None = None  # a line that has this mark, and its number
        self.comma: tuple[int, str] | None = None
        # Whoever separates by semicolons writes decimal commas. Elsewhere 1,234 may be whole.
        self.comma_is_decimal = separator == ";"

    def read(self, cells: pl.Series, lines: pl.Series) -> tuple[Floats, list[int] | np.ndarray]:
        """The values, and the places of the cells that are no numbers. Those get nan.

        Once `point` is known, the cells may be floats already.
        """
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count():
            values = self._read_loosely(cells, lines)
        self.point = self.point or _first_with(".", cells, lines, values)
        return (
            values.to_numpy(),
            values.is_null().arg_true().to_numpy() if values.null_count() else [],
        )

    def _read_loosely(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if values.null_count():
            plain = cells.str.replace_many([",", "−"], [".", "-"]).str.to_lowercase()
            values = plain.replace(FAILURES, "nan").cast(pl.Float64, strict=False)
        self.comma = self.comma or _first_with(",", cells, lines, values)
        if self.comma and not self.comma_is_decimal:
            commas = cells.filter(cells.str.contains(",", literal=True) & values.is_not_null())
            self.comma_is_decimal = not commas.str.contains(THOUSANDS).all()
        return values

    def finish(self) -> None:
        if self.comma and self.point:
            raise Refused(
                f"{self.name} has a decimal point in line {self.point[0]} ({self.point[1]}) and a "
                f"comma in line {self.comma[0]} ({self.comma[1]}). Use one decimal mark, and none "
                "between thousands."
            )
        if self.comma and not self.comma_is_decimal:
            raise Refused(
                f"In {self.name}, line {self.comma[0]}, the comma of {self.comma[1]} could mark "
                "decimals or thousands. Use a decimal point, and no mark between thousands."
            )


def _first_with(
    mark: str, cells: pl.Series, lines: pl.Series, values: pl.Series
) -> tuple[int, str] | None:
    at = 0
    if values[0] is None or mark not in cells[0]:
        marked = cells.str.contains(mark, literal=True) & values.is_not_null()
        if not marked.any():
            return None
        at = marked.arg_true()[0]
    return lines[at], cells[at][:40]
