"""An entry's comparisons for each fold and set. No subject is looked at."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.format import MAGIC_PREFIX
from numpy.typing import NDArray

from scoring.alignment import SPARE_BYTES, note_stray, refusal_of, wanted_files
from scoring.arrays import Rows
from scoring.documents import too_wide
from scoring.files import File
from scoring.identification import matrices, pairs
from scoring.identification.matrices import Matrix
from scoring.identification.pairs import Pairs
from scoring.identification.rosters import Roster, Rosters
from scoring.identification.settings import IdentificationSettings
from scoring.keys import Key
from scoring.layouts import NoScores, find_layout
from scoring.names import folds_named, sets_named
from scoring.problems import Refused
from scoring.wording import first_few

BYTES_PER_PAIR = 1024
MATRIX_FORM = (
    "A matrix is taken too: the references in its header, spelled as on the trial list, and a "
    "probe at the start of each row."
)


@dataclass(frozen=True, eq=False)
class Comparisons:
    """One fold and set, without what is dropped."""

    key: Key
    fold: str
    set: str
    probes: Rows  # of the key
    references: Rows
    scores: Matrix  # a row for each probe, on the submitted scale; nan where there is none
    acquired: NDArray[np.bool_]  # the probe has any score
    candidates: Rows | None = None  # of candidate lists: each score's place in `references`


def read_comparisons(
    key: Key, settings: IdentificationSettings, files: list[File], sets: Collection[str]
) -> list[Comparisons]:
    listed = Rosters(key)
    needed = [roster for roster in listed.all if roster.set in sets]
    files = wanted_files(files, sets)
    names = [file.name for file in files]
    folds = folds_named(names, list(dict.fromkeys(roster.fold for roster in listed.all)))
    given: dict[Roster, dict[str, Matrix | Pairs]] = defaultdict(dict)
    problems, strays = [], list[str]()
    most_bytes = SPARE_BYTES + BYTES_PER_PAIR * sum(r.shape[0] * r.shape[1] for r in listed.all)
    for file, fold, set_ in zip(files, folds, sets_named(names), strict=True):
        file = replace(file, limit=min(file.limit, most_bytes))
        try:
            read = _read_file(file, listed, listed.named(fold, set_), needed, settings)
        except NoScores as refusal:
            note_stray(strays, refusal)
        except Refused as refusal:
            problems += refusal.problems
        else:
            for roster, scores in read.items():
                given[roster][file.name] = scores
    if absent := [roster.title for roster in needed if roster not in given]:
        told = problems or (strays and not given)
        problems += (
            [] if told else [f"The entry has no scores for {first_few(absent, len(absent))}."]
        )
        problems += [*strays, MATRIX_FORM] if strays else []
    entry = []
    for roster in (roster for roster in needed if roster in given):
        try:
            entry.append(_comparisons(key, settings, listed, roster, given.pop(roster)))
        except Refused as refusal:
            problems += refusal.problems
    if problems:
        raise refusal_of(problems)
    return entry


def _read_file(
    file: File,
    listed: Rosters,
    named: list[Roster],
    needed: list[Roster],
    settings: IdentificationSettings,
) -> dict[Roster, Matrix] | dict[Roster, Pairs]:
    allow_nan = settings.failures == "reject"
    shaped = [roster for roster in named if roster in needed] or named
    if file.start(len(MAGIC_PREFIX)) == MAGIC_PREFIX:
        return dict([matrices.read_npy(file, shaped, allow_nan)])
    if heading := matrices.find_heading(file, listed, named, loosely=False):
        return {heading.roster: matrices.read_headed(heading, listed, allow_nan)}
    try:
        layout = find_layout(file, listed, most_scores=1, bare=False)
    except NoScores as refusal:
        if heading := matrices.find_heading(file, listed, named, loosely=True):
            return {heading.roster: matrices.read_headed(heading, listed, allow_nan)}
        if bare := matrices.read_bare(file, shaped, allow_nan):
            return dict([bare])
        if refusal.problems == too_wide(file).problems:
            raise NoScores(
                f"{file.name} looks like a matrix, but its header has unknown ids only. Use the "
                "names of the trial list (its aliases, if any)."
            ) from None
        raise
    return pairs.read_pairs(layout, listed, named, needed, allow_nan)


def _comparisons(
    key: Key,
    settings: IdentificationSettings,
    listed: Rosters,
    roster: Roster,
    parts: dict[str, Matrix | Pairs],
) -> Comparisons:
    probes, references = roster.probes, roster.references
    place = (
        key,
        roster.fold,
        roster.set,
        probes.rows[probes.counts],
        references.rows[references.counts],
    )
    shape = len(place[3]), len(place[4])
    sign, most = settings.sign, settings.candidates
    name, matrix = next(iter(parts.items()))
    lines = {name: part for name, part in parts.items() if isinstance(part, Pairs)}
    if len(lines) < len(parts) > 1:
        raise Refused(f"{first_few(parts, len(parts))} all hold {roster.title}. Keep one.")
    if isinstance(matrix, Pairs):
        whole = pairs.joined(lines, roster)
        pairs.refuse_gaps(name, whole, roster, listed, complete=not most)
        if most:
            probe, reference = np.divmod(whole.cells, len(references))
            probe = (probes.counts.cumsum() - 1)[probe]
            reference = (references.counts.cumsum() - 1)[reference]
            acquired = np.bincount(probe[~np.isnan(whole.scores)], minlength=shape[0]) > 0
            scores, candidates = _best(probe, reference, whole.scores, shape[0], most, sign)
            return Comparisons(*place, scores, acquired, candidates)
        matrix = whole.scores.reshape(shape)
    elif shape != roster.shape:
        matrix = matrix[np.ix_(probes.counts, references.counts)]
    acquired = ~np.isnan(matrix[:, 0])
    for row in np.flatnonzero(~acquired):
        acquired[row] = not np.isnan(matrix[row]).all()
    if not most:
        return Comparisons(*place, matrix, acquired)
    cut = []
    for rows in matrices.row_blocks(matrix):
        block, keep = matrix[rows], min(most + 1, shape[1])
        best = np.argpartition(-sign * block, keep - 1, axis=1)[:, :keep]
        probe = np.repeat(np.arange(len(block)), keep)
        cut.append(_best(probe, best.ravel(), block[probe, best.ravel()], len(block), most, sign))
    scores, candidates = map(np.concatenate, zip(*cut, strict=True))
    return Comparisons(*place, scores, acquired, candidates)


def _best(
    probe: Rows, reference: Rows, scores: Matrix, probes: int, most: int, sign: int
) -> tuple[Matrix, Rows]:
    """Each probe's `most` best scores and their references. A tie across the cut is left out."""
    order = np.lexsort((-sign * scores, probe))
    probe = probe[order]
    turn = np.arange(len(probe)) - probe.searchsorted(probe)
    kept = turn <= most
    best, candidates = np.full((probes, most + 1), np.nan), np.zeros((probes, most + 1), np.int32)
    best[probe[kept], turn[kept]] = scores[order[kept]]
    candidates[probe[kept], turn[kept]] = reference[order[kept]]
    best[best == best[:, -1:]] = np.nan
    return best[:, :-1], candidates[:, :-1]
