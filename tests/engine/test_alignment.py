"""Which file, fold and set each score belongs to, and what is said when that is not clear."""

import polars as pl
import pytest

from scoring.entries import route
from scoring.keys import Key
from scoring.lists import list_trials, received
from tests.engine.samples import EXPECTED, KEY, entry, files, key_of, read, refusal

DEV, TEST = entry().values()
FOLDS = "id,fold,set,label\n" + "".join(
    f"{set_[0]}{n},{fold},{set_},{('attack', 'live')[n % 2]}\n"
    for fold in (1, 2)
    for set_ in ("dev", "test")
    for n in (0, 1)
)
BY_FOLD = {"1 dev": [1, 2], "1 test": [3, 4], "2 dev": [5, 6], "2 test": [7, 8]}
BLOCKS = ["d0 1\nd1 2\n", "t0 3\nt1 4\n", "d1 6\nd0 5\n", "t0 7\nt1 8\n"]


@pytest.mark.parametrize(
    "contents",
    [
        {"a": TEST, "b": DEV},
        {"DevScores.csv": DEV, "scores-eval": TEST},
        {"test run/val.txt": DEV, "test run/test.txt": TEST},
        {"test_scores.txt": DEV + TEST},
        {"dev.txt": DEV, "test.txt": TEST, "README": "Hello 1\n", "x.bin": b"\0\1", "key.csv": KEY},
        {"s": "id score\n" + DEV + "id score\n" + TEST},
    ],
)
def test_sets_are_found(contents):
    assert read(contents) == EXPECTED


@pytest.mark.parametrize(
    "contents",
    [
        {"s": "".join(BLOCKS)},
        {"dev": BLOCKS[0] + BLOCKS[2], "test": BLOCKS[1] + BLOCKS[3]},
        {"fold1.txt": BLOCKS[0] + BLOCKS[1], "fold2.txt": BLOCKS[3] + BLOCKS[2]},
        dict(zip(["P2_Dev_01", "P2_Test_01", "P2_Dev_02", "P2_Test_02"], BLOCKS, strict=True)),
        dict(zip(["1/dev", "1/test", "2/dev", "2/test"], BLOCKS, strict=True)),
        {"s": "id,fold,score\nd0,2,5\nd0,1,1\nd1,1,2\nd1,2,6\nt0,1,3\nt0,2,7\nt1,2,8\nt1,1,4\n"},
    ],
)
def test_folds_are_found(contents):
    assert read(contents, key_of(FOLDS)) == BY_FOLD


@pytest.mark.parametrize(
    "contents",
    [
        {"s": "".join(sorted("".join(BLOCKS).splitlines(keepends=True)))},
        dict(zip("abcd", BLOCKS, strict=True)),
        {"s": BLOCKS[0] + BLOCKS[1]},
    ],
)
def test_folds_are_never_guessed(contents):
    assert "not clear which score is for which" in refusal(read, contents, key_of(FOLDS))


def test_swapped_files():
    message = refusal(read, {"dev.txt": TEST, "test.txt": DEV})
    assert "dev.txt should hold the dev set" in message and "swapped" in message


def test_every_kind_of_problem_is_listed_at_once():
    test = "clips/e.avi 0.3.5\nclips/f.avi inf\nclips/f.avi 1\n\nz 1\nclips/h.avi nan\n"
    message = refusal(read, {"dev.txt": DEV, "test.txt": test})
    for fact in [
        "1 score that cannot be read: line 1",
        "1 infinite score: line 2",
        "1 repeated id: line 3",
        "1 unknown id: line 5",
        "1 score of nan: line 6",
        "test.txt lacks 1 trial of the test set: clips/g.avi",
    ]:
        assert fact in message


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (TEST.replace("\n", " 0.5\n"), "2 columns that could be the score"),
        (TEST.replace(" ", ",").replace("0.6", "0,6"), "too many cells: line 2"),
        (
            TEST.replace(" ", ",").replace(".avi", "!").replace(".", ",").replace("!", ".avi"),
            "as decimal marks",
        ),
        (TEST.replace(" 0.", " 0,").replace("-", "−"), "Use one decimal mark"),
        (TEST.replace("0.6", "0,6"), "Use one decimal mark"),
        ("clips/e.avi 1,200\nclips/f.avi 7\nclips/g.avi 8\nclips/h.avi 9\n", "thousands"),
        (TEST.replace("clips/f", '"clips/f'), "line 2, has a stray quotation mark"),
        (TEST.replace(" 0.6", ""), "without a score: line 2"),
        ('{"clips/e.avi": 1,\n "clips/e.avi": 2}', "repeated id: line 2"),
        ('{\n"clips/e.avi": 1,\n}', "line 2, is not JSON"),
        (DEV, "swapped"),
        ("", "test.txt is empty"),
    ],
)
def test_the_cause_is_named(test, cause):
    assert cause in refusal(read, {"dev.txt": DEV, "test.txt": test})


