"""From an organiser's files of faces to a checked key of images."""

from dataclasses import replace

import polars as pl
lazy import shapely

from scoring.detection.faces import GEOMETRY, IGNORE, LANDMARKS, SIZE, pack
from scoring.detection.faults import FILE, Faults
from scoring.detection.published import fddb_faces, wider_faces
from scoring.detection.regions import MAX_COORDINATE, polygons
from scoring.detection.settings import NO, TRUTH_WORDS, YES
from scoring.detection.tables import OF_AN_IMAGE, typed_rows, with_header, with_header_or
from scoring.files import File
from scoring.key_files import KeySource
from scoring.key_tables import refuse_gaps
from scoring.keys import Key
from scoring.listed import EXTENSION
from scoring.names import SET_WORDS, sets_named
from scoring.problems import Refused
from scoring.text import LINE
from scoring.wording import counted, first_few, shown

MAX_FACES = 5000  # in one image
MAX_CELL = 2_000_000  # bytes of one image's faces, so that the key can be written out and read back
TRIAL = ("set", "fold", "image")
IMAGE, FACE = "#image", "#face"  # working columns, which no tag can be called
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def read_key(files: list[File], source: KeySource) -> Key:
    if source.key_format not in ("table", "fddb", "wider"):
        raise Refused("A key for detection comes in one of these formats: table, fddb, wider.")
    faults = Faults(files)
    sizes = _sizes_file(files, source)
    if not (places := [place for place in range(len(files)) if place != sizes]):
        raise Refused("The key has no file of faces.")
    if source.key_format == "table":
        rows = _table_faces(places, source, faults)
    else:
        rows = (fddb_faces if source.key_format == "fddb" else wider_faces)(places, faults)
    rows = _tidied(_placed(rows, source, faults), faults)
    faults.refuse()
    if sizes is not None:
        rows = _with_sizes(rows, sizes, faults)
    key = Key("detection", _images(rows, faults))
    refuse_gaps(key, {"dev": ("faces",), "test": ("faces",)})
    return key


def _sizes_file(files: list[File], source: KeySource) -> int | None:
    names = [file.name for file in files]
    if source.image_sizes:
        if source.image_sizes not in names:
            raise Refused(f"image_sizes names {shown(source.image_sizes)}, which the key lacks.")
        return names.index(source.image_sizes)
    named = [at for at, name in enumerate(names) if "size" in name.rpartition("/")[2].lower()]
    return named[0] if len(named) == 1 < len(files) else None


def _table_faces(places: list[int], source: KeySource, faults: Faults) -> pl.DataFrame:
    tables = []
    sets = sets_named([faults.files[place].name for place in places])
    for place, set_ in zip(places, sets, strict=True):
        rows = typed_rows(with_header(faults.files[place], source.key_columns), place, faults)
        sums = pl.col("image").str.contains(r"(?i)^((grand )?totals?|sum|mean|average):?$")
        faults.note(rows.tail(1), sums, "totals in place of a face", "Remove it.", pl.col("image"))
        set_ = source.key_set or set_ if len(places) == 1 else set_ or source.key_set
        tables.append(rows if "set" in rows else rows.with_columns(set=pl.lit(set_ or "test")))
    return pl.concat(tables, how="diagonal").drop("score", strict=False)


def _placed(rows: pl.DataFrame, source: KeySource, faults: Faults) -> pl.DataFrame:
    """With a set and a fold in every row, and with the listed name and `dropped` in all or none."""
    if "set" not in rows:
        rows = rows.with_columns(set=pl.lit(source.key_set or "test"))
    set_ = pl.col("set").str.to_lowercase().replace_strict(SET_WORDS, default=None)
    faults.note(rows, set_.is_null(), "an unknown set", "Write train, dev or test.", pl.col("set"))
    fold = pl.col("fold").fill_null("") if "fold" in rows else pl.lit("")
    rows = rows.with_columns(set=set_, fold=fold)
    if "dropped" in rows:
        rows = rows.with_columns(dropped=_is_yes(rows, "dropped", faults).fill_null(False))
        if "listed_image" not in rows:
            rows = rows.with_columns(listed_image="image")
    if "listed_image" in rows:
        faults.note(rows, pl.col("listed_image").is_null(), "no listed_image", "Fill it in.")
    return rows


