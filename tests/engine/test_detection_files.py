import contextlib
import gzip
import io
import random
import re

import numpy as np
import polars as pl
import pytest
from scipy.io import savemat

from scoring.entries import evaluate
from scoring.presets import PRESETS
from scoring.problems import Refused
from tests.engine.made_up_faces import TASK, counts, figures, files, key_of, settings_of

KEY = (
    "image,x,y,w,h,pose\n01.jpg,0,0,50,50,side\n01.jpg,90,0,50,50,\n"
    "b b.jpg,5,5,20,20,\nc.jpg,,,,,\n"
)
TABLE = "image,x,y,w,h,score\n01.jpg,0,0,50.5,50,0.9\n01.jpg,200,0,9,9,0.8\nb b.jpg,5,5,20,20,0.7\n"
BLOCKS = "01\n2\n0 0 50.5 50 0.9\n200 0 9 9 0.8\nb b\n1\n5 5 20 20 0.7\nc\n0\n"
ELLIPSES = "2002/a\n2\n40 20 1.57 50 50  1\n30 20 0 150 50  1\n2002/b\n1\n40 20 1.57 50 50  1\n"
SIZES = "image,width,height\n2002/a.jpg,300,200\n2002/b.jpg,300,200\n"
SHAPES = (
    "image,set,x,y,w,h,major,minor,angle,cx,cy,polygon,mouth_x,mouth_y,mouth_visible,ignore,width,height\n"
    "a,test,1,2,30,40,,,,,,,9,9,1,,99,99\na,test,,,,,9,8,.5,50,50,,,,,no,99,99\n"
    "b,dev,,,,,,,,,,0 0 9 0 0 9,,,,,99,99\n"
)


def workbook(text):
    out = io.BytesIO()
    pl.read_csv(text.encode()).write_excel(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "entry",
    [
        BLOCKS,
        BLOCKS.replace("\n", " \r\n").replace("0 9", "0\t 9").encode("utf-16"),
        "# detector 7\n\n" + BLOCKS.replace("\nb b", "\n\nC:\\val\\b b.jpg").rstrip(),
        BLOCKS.replace(".", ","),
        gzip.compress(BLOCKS.encode()),
        {
            "out/x/01.txt": "x/01.jpg\n2\n200 0 9 9 8e-1\n0 0 50.5 50 .9",
            "out/x/b b.txt": "b b\n1\n5 5 20 20 0.7\n",
            "out/x/c.txt": "",
            "out/README.md": "Our entry.\n",
            "out/curve.png": b"\x89PNG\0\0",
        },
        {"one.txt": BLOCKS[: BLOCKS.index("b b")], "two.csv": "b b,5,5,20,20,0.7\n"},
        TABLE,
        TABLE + "c.jpg,NA,NA,NA,NA,NA\n",
        TABLE.partition("\n")[2] + "c.jpg\n",
        "Results\n\n" + TABLE.replace(",", ";").replace("0.", "0,") + ";;;;;\nc.jpg;;;;;\n",
        ",Confidence,File name,xmin,ymin,xmax,ymax,class\n0,.9,01,0,0,50.5,50,face\n"
        "1,.7,b b,5,5,25,25,face\n2,.8,01,200,0,209,9,face\n",
        TABLE.replace("x,y,w,h", "Left,Top,Width,Height"),
        {"entry.xlsx": workbook(TABLE)},
    ],
)
def test_every_form_of_an_entry_gives_the_same_figures(entry):
    found = figures(KEY, entry)
    assert (found["false_positives"], found["false_negatives"]) == (1, 1)
    assert found["exact_ap"] == pytest.approx((1 + 2 / 3) / 3)


@pytest.mark.parametrize(
    "entry", ["01\n1\n0 0 50 50\n", "01,0,0,50,50", "image x y w h\n01 0 0 50 50"]
)
def test_scores_are_optional(entry):
    assert counts(KEY, entry) == (0, 2)


