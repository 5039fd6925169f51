from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from bots import tasks
from bots.actions.deletion import delete_prompt_set
from bots.browsing import prompts_page, wide_frames
from bots.forms.prompts import DrawForm, UploadForm
from bots.models import Bot
from bots.views import imports
from evalsite.accounts import audit
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.models import Role
from evalsite.forms import refusals_shown_on

QUICK_PAIRS = 100_000
QUICK_PROMPTS = 20_000
SHOWN_SETS = 6


@member(Role.VIEWER)
def prompt_set_list(request: ProjectRequest) -> HttpResponse:
    answered = Count("response_sets", filter=Q(response_sets__complete=True))
    prompt_sets = request.project.prompt_sets.visible().annotate(answered=answered).order_by("-pk")
    page = Paginator(prompt_sets, 50).get_page(request.GET.get("page"))
    return render(request, "bots/prompt_sets.html", {"page": page})


@member(Role.RESEARCHER)
def upload(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(request)
    if form.is_valid():
        files = form.cleaned_data["files"]
        with refusals_shown_on(form):
            title = f"Import {files[0].name}"
            return imports.start(
                request, tasks.import_files, form.arguments(), title=title, files=files
            )
    return render(request, "bots/upload.html", {"form": form})


@member(Role.RESEARCHER)
def draw(request: ProjectRequest) -> HttpResponse:
    form = DrawForm(request)
    if form.is_valid():
        corpus = form.cleaned_data["corpus"]
        with refusals_shown_on(form):
            return imports.start(
                request,
                tasks.draw_prompts,
                form.arguments(),
                title=f"Draw prompts from {corpus}",
                quick=corpus.size <= QUICK_PAIRS,
            )
    return render(request, "bots/draw.html", {"form": form})


@member(Role.VIEWER)
def detail(request: ProjectRequest, prompt_set_id: int) -> HttpResponse:
    prompt_set = get_object_or_404(request.project.prompt_sets.visible(), pk=prompt_set_id)
    response_sets = list(
        prompt_set.response_sets.visible().select_related("bot", "job").order_by("pk")
    )
    masked = set(prompt_set.response_sets.masked())
    complete = [response_set for response_set in response_sets if response_set.complete]
    shown = [response_set for response_set in complete if response_set not in masked][:SHOWN_SETS]
    page, rows = prompts_page(prompt_set, shown, request.GET.get("page"), samples=1)
    has_baseline = any(each.bot.kind == Bot.Kind.REFERENCE for each in response_sets)
    context = {
        "prompt_set": prompt_set,
        "response_sets": response_sets,
        "comparable": len(complete) > 1,
        "under_way": any(each.job and each.job.active for each in response_sets),
        "offer_references": not has_baseline and all(row.prompt.reference for row in rows),
        "masked": bool(masked),
        "references_masked": prompt_set.references_masked,
        "page": page,
        "rows": rows,
    }
    return render(request, "bots/prompt_set.html", context)


@member(Role.VIEWER)
def download(request: ProjectRequest, prompt_set_id: int) -> StreamingHttpResponse:
    from evalsite.tables import csv_chunks

    prompt_set = get_object_or_404(request.project.prompt_sets.visible(), pk=prompt_set_id)
    complete = prompt_set.response_sets.filter(complete=True).order_by("pk")
    response_sets = list(complete.exclude(pk__in=complete.masked()))
    audit.record(request.project.pk, request.user, "exported", f"the prompt set {prompt_set}")
    file_name = slugify(prompt_set.name)[:60] or "prompts"
    return StreamingHttpResponse(
        csv_chunks(wide_frames(prompt_set, response_sets)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{file_name}.csv"'},
    )


@require_POST
@member(Role.RESEARCHER)
def add_references(request: ProjectRequest, prompt_set_id: int) -> HttpResponse:
    prompt_set = get_object_or_404(request.project.prompt_sets.visible(), pk=prompt_set_id)
    return imports.start(
        request,
        tasks.add_references,
        {"prompt_set_id": prompt_set.pk},
        title=f"Add the reference answers of {prompt_set}",
        quick=prompt_set.size <= QUICK_PROMPTS,
    )


@require_POST
@member(Role.RESEARCHER)
def delete(request: ProjectRequest, prompt_set_id: int) -> HttpResponse:
    prompt_set = get_object_or_404(request.project.prompt_sets.visible(), pk=prompt_set_id)
    delete_prompt_set(prompt_set, request.user)
    return redirect("bots:prompt_sets", request.project.pk)
