from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.files.storage import default_storage
from django.core.validators import RegexValidator, URLValidator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.urls import reverse

from accounts.viewers import signed_in
from competitions.admin.base import OrganiserAdmin, links, overview_url, own, task_page
from competitions.models import Dataset, DatasetFile, Phase
from jobs.storage import store


class DatasetForm(forms.ModelForm[Dataset]):
    eula_text = forms.CharField(
        label="EULA",
        widget=forms.Textarea({"class": "vLargeTextField"}),
        help_text="In Markdown. Changing it makes a new version, which teams must accept before "
        "they download again.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["eula_text"] = self.instance.eula.text


@admin.register(Dataset)
class DatasetAdmin(OrganiserAdmin[Dataset]):
    form = DatasetForm
    fields = ["competition", "name", "description", "acceptance", "eula_text"]
    fixed = ("competition",)
    list_display = ["name", "acceptance", "files"]

    def files(self, obj: Dataset) -> str:
        return links(("Add a file or link", reverse("admin:add_file", args=[obj.pk])))

    def save_model(self, request: HttpRequest, obj: Dataset, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        obj.set_eula(form.cleaned_data["eula_text"])


@admin.register(DatasetFile)
class DatasetFileAdmin(OrganiserAdmin[DatasetFile]):
    competition_path = "dataset__competition"
    can = ("delete",)
    list_display = ["name", "dataset", "phase", "file_size"]
    fields = ["dataset", "name", "phase", "url", "file_size", "sha256"]

    @admin.display(description="Size", ordering="size")
    def file_size(self, obj: DatasetFile) -> str | None:
        return filesizeformat(obj.size) if obj.size else None

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for path in filter(None, (file.path for file in queryset)):
            transaction.on_commit(partial(default_storage.delete, path))
        return super().log_deletions(request, queryset)


class FileForm(forms.Form):
    phase = forms.ModelChoiceField(
        Phase.objects.none(), label="Released with", help_text="Teams get it when this phase opens."
    )
    file = forms.FileField(required=False)
    url = forms.URLField(
        label="Or a link",
        required=False,
        max_length=1000,
        validators=[URLValidator(["http", "https"])],
        help_text="Only teams that may download it are shown the link.",
    )
    name = forms.CharField(label="The link's name", required=False, max_length=255)
    sha256 = forms.CharField(
        label="The link's SHA-256",
        required=False,
        validators=[RegexValidator(r"^[0-9a-fA-F]{64}$")],
    )

    def clean(self) -> None:
        given = self.cleaned_data
        if not self.errors and bool(given["file"]) == bool(given["url"] and given["name"]):
            raise forms.ValidationError("Give either a file, or a link and its name.")


def add_file(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = own(request, Dataset, pk)
    competition = dataset.competition
    form = FileForm(request.POST or None, request.FILES or None)
    form.fields["phase"].queryset = phases = competition.phases.all()  # type: ignore[attr-defined]
    if not phases:
        messages.warning(request, "Add a phase first: each file is released with one.")
        return redirect(overview_url(competition))
    if len(phases) == 1:  # among several, a default could release test data early
        form.initial["phase"] = phases[0]
    if form.is_valid():
        values = form.cleaned_data
        if upload := values.pop("file"):
            values |= {"url": "", **store("datasets", upload)}
        with competition.changing():
            file = dataset.files.create(**values)
            competition.record(signed_in(request), f"Added {file} to {dataset}.")
        return redirect(overview_url(competition))
    return task_page(request, f"Add a file or link to {dataset}", competition, forms=[form])
