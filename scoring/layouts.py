"""Which cells of a score file are ids and which are scores, judged by its first rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, permutations

import numpy as np
import polars as pl

from scoring.documents import MAX_COLUMNS, is_parquet, too_wide
from scoring.files import File
from scoring.grids import Grid, Row, grids
from scoring.listed import Listed
from scoring.numbers import is_number
from scoring.problems import Refused
from scoring.text import column_name
from scoring.wording import shown

MAX_ID_COLUMN = 24  # ids are looked for among this many columns
ID_HEADINGS = {
    "id": "^(id|name|file|path|video|image|sample|trial)",
    "reference": "ref|enrol|model|gallery|claimed",
    "probe": "probe|test|query",
}
# Headings of score columns. A later pattern is tried only if no heading fits an earlier one.
SCORE_HEADINGS = (
    "score|match|live|^pad$",
    r"prob(?!e)|pred|conf|simil|dist|logit|llr|output",
    "^(?!.*(label|truth|target|class|subject|(^|_)(id|gt|y)$|^is_))",
)
LIVENESS_HEADING = r"live|spoof|(^|_)(pad|cm)(_|$)"
NOT_SCORES = re.compile(r"|unnamed_0|index|idx|row|no|n|rank|fold|set")


class NoScores(Refused):
    """The file is something else than a score file, and may be passed over if others suffice."""


@dataclass(frozen=True)
class Layout:
    grid: Grid
    width: int
    ids: tuple[int, ...]  # the columns of each kind; no ids for bare scores
    scores: tuple[int, ...] = ()
    fold: int | None = None
    set: int | None = None
    start: int = 0  # the first line of scores
    header: tuple[str, ...] = ()
    stretch: int | None = None  # the id column that takes a row's surplus cells
    loosely: bool = False  # the ids are not spelled as listed

    @property
    def name(self) -> str:
        return self.grid.file.name


@dataclass(frozen=True)
class _Guess:
    layout: Layout
    rows: list[Row]
    hits: list[int]  # the rows that name a listed trial
    trials: int  # how many different ones

    @cached_property
    def numeric(self) -> list[int]:
        """The other columns in which numbers stand, if not in every row."""
        rows = [self.rows[at][1] for at in self.hits[:20]]
        return [
            column
            for column in range(self.layout.width)
            if column not in self.layout.ids
            and any(column < len(cells) and is_number(cells[column]) for cells in rows)
        ]

    @property
    def merit(self) -> tuple[bool, int]:
        return bool(self.numeric), self.trials

    @property
    def convincing(self) -> bool:
        return bool(self.numeric) and 2 * len(self.hits) > len(self.rows)

    def column(self, at: int) -> list[str]:
        return [cells[at] for row in self.hits if at < len(cells := self.rows[row][1])]


def find_layout(file: File, listed: Listed, most_scores: int, bare: bool) -> Layout:
    """A row holds one score or, if `most_scores` is 2, a match and a liveness score."""
    tried: list[Grid] = []
    guesses: list[_Guess] = []
    for grid in score_grids(file):
        tried.append(grid)
        for guess in _guesses(grid, listed, most_scores, loosely=False):
            if guess.convincing:
                return _completed(guess, listed, most_scores)
            guesses.append(guess)
    unnamed = next(filter(None, (_bare(grid, most_scores) for grid in reversed(tried))), None)
    if unnamed and bare:
        return unnamed
    guesses += (g for grid in tried for g in _guesses(grid, listed, most_scores, loosely=True))
    best = max(guesses, key=lambda guess: guess.merit, default=None)
    if best and (best.numeric or not unnamed):
        return _completed(best, listed, most_scores)
    row = " ".join([*listed.columns, "score"])
    if unnamed:
        raise NoScores(f"{file.name} has scores but no listed ids. Write each line as: {row}.")
    if tried[0].width > MAX_COLUMNS:
        raise NoScores(too_wide(file).problems)
    rows = tried[0].head
    line, cells = next((row for row in rows if any(map(is_number, row[1]))), rows[0])
    raise NoScores(
        f"{file.name} starts with unknown ids only, as in line {line} ({shown(' '.join(cells))}). "
        f"Write each line as: {row}, with the names of the trial list (its aliases, if any)."
    )


def score_grids(file: File) -> Iterator[Grid]:
    try:
        if is_parquet(file.start(256)):  # what it unpacks to cannot be bounded
            raise Refused(f"{file.name} is Parquet, which is taken only for keys. Save it as CSV.")
        yield from grids(file)
    except Refused as refusal:
        raise NoScores(refusal.problems) from None


def _guesses(grid: Grid, listed: Listed, most_scores: int, loosely: bool) -> Iterator[_Guess]:
    count = len(listed.columns)
    if grid.width > MAX_COLUMNS:
        return
    choices = list(permutations(range(min(grid.width, MAX_ID_COLUMN)), count))
    if guess := _best(Layout(grid, grid.width, (), loosely=loosely), choices, listed):
        # Further down, an id may have a space in it.
        spaced = grid.separator == " " and grid.width <= count + most_scores
        yield (
            replace(guess, layout=replace(guess.layout, stretch=guess.layout.ids[-1]))
            if spaced
            else guess
        )
    # An id of several tokens, before the scores or after one.
    for scores, first in ((1, 0), (1, 1), (2, 0))[: 1 + most_scores]:
        ids = tuple(range(first, first + count))
        layout = Layout(grid, count + scores, (), stretch=ids[-1], loosely=loosely)
        if grid.width > layout.width and (guess := _best(layout, [ids], listed)):
            yield guess


def _best(layout: Layout, choices: list[tuple[int, ...]], listed: Listed) -> _Guess | None:
    """The choice of id columns that names the most trials."""
    if not choices:
        return None
    rows = [(line, _stretched(cells, layout)) for line, cells in layout.grid.head]
    width = max(map(max, choices)) + 1
    text = pl.Series([cell for _, cells in rows for cell in (cells + [""] * width)[:width]])
    hashes = [
        listed.hashes(text, at, layout.loosely).reshape(-1, width).T
        for at in range(len(listed.columns))
    ]
    picked = [hashed[[choice[at] for choice in choices]] for at, hashed in enumerate(hashes)]
    held = listed.holds([hashed.ravel() for hashed in picked]).reshape(len(choices), -1)
    guesses = []
    for at in np.flatnonzero(held.any(axis=1)):
        hits = np.flatnonzero(held[at]).tolist()
        trials = set(zip(*(hashed[at, hits].tolist() for hashed in picked), strict=True))
        guesses.append(_Guess(replace(layout, ids=choices[at]), rows, hits, len(trials)))

    def merit(guess: _Guess) -> tuple[object, ...]:
        headings = _header(guess)[1]
        named = sum(
            bool(headings and re.search(ID_HEADINGS[name], column_name(headings[at])))
            for name, at in zip(listed.columns, guess.layout.ids, strict=True)
        )
        on_index = 0 in guess.layout.ids and len(guess.numeric) > 1 and _counts(guess.column(0))
        # Where ids are numbers, a column of scores or row numbers can name trials too.
        return guess.convincing, named, guess.trials, not on_index

    return max(guesses, key=merit) if len(guesses) > 1 else next(iter(guesses), None)


def _stretched(cells: list[str], layout: Layout) -> list[str]:
    surplus, at = len(cells) - layout.width, layout.stretch
    if at is None or surplus <= 0:
        return cells
    return [*cells[:at], " ".join(cells[at : at + surplus + 1]), *cells[at + surplus + 1 :]]


def _header(guess: _Guess) -> tuple[int, list[str]]:
    """The last row of headings above the first listed trial, with its line."""
    width = guess.layout.width
    for line, cells in reversed(guess.rows[: guess.hits[0]]):
        cells = cells[1:] if cells[0] == "#" and len(cells) > width else cells
        filled = list(filter(None, cells))
        numbered = filled == [str(at) for at in range(len(filled))]  # as pandas writes them
        if numbered or not any(map(is_number, cells)):
            # R leaves out the heading of its row names.
            short = len(cells) == width - 1 > 1 and 0 not in guess.layout.ids
            if len(cells) == width or short:
                return line, [""] * short + cells
    return 0, []


def _completed(guess: _Guess, listed: Listed, most_scores: int) -> Layout:
    layout = guess.layout
    after, header = _header(guess)
    names = [column_name(cell) for cell in header]
    scores = _score_columns(guess, names)
    line, cells = guess.rows[guess.hits[0]]
    if not scores:
        raise NoScores(
            f"{layout.name} has no column of numbers: line {line} is {shown(' '.join(cells))}. "
            f"Write each line as: {' '.join(listed.columns)} score."
        )
    if _has_decimal_commas(guess, scores, most_scores) and not header:
        raise Refused(
            f"{layout.name} seems to use commas both between cells and as decimal marks, as in "
            f"line {line} ({shown(','.join(cells))}). Use decimal points, or semicolons between "
            "the cells."
        )
    if len(scores) > most_scores:
        which = [shown(header[at]) if header else f"column {at + 1}" for at in scores[:10]]
        raise Refused(
            f"{layout.name} has {len(scores)} columns that could be the score "
            f"({', '.join(which)}), as in line {line} ({shown(' '.join(cells))}). Remove the "
            f"others, or add a header that calls only {'two' if most_scores > 1 else 'one'} score."
        )
    if names:
        scores.sort(key=lambda at: bool(re.search(LIVENESS_HEADING, names[at])))
    # Above the first listed trial, whatever has the shape of a row is one, unless it is set apart.
    for above, cells in reversed(guess.rows[: guess.hits[0]]):
        shaped = len(cells) == layout.width and is_number(cells[scores[0]])
        if above <= after or above < line - 1 or not shaped or cells[0].startswith("#"):
            break
        line = above
    fold, set_ = (names.index(name) if name in names else None for name in ("fold", "set"))
    return replace(
        layout, scores=tuple(scores), fold=fold, set=set_, start=line, header=tuple(header)
    )


def _has_decimal_commas(guess: _Guess, scores: list[int], most_scores: int) -> bool:
    """Whether 0,25 was cut into two cells. Two whole scores would have no zero in front."""
    if guess.layout.grid.separator != "," or len(scores) < 2 or scores[1] != scores[0] + 1:
        return False
    decimals = guess.column(scores[1])
    cut = not any("." in cell for cell in (*guess.column(scores[0]), *decimals))
    cut &= all(re.match("[0-9]|$", cell) for cell in decimals)
    padded = any(re.match("0[0-9]", cell) for cell in decimals)
    return cut and (len(scores) > most_scores or padded)


def _score_columns(guess: _Guess, names: list[str]) -> list[int]:
    layout, columns = guess.layout, guess.numeric
    if names:
        # A column that is called the score is the score, even if it holds no number.
        titled = [at for at, name in enumerate(names) if name == "score" and at not in layout.ids]
        columns = sorted({*titled, *(at for at in columns if not NOT_SCORES.fullmatch(names[at]))})
        for pattern in SCORE_HEADINGS:
            if fitting := [at for at in columns if re.search(pattern, names[at])]:
                return fitting
        return columns or [at for at in guess.numeric if not names[at] and at]
    after = [at for at in columns if at > max(layout.ids)]
    if not after or after == columns:
        return columns
    before = [guess.column(at) for at in columns if at not in after]
    if not all(cell.isdecimal() for cells in before for cell in cells):
        return columns
    # bob's files have the claimed and the real identity in front of the probe's name.
    bob = layout.width in (4, 5) and layout.ids[-1] == layout.width - 2
    if bob and layout.grid.separator == " " and layout.ids != (1, 2):
        return after
    fractions = not all(cell.lstrip("+-").isdecimal() for cell in guess.column(after[0]))
    shuffled = fractions and len(set(before[0])) == len(before[0])
    return columns[1:] if columns[0] == 0 and (_counts(before[0]) or shuffled) else columns


def _counts(cells: list[str]) -> bool:
    """Whether the cells go up in ones, as row numbers do."""
    whole = len(cells) > 1 and all(cell.isdecimal() and len(cell) < 12 for cell in cells)
    return whole and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _bare(grid: Grid, most_scores: int) -> Layout | None:
    """The layout of a file that holds nothing but scores."""
    rows = [
        (line, cells)
        for line, cells in grid.head
        if len(cells) == grid.width and all(map(is_number, cells))
    ]
    if grid.width > most_scores or 2 * len(rows) < len(grid.head):
        return None
    # "1,7" and "2,9" are not decimals but row numbers with scores.
    if (grid.width > 1 or "," in rows[0][1][0]) and _counts([c[0].split(",")[0] for _, c in rows]):
        return None
    scores = list(range(grid.width))
    above = [cells for line, cells in grid.head if line < rows[0][0] and len(cells) == grid.width]
    if above:
        scores.sort(key=lambda at: bool(re.search(LIVENESS_HEADING, column_name(above[-1][at]))))
    return Layout(grid, grid.width, (), tuple(scores), start=rows[0][0])
