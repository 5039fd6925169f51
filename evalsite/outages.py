"""Tells trouble with the machine, which passes, from a fault in the code."""

import errno
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext

# Django's usual marker needs settings, which a command such as `evalsite analyze` runs without.
from django.utils.translation.trans_null import gettext_noop

from evalsite.credentials import bearer_token

DISK_FULL = gettext_noop(
    "The server's disk is full, so this was not saved. Try again once space has been freed."
)
NO_DATABASE = gettext_noop("The database does not answer. Try again in a moment.")

# The primary result codes of SQLite, and the classes of PostgreSQL's SQLSTATE.
SQLITE_BUSY, SQLITE_IOERR, SQLITE_FULL = 5, 10, 13
POSTGRESQL_FULL = "53100"
POSTGRESQL_PASSING = ("08", "40", "53", "57P")


def outage(error: BaseException | None) -> str | None:
    """What to tell the user, if this error or one that caused it is an outage."""
    if error is None:
        return None
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return DISK_FULL
    if isinstance(error, InterfaceError):
        return NO_DATABASE
    if isinstance(error, OperationalError):
        return _database_outage(error.__cause__)
    # Writers in Rust, such as polars', pass on the system's words but not its number.
    return DISK_FULL if "(os error 28)" in str(error) else outage(error.__cause__)


def _database_outage(error: BaseException | None) -> str | None:
    if code := getattr(error, "sqlite_errorcode", 0) & 0xFF:
        # With no room to grow its shared-memory file, SQLite reports an I/O error.
        return {SQLITE_BUSY: NO_DATABASE, SQLITE_IOERR: DISK_FULL, SQLITE_FULL: DISK_FULL}.get(code)
    state = getattr(error, "sqlstate", "")
    if state == POSTGRESQL_FULL:
        return DISK_FULL
    # A lost connection has no state at all.
    return NO_DATABASE if state is None or state.startswith(POSTGRESQL_PASSING) else None


def refusal(request: HttpRequest, reason: str, status: int, code: str) -> HttpResponse:
    """An error page, or JSON for a script, that needs neither the database nor the session."""
    if request.path.startswith("/api/") or bearer_token(request):
        return JsonResponse({"error": {"code": code, "message": reason}}, status=status)
    return _page(request, "refusal.html", status, reason=reason)


def _page(request: HttpRequest, template: str, status: int, **context: str) -> HttpResponse:
    return HttpResponse(
        render_to_string(template, {"path": request.path, **context}), status=status
    )


def server_error(request: HttpRequest) -> HttpResponse:
    reason = outage(sys.exception())
    if reason is None:
        return _page(request, "500.html", 500)
    status, code = (507, "disk_full") if reason == DISK_FULL else (503, "unavailable")
    response = refusal(request, gettext(reason), status, code)
    response["Retry-After"] = "5"
    return response
