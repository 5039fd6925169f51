"""Creating and deleting projects."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.dispatch import Signal

from evalsite.accounts import audit
from evalsite.accounts.models import Project, Role, User
from evalsite.erasing import erase, erase_gently, is_quick_to_erase
from evalsite.jobs.queueing import enqueue
from evalsite.jobs.running import Progress

# Sent with `project` when it is deleted, if its rows are to stay a little longer.
project_shut = Signal()


@transaction.atomic
def create_project(owner: User, name: str, description: str = "") -> Project:
    project = Project.objects.create(name=name, description=description)
    project.memberships.create(user=owner, role=Role.OWNER)
    return project


def project_folder(project_id: int) -> str:
    """Where in the storage all of a project's files go."""
    return f"projects/{project_id}"


@transaction.atomic
def delete_project(project: Project, user: User | None = None) -> None:
    """Delete its rows and files. Its running jobs stop at their next heartbeat.

    A large one is shut at once and emptied by a job, so that other projects' raters never wait.
    """
    transaction.on_commit(partial(delete_folder, project_folder(project.pk)))
    audit.record(None, user, "deleted", f"the project {project.name}")
    this = Project.objects.filter(pk=project.pk)
    if is_quick_to_erase(this):
        erase(this)
        return
    for ways_in in (project.memberships, project.invitations, project.jobs):
        erase(ways_in.all())
    project_shut.send(Project, project=project)
    enqueue(project.pk, clear_away, title="Clear away the deleted project")


def clear_away(progress: Progress) -> None:
    erase_gently(Project.objects.filter(pk=progress.job.project_id))


def delete_folder(folder: str) -> None:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    for name in folders:
        delete_folder(f"{folder}/{name}")
    default_storage.delete(folder)