@pytest.mark.parametrize("entry", ["c\n0\n", "image,x,y,w,h,score\nc,,,,,\n"])
@pytest.mark.parametrize("matching", ["iou", "wider"])
def test_an_entry_may_detect_nothing(entry, matching):
    assert counts(KEY, entry, matching=matching) == (0, 3)


@pytest.mark.parametrize(
    ("entry", "facts"),
    [
        (BLOCKS.replace("b b", "bb"), ["unknown image", "entry.txt, line 5 (bb)"]),
        (BLOCKS.replace("2\n", "3\n"), ["wrong count", "line 2 (says 3, but has 2)"]),
        (BLOCKS.replace("\n1\n", "\n0\n"), ["wrong count", "line 6"]),
        (BLOCKS.replace("\n1\n", "\n"), ["no count", "line 5"]),
        (BLOCKS.replace("9 9", "-9 9"), ["negative size", "line 4"]),
        (BLOCKS.replace("9 9", "9 x"), ["no number", "line 4 (x)"]),
        (BLOCKS.replace(" 0.8", ""), ["too few or too many", "line 4"]),
        (BLOCKS.replace("0.8", "nan"), ["not finite", "line 4"]),
        (BLOCKS.replace("200", "inf"), ["too large", "line 4"]),
        (BLOCKS + "01.jpg\n0\n", ["came before", "line 10"]),
        ("01\n1\n0 0 50 50 0.9 1\n", ["radians", "line 3"]),
        ({"a.txt": BLOCKS, "b.txt": "\nd\n2\n1 1 1 1 1\n"}, ["b.txt, line 2 (d)", "b.txt, line 3"]),
        ({"new.csv": TABLE, "old.csv": TABLE}, ["came before", "old.csv, line 2"]),
        (TABLE.replace("9,9", "9,-9").replace("b b", "z"), ["line 3 (-9", "line 4 (z.jpg)"]),
        (TABLE.replace("0.8", ""), ["no score", "line 3"]),
        (TABLE.replace("9,9", "9,"), ["incomplete", "line 3"]),
        (TABLE.replace("score", "quality"), ["no column called score", "quality"]),
        (TABLE.replace("x,y", "cx,cy"), ["no column called x or y"]),
        ("01,0,0,50,50\nc,1,1,1,1,.5\nc,2,1,1,1,.5\n", ["no score", "line 1"]),
        ("01 0.9 0 0 50 50\n", ["second column", "looks like scores"]),
        ("image,x,y,w,h\n", ["names no image of the test set"]),
        ("", ["entry.txt is empty"]),
        ("01,1,2,3\n", ["no known layout"]),
    ],
)
def test_a_faulty_entry_is_refused_with_its_file_and_line(entry, facts):
    with pytest.raises(Refused) as refusal:
        figures(KEY, entry)
    assert [fact for fact in facts if fact not in str(refusal.value)] == []


def test_limits(monkeypatch):
    with pytest.raises(Refused, match=r"limit of 1 detections: entry.txt, line 1 \(01: 2\)"):
        figures(KEY, BLOCKS, max_detections=1)
    monkeypatch.setattr("scoring.detection.blocks.MAX_ROWS", 5)
    with pytest.raises(Refused, match=r"entry\.txt brings the total to more than the limit"):
        figures(KEY, BLOCKS)


@pytest.mark.parametrize(
    ("row", "images", "warning"),
    [
        ("{},100,100,150,150", 30, "right and bottom"),
        ("{},.1,.1,.5,.5", 30, "Give pixels"),
        ("{},100,100,50,50", 5, "does not name 25 of the 30"),
    ],
)
def test_likely_mistakes_get_a_warning_that_needs_no_label(row, images, warning):
    key = key_of("image,x,y,w,h\n" + "".join(f"{n},100,100,50,50\n" for n in range(30)))
    entry = files("\n".join(map(row.format, range(images))))
    [notice] = evaluate(key, settings_of(), entry).warnings
    assert warning in notice.text
    assert not notice.needs


