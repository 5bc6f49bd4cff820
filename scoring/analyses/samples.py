"""Several entries' scores side by side, as the arrays that the analyses work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.arrays import Rows
from scoring.hashes import combine
from scoring.keys import Key
from scoring.numbers import Numbers
from scoring.problems import Refused
from scoring.rates import Classes, Floats, Ranked
from scoring.settings import Settings, ThresholdSettings
from scoring.summaries import natural
from scoring.tasks import TASKS
from scoring.trials import Trials
from scoring.wording import shown

Bools = NDArray[np.bool_]
Entry = list[Trials]
Folds = dict[str, dict[str, list[Trials]]]  # by fold and set, the trials of each entry
LARGEST = 1e100  # beyond it, squares and their sums may overflow


@dataclass(frozen=True, eq=False)
class Sample:
    """What a system may know of some trials. It holds no label."""

    scores: Floats  # a row per system, high meaning genuine
    users: Rows | None = None  # who is claimed
    quality: Floats | None = None

    def __len__(self) -> int:
        return int(self.scores.shape[1])

    def take(self, places: Rows) -> Self:
        return replace(
            self,
            scores=self.scores.take(places, axis=1),
            users=None if self.users is None else self.users[places],
            quality=None if self.quality is None else self.quality[places],
        )

    @property
    def claimed(self) -> Rows:
        assert self.users is not None
        return self.users


@dataclass(frozen=True, eq=False)
class Labelled:
    genuine: Sample
    impostor: Sample

    @classmethod
    def of(cls, sample: Sample, positive: Bools) -> Self:
        """The trials that every system scored, in an order that only their values decide.

        No sum or seeded draw then depends on the order of the key's rows.
        """
        values = [*sample.scores, *([] if sample.quality is None else [sample.quality])]
        # The last column is only added, so users settle ties and leave the rest of the order alone.
        users = np.zeros(len(sample), np.uint8) if sample.users is None else sample.users
        hashes = combine([*(row.view(np.uint64) for row in values), users.astype(np.uint64)])
        scored = ~np.isnan(sample.scores).any(axis=0)
        classes = (np.flatnonzero(scored & kept) for kept in (positive, ~positive))
        return cls(*(sample.take(places[hashes[places].argsort()]) for places in classes))

    def classes(self, system: int = 0) -> Classes:
        return Classes(Ranked(self.impostor.scores[system]), Ranked(self.genuine.scores[system]))


def threshold_settings(key: Key, settings: Settings, analysis: str) -> ThresholdSettings:
    if key.task not in ("pad", "verification") or not isinstance(settings, ThresholdSettings):
        raise Refused(
            f"{analysis} applies to pad and verification protocols, which have one score per "
            f"trial. This protocol's task is {key.task}."
        )
    return settings


def side_by_side(entries: Mapping[str, Entry]) -> tuple[list[str], Folds]:
    """The entries' names in order, and the sets that all of them have. Each fold has dev."""
    names = sorted(entries, key=natural)
    if len(names) < 2:
        raise Refused("Fusion needs at least two entries.")
    parts = [{(trials.fold, trials.set): trials for trials in entries[name]} for name in names]
    folds: Folds = {}
    for fold in sorted({fold for part in parts for fold, _ in part}, key=natural):
        for name, part in zip(names, parts, strict=True):
            if (fold, "dev") not in part:
                raise Refused(
                    f"Fusion is fitted on dev alone, and {shown(name)} has no dev scores"
                    f"{f' in fold {shown(fold)}' if fold else ''}."
                )
        folds[fold] = {
            set_: [part[fold, set_] for part in parts]
            for set_ in ("dev", "test")
            if all((fold, set_) in part for part in parts)
        }
    return names, folds


def stacked(parts: Sequence[Trials], settings: ThresholdSettings) -> tuple[Trials, Floats]:
    """The trials that the protocol counts, and a row of their scores for each entry."""
    first = parts[0].as_measured(settings)
    scores = np.empty((len(parts), len(first.scores)))
    scores[0] = first.scores
    for row, trials in zip(scores[1:], parts[1:], strict=True):
        row[:] = trials.as_measured(settings).scores
    return first, scores


def too_large(scores: Floats) -> str:
    """Why these scores have no usable moments, if so."""
    if (np.abs(scores) > LARGEST).any():
        return f"has scores beyond ±{LARGEST:g}, too large for a mean and a deviation"
    return ""


def as_numbers(cells: pl.Series) -> Floats:
    """A key's cells, read as scores are. nan where one is no usable number, or is ambiguous."""
    if cells.is_empty():
        return np.empty(0)
    reader = Numbers("the key", ",")
    numbers, _ = reader.read(cells.str.strip_chars(), pl.int_range(len(cells), eager=True))
    try:
        reader.finish()
    except Refused:
        numbers = np.where(cells.str.contains(",").to_numpy(), np.nan, numbers)
    return np.where(np.abs(numbers) <= LARGEST, numbers, np.nan)


def claimed_users(trials: Trials, settings: ThresholdSettings) -> Rows:
    """Who each trial claims to be: the one thing about subjects that a system is told."""
    column = TASKS[trials.key.task].subjects[0]
    if column not in trials.key.columns:
        raise Refused(f"Per-user methods need the key's {column} column, and this key has none.")
    names, users = trials.codes(column)
    if names[0] == "" and (users == 0).any():
        raise Refused(f"Per-user methods need a {column} for every trial, and some have none.")
    if settings.average_by:
        values, groups = trials.codes(settings.average_by)
        one_user = np.empty(len(values), users.dtype)
        one_user[groups] = users
        if (one_user[groups] != users).any():
            raise Refused(
                f"Per-user methods need one {column} for each {settings.average_by}, "
                "whose scores are averaged."
            )
    return users


def strangers(dev: Rows, test: Rows) -> str:
    """Why what is fitted per user on dev cannot be applied to test, if so."""
    tested = np.flatnonzero(np.bincount(test))
    if unknown := len(np.setdiff1d(tested, np.flatnonzero(np.bincount(dev)))):
        return (
            "Per-user methods need the same users in dev and test, but dev lacks "
            f"{unknown:,} of the {len(tested):,} in test."
        )
    return ""


def by_user(users: Rows) -> dict[int, Rows]:
    """The places of each user's trials."""
    order, counts = np.argsort(users, kind="stable"), np.bincount(users)
    ends = counts.cumsum()
    return {int(u): order[ends[u] - counts[u] : ends[u]] for u in np.flatnonzero(counts)}
