"""A threshold protocol's settings, put in words for the teams."""

from scoring.measures import percent
from scoring.settings import DecisionSettings, ThresholdSettings

FOLDS_RULE = (
    "Where there are folds, each has its own threshold and figures, shown as their mean and "
    "standard deviation (dividing by n − 1)."
)


def describe(settings: ThresholdSettings, positive: str, negative: str) -> list[str]:
    high = settings.genuine_scores == "high"
    rules = [
        f"{'Higher' if high else 'Lower'} scores mean {positive}. A trial is accepted when its "
        f"score is {'at least' if high else 'at most'} the threshold."
    ]
    if settings.average_by:
        rules.append(
            f"The scores of each {settings.average_by} are averaged, and count as one trial."
            + (" Those that are nan are left out of the mean." * (settings.failures == "reject"))
        )
    if settings.only:
        kept = " and ".join(f"{k} is {' or '.join(v)}" for k, v in settings.only.items())
        rules.append(
            f"Every {positive} trial counts, but only the {negative} trials whose {kept}. "
            "An entry still scores the whole list."
        )
    return [
        *rules,
        threshold_rule(settings),
        *placement_rule(settings),
        f"FAR is the share of {negative} trials accepted, FRR the share of {positive} trials "
        "rejected, and HTER their mean.",
        "A file with a score of nan is refused."
        if settings.failures == "refuse"
        else "A score of nan is a failure: the trial is rejected at every threshold and still "
        "counts. FTA is the share of such trials.",
        "EER is a set's HTER at its own equal error threshold. Operating points also use the "
        "set's own scores, and are never interpolated. AUC counts a tie as one half.",
        f"minDCF assumes a {positive} prior of {settings.dcf_prior:g}, and costs of "
        f"{settings.dcf_miss_cost:g} for a false reject and {settings.dcf_false_accept_cost:g} "
        "for a false accept.",
        FOLDS_RULE,
    ]


def placement_rule(settings: DecisionSettings) -> list[str]:
    if not settings.threshold_set:
        return []
    if settings.placement == "midpoint":
        return ["It lies midway between the two neighbouring scores that it separates."]
    end = "lowest" if settings.genuine_scores == "high" else "highest"
    return [f"It lies on the {end} score that it accepts."]


def threshold_rule(settings: DecisionSettings, far: str = "FAR", frr: str = "FRR") -> str:
    criterion, number = settings.criterion
    if criterion == "fixed":
        return f"The threshold is fixed at {number}."
    if criterion == "test_eer":
        return f"The threshold is chosen on the test set itself, where {far} and {frr} are closest."
    choice = {
        "dev_eer": f"where {far} and {frr} are closest (the equal error rate)",
        "dev_min_hter": "where HTER is least (the strictest, if there are several)",
        "far": f"as the most lenient one whose {far} is at most {percent(number)}",
        "fpir": f"as the most lenient one whose FPIR is at most {percent(number)}",
        "frr": f"as the strictest one whose {frr} is at most {percent(number)}",
    }[criterion]
    return f"The threshold is chosen on the dev set, {choice}, and applied unchanged to test."
