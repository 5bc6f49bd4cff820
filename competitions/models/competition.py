import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from django.core.validators import MinValueValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.viewers import Viewer


class CompetitionQuerySet(models.QuerySet["Competition"]):
    def organised_by(self, viewer: Viewer) -> Self:
        if not isinstance(viewer, User) or not viewer.is_staff:
            return self.none()
        return self if viewer.is_superuser else self.filter(organisers=viewer)

    def visible_to(self, viewer: Viewer) -> Self:
        if not viewer.is_staff:
            return self.filter(is_public=True)
        return self.filter(models.Q(is_public=True) | models.Q(pk__in=self.organised_by(viewer)))


class Competition(models.Model):
    class Registration(models.TextChoices):
        APPROVAL = "approval", "By approval"
        OPEN = "open", "Open"
        CLOSED = "closed", "Closed"

    title = models.CharField(max_length=200)
    slug = models.SlugField(
        unique=True,
        help_text="Part of its address. It cannot change later.",
        error_messages={"unique": "A competition with this slug already exists. Choose another."},
    )
    summary = models.CharField(max_length=300, blank=True, help_text="Shown on the home page.")
    description = models.TextField(blank=True, help_text="Its front page, in Markdown.")
    is_public = models.BooleanField(
        "public", default=True, help_text="Turn this off to keep a draft to its organisers."
    )
    organisers = models.ManyToManyField(User, related_name="organised", blank=True)
    # They have seen the keys, so they may never enter.
    former_organisers = models.ManyToManyField(User, related_name="+", editable=False)
    registration = models.CharField(
        max_length=10, choices=Registration, default=Registration.APPROVAL
    )
    questions = models.TextField(blank=True, help_text="Asked of each new team. One on each line.")
    email_domains = models.TextField(
        blank=True,
        help_text="If given, members need a verified address in one of these, such as ac.uk.",
    )
    max_team_size = models.PositiveSmallIntegerField(default=10, validators=[MinValueValidator(1)])
    descriptions_until = models.DateTimeField(
        null=True, blank=True, help_text="In UTC. Teams may describe their systems until then."
    )
    revision = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = CompetitionQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("competition", args=[self.slug])

    @property
    def question_list(self) -> list[str]:
        return [line.strip() for line in self.questions.splitlines() if line.strip()]

    @property
    def domain_list(self) -> list[str]:
        words = self.email_domains.lower().replace(",", " ").replace(";", " ").split()
        return [word.lstrip("*@.") for word in words]

    def is_organised_by(self, viewer: Viewer) -> bool:
        return viewer.is_staff and (
            Competition.objects.organised_by(viewer).filter(pk=self.pk).exists()
        )

    def organiser_emails(self) -> list[str]:
        people = self.organisers.filter(is_active=True) or User.objects.filter(is_superuser=True)
        return [person.email for person in people]

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A transaction that holds this competition's lock and outdates its cached pages."""
        with transaction.atomic():
            Competition.objects.filter(pk=self.pk).update(revision=uuid.uuid4())
            yield

    def record(self, user: User | None, text: str) -> None:
        """Note in the organisers' log who changed what."""
        with self.changing():
            self.changes.create(who=user.email if user else "The server", text=text)


class Page(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="pages")
    title = models.CharField(max_length=100)
    slug = models.SlugField()
    text = models.TextField(help_text="In Markdown.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["competition", "slug"], name="page_slug")]

    def __str__(self) -> str:
        return self.title


class Announcement(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    text = models.TextField(help_text="In Markdown. A new one is mailed to the approved teams.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title


class Change(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="changes")
    who = models.CharField(max_length=254)
    text = models.TextField("what")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        verbose_name = "log entry"
        verbose_name_plural = "log entries"

    def __str__(self) -> str:
        return self.text
