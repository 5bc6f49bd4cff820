"""An entry's match and liveness scores, and the trials by which each stage is judged."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.alignment import align_columns, refusal_of
from scoring.arrays import Rows
from scoring.files import File
from scoring.hashes import Hashes
from scoring.integrated.settings import IntegratedSettings
from scoring.keys import Key
from scoring.rates import Floats
from scoring.settings import sign
from scoring.trials import Trials
from scoring.wording import EXAMPLES, counted, first_few, set_title, shown

LABELS = ("genuine", "impostor", "attack")


class Probes(Trials):
    """One trial for each distinct probe, with its liveness score."""

    @cached_property
    def positive(self) -> NDArray[np.bool_]:
        return ~self.having("label", ("attack",))


@dataclass(frozen=True, eq=False)
class Stages:
    """One fold and set."""

    match: Trials
    liveness: Floats | None  # None beside a joint score
    probe_hashes: Hashes

    @cached_property
    def labelled(self) -> dict[str, NDArray[np.bool_]]:
        return {label: self.match.having("label", (label,)) for label in LABELS}

    def attack_types(self) -> dict[str, NDArray[np.bool_]]:
        if "attack_type" not in self.match.key.columns:
            return {}
        names, codes = self.match.codes("attack_type")
        attacks = self.labelled["attack"]
        held = np.flatnonzero(np.bincount(codes[attacks]))
        return {names[code]: attacks & (codes == code) for code in held if names[code]}

    @cached_property
    def comparisons(self) -> Trials:
        """The matcher's trials: all but the attacks."""
        kept = ~self.labelled["attack"]
        return replace(self.match, rows=self.match.rows[kept], scores=self.match.scores[kept])

    @cached_property
    def probes(self) -> Probes | None:
        if self.liveness is None:
            return None
        # A probe stands with its own subject where it can, so that a bootstrap weighs one person.
        order = np.lexsort((self.labelled["impostor"], self.probe_hashes))
        first = np.sort(order[_starts(self.probe_hashes[order])])
        match = self.match
        return Probes(match.key, match.fold, match.set, match.rows[first], self.liveness[first])

    def oriented(self, settings: IntegratedSettings) -> tuple[Floats, Floats]:
        """Both scores, high being good. Beside a joint score, every trial is as live as can be."""
        match = self.match.scores * settings.sign
        if self.liveness is None:
            return match, np.full(len(match), np.inf)
        return match, self.liveness * sign(settings.bonafide_scores)


def read_stages(
    key: Key, settings: IntegratedSettings, files: list[File], sets: Collection[str]
) -> list[Stages]:
    allow_nan = settings.failures == "reject"
    aligned = align_columns(key, files, sets, settings.bare_scores, allow_nan, most_scores=2)
    names = key.frame.select(pl.col(key.listed_ids[1]).cast(pl.String)).collect().to_series()
    hashes = names.hash().to_numpy()
    entry = [
        Stages(match, second[0].scores if second else None, hashes[match.rows])
        for match, *second in aligned
    ]
    problems = [
        f"In {set_title(stages.match.fold, stages.match.set)}, {counted(len(rows), 'probe')} "
        f"{'has' if len(rows) == 1 else 'have'} two different liveness scores: "
        f"{first_few(map(shown, names.gather(rows[:EXAMPLES])), len(rows))}. Write each line as "
        "reference probe match liveness, with the same liveness score wherever a probe appears."
        for stages in entry
        if len(rows := _inconsistent(stages))
    ]
    if problems:
        raise refusal_of(problems)
    return entry


def _inconsistent(stages: Stages) -> Rows:
    """A key row for each probe with more than one liveness score, in the trial list's order."""
    if stages.liveness is None:
        return stages.match.rows[:0]
    scores = pl.DataFrame(
        {"probe": stages.probe_hashes, "score": stages.liveness + 0.0, "row": stages.match.rows}
    )
    probes = scores.group_by("probe").agg(pl.col("score").n_unique(), pl.col("row").min())
    return probes.filter(pl.col("score") > 1)["row"].sort().to_numpy()


def _starts(ordered: Hashes) -> NDArray[np.bool_]:
    return np.append(True, ordered[1:] != ordered[:-1])
