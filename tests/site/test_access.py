"""Every address, tried as each kind of viewer. An address that is not in the table fails."""

import re

import pytest
from allauth.mfa.models import Authenticator
from django.contrib import admin
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from accounts.models import issue_token
from competitions.models import Competition
from jobs.storage import store
from leaderboard.analyses import start_analysis
from submissions.models import Allowance
from teams.membership import invite
from tests.site.world import World, browser_of, content, pad_table, person, work

VISITOR, MEMBER, RIVAL, ORGANISER, OUTSIDER = "visitor", "member", "rival", "organiser", "outsider"
ALL = {VISITOR, MEMBER, RIVAL, ORGANISER, OUTSIDER}
SIGNED_IN = ALL - {VISITOR}
TEAMS = {MEMBER, RIVAL}
ENTRANTS = TEAMS | {ORGANISER}
OWNERS = {MEMBER, ORGANISER}
STAFF = {ORGANISER, OUTSIDER}

# Who is let in, by the address's name. The rows that they name are the member's.
TABLE = {
    frozenset(
        ALL
    ): """home healthz competition page data eula protocol results phase board board_csv
        entry entry_chart compare compare_chart board_analysis publication published_board
        published_csv simulator api:docs api:schema api:competitions api:competition api:board
        api:entry api:board_analysis api:publications api:published_board""",
    frozenset(SIGNED_IN): """team change_members submit submissions invitation account tokens
        delete_account""",
    frozenset(TEAMS): """api:team api:invitations api:acceptance api:signed_eulas api:submissions
        api:systems api:quota""",
    frozenset(ENTRANTS): "dataset_file trial_list example_entry",
    frozenset(OWNERS): "submission submitted_file api:submission",
    frozenset({MEMBER}): "system revoke_token api:system api:choices",
    frozenset({OUTSIDER}): "api:join",
    frozenset({ORGANISER}): """analysis analysis_chart fused_scores api:analysis admin:overview
        admin:export_bundle admin:new_protocol admin:correct_protocol admin:add_view admin:key
        admin:rename_map admin:add_file admin:signed_eula admin:upload admin:publish admin:retire
        admin:draft_paper admin:paper admin:archive""",
    frozenset(STAFF): "admin:index admin:jsi18n admin:from_preset admin:from_bundle",
    frozenset(): "setup",
}
LET_IN = {name: who for who, names in TABLE.items() for name in names.split()}
POSTED = {
    "change_members": {},
    "revoke_token": {},
    "api:invitations": {"email": "new@example.org"},
    "api:acceptance": {"version": 1},
    "api:signed_eulas": {},
    "api:choices": {"choice": "withdraw"},
    "api:join": {},
}
# Django's and allauth's own, which show nothing of a competition.
LIBRARIES = r"accounts/|admin/(login|logout|password_change|autocomplete|r/|\^|\(\?P<url>)"


