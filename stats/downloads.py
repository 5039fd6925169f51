"""The files that a dashboard offers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from django.http import Http404, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evalsite.accounts import audit
from evalsite.accounts.models import User
from evalsite.jobs.models import Job
from evalsite.jobs.running import Progress
from stats import snapshots
from stats.documents.formats import render
from stats.documents.pseudonyms import with_pseudonymous_raters
from stats.exports.bundle import bundle_chunks
from stats.exports.ratings import ratings_csv
from stats.models import Snapshot
from stats.ordering import order
from stats.report.results import Report
from stats.sources import ImportSource, Source, find_source

# Their metrics are about half a second's work.
_QUICK_CHARACTERS = 200_000
_STREAMED = {"ratings.csv": ratings_csv, "bundle.zip": bundle_chunks}


@dataclass(frozen=True)
class Download:
    title: str
    purpose: str
    content_type: str


_CSV, _ZIP = "text/csv; charset=utf-8", "application/zip"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
DOWNLOADS = {
    "report.pdf": Download("Report as PDF", "To send to a reviewer", "application/pdf"),
    "report.html": Download("Report as HTML", "One file, offline", "text/html; charset=utf-8"),
    "report.xlsx": Download("Workbook", "Every table, as numbers", _XLSX),
    "report.tex": Download("LaTeX tables", "With the methods paragraph", "application/x-tex"),
    "charts.zip": Download("Charts", "As SVG and PNG", _ZIP),
    "kappa.csv": Download("Kappa report as CSV", "A row per criterion", _CSV),
    "report.json": Download("Report as JSON", "For scripts", "application/json"),
    "ratings.csv": Download("Ratings as CSV", "A row per rating", _CSV),
    "bundle.zip": Download("Bundle", "To reproduce every figure", _ZIP),
}


def download(
    source: Source, name: str, user: User | None, ticket: str = ""
) -> StreamingHttpResponse | Job:
    """The file, or the job that is making it. Come back with that job's id as the `ticket`.

    Raters have pseudonyms in every file, and a masked round gives no texts.
    """
    if name not in DOWNLOADS:
        raise Http404(f"There is no such export. Choose from {', '.join(DOWNLOADS)}.")
    chunks = _ratings(source, name) if name in _STREAMED else _document(source, name, ticket)
    if isinstance(chunks, Job):
        return chunks
    audit.record(source.record.project_id, user, "exported", f"{name} of {source.title}")
    words = [slugify(source.title)[:60], "simulated" * source.record.simulated, name]
    disposition = content_disposition_header(True, "-".join(filter(None, words)))
    headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-store"}
    return StreamingHttpResponse(chunks, DOWNLOADS[name].content_type, headers=headers)


def _ratings(source: Source, name: str) -> Iterator[bytes]:
    with source.parts() as parts:
        yield from _STREAMED[name](parts)


def _document(source: Source, name: str, ticket: str) -> list[bytes] | Job:
    if not ticket and _is_quick(source, name):
        return [_rendered(source, name)]
    job = order(source, make_document, name, ticket)
    if job.state != Job.State.DONE:
        return job
    made = bytes(snapshots.find(source, name).file)
    # A rater's withdrawal erases what was made before it.
    return [made] if made else order(source, make_document, name)


def _is_quick(source: Source, name: str) -> bool:
    if not snapshots.is_quick(source):
        return False
    if name == "kappa.csv" or snapshots.is_current(source, Snapshot.Part.METRICS):
        return True
    batches = source.texts().batches()
    sizes = accumulate(int(batch["response"].str.len_bytes().sum()) for batch in batches)
    return all(size <= _QUICK_CHARACTERS for size in sizes)


def _rendered(source: Source, name: str) -> bytes:
    report = snapshots.current_report(source)
    if name != "kappa.csv":
        report = replace(report, metrics=snapshots.current_metrics(source))
    report = with_pseudonymous_raters(report) if isinstance(source, ImportSource) else report
    return render(report, name.rpartition(".")[2], source.protocol())


def make_document(progress: Progress, owner: dict[str, int], name: str) -> None:
    if source := find_source(**owner):
        progress.report(0, 0, "Computing the figures and the automatic metrics")
        slot, began = snapshots.find(source, name), timezone.now()
        no_newer = Snapshot.objects.filter(pk=slot.pk).exclude(built_at__gt=began)
        no_newer.update(file=_rendered(source, name), built_at=began)


def report_or_job(source: Source, ticket: str = "") -> Report | Job:
    """The report of the ratings as they stand, or as they stood when the ticket was given."""
    if snapshots.is_current(source, Snapshot.Part.REPORT) or snapshots.is_quick(source):
        return snapshots.current_report(source)
    job = order(source, make_report, "the report", ticket)
    if job.state != Job.State.DONE:
        return job
    made = snapshots.read(snapshots.find(source, Snapshot.Part.REPORT))
    return made or order(source, make_report, "the report")


def make_report(progress: Progress, owner: dict[str, int], name: str) -> None:
    if source := find_source(**owner):
        progress.report(0, 0, "Reading the ratings")
        snapshots.current_report(source)
