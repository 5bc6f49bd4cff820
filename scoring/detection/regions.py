"""Boxes, ellipses and polygons: which lie near each other, and how much they overlap."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
lazy import shapely

from scoring.arrays import Rows
from scoring.detection.faces import BOX, ELLIPSE, ROW
from scoring.rates import Floats

MAX_COORDINATE = 1e6
ELLIPSE_CORNERS = 128  # where an ellipse meets another shape than a box
BOXED, ELLIPTIC, POLYGONAL = range(3)


@dataclass(frozen=True, eq=False)
class Regions:
    table: pl.DataFrame
    image: Rows
    kind: Rows
    bounds: Floats  # left, top, right and bottom, each a row
    frame: Floats | None  # the same of the image, if regions are clipped to it

    @classmethod
    def of(cls, table: pl.DataFrame, sizes: Floats | None = None, grow: float = 0) -> Self:
        """`sizes` has each image's width and height. `grow` is added to those of every box."""
        kind = np.full(table.height, BOXED)
        bounds = np.zeros((4, table.height))
        if "x" in table:
            x, y, w, h = (table[name].to_numpy() for name in BOX)
            bounds[:] = x, y, x + w + grow, y + h + grow
        if "major" in table:
            kind[rows := table["major"].is_not_null().to_numpy()] = ELLIPTIC
            major, minor, angle, cx, cy = (table[name].to_numpy()[rows] for name in ELLIPSE)
            dx = np.hypot(major * np.cos(angle), minor * np.sin(angle))
            dy = np.hypot(major * np.sin(angle), minor * np.cos(angle))
            bounds[:, rows] = cx - dx, cy - dy, cx + dx, cy + dy
        if "polygon" in table:
            kind[rows := table["polygon"].is_not_null().to_numpy()] = POLYGONAL
            bounds[:, rows] = shapely.bounds(polygons(table["polygon"].drop_nulls())).T
        image, frame = table[ROW].to_numpy().astype(np.intp), None
        if sizes is not None:
            frame = np.vstack([np.zeros((2, len(image))), sizes[:, image]])
            bounds = bounds.clip(0, frame[[2, 3, 2, 3]])
        return cls(table, image, kind, bounds, frame)

    @cached_property
    def boxes(self) -> bool:
        return bool((self.kind == BOXED).all())

    @cached_property
    def ellipses(self) -> Floats:
        return np.array([self.table[name].to_numpy() for name in ELLIPSE])

    @cached_property
    def box_area(self) -> Floats:
        return np.asarray((self.bounds[2] - self.bounds[0]) * (self.bounds[3] - self.bounds[1]))

    @cached_property
    def area(self) -> Floats:
        area = self.box_area.copy()
        if len(rows := np.flatnonzero(self.kind == ELLIPTIC)):
            area[rows] = ellipse_in_box(self.ellipses[:, rows], self.bounds[:, rows])
        if len(rows := np.flatnonzero(self.kind == POLYGONAL)):
            area[rows] = shapely.area(self.shapes(rows))
        return area

    def shapes(self, rows: Rows) -> NDArray[Any]:
        rows, repeats = np.unique(rows, return_inverse=True)
        shapes = shapely.box(*self.bounds[:, rows])
        if (own := self.kind[rows] == ELLIPTIC).any():
            shapes[own] = shapely.polygons(_outlines(self.ellipses[:, rows[own]]))
        if (own := self.kind[rows] == POLYGONAL).any():
            shapes[own] = polygons(self.table["polygon"].gather(rows[own]))
        if self.frame is not None:
            shapes = shapely.intersection(shapes, shapely.box(*self.frame[:, rows]))
        return np.asarray(shapes[repeats])


