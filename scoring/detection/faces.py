"""How a key holds its faces: a row per image, with its faces as a JSON list in one cell.

So an image is a trial like any other, and lists, aliases and corrections need nothing special.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from scoring.arrays import Rows
from scoring.index import SETS, encode
from scoring.index_cache import cached
from scoring.keys import Key
from scoring.rates import Floats
from scoring.summaries import MAX_VALUES, natural
from scoring.tasks.base import Summary

BOX: tuple[str, ...] = ("x", "y", "w", "h")
ELLIPSE: tuple[str, ...] = ("major", "minor", "angle", "cx", "cy")
LANDMARKS: tuple[str, ...] = ("left_eye", "right_eye", "mouth")
POINTS = tuple(f"{point}_{axis}" for point in LANDMARKS for axis in "xy")  # null where unseen
NUMBERS: tuple[str, ...] = (*BOX, *ELLIPSE, *POINTS)
GEOMETRY = (*NUMBERS, "polygon")
SIZE: tuple[str, ...] = ("image_width", "image_height")
IGNORE = "ignore"  # the tag of a face that never counts
ROW = "#row"  # the image's row in the key; no tag can have this name


def pack(faces: pl.DataFrame, by: str) -> pl.DataFrame:
    """The `faces` cell for each value of the column `by`. Their order is that of their values."""
    fields = [face.name for face in faces if face.name != by and face.is_not_null().any()]
    fields.sort(key=lambda name: ((*GEOMETRY, name).index(name), name))
    cells = faces.sort(fields).select(by, face=pl.struct(fields).struct.json_encode())
    joined = cells.group_by(by).agg(pl.col("face").str.join(","))
    return joined.select(by, faces="[" + pl.col("face") + "]")


def images_of(key: Key) -> pl.LazyFrame:
    """The images that are not dropped, with ROW."""
    return key.frame.with_row_index(ROW).filter(key.undropped)


def _unpacked(images: pl.LazyFrame, fields: Iterable[str]) -> pl.DataFrame:
    """A row for each face of the images, with ROW and `fields`."""
    face = pl.Struct({name: pl.Float64 if name in NUMBERS else pl.String for name in fields})
    cells = images.filter(pl.col("faces") != "[]").select(ROW, "faces").collect()
    lists = cells.with_columns(pl.col("faces").str.json_decode(pl.List(face)))
    return lists.explode("faces").unnest("faces")


@dataclass(frozen=True)
class _Decoded:
    """All the faces, a field after another, in the form that a key's cache keeps."""

    rows: Rows
    numbers: Floats
    codes: Rows
    values: list[list[str]]


def faces_of(key: Key, tags: Collection[str] = ()) -> pl.DataFrame:
    """A row for each face that is not dropped, with ROW, its geometry and `tags`."""
    fields = [*key.summary()["geometry"], *key.summary()["columns"]]
    numeric = [name for name in fields if name in NUMBERS]
    texts = [name for name in fields if name not in NUMBERS]

    def decode() -> _Decoded:
        faces = _unpacked(images_of(key), fields)
        coded = [encode(faces.lazy(), name) for name in texts]
        return _Decoded(
            faces[ROW].to_numpy(),
            np.array([faces[name].to_numpy() for name in numeric]).ravel(),
            np.array([column.codes for column in coded], np.uint32).ravel(),
            [column.values for column in coded],
        )

    held = cached(key.cache, "faces", _Decoded, decode)
    numbers, codes = (flat.reshape(-1, len(held.rows)) for flat in (held.numbers, held.codes))
    columns = [
        pl.Series(*column, nan_to_null=True) for column in zip(numeric, numbers, strict=True)
    ]
    columns += [
        pl.Series(name, [value or None for value in values], pl.String).gather(own)
        for name, values, own in zip(texts, held.values, codes, strict=True)
        if name in GEOMETRY or name in tags
    ]
    return pl.DataFrame([pl.Series(ROW, held.rows), *columns])


def summarise(key: Key) -> Summary:
    """As for any task, where a trial is an image and the columns are the faces' tags, and:

    geometry   the fields that describe the faces' regions and points
    faces      how many there are in each set, ignored ones included
    tags       how many have each value, for the tags with few values
    sized      whether every dev and test image has a size
    landmarks  whether any face has a visible eye or mouth
    """
    images = images_of(key).collect()
    counts = images.group_by("fold", "set", "label").len("count").to_dicts()
    counts.sort(key=lambda c: (natural(c["fold"]), SETS.index(c["set"]), c["label"] != "faces"))
    # Every face has the same fields.
    fields = list(json.loads(images.filter(label="faces")["faces"][0])[0])
    faces = _unpacked(images.lazy(), fields).join(images.select(ROW, "set"), on=ROW)
    tags = [name for name in fields if name not in GEOMETRY]
    scored = images.filter(pl.col("set") != "train")
    return {
        "sets": [set_ for set_ in SETS if any(count["set"] == set_ for count in counts)],
        "folds": list(dict.fromkeys(count["fold"] for count in counts)),
        "trials": images.height,
        "counts": counts,
        "dropped": key.frame.select(pl.len()).collect().item() - images.height,
        "columns": tags,
        "shared_subjects": [],
        "geometry": [name for name in fields if name in GEOMETRY],
        "faces": dict(sorted(faces["set"].value_counts().rows())),
        "tags": {
            tag: dict(sorted(faces[tag].fill_null("").rename("#").value_counts().rows()))
            for tag in tags
            if faces[tag].n_unique() <= MAX_VALUES
        },
        "sized": all(name in scored and (scored[name] != "").all() for name in SIZE),
        "landmarks": any(name in fields for name in POINTS),
    }
