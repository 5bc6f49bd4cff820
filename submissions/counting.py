"""Which entries count on a board."""

import json
import math
from collections import Counter
from functools import lru_cache
from typing import Any

from django.db.models import Case, Expression, F, Q, TextField, When
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from competitions.models import Phase
from competitions.sql import rows_of
from scoring.figures import nearest
from submissions.models import Result
from submissions.visibility import Sight

Candidate = tuple[int, int | None, int, float | None]  # result, team, system and merit
PICKS = Cast("submission__picks", TextField())


def counting(sight: Sight, team_id: int | None = None) -> list[int]:
    """The ids of the results that count, one for each ranked system, in order of receipt."""
    phase, candidates = sight.layout.phase, _candidates(sight, team_id)
    # Among equal merits the earlier entry wins; among those with none, the later.
    best_first = sorted(
        (-merit, at, at) if team and merit is not None else (math.inf, -at, at)
        for at, (_, team, _, merit) in enumerate(candidates)
    )
    counted, systems, teams = [], set(), Counter[int | None]()
    for _, _, at in best_first:
        _, team, system, _ = candidates[at]
        if system not in systems and (not team or teams[team] < phase.ranked_systems):
            systems.add(system)
            teams[team] += 1
            counted.append(at)
    return [candidates[at][0] for at in sorted(counted)]


def _candidates(sight: Sight, team_id: int | None) -> list[Candidate]:
    """A blind phase goes by the team's pick, as does any whose ranking this viewer may not see."""
    layout, phase = sight.layout, sight.layout.phase

    def rows(merit: Expression | F) -> list[tuple[Any, ...]]:
        wanted = layout.version.pk, phase.pk, team_id, phase.listing_by_choice
        return rows_of(*_query(merit, *wanted))

    if phase.feedback == Phase.Feedback.BLIND or not sight.ranks:
        root = layout.protocol.root.slug
        return [
            (pk, team, system, json.loads(picks).get(root) if picks else None)
            for pk, team, system, picks in rows(PICKS)
        ]
    on_ladder = phase.feedback == Phase.Feedback.LADDER
    figures = rows(F("ladder_shown") if on_ladder else _measured(layout.ranking.name))
    sign = 1 if layout.ranking.better == "high" else -1
    return [(pk, team, system, sign * nearest(f) if f else None) for pk, team, system, f in figures]


@lru_cache
def _measured(ranking: str) -> Case:
    return Case(
        When(drawn_for=ranking, then="drawn_figure"),
        default=KeyTextTransform(ranking, "figures"),
        output_field=TextField(),
    )


@lru_cache(2**10)  # the ORM takes longer to write this query than the database takes to run it
def _query(
    merit: Expression | F, version: int, phase: int, team: int | None, listed_only: bool
) -> tuple[str, tuple[Any, ...]]:
    results = Result.objects.filter(
        version=version,
        valid=True,
        submission__phase=phase,
        submission__withdrawn=False,
        submission__disqualified="",
    )
    if team:
        results = results.filter(submission__team=team)
    if listed_only:
        results = results.filter(Q(submission__listed=True) | Q(submission__team=None))
    results = results.order_by("submission__received_at", "submission_id")
    columns = "pk", "submission__team", "submission__system", merit
    return results.values_list(*columns).query.sql_with_params()
