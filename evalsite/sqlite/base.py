"""Django's SQLite backend, with writers that wait in line.

SQLite's own writers poll for its one lock, sleeping up to 100 ms between tries, so a crowd leaves
the lock idle while some of them starve. A file lock wakes the next writer at once. SQLite still
takes its own lock, so nothing depends on this one for being correct.
"""

import fcntl
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.db import transaction
from django.db.backends.sqlite3 import base

_WRITES = ("INSERT", "UPDATE", "DELETE")
_thread_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._turn: tuple[threading.Lock, IO[str]] | None = None
        self._begin_put_off = False
        self.execute_wrappers.append(self._in_turn)

    @contextmanager
    def atomic_from_first_write(self) -> Iterator[None]:
        self._begin_put_off = not self.in_atomic_block
        try:
            with transaction.atomic(self.alias):
                yield
        finally:
            self._begin_put_off = False

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        # An inner `atomic` begins it too, by its SAVEPOINT, since it may read in order to write.
        if self._begin_put_off and not sql.lstrip().startswith("SELECT"):
            self._begin_put_off = False
            self._start_transaction_under_autocommit()
        if self._turn or not sql.startswith(_WRITES):
            return execute(sql, *rest)
        self._wait_for_turn()
        try:
            return execute(sql, *rest)
        finally:
            self._end_turn()

    def _wait_for_turn(self) -> None:
        name = str(self.settings_dict["NAME"])
        file = Path(f"{name}-turn").open("a")  # noqa: SIM115
        # A file lock cannot time out, so a thread that waits on its own process gives up here.
        if not _thread_locks[name].acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            file.close()
            return
        self._turn = (_thread_locks[name], file)
        fcntl.flock(file, fcntl.LOCK_EX)

    def _end_turn(self) -> None:
        if self._turn:
            (lock, file), self._turn = self._turn, None
            file.close()
            lock.release()

    def _start_transaction_under_autocommit(self) -> None:
        if self._begin_put_off:
            return
        self._wait_for_turn()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._end_turn()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()