def _plain(name: str) -> pl.Expr:
    return pl.col(name).str.to_lowercase().replace(TRUTH_WORDS)


def _is_yes(rows: pl.DataFrame, name: str, faults: Faults) -> pl.Expr:
    unclear = ~_plain(name).is_in([*YES, *NO])
    faults.note(rows, unclear, f"an unclear {name}", "Write yes or no.", pl.col(name))
    return _plain(name).is_in(YES)


def _tidied(rows: pl.DataFrame, faults: Faults) -> pl.DataFrame:
    """With checked regions, only the points that are seen, and tags in lower case."""
    faults.note_regions(rows)
    for point in LANDMARKS:
        axes, seen = pl.col(f"{point}_x", f"{point}_y"), f"{point}_visible"
        if f"{point}_x" in rows:
            if seen in rows:
                visible = _is_yes(rows, seen, faults).fill_null(True)
                rows = rows.with_columns(pl.when(visible).then(axes)).drop(seen)
            half = pl.sum_horizontal(axes.is_null()) == 1
            faults.note(rows, half, f"half a {point}", "Give both its x and its y, or neither.")
    if "polygon" in rows:
        rows = _with_polygons(rows, faults)
    if IGNORE in rows:
        rows = rows.with_columns(
            pl.when(_is_yes(rows, IGNORE, faults)).then(pl.lit("yes")).alias(IGNORE)
        )
    tags = [name for name in rows.columns if name not in (*GEOMETRY, *OF_AN_IMAGE, FILE, LINE)]

    if not (shapes := [name for name in ("x", "major", "polygon") if name in rows]):
        faults.refuse()
        raise Refused(
            f"{faults.files[0].name} gives no faces. Add the columns x, y, w and h for boxes, "
            "major, minor, angle, cx and cy for ellipses, or polygon."
        )
    regions = pl.sum_horizontal(pl.col(shapes).is_not_null())
    faults.note(rows, regions > 1, "several regions", "Give a face a box, an ellipse or a polygon.")
    return rows.with_columns(*map(_plain, tags), (regions > 0).alias(FACE))


def _with_polygons(rows: pl.DataFrame, faults: Faults) -> pl.DataFrame:
    cell = pl.col("polygon")
    numbers = cell.str.extract_all(NUMBER).cast(pl.List(pl.Float64), strict=False)
    size = numbers.list.len()
    sound = (
        cell.str.replace_all(NUMBER, "").str.contains(r"^[\s,;()\[\]]*$")
        & (size >= 6)
        & (size % 2 == 0)
        & numbers.list.eval(pl.element().abs().le(MAX_COORDINATE).fill_null(False)).list.all()
    )
    fix = "List three or more corners in pixels, as x y x y x y."
    faults.note(rows, ~sound, "an unreadable polygon", fix, cell)
    rows = rows.with_columns(pl.when(sound).then(numbers.cast(pl.List(pl.String)).list.join(" ")))
    if (shaped := rows.drop_nulls("polygon")).height:
        crossed = pl.lit(pl.Series(~shapely.is_valid(polygons(shaped["polygon"]))))
        fix = "List its corners in order around it."
        faults.note(shaped, crossed, "a polygon that crosses itself or has no area", fix)
    return rows


