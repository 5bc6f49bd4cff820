"""Who is hard for one entry to recognise, and what normalising each user's scores would gain."""

import math

import numpy as np

from scoring.analyses.f_ratio import Spread, f_ratio, predicted_eer, predicted_threshold
from scoring.analyses.norms import NORMS, Norm, cfnr
from scoring.analyses.people import People, pseudonyms
from scoring.analyses.printing import NONE, combined, eer, joined, rate, ratio, score
from scoring.analyses.samples import Entry, claimed_users, strangers, threshold_settings, too_large
from scoring.analyses.trend_details import trend_details
from scoring.analyses.zoo import zoo
from scoring.arrays import Rows
from scoring.curves import det_chart, det_series
from scoring.details import Details, Sheet
from scoring.keys import Key
from scoring.problems import Refused
from scoring.rates import Classes, Floats, eer_threshold
from scoring.settings import Settings, ThresholdSettings
from scoring.summaries import natural
from scoring.tasks import TASKS
from scoring.trials import Trials
from scoring.wording import counted

SETS = ("dev", "test")
SHARES_KEPT = (1, 0.9, 0.75, 0.5, 0.25)


def analyse_users(key: Key, settings: Settings, entry: Entry, secret: bytes) -> Details:
    """Subjects appear only under the pseudonyms that `secret` gives them."""
    settings = threshold_settings(key, settings, "The analysis of users")
    if (column := TASKS[key.task].subjects[0]) not in key.columns:
        raise Refused(f"The analysis of users needs the key's {column} column. This key has none.")
    folds: dict[str, list[Trials]] = {}
    for trials in sorted(entry, key=lambda trials: (natural(trials.fold), trials.set)):
        if cause := too_large(trials.scores):
            raise Refused(f"The entry {cause}.")
        folds.setdefault(trials.fold, []).append(trials)
    names = pseudonyms(key, secret)
    return joined({fold: _fold(sets, settings, names) for fold, sets in folds.items()})


def _fold(sets: list[Trials], settings: ThresholdSettings, names: dict[str, str]) -> Details:
    sign = settings.sign
    people = {trials.set: People(trials.as_measured(settings), names) for trials in sets}
    raw = {set_: of.trials.classes() for set_, of in people.items()}
    separation = _separation(raw, sign)
    try:
        for trials in sets:
            claimed_users(trials, settings)
    except Refused as refusal:
        return combined(separation, Details(notes=refusal.problems))
    return combined(
        separation,
        _fitted_on_dev(people, raw, sign),
        *(zoo(of, sign) for of in people.values()),
        trend_details(list(people.values()), sign),
    )


def _separation(raw: dict[str, Classes], sign: int) -> Details:
    rows, notes = [], []
    for set_, classes in raw.items():
        if (f := f_ratio(classes)) is not None:
            spreads = Spread.of(classes.positives.scores), Spread.of(classes.negatives.scores)
            threshold = score(sign * predicted_threshold(*spreads))
            rows.append([set_, ratio(f), threshold, rate(predicted_eer(f)), eer(classes)])
            continue
        rows.append([set_, NONE, NONE, NONE, eer(classes)])
        if failures := classes.positives.failures + classes.negatives.failures:
            notes.append(
                f"There is no F-ratio on {set_}: it cannot account for "
                f"{counted(failures, 'failed trial')}. Users' means and deviations leave failures "
                "out, and error rates count them as rejected."
            )
        else:
            notes.append(
                f"There is no F-ratio on {set_}: it needs two scores per class, and some spread."
            )
    sheet = Sheet(
        name="f-ratio",
        title="F-ratio",
        caption="F = (μC − μI)/(σC + σI). Gaussian scores would have the predicted EER, at Δ.",
        headings=["Set", "F-ratio", "Δ", "Predicted EER %", "Measured EER %"],
        rows=rows,
        needs=frozenset(raw),
    )
    return Details(sheets=[sheet], notes=notes)


