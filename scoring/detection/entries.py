"""Reads an entry's detections. Of the key, this sees only the trial list."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from scoring.detection.blocks import CELLS, HEAD, Blocks, block_text, read_blocks
from scoring.detection.faces import BOX, ELLIPSE, ROW
from scoring.detection.faults import FILE, MAX_ROWS, Faults, too_many_rows
from scoring.detection.outcome import Entry
from scoring.detection.settings import DetectionSettings
from scoring.detection.tables import typed_rows, with_header_or
from scoring.evaluation import Notice
from scoring.files import File
from scoring.keys import Key
from scoring.listed import Listed
from scoring.lists import received
from scoring.names import STRAY
from scoring.problems import Refused
from scoring.text import LINE
from scoring.wording import counted, first_few, set_title, shown

MAX_TABLES = 200
MAX_TEXT = 1024**3  # bytes in the layouts of FDDB and WIDER FACE, which are held at once
ROW_FORMS = {4: BOX, 5: (*BOX, "score"), 6: (*ELLIPSE, "score")}
TABLE_FORMS = (("image", *BOX, "score"), ("image", *BOX))
NO_SCORES = {"", "set", "fold", "label", "class", "index", "image_width", "image_height"}
ENOUGH_TO_WARN = 20


def read_entry(
    key: Key, settings: DetectionSettings, files: list[File], sets: Collection[str]
) -> Entry:
    faults = Faults(files)
    found = _joined(list(_read_files(files, faults)))
    heads, rows = _identified(Listed(key), found.heads, faults), found.rows
    _check(settings, heads, rows, faults)
    faults.refuse()

    parts = [part for part in key.index.parts if part.required and part.set in sets]
    named = heads[ROW].drop_nulls().to_numpy()
    silent = [part for part in parts if not np.isin(part.rows, named).any()]
    if silent:
        raise Refused(
            f"The entry names no image of {set_title(part.fold, part.set)}. Add its detections. "
            "If there are none at all, give a line with just an image's name."
            for part in silent[:20]
        )
    wanted = np.concatenate([np.zeros(0, np.uint32), *(part.rows for part in parts)])
    images = heads.select(pl.when(pl.col(ROW).is_in(pl.Series(wanted).implode())).then(ROW))
    score = pl.col("score").fill_null(0) + 0.0 if "score" in rows else pl.lit(0.0)
    detections = (
        rows.with_columns(images.to_series().gather(rows[HEAD]), score=score)
        .drop_nulls(ROW)
        .drop(FILE, LINE, HEAD)
    )
    unnamed = len(np.setdiff1d(wanted, named))
    warnings = [Notice(text) for text in _warnings(settings, detections, unnamed, len(wanted))]
    return Entry(detections, sorted({part.set for part in parts}), warnings)


def _read_files(files: list[File], faults: Faults) -> Iterator[Blocks]:
    texts, tables, held = {}, [], 0
    for place, file in enumerate(files):
        try:
            text = block_text(file)
        except Refused:
            if len(files) > 1 and STRAY.search(file.name):
                continue
            raise
        if text:
            texts[place] = text
            if (held := held + len(text)) > MAX_TEXT:
                raise Refused(
                    f"{file.name} brings the detections to more than the limit of "
                    f"{MAX_TEXT // 1024**2:,} MB. Leave out the lowest scores."
                )
        elif text is None and not (len(files) > 1 and STRAY.search(file.name)):
            tables.append(place)
    if len(tables) > MAX_TABLES:
        names = first_few((files[place].name for place in tables), len(tables))
        raise Refused(
            f"{len(tables):,} files do not start with an image's name in line 1 and a count in "
            f"line 2: {names}. Add those lines, or put all detections in one table."
        )
    if texts:
        yield _of_blocks(read_blocks(texts, max(ROW_FORMS), faults), faults)
    size = 0
    for place in tables:
        yield (table := _of_table(place, faults))
        if (size := size + table.rows.height) > MAX_ROWS:
            raise too_many_rows(files[place])
    if not texts and not tables:
        raise Refused(f"{files[0].name} is empty." if len(files) == 1 else "The entry is empty.")


def _of_blocks(found: Blocks, faults: Faults) -> Blocks:
    rows, cells = found.rows, pl.col(CELLS)
    sizes = np.bincount(rows[CELLS].to_numpy(), minlength=max(ROW_FORMS) + 1)
    usual = max(ROW_FORMS, key=lambda size: (sizes[size], size))
    faults.note(
        rows,
        cells != usual,
        "too few or too many numbers",
        "Give every detection the same form: x y w h, x y w h score, "
        "or major minor angle cx cy score.",
    )
    named = {name: str(at) for at, name in enumerate(ROW_FORMS[usual])}
    return Blocks(found.heads, rows.filter(cells == usual).select(FILE, LINE, HEAD, **named))


def _of_table(place: int, faults: Faults) -> Blocks:
    file = faults.files[place]
    table = with_header_or(file, *TABLE_FORMS)
    rows = typed_rows(table, place, faults, keep_text=False)
    region = BOX if "x" in rows else ELLIPSE
    if region[0] not in rows:
        raise Refused(f"{file.name} has no boxes. Give it the columns image, x, y, w, h and score.")
    spare = [name for name in table.names if name not in {*NO_SCORES, *rows.columns, "x2", "y2"}]
    if "score" not in rows and spare:
        raise Refused(
            f"{file.name} has no column called score, but one called {shown(spare[0])}. "
            "Rename it if it holds the scores, or else remove it."
        )
    values = [*region, *{"score"}.intersection(rows.columns)]
    heads = rows.drop_nulls("image").unique("image", keep="first", maintain_order=True)
    heads = heads.select(FILE, LINE, "image")
    rows = rows.filter(pl.any_horizontal(pl.col(values).is_not_nan()))
    faults.note(rows, pl.all_horizontal(pl.col(region).is_null()), "a score alone", "Add its box.")
    if not table.header and "score" in rows and _starts_with_scores(rows):
        raise Refused(
            f"The second column of {file.name} looks like scores, but without a header it is read "
            "as x. Add a header such as image,score,x1,y1,x2,y2."
        )
    numbered = heads.select("image").with_row_index(HEAD)
    rows = rows.join(numbered, on="image", maintain_order="left")
    return Blocks(heads, rows.select(FILE, LINE, HEAD, *values))


def _starts_with_scores(rows: pl.DataFrame) -> bool:
    x, score = rows["x"], rows["score"]
    return bool(x.is_between(0, 1).all() and (x % 1 > 0).any() and (score > 1).any())


def _joined(parts: list[Blocks]) -> Blocks:
    before = np.cumsum([0, *(part.heads.height for part in parts)]).tolist()
    rows = [p.rows.with_columns(pl.col(HEAD) + n) for p, n in zip(parts, before, strict=False)]
    filled = [own for own in rows if own.height] or rows[:1]
    return Blocks(pl.concat(part.heads for part in parts), pl.concat(filled, how="diagonal"))


def _identified(listed: Listed, heads: pl.DataFrame, faults: Faults) -> pl.DataFrame:
    """The heads with ROW, which is null for an image that is listed but not scored."""
    hashes = listed.hashes(heads["image"], 0, loosely=True)
    rows = pl.Series(ROW, [None] * heads.height, pl.UInt32)
    for part in (part for part in listed.index.parts if part.required):
        held = np.flatnonzero(part.holds(hashes))
        rows = rows.scatter(held, part.rows[part.places[part.hashes.searchsorted(hashes[held])]])
    heads = heads.with_columns(rows, hash=hashes, known=listed.holds([hashes]))
    name = pl.col("image")
    fix = "Name each image as the trial list does."
    faults.note(heads, ~pl.col("known"), "an unknown image", fix, name)
    repeated = pl.col("known") & ~pl.col("hash").is_first_distinct()
    fix = "Give each image's detections in one place, under one name."
    faults.note(heads, repeated, "an image that came before", fix, name)
    return heads


def _check(
    settings: DetectionSettings, heads: pl.DataFrame, rows: pl.DataFrame, faults: Faults
) -> None:
    faults.note_regions(rows)
    if "score" in rows:
        score = pl.col("score")
        faults.note(rows, ~score.is_finite(), "a score that is not finite", "Give a number.", score)
        if rows["score"].is_not_null().any():
            faults.note(rows, score.is_null(), "no score", "Score every detection, or none.")
    if "major" in rows and settings.matching not in ("fddb", "iou"):
        what = f"an ellipse, which the {settings.matching} rule does not take"
        faults.note(rows, pl.col("major").is_not_null(), what, "Give x y w h score.")
    sizes = pl.Series("size", np.bincount(rows[HEAD].to_numpy(), minlength=heads.height))
    faults.note(
        heads.with_columns(sizes),
        pl.col("size") > settings.max_detections,
        f"an image with more than the limit of {settings.max_detections:,} detections",
        "Keep the best ones.",
        pl.format("{}: {}", "image", "size"),
    )


def _warnings(
    settings: DetectionSettings, detections: pl.DataFrame, unnamed: int, images: int
) -> Iterator[str]:
    if unnamed > max(images // 4, ENOUGH_TO_WARN):
        yield (
            f"The entry does not name {unnamed:,} of the {counted(images, 'image')}. "
            "They count as images with no detection."
        )
    unscored = detections.height > 1 and detections["score"].n_unique() == 1
    if unscored and settings.matching in ("fddb", "wider"):
        yield (
            "The detections have no scores, or all the same one, but this protocol's figures "
            "depend on their order. Give each a confidence."
        )
    if "x" not in detections or detections["x"].count() < ENOUGH_TO_WARN:
        return
    x, y, w, h = (detections[name] for name in BOX)
    if (w <= 1).all() and (h <= 1).all():
        yield "No box is larger than a pixel. Give pixels, not shares of the image."
    elif (w > x).all() and (h > y).all():
        yield (
            "In every box, w exceeds x and h exceeds y, as if they were the right and bottom "
            "edges. They were scored as widths and heights."
        )


def example_files(key: Key, sets: Collection[str]) -> dict[str, bytes]:
    """One random box in each image."""
    files = {}
    for seed, name in enumerate(("dev", "test")):
        if name in sets and (images := received(key, name).select("image")).height:
            random = np.random.default_rng(seed)
            corners, sides = random.integers([[[0]], [[20]]], 200, (2, 2, images.height))
            boxes = dict(zip(BOX, [*corners, *sides], strict=True))
            table = images.with_columns(**boxes, score=random.random(images.height).round(3))
            files[f"{name.capitalize()}_detections.csv"] = table.write_csv().encode()
    return files
