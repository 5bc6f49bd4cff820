"""An organiser's rights end at their own competitions. Every admin page is built on this."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ActionForm
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from accounts.viewers import signed_in
from competitions.forms import MomentInput
from competitions.models import Competition


def organised(request: HttpRequest) -> models.QuerySet[Competition]:
    return Competition.objects.organised_by(request.user)


def named_competition(request: HttpRequest, parameter: str = "competition") -> Competition | None:
    """The competition from whose overview the organiser came."""
    pk = request.GET.get(parameter, "")
    return (
        organised(request).filter(pk=int(pk)).first() if pk.isdecimal() and len(pk) < 10 else None
    )


def own[M: models.Model](request: HttpRequest, model: type[M], pk: int) -> M:
    return get_object_or_404(admin.site.get_model_admin(model).get_queryset(request), pk=pk)


def task_page(
    request: HttpRequest,
    title: str,
    competition: Competition | None,
    template: str = "admin/task.html",
    **context: Any,
) -> HttpResponse:
    """A page outside the admin's own forms, whose transaction would last as long as an upload."""
    context |= admin.site.each_context(request) | {"title": title, "competition": competition}
    return render(request, template, context)


def overview_url(competition: Competition) -> str:
    return reverse("admin:overview", args=[competition.pk])


def with_competition(row: Any) -> str:
    return f"{row} ({row.competition})"


def links(*pairs: tuple[str, str]) -> SafeString:
    return format_html_join(" · ", '<a href="{1}">{0}</a>', pairs)


def lines(texts: Iterable[object]) -> SafeString:
    return format_html_join(SafeString("<br>"), "{}", ((text,) for text in texts))


class ReasonForm(ActionForm):
    reason = forms.CharField(required=False, max_length=300, label="Reason:")


class OrganiserAdmin[M: models.Model](admin.ModelAdmin[M]):
    competition_path = "competition"
    can: tuple[str, ...] = ("add", "change", "delete")
    fixed: tuple[str, ...] = ()  # fields that cannot change once the row exists
    list_select_related: ClassVar[list[str]] = []  # beside the columns' own rows
    show_facets = admin.ShowFacets.NEVER
    formfield_overrides = {
        models.DateTimeField: {"form_class": forms.DateTimeField, "widget": MomentInput}
    }

    @property
    def filter_name(self) -> str:
        return f"{self.competition_path}__id__exact"

    def competition_of(self, obj: M) -> Competition:
        find: Callable[[M], Competition] = attrgetter(self.competition_path.replace("__", "."))
        return find(obj)

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[M]:
        rows = super().get_queryset(request)
        return rows.filter(**{f"{self.competition_path}__in": organised(request)})

    def get_list_display(self, request: HttpRequest) -> Any:
        """A list that spans competitions says which each row is in."""
        if self.model is Competition or self.filter_name in request.GET:
            return self.list_display
        return [*self.list_display, "in_competition"]

    def get_list_select_related(self, request: HttpRequest) -> Any:
        shown = [f.name for f in self.opts.fields if f.is_relation and f.name in self.list_display]
        related = [*shown, *self.list_select_related]
        return related if self.model is Competition else [*related, self.competition_path]

    @admin.display(description="Competition")
    def in_competition(self, obj: M) -> Competition:
        return self.competition_of(obj)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [(self.competition_path, OwnFilter), *self.list_filter]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup == self.filter_name or super().lookup_allowed(lookup, value, request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        competition = named_competition(request, self.filter_name)
        return super().changelist_view(request, {"competition": competition})

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = context["original"]
        context["competition"] = self.competition_of(row) if row else named_competition(request)
        context |= {"show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: M | None = None) -> list[str]:
        return [*self.readonly_fields, *(self.fixed if obj else ())]

    def get_prepopulated_fields(self, request: HttpRequest, obj: M | None = None) -> Any:
        return {} if obj else self.prepopulated_fields

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)
        field = super().formfield_for_foreignkey(db_field, request, queryset=choices, **kwargs)
        if field and db_field.related_model is not Competition:
            field.queryset = choices.select_related("competition")
            if competition := named_competition(request):
                field.queryset = choices.filter(competition=competition)
                return field
            field.label_from_instance = with_competition  # type: ignore[method-assign,assignment]
        return field

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff and "add" in self.can

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return request.user.is_staff and "change" in self.can

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return request.user.is_staff and "delete" in self.can

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What belongs to a row goes with it. What teams have made protects it."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    def save_model(self, request: HttpRequest, obj: M, form: Any, change: bool) -> None:
        # Workers write to other fields of these rows meanwhile.
        changed = [f.name for f in obj._meta.concrete_fields if f.name in form.changed_data]
        with self.competition_of(obj).changing():
            obj.save(update_fields=changed if change else None)

    def response_post_save_add(self, request: HttpRequest, obj: M) -> Any:
        return redirect(overview_url(self.competition_of(obj)))

    response_post_save_change = response_post_save_add

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        self._record(request, obj, "Added")
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        fields = [name for part in message for name in part.get("changed", {}).get("fields", ())]
        self._record(request, obj, f"Changed {', '.join(fields).lower() or 'nothing'} of")
        return super().log_change(request, obj, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for obj in queryset if self.model is not Competition else ():
            self._record(request, obj, "Deleted")
        return super().log_deletions(request, queryset)

    def _record(self, request: HttpRequest, obj: M, verb: str) -> None:
        text = f"{verb} the {obj._meta.verbose_name} {obj}."
        self.competition_of(obj).record(signed_in(request), text)


class OwnFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> Any:
        return list(organised(request).values_list("pk", "title"))

    def has_output(self) -> bool:
        return True  # or else the filter in a link from the overview would be ignored
