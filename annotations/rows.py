"""Reads and writes single rows without building a query.

Every submit does so a dozen times under the round's lock, and the ORM takes several times as long
to build such a query as the database takes to answer it.
"""

from typing import Any, TypeVar, cast

from django.db import connection
from django.db.models import Field, Model
from django.http import Http404

Row = TypeVar("Row", bound=Model)


def one(model: type[Row], pk: int | None, suffix: str = "") -> Row:
    """As `get(pk=pk)`."""
    query = f"SELECT * FROM {model._meta.db_table} WHERE id = %s {suffix}"
    for row in model._default_manager.raw(query, [pk]):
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
