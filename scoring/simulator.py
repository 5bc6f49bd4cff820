"""Is this PAD worth adding to this matcher? After Bio-WISE.

The two decisions are taken to be independent, so a system's rate is the product of its stages'.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scoring import curves
from scoring.details import Chart, Details, Series, Sheet
from scoring.integrated.roc import Curves, MatcherCurve, PadCurve, curves_of_entry
from scoring.integrated.roc_files import curves_of_points, curves_of_scores
from scoring.measures import INDEX, RATE, percent
from scoring.problems import Refused
from scoring.rates import Floats

__all__ = ["Curves", "curves_of_entry", "curves_of_points", "curves_of_scores", "simulate"]

Criterion = Literal["apcer", "bpcer"]
SHARES = np.arange(201) / 200
NOISE = 1e-12  # rates nearer than this are equal
NAMES = ("Without PAD", "With PAD")


@dataclass(frozen=True, eq=False)
class System:
    """The accepted share of each class, from the most lenient threshold to the strictest."""

    gar: Floats
    fmr: Floats
    iapmr: Floats

    def gfmr(self, w: float) -> Floats:
        return (1 - w) * self.fmr + w * self.iapmr

    def balance(self, w: float) -> int:
        """The point at which GFMR is nearest to 1 − GAR; of several, the strictest."""
        gaps = np.abs(self.gfmr(w) - (1 - self.gar))
        return int(np.flatnonzero(gaps <= gaps.min() + NOISE)[-1])

    def eer(self, w: float) -> float:
        at = self.balance(w)
        return round(float(self.gfmr(w)[at] + 1 - self.gar[at]) / 2, 12)

    def auc(self, w: float) -> float:
        """By trapezoids from the origin, and level beyond the most lenient point."""
        x, y = np.r_[0, self.gfmr(w)[::-1], 1], np.r_[0, self.gar[::-1], self.gar[0]]
        return round(float(np.trapezoid(y, x)), 12)


def system(matcher: MatcherCurve, apcer: float = 1, bpcer: float = 0) -> System:
    """The matcher behind a PAD at this operating point; by default, behind none."""
    gar = 1 - np.array(matcher.fnmr)
    iapmr = gar if matcher.iapmr is None else np.array(matcher.iapmr)
    return System(gar * (1 - bpcer), np.array(matcher.fmr) * (1 - bpcer), iapmr * apcer)


def operating_point(pad: PadCurve, criterion: Criterion, p: float) -> tuple[float, float]:
    """APCER and BPCER where the criterion's rate is at most `p` and the other one least."""
    turn = 1 if criterion == "apcer" else -1
    points = [point[::turn] for point in zip(pad.apcer, pad.bpcer, strict=True)]
    allowed = [(other, bound) for bound, other in points if bound <= p + NOISE]
    if not allowed:
        least = RATE.format(min(bound for bound, _ in points))
        raise Refused(
            f"The PAD's {criterion.upper()} is never below {least}%. Allow at least that."
        )
    other, bound = min(allowed)
    return (bound, other) if criterion == "apcer" else (other, bound)


def simulate(matcher: Curves, pad: Curves, criterion: Criterion, p: float, w: float) -> Details:
    """Compare the matcher with and without the PAD, when a share `w` of the intruders attack."""
    if matcher.matcher is None:
        raise Refused("The first choice has no match scores. Choose a matcher.")
    if pad.pad is None:
        raise Refused("The second choice has no liveness scores. Choose a PAD.")
    if criterion not in ("apcer", "bpcer") or not (0 <= p <= 1 and 0 <= w <= 1):
        raise Refused("Limit APCER or BPCER, and give the limit and the attack share from 0 to 1.")
    apcer, bpcer = operating_point(pad.pad, criterion, p)
    systems = system(matcher.matcher), system(matcher.matcher, apcer, bpcer)
    needs = matcher.needs | pad.needs
    eers = np.array([[each.eer(share) for share in SHARES] for each in systems])
    paying = SHARES[eers[1] < eers[0]]
    start = float(paying[0]) if len(paying) else None
    notes = [
        f"At an attack share of {percent(w)}, the global EER is {RATE.format(systems[1].eer(w))}% "
        f"with the PAD and {RATE.format(systems[0].eer(w))}% without it.",
        "At this operating point, the PAD lowers the global EER at no attack share."
        if start is None
        else f"The PAD starts to pay at an attack share of {percent(start)}.",
        f"The PAD works at an APCER of {RATE.format(apcer)}% and a BPCER of {RATE.format(bpcer)}%.",
        "The two decisions are taken to be independent, which understates attacks that fool both.",
    ]
    if matcher.matcher.iapmr is None:
        notes.append("The matcher met no attacks, so they are taken to match as genuine users do.")
    charts = [
        _global_eer(eers, start, systems, w, needs),
        *_rocs(systems, w, needs),
        _pad_roc(pad.pad, apcer, bpcer, needs),
    ]
    sheets = [_figures(systems, pad.pad, w, needs), *_confusions(systems, w, needs)]
    if matcher == pad and matcher.counted:
        sheets.append(matcher.counted)
    return Details(charts=charts, sheets=sheets, notes=notes)


