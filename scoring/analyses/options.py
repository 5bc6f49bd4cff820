"""What can be chosen about a fusion."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from scoring.settings import Strict

Method = Literal["mean", "logistic", "mixture", "blend", "or_switcher"]
Quality = Literal["none", "margin", "column"]

METHODS: dict[Method, str] = {
    "mean": "Mean of normalised scores",
    "logistic": "Logistic regression",
    "mixture": "Mixture likelihood ratio",
    "blend": "Blend of user-specific and global likelihood ratios",
    "or_switcher": "OR-switcher",
}


class FusionOptions(Strict):
    method: Method = Field(
        default="logistic",
        title="Method",
        description="How to combine the scores. The blend and the OR-switcher need the same "
        "users in dev and test.",
    )
    quality: Quality = Field(
        default="none",
        title="Quality",
        description="Also give the classifier each score times a quality: the score's margin, "
        "|FAR − FRR| on dev, or a column of the key.",
    )
    quality_column: str = Field(
        default="quality",
        title="Quality column",
        description="The key column to use where the quality is a column. It holds numbers "
        "that a system could know without the label.",
    )
    gamma: float = Field(
        default=0.5,
        ge=0,
        le=1,
        title="User-specific weight γ",
        description="For the blend: 0 is the global classifier alone, 1 the user's own alone.",
    )
    r: float = Field(
        default=0.8,
        ge=0,
        le=1,
        title="Share r of users who keep every system",
        description="For the OR-switcher: the other users keep only their best system.",
    )
    components: int = Field(
        default=4,
        ge=1,
        le=4,
        title="Most components",
        description="For mixtures: the most Gaussians per class. The number is chosen on dev.",
    )

    @field_validator("quality")
    @classmethod
    def _needs_a_classifier(cls, value: Quality, info: ValidationInfo) -> Quality:
        if value != "none" and info.data.get("method") == "mean":
            raise ValueError("the mean has no classifier to give it to, so choose another method.")
        return value

    def unused(self) -> list[str]:
        """The options that were given, but that this method and quality never read."""
        used = {
            "quality_column": self.quality == "column",
            "gamma": self.method == "blend",
            "r": self.method == "or_switcher",
            "components": self.method not in ("mean", "logistic"),
        }
        return [name for name in used if name in self.model_fields_set and not used[name]]
