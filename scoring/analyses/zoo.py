"""Doddington's zoo: goats are hard to recognise, lambs easy to imitate, wolves good at it."""

import numpy as np

from scoring.analyses.norms import PerUser
from scoring.analyses.people import People
from scoring.analyses.printing import score
from scoring.arrays import Rows
from scoring.details import Axis, Chart, Details, Series, Sheet
from scoring.rates import Floats
from scoring.tasks import TASKS

SHARE = 0.025  # of the users, for each animal
MOST_LISTED = 10
MOST_POINTS = 2000


def zoo(people: People, sign: int) -> Details:
    """`sign` restores the submitted scale."""
    trials, (genuine, impostor) = people.trials, people.statistics
    kinds = {"Goat": (genuine, -1), "Lamb": (impostor, 1)}
    notes = []
    for column in TASKS[trials.key.task].subjects[1:]:
        if column in trials.key.columns:
            kinds["Wolf"] = _attackers(people, column), 1
        else:
            notes.append(f"Wolves need the key's {column} column, and this key has none.")
    animals = {kind: _highest(end * of.means) for kind, (of, end) in kinds.items()}
    sheet = Sheet(
        name=f"zoo-{trials.set}",
        title=f"Goats, lambs and wolves on {trials.set}",
        caption="Goats have the worst genuine means, lambs attract the best impostor scores, and "
        f"wolves produce them. Each is the extreme {SHARE:.1%} of users, {MOST_LISTED} at most.",
        headings=["Kind", "User", "Mean score", "Scores"],
        rows=[
            [kind, people.names[user], score(sign * of.means[user]), f"{of.counts[user]:,}"]
            for kind, (of, _) in kinds.items()
            for user in animals[kind]
        ],
        needs=frozenset({trials.set}),
    )
    plotted = np.flatnonzero(~np.isnan(genuine.means + impostor.means))
    if not len(plotted):
        notes.append(f"There is no zoo plot of {trials.set}: no user has scores of both classes.")
        return Details(sheets=[sheet], notes=notes)
    others = np.setdiff1d(plotted, np.concatenate(list(animals.values())))
    # Pseudonyms are in random order, so the first of them are a fair sample.
    groups = {"Other users": others[:MOST_POINTS]} | {
        plural: animals[kind][np.isin(animals[kind], plotted)]
        for kind, plural in (("Goat", "Goats"), ("Lamb", "Lambs"), ("Wolf", "Wolves"))
        if kind in animals
    }
    good, bad = TASKS[trials.key.task].labels
    chart = Chart(
        name=f"zoo-plot-{trials.set}",
        title=f"Zoo plot on {trials.set}",
        caption="Each point is a user: the mean of their own scores, and of those against them."
        + f" It shows {MOST_POINTS:,} of the other users." * (len(others) > MOST_POINTS),
        x=Axis(title=f"Mean {good} score".replace("bonafide", "bona fide")),
        y=Axis(title=f"Mean {bad} score"),
        series=[
            Series(
                name=name,
                x=(sign * genuine.means[users]).tolist(),
                y=(sign * impostor.means[users]).tolist(),
                style="points",
            )
            for name, users in groups.items()
            if len(users)
        ],
        needs=sheet.needs,
    )
    return Details(charts=[chart], sheets=[sheet], notes=notes)


def _attackers(people: People, column: str) -> PerUser:
    trials, attackers = people.trials, people.numbers(column)
    kept = ~trials.positive & ~np.isnan(trials.scores) & (attackers < len(people.names))
    return PerUser.of(trials.scores[kept], attackers[kept], len(people.names))


def _highest(means: Floats) -> Rows:
    """The users at the top. One who is level with the middle user stands out from nobody."""
    known = np.flatnonzero(~np.isnan(means))
    ranked = known[np.argsort(-means[known], kind="stable")]
    top = ranked[: min(int(np.ceil(SHARE * len(known))), MOST_LISTED)]
    if not len(top):
        return top
    middle = int(ranked[len(ranked) // 2])
    stands_out = means[top] > float(means[middle])
    return top[stands_out]
