"""Plain SQL, for the few queries behind a board that the ORM takes longer to write than to run."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connections
from django.utils import timezone


def rows_of(query: str, values: Mapping[str, Any] | Sequence[Any]) -> list[tuple[Any, ...]]:
    """JSON must be cast to text, and a time comes in UTC with or without its zone."""
    with connections["default"].cursor() as cursor:
        cursor.execute(query, values)
        return list(cursor.fetchall())


def now() -> object:
    """The time, as a value for a query."""
    return connections["default"].ops.adapt_datetimefield_value(timezone.now())
