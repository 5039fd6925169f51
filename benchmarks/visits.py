"""Times requests to a running site, and follows the jobs that they start."""

import json
import re
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

import lxml.html
import psutil
import requests
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from evalsite.accounts.models import Token, User
from evalsite.accounts.sign_in import BACKEND
from evalsite.jobs.models import Job
from evalsite.jobs.queueing import cancel

PATIENCE_SECONDS = 120
CANCELLED = "cancelled"
# Everybody shares one, and so one web process, which has loaded its libraries.
_CONNECTION = requests.adapters.HTTPAdapter()
_KEPT_BYTES = 16 << 20
_COMPLAINT = re.compile(r'class="(?:field-error|notice error)"[^>]*>([^<]*)')


@dataclass(frozen=True)
class Visit:
    method: str
    address: str
    status: int
    seconds: float  # until the last byte
    cpu_seconds: float  # of the web processes, which a busy machine does not inflate
    size: int
    content: bytes  # its beginning, if it is a large file
    is_page: bool
    location: str  # where it leads, or where redirects have led

    @property
    def refusal(self) -> str:
        """A form that comes back with a complaint has status 200, and is a refusal all the same."""
        if self.status >= 400:
            return f"{self.status} {' '.join(self._words().split())[:200]}"
        if self.location.startswith("/sign-in/?next="):
            return "not signed in"
        complaint = self.is_page and self.method == "POST" and _COMPLAINT.search(self.text)
        return complaint[1] if complaint else ""

    def _words(self) -> str:
        return "".join(self.page.xpath("//main//text()")) if self.is_page else self.text

    @cached_property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    @cached_property
    def json(self) -> Any:
        return json.loads(self.content)

    @cached_property
    def page(self) -> lxml.html.HtmlElement:
        return lxml.html.document_fromstring(self.text)

    def posts_to(self) -> list[str]:
        if not self.is_page:
            return []
        forms = self.page.xpath("//form[@method='post'][.//button[not(@formaction)]]")
        others = self.page.xpath("//@hx-post | //form[@method='post']//@formaction")
        targets = [form.action or "" for form in forms] + others
        return [urljoin(self.location or self.address, each) for each in targets]

    def defaults(self, field: str) -> dict[str, list[str]]:
        """What the form with this field holds before anybody types."""
        [form, *_] = self.page.xpath(f"//form[.//*[@name='{field}']]")
        values: dict[str, list[str]] = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value)
        return values


class Visitor:
    """Somebody in a browser and, if they are a user, with an API token."""

    def __init__(self, url: str, web: list[psutil.Process], user: User | None = None) -> None:
        self.url, self.web, self.session = url, web, requests.Session()
        self.session.trust_env = False
        self.session.mount(url, _CONNECTION)
        self.client = Client(raise_request_exception=False, SERVER_NAME="127.0.0.1")
        self.token = Token.objects.issue(user, "Benchmark") if user else ""
        if user:
            self.client.force_login(user, BACKEND)
            self.session.cookies.update({k: v.value for k, v in self.client.cookies.items()})

    def visit(self, method: str, address: str, **body: Any) -> Visit:
        cpu, began, content, size = self._cpu_seconds(), time.perf_counter(), b"", 0
        options = {"headers": self._headers(address), "allow_redirects": method == "GET"}
        with self.session.request(
            method, self.url + address, stream=True, **options, **body
        ) as got:
            for chunk in got.iter_content(1 << 20):
                size += len(chunk)
                content += chunk if size <= _KEPT_BYTES else b""
        seconds, cpu = time.perf_counter() - began, self._cpu_seconds() - cpu
        location = got.headers.get(
            "Location", got.url.removeprefix(self.url) if got.history else ""
        )
        is_page = bool(content.strip()) and "html" in got.headers.get("Content-Type", "")
        return Visit(
            method, address, got.status_code, seconds, cpu, size, content, is_page, location
        )

    def queries(self, address: str) -> int:
        """Counted in this process, on the same database."""
        with CaptureQueriesContext(connection) as made:
            self.client.get(address, headers=self._headers(address), follow=True)
        return len(made)

    def _headers(self, address: str) -> dict[str, str]:
        if "/v1/" in address:
            return {"Authorization": f"Bearer {self.token}"}
        return {"X-CSRFToken": self.session.cookies.get("evalsite_csrf") or ""}

    def _cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.web)


def await_jobs(patience: float = PATIENCE_SECONDS) -> str:
    """Says how long the active jobs took. Long ones are cancelled, to leave the cores free."""
    active = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING], chore=False)
    if not active.exists():
        return ""
    began = time.perf_counter()
    while active.exists():
        if time.perf_counter() - began >= patience:
            for job in active.all():
                cancel(job)
            return f"then a job, {CANCELLED} after {patience} s"
        time.sleep(0.05)
    return f"then a job of {time.perf_counter() - began:.1f} s"
