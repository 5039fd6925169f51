"""Raters join, leave, are excluded and are reinstated."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotations import places
from annotations.cases import raters_needed
from annotations.models import Case, Rater, Round, Task
from annotations.models.raters import new_token
from evalsite.accounts import audit
from evalsite.accounts.models import User
from evalsite.errors import UserError

State = Task.State
MAX_RATERS = 100_000


def add_raters(round: Round, names: Sequence[str]) -> list[Rater]:
    """One private link per name. A name may be empty; reports use pseudonyms."""
    with places.locked(round.pk) as round:
        first = _next_number(round)
        if first + len(names) - 1 > MAX_RATERS:
            raise UserError(f"A round can have at most {MAX_RATERS:,} raters.")
        raters = [
            Rater(round=round, name=name, pseudonym=_pseudonym(round, number))
            for number, name in enumerate(names, first)
        ]
        return Rater.objects.bulk_create(raters, batch_size=1000)


def _next_number(round: Round) -> int:
    newest = round.raters.order_by("pk").last()
    return int(newest.pseudonym.split()[-1]) + 1 if newest else 1


def _pseudonym(round: Round, number: int) -> str:
    return f"{'Simulated rater' if round.simulated else 'Rater'} {number}"


def has_room(round: Round) -> bool:
    """Whether the open link admits one more. Barred raters and dropouts give their seat back."""
    if round.status != Round.Status.OPEN or not round.open_link_cap:
        return False
    seated = round.raters.remaining().filter(by_open_link=True)
    free = round.open_link_cap - seated.count()
    return free > 0 or free + seated.filter(_dropped_out(round)).count() > 0


def _dropped_out(round: Round) -> Q:
    """They left work undone, and have stayed away for longer than a lease."""
    now = timezone.now()
    unanswered = round.tasks.filter(state__in=[State.LEASED, State.LAPSED])
    recent = Task.objects.filter(rater=OuterRef("pk"), expires_at__gt=now)
    below_cap = Q(finished__lt=round.tasks_per_rater) if round.tasks_per_rater else Q()
    return (
        (Q(finished=0) | Q(pk__in=unanswered.values("rater")))
        & Q(completed=False, started_at__lte=now - timedelta(minutes=round.lease_minutes))
        & below_cap
        & ~Q(Exists(recent))
    )


def join(round: Round, prolific_id: str = "", token: str = "") -> Rater | None:
    """Enter by the open link. One token, or one Prolific participant, is always one rater."""
    with places.locked(round.pk) as round:
        identity = {"prolific_id": prolific_id} if prolific_id else {"token": token}
        if known := round.raters.filter(**identity).first():
            return known
        if not has_room(round):
            return None
        return round.raters.create(
            pseudonym=_pseudonym(round, _next_number(round)),
            token=identity.get("token") or new_token(),
            by_open_link=True,
            prolific_id=prolific_id,
            started_at=timezone.now(),
        )


def remove(rater: Rater) -> None:
    """Delete a link that was never used, so that nobody counts on its rater."""
    with places.locked_rater(rater) as rater:
        if rater.tasks.exists():
            raise UserError(f"{rater.pseudonym} has begun to work. Exclude them instead.")
        rater.delete()


def replace_link(rater: Rater) -> None:
    """The old link stops working; the rater's work stays theirs."""
    rater.token = new_token()
    rater.save(update_fields=["token"])


def release(rater: Rater) -> None:
    """Free the place that a rater holds, without waiting for the lease to lapse."""
    with places.locked_rater(rater) as rater:
        _release(rater)


def _release(rater: Rater) -> None:
    places.move(rater.round, rater.tasks.filter(state=State.LEASED, quiz=None), State.LAPSED)


def exclude(rater: Rater, reason: str, user: User | None) -> None:
    """Reopen the rater's places. Their ratings stay, and the report shows the result both ways."""
    if not reason.strip():
        raise UserError("Give a reason for the exclusion. The report will state it.")
    with places.locked_rater(rater) as rater:
        rater.exclusion = reason.strip()
        rater.save(update_fields=["exclusion"])
        _vacate(rater)
        audit.record(rater.round.project_id, user, "excluded", f"{_named(rater)}: {reason}")


def _vacate(rater: Rater) -> None:
    _release(rater)
    places.move(rater.round, rater.tasks.filter(state=State.DONE, quiz=None), State.SPARE)
    places.save_change(rater.round)


def reinstate(rater: Rater, user: User | None) -> None:
    """Their tasks take back the places that nobody has filled since."""
    with places.locked_rater(rater) as rater:
        if not rater.exclusion:
            return
        round = rater.round
        rater.exclusion = ""
        rater.save(update_fields=["exclusion"])
        unplaced = rater.tasks.filter(state=State.SPARE).values("case")
        _restore_waived(round, round.cases.filter(pk__in=unplaced))
        theirs = round.cases.filter(pk__in=rater.tasks.values("case"))
        places.settle(round, theirs, even_if_stopped=True)
        # Where a case still has no room for them, whoever took it last is their stand-in.
        held = round.tasks.filter(state=State.LEASED, case__in=unplaced).order_by("leased_at")
        stand_ins = dict(held.values_list("case", "pk")).values()
        places.move(round, Task.objects.filter(pk__in=stand_ins), State.LAPSED)
        places.save_change(round, "waived")
        audit.record(round.project_id, user, "reinstated", _named(rater))


def _restore_waived(round: Round, cases: QuerySet[Case]) -> None:
    """Give each of these cases that is full one waived place back, if it had any."""
    if not round.waived:
        return
    full = cases.filter(taken=F("needed")).values_list("pk", "draw", F("needed") + F("withheld"))
    short = [pk for pk, draw, kept in full if kept < raters_needed(round, draw)]
    restored = Case.objects.filter(pk__in=short).update(needed=F("needed") + 1)
    round.places += restored
    round.waived -= restored


def withdraw(rater: Rater) -> None:
    """Erase all that a rater gave, and all that identifies them. Their places reopen."""
    with places.locked_rater(rater) as rater:
        rater.withdrawn, rater.exclusion = True, "withdrawn"  # keeps their spare tasks out
        rater.save(update_fields=["withdrawn", "exclusion"])
        _vacate(rater)
        rater.tasks.all().delete()
        Rater.objects.filter(pk=rater.pk).update(name="", prolific_id="", exclusion="", finished=0)
        audit.record(rater.round.project_id, None, "erased", f"the data of {_named(rater)}")


def _named(rater: Rater) -> str:
    return f"{rater.pseudonym} of {rater.round.name}"
