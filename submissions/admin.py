from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.refusals import shown_on
from accounts.viewers import signed_in
from competitions.admin.base import OrganiserAdmin, ReasonForm, lines, links, own, task_page
from competitions.descriptions import DESCRIPTION, LINKS
from competitions.models import Phase
from submissions.choices import judge
from submissions.forms import SubmitForm
from submissions.models import Allowance, Submission, System
from submissions.submitting import submit
from teams.admin import reason_given


@admin.register(Submission)
class SubmissionAdmin(OrganiserAdmin[Submission]):
    competition_path = "phase__competition"
    can = ()
    list_display = ["id", "received_at", "team", "system", "phase", "state", "marks", "results"]
    fields = [
        "received_at",
        "phase",
        "team",
        "system",
        "uploaded_by",
        "state",
        "marks",
        "faults",
        "results",
    ]
    list_filter = ["state", "verified", "check_only"]
    search_fields = ["team__name", "system__name"]
    action_form = ReasonForm
    actions = ["verify", "unverify", "disqualify", "reinstate"]

    def marks(self, obj: Submission) -> str:
        return ", ".join(obj.marks)

    @admin.display(description="Problems")
    def faults(self, obj: Submission) -> str:
        return lines(obj.problems)

    def results(self, obj: Submission) -> str:
        return links(("Results and files", obj.get_absolute_url()))

    def _judge(self, request: HttpRequest, queryset: QuerySet[Submission], **verdict: Any) -> None:
        for submission in queryset:
            judge(signed_in(request), submission, **verdict)
        self.message_user(request, f"{len(queryset)} changed.")

    @admin.action(description="Mark the selected submissions as verified")
    def verify(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._judge(request, queryset, verified=True)

    @admin.action(description="Mark the selected submissions as not verified")
    def unverify(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._judge(request, queryset, verified=False)

    @admin.action(description="Disqualify the selected submissions, with a reason")
    def disqualify(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        if reason := reason_given(request):
            self._judge(request, queryset, disqualified=reason)

    @admin.action(description="Reinstate the selected submissions")
    def reinstate(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._judge(request, queryset.exclude(disqualified=""), disqualified="")


@admin.register(System)
class SystemAdmin(OrganiserAdmin[System]):
    can = ("change",)
    fields = ["team", "kind", "name", *DESCRIPTION, *LINKS]
    readonly_fields = ["team", "kind", "name"]
    list_display = ["name", "team", "kind", "features"]
    search_fields = ["name", "team__name"]


class AllowanceForm(forms.ModelForm[Allowance]):
    def clean(self) -> None:
        super().clean()
        phase, team = self.cleaned_data.get("phase"), self.cleaned_data.get("team")
        if phase and team and phase.competition != team.competition:
            raise forms.ValidationError("The team and the phase are of different competitions.")


@admin.register(Allowance)
class AllowanceAdmin(OrganiserAdmin[Allowance]):
    competition_path = "phase__competition"
    form = AllowanceForm
    fixed = ("phase", "team")
    list_display = ["team", "phase", "closes_at", "extra"]


def upload(request: HttpRequest, pk: int) -> HttpResponse:
    phase = own(request, Phase, pk)
    form = SubmitForm(request.POST or None, request.FILES or None, phase=phase)
    form.fields["team"] = forms.ModelChoiceField(
        phase.competition.teams.all(),
        label="For",
        required=False,
        empty_label="A baseline (marked, unranked)",
        help_text="An entry for a team uses its quota, and is marked as late after the deadline.",
    )
    form.order_fields(["team"])
    if form.is_valid():
        given = form.cleaned_data
        whose, files = given.pop("team") or System.Kind.BASELINE, given.pop("file")
        with shown_on(form):
            submission = submit(signed_in(request), phase, files, on_behalf_of=whose, **given)
            phase.competition.record(signed_in(request), f"Uploaded {submission} for {whose}.")
            return redirect(submission)
    return task_page(
        request, f"Upload to {phase}", phase.competition, forms=[form], button="Upload"
    )
