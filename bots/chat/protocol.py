"""The OpenAI chat-completions protocol, which the public API and the chat process both speak."""

import json
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from bots.backends.base import Answer, Decoding
from evalsite.errors import UserError

MAX_MESSAGES = 1000
MAX_CHARACTERS = 20_000
MAX_BEAM_WIDTH = 50
_UNSUPPORTED = ("tools", "functions", "logprobs", "logit_bias", "stop", "audio")


class ApiError(UserError):
    def __init__(self, message: str, status: int = 400, code: str = "invalid_request") -> None:
        super().__init__(message)
        self.status, self.code = status, code


@dataclass(frozen=True)
class Chat:
    """`turns` alternate, oldest first, and the last is the person's."""

    model: str
    turns: tuple[str, ...]
    decoding: Decoding
    stream: bool = False

    def as_json(self) -> bytes:
        roles = ("assistant", "user")
        messages = [
            {"role": roles[(len(self.turns) - place) % 2], "content": turn}
            for place, turn in enumerate(self.turns)
        ]
        decoding = self.decoding
        body = {
            "model": self.model,
            "messages": messages,
            "temperature": decoding.temperature if decoding.strategy == "sample" else 0,
            "beam_width": decoding.beam_width if decoding.strategy == "beam" else None,
            "top_p": decoding.top_p,
            "n": decoding.samples,
            "seed": decoding.seed,
            "max_tokens": decoding.max_tokens,
        }
        return json.dumps(body).encode()


def endpoint(method: str) -> Callable[[Callable[..., HttpResponse]], Callable[..., HttpResponse]]:
    """A view that takes a key in place of a session, and words refusals as OpenAI does."""

    def decorate(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @csrf_exempt
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            try:
                if request.method != method:
                    raise ApiError(f"Use {method} here.", 405)
                return view(request, **arguments)
            except UserError as error:
                return _refusal(error if isinstance(error, ApiError) else ApiError(str(error)))

        return guarded

    return decorate


def _refusal(error: ApiError) -> JsonResponse:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"error": {"message": str(error), "type": kind, "param": None, "code": error.code}}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
    return JsonResponse(body, status=error.status, headers=headers.get(error.status))


def read_chat(request: HttpRequest) -> Chat:
    try:
        body = json.loads(request.body)
    except RequestDataTooBig:
        raise ApiError("The request is too large. Leave earlier messages out.", 413) from None
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise ApiError("The request's body must be one JSON object.")
    for name in _UNSUPPORTED:
        if body.get(name):
            raise ApiError(f'These bots do not support "{name}". Leave it out.')
    if not (model := _value(body, "model", str)):
        raise ApiError('Name the bot in "model".')
    stream = bool(_value(body, "stream", bool))
    return Chat(model, _turns(_value(body, "messages", list) or []), _decoding(body), stream)


def _value(body: dict[str, Any], name: str, *kinds: type, default: Any = None) -> Any:
    value = body.get(name)
    if value is not None and type(value) not in kinds:
        wording = {str: "a string", int: "an integer", float: "a number", list: "a list"}
        raise ApiError(f'"{name}" must be {wording.get(kinds[0], "true or false")}.')
    return default if value is None else value


def _decoding(body: dict[str, Any]) -> Decoding:
    temperature = _value(body, "temperature", float, int, default=0)
    width = _value(body, "beam_width", int, default=1)
    if not 0 <= temperature <= 100:
        raise ApiError('"temperature" must be between 0 and 100.')
    if not 1 <= width <= MAX_BEAM_WIDTH or (width > 1 and temperature):
        raise ApiError(f'"beam_width" must be between 1 and {MAX_BEAM_WIDTH}, with no temperature.')
    longest = _value(body, "max_tokens", int)
    return Decoding(
        strategy="sample" if temperature else "beam" if width > 1 else "greedy",
        beam_width=width,
        temperature=temperature or 1.0,
        top_p=_value(body, "top_p", float, int, default=1.0),
        samples=_value(body, "n", int, default=1),
        seed=_value(body, "seed", int, default=secrets.randbits(31)) % 2**31,
        max_tokens=_value(body, "max_completion_tokens", int, default=longest),
    )


def _turns(messages: list[Any]) -> tuple[str, ...]:
    """Without system messages, which trained bots cannot follow. A speaker's run is one turn."""
    if len(messages) > MAX_MESSAGES:
        raise ApiError(f"A conversation may have {MAX_MESSAGES:,} messages. Start a new one.")
    turns: list[str] = []
    speaker = None
    for message in messages:
        role = message.get("role") if isinstance(message, dict) else None
        if role not in ("system", "developer", "user", "assistant"):
            raise ApiError('Each message needs a "role" of system, user or assistant.')
        if role in ("user", "assistant"):
            text = _text(message.get("content"))
            turns.append(f"{turns.pop()}\n{text}" if role == speaker else text)
            speaker = role
    if speaker != "user":
        raise ApiError('"messages" must end with a message from the user.')
    if max(map(len, turns)) > MAX_CHARACTERS:
        raise ApiError(f"A message may have {MAX_CHARACTERS:,} characters. Shorten it.")
    return tuple(turns)


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in parts):
        raise ApiError('These bots read text only. Give each message\'s "content" as a string.')
    return "\n".join(part["text"] for part in parts).encode(errors="replace").decode()


def completion(chat: Chat, answers: Sequence[Answer]) -> HttpResponse:
    """A stream holds each whole answer in one chunk: a bot is done before a second would help."""
    choices = [
        {
            "index": answer.index,
            "delta" if chat.stream else "message": {"role": "assistant", "content": answer.text},
            "finish_reason": "length" if answer.cut_off else "stop",
        }
        for answer in answers
    ]
    body = {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion.chunk" if chat.stream else "chat.completion",
        "created": int(time.time()),
        "model": chat.model,
        "choices": choices,
    }
    if chat.stream:
        events = f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n"
        return HttpResponse(events, content_type="text/event-stream")
    return JsonResponse(body)


def answers_in(body: dict[str, Any]) -> list[Answer]:
    return [
        Answer(each["index"], each["message"]["content"], cut_off=each["finish_reason"] == "length")
        for each in body["choices"]
    ]
