"""Writes many rows without keeping raters waiting for SQLite's one write lock."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import connection, models, transaction

BATCH_ROWS = 4000
BATCH_CHARACTERS = 2_000_000


def insert(
    model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]
) -> Iterator[int]:
    """Yields the size of each batch once stored."""
    for batch in _batches(rows, fields.index("text")):
        with transaction.atomic():
            insert_at_once(model, fields, batch)
        yield len(batch)


def insert_at_once(
    model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Values go to the database as they are.

    `bulk_create` spends about ten times as long on building objects, and holds the lock meanwhile.
    """
    quote = connection.ops.quote_name
    columns = {field.name: field.column for field in model._meta.fields}
    statement = "INSERT INTO {} ({}) VALUES ({})".format(
        quote(model._meta.db_table),
        ", ".join(quote(str(columns[name])) for name in fields),
        ", ".join(["%s"] * len(fields)),
    )
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)


def _batches(rows: Iterable[Sequence[Any]], text: int) -> Iterator[list[Sequence[Any]]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row[text])
        if len(batch) == BATCH_ROWS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
