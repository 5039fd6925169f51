"""A round's practice items, qualification test, gold items and attention checks."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from annotations.check_items import delete_check, responses_per_task, save_check
from annotations.models import Check, Round
from annotations.pages.access import in_round, to_page
from annotations.pages.check_form import CheckForm
from annotations.pages.term_forms import CheckRulesForm
from evalsite.accounts.access import ProjectRequest
from evalsite.accounts.models import Role
from evalsite.forms import refusals_shown_on

Purpose = Check.Purpose

SECTIONS = {
    Purpose.PRACTICE: ("Practice", "These come first, each followed by your answers and feedback."),
    Purpose.QUALIFICATION: (
        "Qualification test",
        "It follows the practice. A rater who misses the pass mark is screened out.",
    ),
    Purpose.GOLD: ("Gold items", "They look like real tasks and are mixed in among them."),
    Purpose.ATTENTION: (
        "Attention checks",
        "Mixed in too. Their own text says which answer to give, so only a reader passes.",
    ),
}


@in_round(Role.RESEARCHER)
def check_list(request: ProjectRequest, round: Round) -> HttpResponse:
    """Not for viewers, who may be raters too."""
    form = CheckRulesForm(round, request.POST or None)
    if form.apply(request):
        messages.success(request, "Saved.")
        return to_page("checks", round)
    checks = round.checks.with_tallies()
    sections = [
        (purpose, title, words, [check for check in checks if check.purpose == purpose])
        for purpose, (title, words) in SECTIONS.items()
        if not (round.is_live and purpose == Purpose.GOLD)
    ]
    context = {"round": round, "form": form, "sections": sections}
    context["usual_responses"] = responses_per_task(round)
    return render(request, "annotations/checks.html", context)


@in_round(Role.RESEARCHER)
def edit(request: ProjectRequest, round: Round, check_id: int | None = None) -> HttpResponse:
    fresh = Check(round=round, purpose=request.GET.get("purpose", Purpose.PRACTICE))
    check = get_object_or_404(round.checks, pk=check_id) if check_id else fresh
    form = CheckForm(round, check, request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            save_check(form.written())
            return to_page("checks", round)
    return render(request, "annotations/check.html", {"round": round, "form": form})


@require_POST
@in_round(Role.RESEARCHER)
def delete(request: ProjectRequest, round: Round, check_id: int) -> HttpResponse:
    delete_check(get_object_or_404(round.checks, pk=check_id))
    return to_page("checks", round)
