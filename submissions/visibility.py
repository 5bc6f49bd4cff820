"""Decides what a viewer may see of a result. Every page, reply, export and plot asks here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

from accounts.viewers import Viewer
from competitions.models import Board, Competition, Layout, Phase, ProtocolVersion
from competitions.sql import now, rows_of
from scoring.details import Details
from scoring.evaluation import Evaluation
from scoring.figures import Cell, Figure, cell
from scoring.measures import Measure
from teams.membership import membership_of

# Each test set whose pool has a blind phase taking uploads now. Another's draft takes none.
BLIND_USES = """
    SELECT ours.id, phase.takes, CAST(k.hidden AS text)
    FROM competitions_phase phase
    JOIN competitions_competition c ON c.id = phase.competition_id
    JOIN competitions_board board ON board.phase_id = phase.id
    JOIN competitions_protocolversion version ON version.id = board.version_id
    JOIN competitions_key k ON k.id = version.key_id
    JOIN competitions_protocol protocol ON protocol.id = board.protocol_id
    JOIN competitions_testset theirs ON theirs.id = protocol.test_set_id
    JOIN competitions_testset ours ON ours.pool = theirs.pool
    WHERE phase.feedback = %(blind)s AND phase.published_at IS NULL AND phase.opens_at <= %(now)s
      AND (c.id = %(competition)s OR c.is_public)
      AND (phase.closes_at IS NULL OR phase.closes_at > %(now)s OR EXISTS (
        SELECT 1 FROM submissions_allowance WHERE phase_id = phase.id AND closes_at > %(now)s))
