"""The forms of an identification entry."""

import gzip
import random

import numpy as np
import polars as pl
import pytest

from scoring.entries import read_entry
from scoring.keys import Key
from scoring.lists import list_trials
from scoring.problems import Refused
from scoring.tasks import parse_settings
from tests.engine.samples import damaged, figures, files, gallery_key, npy, refusal, workbook

SCORES = [[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]]
MATRIX = ",g0,g1,g2\np0,0.5,1.5,2.5\np1,3.5,4.5,5.5\n"
PAIRS = "".join(f"g{g} p{p} {SCORES[p][g]}\n" for g in (2, 0, 1) for p in (1, 0))
KEY = gallery_key("abc", "ab", ("test",))
FORMS = [
    MATRIX,
    PAIRS,
    "Run 3\n\nprobe;g2;g0;g1\r\np1;5,5;3,5;4,5\r\n\r\np0;2,5;0,5;1,5;\r\n",
    '"g0" "g1"  "g2"\n"p0" 0.5 1.5 2.5\n "p1" 3.5 4.5 5.5\n',
    "\tp0\tp1\ng0\t0.5\t3.5\ng1\t1.5\t4.5\ng2\t2.5\t5.5\n",
    MATRIX.replace("g", "data\\g"),
    PAIRS.replace(" p", ".png p"),
    "probe,reference,score\n"
    + "".join(f"p{p},g{g},{SCORES[p][g]}\n" for g in range(3) for p in (0, 1)),
    "# by np.savetxt\n0.5 1.5 2.5\n3.5 4.5 5.5\n",
    workbook([line.split(",") for line in MATRIX.split()]),
    npy(SCORES),
    gzip.compress(npy(np.asfortranarray(SCORES, ">f2")), mtime=0),
]


def read(contents, key=KEY, **options):
    settings = parse_settings({"task": "identification", **options})
    return [each.scores.tolist() for each in read_entry(key, settings, files(contents))]


@pytest.mark.parametrize("content", FORMS, ids=range(len(FORMS)))
def test_forms(content):
    assert read({"scores": content, "README": "Our entry"}) == [SCORES]


def test_a_wide_matrix_under_other_names_is_refused_for_its_names():
    text = "".join(
        f"{row}," + ",".join(f"{row or 'r'}{n}" for n in range(300)) + "\n"
        for row in ("", "1", "2")
    )
    message = refusal(read, {"scores": text})
    assert "unknown ids only" in message and "200 columns" not in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MATRIX.replace("g2", "g7"), "1 unknown reference: line 1 (g7)"),
        (MATRIX.replace("g2", "g7"), "lacks 1 reference: g2"),
        (MATRIX.replace("p1", "p0"), "1 repeated probe: line 3 (p0)"),
        (MATRIX.replace(",5.5", ""), "line 3, has 2 scores for 3 columns"),
        (MATRIX.replace("4.5", "4.5.1"), "line 3 (4.5.1)"),
        (MATRIX.replace("4.5", "nan"), "1 nan score: line 3"),
        (PAIRS.replace("g0 p1 3.5\n", ""), "lacks 1 comparison of the test set: g0 p1"),
        (PAIRS + "g0 p1 1\nx p1 1\n", "repeated id: line 7"),
        (PAIRS + "g0 p1 1\nx p1 1\n", "unknown id: line 8"),
        (npy(np.transpose(SCORES)), "3 × 2, but the test set has 2 probes × 3 references"),
        (npy([[1, 2, np.inf]] * 2), "2 infinite scores: row 1 column 3"),
        (npy(SCORES)[:-1], "cut short"),
        (npy(np.array(SCORES, object)), "plain numbers"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "npy",
)
def test_the_cause_is_named(content, cause):
    assert cause in refusal(read, {"scores": content})


@pytest.mark.parametrize("content", [MATRIX, PAIRS, npy(SCORES)], ids=range(3))
def test_sets_with_the_same_ids_go_by_name(content):
    key = gallery_key("abc", "ab")
    assert read({"dev": content, "test": content}, key) == [SCORES, SCORES]
    assert "Dev_scores_1" in refusal(read, {"a": content, "b": content}, key)


def test_dropped_references_are_optional_and_ignored():
    key = Key(KEY.task, KEY.table.with_columns(dropped=pl.col("id") == "g2"))
    short = "".join(line.rpartition(",")[0] + "\n" for line in MATRIX.split())
    for content in (MATRIX.replace("2.5", "nan"), short, PAIRS, PAIRS[10:], npy(SCORES)):
        assert read({"s": content}, key) == [[row[:2] for row in SCORES]]


def test_refusals_depend_on_no_subject_and_show_no_original_id():
    key = list_trials(KEY, hidden=frozenset({"test"}), aliases=True)
    names = dict(key.table.select("id", "listed_id").rows())
    content = {"s": f"{names['g0']} {names['p0']} 1\n"}
    message = refusal(read, content, key)
    assert "lacks 5 comparisons" in message and not any(id_ in message for id_ in names)
    permuted = Key(key.task, key.table.with_columns(pl.col("subject", "label").reverse()))
    assert refusal(read, content, permuted) == message


def test_damaged_files(rounds=400):
    chance, refused = random.Random(0), 0
    for _ in range(rounds):
        content = damaged(files({"s": chance.choice(FORMS)})[0].source, chance)
        options = {"threshold": "test_eer", "candidates": chance.choice([None, 2])}
        try:
            assert figures(KEY, {"s": content}, **options).folds
        except Refused:
            refused += 1
    assert 0 < refused < rounds
