"""Imports on the site: an upload, its confirmed columns, and the stored study."""

from dataclasses import asdict, replace
from functools import partial
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction

from bots.background import note_published
from evalsite.accounts import audit
from evalsite.accounts.models import Project, User
from evalsite.errors import UserError
from evalsite.jobs.queueing import cancel, enqueue
from evalsite.jobs.running import Progress
from evalsite.tables import limits
from evalsite.tables.text import open_bytes, source_name, too_large
from stats.exports.parts import Parts, parts_bytes
from stats.imports.options import Layout, Options, Repeats
from stats.imports.preview import preview_file
from stats.imports.reading import read_study
from stats.models import ImportedFile, RatingsUpload
from stats.study import Study

# Smaller files are read in well under a second, with no need of a worker.
_QUICK_TEXT_BYTES = 2 * limits.MB
_QUICK_ZIP_BYTES = 50_000


def open_import(imported: ImportedFile) -> IO[bytes]:
    return imported.parts.storage.open(imported.parts.name)


def imported_study(imported: ImportedFile, *, texts: bool = True) -> Study:
    with open_import(imported) as file:
        return Parts.read(file).whole(texts=texts)


def import_file(project: Project, file: File, options: Options, title: str = "") -> ImportedFile:
    """Reads and stores a file in one step, for callers that need no preview."""
    study = read_study(file, options)
    imported = _unsaved(project.pk, study, title)
    with transaction.atomic():
        imported.save()
        note_published(imported)
    return imported


def _unsaved(project_id: int, study: Study, title: str) -> ImportedFile:
    study = replace(study, title=title or study.title)
    imported = ImportedFile(
        project_id=project_id,
        title=study.title,
        ratings=study.ratings.height,
        simulated=study.simulated,
    )
    imported.parts.save("parts", ContentFile(parts_bytes(study)), save=False)
    return imported


def receive_upload(project: Project, file: File) -> RatingsUpload:
    name = source_name(file, None)
    if file.size > limits.FILE_BYTES:
        raise too_large(name, limits.FILE_BYTES)
    upload = RatingsUpload.objects.create(project=project, name=name, file=file)
    try:
        _read_soon(upload, publish=False)
        if upload.preview.get("problem") and not upload.preview["columns"]:
            raise UserError(upload.preview["problem"])  # no choice of columns could put it right
    except UserError:
        discard_upload(upload)
        raise
    return upload


def revise_upload(upload: RatingsUpload, options: Options, title: str, publish: bool) -> None:
    """Reads the file again. With `publish`, it is imported unless a problem is left."""
    upload.options, upload.title = asdict(options), title
    waiting = RatingsUpload.objects.filter(pk=upload.pk, result=None)
    if waiting.update(options=upload.options, title=title):
        _read_soon(upload, publish)


def upload_options(upload: RatingsUpload) -> Options:
    stored: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in upload.options.items()
    }
    options = Options(**stored)
    return replace(
        options,
        layout=Layout(options.layout) if options.layout else None,
        repeats=Repeats(options.repeats) if options.repeats else None,
    )


def _read_soon(upload: RatingsUpload, publish: bool) -> None:
    if upload.job:
        cancel(upload.job)
    if _is_quick(upload):
        _read(upload, publish)
        return
    with transaction.atomic():
        upload.job = enqueue(
            upload.project_id,
            read_upload,
            title=f"{'Import' if publish else 'Read'} {upload.name}",
            link=upload.get_absolute_url(),
            upload_id=upload.pk,
            publish=publish,
        )
        upload.save(update_fields=["job"])


def _is_quick(upload: RatingsUpload) -> bool:
    with upload.file.open("rb") as file, open_bytes(file, upload.name) as unpacked:
        start = unpacked.read(_QUICK_TEXT_BYTES + 1)
    return len(start) <= (_QUICK_ZIP_BYTES if start.startswith(b"PK") else _QUICK_TEXT_BYTES)


def read_upload(progress: Progress, upload_id: int, publish: bool) -> None:
    if upload := RatingsUpload.objects.filter(pk=upload_id, result=None).first():
        progress.report(0, 0, "Reading the ratings")
        _read(upload, publish)


def _read(upload: RatingsUpload, publish: bool) -> None:
    waiting = RatingsUpload.objects.filter(pk=upload.pk, result=None)
    with upload.file.open("rb") as file:
        preview, study = preview_file(file, upload_options(upload), upload.name)
    if not (study and publish):
        # A slip in one answer must not cost the user the primary measure that they chose.
        preview.measures = preview.measures or upload.preview.get("measures", [])
        upload.preview = asdict(preview)
        waiting.update(preview=upload.preview)
        return
    imported = _unsaved(upload.project_id, study, upload.title)
    with transaction.atomic():
        imported.save()
        if waiting.update(result=imported, file="", preview={}):
            transaction.on_commit(partial(upload.file.storage.delete, upload.file.name))
        else:
            _delete(imported)  # confirmed twice, or discarded meanwhile


@transaction.atomic
def discard_upload(upload: RatingsUpload) -> None:
    if upload.job:
        cancel(upload.job)
    if upload.file:
        transaction.on_commit(partial(upload.file.storage.delete, upload.file.name))
    upload.delete()


@transaction.atomic
def delete_import(imported: ImportedFile, user: User | None) -> None:
    audit.record(imported.project_id, user, "deleted", f"the imported ratings {imported.title}")
    _delete(imported)


def _delete(imported: ImportedFile) -> None:
    transaction.on_commit(partial(imported.parts.storage.delete, imported.parts.name))
    imported.delete()
