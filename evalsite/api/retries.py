"""A POST that is sent twice acts once.

A request is known by its Idempotency-Key header, and an upload without one by its content. An
answer can hold raters' names and links, so it is stored encrypted under that key, which is not.
The work and its answer are one commit, so a request without an answer has changed nothing.
"""

import base64
import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.core.files import File
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from evalsite.api.errors import Refused
from evalsite.api.models import Receipt
from evalsite.jobs.models import Job
from evalsite.transactions import atomic_from_first_write

HEADER = "Idempotency-Key"
KEPT = timedelta(hours=24)
# Anything longer is a job, so a request that is still unanswered died with its process.
ABANDONED = timedelta(minutes=2)


class InProgress(exceptions.APIException):
    status_code = 409
    default_code = "in_progress"
    default_detail = "This request is still being answered. Send it again in a moment."
    wait = 2


def once(request: Any, act: Callable[[], Response]) -> Response:
    if request.method != "POST" or not (request.headers.get(HEADER) or request.FILES):
        return act()
    fingerprint = _fingerprint(request)
    key = f"{request.user.pk}:{request.headers.get(HEADER) or fingerprint}"
    cipher = Fernet(base64.urlsafe_b64encode(_keyed("seal", key)))
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
    receipt, fresh = Receipt.objects.get_or_create(
        digest=_keyed("find", key).hex(),
        defaults={"user": request.user, "fingerprint": _keyed("request", fingerprint).hex()},
    )
    if fresh:
        return _answer(receipt, cipher, act)
    if receipt.fingerprint != _keyed("request", fingerprint).hex():
        raise Refused(f"This {HEADER} went with another request. Use a new one for each.")
    if not receipt.status and receipt.created_at > timezone.now() - ABANDONED:
        raise InProgress
    if receipt.status:
        body = json.loads(cipher.decrypt(receipt.sealed))
        if request.headers.get(HEADER) or _still_stands(request, receipt, body):
            return Response(body, receipt.status, headers={"Idempotent-Replayed": "true"})
    # Unless its first attempt was only slow, and has answered since it was read.
    Receipt.objects.filter(pk=receipt.pk, status=receipt.status).delete()
    return once(request, act)


def _answer(receipt: Receipt, cipher: Fernet, act: Callable[[], Response]) -> Response:
    mine = Receipt.objects.filter(pk=receipt.pk)
    try:
        with atomic_from_first_write():
            response = act()
            sealed = cipher.encrypt(json.dumps(response.data, cls=JSONEncoder).encode())
            if not mine.update(status=response.status_code, sealed=sealed.decode()):
                raise InProgress  # a retry gave this attempt up for dead, and does the work
    except BaseException:
        mine.filter(status=0).delete()
        raise
    return response


def _still_stands(request: Any, receipt: Receipt, body: Any) -> bool:
    """After a deletion or a failed job, the same file is meant as a new upload."""
    project = request.project
    if project.audit_entries.filter(action="deleted", at__gte=receipt.created_at).exists():
        return False
    ended = project.jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    return receipt.status != 202 or not ended.filter(pk=body["id"]).exists()


def _fingerprint(request: Any) -> str:
    def content(file: File) -> list[Any]:
        digest = hashlib.sha256()
        for chunk in file.chunks():
            digest.update(chunk)
        file.seek(0)
        return [file.name, digest.hexdigest()]

    sent = dict(request.data.lists()) if hasattr(request.data, "lists") else request.data
    described = json.dumps([request.path, sent], sort_keys=True, default=content)
    return hashlib.sha256(described.encode()).hexdigest()


def _keyed(purpose: str, text: str) -> bytes:
    return salted_hmac(f"evalsite.api.{purpose}", text, algorithm="sha256").digest()
