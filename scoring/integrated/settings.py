from typing import Literal

from pydantic import Field

from scoring.measures import percent
from scoring.settings import BareScores, DecisionSettings, Rate
from scoring.tasks.pad import PadSettings
from scoring.tasks.threshold_rules import FOLDS_RULE, placement_rule, threshold_rule
from scoring.tasks.verification import VerificationSettings


class IntegratedSettings(DecisionSettings):
    task: Literal["integrated"] = Field(
        default="integrated",
        title="Task",
        description="Accept genuine users, and reject both impostors and attacks.",
    )
    bonafide_scores: Literal["high", "low"] = Field(
        default="high",
        title="Bona fide scores",
        description="The end of the liveness scale that means bona fide.",
    )
    liveness_threshold: (
        Literal["dev_eer", "dev_min_hter", "test_eer"]
        | dict[Literal["apcer", "bpcer", "fixed"], float]
    ) = Field(
        default="dev_eer",
        title="Liveness threshold",
        description="dev_eer, dev_min_hter, {apcer: 0.01}, {bpcer: 0.01}, {fixed: 0.5} or "
        "test_eer.",
    )
    attack_share: Rate = Field(
        default=0.5,
        title="Attack share",
        description="The share of attacks among the attempts that are not genuine, for GFMR.",
    )
    bare_scores: BareScores = False

    @property
    def matcher(self) -> VerificationSettings:
        """The matcher alone, as a verification protocol."""
        shared = self.model_dump(include={"genuine_scores", "threshold", "placement", "failures"})
        return VerificationSettings(**shared, operating_points=())

    @property
    def pad(self) -> PadSettings:
        """The detector alone, as a PAD protocol."""
        shared = self.model_dump(include={"placement", "failures"})
        shared["threshold"] = self.liveness_threshold
        if not isinstance(self.liveness_threshold, str):
            [(name, number)] = self.liveness_threshold.items()
            shared["threshold"] = {{"apcer": "far", "bpcer": "frr"}.get(name, name): number}
        return PadSettings(**shared, genuine_scores=self.bonafide_scores, operating_points=())


def describe(settings: IntegratedSettings) -> list[str]:
    ends = {"high": "Higher", "low": "Lower"}
    return [
        "Each trial has a match score and a liveness score, or one joint score. A joint score is "
        "treated as a match score with no detector behind it, and has no PAD figures.",
        f"{ends[settings.genuine_scores]} match scores mean genuine. The match threshold sets "
        "genuine against impostor trials, and a score equal to it matches.",
        threshold_rule(settings.matcher, "FMR", "FNMR"),
        *placement_rule(settings.matcher),
        "FMR is the share of impostor trials that match, FNMR the share of genuine trials that do "
        "not, HTER their mean, and IAPMR the share of attacks that match.",
        f"{ends[settings.bonafide_scores]} liveness scores mean bona fide. A probe has one "
        "liveness score and counts once, and an impostor's probe is bona fide. The liveness "
        "threshold sets bona fide probes against all attacks, pooled.",
        threshold_rule(settings.pad),
        *placement_rule(settings.pad),
        "APCER is the share of one attack type that passes as bona fide; given without a type, it "
        "is the highest of these. BPCER is the share of bona fide probes that do not pass, and "
        "ACER is the mean of the two.",
        "The system accepts a trial that both matches and passes. IAPAR is the share of attacks "
        "that it accepts, and RIAPAR is IAPAR plus the system's FRR.",
        f"GFMR weighs IAPAR by {percent(settings.attack_share)} and the system's FAR by the rest. "
        "The system's HTER is the mean of GFMR and its FRR.",
        "A file with a score of nan is refused."
        if settings.failures == "refuse"
        else "A score of nan is a failure: that stage rejects the trial, which still counts. FTA "
        "is the share of trials with a failure.",
        FOLDS_RULE,
    ]
