"""Score matrices, with a probe in each row: text with or without ids, and NumPy's .npy."""

import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.documents import LINE
from scoring.files import File
from scoring.grids import Grid
from scoring.identification.rosters import Roster, Rosters, Side
from scoring.identification.settings import MAX_COMPARISONS
from scoring.layouts import score_grids
from scoring.numbers import Numbers, is_number
from scoring.problems import Refused
from scoring.wording import EXAMPLES, counted, first_few, shown

Matrix = NDArray[np.floating[Any]]
STEP = 1 << 22  # bytes or cells at a time
NAME_IT = "Name the file for its set and fold, like Dev_scores_1.csv."


def row_blocks(matrix: NDArray[Any]) -> Iterator[slice]:
    rows = max(1, (1 << 18) // max(1, matrix.shape[1]))  # they fit the cache
    return (slice(start, start + rows) for start in range(0, len(matrix), rows))


def read_npy(file: File, rosters: list[Roster], allow_nan: bool) -> tuple[Roster, Matrix]:
    with file.open() as stream:
        try:
            first = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, by_column, dtype = read_header(stream)
        except ValueError, TypeError, SyntaxError, tokenize.TokenError:
            raise Refused(f"{file.name} is a damaged .npy file. Save it again.") from None
        if dtype.kind not in "fiu" or dtype.itemsize > 8:
            raise Refused(f"{file.name} does not hold plain numbers. Save it as float32.")
        roster = _by_shape(file, shape, rosters)
        stored = np.empty(shape[::-1] if by_column else shape, dtype)
        content = stored.reshape(-1).view(np.uint8)
        for start in range(0, len(content), STEP):
            piece = content[start : start + STEP]
            if len(chunk := stream.read(len(piece))) < len(piece):
                raise Refused(f"{file.name} is cut short. Save and upload it again.")
            piece[:] = np.frombuffer(chunk, np.uint8)
        stream.read(1)  # at its end, a packed file's checksum is compared
    matrix = (stored.T if by_column else stored).astype(np.result_type(dtype, "f4"), copy=False)
    _refuse_values(file, matrix, roster, allow_nan, None)
    return roster, matrix


def _by_shape(file: File, shape: tuple[int, ...], rosters: list[Roster]) -> Roster:
    fitting = [roster for roster in rosters if roster.shape == shape]
    if len(fitting) > 1:
        raise Refused(f"{file.name} has the shape of several sets. {NAME_IT}")
    if not fitting:
        needs = (
            f"{r.title} has {r.shape[0]:,} probes × {r.shape[1]:,} references" for r in rosters
        )
        raise Refused(
            f"{file.name} is a matrix of {' × '.join(f'{size:,}' for size in shape) or 'no size'}, "
            f"but {first_few(needs, len(rosters))}. Put a probe in each row and a reference in "
            "each column, in the order of the trial list."
        )
    _refuse_vast(file, fitting[0])
    return fitting[0]


def _refuse_vast(file: File, roster: Roster) -> None:
    if roster.shape[0] * roster.shape[1] > MAX_COMPARISONS:
        raise Refused(
            f"{file.name} is a matrix, but {roster.title} has more than the limit of "
            f"{MAX_COMPARISONS:,} comparisons. Send each probe's best candidates instead."
        )


@dataclass(frozen=True)
class Heading:
    """A matrix's row of ids."""

    grid: Grid
    line: int
    cells: list[str]  # without the corner
    roster: Roster
    transposed: bool  # the heading names the probes
    loosely: bool
    known: int

    @property
    def sides(self) -> tuple[Side, Side]:
        """What the rows are, and the columns."""
        sides = self.roster.probes, self.roster.references
        return sides[::-1] if self.transposed else sides


def find_heading(file: File, listed: Rosters, named: list[Roster], loosely: bool) -> Heading | None:
    for grid in score_grids(file):
        if found := list(_headings(grid, listed, loosely)):
            most = max(heading.known for heading in found)
            found = [heading for heading in found if heading.known == most]
            meant = [heading for heading in found if heading.roster in named]
            if not meant:
                raise Refused(
                    f"{file.name} should hold {named[0].title}, but holds {found[0].roster.title}. "
                    "Are the files swapped? Name each for what it holds."
                )
            if len(meant) > 1:
                raise Refused(f"{file.name} has ids that stand in several sets. {NAME_IT}")
            return meant[0]
    return None


def _headings(grid: Grid, listed: Rosters, loosely: bool) -> Iterator[Heading]:
    """A heading has several ids of one role and none of the other, whose ids start the rows."""
    if grid.width < 3:
        return
    starts = listed.hashes(pl.Series([cells[0] for _, cells in grid.head]), 0, loosely)
    for at, (line, cells) in enumerate(grid.head[:10]):
        if len(cells) not in (grid.width, grid.width - 1):
            continue
        hashes = listed.hashes(pl.Series(cells), 0, loosely)
        for roster in listed.all:
            for transposed in (False, True):
                down, across = (roster.probes, roster.references)[:: -1 if transposed else 1]
                places, rows = across.find(hashes), (down.find(starts[at + 1 :]) >= 0).sum()
                known = len(set(places[places >= 0].tolist()))
                if known >= max(2, len(cells) / 2) and rows and (down.find(hashes) < 0).all():
                    ids = cells[1:] if len(cells) == grid.width and places[0] < 0 else cells
                    yield Heading(grid, line, ids, roster, transposed, loosely, known + int(rows))
        if any(
            side.find(starts[at : at + 1])[0] >= 0
            for r in listed.all
            for side in (r.probes, r.references)
        ):
            return


def read_headed(heading: Heading, listed: Rosters, allow_nan: bool) -> Matrix:
    file, (down, across) = heading.grid.file, heading.sides
    _refuse_vast(file, heading.roster)
    columns = across.find(listed.hashes(pl.Series(heading.cells), 0, heading.loosely))
    matrix, lines = np.empty((len(down), len(across))), np.zeros(len(down), np.uint32)
    ids: list[pl.DataFrame] = []
    for rows, values in _rows(heading.grid, heading.line + 1, len(columns), with_ids=True):
        places = down.find(listed.hashes(rows["id"], 0, heading.loosely))
        ids.append(rows.with_columns(place=places))
        if sum(map(len, ids)) > 2 * len(down) + 1000:
            break
        known = places >= 0
        matrix[np.ix_(places[known], columns[columns >= 0])] = values[np.ix_(known, columns >= 0)]
        lines[places[known]] = rows[LINE].to_numpy()[known]
    top = pl.DataFrame({LINE: heading.line, "id": heading.cells, "place": columns})
    nouns = ("probe", "reference")[:: -1 if heading.transposed else 1]
    if problems := [
        *_id_problems(file, top, across, nouns[1], listed),
        *_id_problems(file, pl.concat(ids) if ids else top.clear(), down, nouns[0], listed),
    ]:
        raise Refused(problems)
    at = np.broadcast_to(lines[:, None], matrix.shape)
    matrix, at = (matrix.T, at.T) if heading.transposed else (matrix, at)
    _refuse_values(file, matrix, heading.roster, allow_nan, at)
    return matrix


def read_bare(file: File, rosters: list[Roster], allow_nan: bool) -> tuple[Roster, Matrix] | None:
    """A matrix with no ids, or None if the file is not all numbers."""
    for grid in score_grids(file):
        rows = [row for row in grid.head if not row[1][0].startswith("#")]
        if grid.width > 1 and rows and all(map(is_number, rows[0][1] + rows[-1][1])):
            break
    else:
        return None
    most = max(roster.shape[0] * roster.shape[1] for roster in rosters)
    values, lines = bytearray(), bytearray()
    for batch, scores in _rows(grid, rows[0][0], grid.width, with_ids=False):
        values += scores.data
        lines += batch[LINE].to_numpy().data
        if len(values) > 8 * min(2 * most + 1000, MAX_COMPARISONS):
            raise Refused(f"{file.name} has far more numbers than any set has comparisons.")
    matrix = np.frombuffer(values).reshape(-1, grid.width)
    roster = _by_shape(file, matrix.shape, rosters)
    at = np.broadcast_to(np.frombuffer(lines, np.uint32)[:, None], matrix.shape)
    _refuse_values(file, matrix, roster, allow_nan, at)
    return roster, matrix


def _rows(
    grid: Grid, start: int, width: int, with_ids: bool
) -> Iterator[tuple[pl.DataFrame, Matrix]]:
    """Each batch's ids and lines, and its scores."""
    name, numbers = grid.file.name, Numbers(grid.file.name, grid.separator)
    for rows in (rows for rows in grid.wide_batches(start) if rows.height):
        sizes = rows["cells"].list.len() - with_ids
        if len(uneven := (sizes != width).arg_true()):
            raise Refused(
                f"{name}, line {rows[LINE][uneven[0]]}, has {counted(sizes[uneven[0]], 'score')} "
                f"for {counted(width, 'column')}. Give every row a score in every column."
            )
        cells = rows["cells"].list.slice(int(with_ids)).explode().str.strip_chars()
        lines = pl.Series(np.repeat(rows[LINE].to_numpy(), width))
        values, unreadable = numbers.read(cells, lines)
        if len(unreadable):
            examples = (f"line {lines[int(at)]} ({shown(cells[int(at)])})" for at in unreadable)
            raise Refused(
                f"{name} has scores that cannot be read: {', '.join(islice(examples, EXAMPLES))}. "
                "Write a number such as 0.25 or -1e-3 in every cell."
            )
        ids = pl.col("cells").list.first().str.strip_chars()
        yield rows.select(LINE, id=ids), values.reshape(-1, width)
    numbers.finish()


def _id_problems(
    file: File, ids: pl.DataFrame, side: Side, noun: str, listed: Rosters
) -> Iterator[str]:
    place = pl.col("place")
    for fault, wrong in (
        ("unknown", place < 0),
        ("repeated", (place >= 0) & ~place.is_first_distinct()),
    ):
        if len(rows := ids.filter(wrong)):
            examples = (f"line {line} ({shown(id_)})" for line, id_, _ in rows.iter_rows())
            yield (
                f"{file.name} has {counted(len(rows), f'{fault} {noun}')}: "
                f"{first_few(examples, len(rows))}. Give each listed {noun} once."
            )
    lacking = side.counts.copy()
    lacking[ids.filter(place >= 0)["place"].to_numpy()] = False
    if len(missing := side.rows[lacking]):
        yield (
            f"{file.name} lacks {counted(len(missing), noun)}: "
            f"{first_few(listed.names(missing[:EXAMPLES]), len(missing))}. Give every listed one."
        )


def _refuse_values(
    file: File, matrix: Matrix, roster: Roster, allow_nan: bool, lines: Rows | None
) -> None:
    """Refuse infinity and, unless allowed, nan. Dropped probes and references may hold either."""
    faults: list[tuple[np.ufunc, str, str]] = [
        (np.isinf, "infinite score", "Clip the scores to a finite range."),
        (np.isnan, "nan score", "This protocol takes no failures: give a number."),
    ]
    suspect = [rows for rows in row_blocks(matrix) if not np.isfinite(matrix[rows]).all()]
    problems = []
    for test, noun, fix in faults[: 1 if allow_nan else 2]:
        count, examples = 0, list[str]()
        for rows in suspect:
            wrong = test(matrix[rows]) & roster.probes.counts[rows, None] & roster.references.counts
            count += int(wrong.sum())
            for row, column in np.argwhere(wrong)[:EXAMPLES] if len(examples) < EXAMPLES else ():
                row += rows.start
                place = f"row {row + 1} column {column + 1}"
                examples.append(place if lines is None else f"line {lines[row, column]}")
        if count:
            where = first_few(examples, count)
            problems.append(f"{file.name} has {counted(count, noun)}: {where}. {fix}")
    if problems:
        raise Refused(problems)
