from dataclasses import asdict

from django.utils import timezone

from accounts.models import User
from competitions.models import Board, Phase
from jobs import mail
from jobs.models import Job
from leaderboard.certainty import against_leader, testable, true_entries
from leaderboard.models import Publication
from leaderboard.standings import references
from scoring.problems import Refused
from submissions.visibility import Audience
from teams.announcing import approved_emails


def publish(
    user: User, phase: Phase, *, note: str = "", retire: bool = False, close: bool = False
) -> Publication:
    """Freeze a phase's boards as its next publication, and show them to everyone."""
    competition, now = phase.competition, timezone.now()
    with competition.changing():
        phase.refresh_from_db()
        if not phase.released:
            raise Refused(f"{phase} has not opened yet.")
        if close and takes_uploads(phase):
            phase.closes_at = min(phase.closes_at or now, now)
            phase.save(update_fields=["closes_at"])
            phase.allowances.filter(closes_at__gt=now).update(closes_at=now)
            competition.record(user, f"Closed {phase}.")
    with competition.changing():
        if takes_uploads(phase):
            raise Refused(f"{phase} still takes entries. Wait for its deadline, or close it now.")
        boards = list(phase.all_boards())
        if phase.submissions.pending().exists() or not all(map(_is_settled, boards)):
            raise Refused(
                f"{phase} is closed, but not yet published: some entries are still being scored. "
                "Try again in a moment."
            )
        publication = phase.publications.create(
            number=phase.publications.count() + 1, note=note, overall=phase.overall
        )
        for board in boards:
            _freeze(Audience(user, competition), board, publication)
        phase.published_at = phase.published_at or now
        phase.save(update_fields=["published_at"])
        competition.record(user, f"Published {publication}. {note}".strip())
        if retire:
            retire_test_sets(user, phase)
        mail.send(approved_emails(competition), "published", publication=publication)
    return publication


def takes_uploads(phase: Phase) -> bool:
    now = timezone.now()
    extended = phase.allowances.filter(closes_at__gt=now)
    return not phase.published_at and (
        not phase.closes_at or phase.closes_at > now or extended.exists()
    )


def is_rescored(board: Board) -> bool:
    """Whether every entry that could count has a result under the protocol's newest version."""
    lacking = board.phase.submissions.lacking(board.protocol.version)
    return not lacking.filter(withdrawn=False, disqualified="").exists()


def _is_settled(board: Board) -> bool:
    if board.version != board.protocol.version or not is_rescored(board):
        return False
    # An interval that could not be computed does not hold the results back.
    failed = Job.objects.filter(kind="details", state=Job.State.FAILED).values_list("target")
    results = board.version.results.filter(pk__in=[entry.result for entry in true_entries(board)])
    undrawn = results.exclude(drawn_for=board.ranking.name)
    return not undrawn.exclude(pk__in=[int(target) for (target,) in failed]).exists()


def _freeze(audience: Audience, board: Board, publication: Publication) -> None:
    entries = true_entries(board)
    alike = against_leader(testable(entries), board.ranking)
    for entry in entries:
        entry.like_leader = alike.get(str(entry.result))
    publication.boards.create(
        phase=board.phase,
        protocol=board.protocol,
        version=board.version,
        columns=[measure.name for measure in board.shown],
        rank_by=board.ranking.name,
        described=board.described,
        weight=board.weight,
        entries=[asdict(entry) for entry in entries + references(audience, board)],
    )
    Board.objects.filter(pk=board.pk).update(published_version=board.version)


def retire_test_sets(user: User, phase: Phase) -> None:
    """Open up the curves and analyses of a phase's test sets. Nothing undoes this."""
    competition = phase.competition
    with competition.changing():
        if phase.takes == Phase.Takes.DEV:
            raise Refused(f"{phase} takes no test scores, so it has no test set to retire.")
        sets = competition.test_sets.filter(retired_at=None, protocols__boards__phase=phase)
        if sets.update(retired_at=timezone.now()):
            competition.record(user, f"Retired the test sets of {phase}.")
