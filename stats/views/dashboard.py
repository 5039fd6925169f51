"""The report of a round or an imported file."""

from dataclasses import replace
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from evalsite.accounts.access import ProjectRequest
from evalsite.jobs.models import Job
from stats import snapshots
from stats.documents.blocks import Text
from stats.documents.compose import PAPERWORK_KEYS, compose
from stats.downloads import DOWNLOADS, download, make_document
from stats.models import Snapshot
from stats.ordering import order
from stats.sources import Source
from stats.views.frame import html, markup_for, of_source, render_results

_ROWS_PER_PAGE = 100


@require_safe
@of_source
def summary(request: ProjectRequest, source: Source) -> HttpResponse:
    snapshot = snapshots.refreshed(source)
    context = _progress(source, snapshot) | _figures(source, snapshot)
    return render_results(request, source, "summary", **context)


@require_safe
@of_source
def poll(request: ProjectRequest, source: Source) -> HttpResponse:
    """Sends only what is newer than the stamps that the page holds."""
    if request.GET.get("status", "") != _status(source):
        return HttpResponseClientRefresh()
    snapshot = snapshots.refreshed(source, polling=True)
    context = _progress(source, snapshot)
    if request.GET.get("figures") != snapshot.stamp:
        context |= _figures(source, snapshot)
    elif request.GET.get("progress") == _progress_stamp(source, snapshot):
        return HttpResponse(status=204)
    return render_results(request, source, "poll", **context)


def _status(source: Source) -> str:
    return getattr(source.record, "status", "")


def _progress_stamp(source: Source, snapshot: Snapshot) -> str:
    return source.stamp + (snapshot.job.state if snapshot.job else "")


def _progress(source: Source, snapshot: Snapshot) -> dict[str, object]:
    held = {
        "status": _status(source),
        "progress": _progress_stamp(source, snapshot),
        "figures": snapshot.stamp,
    }
    behind = snapshot.stamp != source.stamp
    polls = source.live or behind
    return {
        "snapshot": snapshot,
        "behind": behind,
        "poll": f"{source.url('poll')}?{urlencode(held)}" if polls else "",
    }


def _figures(source: Source, snapshot: Snapshot) -> dict[str, object]:
    report = snapshots.read(snapshot)
    if report is None:
        return {}
    document = compose(report)
    markup = markup_for(source, document)
    verdict, *others = (each for each in document.sections if each.key not in PAPERWORK_KEYS)
    return {
        "rated": report.counts.ratings,
        "verdict": html(markup.section(verdict)),
        "facts": html(markup.facts()),
        "sections": others,
        "body": html(*map(markup.section, others)),
    }


@require_safe
@of_source
def metrics(request: ProjectRequest, source: Source) -> HttpResponse:
    report, body = snapshots.read(snapshots.refreshed(source, polling=True)), ""
    snapshot = snapshots.refreshed(source, Snapshot.Part.METRICS)
    if report and (found := snapshots.read(snapshot)):
        document = compose(replace(report, metrics=found))
        markup = markup_for(source, document)
        body = html(*(markup.section(each) for each in document.sections if each.key == "metrics"))
    behind = snapshot.stamp != source.stamp
    return render_results(
        request, source, "metrics", body=body, snapshot=snapshot, behind=behind, report=report
    )


@require_safe
@of_source
def methods(request: ProjectRequest, source: Source) -> HttpResponse:
    snapshot = snapshots.refreshed(source)
    context: dict[str, object] = {"snapshot": snapshot}
    context["stale"] = snapshots.if_stale(source, snapshot)
    if report := snapshots.read(snapshot):
        document = compose(report, source.protocol())
        sections = {section.key: section for section in document.sections}
        blocks = sections["methods"].blocks if "methods" in sections else []
        context["paragraph"] = " ".join(each.text for each in blocks if isinstance(each, Text))
        markup = markup_for(source, document, cut_short=False)
        context["datasheet"] = html(markup.section(sections["datasheet"]))
    return render_results(request, source, "methods", **context)


@require_safe
@of_source
def exhibit(request: ProjectRequest, source: Source, key: str) -> HttpResponse:
    """All of a table or chart that the summary cuts short."""
    snapshot = snapshots.refreshed(source)
    if not (report := snapshots.read(snapshot)):
        raise Http404("This report has not been computed yet.")
    document = compose(report)
    if all(block.key != key for block in document.exhibits()):
        snapshot = snapshots.find(source, Snapshot.Part.METRICS)
        document = compose(replace(report, metrics=snapshots.read(snapshot) or ()))
    if not (block := next((each for each in document.exhibits() if each.key == key), None)):
        raise Http404("This report has no such table or chart.")
    page = Paginator(range(len(block.rows)), _ROWS_PER_PAGE).get_page(request.GET.get("page"))
    part = block.part(page.start_index() - 1, page.end_index())
    body = html(markup_for(source, document, cut_short=False).block(part, broad=True))
    stale = snapshots.if_stale(source, snapshot)
    return render_results(request, source, "exhibit", body=body, page=page, stale=stale)


@require_safe
@of_source
def export(request: ProjectRequest, source: Source, name: str) -> HttpResponseBase:
    """`?job=` collects a file that a job made, and `?waiting=` is the page that follows the job."""
    if name in DOWNLOADS and (ticket := request.GET.get("waiting")):
        job = order(source, make_document, name, ticket)
        if str(job.pk) == ticket:
            return render_results(request, source, "export", job=job, download=DOWNLOADS[name])
        return redirect(f"{request.path}?waiting={job.pk}")
    file = download(source, name, request.user, request.GET.get("job", ""))
    return redirect(f"{request.path}?waiting={file.pk}") if isinstance(file, Job) else file
