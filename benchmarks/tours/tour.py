"""What a tour is written with."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from benchmarks.sizes import Subject
from benchmarks.survey import Survey
from benchmarks.visits import PATIENCE_SECONDS, Visit, Visitor, await_jobs
from evalsite.accounts.models import Project, User


class RefusedError(Exception):
    """The rest of the tour depends on a request that failed."""


@dataclass(frozen=True)
class Tour:
    """An address without a leading slash is within the subject's project."""

    survey: Survey
    subject: Subject
    visitor: Visitor
    endpoint: str  # the address of a chat-completions server of the benchmark's own
    patience: float | None = PATIENCE_SECONDS  # with jobs; None leaves them running

    @property
    def project(self) -> Project:
        return self.subject.round.project

    @property
    def hasty(self) -> "Tour":
        """It cancels the jobs that it starts, where nothing needs their results."""
        return replace(self, patience=0)

    @property
    def both_ways(self) -> list[Callable[[str], object]]:
        """For a button whose address is the same in the API."""
        return [self.post, partial(self.api, "POST")]

    def of(self, user: User | None) -> "Tour":
        return replace(self, visitor=Visitor(self.visitor.url, self.visitor.web, user))

    def get(self, address: str) -> Visit:
        return self._timed("GET", self._whole(address))

    def post(self, address: str, files: Any = None, /, **fields: Any) -> Visit:
        return self._timed("POST", self._whole(address), data=fields, files=files)

    def fill(self, address: str, files: Any = None, /, to: str = "", **fields: Any) -> Visit:
        """Opens a page, and sends the form that has the first of these fields."""
        defaults = self.get(address).defaults(next(iter(fields or files)))
        return self.post(to or address, files, **defaults | fields)

    def api(self, method: str, address: str, files: Any = None, /, **fields: Any) -> Any:
        body = {"data": fields, "files": files} if files else {"json": fields or None}
        visit = self._timed(method, f"/api/v1{self._whole(address)}", **body)
        return visit.json if visit.content and not visit.is_page else None

    def chat(self, **body: Any) -> Visit:
        return self._timed("POST", self._whole("v1/chat/completions"), json=body)

    def _whole(self, address: str) -> str:
        return address if address.startswith("/") else f"/projects/{self.project.pk}/{address}"

    def _timed(self, method: str, address: str, **body: Any) -> Visit:
        visit = self.visitor.visit(method, address, **body)
        job = "" if self.patience is None else await_jobs(self.patience)
        if not self.survey.note(self.subject, visit, job):
            raise RefusedError
        return visit


def last_id(visit: Visit) -> int:
    """Of the thing whose page a request leads to."""
    return int(re.findall(r"/(\d+)/", visit.location)[-1])
