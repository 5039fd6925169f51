import pytest
from django.apps import apps
from django.db import connection
from django.db.models.signals import post_init

from annotations import lifecycle
from annotations.models import Round, Task
from bots.actions.deletion import delete_bot
from evalsite import erasing
from evalsite.accounts.models import Project
from evalsite.accounts.projects import create_project, delete_project
from evalsite.errors import UserError
from tests.studies import open_round, rate_all


def row_counts():
    models = apps.get_models(include_auto_created=True)
    return {m._meta.label: m.objects.count() for m in models if m.__name__ != "AuditEntry"}


@pytest.mark.parametrize("large", [False, True])
def test_a_deleted_project_leaves_no_row_and_spares_the_others(
    researcher, owner, project, run_jobs, monkeypatch, large
):
    rate_all(open_round(project))
    before = row_counts()
    doomed = create_project(owner, "Doomed")
    round = rate_all(open_round(doomed), limit=7)
    if large:
        monkeypatch.setattr(erasing, "QUICK_ROWS", 2)
        monkeypatch.setattr(erasing, "BATCH_ROWS", 2)
    delete_project(doomed, owner)
    assert Project.objects.filter(pk=doomed.pk).exists() == large
    assert researcher.get(round.get_absolute_url()).status_code == 404
    assert not doomed.rounds.exclude(status="closed").exists()
    run_jobs()
    connection.check_constraints()
    assert row_counts() == before


def test_deleting_a_round_loads_none_of_its_tasks(project):
    round, loaded = rate_all(open_round(project)), []

    def note(instance, **_):
        loaded.append(instance)

    post_init.connect(note, Task)
    lifecycle.delete(round, None)
    assert not loaded
    assert not Task.objects.exists()
    assert project.response_sets.count() == 2


def test_a_large_round_is_gone_at_once_and_emptied_by_a_job(
    researcher, project, run_jobs, monkeypatch
):
    monkeypatch.setattr(erasing, "QUICK_ROWS", 2)
    monkeypatch.setattr(erasing, "BATCH_ROWS", 2)
    kept, round = rate_all(open_round(project)), rate_all(open_round(project, name="Doomed"))
    lifecycle.delete(round, None)
    assert round.tasks.exists()
    assert list(project.rounds.all()) == [kept]
    assert researcher.get(round.get_absolute_url()).status_code == 404
    with pytest.raises(UserError, match="being deleted"):
        delete_bot(round.arms.first().bot)
    run_jobs()
    connection.check_constraints()
    assert list(Round._base_manager.all()) == [kept]
    assert Task.objects.count() == kept.tasks.count() > 0
