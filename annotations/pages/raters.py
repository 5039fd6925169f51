"""A round's raters: their links, their progress, and what a researcher can do about them."""

import socket
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations import prolific, raters, terms
from annotations.conduct import conduct_of
from annotations.models import Rater, Round
from annotations.pages.access import go_back, in_round, to_page
from annotations.pages.term_forms import AddRatersForm, OpenLinkForm
from annotations.planner import usual_raters
from annotations.staffing import shortfall
from evalsite.accounts import audit
from evalsite.accounts.access import ProjectRequest
from evalsite.accounts.models import Role
from evalsite.forms import refusals_shown_on
from evalsite.links import public_link
from evalsite.tables import clean_text, csv_chunks

PER_PAGE = 50
MOST_COPIED = 200  # links in "Copy all"; the CSV has any number
MOST_SCREENED = 2000  # raters among whom the flagged are looked for, the latest first
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@never_cache
@in_round(Role.VIEWER)
def rater_list(request: ProjectRequest, round: Round) -> HttpResponse:
    return _list(request, round)


def _list(request: ProjectRequest, round: Round, **forms: object) -> HttpResponse:
    everyone, found = round.raters.order_by("pk"), _searched(request, round)
    if "flagged" in request.GET:
        worked = list(found.filter(last_number__gt=0).reverse()[:MOST_SCREENED])
        flagged = [each for each in conduct_of(round, worked[::-1]) if each.flags]
        page: Any = Paginator(flagged, PER_PAGE).get_page(request.GET.get("page"))
        rows = list(page)
    else:
        page = Paginator(found, PER_PAGE).get_page(request.GET.get("page"))
        rows = conduct_of(round, list(page))
    context = {
        "round": round,
        "page": page,
        "rows": rows,
        "rater_count": everyone.count(),
        "shortfall": shortfall(round),
        "usual_raters": usual_raters(round),
    }
    if request.role >= Role.RESEARCHER:
        context |= _invitations(request, round) | forms
    return render(request, "annotations/raters.html", context)


@in_round(Role.VIEWER)
def shortfall_notice(request: ProjectRequest, round: Round) -> HttpResponse:
    context = {"round": round, "shortfall": shortfall(round)}
    return render(request, "annotations/shortfall_watch.html", context)


def _searched(request: ProjectRequest, round: Round) -> QuerySet[Rater]:
    words = clean_text(request.GET.get("q", "")).strip()
    match = Q(pseudonym__icontains=words)
    if request.role >= Role.RESEARCHER:
        match |= Q(name__icontains=words) | Q(prolific_id__icontains=words)
    return round.raters.filter(match if words else Q()).order_by("pk")


def _invitations(request: ProjectRequest, round: Round) -> dict[str, Any]:
    site = public_link(request, "/").removesuffix("/")
    invited = list(round.raters.invited()[: MOST_COPIED + 1])
    lines = (
        f"{rater.name or rater.pseudonym}: {site}{rater.get_absolute_url()}" for rater in invited
    )
    participants = prolific.participants(round)
    return {
        "site": site,
        "sharing_command": urlsplit(site).hostname in LOOPBACK and _sharing_command(request),
        "invited": len(invited),
        "all_links": "\n".join(lines) if len(invited) <= MOST_COPIED else "",
        "open_link": prolific.open_link(request, round),
        "participants": len(participants),
        "to_approve": [
            each.prolific_id for each in participants if each.advice == prolific.APPROVE
        ],
        "add_form": AddRatersForm(),
        "link_form": OpenLinkForm(round),
    }


def _sharing_command(request: ProjectRequest) -> str:
    port = request.get_port()
    address = f"http://{socket.gethostname().lower()}:{port}"
    program = "./run" if (Path(sys.prefix).parent / "run").is_file() else "evalsite"
    return f"EVALSITE_URL={address} {program} start --host 0.0.0.0 --port {port}"


@in_round(Role.RESEARCHER)
def add(request: ProjectRequest, round: Round) -> HttpResponse:
    form = AddRatersForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            added = raters.add_raters(round, form.cleaned_data["names"])
            who = added[0].pseudonym if len(added) == 1 else f"{len(added):,} raters"
            messages.success(request, f"Added {who}. Send each their own link.")
            return to_page("raters", round)
    return _list(request, round, add_form=form)


@in_round(Role.RESEARCHER)
def open_link(request: ProjectRequest, round: Round) -> HttpResponse:
    form = OpenLinkForm(round, request.POST or None)
    if "replace" in request.POST:
        terms.replace_open_link(round, request.user)
    elif not form.apply(request):
        return _list(request, round, link_form=form)
    return to_page("raters", round)


@never_cache
@in_round(Role.RESEARCHER)
def links_csv(request: ProjectRequest, round: Round) -> HttpResponse:
    rows = [
        (rater.pseudonym, rater.name, public_link(request, rater.get_absolute_url()))
        for rater in round.raters.invited()
    ]
    return _csv(request, round, "links", ["rater", "name", "link"], rows)


@never_cache
@in_round(Role.RESEARCHER)
def prolific_csv(request: ProjectRequest, round: Round) -> HttpResponse:
    rows = [(p.prolific_id, p.pseudonym, p.tasks, p.advice) for p in prolific.participants(round)]
    return _csv(request, round, "participants", ["participant", "rater", "tasks", "advice"], rows)


def _csv(
    request: ProjectRequest, round: Round, what: str, columns: list[str], rows: list[Any]
) -> HttpResponse:
    audit.record(round.project_id, request.user, "exported", f"the {what} of {round.name}")
    return HttpResponse(
        b"".join(csv_chunks(pl.DataFrame(rows, schema=columns, orient="row"))),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="round-{round.pk}-{what}.csv"'},
    )


@never_cache
@in_round(Role.RESEARCHER)
def rater_page(request: ProjectRequest, round: Round, rater_id: int) -> HttpResponse:
    rater = get_object_or_404(round.raters, pk=rater_id)
    context = {
        "round": round,
        "rater": rater,
        "row": conduct_of(round, [rater])[0],
        "link": public_link(request, rater.get_absolute_url()),
    }
    return render(request, "annotations/rater.html", context)


@require_POST
@in_round(Role.RESEARCHER)
def act(request: ProjectRequest, round: Round, rater_id: int, action: str) -> HttpResponse:
    rater = get_object_or_404(round.raters, pk=rater_id, withdrawn=False)
    typed = clean_text(request.POST.get("text", ""))
    match action:
        case "name":
            terms.name_rater(rater, typed)
            outcome = "Saved."
        case "release":
            raters.release(rater)
            outcome = "Their task is free for someone else."
        case "relink":
            raters.replace_link(rater)
            outcome = "The old link no longer works. Send them the new one."
        case "exclude":
            raters.exclude(rater, typed[:2000], request.user)
            outcome = f"{rater} is excluded, and their places are open again."
        case "reinstate":
            raters.reinstate(rater, request.user)
            outcome = f"{rater} counts again."
        case "erase":
            raters.withdraw(rater)
            outcome = f"Everything that {rater} gave is erased."
        case _:
            raters.remove(rater)
            outcome = f"Removed the unused link of {rater}."
    messages.success(request, outcome)
    return to_page("raters", round) if action in ("erase", "remove") else go_back(request, round)
