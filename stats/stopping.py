"""Keeps a find-the-best round in step with its ratings: retires bots, and closes the round.

Nothing here is remembered. Retirements are replayed from the ratings as they stand, exactly as
the report replays them, so an edit or an exclusion can bring a bot back and reopen the round.
"""

from django.dispatch import receiver

from annotations import lifecycle, places
from annotations.models import Round
from evalsite.accounts import audit
from evalsite.jobs.queueing import enqueue_chore
from evalsite.jobs.running import Progress

Status = Round.Status

# A check reads all ratings, so a large open round gets one per this many-th part of its tasks.
CHECKS = 200


@receiver(places.ratings_changed)
def mark_for_check(round: Round, **_: object) -> None:
    if round.plan != Round.Plan.FIND_BEST or round.status in (Status.DRAFT, Status.LAUNCHING):
        return
    if round.status != Status.OPEN or round.revision % (round.filled // CHECKS + 1) == 0:
        _enqueue(round)


def _enqueue(round: Round) -> None:
    title = f"Check which bots remain in {round.name}"
    enqueue_chore(round.project_id, check_round, title=title, round_id=round.pk)


def check_round(progress: Progress | None, *, round_id: int) -> None:
    from stats.report.build import race_losses
    from stats.rounds import round_study

    if (round := Round.objects.filter(pk=round_id).first()) is None:
        return
    study = round_study(round, texts=False)
    retired = sorted(loss.bot for loss in race_losses(study))
    decided = len(retired) == len(study.bots) - 1
    with places.locked(round_id) as round:
        if retired == round.retired and (round.stopped or not decided):
            return
        _record(round, retired, study.bots)
        lifecycle.set_retired(round, retired)
        round.refresh_from_db()
        if decided:
            _settle(round)
        elif round.settled:
            _unsettle(round)
        # The ratings were read without the lock, so look again at what has come in since.
        _enqueue(round)


def _record(round: Round, retired: list[int], names: tuple[str, ...]) -> None:
    for arm in sorted(set(retired) ^ set(round.retired)):
        action = "retired" if arm in retired else "brought back"
        audit.record(round.project_id, None, action, f"{names[arm]} in {round.name}")


def _settle(round: Round) -> None:
    # A round that a researcher has closed stays theirs to reopen.
    if not round.stopped:
        Round.objects.filter(pk=round.pk).update(settled=True, stopped=True)
        lifecycle.close(round, None)


def _unsettle(round: Round) -> None:
    full = round.filled >= round.places
    Round.objects.filter(pk=round.pk).update(settled=False, stopped=not full)
    if not full:
        lifecycle.resume(round, None, keep_pause=True)
