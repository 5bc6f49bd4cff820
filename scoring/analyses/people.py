"""One entry's trials with their people, who are numbered by pseudonym from here on."""

import hmac
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.analyses.norms import PerUser, per_user
from scoring.analyses.samples import Labelled, Sample
from scoring.arrays import Rows
from scoring.keys import Key
from scoring.rates import Classes, Floats
from scoring.tasks import TASKS
from scoring.trials import Trials


def pseudonyms(key: Key, secret: bytes) -> dict[str, str]:
    """Each subject's pseudonym, in their order, which only the holder of `secret` can work out."""
    columns = [column for column in TASKS[key.task].subjects if column in key.columns]
    names = {name for column in columns for name in key.codes(column).values if name}
    shuffled = sorted(names, key=lambda name: hmac.digest(secret, name.encode(), "sha256"))
    width = len(str(len(shuffled)))
    return {name: f"User {number:0{width}d}" for number, name in enumerate(shuffled, 1)}


@dataclass(frozen=True, eq=False)
class People:
    """The trials that count in one fold and set."""

    trials: Trials
    pseudonyms: dict[str, str]

    @cached_property
    def names(self) -> list[str]:
        return list(self.pseudonyms.values())

    def numbers(self, column: str) -> Rows:
        """Each trial's subject as a place in `names`, or one past its end where there is none."""
        places = {name: place for place, name in enumerate(self.pseudonyms)}
        values, codes = self.trials.codes(column)
        return np.array([places.get(value, len(places)) for value in values], np.uint32)[codes]

    @cached_property
    def claimed(self) -> Rows:
        return self.numbers(TASKS[self.trials.key.task].subjects[0])

    @cached_property
    def statistics(self) -> tuple[PerUser, PerUser]:
        """Of each user's genuine scores and of the impostor scores against them, failures apart."""
        sample = Sample(self.trials.scores[None], self.claimed)
        return per_user(Labelled.of(sample, self.trials.positive), len(self.names))

    def classes(self, scores: Floats, users: Rows | None = None) -> Classes:
        """Other scores for these trials, of all users or only of some."""
        positive = self.trials.positive
        if users is not None:
            kept = np.isin(np.arange(len(self.names)), users)[self.claimed]
            scores, positive = scores[kept], positive[kept]
        return Classes.of(scores, positive)