def _fitted_on_dev(people: dict[str, People], raw: dict[str, Classes], sign: int) -> Details:
    if "dev" not in people:
        return Details(notes=["Norms and the ranking of users are fitted on dev. There is none."])
    dev, notes = people["dev"], []
    if "test" in people and (cause := strangers(dev.claimed, people["test"].claimed)):
        notes.append(f"{cause} Norms and filtered curves are shown on dev alone.")
        people = {"dev": dev}
    users = np.flatnonzero(np.bincount(dev.claimed))
    rows = [["None", *_errors(raw), NONE]]
    norms = {}
    for name, fit in NORMS.items():
        try:
            norm = norms[name] = fit(*dev.statistics)
        except Refused as refusal:
            notes.append(f"{name} does not apply: {refusal}.")
            continue
        after = {s: of.classes(norm(of.trials.scores, of.claimed)) for s, of in people.items()}
        rows.append([name, *_errors(after), f"{(lacking := (~norm.own[users]).sum()):,}"])
        if lacking:
            notes.append(
                f"{name} uses the global statistics for {lacking:,} of "
                f"{counted(len(users), 'user')}, who have too few dev scores or whose own "
                "denominator is not above 0."
            )
    sheet = Sheet(
        name="norms",
        title="Per-user normalisation",
        caption="Each norm is fitted on dev, which flatters its dev EER. Test HTER is at dev's "
        "equal error threshold.",
        headings=["Norm", "Dev EER %", "Test EER %", "Test HTER %", "Users on global statistics"],
        rows=rows,
        needs=frozenset(raw),
    )
    details = Details(sheets=[sheet], notes=notes)
    if "F-norm" in norms:
        ease = cfnr(norms["F-norm"], dev.statistics[1])
        if not np.isnan(ease).all():
            ranked = users[np.argsort(-ease[users], kind="stable")]  # nan comes last
            filtered = _filtered(people, norms["F-norm"], ranked)
            return combined(details, filtered, _ranking(dev, ranked, ease, sign))
    cause = "Users cannot be ranked: CFNR needs F-norm, and two impostor scores per user on dev."
    return combined(details, Details(notes=[cause]))


def _errors(classes: dict[str, Classes]) -> list[str]:
    hter = None
    if "test" in classes and classes["dev"].both_scored and classes["test"].both_scored:
        hter = classes["test"].hter(eer_threshold(classes["dev"]))
    return [*(eer(classes[set_]) if set_ in classes else NONE for set_ in SETS), rate(hter)]


def _filtered(people: dict[str, People], norm: Norm, ranked: Rows) -> Details:
    sizes = sorted({math.ceil(share * len(ranked)) for share in SHARES_KEPT}, reverse=True)
    rows = {size: dict.fromkeys(SETS, NONE) for size in sizes}
    charts = []
    for set_, of in people.items():
        scores, series = norm(of.trials.scores, of.claimed), []
        for size in sizes:
            if (classes := of.classes(scores, ranked[:size])).both_scored:
                name = f"{'All' if size == len(ranked) else 'Best'} {counted(size, 'user')}"
                series.append(det_series(name, classes))
                rows[size][set_] = eer(classes)
        caption = "F-normalised scores of the users who have the highest CFNR on dev."
        needs = frozenset({"dev", set_})
        title = f"Filtered DET on {set_}"
        charts.append(
            det_chart(f"filtered-det-{set_}", title, caption, series, needs, comparable=False)
        )
    sheet = Sheet(
        name="filtered",
        title="Keeping only the easiest users",
        caption="After F-norm, with the users ranked by CFNR on dev.",
        headings=["Users kept", "Dev EER %", "Test EER %"],
        rows=[[f"{size:,}", *eers.values()] for size, eers in rows.items()],
        needs=frozenset(people),
    )
    return Details(charts=charts, sheets=[sheet])


def _ranking(dev: People, ranked: Rows, ease: Floats, sign: int) -> Details:
    genuine, impostor = dev.statistics
    ranks = np.sort(-ease).searchsorted(-ease) + 1  # equal values share a rank
    columns = sign * genuine.means, sign * impostor.means, impostor.deviations
    sheet = Sheet(
        name="cfnr",
        title="Users by CFNR on dev",
        caption="CFNR is 1/σI after F-norm, and higher is easier. A user who has no F-norm of "
        "their own, or a single impostor score, has none and comes last.",
        headings=["Rank", "User", "CFNR", "μC", "μI", "σI", "Genuine", "Impostor"],
        rows=[
            [
                NONE if np.isnan(ease[user]) else str(ranks[user]),
                dev.names[user],
                ratio(ease[user]),
                *(score(column[user]) for column in columns),
                *(f"{of.counts[user]:,}" for of in (genuine, impostor)),
            ]
            for user in ranked
        ],
        needs=frozenset({"dev"}),
    )
    return Details(sheets=[sheet])
