"""The five rules by which detections find faces."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import linear_sum_assignment
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from scoring.arrays import Rows
from scoring.detection.faces import LANDMARKS
from scoring.detection.figures import WHOLE, Counts
from scoring.detection.regions import Regions, near, shared_area
from scoring.detection.settings import DetectionSettings

Mask = NDArray[np.bool_]
MISSED = -1
BATCH_PAIRS = 2_000_000  # of a detection and a face of the same image
SLACK = 1 + 1e-9  # keeps float noise from deciding a case on the limit


@dataclass(frozen=True, eq=False)
class Matches:
    """What each detection adds to the totals as the threshold passes it, and each face's fate."""

    counted: Mask  # per face: it is not ignored
    found: Counts  # per face: the overlap of its hit in WHOLEs, or MISSED
    hits: Counts
    false: Counts
    overlap: Counts


@dataclass(frozen=True, eq=False)
class Pairs:
    """In the detections' order, and for each from its highest overlap down."""

    detection: Rows
    face: Rows
    overlap: Counts
    correct: Mask

    @cached_property
    def best(self) -> tuple[Rows, Mask]:
        """Each detection's best pair, and whether no earlier one's has the same face."""
        best = np.flatnonzero(np.diff(self.detection, prepend=-1))
        first = np.zeros(len(best), bool)
        first[np.unique(self.face[best], return_index=True)[1]] = True
        return best, first


def match(
    settings: DetectionSettings, detections: Regions, faces: Regions, counted: list[Mask]
) -> list[Matches]:
    """The matches for each choice of faces that count.

    Both kinds of region are sorted by image, and an image's detections in the order of their turns.
    """
    size = len(detections.image)
    results = [
        Matches(
            mask,
            found=np.full(len(mask), MISSED),
            hits=np.zeros(size, np.int16),
            false=np.ones(size, np.int16),
            overlap=np.zeros(size, np.int64),
        )
        for mask in counted
    ]
    rule = {"fddb": _assign_afresh, "wider": _take_the_best}.get(settings.matching, _take_in_turn)

    def settle(batch: tuple[slice, slice]) -> None:
        pairs = _pairs(settings, detections, batch[0], faces, batch[1])
        for matches in results:
            rule(pairs, matches)

    with ThreadPoolExecutor(2) as pool:  # batches share no detection and no face
        list(pool.map(settle, _batches(detections.image, faces.image)))
    return results


def _batches(detections: Rows, faces: Rows) -> Iterator[tuple[slice, slice]]:
    """Runs of whole images, so that memory stays small even if every box meets every face."""
    images, sizes = np.unique_counts(faces)
    first, last = detections.searchsorted(images), detections.searchsorted(images, "right")
    batch = np.cumsum(sizes * (last - first)) // BATCH_PAIRS
    starts = np.append(0, sizes.cumsum())
    for a, b in pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)), len(images)]):
        yield slice(first[a], last[b - 1]), slice(starts[a], starts[b])


def _pairs(
    settings: DetectionSettings, detections: Regions, here: slice, faces: Regions, there: slice
) -> Pairs:
    """The pairs that are correct or, for fddb, that overlap at all."""
    rule = settings.matching
    gap = settings.centre_distance if rule == "rowley" else 0
    # Boxes with an IoU of t still meet when each loses the share t of its width and height.
    by_iou = rule not in ("rowley", "fddb") and settings.overlap == "iou"
    trim = settings.overlap_limit if by_iou and detections.boxes and faces.boxes else 0
    detection, face = near(detections, here, faces, there, gap, trim)
    shared = shared_area(detections, detection, faces, face)
    whole = faces.area[face]
    if settings.overlap == "iou":
        whole = whole + detections.area[detection] - shared
    overlap = np.rint((shared / whole.clip(min=1e-9)).clip(0, 1) * WHOLE).astype(np.int64)

    limit = round(settings.overlap_limit * WHOLE)
    correct = overlap >= limit if rule == "wider" else overlap > limit
    if rule == "rowley":
        correct = _alike(settings, detections, detection, faces, face)
    if rule == "landmarks":
        correct &= _holds_landmarks(detections, detection, faces, face)
    kept = np.flatnonzero(overlap > 0 if rule == "fddb" else correct)
    kept = kept[np.lexsort((face[kept], detection[kept] * (WHOLE + 1) - overlap[kept]))]
    return Pairs(detection[kept], face[kept], overlap[kept], correct[kept])


