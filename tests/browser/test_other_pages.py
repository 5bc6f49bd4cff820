"""The pages that no competition's story passes."""

import base64
import hmac
import re
import time

import pytest

from tests.browser.people import PASSWORD
from tests.browser.steps import BUSY
from tests.running import eventually

pytestmark = pytest.mark.once


def one_time_code(secret):
    """As an authenticator app makes it (RFC 6238)."""
    digest = hmac.digest(base64.b32decode(secret), (int(time.time()) // 30).to_bytes(8), "sha1")
    at = digest[-1] & 15
    return f"{(int.from_bytes(digest[at : at + 4]) & 0x7FFFFFFF) % 10**6:06}"


def mailed_link(site, address, path):
    def find():
        mails = [file.read_text() for file in site.data.glob("mail/*")]
        return re.search(rf"http\S+{path}\S+", "".join(mail for mail in mails if address in mail))

    return eventually(find)[0]


def test_an_account_from_sign_up_to_deletion(arrive, site):
    person, address = arrive(), "leaver@example.org"
    person.go("/").click("Sign up").look().give_details("leaver").click("Sign Up")
    person.go(mailed_link(site, address, "/confirm-email/")).look().click("Confirm")
    person.click("Account").look().click("Email").sees("Verified").look()
    person.click("API tokens").fill({"Token name": "cluster"}).click("Make a token")
    person.look().fill({"Password": PASSWORD}).click("Confirm")
    person.sees("bp_").look().click("Revoke").sees("The token is revoked")

    person.click("Two-factor").look().click("Activate").look()
    secret = person.page.get_by_label("Authenticator secret").input_value()
    # A code that is about to lapse would be stale on arrival.
    eventually(lambda: time.time() % 30 < 27)
    person.fill({"Authenticator code": one_time_code(secret)}).click("Activate").look()
    recovery = person.page.get_by_label("Unused codes").input_value().split()[0]

    person.click("Sign out", "Sign in").look().click("Forgot your password?").look()
    person.fill({"Email": address}).click("Reset My Password")
    person.go(mailed_link(site, address, "/password/reset/key/"))
    person.fill({"New Password": PASSWORD * 2, "New Password (again)": PASSWORD * 2}).look()
    person.click("Change Password", "Sign in")
    person.fill({"Email": address, "Password": PASSWORD * 2}).click("Sign In").look()
    person.fill({"Code": recovery}).click("Sign In", "Account", "Delete your account").look()
    person.click("Delete my account").fill({"Password": PASSWORD * 2}).click("Confirm")
    person.sees("Your account is deleted").look()


def test_a_preset_with_folds_and_the_rest_of_the_admin(organiser):
    organiser.go("/admin/").look().click("Start from a preset").look().tick("IJCB 2017")
    organiser.fill({"Name": "OULU", "Give hidden trials random aliases": False})
    organiser.fill({"Opens at": "2020-01-01T12:00"}).click("Create").no_longer_sees(BUSY)
    overview = organiser.sees("Protocol I: A trial's name gives", "upcoming").look().page.url
    organiser.click("Correct").fill({"What is corrected": "The names", "Turn aliases on": True})
    organiser.click("Check").sees("Aliases are on").click("Save").no_longer_sees(BUSY)
    organiser.no_longer_sees("Protocol I: ").click("Accept these findings").sees("open, blind")
    bundle = organiser.download("Export with its keys")
    organiser.click("The board of Protocol IV").sees("No entries yet").look()
    for link in ("Protocol IV", "Evaluation", "columns and ranking", "Publish"):
        organiser.go(overview).click(link).look()

    organiser.go(overview).click("Add a sub-protocol")
    organiser.fill({"Name": "Prints", "Only": "{attack_type: [print]}"}).look().click("Save")
    organiser.sees("part of Protocol I").click("Announce")
    organiser.fill({"Title": "Welcome", "Text": "The lists are *out*."}).click("Save")
    organiser.click("Log entries").sees("Added the protocol Prints")
    organiser.go(overview).click("View on the site").sees("The lists are out.")

    organiser.go("/admin/").click("Import a bundle").fill({"Bundle": {"oulu.zip": bundle}})
    organiser.click("Import").sees("already exists").look()


def test_the_api_page_and_a_missing_page(arrive):
    visitor = arrive().go("/").click("API").sees("/api/v1/competitions/").look()
    visitor.go("/nowhere/").sees("Not found").look()
    assert "404" in visitor.faults.pop()