@pytest.mark.parametrize("entry", [re.sub(r",0\.\d\n", end, TABLE) for end in (",\n", ",1\n")])
def test_a_rule_that_needs_scores_warns_of_their_absence(entry):
    [notice] = evaluate(key_of(KEY), settings_of(matching="wider"), files(entry)).warnings
    assert "no scores" in notice.text
    assert not evaluate(key_of(KEY), settings_of(matching="wider"), files(TABLE)).warnings
    assert not evaluate(key_of(KEY), settings_of(), files(entry)).warnings


@pytest.mark.parametrize(
    "key",
    [
        "Faces\n" + KEY.replace(",", ";").replace("side", "Side").replace("image", "File name"),
        "image,pose,x1,y1,x2,y2\n01.jpg,,90,0,140,50\nb b.jpg,,5,5,25,25\n"
        "01.jpg,side,0,0,50,50\nc.jpg",
        KEY.replace("c.jpg,,,,,", "c.jpg,NA,NA,NA,NA,"),
        {"faces.xlsx": workbook(KEY)},
    ],
)
def test_every_form_of_a_key_table_gives_the_same_key(key):
    assert key_of(key).table.equals(key_of(KEY).table)
    assert key_of(key).table["label"].to_list() == ["faces", "faces", "empty"]


@pytest.mark.parametrize(
    ("old", "new", "facts"),
    [
        ("30,40", "-30,40", ["negative size", "faces.csv, line 2"]),
        ("30,40", "30,", ["incomplete", "line 2"]),
        ("40,,,,,,", "40,9,8,0,5,5,", ["several regions", "line 2"]),
        (",.5,", ",45,", ["radians", "line 3"]),
        ("9,9,1", "9,,1", ["half a mouth", "line 2"]),
        (",no,", ",maybe,", ["unclear ignore", "line 3"]),
        ("9 0 0 9", "9 0 0", ["unreadable polygon", "line 4"]),
        ("9 0 0 9", "9 9 9 0 0 9", ["crosses itself", "line 4"]),
        ("no,99", "no,98", ["another image_width", "line 3"]),
        (",99,99", ",1.024,99", ["impossible image size", "line 2"]),
        ("b,dev", "a,dev", ["another set or fold", "line 4"]),
        ("b,dev", "b,exam", ["unknown set", "line 4"]),
        ("0 0 9 0 0 9", "", ["no faces", "dev set"]),
        ("b,dev", "Total,dev", ["totals", "line 4 (Total)"]),
        ("image,", "thing,", ["no column called image"]),
    ],
)
def test_a_faulty_key_is_refused(old, new, facts):
    with pytest.raises(Refused) as refusal:
        key_of(SHAPES.replace(old, new))
    assert [fact for fact in facts if fact not in str(refusal.value)] == []


def test_the_fddb_preset_takes_the_folder_of_folds_and_the_sizes():
    first, second = ELLIPSES.split("2002/b")
    folds = {
        "FDDB-fold-01-ellipseList.txt": first,
        "FDDB-fold-01.txt": "2002/a\n",
        "FDDB-fold-02-ellipseList.txt": f"2002/b{second}",
    }
    key = PRESETS["fddb"].keys(files(folds | {"sizes.csv": SIZES}))["main"]
    assert key.table.select("image", "set", "fold", "image_width").rows() == [
        ("2002/a", "test", "", "300"),
        ("2002/b", "test", "", "300"),
    ]
    assert counts(key, "2002/a\n1\n30 10 40 80 1\n", matching="fddb") == (0, 2)
    with pytest.raises(Refused, match=r"s\.txt has no size for 1 image: 2002/b"):
        key_of(folds | {"s.txt": "2002/a 300 200\n"}, key_format="fddb", image_sizes="s.txt")


def mat(**variables):
    def cell(items):
        cells = np.empty((len(items), 1), object)
        for at, item in enumerate(items):
            cells[at, 0] = item
        return cells

    out = io.BytesIO()
    savemat(out, {name: cell([cell(x)]) for name, x in ({"file_list": "ab"} | variables).items()})
    return out.getvalue()


