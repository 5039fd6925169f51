"""Keeps code and data of different releases apart, and upgrades the data."""

import fcntl
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from evalsite.data import installation
from evalsite.errors import UserError
from evalsite.home import private_file

Migration = tuple[str, str]


def refuse_newer(migrations: Iterable[Migration], loader: MigrationLoader, subject: str) -> None:
    known = set(loader.disk_migrations)
    known.update(name for squashed in loader.replacements.values() for name in squashed.replaces)
    if unknown := sorted(set(migrations) - known):
        raise UserError(
            f"{subject} was written by a newer release of evalsite (it has the migration "
            f"{'.'.join(unknown[0])}). Upgrade evalsite. Nothing was changed."
        )


def _inspect() -> tuple[bool, bool]:
    """Whether the database has tables yet, and whether it lacks a migration."""
    executor = MigrationExecutor(connection)
    applied = executor.loader.applied_migrations
    refuse_newer(applied, executor.loader, "This site's database")
    return bool(applied), bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_current() -> None:
    """For any command that uses the data. A new embedded database is created on the spot."""
    exists, behind = _inspect()
    if not exists and connection.vendor == "sqlite":
        upgrade()
    elif behind:
        raise UserError("The database is not up to date for this release. Run `evalsite migrate`.")
    installation.verify()


def upgrade(adopt: bool = False, keep_copy: bool = True) -> Path | None:
    """Migrate. Returns the copy that was first made of an embedded database, if any."""
    with private_file(settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        exists, behind = _inspect()
        embedded = connection.vendor == "sqlite"
        copy = _copy_embedded() if keep_copy and embedded and exists and behind else None
        if behind:
            call_command("migrate", verbosity=0, skip_checks=True)
    installation.register(replace=adopt)
    return copy


def _copy_embedded() -> Path:
    path = settings.HOME / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    try:
        with closing(sqlite3.connect(private_file(path))) as copy:
            connection.connection.backup(copy)
    except sqlite3.Error as error:
        path.unlink(missing_ok=True)
        raise UserError(f"Cannot back up to {path} ({error}), so nothing was migrated.") from None
    return path
