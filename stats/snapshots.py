"""Stored reports, so that looking at one costs raters next to nothing.

A snapshot is current while its stamp equals its source's. Small sources are rebuilt within the
request, and large ones by a job while the page shows the last snapshot.
"""

import time
from collections.abc import Sequence
from datetime import timedelta
from functools import cache, reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from evalsite.jobs.models import Job
from evalsite.jobs.queueing import enqueue
from evalsite.jobs.running import Progress
from stats.models import Snapshot
from stats.report import automatic_metrics, build_report
from stats.report.results import Metric, Report
from stats.sources import Source, find_source

Part = Snapshot.Part

QUICK_RATINGS = 50_000
# An open dashboard may spend this share of one core on rebuilding.
CPU_SHARE = 0.05
_JOB_START_SECONDS = 1.0


def current_report(source: Source) -> Report:
    """Never stale, however long that takes."""
    return _current(source, Part.REPORT)


def current_metrics(source: Source) -> tuple[Metric, ...]:
    return _current(source, Part.METRICS)


def _current(source: Source, part: Part) -> Any:
    snapshot = find(source, part)
    if snapshot.stamp != source.stamp:
        _build(source, snapshot)
    return read(snapshot)


def is_current(source: Source, part: Part) -> bool:
    return find(source, part).stamp == source.stamp


def if_stale(source: Source, snapshot: Snapshot) -> Snapshot | None:
    """For `stale.html`, which a page includes if it shows figures and does not poll."""
    return snapshot if snapshot.stamp not in ("", source.stamp) else None


def is_quick(source: Source) -> bool:
    """Whether its report can be computed within a request."""
    return source.size() <= QUICK_RATINGS


def refreshed(source: Source, part: Part = Part.REPORT, *, polling: bool = False) -> Snapshot:
    """The last snapshot, which is brought up to date here or by its job where that is due."""
    snapshot = find(source, part)
    if snapshot.stamp == source.stamp:
        return snapshot
    patient = source.live and bool(snapshot.stamp)
    if part == Part.REPORT and is_quick(source):
        if not (polling and patient) or _claim(snapshot):
            _build(source, snapshot)
    elif not patient or snapshot.due_at <= timezone.now():
        _delegate(source, snapshot)
    return snapshot


def find(source: Source, part: str) -> Snapshot:
    """Its content is fetched only when it is read."""
    snapshots = Snapshot.objects.defer("content", "file").select_related("job")
    return snapshots.get_or_create(part=part, **source.owner)[0]


def read(snapshot: Snapshot) -> Any:
    """None if there is nothing yet, or only what another release wrote."""
    try:
        return _adapter(snapshot.part).validate_json(snapshot.content)
    except ValidationError:
        return None


def current_verdicts(sources: Sequence[Source]) -> dict[Source, Snapshot]:
    """For lists: one query, and nothing is computed."""
    theirs = reduce(or_, (Q(stamp=source.stamp, **source.owner) for source in sources), Q(pk=0))
    stored = Snapshot.objects.filter(theirs, part=Part.REPORT).defer("content")
    by_stamp = {snapshot.stamp: snapshot for snapshot in stored}
    return {source: by_stamp[source.stamp] for source in sources if source.stamp in by_stamp}


@cache
def _adapter(part: str) -> TypeAdapter[Any]:
    return TypeAdapter(Report if part == Part.REPORT else tuple[Metric, ...])


def _claim(snapshot: Snapshot) -> bool:
    """True for one of the dashboards that poll once a rebuild is due."""
    now = timezone.now()
    due = Snapshot.objects.filter(pk=snapshot.pk, due_at__lte=now)
    return snapshot.due_at <= now and bool(due.update(due_at=now + timedelta(seconds=10)))


def _build(source: Source, snapshot: Snapshot, overhead: float = 0) -> None:
    """The stamp was taken before the ratings are read, so a change meanwhile leaves it stale."""
    adapter = _adapter(snapshot.part)
    wall, cpu = time.monotonic(), time.process_time()
    values: dict[str, Any] = {"stamp": source.stamp}
    if snapshot.part == Part.REPORT:
        content: object = (report := build_report(source.study(texts=False)))
        values |= {"verdict": report.verdict.sentence, "winner": report.verdict.winner or ""}
    else:
        content = automatic_metrics(source.study(texts=True))
    values["content"] = adapter.dump_json(content).decode()
    # The clock counts waits for a busy processor, and CPU time counts other threads' work.
    seconds = overhead + min(time.monotonic() - wall, time.process_time() - cpu)
    now = timezone.now()
    values |= {"built_at": now, "due_at": now + timedelta(seconds=seconds / CPU_SHARE)}
    Snapshot.objects.filter(pk=snapshot.pk).update(**values)
    vars(snapshot).update(values)


def _delegate(source: Source, snapshot: Snapshot) -> None:
    last = snapshot.job
    # One that failed or was cancelled is tried again by hand, or once the ratings have changed.
    if last and (
        last.active or (last.state != Job.State.DONE and last.arguments["stamp"] == source.stamp)
    ):
        return
    with transaction.atomic():
        job = enqueue(
            source.record.project_id,
            rebuild,
            title=f"Compute {Part(snapshot.part).label} of {source.title}",
            link=source.url("" if snapshot.part == Part.REPORT else "metrics"),
            part=snapshot.part,
            stamp=source.stamp,
            owner=source.owner,
        )
        won = Snapshot.objects.filter(pk=snapshot.pk, job=last).update(job=job)
        if superseded := last if won else job:
            superseded.delete()
    snapshot.refresh_from_db(fields=["job"])


def rebuild(progress: Progress, part: str, stamp: str, owner: dict[str, int]) -> None:
    if source := find_source(**owner):
        progress.report(0, 0, "Reading the ratings" if part == Part.REPORT else "Reading the texts")
        _build(source, find(source, Part(part)), _JOB_START_SECONDS)
