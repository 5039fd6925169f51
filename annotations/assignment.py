"""The one engine that hands out tasks, for every kind of round. It runs under the round's lock."""

import random
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import Exists, OuterRef

from annotations import places
from annotations.checks import UNSEEN, due_check
from annotations.models import Case, Rater, Round, Task
from annotations.rows import select, write

State = Task.State

_PENDING = """
    SELECT * FROM annotations_task
    WHERE round_id = %s AND state = 'leased'
        AND (rater_id = %s OR (expires_at <= %s AND case_id IS NOT NULL))
    UNION ALL
    SELECT * FROM annotations_task WHERE round_id = %s AND state = 'lapsed' AND rater_id = %s
"""
_NEXT_CASE = """
    SELECT * FROM annotations_case c
    WHERE round_id = %s AND taken < needed AND position >= %s AND NOT EXISTS (
        SELECT 1 FROM annotations_task WHERE case_id = c.id AND rater_id = %s AND state <> 'lapsed'
    )
    ORDER BY position LIMIT 1
"""


def lease_next_task(rater: Rater, now: datetime) -> Task | None:
    """The task that the rater holds, or a new one. The cost does not grow with the round."""
    round = rater.round
    if round.status != Round.Status.OPEN or rater.barred:
        return None
    expiry = now + timedelta(minutes=round.lease_minutes)
    pending = select(Task, _PENDING, round.pk, rater.pk, _stamp(now), round.pk, rater.pk)
    own = {task.case_id: task for task in pending if task.rater_id == rater.pk}
    for held in own.values():
        if held.state == State.LEASED:
            Task.objects.filter(pk=held.pk).update(expires_at=expiry)
            return held
    if expired := [task.pk for task in pending if task.state == State.LEASED]:
        places.move(round, Task.objects.filter(pk__in=expired), State.LAPSED)
        rater.refresh_from_db(fields=["cursor"])
    task = None if rater.capped else _check_task(rater) or _case_task(rater, own)
    if task:
        if task.pk is None:
            rater.last_number += 1
            task.round, task.rater, task.number = round, rater, rater.last_number
        task.state, task.leased_at, task.expires_at = State.LEASED, now, expiry
        task.save()
    write(rater, "cursor", "last_number")
    return task


def _stamp(moment: datetime) -> object:
    return connection.ops.adapt_datetimefield_value(moment)


def _check_task(rater: Rater) -> Task | None:
    if (check := due_check(rater)) is None:
        return None
    columns = range(len(check.responses))
    order = random.Random(f"{rater.token}:{check.pk}").sample(columns, len(columns))
    round = rater.round
    if round.retired and not round.is_paired and check.purpose in UNSEEN:
        # Real tasks have shrunk, so it must too. Only responses with no right answer can go.
        fillers = [column for column in order if not any(check.expected[column])]
        surplus = max(len(order) - (round.arms.count() - len(round.retired)), 0)
        order = [column for column in order if column not in fillers[:surplus]]
    return Task(quiz=check, order=bytes(order))


def _case_task(rater: Rater, lapsed: Mapping[int | None, Task]) -> Task | None:
    if rater.barred:  # by the qualification test, just now
        return None
    for case in select(Case, _NEXT_CASE, rater.round_id, rater.cursor, rater.pk):
        rater.cursor = case.position + 1
        places.take(case.pk)
        # A lapsed task keeps its number and order, so that answers kept in the browser still fit.
        return lapsed.get(case.pk) or Task(case=case, order=column_order(rater.round, case))
    rater.cursor = rater.round.case_count
    return None


def column_order(round: Round, case: Case) -> bytes:
    """Shuffled so that, over each block of prompts, every arm stands once in every position.

    Each further rater of the case gets the order turned by one.
    """
    arms = bytes(case.arms)
    block, offset = divmod(case.draw, len(arms))
    shuffler = random.Random(f"{round.seed}:{block}:{arms.hex()}")
    columns, turns = (shuffler.sample(range(len(arms)), len(arms)) for _ in range(2))
    turn = (turns[offset] + case.taken) % len(arms)
    columns = columns[turn:] + columns[:turn]
    if round.kind == Round.Kind.RATING:
        columns = [column for column in columns if arms[column] not in round.retired]
    return bytes(dict.fromkeys(bytes(case.twins)[column] for column in columns))


def work_may_return(rater: Rater) -> bool:
    """Whether others hold places that would be this rater's if they lapsed."""
    had = Task.objects.filter(case=OuterRef("case"), rater=rater).exclude(state=State.LAPSED)
    held = rater.round.tasks.filter(state=State.LEASED, quiz=None)
    return held.exclude(Exists(had)).exists()
