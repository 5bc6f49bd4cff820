"""The charts and tables of a matcher with PAD."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from scoring import curves
from scoring.details import Axis, Chart, Details, Sheet
from scoring.evaluation import Fold
from scoring.integrated.epsc import ThreeClasses, epsc
from scoring.integrated.figures import measure, thresholds
from scoring.integrated.settings import IntegratedSettings
from scoring.integrated.stages import Stages
from scoring.keys import Key
from scoring.measures import RATE
from scoring.rates import Ranked
from scoring.tasks.pad import Pad
from scoring.tasks.verification import Verification
from scoring.trials import Trials

SHARES = [Fraction(step, 40) for step in range(41)]
CLASSES = ("Genuine", "Impostor", "Attack")


def details(key: Key, settings: IntegratedSettings, entry: list[Stages]) -> Details:
    folds = {fold.name: fold for fold in measure(key, settings, entry).folds}
    if not folds:
        return Details(notes=["The entry has no figures."])
    probes: list[Trials] = [stages.probes for stages in entry if stages.probes]
    matcher = Verification().details(key, settings.matcher, [s.comparisons for s in entry])
    pad = Pad().details(key, settings.pad, probes) if probes else Details()
    charts, sheets = list(_epsc(settings, entry, folds)), list[Sheet]()
    for set_ in ("test", "dev"):
        if own := [stages for stages in entry if stages.match.set == set_]:
            charts.append(_scores(settings, own, folds))
            sheets += decisions(settings, own, folds)
    for stage, shown, kept in (("Matcher", matcher, "-det"), ("PAD", pad, ("-det", "-scores"))):
        charts += (_of_stage(stage, chart) for chart in shown.charts if chart.name.endswith(kept))
        sheets += (
            _of_stage(stage, sheet)
            for sheet in shown.sheets
            if (stage, sheet.column) != ("Matcher", "attack_type")
        )
    notes = [] if probes else ["The entry gives one joint score, so it has no PAD of its own."]
    return Details(charts=charts, sheets=sheets, notes=notes)


def _of_stage[Item: (Chart, Sheet)](stage: str, item: Item) -> Item:
    named = {"name": f"{stage.lower()}-{item.name}", "title": f"{stage}: {item.title}"}
    return item.model_copy(update=named)


def three_classes(
    settings: IntegratedSettings, stages: Stages, liveness_threshold: float | None = None
) -> ThreeClasses:
    """The match scores. Given a liveness threshold, the trials that fail it are rejected."""
    match, live = stages.oriented(settings)
    if liveness_threshold is not None:
        match = np.where(live >= liveness_threshold, match, np.nan)
    return ThreeClasses(*(Ranked(match, among) for among in stages.labelled.values()))


def _scores(settings: IntegratedSettings, own: list[Stages], folds: dict[str, Fold]) -> Chart:
    stages, direction = own[0], settings.sign
    set_, classes = stages.match.set, three_classes(settings, stages)
    named = zip(CLASSES, (classes.genuine, classes.impostors, classes.attacks), strict=True)
    series = curves.histograms(dict(named), direction)
    needs, threshold = {set_}, folds[stages.match.fold].threshold
    # Dev charts are shown while test is hidden, so a threshold from test stays off them.
    if threshold is not None and (set_, settings.threshold_set) != ("dev", "test"):
        series.append(curves.upright("Threshold", threshold))
        needs.add(settings.threshold_set or set_)
    return Chart(
        name=f"{set_}-scores",
        title=f"Match scores, {set_} set",
        caption="The more the attacks overlap the genuine trials, the more the matcher needs a "
        f"PAD.{' This is the first fold.' * (len(own) > 1)}",
        x=Axis(title="Score"),
        y=curves.rate_axis("Share of the class"),
        series=series,
        needs=frozenset(needs),
    )


def decisions(
    settings: IntegratedSettings, own: list[Stages], folds: dict[str, Fold]
) -> Iterator[Sheet]:
    counts: dict[str, np.ndarray] = {}
    for stages in own:
        match_at, live_at = thresholds(settings, stages, folds[stages.match.fold])
        if match_at is None or live_at is None:
            return
        match, live = stages.oriented(settings)
        groups = dict(zip(CLASSES, stages.labelled.values(), strict=True))
        groups |= {f"Attack: {kind}": among for kind, among in stages.attack_types().items()}
        for name, among in groups.items():
            matched, passed = match[among] >= match_at, live[among] >= live_at
            row = np.array([len(matched), matched.sum(), passed.sum(), (matched & passed).sum()])
            counts[name] = counts.get(name, 0) + row
    set_ = own[0].match.set
    yield Sheet(
        name=f"{set_}-system",
        title=f"Both stages, {set_} set",
        caption="Counted at the protocol's thresholds. The system accepts the trials that match "
        "and pass. Were the two independent, it would accept the product of their rates."
        + " Counts are summed over the folds."
        * (len(own) > 1),
        headings=["Truth", "Trials", "Match", "Pass", "Accepted", "Accepted (%)", "Product (%)"],
        rows=[
            [
                name,
                *(f"{count:,}" for count in (total, matches, passes, both)),
                RATE.format(Fraction(both, total)),
                RATE.format(Fraction(matches * passes, total * total)),
            ]
            for name, (total, matches, passes, both) in ((n, c.tolist()) for n, c in counts.items())
        ],
        needs=frozenset(filter(None, {set_, settings.threshold_set, settings.pad.threshold_set})),
    )


def _epsc(
    settings: IntegratedSettings, entry: list[Stages], folds: dict[str, Fold]
) -> Iterator[Chart]:
    devs, tests = ([s for s in entry if s.match.set == set_] for set_ in ("dev", "test"))
    if not devs or not tests:
        return
    systems = {"System": True, "Matcher alone": False}
    lines = {}
    for name, with_pad in systems.items() if devs[0].probes else [("System", False)]:
        each = []
        for dev, test in zip(devs, tests, strict=True):
            live_at = thresholds(settings, dev, folds[dev.match.fold])[1] if with_pad else None
            both = three_classes(settings, dev, live_at), three_classes(settings, test, live_at)
            each.append([epsc(*both, w) for w in SHARES])
        lines[name] = np.array(each, float).mean(axis=0)
    shares = np.array(SHARES, float)
    for at, (slug, title) in enumerate((("hter", "weighted HTER"), ("iapmr", "attacks accepted"))):
        yield Chart(
            name=f"epsc-{slug}",
            title=f"EPSC: {title}",
            caption="For each share w of attacks, the match threshold brings (1 − w)·FMR + "
            "w·IAPMR nearest to FNMR on dev, and is applied to test. The liveness threshold is the "
            f"protocol's. Lower is better.{' The folds are averaged.' * (len(devs) > 1)}",
            x=Axis(title="Share of attacks, w"),
            y=curves.rate_axis(f"Test {title}"),
            series=[curves.thinned(name, shares, line[:, at]) for name, line in lines.items()],
            needs=frozenset({"dev", "test"}),
            comparable=True,
        )