def addresses(patterns=None, route="", namespace=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            inner = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from addresses(pattern.url_patterns, route + str(pattern.pattern), inner)
        else:
            yield route + str(pattern.pattern), namespace + (pattern.name or "")


def model_page(name):
    return re.fullmatch(r"admin:(\w+?_\w+?_(changelist|add|change|delete|history))?", name)


def test_every_address_is_in_the_table():
    ours = {n for route, n in addresses() if not re.match(LIBRARIES, route) and not model_page(n)}
    assert ours == set(LET_IN)


@pytest.fixture
def scene(db):
    world, other = World("zebra", feedback="live"), World("other", {"main": pad_table("x")})
    member, rival = world.team("Zebras"), world.team("Rivals")
    noisy = [
        world.enter(m, files=world.files((n, 3), (n, 3))) for m, n in ((member, 9), (rival, 30))
    ]
    world.publish()
    entry = world.enter(member, phase=world.add_phase("open", feedback="live"))
    analysis = start_analysis(world.board, "fusion", [e.pk for e in noisy], {"method": "mean"})
    work()
    analysis.refresh_from_db()
    stored = store("datasets", ContentFile(b"video", "zebra.zip"))
    file = world.dataset.files.create(phase=world.phase, **stored)
    signed = member.team.signed_eulas.create(eula=world.dataset.eula, file=stored, signee="Dean")
    Allowance.objects.create(phase=world.phase, team=member.team)
    world.competition.announcements.create(title="Zebra news", text="x")
    world.competition.pages.create(title="Zebra rules", slug="rules", text="x")
    world.protocol().findings.create(code="x", text="Zebra finding", accepted=True)
    member.team.downloads.create(email="zebra@example.org", what="zebra.zip")
    issue_token(member.user, "mine")
    rows = {
        "entry|api:entry": noisy[0],
        "submi|api:submission|api:choices": entry,
        "eula|api:accept|api:signed|admin:add_file": world.dataset,
        "dataset_file": file,
        "system|api:system": entry.system,
        "analysis|fused|api:analysis": analysis,
        "revoke_token": member.user.tokens.get(),
        "admin:(overview|export|new_)": world.competition,
        "admin:(correct|add_view|key|rename)": world.protocol(),
        "admin:signed_eula": signed,
        "admin:": world.phase,
    }
    values = {
        "slug": "zebra",
        "phase": "final",
        "protocol": "main",
        "set_name": "test",
        "page": "rules",
    }
    values |= {
        "number": 1,
        "code": invite(member.user, world.competition, other.organiser.email).code,
    }

    def url(route, name):
        wanted = re.findall(r"<\w+:(\w+)>", route)
        own = {"pk": next((row.pk for start, row in rows.items() if re.match(start, name)), None)}
        own |= {"number": 0} if name == "submitted_file" else {}
        own["chart"] = "fusion-det" if name == "analysis_chart" else "dev-det"
        found = reverse(name, kwargs={key: (values | own)[key] for key in wanted})
        return found + f"?entry={noisy[0].pk}" * name.startswith("compare")

    clients = {VISITOR: Client(), MEMBER: member.browser, RIVAL: rival.browser}
    return world, url, clients | {ORGANISER: world.admin, OUTSIDER: other.admin}


def is_let_in(client, name, url):
    with transaction.atomic():
        if name == "api:system":
            response = client.patch(url, {}, "application/json")
        else:
            response = client.post(url, POSTED[name]) if name in POSTED else client.get(url)
        transaction.set_rollback(True)
    assert response.status_code < 500 and response.status_code != 405, url
    sent_away = "login" in response.get("Location", "")
    return not sent_away and response.status_code not in (401, 403, 404)


def test_each_viewer_is_let_in_where_the_table_says(scene):
    _, url, clients = scene
    found = {
        name: {who for who, client in clients.items() if is_let_in(client, name, url(route, name))}
        for route, name in addresses()
        if name in LET_IN and name != "healthz"
    }
    assert {name: who for name, who in found.items() if who != LET_IN[name]} == {}


def test_a_draft_is_its_organisers_alone(scene):
    _, url, clients = scene
    Competition.objects.update(is_public=False, revision="0" * 32)
    for route, name in addresses():
        if "<slug:slug>" in route:
            for who in (VISITOR, RIVAL, OUTSIDER):
                assert not is_let_in(clients[who], name, url(route, name)), (who, name)
    assert (
        b"ZEBRA"
        not in clients[OUTSIDER].get("/").content + Client().get("/api/v1/competitions/").content
    )


def test_the_admin_shows_an_organiser_nothing_of_another_competition(scene):
    world, _, clients = scene
    request = type("Request", (), {"user": world.organiser})
    for model, model_admin in admin.site._registry.items():
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        if model._meta.app_label in ("accounts", "jobs", "mfa", "socialaccount"):
            assert {clients[who].get(base).status_code for who in ALL} <= {302, 403}, base
            continue
        pk = model_admin.get_queryset(request).first().pk
        assert clients[ORGANISER].get(f"{base}{pk}/change/").status_code == 200
        for page in ("", "add/", f"{pk}/change/", f"{pk}/delete/", f"{pk}/history/"):
            assert clients[ORGANISER].get(base + page).status_code in (200, 403)
            for who in (VISITOR, MEMBER, RIVAL):
                assert clients[who].get(base + page).status_code in (302, 403)
            response = clients[OUTSIDER].get(base + page)
            assert b"zebra" not in content(response).lower(), base + page
            assert page in ("", "add/") or response.status_code in (302, 403), base + page


def test_the_operator_removes_a_lost_second_factor_but_never_sees_its_secret(db):
    factor = Authenticator.objects.create(
        user=person("loser"), type="totp", data={"secret": "S3CR3T"}
    )
    operator = browser_of(person("operator", is_staff=True, is_superuser=True))
    url = f"/admin/mfa/authenticator/{factor.pk}/"
    page = content(operator.get(f"{url}change/"))
    assert b"loser@example.org" in page and b"S3CR3T" not in page
    assert operator.get("/admin/mfa/authenticator/add/").status_code == 403
    organiser = browser_of(person("organiser", is_staff=True))
    assert organiser.post(f"{url}delete/", {"post": "yes"}).status_code == 403
    operator.post(f"{url}delete/", {"post": "yes"})
    assert not Authenticator.objects.exists()
