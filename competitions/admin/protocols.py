from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from accounts.viewers import signed_in
from competitions.admin.base import OrganiserAdmin, lines, links
from competitions.clearance import accept_findings
from competitions.models import Finding, Protocol


class ProtocolForm(forms.ModelForm[Protocol]):
    public_columns = forms.MultipleChoiceField(
        label="Public breakdowns",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Key columns by which others may see rates, once the labels are not hidden.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        columns = self.instance.version.key.summary["columns"]
        self.fields["public_columns"].choices = [(name, name) for name in columns]  # type: ignore[attr-defined]


@admin.register(Protocol)
class ProtocolAdmin(OrganiserAdmin[Protocol]):
    can = ("change", "delete")
    form = ProtocolForm
    fields = ["competition", "name", "slug", "description", "public_columns", "history", "tools"]
    readonly_fields = ["competition", "slug", "history", "tools"]
    list_display = ["name", "cleared", "tools"]
    change_form_template = "admin/protocol.html"

    @admin.display(description="Versions")
    def history(self, obj: Protocol) -> str:
        return lines(f"{v.number}. {v.created_at:%d %b %Y} {v.note}" for v in obj.versions.all())

    def tools(self, obj: Protocol) -> str:
        names = {"Correct the key or settings": "correct_protocol"}
        if not obj.parent_id:
            names |= {"Add a sub-protocol": "add_view", "Key": "key", "Rename map": "rename_map"}
        return links(*((text, reverse(f"admin:{n}", args=[obj.pk])) for text, n in names.items()))


@admin.register(Finding)
class FindingAdmin(OrganiserAdmin[Finding]):
    competition_path = "protocol__competition"
    can = ()
    list_display = ["text", "protocol", "accepted"]
    list_filter = ["accepted"]
    actions = ["accept"]

    @admin.action(description="Accept the selected findings, and let the phase open")
    def accept(self, request: HttpRequest, queryset: QuerySet[Finding]) -> None:
        accept_findings(signed_in(request), queryset)
