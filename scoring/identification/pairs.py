"""Lines of reference, probe and score: every comparison, or each probe's best candidates."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Rows
from scoring.identification.rosters import Roster, Rosters
from scoring.identification.settings import MAX_COMPARISONS
from scoring.layouts import Layout
from scoring.names import set_named, words
from scoring.problems import Refused
from scoring.rates import Floats
from scoring.score_files import Batch, ScoreFile
from scoring.wording import EXAMPLES, counted, first_few


@dataclass(frozen=True)
class Pairs:
    cells: Rows  # probe × the number of references + reference, by their places; rising
    scores: Floats


def read_pairs(
    layout: Layout,
    listed: Rosters,
    named: list[Roster],
    needed: Collection[Roster],
    allow_nan: bool,
) -> dict[Roster, Pairs]:
    file = ScoreFile(layout, listed, allow_nan)
    found = {roster: (bytearray(), bytearray(), bytearray()) for roster in listed.all}
    ignored: list[Rows] = []
    left = min(sum(2 * r.shape[0] * r.shape[1] for r in listed.all) + 100_000, MAX_COMPARISONS)
    for batch in file.batches():
        if (left := left - len(batch.lines)) < 0:
            raise Refused(f"{layout.name} has far more lines than there are comparisons.")
        owners, as_named = np.zeros((2, len(batch.lines)), np.int32)
        # A set that the file is not named for takes only the lines that are left over.
        for roster in sorted(listed.all, key=lambda roster: roster not in named):
            references, probes = roster.references, roster.probes
            reference, probe = references.find(batch.ids[0]), probes.find(batch.ids[1])
            own = (reference >= 0) & (probe >= 0) & _stated(batch, layout, roster)
            own &= (as_named == 0) | (roster in named)
            owners += own
            as_named |= own & (roster in named)
            counts = own & references.counts[reference] & probes.counts[probe] & (roster in needed)
            ignored.append(batch.lines[own & ~counts])
            columns = probe * len(references) + reference, batch.scores[:, 0], batch.lines
            for store, column in zip(found[roster], columns, strict=True):
                store += column[counts].data
        if (owners > 1).any():
            raise Refused(
                f"{layout.name}, line {batch.lines[owners.argmax()]}, has a pair that stands in "
                "several folds or sets. Give one file for each, named like Dev_scores_1.txt, or "
                "add columns headed fold and set."
            )
        file.note("unknown", batch.lines[owners == 0])
        if file.has("unknown") and not layout.loosely:
            return read_pairs(replace(layout, loosely=True), listed, named, needed, allow_nan)
    pairs = {}
    for roster, (cells, scores, lines) in found.items():
        if cells:
            order = np.argsort(np.frombuffer(cells, np.int64), kind="stable")
            ordered = np.frombuffer(cells, np.int64)[order]
            again = order[1:][ordered[1:] == ordered[:-1]]
            file.note("repeated", np.frombuffer(lines, np.uint32)[again])
            pairs[roster] = Pairs(ordered, np.frombuffer(scores)[order])
    problems = file.problems(np.concatenate(ignored) if ignored else None)
    if pairs and not pairs.keys() & set(named):
        problems.append(
            f"{layout.name} should hold {named[0].title}, but holds {next(iter(pairs)).title}. "
            "Are the files swapped? Name each for what it holds."
        )
    if problems:
        raise Refused(problems)
    return pairs


def _stated(batch: Batch, layout: Layout, roster: Roster) -> np.ndarray:
    """Which lines the file's own fold and set columns, if any, allow to be the roster's."""
    allowed = np.ones(len(batch.lines), bool)
    if layout.fold is not None and roster.fold:
        allowed &= batch.cells[str(layout.fold)].eq_missing(roster.fold).to_numpy()
    if layout.set is not None:
        cells = batch.cells[str(layout.set)].fill_null("")
        fitting = [x for x in cells.unique() if set_named(words(x)) in (None, roster.set)]
        allowed &= cells.is_in(fitting).to_numpy()
    return allowed


def joined(parts: dict[str, Pairs], roster: Roster) -> Pairs:
    """The pairs that several files give of one set."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    cells = np.concatenate([part.cells for part in parts.values()])
    order = np.argsort(cells, kind="stable")
    if twice := int((np.diff(cells[order]) == 0).sum()):
        raise Refused(
            f"{first_few(parts, len(parts))} score {counted(twice, 'comparison')} of "
            f"{roster.title} more than once. Give each one score."
        )
    return Pairs(cells[order], np.concatenate([part.scores for part in parts.values()])[order])


def refuse_gaps(name: str, pairs: Pairs, roster: Roster, listed: Rosters, complete: bool) -> None:
    """Every probe needs a score against every reference or, unless `complete`, against one."""
    probes, references = roster.probes, roster.references
    bounds = pairs.cells.searchsorted(np.arange(len(probes) + 1) * len(references))
    wanted = int(references.counts.sum()) if complete else 1
    lacking = (wanted - np.diff(bounds)).clip(min=0) * probes.counts
    total = int(lacking.sum())

    def missing() -> Iterator[str]:
        for probe in np.flatnonzero(lacking):
            [probe_name] = listed.names(probes.rows[probe : probe + 1])
            absent = references.counts.copy()
            absent[pairs.cells[bounds[probe] : bounds[probe + 1]] % len(references)] = False
            names = listed.names(references.rows[absent][:EXAMPLES])
            yield from (f"{n} {probe_name}" for n in names) if complete else [probe_name]

    if total and complete:
        raise Refused(
            f"{name} lacks {counted(total, 'comparison')} of {roster.title}: "
            f"{first_few(missing(), total)}. Score every probe against every reference: this "
            "protocol takes no candidate lists."
        )
    if total:
        raise Refused(
            f"{name} lacks {counted(total, 'probe')} of {roster.title}: "
            f"{first_few(missing(), total)}. Give each probe at least one candidate."
        )