def _with_sizes(rows: pl.DataFrame, place: int, faults: Faults) -> pl.DataFrame:
    file = faults.files[place]
    sizes = _sizes(place, faults)
    stem = pl.col("image").str.replace_all("\\", "/", literal=True).str.replace(EXTENSION, "")
    if sizes.select(stem.n_unique()).item() < sizes["image"].n_unique():
        stem = pl.col("image")  # the extension tells images apart
    sizes = sizes.with_columns(stem.alias(IMAGE)).unique(
        [IMAGE, *SIZE], keep="first", maintain_order=True
    )
    again = ~pl.col(IMAGE).is_first_distinct()
    faults.note(sizes, again, "a second size of one image", "Keep one.", pl.col("image"))
    faults.refuse()
    rows = rows.drop(SIZE, strict=False).with_columns(stem.alias(IMAGE))
    rows = rows.join(sizes.select(IMAGE, *SIZE), on=IMAGE, how="left", maintain_order="left")
    lacking = rows.filter(pl.col(SIZE[0]).is_null())["image"].unique(maintain_order=True)
    if len(lacking):
        raise Refused(
            f"{file.name} has no size for {counted(len(lacking), 'image')}: "
            f"{first_few(map(shown, lacking), len(lacking))}. Add a row for each."
        )
    return rows.drop(IMAGE)


def _sizes(place: int, faults: Faults) -> pl.DataFrame:
    file = faults.files[place]
    table = with_header_or(file, ("image", *SIZE))
    names = [{"w": SIZE[0], "h": SIZE[1]}.get(name, name) for name in table.names]
    if any(names.count(name) != 1 for name in SIZE):
        raise Refused(f"{file.name} needs the columns image, width and height.")
    sizes = typed_rows(replace(table, names=names), place, faults, keep_text=False)
    _note_sizes(sizes, pl.col(SIZE).fill_null(0), faults)
    return sizes


def _note_sizes(rows: pl.DataFrame, sizes: pl.Expr, faults: Faults) -> None:
    wrong = pl.any_horizontal(~sizes.is_between(1, MAX_COORDINATE) | (sizes % 1 > 0))
    faults.note(
        rows, wrong, "an impossible image size", "Give the width and height in whole pixels."
    )


def _images(rows: pl.DataFrame, faults: Faults) -> pl.DataFrame:
    """A row for each image, in the order in which they first appear."""
    own = [name for name in OF_AN_IMAGE if name in rows]
    name = pl.col("image")
    if SIZE[0] in rows:
        _note_sizes(rows, pl.col(SIZE), faults)
    for column in (column for column in own if column not in TRIAL):
        first = pl.col(column).drop_nulls().first().over(TRIAL)
        fix = "Give the same in all its rows."
        faults.note(rows, pl.col(column) != first, f"another {column} for its image", fix, name)
        rows = rows.with_columns(first)
    rows = rows.with_row_index(IMAGE).with_columns(pl.col(IMAGE).first().over(TRIAL))
    faces = rows.filter(FACE).drop(*own, FILE, LINE, FACE)
    if faces.is_empty():
        raise Refused(f"{faults.files[0].name} lists no faces.")
    images = (
        rows.with_columns(pl.col(FACE).sum().over(IMAGE))
        .filter(pl.col(IMAGE).is_first_distinct())
        .select(FILE, LINE, IMAGE, FACE, *own)
        .join(pack(faces, IMAGE), on=IMAGE, how="left", maintain_order="left")
    )
    crowded = (pl.col(FACE) > MAX_FACES) | (pl.col("faces").str.len_bytes() > MAX_CELL)
    what = f"an image with over {MAX_FACES:,} faces or {MAX_CELL // 10**6} MB of annotation"
    faults.note(images, crowded, what, "Cut it into several.", name)
    scored = images.filter(pl.col("set") != "train", *[~pl.col("dropped")] * ("dropped" in own))
    for column in {"image", "listed_image"}.intersection(own):
        faults.note(
            scored,
            ~pl.col(column).is_first_distinct(),
            "an image that another set or fold scores too",
            "An entry names only the image, so give each a name of its own, such as dev/1.jpg.",
            name,
        )
    faults.refuse()
    sizes = [
        pl.col(n).cast(pl.String).str.strip_suffix(".0").fill_null("") for n in SIZE if n in own
    ]
    return images.select(
        "image",
        "set",
        "fold",
        pl.when(pl.col(FACE) > 0).then(pl.lit("faces")).otherwise(pl.lit("empty")).alias("label"),
        *sizes,
        pl.col("faces").fill_null("[]"),
        *(column for column in ("listed_image", "dropped") if column in own),
    )
