"""Stores what raters answer. It runs under the round's lock."""

from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from annotations import places
from annotations.checks import ANNOUNCED, is_right
from annotations.models import Round, Task
from annotations.rows import write
from evalsite.errors import UserError

State = Task.State

# The rating that closes a round can be as mistaken as any other.
CORRECTIONS_AFTER_CLOSING = timedelta(minutes=10)


def record_ratings(task: Task, labels: bytes, comment: str, now: datetime) -> None:
    """Store a task's labels once. Other labels for a finished task correct it."""
    if task.finished:
        _correct(task, labels, comment, now)
        return
    round, rater = task.rater.round, task.rater
    task.labels, task.comment, task.finished_at = labels, comment, now
    task.seconds = (now - task.leased_at).total_seconds()
    if task.case_id is None:
        assert task.quiz
        task.state, task.passed = State.DONE, is_right(task.quiz, labels)
    elif task.state == State.LEASED or (_still_counts(task) and places.take(task.case_id)):
        task.state = State.DONE
        places.fill(round, task.case_id)
    else:
        task.state = State.SPARE
    write(task, "state", "labels", "comment", "passed", "finished_at", "seconds")
    if not is_announced(task):
        rater.finished += 1
        write(rater, "finished")
    places.save_change(round)


def _still_counts(task: Task) -> bool:
    return not task.rater.round.stopped and not task.rater.exclusion


def is_announced(task: Task) -> bool:
    """Whether the rater knows that it is practice or a qualification test."""
    return task.quiz is not None and task.quiz.purpose in ANNOUNCED


def can_correct(round: Round, now: datetime) -> bool:
    if round.closed_at is None:
        return True
    return not round.stopped and now < round.closed_at + CORRECTIONS_AFTER_CLOSING


def _correct(task: Task, labels: bytes, comment: str, now: datetime) -> None:
    if (bytes(task.labels), task.comment) == (labels, comment) or is_announced(task):
        return
    if not can_correct(task.rater.round, now):
        raise UserError(_("This round has closed, so your earlier answers stand."))
    task.revisions.create(labels=task.labels, comment=task.comment, replaced_at=now)
    task.labels, task.comment = labels, comment
    task.passed = is_right(task.quiz, labels) if task.quiz else None
    task.save(update_fields=["labels", "comment", "passed"])
    places.save_change(task.rater.round)


def pass_over(task: Task, reason: str, now: datetime, *, report: bool = False) -> None:
    """Skip or report a task. Its place goes to another rater."""
    if task.state not in (State.LEASED, State.LAPSED):
        return
    this = Task.objects.filter(pk=task.pk)
    this.update(comment=reason, finished_at=now)
    places.move(task.rater.round, this, State.REPORTED if report else State.SKIPPED)
    task.rater.refresh_from_db(fields=["cursor"])
