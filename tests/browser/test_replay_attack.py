"""ICB 2013 from its preset, with a real system's scores sent from a terminal."""

import json
import re

import pytest

from tests.browser.people import PASSWORD
from tests.browser.steps import BUSY, Contest, decide, register

pytestmark = pytest.mark.once


def token_of(person):
    person.click("Account", "API tokens").fill({"Token name": "cluster"}).click("Make a token")
    if person.page.get_by_label("Password").count():
        person.fill({"Password": PASSWORD}).click("Confirm")
    return re.search(r"bp_[-\w]+", person.page.inner_text("main"))[0]


def test_real_scores_give_the_same_hter_on_the_board_and_offline(organiser, arrive, site, cases):
    case = cases / "replay-attack"
    paths = "".join(f"./{line.split(',')[0]}\n" for line in (case / "key.csv").open())
    organiser.go("/admin/").click("Start from a preset").tick("ICB 2013")
    organiser.fill({"Name": "ICB", "Files": {"paths.txt": paths.encode()}})
    organiser.fill({"Give hidden trials random aliases": False, "Genuine scores": "low"})
    organiser.fill({"Opens at": "2020-01-01T12:00"}).click("Create").no_longer_sees(BUSY)
    contest = Contest("pad", None, {}, organiser.page.url, "/competitions/icb/")
    organiser.click("Accept these findings", "Evaluation")
    organiser.fill({"Feedback": "Live: the board's columns at once"}).click("Save")
    team = register(arrive("rival"), contest, "Auxiliary")
    decide(organiser, contest, "1 team to approve", "approve")

    command = ("submit", site.url + contest.front, "--token", token_of(team))
    refused = site.run(*command, case / "quality-rbf-incomplete")
    assert (refused.returncode, "test.txt" in refused.stderr) == (1, True)
    assert re.search(r"Test HTER +8\.13%", site.run(*command, case / "auxiliary").stdout)

    visitor = arrive().go(contest.front).click("Results").sees("Features", "Fusion")
    assert visitor.rows()[0][8:11] == ["7.50", "8.75", "8.13"]  # 30 of 400, and 7 of 80
    offline = site.run("score", "--json", case / "protocol.yaml", case / "auxiliary")
    assert json.loads(offline.stdout)["metrics"]["test_hter"] == 0.08125
