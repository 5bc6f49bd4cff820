"""A file cut into rows and cells, before anything is known of what they mean."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from scoring.decoding import blocks, count_lines, stretches
from scoring.documents import LINE, sheets
from scoring.files import File
from scoring.problems import Refused

Row = tuple[int, list[str]]  # a line's number, and its cells up to the last that is filled
Numeric = Callable[[], Collection[int]]
SEPARATORS = ("\t", ";", ",", "|", " ")  # a space stands for any run of spaces and tabs
HEAD_ROWS = 100
HEAD_BYTES = 1 << 15  # enough, as soon as it holds a few rows
BATCH_CELLS = 8_000_000
NO_BREAK_SPACE = "\u00a0".encode()


@dataclass(frozen=True, eq=False)
class Grid:
    file: File
    head: list[Row]  # the first rows that are not blank
    separator: str = ""
    sheet: pl.DataFrame | None = None  # the cells of a file that is not plain text

    @cached_property
    def width(self) -> int:
        """The commonest number of cells in a row; of several, that of the later rows."""
        rows = [cells for _, cells in self.head if not cells[0].startswith("#")]
        widths = Counter(map(len, reversed(rows or [cells for _, cells in self.head])))
        return widths.most_common(1)[0][0]

    def batches(
        self, start: int, width: int, stretch: int | None = None, numeric: Numeric = tuple
    ) -> Iterator[pl.DataFrame]:
        """The rows from line `start` on that are not blank or comments, as text.

        The columns are "0" to str(width), the last of which should be empty, and LINE. An empty
        cell is null. The column `stretch` takes a row's surplus cells, joined by spaces. `numeric`
        is asked before each batch, for the columns to give as floats if they hold plain numbers.
        """
        names = [str(at) for at in range(width + 1)]
        for batch in self._batches(start, names, stretch, numeric):
            if batch["0"].null_count():
                batch = batch.filter(pl.any_horizontal(pl.col(names).is_not_null()))
            if batch.height:
                yield batch

    def _batches(
        self, start: int, names: list[str], stretch: int | None, numeric: Numeric
    ) -> Iterator[pl.DataFrame]:
        if self.sheet is not None:
            rows = self.sheet.filter(pl.col(LINE) >= start)
            if stretch is not None:
                cells = rows.select(pl.concat_list(pl.exclude(LINE)).list.drop_nulls()).to_series()
                rows = _stretched(cells, len(names) - 1, stretch).with_columns(rows[LINE])
            yield rows.select(
                *(name if name in rows else pl.lit(None, pl.String).alias(name) for name in names),
                LINE,
            )
            return
        for number, block in self._blocks(start, BATCH_CELLS // len(names)):
            yield self._parse(number, block, names, stretch, [names[at] for at in numeric()])

    def wide_batches(self, start: int) -> Iterator[pl.DataFrame]:
        """The same for rows of any length, in the columns "cells", a list, and LINE."""
        if self.sheet is not None:
            cells = pl.concat_list(pl.exclude(LINE).fill_null("")).list.join("\0")
            rows = self.sheet.filter(pl.col(LINE) >= start).select(LINE, text=cells)
            yield _as_lists(rows, "\0")
            return
        for number, block in self._blocks(start, BATCH_CELLS):
            rows = _split(block.replace(b'"', b""), ["text"], "\0", None)
            yield _as_lists(rows.with_row_index(LINE, number), self.separator)

    def _blocks(self, start: int, most_lines: int) -> Iterator[tuple[int, bytes]]:
        for number, block in blocks(self.file, most_lines):
            if number < start:
                *skipped, block = block.split(b"\n", start - number)
                number += len(skipped)
            yield number, self._tidied(block)

    def _tidied(self, block: bytes) -> bytes:
        if b"#" in block:
            comment = rb"(?m)^[ \t]*#(?:[ #].*|[^%s\n]*)$" % re.escape(self.separator.encode())
            block = re.sub(comment, b"", block)
        if b"`" in block:  # pasted from a chat or a README
            block = re.sub(rb"(?m)^```[a-z]*$", b"", block)
        if NO_BREAK_SPACE[:1] in block:
            block = block.replace(NO_BREAK_SPACE, b" ")
        if self.separator == " ":
            return _squeezed(block.replace(b"\t", b" "))
        if b'"' in block and b" " in block:
            mark = self.separator.encode()
            block = block.replace(mark + b' "', mark + b'"').replace(b'" ' + mark, b'"' + mark)
            block = block.replace(b'\n "', b'\n"').replace(b'" \n', b'"\n')
        return block

    def _parse(
        self, number: int, block: bytes, names: list[str], stretch: int | None, numeric: list[str]
    ) -> pl.DataFrame:
        quoted = b'"' in block
        padded = any(blank in block for blank in {b" ", b"\t"} - {self.separator.encode()})
        try:
            floats = () if quoted or padded else numeric
            rows = _split(block, names, self.separator, '"' if quoted else None, floats)
        except pl.exceptions.PolarsError:
            raise self._stray_quote(number, block) from None
        lines = np.arange(number, number + rows.height, dtype=np.uint32)
        if stretch is not None and rows[names[-1]].null_count() < rows.height:
            text = _split(block.replace(b'"', b""), ["text"], "\0", None)["text"]
            cells = text.str.strip_chars(f" {self.separator}").str.split(self.separator)
            rows, quoted = _stretched(cells, len(names) - 1, stretch), True
            lines = np.arange(number, number + rows.height, dtype=np.uint32)
        elif quoted and rows.height < count_lines(block):  # some cells span several lines
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            lines += rows.select(breaks.cum_sum() - breaks).to_series().to_numpy()
        if quoted or padded:
            stripped = [pl.col(name).str.strip_chars() for name in names]
            rows = rows.lazy().select(pl.when(c != "").then(c) for c in stripped).collect()
        return rows.hstack([pl.Series(LINE, lines)])

    def _stray_quote(self, number: int, block: bytes) -> Refused:
        mark = re.escape(self.separator.encode())
        cell = rb'(?:"(?:[^"]|"")*+"|[^"%s]*+)' % mark
        row = re.compile(rb"%s(?:%s%s)*+" % (cell, mark, cell))
        lines = enumerate(block.split(b"\n"), number)
        line = next((at for at, text in lines if not row.fullmatch(text)), number)
        return Refused(
            f'{self.file.name}, line {line}, has a stray quotation mark ("). Remove it, or put the '
            "whole cell in quotation marks and double the one inside."
        )


def grids(file: File) -> Iterator[Grid]:
    """The ways to cut a file up: one for each separator that it holds, or for each sheet."""
    found = False
    for grid in _of_text(file) if (tables := sheets(file)) is None else _of_sheets(file, tables):
        if grid.head:
            found = True
            yield grid
    if not found:
        raise Refused(f"{file.name} is empty.")


def _of_sheets(file: File, tables: list[pl.DataFrame]) -> Iterator[Grid]:
    for sheet in (sheet for sheet in tables if sheet.width > 1):
        filled = sheet.lazy().filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
        rows = filled.head(HEAD_ROWS).collect().fill_null("").rows()
        yield Grid(file, [(row[-1], _trimmed(list(row[:-1]))) for row in rows], sheet=sheet)


def _of_text(file: File) -> Iterator[Grid]:
    lines = head_lines(file)
    held = {mark: sum(mark in text for _, text in lines) for mark in SEPARATORS}
    # One that nearly every line holds comes before one that only a title or some names hold.
    marks = sorted(filter(held.get, SEPARATORS), key=lambda mark: held[mark] < len(lines) * 0.7)
    for mark in [*marks, "\0"]:
        rows = [(number, cells_of(text, mark)) for number, text in lines]
        yield Grid(file, [row for row in rows if row[1]], mark)


def head_lines(file: File) -> list[tuple[int, str]]:
    """The first lines that are not blank."""
    lines: list[tuple[int, str]] = []
    size = 0
    for number, block in blocks(file):
        at, block = 0, block.rstrip()
        for line in re.finditer(rb"[^ \t\n][^\n]*", block):
            number, at = number + block.count(b"\n", at, line.start()), line.start()
            text = block[block.rfind(b"\n", 0, at) + 1 : line.end()].decode()
            lines.append((number, text.replace("\u00a0", " ")))
            size += len(line[0])
            if len(lines) == HEAD_ROWS or (size > HEAD_BYTES and len(lines) >= 10):
                return lines
    return lines


def cells_of(text: str, separator: str) -> list[str]:
    if separator == " ":
        text = text.replace("\t", " ").strip()
    if '"' in text and separator != "\0":
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [text]
    else:
        cells = text.split(separator)
        cells = list(filter(None, cells)) if separator == " " else cells
    return _trimmed([cell.strip() for cell in cells])


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _squeezed(block: bytes) -> bytes:
    """Without the spaces that start a line or follow a space."""
    neighbours = (np.maximum(codes[1:], codes[:-1]) for codes in stretches(block, overlap=1))
    if block[:1] != b" " and all(higher.min(initial=255) > ord(" ") for higher in neighbours):
        return block  # no two blanks meet
    codes = np.frombuffer(block, np.uint8)
    surplus = codes == ord(" ")
    surplus[1:] &= codes[:-1] <= ord(" ")
    return codes[~surplus].tobytes() if surplus.any() else block


def _split(
    block: bytes, names: list[str], separator: str, quote: str | None, floats: Collection[str] = ()
) -> pl.DataFrame:
    guard = block.startswith((b"x", b"(", b"\x1f"))  # Polars may take these for packed streams
    read = partial(
        pl.read_csv,
        b"\n" + block if guard else block,
        raise_if_empty=False,
        has_header=False,
        separator=separator,
        quote_char=quote,
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
    )
    texts = dict.fromkeys(names, pl.String)
    if floats:
        with suppress(pl.exceptions.PolarsError):
            return read(schema=texts | dict.fromkeys(floats, pl.Float64)).slice(int(guard))
    return read(schema=texts).slice(int(guard))


def _stretched(cells: pl.Series, width: int, stretch: int) -> pl.DataFrame:
    row = pl.col("cells")
    surplus = (row.list.len().cast(pl.Int64) - width).clip(0)
    columns = [
        row.list.slice(at, surplus + 1).list.eval(pl.element().str.strip_chars()).list.join(" ")
        if at == stretch
        else row.list.get(at + surplus * (at > stretch), null_on_oob=True)
        for at in range(width)
    ]
    return cells.to_frame("cells").select(
        *(column.alias(str(at)) for at, column in enumerate(columns)),
        pl.lit(None, pl.String).alias(str(width)),
    )


def _as_lists(rows: pl.DataFrame, separator: str) -> pl.DataFrame:
    text = pl.col("text").str.strip_chars_end(f" \t{separator}")
    return rows.filter(text != "").select(LINE, cells=text.str.split(separator))
