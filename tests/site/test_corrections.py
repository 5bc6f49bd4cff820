import json
import zipfile

import polars as pl
import pytest
from django.core.files.base import ContentFile
from django.test import Client

from jobs.queue import claim
from jobs.runner import run
from jobs.sweep import sweep
from leaderboard.publishing import publish
from scoring.archives import verify
from scoring.problems import Refused
from submissions.models import Submission, System
from submissions.submitting import submit
from tests.site.world import World, content, pad_table, relabelled, work


@pytest.fixture
def close_race(live):
    """A errs on test_attack_0 alone, and B on test_bonafide_0 alone."""
    live.enter(live.team("A"), (1, 0))
    live.enter(live.team("B"), (0, 1))
    return live


FIXED = relabelled(pad_table(), "test_bonafide_0", "attack")
BEFORE = [(1, "A", 0.0013), (2, "B", 0.0063)]
AFTER = [(1, "B", 0), (2, "A", 0.0025)]


def test_a_board_switches_only_when_every_entry_is_rescored(close_race):
    world, received = close_race, list(Submission.objects.values_list("pk", "received_at"))
    listed = content(world.admin.get(f"{world.url}protocols/main/test.csv"))
    world.correct(FIXED)
    sweep()
    while (job := claim("bulk")).kind != "submission":
        run(job)
    run(job)
    sweep()
    assert world.standings() == BEFORE
    overview = world.admin.get(f"/admin/manage/competition/{world.competition.pk}/")
    assert overview.context["phases"][0][1][0]["rescoring"] == {"done": 1, "total": 2}
    work()
    assert world.standings() == AFTER
    assert [(m["team"], m["was"], m["now"]) for m in world.board.moves] == [
        ("B", 2, 1),
        ("A", 1, 2),
    ]
    assert list(Submission.objects.values_list("pk", "received_at")) == received
    assert content(world.admin.get(f"{world.url}protocols/main/test.csv")) == listed


def test_a_dropped_trial_stays_listed_and_is_ignored(close_race):
    world, files = close_race, close_race.files((1, 0))
    world.correct(pad_table().filter(pl.col("id") != "test_attack_0"))
    work()
    assert world.standings()[0] == (1, "A", 0)
    assert world.enter(world.team("C"), files=files).state == "scored"


def test_an_entry_that_a_new_setting_refuses_leaves_the_board_and_says_why(db):
    world = World(feedback="live", settings={"failures": "reject"})
    member, (dev, test) = world.team("A"), world.files()
    failing = ContentFile(test.read().replace(b" 0\n", b" nan\n", 1), "test.txt")
    entry = world.enter(member, files=[dev, failing])
    world.correct(failures="refuse")
    work()
    assert world.standings() == []
    [result] = member.api.get(f"/api/v1/submissions/{entry.pk}/").json()["results"]
    assert "nan" in result["problems"][0]


def test_a_correction_is_a_new_publication_and_the_old_one_stays(close_race):
    world = close_race
    world.publish()
    first = Client().get(f"{world.api_url}publications/final/1/main/").json()
    world.correct(FIXED)
    with pytest.raises(Refused, match="still being scored"):
        publish(world.organiser, world.phase)
    work()
    assert (world.standings(), world.standings(world.admin)[0][1]) == (BEFORE, "B")
    assert world.publish(note="One label").number == 2
    assert world.standings() == AFTER
    assert Client().get(f"{world.api_url}publications/final/1/main/").json() == first


def test_publishing_waits_for_the_deadline_and_for_queued_entries(blind):
    submit(blind.team("A").user, blind.phase, blind.files())
    with pytest.raises(Refused, match="still takes entries"):
        publish(blind.organiser, blind.phase)
    page = blind.admin.post(f"/admin/manage/phase/{blind.phase.pk}/publish/", {"close": "on"}).text
    assert "is closed, but not yet published" in page and "still open" not in page
    blind.publish()
    assert blind.standings() == [(1, "A", 0)]


@pytest.fixture
def archive(db, tmp_path):
    world = World(tables={"main": pad_table(), "other": pad_table("x")}, overall="mean")
    for name, errors in (("A", (30, 7)), ("B", (33, 7)), ("C", (200, 9))):
        files = world.files(errors, (9, 2)) + world.files(errors, protocol="other")
        world.enter(world.team(name), files=files)
    submit(world.organiser, world.phase, world.files(), on_behalf_of=System.Kind.BASELINE)
    world.publish()
    path = tmp_path / "archive.zip"
    path.write_bytes(content(world.admin.get(f"/admin/manage/phase/{world.phase.pk}/archive/1/")))
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members["publication.json"])
    change(manifest, members)
    members["publication.json"] = json.dumps(manifest)
    with zipfile.ZipFile(copy := path.with_name("changed.zip"), "w") as new:
        for name, data in members.items():
            new.writestr(name, data)
    return copy


def test_verify_confirms_an_archive_and_finds_what_was_changed_in_it(archive):
    verdict = verify(archive)
    assert verdict.differences == [] and verdict.checked > 200

    def flatter(manifest, members):
        entry = manifest["boards"][0]["entries"][2]
        entry["figures"]["test_hter"] = "0.25 1/4 25.00"
        entry["rank"], entry["interval"][0], entry["like_leader"] = 1, "0.0 0/1 0.00", True

    differences = verify(rewritten(archive, flatter)).differences
    for what, text in zip(("test_hter", "interval", "rank", "leader"), differences, strict=True):
        assert what in text

    def swap_file(manifest, members):
        members[manifest["boards"][0]["entries"][0]["files"][0]["path"]] += b"\n"

    with pytest.raises(Refused, match="differs from its receipt"):
        verify(rewritten(archive, swap_file))
    archive.write_bytes(archive.read_bytes()[:1000])
    with pytest.raises(Refused, match="not a whole archive"):
        verify(archive)
