"""One request in the OpenAI chat-completions protocol, and what its outcome means."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from bots.backends.connection import Endpoint
from evalsite.tables import shown

MAX_REPLY_BYTES = 4 << 20
CONNECT_SECONDS = 10


@dataclass
class CallError(Exception):
    """`fatal`: no other prompt would fare better. `passing`: the same request may work later.

    Viewers read the reason on a failed job, so it leaves out the address.
    """

    reason: str
    fatal: bool = False
    passing: bool = False
    wait: float = 0


def complete(client: httpx2.Client, endpoint: Endpoint, body: dict[str, Any]) -> tuple[str, bool]:
    """The reply's text, and whether the length limit cut it off. Raises CallError."""
    response, content = _post(client, endpoint, body)
    try:
        reply = json.loads(content)
    except (ValueError, RecursionError):
        reply = content.decode(errors="replace")
    if response.status_code != 200 or (isinstance(reply, dict) and reply.get("error")):
        raise _refusal(response, reply, endpoint)
    match reply:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            cut_off = choice.get("finish_reason") == "length"
            return _without_key(_text(message, cut_off), endpoint).strip(), cut_off
    raise CallError(
        "The server answered, but not with a chat completion. Check the address, which usually "
        'ends in "/v1".',
        fatal=True,
    )


def _post(
    client: httpx2.Client, endpoint: Endpoint, body: dict[str, Any]
) -> tuple[httpx2.Response, bytes]:
    deadline, content = time.monotonic() + endpoint.timeout, bytearray()
    try:
        with client.stream(
            "POST",
            f"{endpoint.address}/chat/completions",
            json=body,
            headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else None,
            timeout=httpx2.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
            follow_redirects=False,
        ) as response:
            for piece in response.iter_bytes():
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    raise CallError(f"The reply is larger than {MAX_REPLY_BYTES >> 20} MB.")
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("The reply keeps trickling in.")
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        raise CallError(
            f"Nothing answers at the bot's address ({error}). Check it, and that the server is "
            "running.",
            fatal=True,
            passing=True,
        ) from None
    except httpx2.TimeoutException:
        # Not asked again unbidden: the server may well have done, and billed, the work.
        raise CallError(f"No whole reply came within {endpoint.timeout} s.") from None
    except httpx2.HTTPError as error:
        raise CallError(f"The connection broke ({type(error).__name__}).", passing=True) from None
    return response, bytes(content)


def _text(message: dict[str, Any], cut_off: bool) -> str:
    text = message.get("content") or message.get("refusal") or message.get("content")
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text if isinstance(part, dict))
    if cut_off and not text:
        return ""
    if not isinstance(text, str):
        raise CallError("The reply holds no text.")
    return text


def _refusal(response: httpx2.Response, reply: object, endpoint: Endpoint) -> CallError:
    status = response.status_code
    said = shown(_without_key(_complaint(reply), endpoint), 300)
    if 300 <= status < 400:
        reason = "The server redirects elsewhere, which is not followed. Give the final address."
        return CallError(reason, fatal=True)
    if status == 402 or "insufficient_quota" in str(reply):
        return CallError("The account's quota is used up. Add credit, then try again.", fatal=True)
    if status in (401, 403):  # servers quote parts of the key here, so their words are left out
        return CallError(f"The server refused the key (HTTP {status}). Enter another.", fatal=True)
    if status in (404, 405):
        reason = f"The server said {said} (HTTP {status}). Check the address and the model's name."
        return CallError(reason, fatal=True)
    passing = status in (408, 429) or status >= 500
    wait = _seconds(response.headers.get("Retry-After", ""))
    return CallError(f"The server said {said} (HTTP {status}).", passing=passing, wait=wait)


def _complaint(reply: object) -> str:
    match reply:
        case [first, *_]:
            return _complaint(first) if isinstance(first, dict) else str(first)
        case {"error": {"message": text}} | {"error": text} | {"message": text} | {"detail": text}:
            return str(text)
    return str(reply)


def _without_key(text: str, endpoint: Endpoint) -> str:
    # Local servers are given placeholders such as "none" or "ollama", which are also words.
    return text.replace(endpoint.key, "[key]") if len(endpoint.key) >= 8 else text


def _seconds(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
