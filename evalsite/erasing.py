"""Deletes rows with all that hangs on them, without loading any.

Django's own `delete` makes an object of each row that others refer to, and holds the write lock
meanwhile. This sends no signals, and rows that would restrict the deletion go too.
"""

import time
from collections.abc import Iterator
from typing import Any

from django.db import models, transaction
from django.db.models import QuerySet

QUICK_ROWS = 5000
BATCH_ROWS = 2000


@transaction.atomic
def erase(rows: QuerySet[Any]) -> None:
    for part in _children_first(rows):
        _delete(part)


def is_quick_to_erase(rows: QuerySet[Any]) -> bool:
    return not any(part[QUICK_ROWS:].exists() for part in _children_first(rows))


def erase_gently(rows: QuerySet[Any]) -> None:
    """For a job, and rows that are hidden already: large tables go in short transactions."""
    for part in _children_first(rows):
        if part[BATCH_ROWS:].exists():
            while ids := list(part.values_list("pk", flat=True)[:BATCH_ROWS]):
                erase(part.model._base_manager.filter(pk__in=ids))
                time.sleep(0.002)  # so that a waiting writer gets its turn
    erase(rows)


def _children_first(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    for _, children in _referring(rows, models.CASCADE, models.RESTRICT):
        yield from _children_first(children)
    yield rows


def _delete(rows: QuerySet[Any]) -> None:
    for field, others in _referring(rows, models.SET_NULL):
        others.update(**{field: None})
    rows._raw_delete(rows.db)


def _referring(rows: QuerySet[Any], *rules: object) -> Iterator[tuple[str, QuerySet[Any]]]:
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete in rules:
            name, others = relation.field.name, relation.related_model._base_manager
            yield name, others.filter(**{f"{name}__in": rows.values("pk")}).order_by()
