"""Reads and writes single rows without building a query.

Every submit does so a dozen times under the round's lock, and the ORM takes several times as long
to build such a query as the database takes to answer it.
"""

from functools import cache
from itertools import product
from typing import Any, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Field, Model
from django.http import Http404

Row = TypeVar("Row", bound=Model)


def select(model: type[Row], query: str, *values: Any) -> list[Row]:
    """As `raw`, for a query that reads `SELECT *` from the model's table."""
    names, columns, converters = _layout(model)
    with connection.cursor() as cursor:
        cursor.execute(query.replace("SELECT *", f"SELECT {columns}"), values)
        rows = [list(row) for row in cursor.fetchall()]
    for row, (index, column, convert) in product(rows, converters):
        row[index] = convert(row[index], column, connection)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]


@cache
def _layout(model: type[Model]) -> tuple[list[str], str, list[tuple[int, Any, Any]]]:
    """What `raw` works out anew for each query."""
    fields = model._meta.concrete_fields
    converters = [
        (index, column, convert)
        for index, column in enumerate(field.cached_col for field in fields)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return [field.attname for field in fields], columns, converters


def one(model: type[Row], pk: int | None, suffix: str = "") -> Row:
    """As `get(pk=pk)`."""
    for row in select(model, f"SELECT * FROM {model._meta.db_table} WHERE id = %s {suffix}", pk):
        return row
    raise Http404(f"This {model._meta.verbose_name} has been deleted.")


def write(row: Model, *names: str) -> None:
    """As `save(update_fields=names)`, but it sends no signal."""
    fields = [cast(Field, row._meta.get_field(name)) for name in names]
    columns = ", ".join(f'"{field.column}" = %s' for field in fields)
    values = [field.get_db_prep_save(field.value_from_object(row), connection) for field in fields]
    change(f"UPDATE {row._meta.db_table} SET {columns} WHERE id = %s", *values, row.pk)


def change(statement: str, *values: Any) -> int:
    """Returns how many rows it changed."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.rowcount
