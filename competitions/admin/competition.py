from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.viewers import signed_in
from competitions.admin.base import OrganiserAdmin, links, organised, overview_url
from competitions.models import Change, Competition, Page


class PageInline(admin.StackedInline[Page, Competition]):
    model = Page
    extra = 0
    prepopulated_fields = {"slug": ["title"]}

    def _permitted(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    has_view_permission = has_add_permission = _permitted
    has_change_permission = has_delete_permission = _permitted


@admin.register(Competition)
class CompetitionAdmin(OrganiserAdmin[Competition]):
    list_display = ["title", "overview", "is_public", "registration"]
    prepopulated_fields = {"slug": ["title"]}
    fixed = ("slug",)
    inlines = [PageInline]
    fieldsets = [
        (None, {"fields": ["title", "slug", "summary", "description", "is_public"]}),
        (
            "Teams",
            {
                "fields": [
                    "registration",
                    "questions",
                    "email_domains",
                    "max_team_size",
                    "descriptions_until",
                ]
            },
        ),
    ]

    def competition_of(self, obj: Competition) -> Competition:
        return obj

    def get_queryset(self, request: HttpRequest) -> QuerySet[Competition]:
        return organised(request)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return []

    def overview(self, obj: Competition) -> str:
        return links(("Overview", overview_url(obj)))

    def save_model(self, request: HttpRequest, obj: Competition, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            obj.organisers.add(signed_in(request))


@admin.register(Change)
class ChangeAdmin(OrganiserAdmin[Change]):
    can = ()
    list_display = ["at", "who", "text"]
    search_fields = ["who", "text"]
