"""The ways to combine scores. Each is fitted on dev, and scores trials without their labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy from sklearn.linear_model import LogisticRegression

from scoring.analyses.f_ratio import Spread, predicted_threshold
from scoring.analyses.mixtures import LikelihoodRatio, Mixture, at_most
from scoring.analyses.options import FusionOptions
from scoring.analyses.quality import Features
from scoring.analyses.samples import Labelled, Sample, by_user
from scoring.arrays import Rows
from scoring.problems import Refused
from scoring.rates import Floats
from scoring.wording import counted

MOST_POINTS = 500_000  # of each class, for logistic regression


@dataclass(frozen=True)
class Fitted:
    score: Callable[[Sample], Floats]
    parameters: dict[str, Any]
    notes: list[str] = field(default_factory=list)


def common_scale(genuine: Spread, impostor: Spread) -> tuple[float, float]:
    """The shift and scale that put Δ at 0 and the mean of the two deviations at 1."""
    if spread := genuine.deviation + impostor.deviation:
        return predicted_threshold(genuine, impostor), spread / 2
    # Faultless decisions have no spread, and a constant has no gap either.
    return (genuine.mean + impostor.mean) / 2, abs(genuine.mean - impostor.mean) or 1.0


class Points:
    """Turns scores into what a classifier gets: a common scale, and qualities if asked for."""

    def __init__(self, dev: Labelled, options: FusionOptions) -> None:
        systems = zip(dev.genuine.scores, dev.impostor.scores, strict=True)
        fits = [common_scale(Spread.of(good), Spread.of(bad)) for good, bad in systems]
        self._shifts, self._scales = np.array(fits).T
        self._features = Features(dev, options.quality)
        self.genuine, self.impostor = self(dev.genuine), self(dev.impostor)

    def __call__(self, sample: Sample) -> Floats:
        normalised = (sample.scores - self._shifts[:, None]) / self._scales[:, None]
        return self._features(sample, normalised)

    def parameters(self) -> dict[str, Any]:
        return {
            "shifts": self._shifts.tolist(),
            "scales": self._scales.tolist(),
            "quality_unit": self._features.quality_unit,
        }


def mean(dev: Labelled, options: FusionOptions, seed: int) -> Fitted:
    points = Points(dev, options)
    systems = len(points.genuine)
    return _linear(points, np.full(systems, 1 / systems), 0)


def logistic(dev: Labelled, options: FusionOptions, seed: int) -> Fitted:
    """The classes weigh the same. A mild penalty keeps the weights finite on a separable dev."""
    points = Points(dev, options)
    impostor, genuine = (at_most(MOST_POINTS, p, seed) for p in (points.impostor, points.genuine))
    labels = np.repeat([0, 1], [impostor.shape[1], genuine.shape[1]])
    model = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-8)
    model.fit(np.hstack([impostor, genuine]).T, labels)
    return _linear(points, model.coef_[0], float(model.intercept_[0]))


def mixture(dev: Labelled, options: FusionOptions, seed: int) -> Fitted:
    points = Points(dev, options)
    ratio = likelihood_ratio(points.genuine, points.impostor, options, seed)
    return Fitted(_composed(points, ratio), points.parameters() | ratio.parameters())


def blend(dev: Labelled, options: FusionOptions, seed: int) -> Fitted:
    """γ·Ψⱼ + (1 − γ)·Ψ. Ψⱼ has one Gaussian per class, or else that class's global mixture."""
    points = Points(dev, options)
    overall = likelihood_ratio(points.genuine, points.impostor, options, seed)
    # A subject who has only one class is a label under another name, and gets no model.
    both = np.intersect1d(dev.genuine.claimed, dev.impostor.claimed)
    # With barely more points than dimensions, a Gaussian is so flat that it rejects its own user.
    fewest = len(points.genuine) * (len(points.genuine) + 1)
    genuine = _gaussians(points.genuine, dev.genuine.claimed, both, fewest)
    impostor = _gaussians(points.impostor, dev.impostor.claimed, both, fewest)
    need = f"{fewest:,} varied dev trials of the class and one of the other"
    if not genuine and not impostor:
        raise Refused(
            "The blend needs users with a model of their own, and there is none: "
            f"a class's model needs {need}."
        )

    def score(sample: Sample) -> Floats:
        given, groups = points(sample), by_user(sample.claimed)
        densities = []
        for shared, own in ((overall.genuine, genuine), (overall.impostor, impostor)):
            density = shared.log_density(given)
            for user in own.keys() & groups.keys():
                places = groups[user]
                specific = own[user].log_density(given.take(places, axis=1))
                density[places] += options.gamma * (specific - density[places])
            densities.append(density)
        return densities[0] - densities[1]

    users = len(np.union1d(dev.genuine.claimed, dev.impostor.claimed))
    parameters = points.parameters() | overall.parameters() | {"gamma": options.gamma}
    notes = []
    for word, own in (("genuine", genuine), ("impostor", impostor)):
        # In order of value, so that a place in the list tells nothing of a user's name.
        fits = (gaussian.parameters() for gaussian in own.values())
        parameters[f"users_{word}"] = sorted(fits, key=lambda fit: fit["means"])
        if len(own) < users:
            notes.append(
                f"The global {word} model stands in for {users - len(own):,} of "
                f"{counted(users, 'user')}: a user's own needs {need}."
            )
    return Fitted(score, parameters, notes)


def likelihood_ratio(
    genuine: Floats, impostor: Floats, options: FusionOptions, seed: int
) -> LikelihoodRatio:
    if (fewest := min(genuine.shape[1], impostor.shape[1])) <= len(genuine):
        raise Refused(
            f"A mixture of these scores needs more than {len(genuine)} dev trials of each class, "
            f"and one class has {fewest}. Fuse fewer entries, or use logistic regression."
        )
    return LikelihoodRatio.fit(genuine, impostor, options.components, seed)


def _linear(points: Points, weights: Floats, offset: float) -> Fitted:
    def weighted(given: Floats) -> Floats:
        return np.einsum("i,in->n", weights, given) + offset  # type: ignore[no-any-return]

    parameters = points.parameters() | {"weights": weights.tolist(), "offset": offset}
    return Fitted(_composed(points, weighted), parameters)


def _composed(points: Points, classify: Callable[[Floats], Floats]) -> Callable[[Sample], Floats]:
    return lambda sample: classify(points(sample))


def _gaussians(points: Floats, users: Rows, chosen: Rows, fewest: int) -> dict[int, Mixture]:
    places = by_user(users)
    enough = (user for user in chosen.tolist() if len(places[user]) >= fewest)
    fits = {user: Mixture.gaussian(points[:, places[user]]) for user in enough}
    return {user: fit for user, fit in fits.items() if fit}
