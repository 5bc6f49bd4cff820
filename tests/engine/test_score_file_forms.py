"""However a score file is saved, it gives the same scores."""

import gzip
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.samples import (
    EXPECTED,
    SCORES,
    entry,
    figures,
    key_of,
    read,
    refusal,
    workbook,
    written,
)

PAIRS = "reference,probe,set,label\n1,a,test,genuine\n2,a,test,impostor\n2,b,test,genuine\n"


@pytest.mark.parametrize(
    ("row", "above"),
    [
        ("{0},{1}\n", ""),
        ("{0};{1}\r\n", "File name;Score\r\n"),
        ("{0}\t{1}\r", ""),
        ("{0} | {1}\r\r\n", ""),
        ("  {0}   \t {1}  \n\n", ""),
        ("{1} {0}\n", ""),
        ('"{0}", "{1}"\n', 'Our "best run, at last\n\n'),
        ("{0},{1},,\n,,,\n", "Results,,,\nid,score,,\n"),
        ("{0} {1}\n# a remark\n", "# id score\n"),
        ("{0} {1}\n", "Protocol 1\n\n"),
        ("{2},{0},{1}\n", ""),
        ("{2},{0},{1}\n", ",0,1\n"),
        ("{0},{1}\n", "0,1\n"),
        ('"{2}" "{0}" {1}\n', '"id" "score"\n'),
        ("{0},1,{1}\n", "id,label,prediction\n"),
        ("{0},{1},0.5\n", "id,score,seconds\n"),
        ("{0} attack {1}\n", ""),
        ("7 7 {0} {1}\n", ""),
        ("{0} {1:.6E}\n", ""),
        ("/data/copy/{0} {1}\n", ""),
        ("./{0} {1}\n", ""),
    ],
)
def test_layouts(row, above):
    assert read(entry(row, above)) == EXPECTED


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
        lambda text: ("Résultats\n" + text).encode("cp1252"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.strip(),
        lambda text: text.replace(" 0.", " 0,").replace("-0.", "−0,"),
        lambda text: text.replace("/", "\\"),
        lambda text: text.replace(".avi", ""),
        lambda text: text.replace("clips/", "D:\\my data\\clips\\").replace(".avi", ""),
        lambda text: f"```\n{text}```\n",
        lambda text: json.dumps({a: float(b) for a, b in map(str.split, text.splitlines())}),
        lambda text: json.dumps(
            [{"id": a, "score": b} for a, b in map(str.split, text.splitlines())]
        ),
        lambda text: workbook([["Run 1"], [], *map(str.split, text.splitlines())], 1, 2),
    ],
)
def test_ways_of_saving(save):
    assert read({name: save(text) for name, text in entry().items()}) == EXPECTED


def test_a_workbook_keeps_every_digit():
    key = key_of("id,set,label\n007,test,attack\n7,test,bonafide\n")
    book = workbook([["007", 0.123456789012345], [7, 1e-12]])
    assert read({"s.xlsx": book}, key) == {"test": [0.123456789012345, 1e-12]}


