"""1:N identification: whose is this probe, among the people in a gallery?"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from scoring.evaluation import Evaluation
from scoring.identification.settings import (
    MAX_COMPARISONS,
    OUTCOMES,
    IdentificationSettings,
    describe,
)
from scoring.measures import GROUPS, Measure, marked, percent
from scoring.problems import Refused
from scoring.tasks.base import Summary, Task
from scoring.tasks.declaring import at_threshold, of_set
from scoring.tasks.threshold import missing_threshold_set
from scoring.tasks.threshold_warnings import too_few
from scoring.wording import set_title
lazy from scoring.details import Details, Draws
lazy from scoring.files import File
lazy from scoring.identification.details import details
lazy from scoring.identification.draws import draws
lazy from scoring.identification.examples import example_files
lazy from scoring.identification.figures import measure
lazy from scoring.identification.keys import read_key, summarise
lazy from scoring.identification.reading import Comparisons, read_comparisons
lazy from scoring.key_files import KeySource
lazy from scoring.keys import Key


class Identification(Task[IdentificationSettings]):
    name = "identification"
    title = "Identification"
    settings_model = IdentificationSettings
    ids = ("id",)
    labels = ("enrolled", "unenrolled", "gallery")  # they follow from the roles and the subjects
    subjects = ("subject",)
    row = "reference probe score"
    key_help = (
        "The key has a row for each sample: `id`, `set` (`train`, `dev` or `test`), `role` "
        "(`gallery` or `probe`) and `subject`. A probe whose subject is not in its set's gallery "
        "makes that set open."
    )
    entry_help = (
        "A matrix will do too, with a probe in each row: a table with ids, or a .npy file in the "
        "trial list's order."
    )
    told = ("role",)
    key_formats = ("table",)

    def read_key(self, files: list[File], source: KeySource) -> Key:
        return read_key(self, files, source)

    def summarise(self, key: Key) -> Summary:
        return summarise(key)

    def example_files(self, key: Key, sets: Collection[str]) -> dict[str, bytes]:
        return example_files(key, sets)

    def measures(self, settings: IdentificationSettings, summary: Summary) -> list[Measure]:
        sets = [set_ for set_ in GROUPS if set_ in summary["sets"]]
        return [m for set_ in sets for m in _set_measures(settings, set_, _others(summary, set_))]

    def default_columns(self, settings: IdentificationSettings, summary: Summary) -> list[str]:
        *earlier, last = (set_ for set_ in GROUPS if set_ in summary["sets"])
        ranks = [f"rank{rank}" for rank in sorted(set(settings.ranks))[:2]]
        errors = ["fpir", "fnir"] if _others(summary, last) else ["far", "frr"]
        names = [f"{set_}_{ranks[0]}" for set_ in earlier]
        names += [f"{last}_{name}" for name in (*ranks, *errors, "fcr")]
        return list(dict.fromkeys([*names, self.default_ranking(settings, summary)]))

    def default_ranking(self, settings: IdentificationSettings, summary: Summary) -> str:
        set_ = "test" if "test" in summary["sets"] else "dev"
        others = _others(summary, set_)
        if points := [rate for rate in settings.operating_points if not too_few(rate, others)]:
            return f"{set_}_fnir[fpir={min(points)}]"
        return f"{set_}_rank{min(settings.ranks)}"

    def rules(self, settings: IdentificationSettings) -> list[str]:
        return describe(settings)

    def check(self, settings: IdentificationSettings, summary: Summary) -> None:
        problems = list(missing_threshold_set(settings, summary))
        if settings.criterion[0] == "fpir" and not problems and not _others(summary, "dev"):
            problems.append(
                "A threshold at an FPIR needs dev probes that are not enrolled, in every fold. "
                "Add some, or set threshold to dev_eer."
            )
        for size in summary["galleries"]:
            if size["probes"] * (settings.candidates or size["references"]) > MAX_COMPARISONS:
                problems.append(
                    f"An entry for {set_title(size['fold'], size['set'])} would have more than the "
                    f"limit of {MAX_COMPARISONS:,} scores. Set candidates to a smaller number."
                )
        if problems:
            raise Refused(problems[:20])

    def read(
        self,
        key: Key,
        settings: IdentificationSettings,
        files: list[File],
        sets: Collection[str],
    ) -> list[Comparisons]:
        return read_comparisons(key, settings, files, sets)

    def measure(
        self, key: Key, settings: IdentificationSettings, entry: list[Comparisons]
    ) -> Evaluation:
        return measure(settings, entry)

    def details(
        self, key: Key, settings: IdentificationSettings, entry: list[Comparisons]
    ) -> Details:
        return details(settings, entry, self.measures(settings, key.summary()))

    def draws(
        self,
        key: Key,
        settings: IdentificationSettings,
        entry: list[Comparisons],
        measure: str,
        seed: int,
    ) -> Draws | None:
        return draws(key, settings, entry, measure, seed)


def _others(summary: Summary, set_: str) -> int:
    """The fewest probes that are not enrolled in any fold of the set."""
    counts = {
        count["fold"]: count["count"]
        for count in summary["counts"]
        if (count["set"], count["label"]) == (set_, "unenrolled")
    }
    return min(counts.get(fold, 0) for fold in summary["folds"])  # type: ignore[no-any-return]


def _set_measures(settings: IdentificationSettings, set_: str, others: int) -> Iterator[Measure]:
    bound = " (lower bound)" if settings.candidates else ""
    for rank in sorted(set(settings.ranks)):
        yield of_set(set_, f"rank{rank}", f"Rank {rank}{bound}", better="high")
    rates = {"far": f"FMR{bound}", "frr": "FNMR", "hter": "HTER", "fnir": "FNIR"}
    if settings.candidates:
        rates |= {"frr": "FNMR (upper bound)", "hter": "HTER of the candidates"}
    for name, heading in (rates | ({"fpir": "FPIR"} if others else {})).items():
        yield at_threshold(settings, set_, name, heading)
    yield at_threshold(settings, set_, "fcr", f"FCR{bound}")
    if not settings.candidates:
        yield of_set(set_, "eer", marked("EER", set_))
    for rate in settings.operating_points if others else ():
        heading = f"FNIR at FPIR {percent(rate)}{', below 3/N' * too_few(rate, others)}"
        yield of_set(set_, f"fnir[fpir={rate}]", marked(heading, set_))
    for order in OUTCOMES:
        outcome = at_threshold(settings, set_, f"outcome[{order}]", order)
        yield replace(outcome, better="high") if order == OUTCOMES[0] else outcome
    yield of_set(set_, "fta", "FTA")
