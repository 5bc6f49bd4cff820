"""A competition from registration, through a corrected label, to its second publication."""

import io
import re
import zipfile

import polars as pl
import pytest

from tests.browser.steps import decide, publish, register, set_up, submit
from tests.running import eventually

pytestmark = pytest.mark.once

QUESTION = "Who supervises you?"
HOSTILE = "R&D_50% <b>$x$</b> " + "W" * 60
PDF = {"signed.pdf": b"%PDF-1.4 signed"}
DOUBTED = "print_30_dim_0"  # a test attack that turns out to be bona fide


def accepting(contest, *attacks):
    """An entry that is right about every trial but these attacks."""
    files = {"dev.txt": "", "test.txt": ""}
    for row in contest.key.table.filter(pl.col("set") != "train").iter_rows(named=True):
        score = int(row["label"] == "bonafide" or row["id"] in attacks)
        files[f"{row['set']}.txt"] += f"{contest.aliases.get(row['id'], row['id'])} {score}\n"
    return {name: text.encode() for name, text in files.items()}


def send_eula(captain, link):
    captain.click(link).fill({"Signed PDF": PDF, "Signee": "The dean"})
    return captain.click("Send for approval").sees("signed by The dean is pending")


def ranks(person):
    return [(row[0][0], row[1][:5]) for row in person.rows()]


def test_from_registration_through_a_correction_to_publication(organiser, arrive, site, tmp_path):
    registration = {"Registration": "By approval", "Questions": QUESTION}
    contest = set_up(organiser, f"Life of {HOSTILE}", "pad", competition=registration)
    organiser.click("Add a dataset").fill({"Name": "Faces", "EULA": "For research alone."})
    organiser.fill({"EULA is accepted": "By one signed PDF for the team"}).look().click("Save")

    captain, colleague, rival = arrive("captain"), arrive("colleague"), arrive("rival")
    captain.go(contest.front + "team/").look()
    register(captain, contest, HOSTILE, {QUESTION: "The dean"})
    register(rival, contest, "Birch", {QUESTION: "Nobody"})
    captain.fill({"Invite by email": "colleague@example.org"}).click("Invite").look()
    colleague.go(captain.address_of("Their link")).look()
    colleague.click("Join the team").sees("captain@example.org", "colleague@example.org")

    send_eula(captain, "Read the EULA").look()
    decide(organiser, contest, "1 signed EULA to approve", "reject", "It lacks a date.")
    captain.click("Team").sees("rejected. It lacks a date.")
    send_eula(captain, "Send another")
    send_eula(rival, "Read the EULA")
    organiser.go(contest.overview).look().click("2 signed EULAs to approve")
    assert organiser.download("Download") == PDF["signed.pdf"]
    decide(organiser, contest, "2 signed EULAs to approve", "approve")
    organiser.go(contest.overview).click("2 teams to approve").sees("The dean", "Nobody").look()
    decide(organiser, contest, "2 teams to approve", "approve")
    colleague.click("Data").sees("accepted").look()
    colleague.click("How to submit").look().click("Submit").look()

    # The latest entry counts, until the team picks another.
    submit(colleague, contest, {"notes.txt": b"no scores"}).sees("refused").look()
    first = submit(colleague, contest, accepting(contest, DOUBTED), HOSTILE).page.url
    submit(captain, contest, contest.entry(0.1), HOSTILE).sees("Main counts")
    captain.sees("so that later uploads do not replace it").look()
    captain.go(first).no_longer_sees("Main counts").click("Pick this entry to count")
    captain.sees("Main counts", "Your pick").look().click("Describe the system")
    captain.fill({"Features": "Texture"}).look().click("Save").sees("Texture").look()
    submit(rival, contest, accepting(contest), "Depth")

    visitor = arrive().go(contest.front).look().click("Results").sees("blind").look()
    assert ranks(visitor) == [("–", "R&D_5"), ("–", "Birch")]
    publish(organiser, contest, {"Close the phase now": True})
    first_publication = organiser.page.url
    assert ranks(visitor.click("Results")) == [("1", "Birch"), ("2", "R&D_5")]

    doubted = pl.col("id") == DOUBTED
    corrected = contest.key.table.with_columns(
        label=pl.when(doubted).then(pl.lit("bonafide")).otherwise("label"),
        attack_type=pl.when(doubted).then(pl.lit("")).otherwise("attack_type"),
    )
    organiser.go(contest.overview).click("Correct")
    key = {"key.csv": corrected.write_csv().encode()}
    organiser.fill({"What is corrected": "One label", "Corrected key": key}).click("Check")
    organiser.sees("Trials relabelled: 1").look()
    with organiser.page.expect_response(contest.overview) as shown:
        organiser.click("Save")
    assert re.search(r"Re-scored \d of 3", shown.value.text())
    organiser.sees("from 2 to 1", "Birch (Depth) from 1 to 2", "Publish again to show")
    assert ranks(visitor.click("Results")) == [("1", "Birch"), ("2", "R&D_5")]

    publish(organiser, contest, {"Note": "One label was wrong."}, "Publish again")
    visitor.click("Results").sees("Publication 2", "One label was wrong.").look()
    assert ranks(visitor) == [("1", "R&D_5"), ("2", "Birch")]
    visitor.go(first_publication).sees("Corrected by publication 2")
    assert ranks(visitor) == [("1", "Birch"), ("2", "R&D_5")]

    organiser.go(contest.overview).look()
    paper = zipfile.ZipFile(io.BytesIO(organiser.download("tables and plots for the paper")))
    assert any(name.endswith(".tex") for name in paper.namelist())
    (tmp_path / "archive.zip").write_bytes(organiser.download("archive to verify"))
    assert "are confirmed" in site.run("verify", tmp_path / "archive.zip").stdout
    eventually(lambda: "publication 2" in "".join(p.read_text() for p in site.data.glob("mail/*")))
