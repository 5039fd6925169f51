"""Who holds which place. Everything here runs under the round's lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from django.db import connection, transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.dispatch import Signal
from django.utils import timezone

from annotations.models import Case, Rater, Round, Task
from annotations.models.tasks import HAS_ROOM
from annotations.rows import change, one, write

State = Task.State
Status = Round.Status

REOPENED = "The round was reopened after it had been closed and unmasked."

# Sent with `round`, inside the transaction of each change that could alter a figure.
ratings_changed = Signal()


@contextmanager
def locked(round_id: int) -> Iterator[Round]:
    """One lock per round orders all its changes, so they cannot deadlock or interleave."""
    # SQLite's immediate transactions already hold its one write lock.
    lock = "FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    with transaction.atomic():
        yield one(Round, round_id, lock)


@contextmanager
def locked_rater(rater: Rater) -> Iterator[Rater]:
    """Lock the rater's round, and yield the rater as they are now."""
    with locked(rater.round_id) as round:
        rater = one(Rater, rater.pk)
        rater.round = round
        yield rater


def take(case_id: int) -> bool:
    statement = "UPDATE annotations_case SET taken = taken + 1 WHERE id = %s AND taken < needed"
    return bool(change(statement, case_id))


def fill(round: Round, case_id: int) -> None:
    """Turn a leased place into a filled one."""
    change("UPDATE annotations_case SET filled = filled + 1 WHERE id = %s", case_id)
    round.filled += 1


def move(round: Round, tasks: QuerySet[Task], state: State) -> None:
    """Give tasks a state in which they hold no place, and pass their places on."""
    case_ids = list(tasks.values_list("case", flat=True))
    if not case_ids:
        return
    tasks.update(state=state)
    remaining = iter(case_ids)
    while batch := list(islice(remaining, 5000)):
        settle(round, Case.objects.filter(pk__in=batch))


def settle(round: Round, cases: QuerySet[Case], *, even_if_stopped: bool = False) -> None:
    """Recount these cases, give their free places to spare tasks, and offer the rest again."""
    filled_before = total(cases, "filled")
    cases.update(taken=_tasks_in(State.LEASED, State.DONE), filled=_tasks_in(State.DONE))
    if even_if_stopped or not round.stopped:
        spares = Task.objects.filter(case__in=cases.filter(HAS_ROOM), state=State.SPARE)
        if round.stopped:
            spares = spares.filter(finished_at__lte=round.closed_at)
        _promote(spares.filter(rater__exclusion=""))
    first_free = cases.filter(HAS_ROOM).order_by("position").first()
    if first_free:
        round.raters.filter(cursor__gt=first_free.position).update(cursor=first_free.position)
    if gained := total(cases, "filled") - filled_before:
        round.filled += gained
        save_change(round)


def admit_spares(round: Round) -> None:
    """Count the answers that came in while their places were shut, now that these are open."""
    spares = round.tasks.filter(state=State.SPARE, rater__exclusion="")
    settle(round, round.cases.filter(pk__in=list(spares.values_list("case", flat=True))))


def _promote(spares: QuerySet[Task]) -> None:
    """Each pass fills one place per case, with the task that was finished first."""
    while waiting := dict(
        spares.filter(case__taken__lt=F("case__needed"))
        .order_by("-finished_at", "-pk")
        .values_list("case", "pk")[:5000]
    ):
        Task.objects.filter(pk__in=waiting.values()).update(state=State.DONE)
        Case.objects.filter(pk__in=waiting).update(taken=F("taken") + 1, filled=F("filled") + 1)


def _tasks_in(*states: State) -> Coalesce:
    tasks = Task.objects.filter(case=OuterRef("pk"), state__in=states)
    return Coalesce(Subquery(tasks.values("case").annotate(n=Count("pk")).values("n")), 0)


def total(cases: QuerySet[Case], field: str) -> int:
    return int(cases.aggregate(total=Sum(field, default=0))["total"])


def save_change(round: Round, *fields: str) -> None:
    """Save the counts and these fields. The round closes when full, and reopens if it is not."""
    round.revision += 1
    full = round.filled >= round.places
    if full and round.status in (Status.OPEN, Status.PAUSED):
        round.status, round.closed_at = Status.CLOSED, timezone.now()
    elif not full and round.status == Status.CLOSED and not round.stopped:
        round.status, round.closed_at = round.running_status, None
        round.add_note(REOPENED)
        write(round, "notes")
    write(round, "revision", "filled", "places", "status", "closed_at", *fields)
    ratings_changed.send(Round, round=round)


def stuck_cases(round: Round) -> QuerySet[Case]:
    """Cases with a free place that no remaining rater can fill, as each has had the case."""
    remaining = round.raters.remaining()
    if round.tasks_per_rater:
        remaining = remaining.filter(finished__lt=round.tasks_per_rater)
    cases = round.cases.filter(HAS_ROOM)
    if not (count := remaining.count()):
        return cases
    # Each of them has had a stuck case, so the idlest one's are all the candidates.
    idlest = remaining.order_by("last_number").values("pk")[:1]
    cases = Case.objects.filter(HAS_ROOM, pk__in=Task.objects.filter(rater=idlest).values("case"))
    # Not `rater__in`, which SQLite answers by trying every rater on every case.
    theirs = Exists(remaining.filter(pk=OuterRef("rater")))
    had = Task.objects.filter(theirs, case=OuterRef("pk")).exclude(state=State.LAPSED)
    raters = Subquery(had.values("case").annotate(n=Count("pk")).values("n"))
    return cases.alias(raters=raters).filter(raters=count)
