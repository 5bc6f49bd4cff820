"""An entry matched with the key's faces, and the figures that follow."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from scoring.arrays import Rows
from scoring.detection.faces import GEOMETRY, IGNORE, ROW, SIZE, faces_of, images_of
from scoring.detection.figures import Counts, Points, figures
from scoring.detection.matching import Mask, Matches, match
from scoring.detection.regions import Regions
from scoring.detection.settings import YES, DetectionSettings
from scoring.evaluation import Evaluation, Fold, Notice
from scoring.keys import Key
from scoring.summaries import natural
from scoring.wording import set_title

GRID = 1 - np.arange(1, 1001) / 1000  # WIDER FACE's thresholds


@dataclass(frozen=True, eq=False)
class Entry:
    """The detections in the images that count, with ROW, a box or an ellipse, and a score."""

    detections: pl.DataFrame
    sets: list[str]
    warnings: list[Notice] = field(default_factory=list)


class Outcome:
    """Every match of an entry: for all faces that count (""), and for each of `subsets`."""

    def __init__(
        self,
        key: Key,
        settings: DetectionSettings,
        entry: Entry,
        subsets: list[str],
        tags: Collection[str] = (),
    ) -> None:
        summary = key.summary()
        images = images_of(key).filter(pl.col("set").is_in(entry.sets))
        self.images = images.select(ROW, "image", "fold", "set").collect()
        self.size = summary["trials"] + summary["dropped"]
        self.faces = faces_of(key, {*tags, *settings.only, *subsets, IGNORE})
        shape = [name for name in GEOMETRY if name in entry.detections]
        detections = entry.detections.sort(ROW, -pl.col("score"), *shape)

        sizes = None
        if settings.matching == "fddb":
            columns = pl.col(SIZE).cast(pl.Float64, strict=False)
            sizes = key.frame.select(columns).collect().to_numpy().T
        grow = 1 if settings.matching == "wider" else 0
        found, true = (Regions.of(table, sizes, grow) for table in (detections, self.faces))
        self.detection_images, self.face_images = found.image, true.image

        counted = ~self._tagged(IGNORE, YES)
        for tag, values in settings.only.items():
            counted &= self._tagged(tag, values)
        masks = [counted, *(counted & self._tagged(tag, YES) for tag in subsets)]
        self.matches = dict(zip(["", *subsets], match(settings, found, true, masks), strict=True))

        # Detections with equal scores share a point. Point 0 has no detection.
        falling, points = np.unique(-detections["score"].to_numpy(), return_inverse=True)
        self.point, self.last_point = points + 1, len(falling)
        halves = falling / -2  # whose range cannot overflow
        span = halves[0] - halves[-1] if len(halves) else 0
        scaled = (halves - halves[-1]) / span if span else np.ones(len(halves))
        self.grid = (-scaled).searchsorted(-GRID, "right")

    def _tagged(self, tag: str, values: Collection[str]) -> Mask:
        if tag not in self.faces:
            return np.zeros(self.faces.height, bool)
        return self.faces[tag].fill_null("").is_in(values).to_numpy()

    def parts(self, *columns: str) -> Iterator[tuple[tuple[str, ...], Part]]:
        """The images with each combination of values in `columns`."""
        groups = self.images.partition_by(columns, as_dict=True)
        for values in sorted(groups, key=lambda values: [natural(value) for value in values]):
            yield values, Part(self, groups[values][ROW].to_numpy())


@dataclass(frozen=True, eq=False)
class Part:
    """Some images of an outcome."""

    outcome: Outcome
    rows: Rows

    @cached_property
    def _held(self) -> Mask:
        held = np.zeros(self.outcome.size, bool)
        held[self.rows] = True
        return held

    @cached_property
    def detections(self) -> Rows:
        return np.flatnonzero(self._held[self.outcome.detection_images])

    def faces(self, matches: Matches) -> Rows:
        return np.flatnonzero(self._held[self.outcome.face_images] & matches.counted)

    def points(self, subset: str = "") -> Points:
        outcome, matches = self.outcome, self.outcome.matches[subset]
        whole = len(self.detections) == len(outcome.point)
        own = slice(None) if whole else self.detections
        point = outcome.point[own]

        def total(steps: Counts) -> Counts:
            added = np.bincount(point, steps[own], outcome.last_point + 1)
            return added.astype(np.int64).cumsum()

        hits, false, overlap = map(total, (matches.hits, matches.false, matches.overlap))
        return Points(len(self.faces(matches)), hits, false, overlap, outcome.grid)


def evaluate(key: Key, settings: DetectionSettings, entry: Entry) -> Evaluation:
    subsets = settings.subset_tags(key.summary())
    outcome, declared = Outcome(key, settings, entry, subsets), figures(settings, subsets)
    folds: dict[str, Fold] = {}
    warnings = list(entry.warnings)
    for (name, set_), part in outcome.parts("fold", "set"):
        fold = folds.setdefault(name, Fold(name, None, {}, {}))
        points = {subset: part.points(subset) for subset in outcome.matches}
        for measure, figure in declared.items():
            if points[figure.subset].faces:
                fold.metrics[f"{set_}_{measure}"] = figure.of(points[figure.subset])
        counts = {
            "images": len(part.rows),
            "detections": len(part.detections),
            "faces": points[""].faces,
            "hits": points[""].hits[-1],
            "false_positives": points[""].false[-1],
            **{f"faces[{subset}]": points[subset].faces for subset in subsets},
        }
        fold.counts.update({f"{set_}_{what}": int(count) for what, count in counts.items()})
        if not points[""].faces:
            text = f"No face counts in {set_title(name, set_)}, so it has no figures."
            warnings.append(Notice(text, frozenset({set_})))
    return Evaluation(list(folds.values()), warnings)
