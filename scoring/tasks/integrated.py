"""A matcher with PAD: accept genuine users, and reject both impostors and attacks."""

from collections.abc import Collection, Iterator
from dataclasses import replace

lazy import polars as pl

from scoring.evaluation import Evaluation
from scoring.integrated.settings import IntegratedSettings, describe
from scoring.measures import GROUPS, Measure, marked
from scoring.problems import Refused
from scoring.tasks.base import Summary, Task
from scoring.tasks.declaring import at_threshold, of_set
from scoring.tasks.threshold import missing_threshold_set
lazy from scoring.details import Details, Draws
lazy from scoring.files import File
lazy from scoring.integrated.details import details
lazy from scoring.integrated.draws import draws
lazy from scoring.integrated.figures import measure
lazy from scoring.integrated.stages import Stages, read_stages
lazy from scoring.key_files import KeySource
lazy from scoring.key_tables import KeyRows, refuse_gaps
lazy from scoring.keys import Key

SYSTEM = {
    "system_frr": "System FRR",
    "system_far": "System FAR",
    "iapar": "IAPAR",
    "riapar": "RIAPAR",
    "gfmr": "GFMR",
    "system_hter": "System HTER",
}


class Integrated(Task[IntegratedSettings]):
    name = "integrated"
    title = "Matcher with PAD"
    settings_model = IntegratedSettings
    ids = ("reference", "probe")
    labels = ("genuine", "impostor", "attack")
    subjects = ("reference_subject", "probe_subject")
    row = "reference probe match liveness"
    key_help = (
        "The key has a row for each pair: `reference`, `probe`, `set` (`train`, `dev` or `test`) "
        "and `label` (`genuine`, `impostor` or `attack`). It may have `attack_type`, "
        "`reference_subject`, `probe_subject` and `fold`."
    )
    entry_help = "One joint score may stand in place of the two."
    key_formats = ("table", "bob")

    def read_key(self, files: list[File], source: KeySource) -> Key:
        rows = KeyRows(files, self, source, "label", self.labels)
        key = rows.key()
        kind = pl.col("attack_type") if "attack_type" in key.columns else pl.lit("")
        truth = pl.when(pl.col("label") == "attack").then(kind)
        counts = key.undropped
        rows.refuse_rows(
            counts & (truth.filter(counts).n_unique().over("fold", "set", "probe") > 1),
            pl.col("probe"),
            "a probe whose trials disagree on whether it is an attack, or of which type",
            "Give all trials of a probe the label attack and one type, or none of them.",
        )
        refuse_gaps(key, dict.fromkeys(GROUPS, self.labels))
        return key

    def summarise(self, key: Key) -> Summary:
        """Beside the usual facts, `attack_types` has their names in each set."""
        kinds: dict[str, list[str]] = {}
        if "attack_type" in key.columns:
            attacks = key.frame.filter(key.undropped, pl.col("attack_type") != "", label="attack")
            for set_, kind in sorted(
                attacks.select("set", "attack_type").unique().collect().rows()
            ):
                kinds.setdefault(set_, []).append(kind)
        return super().summarise(key) | {"attack_types": kinds}

    def example_files(self, key: Key, sets: Collection[str]) -> dict[str, bytes]:
        files = {}
        for name, content in super().example_files(key, sets).items():
            rows = pl.read_csv(content, infer_schema=False).rename({"score": "match"})
            rows = rows.with_columns(liveness=pl.col("match").reverse())
            files[name] = (
                rows.with_columns(pl.col("liveness").first().over("probe")).write_csv().encode()
            )
        return files

    def measures(self, settings: IntegratedSettings, summary: Summary) -> list[Measure]:
        return [
            measure
            for set_ in GROUPS
            if set_ in summary["sets"]
            for measure in _set_measures(settings, set_, summary["attack_types"].get(set_, []))
        ]

    def default_columns(self, settings: IntegratedSettings, summary: Summary) -> list[str]:
        *earlier, last = (set_ for set_ in GROUPS if set_ in summary["sets"])
        names = ("far", "frr", "iapmr", "acer", "system_frr", "iapar", "riapar")
        return [*(f"{set_}_riapar" for set_ in earlier), *(f"{last}_{name}" for name in names)]

    def default_ranking(self, settings: IntegratedSettings, summary: Summary) -> str:
        return "test_riapar" if "test" in summary["sets"] else "dev_riapar"

    def rules(self, settings: IntegratedSettings) -> list[str]:
        return describe(settings)

    def check(self, settings: IntegratedSettings, summary: Summary) -> None:
        if problems := [
            *missing_threshold_set(settings.matcher, summary),
            *missing_threshold_set(settings.pad, summary, "liveness_threshold"),
        ]:
            raise Refused(problems)

    def read(
        self, key: Key, settings: IntegratedSettings, files: list[File], sets: Collection[str]
    ) -> list[Stages]:
        return read_stages(key, settings, files, sets)

    def measure(self, key: Key, settings: IntegratedSettings, entry: list[Stages]) -> Evaluation:
        return measure(key, settings, entry)

    def details(self, key: Key, settings: IntegratedSettings, entry: list[Stages]) -> Details:
        return details(key, settings, entry)

    def draws(
        self,
        key: Key,
        settings: IntegratedSettings,
        entry: list[Stages],
        measure: str,
        seed: int,
    ) -> Draws | None:
        return draws(key, settings, entry, measure, seed)


def _set_measures(settings: IntegratedSettings, set_: str, kinds: list[str]) -> Iterator[Measure]:
    matcher, pad = settings.matcher, settings.pad
    for name, heading in (("far", "FMR"), ("frr", "FNMR"), ("hter", "HTER"), ("iapmr", "IAPMR")):
        yield at_threshold(matcher, set_, name, heading)
    yield of_set(set_, "eer", marked("Matcher EER", set_))
    yield of_set(set_, "auc", "Matcher AUC", unit="", better="high")
    for kind in kinds:
        yield at_threshold(pad, set_, f"apcer[{kind}]", f"APCER {kind}")
    for name in ("apcer", "bpcer", "acer"):
        yield at_threshold(pad, set_, name, name.upper())
    yield of_set(set_, "pad_eer", marked("PAD EER", set_))
    sources = {matcher.threshold_set, pad.threshold_set}
    for name, heading in ({f"iapar[{k}]": f"IAPAR {k}" for k in kinds} | SYSTEM).items():
        measure = of_set(set_, name, marked(heading, "test" if "test" in sources else ""))
        yield replace(measure, needs=frozenset(filter(None, {set_, *sources})))
    if settings.failures == "reject":
        yield of_set(set_, "fta", "FTA")