def wider_files(easy=(2,)):
    none = np.zeros((0, 1))
    boxes = [np.array([[0, 0, 9, 9], [50, 0, 40, 40], [100, 0, 2, 2]]), np.zeros((0, 4))]
    return {
        "wider_face_val.mat": mat(face_bbx_list=boxes, blur_label_list=[np.c_[[2, 0, 2]], none]),
        "wider_easy_val.mat": mat(gt_list=[np.c_[list(easy)], none]),
        "wider_hard_val.mat": mat(gt_list=[np.c_[[1, 2]], none]),
    }


def test_the_wider_preset_counts_the_faces_that_the_lists_name():
    key = PRESETS["wider-face"].keys(files(wider_files()))["main"]
    assert key.summary()["tags"]["blur"] == {"clear": 1, "heavy": 2}
    found = figures(key, "a\n2\n50 0 40 40 .5\n100 0 2 2 .9\nb\n0\n", matching="wider")
    assert (found["ap[easy]"], found["ap[hard]"], found["false_positives"]) == (1, 0.5, 0)
    assert (
        TASK.default_ranking(settings_of(matching="wider"), key.summary()) == "test_exact_ap[hard]"
    )
    with pytest.raises(Refused, match="lists faces that the key lacks"):
        key_of(wider_files(easy=[4]), key_format="wider")


def test_a_mat_file_that_crashes_scipy_is_refused():
    name, mats = "wider_easy_val.mat", wider_files()
    numbers = b"\x0c\0\0\0\x08\0\0\0"  # the type and size of one 64-bit integer
    assert numbers in mats[name]
    mats[name] = mats[name].replace(numbers, b"\xee" + numbers[1:])
    with pytest.raises(Refused, match=r"wider_easy_val\.mat cannot be read"):
        key_of(mats, key_format="wider")


WIDER_TEXT = (
    "0--Parade/a.jpg\n2\n0 0 9 9 2 0 0 1 0 0 \n50 0 40 40 0 0 0 0 1 1 \n"
    "0--Parade/b.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n"
)


def test_widers_text_lists_ignore_invalid_faces():
    key = key_of(WIDER_TEXT, key_format="wider")
    assert key.table.select("image", "label").rows() == [("a.jpg", "faces"), ("b.jpg", "empty")]
    assert counts(key, "0--Parade/b.jpg\n0\n", matching="wider") == (0, 1)


def damaged(text, rng):
    pieces = re.split(r"([,\s])", text)
    odd = ["", "\n", " ", ",", '"', "-1", "0", "1e999", "nan", "x", "#", "[]", "é", "\0", "9" * 30]
    for _ in range(rng.randint(1, 3)):
        pieces[rng.randrange(len(pieces))] = rng.choice([*odd, rng.choice(pieces)])
    return "".join(pieces)[: rng.choice([None, None, rng.randrange(len(text))])]


@pytest.mark.parametrize("entry", [BLOCKS, TABLE, TABLE.partition("\n")[2]])
def test_a_damaged_entry_is_scored_or_refused(entry, rounds=60):
    rng, key, scored = random.Random(0), key_of(KEY), []
    for _ in range(rounds):
        with contextlib.suppress(Refused):
            scored.append(figures(key, damaged(entry, rng))["detection_rate"])
    assert 0 <= min(scored) <= max(scored) <= 1
    assert len(scored) < rounds


@pytest.mark.parametrize(
    ("content", "key_format"),
    [
        ({"k.csv": SHAPES}, "table"),
        ({"k.csv": key_of(SHAPES).table.write_csv()}, "table"),
        ({"k.txt": ELLIPSES, "sizes.csv": SIZES}, "fddb"),
        ({"k.txt": WIDER_TEXT}, "wider"),
    ],
)
def test_a_damaged_key_can_be_scored_against_or_is_refused(content, key_format, rounds=40):
    rng, read = random.Random(0), 0
    for _ in range(rounds):
        name = rng.choice(list(content))
        with contextlib.suppress(Refused):
            key = key_of(content | {name: damaged(content[name], rng)}, key_format=key_format)
            figures(key, TASK.example_files(key, ["dev", "test"]))
            read += 1
    assert 0 < read < rounds
