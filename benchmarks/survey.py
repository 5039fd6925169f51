"""The timings of a site's routes. Only a request that succeeds counts as one."""

import re
from contextlib import suppress
from dataclasses import dataclass

from django.urls import Resolver404

from benchmarks.routes import Coverage, addresses, blank_addresses, name_of, title_of
from benchmarks.sizes import Subject
from benchmarks.visits import CANCELLED, Visit, Visitor, await_jobs

STREAM_SECONDS = 10
FILE_SECONDS = 1  # for a report as a file, beyond which a job must make it
_STREAMS = re.compile(r"(ratings\.csv|bundle\.zip|/download/|/sheet/)$")


@dataclass(frozen=True)
class Row:
    name: str
    seconds: float
    target: float
    remark: str

    @property
    def badness(self) -> float:
        return self.seconds / self.target


def _target(subject: Subject, address: str) -> float:
    if _STREAMS.search(address):
        return STREAM_SECONDS
    return FILE_SECONDS if "/export" in address else subject.seconds


def _is_absent(visit: Visit) -> bool:
    """Then a tour must give it something to show, or it is reported as untimed."""
    return 400 <= visit.status < 500


class Survey:
    def __init__(self, visitor: Visitor, only: str) -> None:
        self.visitor, self.only = visitor, only
        self.rows: list[Row] = []
        self.failed: list[str] = []
        self.coverage = Coverage()
        self.visited: set[str] = set()
        self.queries: dict[tuple[str, str], int] = {}

    def ask_for_methods(self) -> None:
        for address in blank_addresses():
            if self.visitor.visit("GET", address).status == 405:
                self.coverage.without_get.add(name_of(address))

    def read(self, subject: Subject) -> None:
        """Times every GET that needs no preparation."""
        for address in addresses(subject):
            if address not in self.visited and re.search(self.only, title_of("GET", address)):
                self.visited.add(address)
                is_file = "/export" in address or _STREAMS.search(address)
                (self._export if is_file else self._page)(subject, address)

    def _page(self, subject: Subject, address: str) -> None:
        """The slower of two visits counts: the first, and one after any job that it started."""
        first, job = self.visitor.visit("GET", address), await_jobs()
        if _is_absent(first):
            return
        again = self.visitor.visit("GET", address)
        slower = max(first, again, key=lambda visit: visit.seconds)
        if self.note(subject, slower, f"again {1000 * again.seconds:.0f} ms", job):
            self.queries[title_of("GET", address), subject.name] = self.visitor.queries(address)

    def _export(self, subject: Subject, address: str) -> None:
        """A file that a job makes is fetched once it is ready, and the slower request counts."""
        if "/api/" in address and "/exports/" in address and not address.endswith("kappa.csv/"):
            return  # the API passes on the very file that the page does
        visit, job = self.visitor.visit("GET", address), await_jobs()
        if _is_absent(visit):
            return
        fetched = visit
        if CANCELLED in job:
            self.failed.append(f"{address} ({subject.name}): its job did not end")
        elif visit.location:
            fetched = self.visitor.visit("GET", visit.location.replace("?waiting=", "?job="))
        slower = max(visit, fetched, key=lambda each: (bool(each.refusal), each.seconds))
        self.note(subject, slower, f"{fetched.size / 1e6:,.1f} MB", job)

    def note(self, subject: Subject, visit: Visit, *remarks: str) -> bool:
        name = f"{subject.name}: {title_of(visit.method, visit.address)}"
        if visit.refusal:
            self.failed.append(f"{name}: {visit.refusal}")
            return False
        remark = ", ".join(filter(None, [f"CPU {1000 * visit.cpu_seconds:.0f} ms", *remarks]))
        self.rows.append(Row(name, visit.seconds, _target(subject, visit.address), remark))
        self.coverage.timed.add(((visit.method, name_of(visit.address)), subject.size))
        for address in visit.posts_to():
            with suppress(Resolver404):
                self.coverage.posted_to.add(name_of(address))
        return True

    def growing_queries(self) -> list[str]:
        """Routes that make more queries at ten times the size."""
        return [
            f"{title} ({name}): from {usual} to {count}"
            for (title, name), count in self.queries.items()
            if count > (usual := self.queries.get((title, name.replace("tenfold", "usual")), count))
        ]