def _alike(
    settings: DetectionSettings, one: Regions, here: Rows, other: Regions, there: Rows
) -> Mask:
    apart = one.bounds[:, here] - other.bounds[:, there]
    distance = np.hypot(apart[0] + apart[2], apart[1] + apart[3]) / 2
    small, large = np.sqrt(np.sort([one.box_area[here], other.box_area[there]], axis=0))
    close = distance <= settings.centre_distance * SLACK
    return np.asarray(close & (large <= small * settings.scale_factor * SLACK))


def _holds_landmarks(detections: Regions, detection: Rows, faces: Regions, face: Rows) -> Mask:
    left, top, right, bottom = detections.bounds[:, detection]
    outside = np.zeros(len(face), bool)
    for point in (point for point in LANDMARKS if f"{point}_x" in faces.table):
        x, y = (faces.table[f"{point}_{axis}"].to_numpy()[face] for axis in "xy")
        # An unseen point is nan, which lies outside nothing.
        outside |= (x < left) | (x > right + 1e-9) | (y < top) | (y > bottom + 1e-9)
    return ~outside


def _record(pairs: Pairs, taken: Rows, matches: Matches) -> None:
    """Enter the pairs that were made. A detection of an ignored face is neither hit nor false."""
    matches.false[pairs.detection[taken]] = 0
    hits = taken[matches.counted[pairs.face[taken]]]
    matches.hits[pairs.detection[hits]] = 1
    matches.found[pairs.face[hits]] = pairs.overlap[hits]


def _take_in_turn(pairs: Pairs, matches: Matches) -> None:
    """Each detection takes its best free face. An ignored face is always free."""
    made, used, last = [], set(), -1
    rows = (pairs.detection.tolist(), pairs.face.tolist(), matches.counted[pairs.face].tolist())
    for at, (detection, face, counted) in enumerate(zip(*rows, strict=True)):
        if detection != last and face not in used:
            made.append(at)
            last = detection
            if counted:
                used.add(face)
    _record(pairs, np.array(made, np.intp), matches)


def _take_the_best(pairs: Pairs, matches: Matches) -> None:
    """Each detection goes for its best face, and only the first to do so gets it."""
    best, first = pairs.best
    _record(pairs, best[first | ~matches.counted[pairs.face[best]]], matches)


def _assign_afresh(pairs: Pairs, matches: Matches) -> None:
    """After each detection, the assignment with the greatest total overlap.

    A detection that is left out once is never needed again, so only those in use are kept.
    """
    for group in _linked(pairs):
        detections, row = np.unique(pairs.detection[group], return_inverse=True)
        faces, column = np.unique(pairs.face[group], return_inverse=True)
        overlap = np.zeros((len(detections), len(faces)), np.int64)
        correct = np.zeros(overlap.shape, bool)
        overlap[row, column], correct[row, column] = pairs.overlap[group], pairs.correct[group]
        counted = matches.counted[faces]
        # Per pair: whether it is a hit, whether it is spared being false, and its overlap.
        worth = np.stack([correct & counted, correct, overlap * counted], axis=-1)
        totals = np.zeros((len(detections) + 1, 3), np.int64)
        used = columns = np.zeros(0, np.intp)
        for turn in range(len(detections)):
            tried = np.concatenate([used, [turn]])
            rows, columns = linear_sum_assignment(overlap[tried], maximize=True)
            used = tried[rows]
            totals[turn + 1] = worth[used, columns].sum(axis=0)
        hits, spared, gained = np.diff(totals, axis=0).T
        matches.hits[detections], matches.false[detections] = hits, 1 - spared
        matches.overlap[detections] = gained
        hit = correct[used, columns] & counted[columns]
        matches.found[faces[columns[hit]]] = overlap[used, columns][hit]


def _linked(pairs: Pairs) -> list[Rows]:
    """The pairs, in groups that share no detection and no face."""
    if not len(pairs.face):
        return []
    detections = pairs.detection - pairs.detection[0]
    faces = pairs.face - pairs.face.min() + detections[-1] + 1
    links = coo_array((np.ones(len(faces), bool), (detections, faces)), shape=[faces.max() + 1] * 2)
    groups = connected_components(links, directed=False)[1][faces]
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
