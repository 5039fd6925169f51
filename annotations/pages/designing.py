"""Designs a round: the form, its live parts, and the preview."""

from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from annotations.copies import launch_pilot
from annotations.drafts import Entrant, create_draft
from annotations.models import Round
from annotations.opening import open_to_raters
from annotations.pages.access import in_round, to_page
from annotations.pages.design_form import LIVE, DesignForm, GapForm
from annotations.planner import need_for, usual_raters
from annotations.preflight import entrants_of, look_ahead
from annotations.rating.preview import render_preview
from annotations.revising import revise_draft
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.models import Role
from evalsite.forms import refusals_shown_on

LAUNCHERS = {"launch": open_to_raters, "pilot": launch_pilot}


@member(Role.RESEARCHER)
def create(request: ProjectRequest) -> HttpResponse:
    return _design(request, None)


@in_round(Role.RESEARCHER)
def edit(request: ProjectRequest, round: Round) -> HttpResponse:
    if round.status != Round.Status.DRAFT:
        return to_page("setup", round)
    return _design(request, round)


def _design(request: ProjectRequest, draft: Round | None) -> HttpResponse:
    wanted = {key: request.GET[key] for key in ("prompt_set", "rubric") if key in request.GET}
    form = DesignForm(request.project, draft, request.POST or None, **wanted)
    if form.is_valid():
        action = request.POST.get("action", "")
        with refusals_shown_on(form), transaction.atomic():
            round = _store(form)
            if action in LAUNCHERS:
                LAUNCHERS[action](round, request.user)
                return to_page("raters", round)
            return to_page("preview" if action == "preview" else "setup", round)
    context = {"form": form, "draft": draft, "gap_form": GapForm()}
    return render(request, "annotations/design.html", context)


def _store(form: DesignForm) -> Round:
    entrants, rubric, settings = form.design()
    if form.draft is None:
        return create_draft(form.project, entrants, rubric, **settings)
    revise_draft(form.draft, entrants, rubric, **settings)
    return form.draft


def _edited_draft(request: ProjectRequest) -> Round | None:
    number = request.POST.get("draft", "")
    return get_object_or_404(request.project.rounds, pk=number) if number.isdecimal() else None


def _usual_rubric(kind: str) -> str:
    return "stock-1" if kind in LIVE else "stock-0"


@require_POST
@member(Role.RESEARCHER)
def measure(request: ProjectRequest) -> HttpResponse:
    """The rubric's fields again, after a change that alters what they may be.

    A new kind brings its usual rubric unless another was picked, and a new rubric its usual score.
    """
    fields = ("kind", "rubric", "primary_criterion", "primary_score")
    chosen = {field: request.POST.get(field, "") for field in fields}
    if chosen["rubric"] == _usual_rubric(request.POST.get("former_kind", "")):
        chosen["rubric"] = _usual_rubric(chosen["kind"])
    if chosen["rubric"] != request.POST.get("former_rubric"):
        del chosen["primary_score"]
    form = DesignForm(request.project, _edited_draft(request), **chosen)
    response = render(request, "annotations/measure.html", {"form": form})
    response["HX-Trigger-After-Settle"] = "measured"
    return response


@require_POST
@member(Role.RESEARCHER)
def estimate(request: ProjectRequest) -> HttpResponse:
    """What the form's design would take, with nothing stored."""
    draft = _edited_draft(request)
    form = DesignForm(request.project, draft, request.POST)
    if not form.is_valid():
        return render(request, "annotations/outlook.html", {"form": form})
    entrants, rubric, settings = form.design()
    figures = draft.pilot_figures if draft else {}
    round = Round(rubric_definition=rubric.as_json(), pilot_figures=figures, **settings)
    return _outlook(request, round, entrants, request.POST)


@in_round(Role.VIEWER)
def outlook(request: ProjectRequest, round: Round) -> HttpResponse:
    return _outlook(request, round, entrants_of(round), request.GET)


def _outlook(
    request: ProjectRequest, round: Round, entrants: list[Entrant], typed: Any
) -> HttpResponse:
    gap_form = GapForm(typed)
    context: dict[str, Any] = {"round": round, "gap_form": gap_form, "raters": usual_raters(round)}
    if len({entrant.name for entrant in entrants}) > 1 and (round.size or not round.is_live):
        ahead = context["outlook"] = look_ahead(round, entrants)
        context["seconds_each"] = ahead.forecast.seconds / usual_raters(round)
        if gap_form.is_valid() and (gap := gap_form.cleaned_data["gap"]):
            context["need"] = need_for(gap / 100, round, ahead.arms, ahead.forecast)
    return render(request, "annotations/outlook.html", context)


@in_round(Role.VIEWER)
def preview(request: ProjectRequest, round: Round) -> HttpResponse:
    return render_preview(request, round)
