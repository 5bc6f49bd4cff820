"""Each probe's search of the gallery, with one score for each subject, high meaning genuine.

A comparison with no score is -inf here, which no threshold accepts.
"""

import zlib
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoring.arrays import Rows
from scoring.identification.matrices import Matrix, row_blocks
from scoring.identification.reading import Comparisons
from scoring.rates import Classes, Floats, Ranked


@dataclass(frozen=True, eq=False)
class Found:
    """What the figures need to know of each probe."""

    enrolled: NDArray[np.bool_]
    acquired: NDArray[np.bool_]
    genuine: Floats  # G
    impostor: Floats  # I
    second: Floats  # the second best score of any subject
    ranks: Floats  # infinite where there is no G

    def __getitem__(self, probes: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[probes] for field in fields(self)))


@dataclass(eq=False)
class Searches:
    mates: Rows  # each probe's subject in `gallery`, or -1
    acquired: NDArray[np.bool_]
    genuine: Floats
    impostors: Matrix  # probes × subjects or, for candidate lists, × candidates
    gallery: Rows  # for each subject, a row of the key that is one of its references

    @classmethod
    def of(cls, comparisons: Comparisons, sign: int) -> Self:
        codes = comparisons.key.codes("subject").codes
        people, first, subject_of = np.unique(
            codes[comparisons.references], return_index=True, return_inverse=True
        )
        at = people.searchsorted(codes[comparisons.probes]).clip(max=len(people) - 1)
        mates = np.where(people[at] == codes[comparisons.probes], at, -1)
        gallery, probes = comparisons.references[first], np.arange(len(mates))
        if comparisons.candidates is not None:
            subjects = subject_of[comparisons.candidates]
            scores = _best_listed(np.fmax(sign * comparisons.scores, -np.inf), subjects)
            own = subjects == mates[:, None]
            genuine = np.where(own, scores, -np.inf).max(axis=1).astype(np.float64)
            return cls(
                mates, comparisons.acquired, genuine, np.where(own, -np.inf, scores), gallery
            )
        if len(people) == len(subject_of):  # the columns can stay as they are
            mates, gallery = np.where(mates < 0, -1, first[mates]), comparisons.references
        scores = _best_of_subjects(comparisons.scores, subject_of, len(people), sign)
        genuine = np.where(mates < 0, -np.inf, scores[probes, mates]).astype(np.float64)
        scores[probes[mates >= 0], mates[mates >= 0]] = -np.inf
        return cls(mates, comparisons.acquired, genuine, scores, gallery)

    def found(self) -> Found:
        best, next_best = np.empty((2, len(self.mates)))
        for rows in row_blocks(self.impostors):
            block = self.impostors[rows]
            top = np.arange(len(block)), block.argmax(axis=1)
            best[rows], block[top] = block[top], -np.inf
            next_best[rows], block[top] = block.max(axis=1), best[rows]
        second = np.maximum(np.minimum(self.genuine, best), next_best)
        found = ranks(self.impostors, self.genuine)
        return Found(self.mates >= 0, self.acquired, self.genuine, best, second, found)

    def into_classes(self) -> Classes:
        """The genuine and the impostor comparisons. This uses `impostors` up, to spare a copy."""
        enrolled = self.mates >= 0
        scores = self.impostors.reshape(-1)
        del self.impostors
        scores.sort()
        scores = scores[scores.searchsorted(scores.dtype.type(-np.inf), "right") :]
        total = len(self.mates) * len(self.gallery) - int(enrolled.sum())
        negatives = Ranked.of_sorted(scores.view(_AnyPrecision), total)
        return Classes(negatives, ranked(self.genuine[enrolled]))

    def smaller(self, size: int, names: list[str]) -> Self:
        """Each probe against its own subject, if enrolled, and others up to `size` in all.

        The others are the first by a checksum of their `names`: the same for every entry.
        """
        order = sorted(
            range(len(names)), key=lambda at: (zlib.crc32(names[at].encode()), names[at])
        )
        kept = np.array(order[:size])
        impostors = self.impostors.take(kept, axis=1)
        impostors[(self.mates >= 0) & ~np.isin(self.mates, kept), -1] = -np.inf
        return type(self)(self.mates, self.acquired, self.genuine, impostors, self.gallery[kept])


def ranks(impostors: Matrix, genuine: Floats) -> Floats:
    """1 + the impostors that are at least as good."""
    if impostors.shape[1] < 500:
        better: ArrayLike = (impostors >= genuine[:, None]).sum(axis=1)
    else:  # counting is several times faster along no axis
        mates = genuine.astype(impostors.dtype)
        better = [np.count_nonzero(row >= mate) for row, mate in zip(impostors, mates, strict=True)]
    return np.where(genuine > -np.inf, np.add(better, 1), np.inf)


def cmc(of_enrolled: Floats, most: int) -> Floats:
    """The share of probes at each rank from 1 to `most` or better."""
    counts = np.bincount(of_enrolled[of_enrolled <= most].astype(np.intp), minlength=most + 1)
    return np.asarray(counts[1:].cumsum() / len(of_enrolled))


def ranked(scores: Floats) -> Ranked:
    return Ranked(as_failures(scores))


def as_failures(scores: Matrix) -> Floats:
    return np.where(scores == -np.inf, np.nan, scores).astype(np.float64)


def _best_of_subjects(scores: Matrix, subject_of: Rows, subjects: int, sign: int) -> Matrix:
    best = np.empty((len(scores), subjects), scores.dtype)
    order = np.argsort(subject_of, kind="stable")
    starts = subject_of[order].searchsorted(np.arange(subjects))
    for rows in row_blocks(scores):
        block = scores[rows] if sign > 0 else -scores[rows]
        if subjects < len(subject_of):
            block = np.fmax.reduceat(block.take(order, axis=1), starts, axis=1)
        np.fmax(block, -np.inf, out=best[rows])
    return best


def _best_listed(scores: Matrix, subjects: Rows) -> Matrix:
    """Candidate lists, which run from best to worst, without a subject's later entries."""
    order = np.argsort(subjects, axis=1, kind="stable")
    probes, again = np.nonzero(np.diff(np.take_along_axis(subjects, order, axis=1)) == 0)
    scores[probes, order[probes, again + 1]] = -np.inf
    return scores


class _AnyPrecision(np.ndarray[Any, Any]):
    """Sorted scores that a double can search. NumPy would copy single floats to doubles first."""

    def searchsorted(self, values: Any, side: Literal["left", "right"] = "left") -> Any:  # type: ignore[override]
        wanted = np.asarray(values, np.float64)
        with np.errstate(over="ignore"):
            near = wanted.astype(self.dtype)
            passed, back = (near < wanted, np.inf) if side == "left" else (near > wanted, -np.inf)
            near = np.where(passed, np.nextafter(near, self.dtype.type(back)), near)
        return self.view(np.ndarray).searchsorted(near, side)
