"""What the tasks that accept or reject each trial by one score have in common."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

from scoring import rates
from scoring.evaluation import Evaluation, Fold, Notice
from scoring.measures import GROUPS, Measure, marked, percent
from scoring.problems import Refused
from scoring.rates import Classes
from scoring.settings import DecisionSettings, ThresholdSettings
from scoring.tasks.base import Summary, Task
from scoring.tasks.declaring import at_point, at_threshold, of_set
from scoring.tasks.threshold_rules import describe
from scoring.tasks.threshold_warnings import dev_warnings
from scoring.wording import set_title
lazy from scoring.alignment import align
lazy from scoring.details import Details, Draws
lazy from scoring.files import File
lazy from scoring.keys import Key
lazy from scoring.tasks.threshold_details import details
lazy from scoring.tasks.threshold_draws import draws
lazy from scoring.trials import Trials

Figures = tuple[dict[str, Fraction], dict[str, int]]  # metrics and counts, without the set's name


class ThresholdTask(Task[ThresholdSettings]):
    words: tuple[str, str]  # the two labels as they read in a sentence

    def measures(self, settings: ThresholdSettings, summary: Summary) -> list[Measure]:
        sets = [set_ for set_ in GROUPS if set_ in summary["sets"]]
        return [measure for set_ in sets for measure in self.set_measures(settings, summary, set_)]

    def set_measures(
        self, settings: ThresholdSettings, summary: Summary, set_: str
    ) -> Iterator[Measure]:
        for name in ("far", "frr", "hter"):
            yield at_threshold(settings, set_, name, name.upper())
        yield of_set(set_, "eer", marked("EER", set_))
        yield of_set(set_, "auc", "AUC", unit="", better="high")
        yield of_set(set_, "min_dcf", marked("minDCF", set_), unit="")
        counts = negative_counts(settings, summary, set_)
        for rate in settings.operating_points:
            target = percent(rate)
            yield at_point(set_, f"frr[far={rate}]", f"FRR at FAR {target}", rate, counts)
            yield at_point(set_, f"tpr[fpr={rate}]", f"TPR at FPR {target}", rate, counts, "high")
        if settings.failures == "reject":
            yield of_set(set_, "fta", "FTA")

    def default_columns(self, settings: ThresholdSettings, summary: Summary) -> list[str]:
        sets = [set_ for set_ in GROUPS if set_ in summary["sets"]]
        return [f"{set_}_{name}" for set_ in sets for name in ("far", "frr", "hter")]

    def default_ranking(self, settings: ThresholdSettings, summary: Summary) -> str:
        return "test_hter" if "test" in summary["sets"] else "dev_hter"

    def rules(self, settings: ThresholdSettings) -> list[str]:
        return describe(settings, *self.words)

    def check(self, settings: ThresholdSettings, summary: Summary) -> None:
        if problems := list(self._misfits(settings, summary)):
            raise Refused(problems)

    def _misfits(self, settings: ThresholdSettings, summary: Summary) -> Iterator[str]:
        yield from missing_threshold_set(settings, summary)
        named = [("only", column) for column in settings.only]
        named += [("average_by", settings.average_by)] if settings.average_by else []
        for setting, column in named:
            if column not in summary["columns"]:
                yield (
                    f"The setting {setting} names the column {column}, which the key lacks. "
                    f"Its further columns are: {', '.join(summary['columns']) or 'none'}."
                )
        if settings.average_by in set(summary["columns"]) - set(summary["grouping_columns"]):
            yield (
                f"Scores cannot be averaged by {settings.average_by}: every trial needs a value "
                "there, and trials with the same value need the same label and attack type."
            )
        for column, values in settings.only.items():
            held = {kind["values"].get(column) for kind in summary["negatives"]}
            if None not in held and (absent := [value for value in values if value not in held]):
                yield (
                    f"The setting only names no trial with {column} {', '.join(absent)}. "
                    f"The key has {', '.join(sorted(held))}."
                )
                return
        for set_ in (set_ for set_ in GROUPS if set_ in summary["sets"] and settings.only):
            kept = {fold for fold, _ in negative_counts(settings, summary, set_)}
            for fold in (fold for fold in summary["folds"] if fold not in kept):
                where = set_title(fold, set_)
                yield f"The setting only leaves no {self.words[1]} trial in {where}."

    def read(
        self, key: Key, settings: ThresholdSettings, files: list[File], sets: Collection[str]
    ) -> list[Trials]:
        return align(key, files, sets, settings.bare_scores, settings.failures == "reject")

    def measure(self, key: Key, settings: ThresholdSettings, entry: list[Trials]) -> Evaluation:
        folds: dict[str, dict[str, tuple[Trials, Classes]]] = {}
        counted = [submitted.as_measured(settings) for submitted in entry]
        with ThreadPoolExecutor(2) as pool:
            ranked = list(pool.map(_ranked, counted))
        for trials, classes in zip(counted, ranked, strict=True):
            if cause := self._unmeasurable(settings, trials, classes):
                if trials.set in key.hidden or not classes.negatives.total:
                    # A refusal would tell the team something about the hidden labels.
                    return Evaluation([], [Notice(cause, frozenset({trials.set}))])
                raise Refused(cause)
            folds.setdefault(trials.fold, {})[trials.set] = trials, classes
        measured = [self._fold(settings, name, sets) for name, sets in folds.items()]
        warnings = [
            Notice(text, frozenset({"dev"}))
            for fold, sets in folds.items()
            if "dev" in sets
            for text in dev_warnings(settings, self.words, fold, sets["dev"][1])
        ]
        return Evaluation(measured, warnings)

    def details(self, key: Key, settings: ThresholdSettings, entry: list[Trials]) -> Details:
        return details(self, key, settings, entry)

    def draws(
        self,
        key: Key,
        settings: ThresholdSettings,
        entry: list[Trials],
        measure: str,
        seed: int,
    ) -> Draws | None:
        return draws(self, key, settings, entry, measure, seed)

    def _unmeasurable(self, settings: ThresholdSettings, trials: Trials, classes: Classes) -> str:
        where = set_title(trials.fold, trials.set)
        for word, ranked in zip(self.words, (classes.positives, classes.negatives), strict=True):
            if not ranked.total:
                return f"The protocol leaves no {word} trial in {where}, so there are no figures."
            if not len(ranked.scores) and trials.set in ("dev", settings.threshold_set):
                return (
                    f"Every {word} trial of {where} is nan, so there are no figures. "
                    "Give a score to at least one."
                )
        return ""

    def _fold(
        self, settings: ThresholdSettings, name: str, sets: dict[str, tuple[Trials, Classes]]
    ) -> Fold:
        sign = settings.sign
        threshold: float | None = None
        if settings.threshold_set is None:
            threshold = sign * settings.criterion[1]
        elif settings.threshold_set in sets:
            threshold = choose_threshold(settings, sets[settings.threshold_set][1])
        metrics: dict[str, Fraction] = {}
        counts: dict[str, int] = {}
        for set_ in sorted(sets):
            set_metrics, set_counts = self.figures(settings, *sets[set_], threshold)
            metrics |= {f"{set_}_{name}": value for name, value in set_metrics.items()}
            counts |= {f"{set_}_{name}": value for name, value in set_counts.items()}
        if threshold is None or math.isinf(threshold):
            return Fold(name, None, metrics, counts)
        return Fold(name, sign * threshold + 0.0, metrics, counts)  # adding 0.0 turns -0.0 into 0.0

    def figures(
        self,
        settings: ThresholdSettings,
        trials: Trials,
        classes: Classes,
        threshold: float | None,
    ) -> Figures:
        negatives, positives = classes.negatives, classes.positives
        metrics: dict[str, Fraction] = {}
        counts = {"negatives": negatives.total, "positives": positives.total}
        if threshold is not None:
            metrics["far"] = classes.far(threshold)
            metrics["frr"] = classes.frr(threshold)
            metrics["hter"] = classes.hter(threshold)
            counts["false_accepts"] = negatives.accepted(threshold)
            counts["false_rejects"] = positives.rejected(threshold)
        if classes.both_scored:
            metrics["eer"] = classes.hter(rates.eer_threshold(classes))
        metrics["auc"] = rates.auc(classes)
        metrics["min_dcf"] = rates.min_dcf(
            classes, settings.dcf_prior, settings.dcf_miss_cost, settings.dcf_false_accept_cost
        )
        for rate in settings.operating_points:
            frr = classes.frr(rates.far_threshold(classes, rate))
            metrics[f"frr[far={rate}]"], metrics[f"tpr[fpr={rate}]"] = frr, 1 - frr
        if settings.failures == "reject":
            counts["failures"] = negatives.failures + positives.failures
            metrics["fta"] = Fraction(counts["failures"], negatives.total + positives.total)
        return metrics, counts


def _ranked(trials: Trials) -> Classes:
    classes = trials.classes()
    _ = classes.wins  # the slowest of the figures, while the sets are side by side
    return classes


def missing_threshold_set(
    settings: DecisionSettings, summary: Summary, setting: str = "threshold"
) -> Iterator[str]:
    source = settings.threshold_set
    if source and source not in summary["sets"]:
        other = "test_eer" if source == "dev" else "dev_eer"
        yield (
            f"The {setting.replace('_', ' ')} is chosen on the {source} set, but the key has none. "
            f"Add {source} trials, or set {setting} to {{fixed: 0.5}} or {other}."
        )


def choose_threshold(settings: DecisionSettings, classes: Classes) -> float:
    match settings.criterion:
        case "far", target:
            threshold = rates.far_threshold(classes, target)
        case "frr", target:
            threshold = rates.frr_threshold(classes, target)
        case "dev_min_hter", _:
            threshold = rates.min_cost_threshold(classes, Fraction(1), Fraction(1))
        case _:
            threshold = rates.eer_threshold(classes)
    return placed(settings, classes, threshold)


def placed(settings: DecisionSettings, classes: Classes, threshold: float) -> float:
    lowest = classes.lowest_accepted(threshold)
    return lowest if settings.placement == "lowest_accepted" and lowest < math.inf else threshold


def negative_counts(
    settings: ThresholdSettings, summary: Summary, set_: str, by: str = ""
) -> Counter[tuple[str, str]]:
    """How many negatives the protocol keeps in each fold, for each value of the column `by`."""
    counts: Counter[tuple[str, str]] = Counter()
    for kind in summary["negatives"]:
        held = kind["values"]
        kept = all(held[name] in values for name, values in settings.only.items() if name in held)
        if kind["set"] == set_ and kept:
            counts[kind["fold"], held.get(by, "")] += kind["count"]
    return counts
