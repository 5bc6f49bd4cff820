"""A matcher with PAD."""

from fractions import Fraction

import numpy as np
import pytest

from scoring import plots
from scoring.entries import read_entry
from scoring.evaluation import Evaluation
from scoring.integrated.epsc import ThreeClasses, epsc
from scoring.keys import Key
from scoring.lists import list_trials
from scoring.rates import Ranked
from scoring.synthetic.integrated import synthetic, synthetic_entry
from scoring.tasks import TASKS, parse_settings
from tests.engine.samples import figures, files, key_of, refusal

TASK = TASKS["integrated"]
# reference, probe, label, attack type, match, liveness
DEV = ["a x genuine - 9 9", "b y genuine - 8 8", "b x impostor - 1 9", "a s attack print 9 2"]
TEST = [
    "a g genuine - 9 9",
    "b h genuine - 9 1",
    "b g impostor - 6 9",
    "c g impostor - 1 9",
    "a h impostor - 6 1",
    "c h impostor - 1 1",
    "a p attack print 9 9",
    "a q attack print 1 9",
    "a r attack mask 9 1",
    "b t attack mask 9 1",
]
ROWS = [(set_, *row.split()) for set_, rows in (("dev", DEV), ("test", TEST)) for row in rows]
KEY = "set,reference,probe,label,attack_type\n" + "".join(
    ",".join(row[:5]).replace("-", "") + "\n" for row in ROWS
)


def entry(row="{1} {2} {5} {6}\n", above=""):
    return {"scores": above + "".join(row.format(*cells) for cells in ROWS)}


@pytest.fixture(scope="module")
def key():
    return key_of(KEY, "integrated")


def test_each_stage_and_the_system(key):
    evaluation = figures(key, entry(), attack_share=0.2)
    [fold] = evaluation.to_json()["folds"]
    assert (fold["threshold"], fold["liveness_threshold"]) == (4.5, 5)
    expected = {
        "far": 0.5,
        "frr": 0,
        "iapmr": 0.75,
        "apcer[print]": 1,
        "apcer[mask]": 0,
        "apcer": 1,
        "bpcer": 0.5,
        "acer": 0.75,
        "system_frr": 0.5,
        "system_far": 0.25,
        "iapar": 0.25,
        "iapar[print]": 0.5,
        "riapar": 0.75,
        "gfmr": 0.25,
        "system_hter": 0.375,
    }
    assert {name: fold["metrics"][f"test_{name}"] for name in expected} == expected
    assert fold["counts"]["test_pad_positives"] == 2
    assert Evaluation.load(evaluation.dump()) == evaluation


def test_columns_by_their_headings_and_either_direction(key):
    plain = figures(key, entry())
    assert figures(key, entry("{6},{5},{1},{2}\n", "liveness,match,reference,probe\n")) == plain
    assert figures(key, entry("{1} {2} {5} -{6}\n"), bonafide_scores="low").metrics == plain.metrics


def test_a_joint_score_with_a_decimal_comma_is_not_two_scores(key):
    assert "as decimal marks" in refusal(figures, key, entry("{1},{2},{5},05\n"))
    assert figures(key, entry("{1},{2},{5},{6}\n")) == figures(key, entry())


def test_a_joint_score_has_no_pad_figures(key):
    metrics = figures(key, entry("{1} {2} {5}\n")).metrics
    assert metrics["test_iapar"] == metrics["test_iapmr"] == 0.75 and "test_acer" not in metrics


@pytest.mark.parametrize(
    ("criterion", "threshold"), [({"apcer": 1}, 2), ({"bpcer": 0.5}, 8.5), ({"fixed": 3}, 3)]
)
def test_liveness_criteria(key, criterion, threshold):
    [fold] = figures(key, entry(), liveness_threshold=criterion).folds
    assert fold.liveness_threshold == threshold


def test_a_probe_has_one_liveness_score_and_one_truth(key):
    text = entry()["scores"].replace("c g 1 9", "c g 1 8")
    assert "1 probe has two different liveness scores: g." in refusal(figures, key, {"s": text})
    assert "line 16 (g)" in refusal(key_of, KEY + "test,d,g,attack,print\n", "integrated")


def test_epsc_moves_the_threshold_with_the_attack_share():
    classes = ThreeClasses(*(Ranked(np.array(s, float)) for s in ([6, 8], [1, 2], [5, 7])))
    assert (classes.threshold(Fraction(0)), classes.threshold(Fraction(1))) == (3.5, 6.5)
    assert epsc(classes, classes, Fraction(0)) == (0, 1)
    assert epsc(classes, classes, Fraction(1)) == (0.5, 0.5)


def test_a_stored_aliased_key_from_examples_to_draws(tmp_path):
    listed = list_trials(synthetic(0), hidden=frozenset({"test"}), aliases=True)
    assert key_of(listed.table.write_csv(), "integrated").table.equals(listed.table)
    listed.save(tmp_path / "key")
    key = Key.load(tmp_path / "key", tmp_path / "cache")
    key.warm()
    settings = parse_settings({"task": "integrated", "failures": "reject"})
    assert figures(key, TASK.example_files(key, ("dev", "test"))).metrics["test_riapar"] > 0.7
    upload = files(synthetic_entry(key, 0.6, 1))
    read = read_entry(key, settings, upload)
    metrics = TASK.measure(key, settings, read).metrics
    assert set(metrics) == {measure.name for measure in TASK.measures(settings, key.summary())}
    assert set(TASK.default_columns(settings, key.summary())) < set(metrics)
    for name in ("hter", "acer", "pad_eer", "iapmr", "riapar", "system_hter", "iapar[mask]", "fta"):
        draws, value = TASK.draws(key, settings, read, f"test_{name}", 1), metrics[f"test_{name}"]
        assert draws.low <= value <= draws.high and draws.drawn == "subjects"
        assert np.mean(draws.values) == pytest.approx(float(value), abs=0.03)
    details = TASK.details(key, settings, read)
    assert b"<svg" in plots.svg(details.charts[0]) and details.charts[0].name == "epsc-hter"
    assert len({chart.name for chart in details.charts}) == len(details.charts)
    dev = TASK.details(key, settings, read_entry(key, settings, upload, ("dev",)))
    shown = [item for item in details.charts + details.sheets if item.needs == {"dev"}]
    assert shown == dev.charts + dev.sheets
