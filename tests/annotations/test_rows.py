from datetime import UTC, datetime

import pytest
from django.http import Http404

from annotations.models import Round, Task
from annotations.rows import one, write
from tests.studies import open_round, rate_all


def typed_values(row):
    values = [getattr(row, field.attname) for field in row._meta.concrete_fields]
    return [(type(value), value) for value in values]


def test_a_row_read_directly_is_the_row_that_the_orm_reads(project):
    round = rate_all(open_round(project, prompts=2))
    task = round.tasks.first()
    for row in (round, task, task.rater, task.case, task.case.prompt):
        model = type(row)
        assert typed_values(one(model, row.pk)) == typed_values(model.objects.get(pk=row.pk))


def test_a_direct_write_stores_the_named_fields_of_one_row(project):
    round, other = open_round(project), open_round(project)
    moment = datetime(2030, 1, 2, 3, 4, 5, 6, UTC)
    round.notes, round.closed_at, round.name = ["100% 'sure'"], moment, "Not stored"
    write(round, "notes", "closed_at")
    stored = Round.objects.get(pk=round.pk)
    assert (stored.notes, stored.closed_at) == (["100% 'sure'"], moment)
    assert stored.name != "Not stored"
    assert Round.objects.get(pk=other.pk).closed_at is None


def test_a_row_that_has_gone_is_not_found(project):
    with pytest.raises(Http404, match="This task has been deleted"):
        one(Task, 1)
