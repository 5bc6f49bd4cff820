from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from competitions.admin.base import OrganiserAdmin, named_competition, organised, with_competition
from competitions.descriptions import DESCRIPTION, heading
from competitions.models import Board, Phase, Protocol
from competitions.protocols import set_protocols
from scoring.paper.results import full_heading


class PhaseForm(forms.ModelForm[Phase]):
    protocols = forms.ModelMultipleChoiceField(
        Protocol.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each gets a board. The phase cannot open without one.",
    )

    def clean(self) -> None:
        super().clean()
        competition = self.cleaned_data.get("competition")
        if competition and any(
            p.competition != competition for p in self.cleaned_data.get("protocols", ())
        ):
            self.add_error("protocols", "Choose protocols of this phase's own competition.")


@admin.register(Phase)
class PhaseAdmin(OrganiserAdmin[Phase]):
    form = PhaseForm
    fixed = ("competition", "slug")
    prepopulated_fields = {"slug": ["name"]}
    list_display = ["name", "state", "opens_at", "closes_at", "feedback"]
    fieldsets = [
        (
            None,
            {
                "fields": [
                    "competition",
                    "name",
                    "slug",
                    "protocols",
                    "takes",
                    "opens_at",
                    "closes_at",
                ]
            },
        ),
        ("Feedback", {"fields": ["feedback", "ladder_step"]}),
        ("Quota", {"fields": ["quota_total", "quota_count", "quota_days"]}),
        ("Boards", {"fields": ["ranked_systems", "overall", "listing_by_choice", "references"]}),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Phase | None = None) -> list[str]:
        has_entries = bool(obj and obj.submissions.exists())
        return super().get_readonly_fields(request, obj) + ["takes"] * has_entries

    def get_form(
        self, request: HttpRequest, obj: Phase | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        protocols = Protocol.objects.filter(competition__in=organised(request))
        if named := obj.competition if obj else named_competition(request):
            protocols = protocols.filter(competition=named)

        class Form(super().get_form(request, obj, change, **kwargs)):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                self.fields["protocols"].queryset = protocols.select_related("competition")
                if not named:
                    self.fields["protocols"].label_from_instance = with_competition
                self.fields["references"].empty_label = "None"
                self.fields["overall"].choices = [("", "None"), *Phase.Overall.choices]
                chosen = protocols.filter(boards__phase=obj) if obj else protocols
                self.initial["protocols"] = list(chosen) if named else []

        return Form

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        set_protocols(obj, form.cleaned_data["protocols"])


class BoardForm(forms.ModelForm[Board]):
    rank_by = forms.ChoiceField(label="Ranked by")
    columns = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    described = forms.MultipleChoiceField(
        label="Description columns",
        choices=[(name, heading(name)) for name in DESCRIPTION],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        board = self.instance
        # The board's own columns come first, which keeps their order.
        measures = dict.fromkeys([*board.shown, *board.offered.values()])
        for name in ("rank_by", "columns"):
            self.fields[name].choices = [(m.name, full_heading(m)) for m in measures]  # type: ignore[attr-defined]
        self.initial.update(rank_by=board.ranking.name, columns=[m.name for m in board.shown])

    def clean_columns(self) -> list[str]:
        chosen: list[str] = self.cleaned_data["columns"]
        groups = [measure.group for measure in self.instance.offered.values()]
        return sorted(
            chosen, key=lambda name: groups.index(self.instance.version.measures[name].group)
        )


@admin.register(Board)
class BoardAdmin(OrganiserAdmin[Board]):
    competition_path = "phase__competition"
    can = ("change",)
    form = BoardForm
    fields = ["rank_by", "columns", "described", "weight"]
    list_display = ["__str__", "weight"]
    list_select_related = ["phase", "protocol"]
