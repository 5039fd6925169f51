"""Runs an import within the request when it is small, and as a job when it is not.

A task is `task(project, paths, report, **arguments) -> Outcome`, with arguments that JSON can hold.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, Protocol
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage

from bots.corpora.reporting import quietly
from evalsite.accounts.models import Project
from evalsite.accounts.projects import delete_folder, project_folder
from evalsite.errors import UserError
from evalsite.jobs import queueing
from evalsite.jobs.models import Job
from evalsite.jobs.running import Progress, StoppedError

QUICK_BYTES = 2 << 20
PACKED = (b"PK", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
PACKING_RATIO = 20

_running: ContextVar[Job | None] = ContextVar("running", default=None)


@dataclass(frozen=True)
class Outcome:
    link: str
    notes: Sequence[str] = ()


Task = Callable[..., Outcome]


class Page(Protocol):
    def get_absolute_url(self) -> str: ...


def are_small(files: Iterable[File]) -> bool:
    def weight(file: File) -> int:
        file.seek(0)
        return file.size * (PACKING_RATIO if file.read(6).startswith(PACKED) else 1)

    return sum(map(weight, files)) <= QUICK_BYTES


def run_now(project: Project, task: Task, files: Sequence[File], **arguments: Any) -> Outcome:
    with local_copies((file.name or "", file) for file in files) as paths:
        return task(project, paths, quietly, **arguments)


def run_later(
    project: Project, task: Task, files: Sequence[File], *, title: str, **arguments: Any
) -> Job:
    """Once the job is done, its `link` and `note` hold the outcome."""
    folder = f"{project_folder(project.pk)}/uploads/{uuid4().hex}"
    stored = [(f.name, default_storage.save(f"{folder}/{n}", f)) for n, f in enumerate(files)]
    return queueing.enqueue(
        project.pk,
        run_task,
        title=title,
        task=f"{task.__module__}:{task.__name__}",
        folder=folder,
        files=stored,
        arguments=arguments,
    )


def run_task(
    progress: Progress, task: str, folder: str, files: list[list[str]], arguments: dict[str, Any]
) -> None:
    job = progress.job
    # The first link imports every view, which must not happen while a task holds the write lock.
    job.project.get_absolute_url()
    outer = _running.set(job)
    try:
        if not job.link:  # or else an earlier attempt did the work, and was killed at the very end
            if not all(default_storage.exists(stored) for _, stored in files):
                raise UserError("The files were refused, and not kept. Correct and upload them.")
            with local_copies((name, default_storage.open(key)) for name, key in files) as paths:
                outcome = resolve_name(task)(job.project, paths, progress.report, **arguments)
            Job.objects.filter(pk=job.pk).update(link=outcome.link, note="\n".join(outcome.notes))
    except UserError:
        delete_folder(folder)
        raise
    finally:
        _running.reset(outer)
    delete_folder(folder)


def note_published(made: Page) -> None:
    """For the transaction that makes a task's work visible.

    A job that is killed after it does not do the work again, and one that was cancelled, or handed
    to another worker, before it adds nothing.
    """
    if (job := _running.get()) and not job.this_attempt().update(link=made.get_absolute_url()):
        raise StoppedError


@contextmanager
def local_copies(files: Iterable[tuple[str, File]]) -> Iterator[list[Path]]:
    """The files on this machine's disk, under the names that messages and readers go by."""
    with TemporaryDirectory(prefix="evalsite-") as scratch:
        paths: list[Path] = []
        for name, file in files:
            safe = (
                Path(name).name.strip(".").encode(errors="replace")[-200:].decode(errors="ignore")
            )
            paths.append(Path(scratch, str(len(paths)), safe or "file"))
            paths[-1].parent.mkdir()
            with file, paths[-1].open("wb") as copy:
                file.seek(0)
                shutil.copyfileobj(file, copy)
        yield paths