"""


class Level(IntEnum):
    """How much is seen of what depends on hidden labels."""

    NOTHING = 0
    LADDER = 1
    COLUMNS = 2  # the board's own, rounded
    ALL = 3


class Audience:
    """One viewer in one competition."""

    def __init__(self, viewer: Viewer, competition: Competition) -> None:
        self.viewer, self.competition = viewer, competition
        self.organiser = competition.is_organised_by(viewer)

    @cached_property
    def team_id(self) -> int | None:
        membership = membership_of(self.viewer, self.competition)
        return membership.team_id if membership else None

    def sight(self, layout: Layout) -> Sight:
        if self.organiser:
            return Sight(layout, Level.ALL, organiser=True)
        phase = layout.phase
        if phase.published_at and isinstance(layout, Board):
            # A correction stays with the organisers until they publish again.
            if not layout.published_version:
                return Sight(layout, Level.NOTHING)
            layout = _under(layout, layout.published_version)
        if not phase.published_at and phase.feedback == Phase.Feedback.BLIND:
            return Sight(layout, Level.NOTHING)
        if layout.protocol.test_set_id in self._in_blind_use:
            return Sight(layout, Level.NOTHING, embargoed=True)
        if not phase.published_at and phase.feedback == Phase.Feedback.LADDER:
            return Sight(layout, Level.LADDER)
        return Sight(layout, Level.ALL if layout.protocol.test_set.retired_at else Level.COLUMNS)

    @cached_property
    def _in_blind_use(self) -> set[int]:
        values = {
            "now": now(),
            "competition": self.competition.pk,
            "blind": Phase.Feedback.BLIND.value,
        }
        uses = rows_of(BLIND_USES, values)
        return {
            test_set
            for test_set, takes, hidden in uses
            if takes != Phase.Takes.DEV or "dev" in json.loads(hidden)
        }


def _under(board: Board, version: ProtocolVersion) -> Board:
    kept = ("pk", "phase", "protocol", "columns", "rank_by", "described", "weight")
    return Board(version=version, **{name: getattr(board, name) for name in kept})


@dataclass(frozen=True)
class Sight:
    """What one audience may see of the results on one board."""

    layout: Layout
    level: Level
    organiser: bool = False
    embargoed: bool = False  # another, blind phase is using the same trials

    def allows(self, needs: frozenset[str]) -> bool:
        """Whether something that depends on the labels of these sets may be seen in full."""
        return self.level == Level.ALL or needs.isdisjoint(self.layout.version.key.hidden)

    @cached_property
    def ranks_exactly(self) -> bool:
        return self.level >= Level.COLUMNS or self.allows(self.layout.ranking.needs)

    @property
    def ranks(self) -> bool:
        return self.ranks_exactly or self.level == Level.LADDER

    @cached_property
    def columns(self) -> list[Measure]:
        return [
            measure
            for measure in self.layout.shown
            if self.level >= Level.COLUMNS
            or self.allows(measure.needs)
            or (self.level == Level.LADDER and measure == self.layout.ranking)
        ]

    @cached_property
    def measures(self) -> list[Measure]:
        """The board's columns, and whatever else may be seen."""
        offered = self.layout.offered.values()
        return [m for m in offered if m in self.columns or self.allows(m.needs)]

    @cached_property
    def _in_full(self) -> set[str]:
        return {m.name for m in self.layout.offered.values() if self.allows(m.needs)}

    def cells(
        self, measures: list[Measure], figures: Mapping[str, Figure], ladder: Figure | None
    ) -> dict[str, Cell]:
        """The values of `measures`, which are `self.columns` or `self.measures`."""
        cells, open_names, has_columns = {}, self._in_full, self.level >= Level.COLUMNS
        for measure in measures:
            in_full = measure.name in open_names
            stored = figures.get(measure.name) if in_full or has_columns else ladder
            if stored:
                cells[measure.name] = cell(measure.unit, stored, not in_full)
        return cells

    def interval(self, bounds: list[Figure] | None) -> tuple[Cell, Cell] | None:
        if not bounds or not self.ranks_exactly:
            return None
        measure = self.layout.ranking
        rounded = measure.name not in self._in_full
        return cell(measure.unit, bounds[0], rounded), cell(measure.unit, bounds[1], rounded)

    @property
    def notices(self) -> list[str]:
        layout, found = self.layout, []
        phase, test_set = layout.phase, layout.protocol.test_set
        if self.organiser and isinstance(layout, Board):
            found.append(
                "As an organiser, you see every figure as it stands now. Others may see less."
            )
        if self.embargoed:
            found.append("Test figures are withheld while a blind phase uses the same trials.")
        elif self.level == Level.NOTHING and len(self.columns) < len(layout.shown):
            found.append(
                "This phase is blind: figures from hidden labels appear when it is published."
            )
        elif self.level == Level.LADDER and not self.ranks_exactly:
            step = layout.ranking.format(layout.ladder_step)
            found.append(
                f"Ladder: a figure is rounded to {step}{layout.ranking.unit}, and is shown only "
                "when it beats the team's best by more than that."
            )
        since = test_set.exposed_at or test_set.retired_at
        if since and not (phase.published_at and phase.published_at <= since):
            what = "is retired" if test_set.retired_at else "shares trials with a retired one"
            found.append(f"This test set {what}, so its labels must be taken as public.")
        return found

    def warnings(self, evaluation: Evaluation) -> list[str]:
        return [notice.text for notice in evaluation.warnings if self.allows(notice.needs)]

    def folds(self, evaluation: Evaluation) -> list[dict[str, Any]]:
        """The folds in full. Even whether there are any can depend on hidden labels."""
        return evaluation.to_json()["folds"] if self.allows(self.layout.phase.sets) else []

    def details(self, details: Details) -> Details:
        public = ("", *self.layout.protocol.public_columns)
        return Details(
            charts=[chart for chart in details.charts if self.allows(chart.needs)],
            sheets=[
                sheet
                for sheet in details.sheets
                if self.allows(sheet.needs) and (self.organiser or sheet.column in public)
            ],
            notes=details.notes if self.allows(self.layout.phase.sets) else [],
        )
