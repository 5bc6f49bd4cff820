from typing import Annotated, Literal

from pydantic import Field

from scoring.settings import DecisionSettings, Rate
from scoring.tasks.threshold_rules import FOLDS_RULE, placement_rule, threshold_rule

MAX_COMPARISONS = 250_000_000  # in one fold and set
OUTCOMES = ("G>T>I", "G>I>T", "T>G>I", "T>I>G", "I>G>T", "I>T>G")


class IdentificationSettings(DecisionSettings):
    task: Literal["identification"] = Field(
        default="identification", title="Task", description="Find each probe's person in a gallery."
    )
    threshold: (
        Literal["dev_eer", "dev_min_hter", "test_eer"]
        | dict[Literal["far", "frr", "fpir", "fixed"], float]
    ) = Field(  # type: ignore[assignment]
        default="dev_eer",
        title="Threshold",
        description="dev_eer, dev_min_hter, {far: 0.001}, {frr: 0.01}, {fpir: 0.01}, "
        "{fixed: 0.5} or test_eer.",
    )
    ranks: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        default=(1, 5, 10),
        min_length=1,
        max_length=20,
        title="Ranks",
        description="The ranks at which to report the identification rate, such as [1, 5, 10].",
    )
    operating_points: tuple[Rate, ...] = Field(
        default=(0.1, 0.01),
        max_length=20,
        title="Operating points",
        description="The FPIRs at which to report FNIR, if some probes are not enrolled.",
    )
    candidates: Annotated[int, Field(ge=1, le=1000)] | None = Field(
        default=None,
        title="Candidates",
        description="Count only this many best references per probe, so that entries may be "
        "candidate lists. Leave it empty to require every comparison.",
    )
    gallery_sizes: tuple[Annotated[int, Field(ge=2)], ...] = Field(
        default=(10, 100, 1000, 10_000),
        max_length=6,
        title="Gallery sizes",
        description="The smaller galleries on the report card, in subjects.",
    )


def describe(settings: IdentificationSettings) -> list[str]:
    high, most = settings.genuine_scores == "high", settings.candidates
    return [
        f"{'Higher' if high else 'Lower'} scores mean the same person. A comparison passes when "
        f"its score is {'at least' if high else 'at most'} the threshold T.",
        f"Only each probe's {most} best references count, and those that tie with the next best "
        "are left out. Any other comparison is rejected at every threshold, so FMR and the rates "
        "of a rank are lower bounds."
        if most
        else "An entry scores every probe against every reference of its set.",
        "A subject with several references gets the best of their scores. G is a probe's score "
        "against its own subject, and I its best against any other. A tie between G and I counts "
        "against the probe.",
        threshold_rule(settings, "FMR", "FNMR"),
        *placement_rule(settings),
        "FMR is the share of all impostor comparisons that pass, FNMR the share of genuine ones "
        "that do not, and HTER their mean.",
        "A probe's rank is 1 plus the number of other subjects that score at least as well as its "
        "own. Ranks and the six orders of G, I and T are shares of the enrolled probes.",
        "FNIR is the share of enrolled probes whose subject does not pass or is not first. FPIR is "
        "the share of the other probes for which any subject passes. FCR is the share of acquired "
        "probes for which more than one subject passes.",
        "A file with a score of nan is refused."
        if settings.failures == "refuse"
        else "A score of nan is a failure: the comparison is rejected at every threshold and still "
        "counts. FTA is the share of probes with no score at all.",
        FOLDS_RULE,
    ]
