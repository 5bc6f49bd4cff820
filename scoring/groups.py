"""Error rates for each value of a key column, and how unequal they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.details import Sheet
from scoring.draw_units import NOBODY, repeats, subject_numbers
from scoring.keys import Key
from scoring.measures import INDEX, RATE
from scoring.summaries import MAX_VALUES, natural
from scoring.tasks import TASKS
from scoring.wording import shown

MIN_TRIALS = 10
MIN_PEOPLE = 3


@dataclass(frozen=True, eq=False)
class Decisions:
    """The trials of one class in one set, over all folds."""

    rate: str  # what their share of errors is called
    trials: str  # and what they are
    rows: Rows
    wrong: NDArray[np.bool_]


def fdr(fars: Sequence[Fraction], frrs: Sequence[Fraction]) -> Fraction:
    """The fairness discrepancy rate: 1 when all groups fare alike."""
    return 1 - (max(fars) - min(fars) + max(frrs) - min(frrs)) / 2


def garbe(fars: Sequence[Fraction], frrs: Sequence[Fraction]) -> Fraction:
    """The mean of the two rates' Gini coefficients: 0 when all groups fare alike."""
    return (_gini(fars) + _gini(frrs)) / 2


def _gini(rates: Sequence[Fraction]) -> Fraction:
    differences = sum(abs(one - other) for one in rates for other in rates)
    return Fraction(differences) / (2 * (len(rates) - 1) * sum(rates) or 1)


def withheld(trials: Rows, people: NDArray[np.bool_] | None, min_trials: float) -> list[int]:
    """The groups too small to show, and enough others that subtraction yields none of them.

    `trials` counts each group's trials, and `people` (groups × people) says who is in it.
    """

    def tiny(groups: list[int]) -> bool:
        few_people = people is not None and people[groups].any(axis=0).sum() < MIN_PEOPLE
        return bool(trials[groups].sum() < min_trials or few_people)

    rising = [group for group in np.argsort(trials, kind="stable").tolist() if trials[group]]
    hidden = [group for group in rising if tiny([group])]
    others = [group for group in rising if group not in hidden]
    return hidden + others[:1] if hidden and (len(hidden) == 1 or tiny(hidden)) else hidden


def breakdowns(
    key: Key,
    set_: str,
    classes: tuple[Decisions, Decisions],
    needs: frozenset[str],
    average_by: str | None = None,
) -> list[Sheet]:
    """A sheet for each further key column that has a few values in this set."""
    task = TASKS[key.task]
    own = {*task.ids, *task.subjects, *key.listed_ids, "set", "fold", "label", "dropped"}
    subjects = cache(lambda: subject_numbers(key))
    min_trials = cache(lambda: MIN_TRIALS * repeats(key, set_, average_by))
    sheets = []
    for number, column in enumerate(key.columns):
        if column in own or not _has_few_values(key, set_, column, average_by):
            continue
        coded = key.codes(column)
        held = np.flatnonzero(sum(_count(coded.codes[c.rows], len(coded.values)) for c in classes))
        group_of = np.zeros(len(coded.values), np.uint8)
        group_of[held] = np.arange(len(held))
        names = [coded.values[code] for code in held]
        cells, rates = [], []
        for decisions in classes:
            groups = group_of[coded.codes[decisions.rows]]
            trials, errors = _count(groups, len(held)), _count(groups[decisions.wrong], len(held))
            people = _people(groups, len(held), decisions.rows, *subjects())
            hidden = withheld(trials, people, min_trials())
            counted = list(enumerate(zip(errors.tolist(), trials.tolist(), strict=True)))
            cells.append([["withheld"] * 3 if g in hidden else _cells(*c) for g, c in counted])
            rates.append(
                [Fraction(*c) for g, c in counted if c[1] and names[g] and g not in hidden]
            )
        order = sorted(range(len(names)), key=lambda g: (not names[g], natural(names[g])))
        sheets.append(
            Sheet(
                name=f"{set_}-by-column-{number}",
                title=f"Errors by {shown(column)}, {set_} set",
                caption=_caption(cells, *rates),
                headings=[column, *(heading for c in classes for heading in _headings(c))],
                rows=[[shown(names[g]) or "(none)", *cells[0][g], *cells[1][g]] for g in order],
                needs=needs,
                column=column,
            )
        )
    return sheets


def _has_few_values(key: Key, set_: str, column: str, average_by: str | None) -> bool:
    rows = key.frame.filter(pl.col("set") == set_)
    # Most columns with many values show it in their first rows, which spares reading the rest.
    for some in (rows.head(10_000), rows):
        size = some.select(pl.col(column).n_unique()).collect(engine="streaming").item()
        if size > MAX_VALUES:
            return False
    if size > 1 and average_by:  # an averaged trial must have one value
        per_trial = rows.group_by("fold", average_by).agg(pl.col(column).n_unique().alias("set"))
        return bool(per_trial.select(pl.col("set").max()).collect().item() == 1)
    return bool(size > 1)


def _count(groups: Rows, size: int) -> Rows:
    return np.bincount(groups, minlength=size)


def _people(
    groups: Rows, size: int, rows: Rows, first: Rows, second: Rows, people: int
) -> NDArray[np.bool_] | None:
    """Groups × people, or None where the key names nobody in these trials."""
    if (first[rows] == NOBODY).all():
        return None
    present = np.zeros((size, people + 1), np.bool_)  # the last column is NOBODY's
    present[groups, first[rows]] = present[groups, second[rows]] = True
    return present[:, :-1]


def _headings(decisions: Decisions) -> list[str]:
    return [f"{decisions.trials.capitalize()} trials", "Errors", f"{decisions.rate} (%)"]


def _cells(errors: int, trials: int) -> list[str]:
    if not trials:
        return ["–"] * 3
    return [f"{trials:,}", f"{errors:,}", RATE.format(Fraction(errors, trials))]


def _caption(cells: list[list[list[str]]], fars: list[Fraction], frrs: list[Fraction]) -> str:
    caption = "Every group is judged at the protocol's threshold."
    if len(fars) > 1 and len(frrs) > 1:
        caption += (
            f" Over the groups shown, FDR is {INDEX.format(fdr(fars, frrs))} (1 when all fare "
            f"alike) and GARBE is {INDEX.format(garbe(fars, frrs))} (0 when all fare alike)."
        )
    if any("withheld" in group for one_class in cells for group in one_class):
        caption += (
            f" Groups of under {MIN_TRIALS} trials or {MIN_PEOPLE} people are withheld, with the "
            "next smallest where subtraction would reveal them."
        )
    return caption
