"""How a board's figures were computed, in words for a paper or a report."""

import re

from scoring.bootstrap import DRAWS, MAX_BUNDLES
from scoring.paper.results import Results, full_heading
from scoring.tasks.threshold_rules import FOLDS_RULE

PAIRED_TEST = (
    "Each system is compared with the leader by a paired test on these shared draws (two-sided at "
    "5%, with Holm's correction). Its p-value is the percentile of zero among the differences, is "
    "taken from a normal curve where fewer than five draws reach zero, and is never below that of "
    "a sign test on the number of errors that make up the lead."
)
# How the sentences start that explain a further measure, and the headings that call for them.
EXPLAINED = {
    "EER is": "EER",
    "Operating points": " at ",
    "AUC ": "AUC",
    "minDCF ": "minDCF",
    "APCER is": "PCER|ACER",
    "BPCER equals": "PCER|ACER",
}


def interval_rules(drawn: str) -> list[str]:
    rules = [
        f"Intervals are 95% percentile intervals over {DRAWS:,} bootstrap draws of {drawn}, with "
        "replacement. Any threshold that is chosen from data is chosen again in each draw.",
        "A subject keeps one weight across sets and folds, and a comparison between two people "
        "is weighted by both."
        if drawn == "subjects"
        else f"The key names no subjects, so the {drawn} are taken to be independent, and the "
        "intervals are too narrow if they are not.",
        f"Where a set has over {MAX_BUNDLES:,} {drawn}, they are drawn in that many random "
        "bundles.",
    ]
    return [*rules, "No rate's interval is narrower than the exact binomial (Clopper–Pearson) one."]


def methods_paragraph(results: Results) -> str:
    sentences = [
        sentence
        for rule in results.rules
        for sentence in re.split(r"(?<=\.) (?=[A-Z])", rule)
        if _applies(sentence, results)
    ]
    if ranking := results.ranking:
        sentences.append(
            f"Systems are ranked by {full_heading(ranking)}, {ranking.better}est first, on its "
            "exact value; equal values share a rank."
        )
    sentences.append("Printed values are rounded half up.")
    if results.drawn and any(row.interval for row in results.rows):
        sentences += interval_rules(results.drawn)
    if any(row.like_leader is not None for row in results.rows):
        sentences.append(PAIRED_TEST)
    return " ".join(sentences)


def _applies(sentence: str, results: Results) -> bool:
    if sentence == FOLDS_RULE:
        return any(row.sd for row in results.rows)
    needed = next((word for start, word in EXPLAINED.items() if sentence.startswith(start)), "")
    return any(re.search(needed, column.heading) for column in results.columns)
