"""Refuses requests that are too large or too many, before reading them or asking the database."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from evalsite.accounts.models import Token
from evalsite.credentials import bearer_token
from evalsite.outages import refusal

MB = 1 << 20
UPLOAD_BYTES = 2048 * MB
# Uploads leave this much of the disk to raters.
RESERVED_BYTES = 256 * MB
REQUESTS_A_MINUTE = 6000
# These hash a password or send mail.
COSTLY_PATHS = ("/sign-in/", "/reset/", "/invitation/")
COSTLY_REQUESTS_A_MINUTE = 60


def client_address(request: HttpRequest) -> str:
    """Behind a proxy, the address that the proxy itself added: a client can forge the others."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.BEHIND_PROXY else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")


class LimitsMiddleware:
    """Counts in this process's memory, so that a rater's submit pays for no round trip."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.counts: Counter[int] = Counter()
        self.counted_until = 0.0

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self._too_many(request) or _too_large(request) or self.get_response(request)

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> None:
        """SQLite raises on an id that its integers cannot hold, rather than finding nothing."""
        if any(isinstance(value, int) and value >= 2**63 for value in kwargs.values()):
            raise Http404

    def _too_many(self, request: HttpRequest) -> HttpResponse | None:
        now = time.monotonic()
        if now >= self.counted_until:
            self.counts, self.counted_until = Counter(), now + 60
        caller, allowed = _allowance(request)
        key = hash((caller, allowed))
        self.counts[key] += 1
        if self.counts[key] <= allowed:
            return None
        wait = int(self.counted_until - now) + 1
        reason = _("That is more than %(most)s requests in a minute. Try again in %(wait)d s.")
        figures = {"most": f"{allowed:,}", "wait": wait}
        response = refusal(request, reason % figures, 429, "throttled")
        response["Retry-After"] = str(wait)
        return response


def _allowance(request: HttpRequest) -> tuple[str, int]:
    """Each rater counts alone, since a whole class may sit behind one address."""
    if request.path.startswith("/rate/"):
        return request.path.split("/", 3)[2], REQUESTS_A_MINUTE
    if request.method == "POST" and request.path.startswith(COSTLY_PATHS):
        return client_address(request), COSTLY_REQUESTS_A_MINUTE
    session = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    caller = bearer_token(request) or session or client_address(request)
    return caller, REQUESTS_A_MINUTE


def _too_large(request: HttpRequest) -> HttpResponse | None:
    declared = request.META.get("CONTENT_LENGTH") or ""
    size = int(declared) if declared.isdecimal() else 0
    if size <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return None
    if size > UPLOAD_BYTES:
        reason = f"An upload may be {UPLOAD_BYTES // MB:,} MB at most. Compress or split it."
    elif request.content_type != "multipart/form-data":
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // MB
        reason = _("A request may be %(most)d MB at most. Send more than that as a file.")
        reason %= {"most": most}
    elif not _may_upload(request):
        reason = "Only a signed-in researcher may upload this much. Sign in and try again."
    elif size + RESERVED_BYTES > free_bytes():
        reason = "The server's disk has no room for this upload. Free some space and try again."
        return refusal(request, reason, 507, "disk_full")
    else:
        return None
    return refusal(request, reason, 413, "too_large")


def _may_upload(request: HttpRequest) -> bool:
    secret = bearer_token(request)
    return bool(Token.objects.user_for(secret)) if secret else request.user.is_authenticated


def free_bytes() -> int:
    """An upload passes through the temporary folder on its way to the data folder."""
    return min(shutil.disk_usage(folder).free for folder in (settings.HOME, tempfile.gettempdir()))
