from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotations.launching import workload
from annotations.models import Round
from annotations.pages.access import in_round
from evalsite.accounts.access import ProjectRequest
from evalsite.accounts.models import Role
from evalsite.errors import UserError
from evalsite.forms import refusals_shown_on
from stats.judging import actions
from stats.judging.cost import judging_cost
from stats.judging.forms import AskForm, UploadForm
from stats.judging.sheets import blank_sheet
from stats.judging.subjects import require_judgeable
from stats.models import Judge

UNUSABLE = Q(label=None, value=None)
EXAMPLES = 5


@require_GET
@in_round(Role.VIEWER)
def judge(request: ProjectRequest, round: Round) -> HttpResponse:
    """With a filled-in form in its query, it shows the cost and the button that starts the job."""
    ask, shown = AskForm(request.GET or None, round), {}
    if ask.is_valid() and "change" not in request.GET:
        with refusals_shown_on(ask):
            cost = judging_cost(round, ask.cleaned_data["bot"], ask.scope())
            shown = {"cost": cost, "money": cost.money(*ask.prices())}
    return _page(request, round, ask=ask, **shown)


@require_POST
@in_round(Role.RESEARCHER)
def start(request: ProjectRequest, round: Round) -> HttpResponse:
    ask = AskForm(request.POST, round)
    if not ask.is_valid():
        return _page(request, round, ask=ask)
    return redirect(
        actions.start_judging(round, ask.cleaned_data["bot"], request.user, ask.scope())
    )


@require_POST
@in_round(Role.RESEARCHER)
def upload(request: ProjectRequest, round: Round) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES)
    if form.is_valid():
        with refusals_shown_on(form, "file"):
            file, name = form.cleaned_data["file"], form.cleaned_data["name"]
            return redirect(actions.upload_scores(round, file, name, request.user))
    return _page(request, round, upload=form)


@in_round(Role.RESEARCHER)
def sheet(request: ProjectRequest, round: Round) -> HttpResponseBase:
    require_judgeable(round)
    headers = {"Content-Disposition": 'attachment; filename="judge-scores.csv"'}
    return StreamingHttpResponse(blank_sheet(round), "text/csv; charset=utf-8", headers=headers)


@require_POST
@in_round(Role.RESEARCHER)
def retry(request: ProjectRequest, round: Round) -> HttpResponse:
    actions.ask_again(found := get_object_or_404(Judge, round=round))
    return redirect(found)


@require_POST
@in_round(Role.RESEARCHER)
def remove(request: ProjectRequest, round: Round) -> HttpResponse:
    actions.remove_judge(get_object_or_404(Judge, round=round), request.user)
    return redirect("stats:judge", request.project.pk, round.pk)


def _page(request: ProjectRequest, round: Round, **given: Any) -> HttpResponse:
    context = {"round": round, "ask": AskForm(None, round), "upload": UploadForm()} | given
    try:
        require_judgeable(round)
    except UserError as error:
        return render(request, "judging/judge.html", {"round": round, "obstacle": str(error)})
    context["work"] = workload(round)
    if found := Judge.objects.select_related("job").filter(round=round).first():
        context["judge"] = found
        context["tally"] = found.judgements.aggregate(
            all=Count("pk"),
            unusable=Count("pk", filter=UNUSABLE & Q(failed=False)),
            failed=Count("pk", filter=Q(failed=True)),
        )
        said = found.judgements.exclude(said="").order_by("-failed", "pk")
        context["examples"] = said.values_list("said", flat=True)[:EXAMPLES]
    return render(request, "judging/judge.html", context)