def polygons(cells: pl.Series) -> NDArray[Any]:
    """From cells of the form "x y x y x y …"."""
    numbers = cells.str.split(" ").cast(pl.List(pl.Float64))
    corners = numbers.explode().to_numpy().reshape(-1, 2)
    owners = np.repeat(np.arange(len(cells)), numbers.list.len().to_numpy() // 2)
    return np.asarray(shapely.polygons(shapely.linearrings(corners, indices=owners)))


def _outlines(ellipses: Floats) -> Floats:
    major, minor, angle, cx, cy = ellipses[:, :, None]
    step = 2 * np.pi / ELLIPSE_CORNERS
    turn = np.arange(ELLIPSE_CORNERS) * step
    same_area = np.sqrt(step / np.sin(step))
    along, across = same_area * major * np.cos(turn), same_area * minor * np.sin(turn)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([cx + along * cos - across * sin, cy + along * sin + across * cos], axis=-1)


def ellipse_in_box(ellipses: Floats, boxes: Floats) -> Floats:
    """The exact area that each ellipse shares with its box.

    Where the ellipse is the unit circle, each side of the box spans a triangle with the centre.
    The part of the side within the circle adds its triangle, and the parts outside their sectors.
    """
    major, minor, angle, cx, cy = ellipses
    corners = (boxes[[0, 2, 2, 0]] - cx + 1j * (boxes[[1, 1, 3, 3]] - cy)) * np.exp(-1j * angle)
    start = corners.real / major.clip(min=1e-9) + 1j * corners.imag / minor.clip(min=1e-9)
    end = np.roll(start, -1, axis=0)
    side = end - start
    length = (abs(side) ** 2).clip(min=1e-100)
    nearest = -(start.conj() * side).real / length
    reach = np.sqrt((1 - abs(start + nearest * side) ** 2).clip(min=0) / length)
    enters, leaves = (start + (nearest + way * reach).clip(0, 1) * side for way in (-1, 1))

    def sector(a: NDArray[Any], b: NDArray[Any]) -> Floats:
        # A corner on the centre has no direction, and spans nothing.
        return np.asarray(np.where(abs(b - a) < 1e-12, 0, np.angle(a.conj() * b)))

    twice = sector(start, enters) + (enters.conj() * leaves).imag + sector(leaves, end)
    return np.asarray(abs(twice.sum(axis=0)) / 2 * major * minor)


def shared_area(one: Regions, here: Rows, other: Regions, there: Rows) -> Floats:
    """The area common to each pair of regions."""
    a, b = one.bounds.take(here, axis=1), other.bounds.take(there, axis=1)
    low, high = np.maximum(a[:2], b[:2]), np.minimum(a[2:], b[2:])
    high = high.clip(min=low)
    area: Floats = (high[0] - low[0]) * (high[1] - low[1])
    mine, theirs = one.kind[here], other.kind[there]
    for regions, rows, own, box in ((one, here, mine, theirs), (other, there, theirs, mine)):
        if len(at := np.flatnonzero((own == ELLIPTIC) & (box == BOXED) & (area > 0))):
            common = np.vstack([low[:, at], high[:, at]])
            area[at] = ellipse_in_box(regions.ellipses[:, rows[at]], common)
    if len(at := np.flatnonzero((mine + theirs > ELLIPTIC) & (area > 0))):
        for part in np.array_split(at, len(at) // 10_000 + 1):  # outlines take memory
            shapes = one.shapes(here[part]), other.shapes(there[part])
            area[part] = shapely.area(shapely.intersection(*shapes))
    return area


def near(
    one: Regions, here: slice, other: Regions, there: slice, gap: float, trim: float
) -> tuple[Rows, Rows]:
    """The pairs in one image whose bounds are at most `gap` apart, without trying every pair.

    Each first loses the share `trim` of its width and height. Two spans meet when one starts
    within the other, and sorted starts give those as a run.
    """
    sides = []
    for regions, rows in ((one, here), (other, there)):
        # Images side by side, too far apart for any region to reach the next.
        shift = (regions.image[rows] - other.image[there.start]) * 8 * MAX_COORDINATE
        low, high = regions.bounds[:2, rows], regions.bounds[2:, rows]
        edge = (high - low) * (trim / 2) - (gap / 2 + 0.01)
        (left, top), (right, bottom) = low + edge, high - edge
        order = np.argsort(left + shift)
        ends = (left + shift, top, right + shift, bottom)
        sides.append((order + rows.start, *(end[order] for end in ends)))

    found = []
    for outer, inner, tie in ((sides[0], sides[1], "left"), (sides[1], sides[0], "right")):
        (rows_a, left_a, top_a, right_a, bottom_a), (rows_b, left_b, top_b, _, bottom_b) = (
            outer,
            inner,
        )
        first = left_b.searchsorted(left_a, tie)
        counts = left_b.searchsorted(right_a, "right") - first
        b = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
        meet = (top_b[b] <= bottom_a.repeat(counts)) & (bottom_b[b] >= top_a.repeat(counts))
        found.append((rows_a.repeat(counts)[meet], rows_b[b[meet]]))
    return np.append(found[0][0], found[1][1]), np.append(found[0][1], found[1][0])
