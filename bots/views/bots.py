from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from bots.actions.bots import add_retrieval_bot, rename_bot
from bots.actions.deletion import delete_bot
from bots.forms.bots import RetrievalForm
from bots.models import Bot
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.models import Role
from evalsite.forms import refusals_shown_on


@member(Role.VIEWER)
def bot_list(request: ProjectRequest) -> HttpResponse:
    answered = Count("response_sets", filter=Q(response_sets__complete=True))
    bots = request.project.bots.visible().annotate(answered=answered).order_by("-pk")
    page = Paginator(bots.select_related("corpus", "training__job"), 60).get_page(
        request.GET.get("page")
    )
    context = {
        "page": page,
        "any_answering": any(bot.can_answer for bot in page),
        "any_trained": any(bot.kind == Bot.Kind.NEURAL and bot.corpus_id for bot in page),
    }
    return render(request, "bots/bots.html", context)


@member(Role.VIEWER)
def detail(request: ProjectRequest, bot_id: int) -> HttpResponse:
    bot = get_object_or_404(request.project.bots.visible(), pk=bot_id)
    response_sets = bot.response_sets.visible().select_related("prompt_set", "job").order_by("-pk")
    return render(request, "bots/bot.html", {"bot": bot, "response_sets": response_sets})


@member(Role.RESEARCHER)
def add_retrieval(request: ProjectRequest) -> HttpResponse:
    form = RetrievalForm(request)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(add_retrieval_bot(**form.cleaned_data))
    return render(request, "bots/retrieval.html", {"form": form})


@require_POST
@member(Role.RESEARCHER)
def rename(request: ProjectRequest, bot_id: int) -> HttpResponse:
    bot = get_object_or_404(request.project.bots.visible(), pk=bot_id)
    rename_bot(bot, request.POST.get("name", ""))
    return redirect(bot)


@require_POST
@member(Role.RESEARCHER)
def delete(request: ProjectRequest, bot_id: int) -> HttpResponse:
    delete_bot(get_object_or_404(request.project.bots.visible(), pk=bot_id), request.user)
    return redirect("bots:list", request.project.pk)
