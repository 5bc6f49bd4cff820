"""The curves and breakdowns of a detection entry. Folds are pooled."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import polars as pl

from scoring.curves import rate_axis, thinned
from scoring.details import Axis, Chart, Details, Series, Sheet
from scoring.detection.faces import IGNORE
from scoring.detection.figures import WHOLE, Points, figures, precision
from scoring.detection.matching import MISSED
from scoring.detection.outcome import Entry, Outcome, Part
from scoring.detection.settings import DetectionSettings
from scoring.keys import Key
from scoring.measures import GROUPS
from scoring.summaries import natural

BINS = 20


def details(key: Key, settings: DetectionSettings, entry: Entry) -> Details:
    summary = key.summary()
    tags = [tag for tag in summary["tags"] if tag != IGNORE]
    outcome = Outcome(key, settings, entry, settings.subset_tags(summary), tags)
    charts, sheets = [], []
    for (set_,), part in outcome.parts("set"):
        if len(part.faces(outcome.matches[""])):
            curve = _precision_recall if settings.matching == "wider" else _roc
            charts += [curve(settings, set_, part), _overlaps(settings, set_, part)]
            sheets += [_breakdown(settings, set_, part, tag) for tag in tags]
    notes = ["Curves and breakdowns pool the folds."] if len(summary["folds"]) > 1 else []
    if outcome.last_point == 1:
        notes.append("The detections have no scores, or all the same, so a curve is one point.")
    return Details(charts=charts, sheets=sheets, notes=notes)


def _line(name: str, x: np.ndarray, y: np.ndarray, points: Points) -> Series:
    """From the first point with a detection that counts."""
    held = np.flatnonzero(points.hits + points.false)
    line = thinned(name, x[held], y[held])
    single = len(set(zip(line.x, line.y, strict=True))) == 1
    return Series(name=name, x=line.x[:1], y=line.y[:1], style="points") if single else line


def _roc(settings: DetectionSettings, set_: str, part: Part) -> Chart:
    points = part.points()
    rates = {"Detection rate": points.hits / points.faces}
    if settings.matching == "fddb":
        rates["Continuous rate"] = points.overlap / points.faces / WHOLE
    return Chart(
        name=f"{set_}-roc",
        title=f"ROC: {GROUPS[set_].lower()} set",
        caption="The share of faces found against the number of false positives, at each score.",
        x=Axis(title="False positives"),
        y=rate_axis("Detection rate"),
        series=[_line(name, points.false, rate, points) for name, rate in rates.items()],
        needs=frozenset({set_}),
        comparable=True,
    )


def _precision_recall(settings: DetectionSettings, set_: str, part: Part) -> Chart:
    def curves() -> Iterator[Series]:
        # The last subset, which the board ranks on by default, stands for the entry.
        for subset in [*part.outcome.matches][:0:-1] or [""]:
            if (points := part.points(subset)).faces:
                recall, precise = points.hits / points.faces, precision(points.hits, points.false)
                yield _line(subset.capitalize() or "All faces", recall, precise, points)

    return Chart(
        name=f"{set_}-precision-recall",
        title=f"Precision and recall: {GROUPS[set_].lower()} set",
        caption="The share of detections that are right against the share of faces found.",
        x=rate_axis("Recall"),
        y=rate_axis("Precision"),
        series=list(curves()),
        needs=frozenset({set_}),
        comparable=True,
    )


def _overlaps(settings: DetectionSettings, set_: str, part: Part) -> Chart:
    matches = part.outcome.matches[""]
    found = matches.found[part.faces(matches)]
    bins = np.where(found == MISSED, 0, (-(-found * BINS // WHOLE)).clip(min=1))
    counts = np.bincount(bins, minlength=BINS + 1).tolist()
    ends = (np.arange(BINS + 1) / BINS).tolist()
    return Chart(
        name=f"{set_}-overlap",
        title=f"Faces by overlap: {GROUPS[set_].lower()} set",
        caption=f"Each bar counts the faces found with an overlap in the {100 // BINS} points up "
        "to its own. Missed faces stand at zero.",
        x=rate_axis("IoU" if settings.overlap == "iou" else "Share covered"),
        y=Axis(title="Faces"),
        series=[Series(name="Faces", x=ends, y=[*counts], style="bars")],
        needs=frozenset({set_}),
    )


def _breakdown(settings: DetectionSettings, set_: str, part: Part, tag: str) -> Sheet:
    matches = part.outcome.matches[""]
    rows = part.faces(matches)
    faces = pl.DataFrame(
        {"value": part.outcome.faces[tag].gather(rows), "found": matches.found[rows] != MISSED}
    )
    groups = faces.fill_null("").group_by("value").agg(pl.len(), pl.col("found").sum()).rows()
    rate = figures(settings, [])["detection_rate"].measure(set_, "detection_rate")
    return Sheet(
        name=f"{set_}-by-{tag}",
        title=f"Faces by {tag}: {GROUPS[set_].lower()} set",
        caption="The faces that count. A false positive has no face, and so no tag.",
        headings=[tag.capitalize(), "Faces", "Found", "Missed", "Detection rate (%)"],
        rows=[
            [value or "(none)", *map(str, (n, hit, n - hit)), rate.format(Fraction(hit, n))]
            for value, n, hit in sorted(groups, key=lambda group: natural(group[0]))
        ],
        needs=frozenset({set_}),
        column=tag,
    )
