"""Score normalisation for each user, and the ranking of users that follows from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.analyses.f_ratio import Spread, predicted_threshold
from scoring.analyses.samples import Bools, Labelled
from scoring.arrays import Rows
from scoring.problems import Refused
from scoring.rates import Floats

BETA = 0.5  # how far F-norm trusts a user's own genuine mean


@dataclass(frozen=True, eq=False)
class PerUser:
    """One class's statistics for each user: nan where the user has too few scores."""

    counts: Rows
    means: Floats
    deviations: Floats
    overall: Spread

    @classmethod
    def of(cls, scores: Floats, users: Rows, size: int) -> Self:
        users = users.astype(np.intp)
        counts = np.bincount(users, minlength=size)
        # Measuring from one of a user's scores keeps the deviation of equal scores at exactly 0.
        anchors = np.full(size, np.nan)
        anchors[users] = scores
        means = anchors + quotient(np.bincount(users, scores - anchors[users], size), counts)
        squares = np.bincount(users, np.square(scores - means[users]), size)
        return cls(counts, means, np.sqrt(quotient(squares, counts - 1)), Spread.of(scores))


def per_user(trials: Labelled, size: int, system: int = 0) -> tuple[PerUser, PerUser]:
    """The genuine and the impostor statistics of users 0 to size − 1."""
    genuine, impostor = trials.genuine, trials.impostor
    return (
        PerUser.of(genuine.scores[system], genuine.claimed, size),
        PerUser.of(impostor.scores[system], impostor.claimed, size),
    )


def quotient(above: Floats | Rows, below: Floats | Rows) -> Floats:
    """nan wherever the denominator is not positive."""
    quotients = np.full(below.shape, np.nan)
    np.divide(above, below, out=quotients, where=below > 0)
    return quotients


@dataclass(frozen=True, eq=False)
class Norm:
    """(y − shift)/scale, with a shift and a scale for each user."""

    shifts: Floats
    scales: Floats
    own: Bools  # False where the global statistics stand in

    def __call__(self, scores: Floats, users: Rows) -> Floats:
        return (scores - self.shifts[users]) / self.scales[users]


def z_norm(genuine: PerUser, impostor: PerUser) -> Norm:
    overall = impostor.overall
    need = "two different impostor scores"
    return _norm(impostor.means, impostor.deviations, overall.mean, overall.deviation, need)


def eer_norm(genuine: PerUser, impostor: PerUser) -> Norm:
    weighted = impostor.means * genuine.deviations + genuine.means * impostor.deviations
    thresholds = quotient(weighted, genuine.deviations + impostor.deviations)
    need = "two scores of each class, with some spread"
    if np.isnan(thresholds).all():
        raise _nobody_has(need)
    overall = predicted_threshold(genuine.overall, impostor.overall)
    return _norm(thresholds, np.ones(len(thresholds)), overall, 1, need)


def f_norm(genuine: PerUser, impostor: PerUser) -> Norm:
    gaps = BETA * genuine.means + (1 - BETA) * genuine.overall.mean - impostor.means
    gap = genuine.overall.mean - impostor.overall.mean
    if gap <= 0:
        raise Refused("the genuine scores of dev are, on average, no better than the others")
    need = "scores of both classes, the genuine ones being the better"
    return _norm(impostor.means, gaps, impostor.overall.mean, gap, need)


NORMS = {"Z-norm": z_norm, "EER-norm": eer_norm, "F-norm": f_norm}


def cfnr(norm: Norm, impostor: PerUser) -> Floats:
    """1/σI after the F-norm given: higher is easier. nan where the norm is not the user's own."""
    with np.errstate(divide="ignore"):
        return np.where(norm.own, norm.scales / impostor.deviations, np.nan)


def _norm(shifts: Floats, scales: Floats, shift: float, scale: float, need: str) -> Norm:
    own = np.isfinite(shifts) & (scales > 0)
    if not own.any():
        raise _nobody_has(need)
    return Norm(np.where(own, shifts, shift), np.where(own, scales, scale), own)


def _nobody_has(need: str) -> Refused:
    return Refused(f"on dev, no user has {need}")
