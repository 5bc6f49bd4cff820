"""Keeps the pages that a visitor sees of a competition, until anything about it changes."""

import hashlib
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified

from competitions.sql import now, rows_of

COMPETITION = re.compile(r"/(?:api/v1/)?competitions/([-\w]+)/")
# A page changes with the competition's revision, and as each opening or deadline passes.
# The same goes for the competitions that share its trials, whose blind phases withhold its figures.
STATE = """
    SELECT c.revision,
        (SELECT count(*) FILTER (WHERE opens_at <= %(now)s)
              + count(*) FILTER (WHERE closes_at <= %(now)s)
         FROM competitions_phase WHERE competition_id = c.id)
      + (SELECT count(*) FROM submissions_allowance a JOIN competitions_phase p ON p.id = phase_id
         WHERE p.competition_id = c.id AND a.closes_at <= %(now)s)
    FROM competitions_competition own
    LEFT JOIN competitions_testset ours ON ours.competition_id = own.id
    LEFT JOIN competitions_testset theirs ON theirs.pool = ours.pool
    JOIN competitions_competition c ON c.id = coalesce(theirs.competition_id, own.id)
    WHERE own.slug = %(slug)s GROUP BY c.id
"""
# While results pour in, one thread redraws a page for all who wait, and then rests for this many
# times as long. Otherwise readers would take the processor from uploads and scoring.
REST = 4
LONGEST_REST_SECONDS = 0.5

Handler = Callable[[HttpRequest], HttpResponse]
State = set[tuple[object, ...]]


class Kept(NamedTuple):
    state: State  # the page may be newer than this, never older
    begun: float  # it shows every change made before this time
    rests_until: float
    content: bytes
    headers: dict[str, str]


@dataclass
class Page:
    kept: Kept | None = None
    drawing: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(300)  # Django's own memory cache would unpickle the page for each visitor
def page_at(address: str) -> Page:
    return Page()


def serve_cached_pages(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        match = COMPETITION.match(request.path) if _is_visitor(request) else None
        arrived = time.monotonic()
        if not match or not (state := _state(match[1])):
            response = get_response(request)
            response.setdefault("Cache-Control", "private, no-cache")
            return response
        query = request.META.get("QUERY_STRING", "")
        page = page_at(f"{request.scheme}://{request.get_host()}{request.path}?{query}")
        if (kept := page.kept) and kept.state == state:
            return _reply(request, kept)
        with page.drawing:
            if kept := page.kept:
                if kept.state == state or kept.begun > arrived:
                    return _reply(request, kept)
                time.sleep(max(0, kept.rests_until - time.monotonic()))
            return _draw(get_response, request, page, state)

    return middleware


def _draw(get_response: Handler, request: HttpRequest, page: Page, state: State) -> HttpResponse:
    begun, used = time.monotonic(), time.thread_time()
    response = get_response(request)
    if response.status_code != 200 or response.streaming or response.cookies:
        return response
    headers = dict(response.headers) | {
        "ETag": f'"{hashlib.sha256(response.content).hexdigest()[:32]}"',
        "Cache-Control": "no-cache",
        "Vary": "Cookie, Authorization",
    }
    rest = min(REST * (time.thread_time() - used), LONGEST_REST_SECONDS)
    page.kept = Kept(state, begun, time.monotonic() + rest, response.content, headers)
    return _reply(request, page.kept)


def _reply(request: HttpRequest, kept: Kept) -> HttpResponse:
    if kept.headers["ETag"] in request.META.get("HTTP_IF_NONE_MATCH", ""):
        names = ("ETag", "Cache-Control", "Vary")
        return HttpResponseNotModified(headers={name: kept.headers[name] for name in names})
    return HttpResponse(kept.content, headers=kept.headers)


def _is_visitor(request: HttpRequest) -> bool:
    if request.method != "GET" or "HTTP_AUTHORIZATION" in request.META:
        return False
    return settings.SESSION_COOKIE_NAME not in request.COOKIES and "messages" not in request.COOKIES


def _state(slug: str) -> State:
    try:
        return set(rows_of(STATE, {"now": now(), "slug": slug}))
    except Error:
        return set()  # the view meets the same fault, and reports it
