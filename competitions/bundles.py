"""A competition as a folder or zip: competition.yaml, and a key for each protocol."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any

import yaml
from django import forms
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils import timezone

from accounts.models import User
from competitions.descriptions import DESCRIPTION
from competitions.keys import store_key
from competitions.models import Board, Competition, Dataset, DatasetFile, Page, Phase, Protocol
from competitions.protocols import add_protocol, set_protocols, view_of
from scoring.files import File
from scoring.problems import Refused
from scoring.settings import Settings
lazy from scoring import keys
lazy from scoring.protocol_files import protocol_from, read_yaml

MANIFEST = "competition.yaml"
FIELDS: dict[type[models.Model], str] = {
    Competition: "title slug summary description is_public registration questions email_domains "
    "max_team_size descriptions_until",
    Page: "title slug text",
    Protocol: "name slug description public_columns",
    Phase: "name slug opens_at closes_at takes feedback ladder_step quota_total quota_count "
    "quota_days ranked_systems listing_by_choice overall",
    Board: "columns rank_by described weight",
    Dataset: "name description acceptance",
    DatasetFile: "name url size sha256",
}


def describe(competition: Competition) -> dict[str, Any]:
    return _values(competition) | {
        "pages": [_values(page) for page in competition.pages.all()],
        "protocols": [_describe_protocol(protocol) for protocol in competition.protocols.all()],
        "phases": [
            _values(phase)
            | {
                "references": phase.references.slug if phase.references else None,
                "boards": [{"protocol": b.protocol.slug} | _values(b) for b in phase.all_boards()],
            }
            for phase in competition.phases.all()
        ],
        "datasets": [
            _values(dataset)
            | {
                "eula": dataset.eula.text,
                "links": [
                    _values(f) | {"phase": f.phase.slug} for f in dataset.files.exclude(url="")
                ],
            }
            for dataset in competition.datasets.all()
        ],
    }


def _describe_protocol(protocol: Protocol) -> dict[str, Any]:
    version = protocol.version
    if protocol.parent:
        return _values(protocol) | {"parent": protocol.parent.slug, "only": version.values["only"]}
    return _values(protocol) | {
        "aliases": version.key.aliases,
        "hide_dev": "dev" in version.key.hidden,
        "retired": bool(protocol.test_set.retired_at),
        "settings": version.values | {"key": f"keys/{protocol.slug}.csv"},
    }


def _values(row: models.Model) -> dict[str, Any]:
    return {name: getattr(row, name) for name in FIELDS[type(row)].split()}


def write_bundle(competition: Competition, out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        manifest = yaml.safe_dump(describe(competition), sort_keys=False, allow_unicode=True)
        bundle.writestr(MANIFEST, manifest)
        for protocol in competition.protocols.filter(parent=None):
            with bundle.open(f"keys/{protocol.slug}.csv", "w", force_zip64=True) as member:
                protocol.version.key.open().table.write_csv(member)


# A dataclass evaluates its annotations, which would load Polars. An alias waits.
type ReadProtocol = tuple[keys.Key, Settings]


@dataclass
class Bundle:
    """A manifest whose keys have been read."""

    manifest: dict[str, Any]
    protocols: dict[str, ReadProtocol] = field(default_factory=dict)


def read_bundle(files: list[File]) -> Bundle:
    manifests = [file for file in files if PurePosixPath(file.name).name.lower() == MANIFEST]
    if len(manifests) != 1:
        raise Refused(f"A bundle holds one {MANIFEST}. This one holds {len(manifests)}.")
    top = PurePosixPath(manifests[0].name).parent

    def files_at(path: str) -> list[File]:
        found = [file for file in files if PurePosixPath(file.name).is_relative_to(top / path)]
        if not found:
            raise Refused(f"{MANIFEST} names {path}, which the bundle does not hold.")
        return found

    bundle = Bundle(read_yaml(manifests[0]))
    for protocol in _parts(bundle.manifest, "protocols"):
        if not protocol.get("parent"):
            if not isinstance(settings := protocol.get("settings"), dict):
                raise Refused(f"In {MANIFEST}, each protocol needs settings, or else a parent.")
            bundle.protocols[str(protocol.get("slug"))] = protocol_from(settings, files_at)
    return bundle


def import_bundle(user: User | None, bundle: Bundle, **overrides: Any) -> Competition:
    """Create a competition: all of it or, after a refusal, nothing."""
    manifest = bundle.manifest | overrides
    competition = _row(Competition(), manifest, "pages", "protocols", "phases", "datasets")
    stored = {}
    for part in _parts(manifest, "protocols"):
        if (slug := str(part.get("slug"))) in bundle.protocols:
            hidden = frozenset({"dev", "test"} if _switch(part, "hide_dev") else {"test"})
            aliases = _switch(part, "aliases", default=True)
            stored[slug] = store_key(
                competition, bundle.protocols[slug][0], hidden=hidden, aliases=aliases
            )
    with transaction.atomic():
        competition.save()
        competition.organisers.set([user] if user else [])
        for part in _parts(manifest, "pages"):
            _row(Page(competition=competition), part).save()
        for part in sorted(
            _parts(manifest, "protocols"), key=lambda part: bool(part.get("parent"))
        ):
            others = ("parent", "only", "settings", "aliases", "hide_dev", "retired")
            protocol = _row(Protocol(competition=competition), part, *others)
            if part.get("parent"):
                protocol.parent = _named(competition.protocols.filter(parent=None), part["parent"])
                version = protocol.parent.version
                settings = view_of(version.settings, {"only": part.get("only", {})})
                add_protocol(user, protocol, version.key, settings)
            else:
                stored[protocol.slug].save()
                add_protocol(
                    user, protocol, stored[protocol.slug], bundle.protocols[protocol.slug][1]
                )
            if _switch(part, "retired"):
                competition.test_sets.filter(protocols=protocol).update(retired_at=timezone.now())
        _import_phases(competition, _parts(manifest, "phases"))
        _import_datasets(competition, _parts(manifest, "datasets"))
    return competition


def _import_phases(competition: Competition, parts: list[dict[str, Any]]) -> None:
    phases = []
    for part in parts:
        phases.append(phase := _row(Phase(competition=competition), part, "references", "boards"))
        phase.save()
        layouts = {
            _named(competition.protocols.all(), layout.get("protocol")): layout
            for layout in _parts(part, "boards")
        }
        set_protocols(phase, layouts)
        for board in phase.boards.all():
            _row(board, layouts[board.protocol], "protocol")
            for name in filter(None, (*board.columns, board.rank_by)):
                if name not in board.version.measures:
                    raise Refused(f"In {MANIFEST}, {board.protocol} has no measure called {name}.")
            if not set(board.described) <= set(DESCRIPTION):
                raise Refused(f"In {MANIFEST}, described may hold {', '.join(DESCRIPTION)}.")
            board.save()
    for phase, part in zip(phases, parts, strict=True):
        if part.get("references"):
            phase.references = _named(competition.phases.all(), part["references"])
            phase.save(update_fields=["references"])


def _import_datasets(competition: Competition, parts: list[dict[str, Any]]) -> None:
    for part in parts:
        dataset = _row(Dataset(competition=competition), part, "eula", "links")
        if not str(part.get("eula") or "").strip():
            raise Refused(f"In {MANIFEST}, the dataset {dataset} needs the text of its eula.")
        dataset.save()
        dataset.set_eula(str(part["eula"]))
        for link in _parts(part, "links"):
            phase = _named(competition.phases.all(), link.get("phase"))
            if not link.get("url"):
                raise Refused(f"In {MANIFEST}, each link of {dataset} needs a url.")
            _row(DatasetFile(dataset=dataset, phase=phase), link, "phase").save()


def _parts(mapping: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    parts = mapping.get(name) or []
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise Refused(f"In {MANIFEST}, {name} must be a list whose items have named values.")
    return parts


def _switch(part: Mapping[str, Any], name: str, *, default: bool = False) -> bool:
    if not isinstance(value := part.get(name, default), bool):
        raise Refused(f"In {MANIFEST}, {name} must be true or false, without quotes.")
    return value


def _named[M: models.Model](rows: models.QuerySet[M], slug: object) -> M:
    if found := rows.filter(slug=str(slug)).first():
        return found
    raise Refused(f"{MANIFEST} names the {rows.model._meta.verbose_name} {slug}, but has none.")


def _row[M: models.Model](row: M, values: Mapping[str, Any], *others: str) -> M:
    """Fill a row from the manifest, and check it as the admin would."""
    names, what = FIELDS[type(row)].split(), row._meta.verbose_name
    if unknown := [str(name) for name in values if name not in (*names, *others)]:
        raise Refused(
            f"In {MANIFEST}, a {what} has no {', '.join(unknown)}. "
            f"It has {', '.join([*names, *others])}."
        )
    for name in set(names).intersection(values):
        value = values[name]
        if isinstance(getattr(row, name), list) and not _is_names(value):
            raise Refused(f"In {MANIFEST}, a {what}'s {name} must be a list of names.")
        if isinstance(value, list | dict) and not isinstance(getattr(row, name), list):
            raise Refused(f"In {MANIFEST}, a {what}'s {name} must be a single value.")
        setattr(row, name, "" if value is None and getattr(row, name) == "" else value)
    kept = {*names, "competition"}
    with _as_refusal(str(what)):
        for name in names:
            field = row._meta.get_field(name)
            if isinstance(field, models.DateTimeField) and getattr(row, name):
                setattr(row, name, forms.DateTimeField().clean(str(getattr(row, name))))
        row.full_clean(exclude=[f.name for f in row._meta.fields if f.name not in kept])
    return row


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


@contextmanager
def _as_refusal(what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Refused(
            f"The {what}{'' if name == '__all__' else f"'s {name}"}: {message}"
            for name, messages in error.update_error_dict({}).items()
            for message in ValidationError(messages)
        ) from None
    except TypeError as error:
        raise Refused(f"In {MANIFEST}, a {what} has a value of the wrong kind: {error}.") from None