def _global_eer(
    eers: Floats,
    start: float | None,
    systems: tuple[System, System],
    w: float,
    needs: frozenset[str],
) -> Chart:
    series = [curves.thinned(name, SHARES, eer) for name, eer in zip(NAMES, eers, strict=True)]
    series.append(curves.mark("Chosen share", w, systems[1].eer(w)))
    return Chart(
        name="global-eer",
        title="Global EER against the attack share",
        caption="The PAD pays where its line is the lower one.",
        x=curves.rate_axis("Share of attacks among intruders, w"),
        y=curves.rate_axis("Global EER"),
        series=series + ([] if start is None else [curves.upright("PAD starts to pay", start)]),
        needs=needs,
    )


def _opponents(w: float) -> list[tuple[str, str, float]]:
    return [("both", "GFMR", w), ("impostors", "FMR", 0), ("attacks", "IAPMR", 1)]


def _rocs(systems: tuple[System, System], w: float, needs: frozenset[str]) -> Iterator[Chart]:
    for against, rate, share in _opponents(w):
        series = [
            curves.thinned(name, each.gfmr(share), each.gar)
            for name, each in zip(NAMES, systems, strict=True)
        ]
        title = "impostors and attacks" if against == "both" else against
        yield _roc(f"roc-{against}", f"ROC against {title}", (rate, "GAR"), series, needs)


def _pad_roc(pad: PadCurve, apcer: float, bpcer: float, needs: frozenset[str]) -> Chart:
    series = [
        curves.thinned("PAD", pad.apcer, 1 - np.array(pad.bpcer)),
        curves.mark("Operating point", apcer, 1 - bpcer),
    ]
    return _roc("roc-pad", "ROC of the PAD", ("APCER", "1 − BPCER"), series, needs)


def _roc(
    name: str, title: str, axes: tuple[str, str], series: list[Series], needs: frozenset[str]
) -> Chart:
    x, y = (curves.rate_axis(axis) for axis in axes)
    caption = "Upper left is better."
    return Chart(name=name, title=title, caption=caption, x=x, y=y, series=series, needs=needs)


def _figures(
    systems: tuple[System, System], pad: PadCurve, w: float, needs: frozenset[str]
) -> Sheet:
    rows = [
        [
            f"Against {against}",
            *(RATE.format(each.eer(share)) for each in systems),
            *(INDEX.format(each.auc(share)) for each in systems),
        ]
        for against, _, share in _opponents(w)
    ]
    alone = system(MatcherCurve(fmr=pad.apcer, fnmr=pad.bpcer))
    rows.append(["The PAD alone", "–", RATE.format(alone.eer(0)), "–", INDEX.format(alone.auc(0))])
    return Sheet(
        name="figures",
        title="EER and AUC",
        caption=f"Against both, {percent(w)} of the intruders are attacks.",
        headings=["System", "EER without (%)", "EER with (%)", "AUC without", "AUC with"],
        rows=rows,
        needs=needs,
    )


def _confusions(systems: tuple[System, System], w: float, needs: frozenset[str]) -> Iterator[Sheet]:
    for name, each in zip(NAMES, systems, strict=True):
        at = each.balance(w)
        accepted = {"Genuine": each.gar[at], "Impostor": each.fmr[at], "Attack": each.iapmr[at]}
        yield Sheet(
            name=f"confusion-{name.lower().replace(' ', '-')}",
            title=f"Confusion matrix {name[0].lower()}{name[1:]}",
            caption="At the match threshold of the global EER.",
            headings=["Truth", "Accepted (%)", "Rejected (%)"],
            rows=[
                [truth, *(RATE.format(round(float(x), 12)) for x in (share, 1 - share))]
                for truth, share in accepted.items()
            ],
            needs=needs,
        )