@pytest.mark.parametrize("name", ["José", "Müller", "ß", "é"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accents_survive(name, encoding):
    key = key_of(f"id,set,label\n{name},test,attack\nb,test,bonafide\n")
    assert read({"s": f"{name} 1\nb 2\n".encode(encoding)}, key) == {"test": [1, 2]}


@pytest.mark.parametrize("row", ["{0} {1}\n", "{1} {0}\n", "{0},{1}\n", '"{0}" {1}\n'])
def test_ids_of_several_tokens(row):
    scores = {"x^": 1.5, "my clip 1": 2.5, "a b": 3.5, "c": 4.5, "d": 5.5}
    rows = (f"{id_},test,{'attack' if score < 3 else 'real'}\n" for id_, score in scores.items())
    key = key_of("id,set,label\n" + "".join(rows))
    assert read({"s": written(scores, row)}, key) == {"test": list(scores.values())}


@pytest.mark.parametrize(
    "text",
    [
        "1 a 5\n2 a 6\n2 b 7\n",
        "5 1 a\n6 2 a\n7 2 b\n",
        "probe,reference,score\na,1,5\na,2,6\nb,2,7\n",
        "1 1 a 5\n2 1 a 6\n2 2 b 7\n",
        "1 m1 1 a 5\n2 m2 1 a 6\n2 m2 2 b 7\n",
        "probe_subject_id,probe_key,bio_ref_subject_id,score\n1,a,1,5\n1,a,2,6\n2,b,2,7\n",
    ],
)
def test_pairs_and_the_files_of_bob(text):
    assert read({"s": text}, key_of(PAIRS, "verification")) == {"test": [5, 6, 7]}


def test_row_numbers_are_not_taken_for_numeric_ids():
    key = key_of("id,set,label\n0,test,attack\n1,test,attack\n2,test,bonafide\n")
    assert read({"s": "0,2,.7\n1,0,.5\n2,1,.6\n"}, key) == {"test": [0.5, 0.6, 0.7]}


def test_an_added_extension():
    key = key_of("id,set,label\n1_1,test,attack\n1_2,test,bonafide\n")
    assert read({"s": "1_1.avi 1\n1_2.avi 2\n"}, key) == {"test": [1, 2]}


def test_a_loose_spelling_must_fit_one_id():
    key = key_of("id,set,label\na.avi,test,attack\na.mov,test,bonafide\nb.avi,test,attack\n")
    assert "1 unknown id: line 1 (a 1)" in refusal(read, {"s": "a 1\na.mov 2\nb 3\n"}, key)


def test_bare_scores_need_the_protocols_leave():
    bare = entry("{1}\n", "score\n")
    assert read(bare, bare_scores=True) == EXPECTED
    assert "no listed ids" in refusal(read, bare)
    assert "has 5 scores" in refusal(
        read, bare | {"dev.txt": bare["dev.txt"] + "1\n"}, bare_scores=True
    )


def test_a_file_of_many_blocks(monkeypatch):
    monkeypatch.setattr("scoring.decoding.FIRST_BLOCK", 64)
    monkeypatch.setattr("scoring.decoding.BLOCK", 51)
    monkeypatch.setattr("scoring.grids.BATCH_CELLS", 9)
    rows = (f"é{n},test,{('attack', 'live')[n % 2]}\n" for n in range(150))
    key = key_of("id,set,label\n" + "".join(rows))
    text = "Title\r\n" + "".join(f"é{n} {n}\r\n\r\n" for n in range(150))
    for encoding in ("utf-8", "utf-16"):
        assert read({"s": text.encode(encoding)}, key) == {"test": list(range(150))}
    assert "line 280 (é139 x)" in refusal(read, {"s": text.replace(" 139", " x")}, key)


@pytest.mark.parametrize("first", ["0", "0.0"])
def test_decimal_marks_are_compared_across_blocks(monkeypatch, first):
    monkeypatch.setattr("scoring.grids.BATCH_CELLS", 9)
    rows = (f"t{n},test,{('attack', 'live')[n % 2]}\n" for n in range(150))
    key = key_of("id,set,label\n" + "".join(rows))
    scores = [first, *map(str, range(1, 150))]
    scores[120], scores[140] = "120.0", "140,0"
    text = "".join(f"t{n} {score}\n" for n, score in enumerate(scores))
    point = "line 1 (0.0)" if "." in first else "line 121 (120.0)"
    assert f"point in {point} and a comma in line 141" in refusal(read, {"s": text}, key)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from([",", ";", "\t", " ", "   ", ", "]),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.booleans(),
    score_first=st.booleans(),
    one_file=st.booleans(),
)
def test_order_and_form_change_no_figure(
    seed, separator, ending, encoding, header, score_first, one_file
):
    random = np.random.default_rng(seed)
    rows = [(f"t{n}", ("dev", "test")[n % 2], ("attack", "live")[n % 3 == 0]) for n in range(30)]
    scores = {id_: str(random.integers(6) / 2) for id_, *_ in rows}

    def key(rows):
        return key_of("id,set,label\n" + "".join(",".join(row) + "\n" for row in rows))

    def saved(sets):
        lines = [[id_, scores[id_]] for id_, set_, _ in random.permutation(rows) if set_ in sets]
        lines = [["id", "score"]] * header + lines
        text = "".join(separator.join(line[:: -1 if score_first else 1]) + ending for line in lines)
        return text.encode(encoding)

    contents = {"a": saved(SCORES)} if one_file else {"a": saved(["test"]), "b": saved(["dev"])}
    plain = figures(key(rows), {"scores": written(scores)})
    assert figures(key(random.permutation(rows)), contents) == plain
