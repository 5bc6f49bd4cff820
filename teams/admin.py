from typing import Any

from django.contrib import admin, messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse

from accounts.viewers import signed_in
from competitions.admin.base import OrganiserAdmin, ReasonForm, lines, links, own
from competitions.models import Announcement
from jobs.downloads import attachment, send_stored
from scoring.paper.spreadsheets import csv_text
from teams.announcing import announce
from teams.eulas import decide_eula
from teams.membership import decide
from teams.models import Acceptance, Decision, Download, Membership, SignedEula, Team


def reason_given(request: HttpRequest) -> str:
    reason = request.POST.get("reason", "").strip()
    if not reason:
        messages.error(request, "Give a reason beside the action. The team will be told it.")
    return reason


class DecisionAdmin(OrganiserAdmin[Any]):
    action_form = ReasonForm
    actions = ["approve", "reject"]
    list_filter = ["status"]
    decide: Any

    @admin.action(description="Approve the selected %(verbose_name_plural)s")
    def approve(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._decide_all(request, queryset, Decision.APPROVED, "")

    @admin.action(description="Reject the selected %(verbose_name_plural)s, with a reason")
    def reject(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        if reason := reason_given(request):
            self._decide_all(request, queryset, Decision.REJECTED, reason)

    def _decide_all(
        self, request: HttpRequest, rows: QuerySet[Any], status: str, reason: str
    ) -> None:
        changing = list(rows.exclude(status=status))
        for row in changing:
            self.decide(signed_in(request), row, status, reason)
        self.message_user(request, f"{len(changing)} {status}.")


@admin.register(Team)
class TeamAdmin(DecisionAdmin):
    can = ("delete",)
    decide = staticmethod(decide)
    list_display = ["name", "status", "affiliations", "people", "answered"]
    fields = [
        "competition",
        "name",
        "pseudonym",
        "affiliations",
        "people",
        "answered",
        "status",
        "reason",
    ]
    search_fields = ["name", "pseudonym", "affiliations"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        current = Membership.objects.filter(left_at=None).select_related("user")
        members = Prefetch("memberships", current.prefetch_related("user__emailaddress_set"))
        return super().get_queryset(request).prefetch_related(members)

    @admin.display(description="Members")
    def people(self, obj: Team) -> str:
        return lines(f"{member}{_caveat(member)}" for member in obj.memberships.all())

    @admin.display(description="Answers")
    def answered(self, obj: Team) -> str:
        return lines(f"{question} {answer}" for question, answer in obj.answers.items())


def _caveat(member: Membership) -> str:
    addresses = member.user.emailaddress_set.all() if member.user else []  # type: ignore[attr-defined]
    return "" if any(a.verified and a.primary for a in addresses) else " (address not verified)"


@admin.register(SignedEula)
class SignedEulaAdmin(DecisionAdmin):
    competition_path = "team__competition"
    can = ()
    decide = staticmethod(decide_eula)
    list_display = ["team", "status", "eula", "signee", "covers", "pdf"]
    fields = ["team", "status", "eula", "signee", "covers", "pdf", "reason", "created_at"]
    list_select_related = ["eula__dataset"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[SignedEula]:
        return super().get_queryset(request).prefetch_related("members__user")

    def covers(self, obj: SignedEula) -> str:
        return lines(obj.members.all())

    @admin.display(description="PDF")
    def pdf(self, obj: SignedEula) -> str:
        return links(("Download", reverse("admin:signed_eula", args=[obj.pk])))


def signed_eula(request: HttpRequest, pk: int) -> HttpResponseBase:
    return send_stored(
        request, own(request, SignedEula, pk).file | {"name": f"signed-eula-{pk}.pdf"}
    )


class RecordAdmin(OrganiserAdmin[Any]):
    competition_path = "team__competition"
    can = ()
    actions = ["export"]
    search_fields = ["name", "email", "team__name"]
    exported: dict[str, str]

    @admin.action(description="Export the selected %(verbose_name_plural)s as CSV")
    def export(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
        columns = {"Time": "at", "Name": "name", "Email": "email", **self.exported}
        rows = queryset.values_list("team__pseudonym", "team__name", *columns.values())
        table = [["Team", *columns], *([alias or name, *rest] for alias, name, *rest in rows)]
        headers = attachment(f"{self.opts.model_name}s.csv", "text/csv; charset=utf-8")
        return HttpResponse(csv_text(table).encode("utf-8-sig"), headers=headers)


@admin.register(Acceptance)
class AcceptanceAdmin(RecordAdmin):
    list_display = fields = ("at", "name", "email", "team", "eula")
    list_select_related = ["eula__dataset"]
    exported = {
        "Dataset": "eula__dataset__name",
        "EULA version": "eula__number",
        "Signed by": "signed__signee",
        "EULA text": "eula__text",
    }


@admin.register(Download)
class DownloadAdmin(RecordAdmin):
    list_display = fields = ("at", "name", "email", "team", "what")
    exported = {"What": "what"}


@admin.register(Announcement)
class AnnouncementAdmin(OrganiserAdmin[Announcement]):
    fixed = ("competition",)
    list_display = ["title", "created_at"]

    def save_model(self, request: HttpRequest, obj: Announcement, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            announce(obj)
