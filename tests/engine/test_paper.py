import csv
import io
import shutil
import subprocess
import zipfile
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest

from scoring.details import Axis, Chart, Details, Series, Sheet
from scoring.keys import Key
from scoring.paper import Results, Row, paper_zip
from scoring.paper.methods import methods_paragraph
from scoring.paper.spreadsheets import board_rows, csv_text
from scoring.tasks import TASKS, parse_settings
from tests.engine.made_up_trials import pad_table

NAMES = [
    *("R&D_50%", "$x$", "=1+1", "<b>", r"\input{nothing}", "[a]*", "#1 ^^41 ~ }{", "a--b"),
    *("Gjøvik Łódź Çelik", "Nguyễn Ștefan", "中国科学院", "Москва 🙂", "two\n\nlines\x00"),
]
SETTINGS = parse_settings({})
MEASURES = {m.name: m for m in TASKS["pad"].measures(SETTINGS, Key("pad", pad_table()).summary())}
RATES = [f"{set_}_{rate}" for set_ in ("dev", "test") for rate in ("far", "frr", "hter")]
OULU = [
    "dev_eer",
    "test_apcer[print]",
    "test_apcer[replay]",
    "test_apcer",
    "test_bpcer",
    "test_acer",
]


def board(title="Grandtest", columns=RATES, names=NAMES, folds=False, described=()):
    rows = [
        Row(
            rank=rank,
            team=name,
            system=name,
            affiliations=[f"Institute of {name}", "Second affiliation"],
            described=[name] * len(described),
            figures=dict.fromkeys(columns, Fraction(12 + rank, 160)),
            sd=dict.fromkeys(columns, 0.08) if folds else {},
            interval=(0.05, 0.125),
            like_leader=rank < 3,
        )
        for rank, name in enumerate(names, 1)
    ]
    rows.append(Row(None, "", "LBP", note="baseline", figures={columns[-1]: Fraction(0)}))
    measures, rules = [MEASURES[name] for name in columns], TASKS["pad"].rules(SETTINGS)
    return Results(title, measures, columns[-1], list(described), rules, "subjects", rows)


def hostile_paper():
    lines = [Series(name=name, x=[0, 1], y=[0, at]) for at, name in enumerate(NAMES)]
    shared = {"name": "../x", "title": NAMES[0], "caption": NAMES[1], "needs": frozenset()}
    chart = Chart(x=Axis(title="$x$"), y=Axis(title="α"), series=lines, **shared)
    sheet = Sheet(headings=NAMES[4:6], rows=[[name, name] for name in NAMES], **shared)
    boards = [
        board("Print-Attack"),
        board("Replay-Attack", described=["Features", "Fusion level"]),
        board("Protocol IV", OULU, folds=True),
        board("Teams", names=[f"Team {number} " * (number % 9) for number in range(120)]),
        replace(board("中/../R&D"), rows=[]),
    ]
    details = Details(charts=[chart], sheets=[sheet], notes=NAMES[:2])
    return paper_zip(" ".join(NAMES[:5]), boards, {"../中": details, "文": Details()})


@pytest.fixture(scope="module")
def paper():
    return zipfile.ZipFile(io.BytesIO(hostile_paper()))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_paper_compiles_and_names_stay_text(paper, tmp_path):
    paper.extractall(tmp_path)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "main"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log[-2000:]
    assert "Overfull \\vbox" not in log
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", "main.pdf", "-"], cwd=tmp_path, text=True)
        for name in (*NAMES[:6], "a--b", "Gjøvik", "Nguyen", "[U+4E2D]"):
            assert name in text


def test_tables_group_their_headings_and_bold_the_best_ranked_value(paper):
    table = paper.read("tables/print-attack.tex").decode()
    assert r"\multicolumn{3}{c}{Development} & \multicolumn{4}{c}{Test}" in table
    assert (table.count(r"\textbf{8.13}"), table.count(r"\textbf")) == (6, 6)
    assert r"\dag\,2 & \$x\$" in table
    assert "Features & Fusion level & FAR" in paper.read("tables/replay-attack.tex").decode()
    assert r"\textbf{8.13\,$\pm$\,8.00}" in paper.read("tables/protocol-iv.tex").decode()
    assert r"Institute of R\&D\_50\%; Second" in paper.read("tables/teams.tex").decode()


def test_the_methods_state_the_threshold_the_ranking_and_the_draws(paper):
    methods = paper.read("methods/protocol-iv.txt").decode()
    for fact in ("chosen on the dev set", "ranked by Test ACER", "draws of subjects", "Holm"):
        assert fact in methods


def test_the_methods_explain_only_what_the_table_shows():
    plain = methods_paragraph(board())
    assert "pool all attacks" in plain
    assert not [word for word in ("minDCF", "AUC", "APCER", "there are folds") if word in plain]
    fuller = methods_paragraph(board(columns=["dev_eer", "test_acer"], folds=True))
    assert all(fact in fuller for fact in ("EER is a", "ACER is the mean", "there are folds"))


def test_csv_and_workbook_hold_the_same_rows(paper):
    rows = board_rows(board("Protocol IV", OULU, folds=True))
    assert len({len(row) for row in rows}) == 1
    cells = dict(zip(rows[0], rows[1], strict=True))
    assert cells["Test ACER (%)"] == Decimal("8.13")
    assert (str(cells["Test ACER SD (%)"]), str(cells["Test ACER 95% high (%)"])) == (
        "8.00",
        "12.50",
    )
    assert paper.read("tables/protocol-iv.csv").decode("utf-8-sig") == csv_text(rows)
    workbook = paper.read("results.xlsx")
    sheet = pl.read_excel(workbook, sheet_name="3 Protocol IV")
    assert sheet["Team"].to_list()[:12] == NAMES[:12]
    assert sheet["Test ACER (%)"][0] == 8.13
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet3.xml")


def test_paths_stay_inside_the_zip_and_the_bytes_repeat(paper):
    assert not [name for name in paper.namelist() if ".." in name or not name.isascii()]
    assert "extras/untitled/x.pdf" in paper.namelist()
    assert hostile_paper() == paper.fp.getvalue()


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\rx", "＝1")),
        ("a;=1+1", "a;'=1+1"),
        *((text, text) for text in ("-0.5", "a-b", 'a,"b"\nc', "中")),
        (-1e-07, "-1e-07"),
        (None, ""),
    ],
)
def test_csv_cells_cannot_be_formulas(cell, written):
    assert list(csv.reader(io.StringIO(csv_text([[cell, 1]]), newline=""))) == [[written, "1"]]
