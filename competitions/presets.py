"""Ready-made competitions and phases."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from accounts.models import User
from competitions.bundles import Bundle
from competitions.models import Phase
from competitions.protocols import set_protocols
from scoring.files import File
from scoring.problems import Refused
from scoring.tasks import TASKS, parse_settings
lazy from scoring.presets import PRESETS


def preset_bundle(
    name: str,
    files: list[File],
    *,
    opens_at: datetime,
    aliases: bool,
    allow_failures: bool,
    genuine_scores: str = "high",
) -> Bundle:
    """A preset's protocols, in one blind phase."""
    preset = PRESETS[name]
    if preset.asks_for and not files:
        raise Refused(preset.asks_for)
    keys = preset.keys(files)
    bundle = Bundle({"summary": preset.description[:300], "protocols": []})
    chosen = {
        "genuine_scores": genuine_scores,
        "failures": "reject" if allow_failures else "refuse",
    }
    boards = []
    for protocol in preset.protocols:
        part: dict[str, Any] = {"slug": protocol.slug, "name": protocol.name}
        if protocol.parent:
            part |= {"parent": protocol.parent, "only": protocol.settings["only"]}
        else:
            part["aliases"] = aliases
            known = TASKS[protocol.settings["task"]].settings_model.model_fields
            values = protocol.settings | {name: chosen[name] for name in chosen if name in known}
            bundle.protocols[protocol.slug] = keys[protocol.slug], parse_settings(values)
        bundle.manifest["protocols"].append(part)
        board = {
            "protocol": protocol.slug,
            "columns": protocol.columns,
            "rank_by": protocol.rank_by,
        }
        boards.append(board | ({"described": [*protocol.described]} if protocol.described else {}))
    phase = {"name": "Evaluation", "slug": "evaluation", "opens_at": opens_at, "boards": boards}
    bundle.manifest["phases"] = [phase]
    return bundle


def start_benchmark(user: User, published: Phase) -> Phase:
    """Follow a published phase with an ongoing benchmark on the same protocols."""
    competition = published.competition
    with competition.changing():
        if not published.published_at:
            raise Refused(f"Publish {published} first: its entries become the references.")
        if competition.phases.filter(slug="benchmark").exists():
            raise Refused("This competition already has a phase with the slug benchmark.")
        phase = competition.phases.create(
            name="Ongoing benchmark",
            slug="benchmark",
            opens_at=timezone.now(),
            takes=published.takes,
            feedback=Phase.Feedback.LADDER,
            quota_total=None,
            quota_count=1,
            quota_days=7,
            listing_by_choice=True,
            references=published,
            overall=published.overall,
        )
        set_protocols(phase, [board.protocol for board in published.all_boards()])
        competition.record(user, f"Started an ongoing benchmark after {published}.")
    return phase
