"""The organiser's pages that span all the apps: the overview, publishing and exports."""

import io
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.text import capfirst

from accounts.refusals import shown_on
from accounts.viewers import signed_in
from competitions.admin.base import overview_url, own, task_page
from competitions.clearance import accept_findings
from competitions.models import Announcement, Board, Change, Competition, Finding, Phase
from competitions.presets import start_benchmark
from jobs.downloads import send_written
from jobs.models import Job
from jobs.queue import retry
from jobs.storage import scratch_file
from leaderboard.archive import write_archive
from leaderboard.paper import paper_files
from leaderboard.publishing import publish, retire_test_sets, takes_uploads
from submissions.models import Allowance, Submission, System
from submissions.visibility import Audience
from teams.models import Acceptance, Decision, Download, SignedEula, Team
from teams.organisers import add_organiser, remove_organiser

RECORDS = (
    Team,
    Submission,
    System,
    Allowance,
    SignedEula,
    Acceptance,
    Download,
    Announcement,
    Change,
)
RETIRE = (
    "This opens the curves, breakdowns, folds and analyses to everyone. Teams can work the labels "
    "out from those, and nothing undoes it."
)


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    competition = own(request, Competition, pk)
    jobs = Job.objects.filter(payload__competition=competition.pk)
    findings = Finding.objects.filter(protocol__competition=competition, accepted=False)
    if request.method == "POST":
        user, posted = signed_in(request), request.POST
        with shown_on(request):
            if "retry" in posted:
                messages.success(request, f"{retry(jobs)} queued again.")
            if "accept" in posted:
                shown = [
                    finding.pk
                    for finding in findings
                    if str(finding.pk) in posted.getlist("finding")
                ]
                accept_findings(user, findings.filter(pk__in=shown))
            if "organiser" in posted:
                add_organiser(user, competition, posted["organiser"].strip())
                messages.success(request, "The co-organiser is added.")
            for other in competition.organisers.all():
                if posted.get("remove") == str(other.pk):
                    remove_organiser(user, competition, other)
            for phase in competition.phases.all():
                if posted.get("benchmark") == phase.slug:
                    messages.success(request, f"{start_benchmark(user, phase)} is open.")
        return redirect(overview_url(competition) if competition.is_organised_by(user) else "home")
    signed = SignedEula.objects.filter(team__competition=competition, status=Decision.PENDING)
    phases = [
        (phase, list(map(_progress, phase.all_boards()))) for phase in competition.phases.all()
    ]
    return task_page(
        request,
        competition.title,
        competition,
        "admin/overview.html",
        waiting_teams=competition.teams.filter(status=Decision.PENDING).count(),
        waiting_eulas=signed.count(),
        failed=jobs.filter(state=Job.State.FAILED),
        busy=jobs.exclude(state=Job.State.FAILED).count()
        or sum(bool(board["rescoring"]) for _, boards in phases for board in boards),
        findings=findings.select_related("protocol"),
        protocols=competition.protocols.select_related("parent", "test_set"),
        phases=phases,
        unretired={
            phase.pk
            for phase, boards in phases
            if "test" in phase.sets
            and not all(line["board"].protocol.test_set.retired_at for line in boards)
        },
        has_benchmark=any(phase.references_id for phase, _ in phases),
        records=[_records(model, competition) for model in RECORDS],
    )


def _records(model: Any, competition: Competition) -> tuple[str, str]:
    """The name and the address of a list of this competition's rows."""
    rows: Any = admin.site.get_model_admin(model)
    url = reverse(f"admin:{rows.opts.app_label}_{rows.opts.model_name}_changelist")
    return capfirst(rows.opts.verbose_name_plural), f"{url}?{rows.filter_name}={competition.pk}"


def _progress(board: Board) -> dict[str, Any]:
    newest, rescoring = board.protocol.version, None
    if board.version != newest:
        done = newest.results.filter(submission__phase=board.phase).count()
        rescoring = {"done": done, "total": done + board.phase.submissions.lacking(newest).count()}
    unpublished = board.phase.published_at and board.published_version_id != board.version_id
    return {"board": board, "rescoring": rescoring, "unpublished": unpublished}


class PublishForm(forms.Form):
    note = forms.CharField(
        required=False,
        max_length=300,
        help_text="Shown with the publication: what was corrected, say.",
    )
    close = forms.BooleanField(
        required=False,
        label="Close the phase now",
        help_text="It is still open. Only a closed phase can be published.",
    )
    retire = forms.BooleanField(required=False, label="Retire the test set", help_text=RETIRE)


def publish_page(request: HttpRequest, pk: int) -> HttpResponse:
    phase = own(request, Phase, pk)
    form = PublishForm(request.POST or None)
    if phase.takes == Phase.Takes.DEV:
        del form.fields["retire"]
    if form.is_valid():
        with shown_on(form):
            return redirect(publish(signed_in(request), phase, **form.cleaned_data))
    if not takes_uploads(phase):  # an attempt may have closed it just now
        del form.fields["close"]
    text = "This freezes the boards at a permanent address, shows them to all, and mails the teams."
    return task_page(
        request, f"Publish {phase}", phase.competition, forms=[form], text=text, button="Publish"
    )


def retire_page(request: HttpRequest, pk: int) -> HttpResponse:
    phase = own(request, Phase, pk)
    if request.method == "POST":
        with shown_on(request):
            retire_test_sets(signed_in(request), phase)
            messages.success(request, "The test set is retired.")
        return redirect(overview_url(phase.competition))
    return task_page(
        request, f"Retire the test set of {phase}", phase.competition, text=RETIRE, button="Retire"
    )


def paper(request: HttpRequest, pk: int, number: int | None = None) -> HttpResponseBase:
    """Of a publication, or a draft from the boards as they stand."""
    phase = own(request, Phase, pk)
    publication = None if number is None else get_object_or_404(phase.publications, number=number)
    content = paper_files(Audience(request.user, phase.competition), phase, publication)
    name = f"{phase.competition.slug}-{phase.slug}-paper-{number or 'draft'}.zip"
    return send_written(io.BytesIO(content), name)


def archive(request: HttpRequest, pk: int, number: int) -> HttpResponseBase:
    phase, out = own(request, Phase, pk), scratch_file()
    publication = get_object_or_404(phase.publications, number=number)
    write_archive(Audience(request.user, phase.competition), publication, out)
    phase.competition.record(signed_in(request), f"Exported {publication} with its keys.")
    return send_written(out, f"{phase.competition.slug}-{phase.slug}-publication-{number}.zip")
