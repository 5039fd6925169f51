"""A project's trained bots, for any OpenAI client that holds a researcher's token."""

import threading

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse

from bots.chat.client import ask
from bots.chat.protocol import ApiError, completion, endpoint, read_chat
from bots.models import Bot
from evalsite.accounts.models import Membership, Role, Token
from evalsite.credentials import bearer_token

# Each request holds one of a web process's eight threads, and raters need the others.
AT_ONCE = 4
_places = threading.BoundedSemaphore(AT_ONCE)


@endpoint("GET")
def model_list(request: HttpRequest, project_id: int) -> HttpResponse:
    bots = _hosted(request, project_id).order_by("name")
    return JsonResponse({"object": "list", "data": [_described(bot) for bot in bots]})


@endpoint("GET")
def model_detail(request: HttpRequest, project_id: int, name: str) -> HttpResponse:
    return JsonResponse(_described(_named(_hosted(request, project_id), name)))


@endpoint("POST")
def completions(request: HttpRequest, project_id: int) -> HttpResponse:
    bots = _hosted(request, project_id)
    chat = read_chat(request)
    bot = _named(bots, chat.model)
    if not _places.acquire(blocking=False):
        raise ApiError(f"Send at most {AT_ONCE} requests at once.", 429, "rate_limit_exceeded")
    try:
        return completion(chat, ask(bot, chat.turns, chat.decoding))
    finally:
        _places.release()


def _hosted(request: HttpRequest, project_id: int) -> QuerySet[Bot]:
    """Endpoints are left out: the site is no proxy for other servers."""
    user = Token.objects.user_for(bearer_token(request))
    if user is None:
        raise ApiError("Use a token from your account page as the API key.", 401, "invalid_api_key")
    if not Membership.objects.filter(user=user, project=project_id, role__gte=Role.RESEARCHER):
        message = "You are not a researcher in a project at this address. Check the base URL."
        raise ApiError(message, 404, "not_found")
    return Bot.objects.ready().filter(project=project_id).exclude(kind=Bot.Kind.ENDPOINT)


def _named(bots: QuerySet[Bot], name: str) -> Bot:
    # Compared here, since not every string that JSON can hold can be sent to a database.
    for bot in bots:
        if bot.name == name:
            return bot
    message = "No trained bot has that name. GET models lists those that are ready."
    raise ApiError(message, 404, "model_not_found")


def _described(bot: Bot) -> dict[str, object]:
    created = int(bot.created_at.timestamp())
    return {"id": bot.name, "object": "model", "created": created, "owned_by": "evalsite"}
