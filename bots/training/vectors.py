"""Pretrained vectors in the site's storage, from their upload until no run needs them."""

from hashlib import sha256
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from bots.models import TrainingRun
from evalsite.accounts.projects import project_folder


def store_vectors(project_id: int, file: File) -> str:
    """Runs that wait with the same file share one copy: published vectors take gigabytes."""
    digest = sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    stem = f"{project_folder(project_id)}/vectors/{digest.hexdigest()[:32]}"
    shared = _unfinished().filter(vectors__startswith=stem).values_list("vectors", flat=True)
    return shared.first() or default_storage.save(f"{stem}-{uuid4().hex}", file)


def release_vectors(name: str | None) -> None:
    if name and not _unfinished().filter(vectors=name).exists():
        default_storage.delete(name)


def _unfinished() -> QuerySet[TrainingRun]:
    """A deleted bot loses its corpus at once, and its row later."""
    return TrainingRun.objects.filter(archive="", bot__corpus__isnull=False)
