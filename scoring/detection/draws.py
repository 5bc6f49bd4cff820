"""The bootstrap of a detection measure: images are drawn, with their faces and detections."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from scoring.arrays import Rows
from scoring.bootstrap import DRAWS, Term, binomial_floor, draw_weights, over_folds, summarise_draws
from scoring.details import Draws
from scoring.detection.faces import ROW
from scoring.detection.figures import Counts, Points, figures
from scoring.detection.outcome import Entry, Outcome, Part
from scoring.detection.settings import DetectionSettings
from scoring.keys import Key


def draws(
    key: Key, settings: DetectionSettings, entry: Entry, measure: str, seed: int
) -> Draws | None:
    set_, _, name = measure.partition("_")
    figure = figures(settings, settings.subset_tags(key.summary())).get(name)
    if figure is None or set_ not in entry.sets:
        return None
    outcome = Outcome(key, settings, entry, [figure.subset] if figure.subset else [])
    parts = [part for (_, own), part in outcome.parts("fold", "set") if own == set_]
    observed = [part.points(figure.subset) for part in parts]
    if not all(points.faces for points in observed):
        return None

    # In order of name, so that the order of the key's rows changes no draw.
    images = outcome.images.filter(set=set_).sort("image")
    weights = draw_weights(images["fold"].rank("dense").to_numpy() - 1, seed)
    bundle = np.zeros(outcome.size, np.intp)
    bundle[images[ROW].to_numpy()] = weights.bundle
    values = np.zeros(DRAWS)
    for part, whole in zip(parts, observed, strict=True):
        drawn = _drawn_points(part, figure.subset, whole, bundle, weights.times)
        # A draw that holds no face has no rate. It keeps the observed one.
        values += [float(figure.of(p if p.faces or not figure.unit else whole)) for p in drawn]
    values /= len(parts)

    if figure.unit:
        rate = over_folds([Term(float(figure.of(points)), points.faces) for points in observed])
        return summarise_draws(values, "images", [rate])
    if name == "false_positives":
        return summarise_draws(values, "images")
    # Missed faces are a rate too, whose exact interval still has a width when none is missed.
    faces = np.mean([points.faces for points in observed])
    missed = over_folds([Term(points.missed / points.faces, points.faces) for points in observed])
    value = np.mean([float(figure.of(points)) for points in observed])
    low, high = value + (np.array(binomial_floor([missed])) - missed.rate) * faces
    return summarise_draws(values, "images", floor=(max(float(low), 0), float(high)))


def _drawn_points(
    part: Part, subset: str, whole: Points, bundle: Rows, times: Counts
) -> Iterator[Points]:
    outcome, matches, rows = part.outcome, part.outcome.matches[subset], part.detections
    # A point that only adds false positives is the best of nothing, so it joins the next.
    gains = (matches.hits != 0) | (matches.overlap != 0) | (matches.false < 0)
    kept = np.unique(np.r_[0, outcome.point[rows][gains[rows]], whole.grid, outcome.last_point])
    places = kept.searchsorted(outcome.point[rows]), bundle[outcome.detection_images[rows]]
    tables = [
        csr_array((steps[rows].astype(np.int64), places), shape=(len(kept), len(times)))
        for steps in (matches.hits, matches.false, matches.overlap)
    ]
    for table in tables:
        table.eliminate_zeros()
    faces = np.bincount(bundle[outcome.face_images[part.faces(matches)]], minlength=len(times))
    grid = kept.searchsorted(whole.grid)
    for draw in times.T.astype(np.int64):
        hits, false, overlap = ((table @ draw).cumsum() for table in tables)
        yield Points(int(faces @ draw), hits, false, overlap, grid)
