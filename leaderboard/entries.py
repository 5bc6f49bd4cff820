"""The entries on a board, with their exact figures. No viewer gets these: see `tables`."""

import json
from dataclasses import dataclass
from datetime import UTC
from functools import lru_cache

from competitions.descriptions import DESCRIPTION
from competitions.sql import rows_of
from scoring.figures import Figure, cost, exact, ranks
from submissions.counting import counting
from submissions.visibility import Sight

# The first nine columns are an Entry's first fields.
ROWS = """
    SELECT r.id, s.id, s.team_id, coalesce(team.name, ''), coalesce(team.affiliations, ''),
        system.id, system.name, system.kind, s.verified, team.pseudonym, s.received_at,
        CAST(r.figures AS text),
        CASE WHEN r.ladder_for = %(ranking)s THEN r.ladder_shown END,
        CASE WHEN r.drawn_for = %(ranking)s THEN CAST(r."interval" AS text) END {described}
    FROM submissions_result r
    JOIN submissions_submission s ON s.id = r.submission_id
    JOIN submissions_system system ON system.id = s.system_id
    LEFT JOIN teams_team team ON team.id = s.team_id
    WHERE r.id IN ({results})
"""
COLUMNS = {name: f'"{name}"' for name in DESCRIPTION}  # no other text may reach the query
# A board is drawn again after each result, with all its other entries the same. Never alter these.
_parsed = lru_cache(2**12)(json.loads)


@dataclass(slots=True)
class Entry:
    """Publications store these fields, so a change to them needs a migration."""

    result: int
    submission: int
    team_id: int | None
    team: str
    affiliations: str
    system_id: int
    system: str
    kind: str  # baseline, fusion or reference; empty for a competing entry
    verified: bool
    figures: dict[str, Figure]
    received_at: str
    late: bool
    described: list[str]
    ladder: Figure | None
    interval: list[str] | None
    rank: int | None = None
    like_leader: bool | None = None

    def disguise(self, pseudonym: str | None) -> None:
        if pseudonym:
            self.team, self.affiliations = pseudonym, ""


def entries_of(sight: Sight) -> list[Entry]:
    """Those that count, ranked as far as this viewer may know, or else in order of receipt."""
    layout, counted = sight.layout, counting(sight)
    if not counted:
        return []
    query = ROWS.format(
        described="".join(f", system.{COLUMNS[name]}" for name in layout.described),
        results=",".join(map(str, counted)),
    )
    found, deadline = {}, layout.phase.closes_at
    for row in rows_of(query, {"ranking": layout.ranking.name}):
        pseudonym, received, figures, ladder, interval, *described = row[9:]
        received = received.replace(tzinfo=UTC)
        entry = found[row[0]] = Entry(
            *row[:9],  # type: ignore[misc]
            figures=_parsed(figures),
            received_at=received.isoformat(),
            late=bool(row[2] and deadline and received >= deadline),
            described=described,
            ladder=ladder,
            interval=interval and _parsed(interval),
        )
        entry.disguise(pseudonym)
    return _ranked([found[pk] for pk in counted], sight)


def ranking_figure(entry: Entry, sight: Sight) -> Figure | None:
    if sight.ranks_exactly:
        return entry.figures.get(sight.layout.ranking.name)
    return entry.ladder if sight.ranks else None


def _ranked(entries: list[Entry], sight: Sight) -> list[Entry]:
    measure = sight.layout.ranking
    competing = [(e, f) for e in entries if not e.kind and (f := ranking_figure(e, sight))]
    costs = [cost(measure, exact(figure)) for _, figure in competing]
    for (entry, _), rank in zip(competing, ranks(costs), strict=True):
        entry.rank = rank
    return in_order(entries)


def in_order(entries: list[Entry]) -> list[Entry]:
    """Ranked entries, then unranked ones, then baselines. Among equals, the earlier comes first."""
    return sorted(entries, key=lambda e: (e.rank is None, e.rank or 0, bool(e.kind)))
