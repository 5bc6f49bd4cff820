"""A board as JSON with no cache, and a cached page beside a bare view. Both in process."""

import io
import math
import statistics
import sys
from typing import Any

from benchmarks.common import compare, timed
from benchmarks.crowd import crowded_phase, throwaway_site

EVALAI_MS = 65  # recorded earlier, on two cores: it needs a dozen services, so it is not run here
urlpatterns: list[Any] = []


def get(application: Any, path: str) -> bytes:
    request = {
        "REQUEST_METHOD": "GET",
        "PATH_INFO": path,
        "HTTP_HOST": "127.0.0.1",
        "wsgi.input": io.BytesIO(),
        "wsgi.url_scheme": "http",
    }
    response = application(
        request, lambda status, headers: status.startswith("200") or sys.exit(status)
    )
    content = b"".join(response)
    response.close()
    return content


def main() -> None:
    with throwaway_site():
        for teams, entries in ((200, 1), (200, 5), (2000, 10)):
            measure(teams, entries)


def measure(teams: int, entries: int) -> None:
    from django.core.wsgi import get_wsgi_application
    from django.db import connection
    from django.http import HttpResponse
    from django.test import override_settings
    from django.urls import path

    from leaderboard.caching import page_at

    slug = f"crowd-{teams}-{entries}"
    crowded_phase(slug, teams, entries)
    site, address = get_wsgi_application(), f"/competitions/{slug}/boards/live/main/"
    print(f"{teams:,} teams, {teams * entries:,} submissions")

    def uncached(url: str) -> bytes:
        page_at.cache_clear()
        return get(site, url)

    queries: list[str] = []
    with connection.execute_wrapper(lambda run, sql, *rest: queries.append(sql) or run(sql, *rest)):
        uncached(f"/api/v1{address}")
    print(f"  Page, uncached: {1000 * timed(lambda: uncached(address), 10):.1f} ms")

    page = get(site, address)
    urlpatterns[:] = [path("", lambda request: HttpResponse(page))]
    cached = floor = math.inf
    drawn: list[float] = []
    for _ in range(15):  # by turns, so that all meet the machine's quiet moments
        drawn += (1000 * timed(lambda: uncached(f"/api/v1{address}"), 1) for _ in range(10))
        get(site, address)
        cached = min(cached, timed(lambda: [get(site, address) for _ in range(1000)], 1))
        with override_settings(MIDDLEWARE=[], ROOT_URLCONF=__name__):
            bare = get_wsgi_application()
            floor = min(floor, timed(lambda bare=bare: [get(bare, "/") for _ in range(1000)], 1))
    title = f"  JSON, uncached, {len(queries)} queries, median {statistics.median(drawn):.1f} ms"
    if teams == 200:
        compare(f"{title}, beside EvalAI", min(drawn), EVALAI_MS, 5, "ms")
    else:
        print(f"{title}: {min(drawn):.1f} ms")
    compare("  Page, cached, beside a bare view with no middleware", cached, floor, 0.333, "ms")


if __name__ == "__main__":
    main()
