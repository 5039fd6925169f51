from contextlib import AbstractContextManager

from django.db import connection, transaction


def atomic_from_first_write() -> AbstractContextManager[None]:
    """All writes inside commit together, and slow work before the first holds up nobody.

    A plain `atomic` is that on PostgreSQL. On SQLite it would begin by taking the one write lock.
    """
    return getattr(connection, "atomic_from_first_write", transaction.atomic)()
