from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.models import User


@admin.register(User)
class UserAdmin(admin.ModelAdmin[User]):
    """For the operator, who appoints organisers here. People make and delete their own accounts."""

    list_display = ["email", "name", "is_staff", "is_active", "joined_at"]
    list_filter = ["is_staff", "is_active"]
    search_fields = ["email", "name"]
    fields = ["email", "name", "is_staff", "is_active", "is_superuser", "joined_at"]
    readonly_fields = ["email", "is_superuser", "joined_at"]
    actions = ["verify"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False

    @admin.action(description="Mark the selected people's addresses as verified")
    def verify(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        count = EmailAddress.objects.filter(user__in=queryset, primary=True).update(verified=True)
        self.message_user(request, f"{count} verified.")


class SignInAdmin(admin.ModelAdmin[Any]):
    """The operator can remove a lost way of signing in, but neither read its secret nor add one."""

    search_fields = ["user__email"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def tidy_admin() -> None:
    """Drop what the libraries register and nobody needs: providers come from the environment."""
    admin.site.unregister(
        [Group, EmailAddress, SocialApp, SocialToken, Authenticator, SocialAccount]
    )
    for model, shown in (
        (Authenticator, ("user", "type", "created_at", "last_used_at")),
        (SocialAccount, ("user", "provider", "date_joined", "last_login")),
    ):
        admin.site.register(model, SignInAdmin, list_display=shown, fields=shown)
