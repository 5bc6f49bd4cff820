"""The rows of a key's file, as text columns under the names that the engine uses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from scoring.files import File
from scoring.grids import grids
from scoring.key_files import KeySource
from scoring.oulu import OULU_ATTACKS
from scoring.problems import Refused
from scoring.tasks import Task
from scoring.text import LINE, column_name, find_table
from scoring.wording import shown

# Other headings for a column, which count only where the table lacks the usual one.
SYNONYMS = {
    "id": ("filename", "file_name", "file", "path", "name", "video", "image", "sample", "trial"),
    "reference": ("reference_id", "ref", "enrol", "enroll", "enrolment", "enrollment", "model"),
    "probe": ("probe_id", "query"),
    "set": ("split", "subset", "partition"),
    "label": ("class", "truth", "ground_truth", "key"),
    "subject": ("subject_id", "client", "client_id", "identity"),
}
OULU_LABELS = {"+1": "bonafide", "1": "bonafide", "-1": "attack", "-2": "attack"}
OULU_NAME = r"^([1-6])_([1-3])_([0-9]{2})_([1-5])(?:\.avi)?$"
BOB_HEADINGS = {
    "probe": ("probe_template_id", "probe_key", "test_label"),
    "reference": ("bio_ref_template_id", "bio_ref_reference_id", "bio_ref_subject_id"),
    "claimed": ("bio_ref_subject_id", "bio_ref_reference_id", "claimed_id"),
    "real": ("probe_subject_id", "probe_reference_id", "real_id"),
    "attack_type": ("attack_type", "probe_attack_type"),
}


def table_rows(
    file: File, task: Task[Any], source: KeySource, required: tuple[str, ...]
) -> Iterator[pl.DataFrame]:
    own = [*required, "set", "fold", *task.subjects]
    expected = [*own, *(other for name in own for other in SYNONYMS.get(name, ()))]
    table = find_table(file, expected, source.key_columns)
    names = list(table.names)
    for name in (name for name in own if name not in names):
        others = [other for other in SYNONYMS.get(name, ()) if other in names]
        if len(others) == 1:
            names[names.index(others[0])] = name
    if lacking := [name for name in required if name not in names]:
        found = f"line {table.start - 1} names" if table.header else "its columns are named"
        raise Refused(
            f"{file.name} has no column called {' or '.join(lacking)}: {found} "
            f"{shown(', '.join(table.header or names))}. A key for this task has the columns "
            f"{', '.join(required)} and set. If it has no header, name them in key_columns."
        )
    return replace(table, names=names).batches()


def oulu_rows(file: File, set_: str | None) -> Iterator[pl.DataFrame]:
    """Lines such as +1,1_1_21_1. A name is Phone_Session_User_File."""
    code = pl.col("label")
    phone, session, user, video = (pl.col("id").str.extract(OULU_NAME, n) for n in (1, 2, 3, 4))
    kind = video.replace_strict(
        {str(n): name for n, name in OULU_ATTACKS.items() if name}, default=None
    )
    if set_ == "test":
        kind = code.replace_strict({"-1": "print", "-2": "replay"}, default=None)
    for rows in find_table(file, columns=("label", "id")).batches():
        yield rows.select(
            "id",
            LINE,
            label=code.replace(OULU_LABELS),
            subject=user,
            attack_type=pl.when(code.str.starts_with("-")).then(kind),
            phone=phone,
            session=session,
        )


def bob_rows(file: File, task: Task[Any]) -> Iterator[pl.DataFrame]:
    """Score files of four or five columns, or CSV. A trial is genuine if the identities agree."""
    grid = next(grids(file))
    if any("score" in map(column_name, cells) for _, cells in grid.head[:10]):
        table = find_table(file, ["score"])
        found = {
            column: pl.col(present[0])
            for column, names in BOB_HEADINGS.items()
            if (present := [name for name in names if name in table.names])
        }
        if lacking := [BOB_HEADINGS[x][0] for x in ("probe", "claimed") if x not in found]:
            raise Refused(f"{file.name} is not one of bob's CSV files: it has no {lacking[0]}.")
    else:
        names = ["claimed", *["reference"] * (grid.width == 5), "real", "probe", "-"]
        table = find_table(file, columns=names)
        found = {name: pl.col(name) for name in names[:-1]}
    claimed = found["claimed"]
    real = found.get("real", claimed)
    # Older files mark an attack in place of the real identity, as attack or attack/print.
    marked = real.str.contains("^(attack|spoof)")
    kind = found.get("attack_type", pl.when(marked).then(real.str.extract("/(.+)")))
    attack = marked | kind.is_not_null()
    if task.ids == ("id",):
        attack |= claimed != real
        if "is_bonafide" in table.names:
            attack = pl.col("is_bonafide").str.to_lowercase() != "true"
        live = pl.when(attack).then(pl.lit("attack")).otherwise(pl.lit("bonafide"))
        columns = {"id": found["probe"], "label": live, "subject": claimed}
    else:
        label = pl.when(attack).then(pl.lit("attack")).when(claimed == real).then(pl.lit("genuine"))
        columns = {
            "reference": found.get("reference", claimed),
            "probe": found["probe"],
            "label": label.otherwise(pl.lit("impostor")),
            "reference_subject": claimed,
            "probe_subject": pl.when(marked).then(claimed).otherwise(real),
        }
    if "attack" in task.labels:
        columns["attack_type"] = kind
    return (rows.select(LINE, **columns) for rows in table.batches())
