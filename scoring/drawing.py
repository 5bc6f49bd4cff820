"""Charts drawn with Matplotlib. Use it through `scoring.plots`."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from matplotlib import font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from scoring.curves import FEW_POINTS, probit
from scoring.details import Axis, Chart, Series
from scoring.rates import Floats
from scoring.wording import shown

# Matplotlib's settings and font objects are shared by all threads.
LOCK = threading.Lock()
COLOURS = ("#2f7fd8", "#dd6b20", "#1f9d6b", "#b45fcb", "#d9485f", "#a88a12", "#1a9db5", "#87909b")
GREY = "#79818b"  # about as far from a white page as from a dark one
DASHES = ("-", (0, (4, 1.6)), (0, (1, 1.3)), (0, (6, 1.5, 1, 1.5)), (0, (3, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<>P"
HATCHES = ("", "////", "....", "xxxx")
CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback")
PAGE_FONTS = ["Helvetica Neue", "Arial", "Liberation Sans", "sans-serif"]
MAX_LEGEND = 24
SIZE = (5.0, 3.7)  # inches, without the legend

Place = Callable[[ArrayLike], Floats]  # from values to where they are drawn


@dataclass(frozen=True)
class Look:
    ink: str
    paper: bool

    def text(self, words: str, width: int = 70) -> str:
        """Printable and short. On paper, a letter that no font has appears as its code."""
        words = shown(" ".join(words.split()), width)
        if not self.paper:
            return words
        return shown("".join(c if _has_glyph(c) else f"[U+{ord(c):04X}]" for c in words), width)


@cache
def _families() -> list[str]:
    installed = font_manager.get_font_names()
    return ["DejaVu Sans", *(name for name in CJK_FONTS if name in installed)]


def _has_glyph(letter: str) -> bool:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in _families())
    return letter.isascii() or any(font.get_char_index(ord(letter)) for font in fonts)


def render(chart: Chart, format_: Literal["svg", "pdf"]) -> bytes:
    look = Look("#000000", paper=True) if format_ == "pdf" else Look(GREY, paper=False)
    out = io.BytesIO()
    with LOCK, style.context(["default", _settings(look)]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        undated = {"CreationDate" if look.paper else "Date": None, "Creator": None}
        _figure(chart, look).savefig(
            out, format=format_, transparent=not look.paper, metadata=undated
        )
    if look.paper:
        return out.getvalue()
    # The text was laid out in DejaVu Sans, which is wider than any of these.
    fonts = ", ".join(PAGE_FONTS)
    return out.getvalue().replace(b"font-family: 'DejaVu Sans'", f"font-family: {fonts}".encode())


def _settings(look: Look) -> dict[str, Any]:
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    return dict.fromkeys(inked, look.ink) | {
        "font.family": _families() if look.paper else "DejaVu Sans",
        "font.size": 10,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "biopodium",
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": GREY,
        "grid.alpha": 0.22,
        "grid.linewidth": 0.6,
        "xtick.major.size": 0,
        "ytick.major.size": 0,
        "xtick.major.pad": 6,
        "ytick.major.pad": 6,
        "lines.linewidth": 1.7,
        "hatch.linewidth": 0.5,
    }


def _figure(chart: Chart, look: Look) -> Figure:
    figure = Figure(figsize=SIZE, layout="constrained")
    axes = figure.add_subplot()
    place_x = _scale(
        axes.xaxis, axes.set_xlim, chart.x, [x for s in chart.series for x in s.x], look
    )
    place_y = _scale(
        axes.yaxis, axes.set_ylim, chart.y, [y for s in chart.series for y in s.y], look
    )
    lines: list[tuple[str, Artist]] = []
    marks: dict[str, Artist] = {}
    labels: list[tuple[str, float, float]] = []
    for series in chart.series:
        x, y = place_x(series.x), place_y(series.y)
        if series.style == "upright":
            for at in x:
                marks[series.name] = axes.axvline(at, color=look.ink, linewidth=1.2, linestyle="--")
        elif series.style == "mark":
            # A mark takes the colour of the line before it. Marks of one name share a legend line.
            shape = MARKERS[len(marks) % len(MARKERS)]
            if isinstance(known := marks.get(series.name), Line2D):
                shape = str(known.get_marker())
            ring: dict[str, Any] = {"marker": shape, "ms": 9, "mew": 2, "mfc": "none", "ls": ""}
            colour = COLOURS[max(len(lines) - 1, 0) % len(COLOURS)]
            axes.plot(x, y, color=colour, zorder=4, clip_on=False, **ring)
            marks[series.name] = Line2D([], [], color=look.ink, **ring)
        else:
            lines.append((series.name, _draw(axes, series, x, y, len(lines), look)))
        labels += zip((look.text(label, 24) for label in series.labels), x, y, strict=False)
    _label_points(axes, labels)
    if len(lines) > MAX_LEGEND:
        lines[MAX_LEGEND:] = [(f"and {len(lines) - MAX_LEGEND} more", Line2D([], [], ls=""))]
    _legend(figure, [*lines, *marks.items()], look)
    return figure


def _label_points(axes: Axes, labels: list[tuple[str, float, float]]) -> None:
    """A label that would cover an earlier one is left out."""
    width, height = np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())
    taken: list[Bbox] = []
    for label, x, y in labels:
        box = Bbox.from_bounds(x / width, y / height, 0.018 * len(label), 0.045)
        if not box.count_overlaps(taken):
            taken.append(box)
            axes.annotate(label, (x, y), (5, 5), textcoords="offset points", fontsize=8)


def _draw(axes: Axes, series: Series, x: Floats, y: Floats, number: int, look: Look) -> Artist:
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    if series.style == "bars":
        gaps = np.diff(np.unique(x))
        half = gaps.min() / 2 if len(gaps) else 0.4
        corners = (x[:, None] + [-half, -half, half, half], y[:, None] * [0, 1, 1, 0])
        outline = Polygon(
            np.stack(corners, axis=-1).reshape(-1, 2),
            facecolor=(colour, 0.25 if look.paper and number else 0.55),
            edgecolor=colour,
            linewidth=0,
            hatch=HATCHES[number % len(HATCHES)] if look.paper else "",
        )
        axes.add_patch(outline)
        axes.autoscale_view()
        return outline
    if series.style == "points":
        return axes.plot(x, y, marker, color=colour, markersize=4, alpha=0.7, mew=0)[0]
    dotted = len(x) == 1 or (series.style == "measured" and len(x) <= 2 * FEW_POINTS)
    [line] = axes.plot(
        x,
        y,
        color=colour,
        linestyle=DASHES[number % len(DASHES)],
        drawstyle="steps-post" if series.style == "steps" else "default",
        marker=marker if dotted else "",
        markersize=3.4,
        markeredgewidth=0,
        zorder=3,
    )
    return line


def _legend(figure: Figure, named: list[tuple[str, Artist]], look: Look) -> None:
    named = [(look.text(name, 88), artist) for name, artist in named if name]
    if not named:
        return
    # A letter of a CJK script is as wide as two others.
    longest = max(len(name) + sum(ord(c) > 0x2E7F for c in name) for name, _ in named)
    columns = max(1, min(len(named), 66 // (longest + 8)))
    labels = [textwrap.fill(name, 50 if name.isascii() else 28) for name, _ in named]
    rows = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    figure.set_figheight(SIZE[1] + 0.21 * rows)
    legend = figure.legend(
        [artist for _, artist in named],
        ["-"] * len(named),  # given here, a name that starts with _ would be left out
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
        handlelength=2.6,
        columnspacing=1.4,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _scale(
    drawn: DrawnAxis,
    limit: Callable[[float, float], object],
    axis: Axis,
    values: list[float],
    look: Look,
) -> Place:
    drawn.set_label_text(look.text(axis.title, 56) + " (%)" * axis.percent)
    factor = 100 if axis.percent else 1
    if axis.scale == "linear":
        whole = bool(values) and not axis.percent and all(value % 1 == 0 for value in values)
        drawn.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
        if axis.percent:
            drawn.set_major_formatter(FuncFormatter(lambda value, _: _number(value * factor)))
            if values and min(values) >= 0:
                top = max(values) or 0.01
                limit(-top / 40, top * 1.05)
        return lambda points: np.asarray(points, float)
    # Both other scales put 0 infinitely far away, so it gets a place of its own at the edge.
    least = min((value for value in values if value > 0), default=0.01)
    warp: Place
    if axis.scale == "log":
        first, last = math.floor(math.log10(least)), math.log10(max([*values, least]))
        powers = range(first, max(math.ceil(last), first + 1) + 1)
        ticks, warp = [10.0**power for power in powers], _log
    else:
        first = min(math.floor(math.log10(least)), -2)
        tail = [10.0**power for power in range(max(first, -9), -1)]
        ticks, warp = [*tail, 0.05, 0.2, 0.5, 0.8, 0.95], probit
    low, high = warp([ticks[0], ticks[-1]])
    span = high - low
    zero = low - span / 9 if any(value <= 0 for value in values) else low
    spaced = [(zero, "0")] if zero < low else []
    taken = math.inf
    for tick in reversed(ticks):
        at, label = float(warp(tick)), _number(tick * factor)
        if tick == ticks[-1] and max(values, default=0) > tick:
            label = f"≥{label}"  # higher values are drawn here too
        if taken - at > span * (0.022 * len(label) + 0.02):
            spaced.append((at, label))
            taken = at
    drawn.set_ticks([at for at, _ in spaced], [label for _, label in spaced])
    limit(zero - span / 40, high + span / 40)
    return lambda points: np.where(np.asarray(points) > 0, warp(points).clip(low, high), zero)


def _log(values: ArrayLike) -> Floats:
    return np.asarray(np.log10(np.asarray(values, float).clip(min=1e-300)))


def _number(value: float) -> str:
    return f"{value:,.9f}".rstrip("0").rstrip(".")
