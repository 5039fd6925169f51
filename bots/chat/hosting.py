"""The chat process's one address. It keeps the bots that were used last loaded."""

import threading

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound, HttpResponseServerError
from django.urls import path
from django.utils.crypto import constant_time_compare

from bots.backends.base import Backend, Question
from bots.backends.registry import check_can_answer, open_backend
from bots.chat.protocol import ApiError, completion, endpoint, read_chat
from bots.models import Bot
from evalsite.credentials import bearer_token

MAX_LOADED = 12


class Loaded:
    def __init__(self) -> None:
        self._backends: dict[tuple, Backend] = {}
        self._reordering, self._loading = threading.Lock(), threading.Lock()

    def backend(self, bot: Bot) -> Backend:
        if bot.kind == Bot.Kind.ENDPOINT:
            # Opened afresh, so that a changed key or a withdrawn host counts at once.
            return open_backend(bot)
        key = (bot.pk, bot.created_at)
        if backend := self._use(key):
            return backend
        # Keras builds under global settings, so one bot loads at a time. Loaded ones do not wait.
        with self._loading:
            backend = self._use(key) or open_backend(bot)
            self._use(key, backend)
        return backend

    def _use(self, key: tuple, new: Backend | None = None) -> Backend | None:
        with self._reordering:
            if backend := self._backends.pop(key, new):
                self._backends[key] = backend
            if len(self._backends) > MAX_LOADED:
                del self._backends[next(iter(self._backends))]
            return backend


loaded = Loaded()


@endpoint("POST")
def completions(request: HttpRequest) -> HttpResponse:
    if not constant_time_compare(bearer_token(request), settings.CHAT_KEY):
        message = "The chat process refused the site's key. Give both one EVALSITE_SECRET_KEY."
        raise ApiError(message, 401, "invalid_api_key")
    chat = read_chat(request)
    bot = Bot.objects.filter(pk=chat.model).first() if chat.model.isdecimal() else None
    if bot is None:
        raise ApiError("This bot no longer exists. Choose another.", 404, "model_not_found")
    check_can_answer(bot, chat.decoding)
    first = chat.decoding.seed
    questions = [
        Question(chat.turns[-1], chat.turns[:-1], seed % 2**31)
        for seed in range(first, first + chat.decoding.samples)
    ]
    batches = loaded.backend(bot).answer(questions, chat.decoding)
    answers = sorted((each for batch in batches for each in batch), key=lambda each: each.index)
    for answer in answers:
        if answer.error:
            raise ApiError(answer.error, 502, "failed")
    return completion(chat, answers)


# The site's own error pages link to addresses that this process lacks.
def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return HttpResponseNotFound("This is evalsite's chat process.", content_type="text/plain")


def handler500(request: HttpRequest) -> HttpResponse:
    return HttpResponseServerError(content_type="text/plain")


urlpatterns = [path("v1/chat/completions", completions)]