def test_two_files_for_one_set():
    message = refusal(read, {"dev.txt": DEV, "test.txt": TEST, "test_old.txt": TEST})
    assert "test.txt and test_old.txt both score 4 trials" in message


def test_only_the_sets_asked_for_are_needed():
    for contents in ({"dev": DEV}, {"dev": DEV, "test": "clips/e.avi x"}, {"s": DEV + TEST}):
        assert read(contents, sets=("dev",)) == {"dev": EXPECTED["dev"]}
    assert "no scores for the test set" in refusal(read, {"dev": DEV})


@pytest.mark.parametrize("line", ["", "x 1\n", "x nan\n"])
def test_train_and_dropped_trials_are_optional_and_ignored(line):
    contents = {"dev": DEV, "test": line + TEST}
    assert read(contents, key_of(KEY + "x,train,attack\n")) == EXPECTED
    table = key_of(KEY + "x,test,attack\n").table.with_columns(dropped=pl.col("id") == "x")
    assert read(contents, Key("pad", table)) == EXPECTED


def test_a_trial_dropped_from_one_fold_of_a_file_in_blocks():
    table = key_of(FOLDS + "x,2,test,live\nx,1,test,live\n").table
    key = Key("pad", table.with_columns(dropped=(pl.col("id") == "x") & (pl.col("fold") == "1")))
    for first in ("", "x 0\n"):
        text = "".join([*BLOCKS[:2], first, *BLOCKS[2:], "x 9\n"])
        assert read({"s": text}, key) == BY_FOLD | {"2 test": [7, 8, 9]}


def test_refusals_show_no_original_id_and_no_label():
    key = list_trials(key_of(), hidden=frozenset({"test"}), aliases=True)
    aliases = received(key, "test")["id"]
    assert read({"dev": DEV, "test": "".join(f"{alias} 1\n" for alias in aliases)}, key)
    contents = {"dev": DEV, "test": f"{aliases[0]} 1\nclips/e.avi 1\n"}
    message = refusal(read, contents, key)
    assert "1 unknown id: line 2" in message and ", ".join(aliases[1:]) in message
    assert message.count("clips/") == 1
    permuted = Key("pad", key.table.with_columns(pl.col("label").reverse().over("set")))
    assert refusal(read, contents, permuted) == message


SLUGS = ["protocol-1", "protocol-3", "print", "print-hard"]


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("entry/Protocol_3/Dev_scores_1.txt", "protocol-3"),
        ("Protocol III/dev.txt", "protocol-3"),
        ("P1_test_3.txt", "protocol-1"),
        ("protocol1/print_dev.txt", "protocol-1"),
        ("print_hard_dev.txt", "print-hard"),
        ("Print/dev.txt", "print"),
    ],
)
def test_files_find_their_protocol(name, slug):
    upload = files({name: "", "README.md": ""})
    assert route(upload, SLUGS) == {slug: upload[:1]}


def test_an_unclear_protocol_is_chosen_or_refused():
    upload = files({"dev.txt": "", "Protocol_1/dev.txt": ""})
    assert "which protocol is meant by dev.txt" in refusal(route, upload, SLUGS)
    assert "fits the protocols" in refusal(route, files({"p1_p3_dev.txt": ""}), SLUGS)
    assert route(upload, SLUGS, "print") == route(upload, ["print"]) == {"print": upload}
