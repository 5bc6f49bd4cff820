"""Puts an entry's scores beside the key's trials, or says all that is wrong with it.

Only the trial list is consulted: no label, and no original id of a trial with an alias.
"""

from collections.abc import Collection, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from scoring.arrays import Rows, pieces
from scoring.files import File
from scoring.index import Part
from scoring.keys import Key
from scoring.layouts import Layout, NoScores, find_layout
from scoring.listed import Listed
from scoring.names import STRAY, folds_named, sets_named
from scoring.placement import Share
from scoring.problems import Refused
from scoring.rates import Floats
from scoring.readings import Reader, Reading
from scoring.summaries import natural
from scoring.trials import Trials
from scoring.wording import EXAMPLES, counted, first_few, set_title

MAX_SCORE_FILES = 2000
MAX_STRAYS = 100
SPARE_BYTES, BYTES_PER_TRIAL = 16 * 1024**2, 2048  # the most that a file for this key can need
MAX_PROBLEMS = 30


def align(
    key: Key, files: list[File], sets: Collection[str], bare_scores: bool, allow_nan: bool
) -> list[Trials]:
    """The scores of each fold of `sets`."""
    aligned = align_columns(key, files, sets, bare_scores, allow_nan, most_scores=1)
    return [columns[0] for columns in aligned]


def align_columns(
    key: Key,
    files: list[File],
    sets: Collection[str],
    bare_scores: bool,
    allow_nan: bool,
    most_scores: int,
) -> list[list[Trials]]:
    """The same for rows of up to `most_scores` scores: one Trials for each score column."""
    listed = Listed(key)
    entry = _Entry(listed, sets, allow_nan)
    layouts, strays = [], list[str]()
    most_bytes = SPARE_BYTES + BYTES_PER_TRIAL * len(listed.index.rows)
    for file in wanted_files(files, sets):
        file = replace(file, limit=min(file.limit, most_bytes))
        try:
            layouts.append(find_layout(file, listed, most_scores, bare_scores))
        except NoScores as refusal:
            note_stray(strays, refusal)
        except Refused as refusal:
            entry.fail(refusal)
    if len({len(layout.scores) for layout in layouts}) > 1:
        raise Refused("Some files have one score per trial and some have two. Make them alike.")
    entry.read(layouts)
    if missing := list(entry.missing()):
        entry.problems += missing + strays if layouts or not strays else strays
    if entry.problems:
        raise refusal_of(entry.problems)
    return [
        [Trials(key, part.fold, part.set, part.rows, scores) for scores in entry.scores[part]]
        for part in sorted(entry.needed, key=lambda part: (natural(part.fold), part.set))
    ]


def wanted_files(files: list[File], sets: Collection[str]) -> list[File]:
    """All but those whose names show them to be for another set, or no score files at all."""
    files = [file for file in files if not STRAY.search(file.name)] or files
    if len(files) > MAX_SCORE_FILES:
        raise Refused(f"The entry has more than the limit of {MAX_SCORE_FILES:,} score files.")
    named = sets_named([file.name for file in files])
    if not set(named).intersection(sets):
        return files
    return [file for file, set_ in zip(files, named, strict=True) if set_ in (None, *sets)]


def note_stray(strays: list[str], refusal: NoScores) -> None:
    strays += refusal.problems
    if len(strays) > MAX_STRAYS:
        too_many = f"More than {MAX_STRAYS} of the files hold no scores. Leave such files out."
        raise refusal_of([too_many, *strays])


def refusal_of(problems: list[str]) -> Refused:
    problems = list(dict.fromkeys(problems))
    more = len(problems) - MAX_PROBLEMS
    return Refused(problems[:MAX_PROBLEMS] + [f"There are {more:,} more problems."] * (more > 0))


def _move(share: Share, scores: Floats, aligned: Floats, piece: slice) -> None:
    places = share.places[piece].astype(np.intp)  # NumPy is slower with any other type
    for column, moved in zip(aligned, scores.take(share.rows[piece], axis=0).T, strict=True):
        column[places] = moved


class _Entry:
    def __init__(self, listed: Listed, sets: Collection[str], allow_nan: bool) -> None:
        self.listed, self.allow_nan = listed, allow_nan
        self.needed = dict.fromkeys(p for p in listed.index.parts if p.required and p.set in sets)
        self.scores: dict[Part, Floats] = {}
        self.givers: dict[Part, Rows] = {}  # for each trial, its file in `names`; 0 for none
        self.names = [""]
        self.problems: list[str] = []
        self.muddled = False

    def fail(self, refusal: Refused) -> None:
        self.problems += refusal.problems
        self.muddled = True

    def read(self, layouts: list[Layout]) -> None:
        names = [layout.name for layout in layouts]
        reader = Reader(self.listed, self.needed, self.allow_nan)
        places = zip(folds_named(names, reader.folds), sets_named(names), strict=True)
        with ThreadPoolExecutor(2) as readers, ThreadPoolExecutor(2) as pool:
            for reading in readers.map(reader.read, layouts, places):
                if isinstance(reading, Refused):
                    self.fail(reading)
                else:
                    self._take(reading, pool)

    def _take(self, reading: Reading, pool: Executor) -> None:
        name = reading.file.layout.name
        self.names.append(name)
        ignored = [reading.lines[s.rows] for s in reading.shares if s.part not in self.needed]
        self.problems += reading.file.problems(np.concatenate(ignored) if ignored else None)
        self.problems += reading.problems
        self.muddled |= reading.muddled
        for share in (share for share in reading.shares if share.part in self.needed):
            part = share.part
            if part not in self.scores:
                self.scores[part] = np.empty((reading.scores.shape[1], len(part)))
                self.givers[part] = np.zeros(len(part), np.uint16)
            elif not reading.muddled and (given := self.givers[part][share.places]).any():
                twice = part.rows[np.sort(share.places[given > 0])]
                self.problems.append(
                    f"{self.names[given.max()]} and {name} both score "
                    f"{counted(len(twice), 'trial')} of {set_title(part.fold, part.set)}: "
                    f"{self._first(twice)}. Give each trial one score."
                )
            whole = len(share.places) == len(part)
            self.givers[part][slice(None) if whole else share.places] = len(self.names) - 1
            move = partial(_move, share, reading.scores, self.scores[part])
            list(pool.map(move, pieces(len(share.rows))))

    def missing(self) -> Iterator[str]:
        for part, givers in self.givers.items():
            if not givers.all():
                rows = part.rows[givers == 0]
                yield (
                    f"{self.names[givers.max()]} lacks {counted(len(rows), 'trial')} of "
                    f"{set_title(part.fold, part.set)}: {self._first(rows)}. Score every listed "
                    f"trial{', with nan where the system failed' * self.allow_nan}."
                )
        absent = [part for part in self.needed if part not in self.givers]
        if absent and not self.muddled:
            titles = first_few((set_title(part.fold, part.set) for part in absent), len(absent))
            yield (
                f"The entry has no scores for {titles}, such as "
                f"{self.listed.names(absent[0].rows[:1])[0]}. Score every listed trial."
            )

    def _first(self, rows: Rows) -> str:
        return first_few(self.listed.names(rows[:EXAMPLES]), len(rows))
