"""From the database into a frame."""

from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import polars as pl
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Q, QuerySet

from evalsite.data.rows import snapshot

_BATCH_ROWS = 5000


def moment() -> AbstractContextManager[None]:
    """All queries inside see the same data. Within a transaction, that is the caller's affair."""
    return nullcontext() if connection.in_atomic_block else snapshot()


def within(field: str, span: range, scale: int = 1) -> Q:
    return Q(**{f"{field}__gte": span.start * scale, f"{field}__lt": span.stop * scale})


def frame_of(rows: QuerySet[Any], **columns: Any) -> pl.DataFrame:
    """Straight from the cursor, which is several times quicker than Django's converters."""
    parts = [pl.DataFrame(schema=columns)]
    with connection.cursor() as cursor, suppress(EmptyResultSet):
        cursor.execute(*rows.values_list(*columns).query.sql_with_params())
        while batch := cursor.fetchmany(_BATCH_ROWS):
            values = zip(columns, zip(*batch, strict=True), strict=True)
            series = (pl.Series(name, column, strict=False) for name, column in values)
            parts.append(pl.DataFrame(each.cast(columns[each.name]) for each in series))
    return pl.concat(parts, rechunk=True)
