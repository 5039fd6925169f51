"""What happens to a round after its launch."""

from collections.abc import Collection
from itertools import combinations

from django.db.models import F
from django.utils import timezone

from annotations import places
from annotations.models import Round, Task
from evalsite.accounts import audit
from evalsite.accounts.models import User
from evalsite.erasing import erase, erase_gently, is_quick_to_erase
from evalsite.errors import UserError
from evalsite.jobs.queueing import cancel, enqueue
from evalsite.jobs.running import Progress

Status = Round.Status


def pause(round: Round, user: User | None) -> None:
    """Hand out no more tasks. Raters may finish the ones they hold."""
    with places.locked(round.pk) as live:
        _require(live, "paused", Status.OPEN, Status.PAUSED)
        live.status, live.paused = Status.PAUSED, True
        _save(live, user, "paused", "paused")


def resume(round: Round, user: User | None, *, keep_pause: bool = False) -> None:
    """Open a paused round, or one that was closed before it was full."""
    with places.locked(round.pk) as live:
        _require(live, "resumed", Status.OPEN, Status.PAUSED, Status.CLOSED)
        refuse_if_settled(live)
        if live.status == Status.CLOSED and live.filled >= live.places:
            raise UserError("Every place is filled. Extend the round to gather more ratings.")
        live.paused &= keep_pause
        live.status, live.closed_at = live.running_status, None
        lift_stop(live)
        _save(live, user, "resumed", "paused", "stopped", "notes")


def lift_stop(round: Round) -> None:
    """Undo a decision to close. The caller holds the lock, and saves `stopped` and `notes`."""
    if round.stopped:
        round.add_note(places.REOPENED)
        round.stopped = False
        places.admit_spares(round)


def close(round: Round, user: User | None) -> None:
    """Close before every place is filled. Answers that still arrive are kept, but not counted."""
    with places.locked(round.pk) as live:
        if live.status == Status.CLOSED:
            return
        _require(live, "closed", Status.OPEN, Status.PAUSED)
        live.status, live.stopped, live.closed_at = Status.CLOSED, True, timezone.now()
        places.move(live, live.tasks.filter(state=Task.State.LEASED, quiz=None), Task.State.LAPSED)
        _save(live, user, "closed", "stopped")


def unmask(round: Round, user: User | None) -> None:
    """Show researchers which bot wrote what before the round has closed."""
    with places.locked(round.pk) as live:
        if live.masked:
            live.unmasked = True
            moment = f"{live.filled:,} of {live.places:,} tasks"
            live.add_note(f"A researcher unmasked the bots' responses after {moment}.")
            _save(live, user, "unmasked", "unmasked", "notes")


def waive_stuck_places(round: Round, user: User | None) -> int:
    """Give up the places that no remaining rater can fill. They are reported as missing."""
    with places.locked(round.pk) as live:
        _require(live, "waived", Status.OPEN, Status.PAUSED)
        stuck = places.stuck_cases(live)
        waived = places.total(stuck, "needed") - places.total(stuck, "taken")
        stuck.update(needed=F("taken"))
        live.places -= waived
        live.waived += waived
        _save(live, user, "waived places in", "waived")
    return waived


def set_retired(round: Round, positions: Collection[int]) -> None:
    """Leave exactly these arms out of new tasks. An arm that is no longer named comes back."""
    with places.locked(round.pk) as live:
        live.retired = sorted(positions)
        if live.is_paired:
            pairs = combinations(range(live.arms.count()), 2)
            out = [bytes(pair) for pair in pairs if set(pair) & set(positions)]
            live.cases.filter(arms__in=out, taken__lt=F("needed")).update(
                withheld=F("withheld") + F("needed") - F("taken"), needed=F("taken")
            )
            back = live.cases.filter(withheld__gt=0).exclude(arms__in=out)
            returned = back.update(needed=F("needed") + F("withheld"), withheld=0)
            live.places = places.total(live.cases.all(), "needed")
            if returned:
                live.raters.update(cursor=0)
                places.admit_spares(live)
        places.save_change(live, "retired")


def delete(round: Round, user: User | None) -> None:
    """A large one is hidden at once and emptied by a job, so that no rater waits."""
    with places.locked(round.pk) as live:
        if live.status in (Status.OPEN, Status.PAUSED):
            raise UserError("Raters may be at work in this round. Close it before you delete it.")
        audit.record(live.project_id, user, "deleted", f"the round {live.name}")
        if live.launch_job:
            cancel(live.launch_job)
        this = Round._base_manager.filter(pk=live.pk)
        if is_quick_to_erase(this):
            erase(this)
            return
        # Its bots cannot be deleted before it is gone, and the refusal gives this name.
        name = f"{live.name[:180]} (being deleted)"
        this.update(deleted=True, name=name, status=Status.CLOSED, stopped=True)
        title = f"Clear away the deleted round {live.name}"
        enqueue(live.project_id, clear_away, title=title, round_id=live.pk)


def clear_away(progress: Progress, *, round_id: int) -> None:
    erase_gently(Round._base_manager.filter(pk=round_id))


def refuse_if_settled(round: Round) -> None:
    if round.settled:
        raise UserError("One bot is left, so nothing remains to compare. Clone the round instead.")


def _require(round: Round, verb: str, *statuses: Status) -> None:
    if round.status not in statuses:
        raise UserError(f"The round's status is {round.status}, so it cannot be {verb}.")


def _save(round: Round, user: User | None, action: str, *fields: str) -> None:
    places.save_change(round, *fields)
    audit.record(round.project_id, user, action, round.name)
