"""The chat page. It holds the conversation itself, in hidden fields, so nothing is stored."""

import secrets

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from bots.backends.base import Decoding
from bots.chat import client
from bots.chat.protocol import MAX_CHARACTERS
from bots.models import Bot
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.models import Role
from evalsite.errors import UserError

MAX_BOTS = 6
MAX_TURNS = 100


def _talkative(request: ProjectRequest) -> QuerySet[Bot]:
    return request.project.bots.ready().order_by("name")


def _chosen(bots: QuerySet[Bot], ids: list[str]) -> list[Bot]:
    return [bot for bot in bots if str(bot.pk) in ids][:MAX_BOTS]


@member(Role.RESEARCHER)
def page(request: ProjectRequest) -> HttpResponse:
    bots = _talkative(request)
    asked = request.GET.getlist("bot")
    chosen = _chosen(bots, asked) if asked or len(bots) > MAX_BOTS else list(bots)
    context = {
        "bots": bots,
        "chosen": chosen,
        "too_many": len(asked) > MAX_BOTS,
        "most": MAX_BOTS,
        "longest": MAX_CHARACTERS,
    }
    return render(request, "chat/page.html", context)


@require_POST
@member(Role.RESEARCHER)
def say(request: ProjectRequest) -> HttpResponse:
    """Shows the message at once. Each bot's place then fetches its own reply."""
    chosen = _chosen(_talkative(request), request.POST.getlist("bot"))
    context = {"chosen": chosen, "message": request.POST.get("message", "")}
    return render(request, "chat/exchange.html", context)


@require_POST
@member(Role.RESEARCHER)
def answer(request: ProjectRequest, bot_id: int) -> HttpResponse:
    bot = get_object_or_404(_talkative(request), pk=bot_id)
    message = request.POST.get("message", "")
    turns = [*request.POST.getlist(f"turn-{bot.pk}")[-MAX_TURNS:], message]
    context = {"bot": bot, "message": message}
    try:
        context["reply"] = client.reply(bot, turns, _decoding(bot, request.POST.get("strategy")))
    except UserError as error:
        context["error"] = str(error)
    return render(request, "chat/reply.html", context)


@require_POST
@member(Role.RESEARCHER)
def warm_up(request: ProjectRequest, bot_id: int) -> HttpResponse:
    bot = get_object_or_404(_talkative(request), pk=bot_id)
    context = {"bot": bot, "warm": True}
    try:
        client.warm_up(bot)
    except UserError as error:
        context["error"] = str(error)
    return render(request, "chat/status.html", context)


def _decoding(bot: Bot, strategy: str | None) -> Decoding:
    if strategy == "sample":
        return Decoding("sample", seed=secrets.randbits(31))
    return Decoding("beam" if strategy == "beam" and bot.kind == Bot.Kind.NEURAL else "greedy")
