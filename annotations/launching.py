"""Opens a draft, and adds to a round that is already running."""

import json
from dataclasses import dataclass
from itertools import islice

from django.db.models import F, JSONField
from django.utils import timezone

from annotations import places
from annotations.cases import lay_out, places_in, prompt_set_ids, raters_needed
from annotations.lifecycle import lift_stop, refuse_if_settled
from annotations.models import Case, Round
from bots import bulk
from bots.models import Prompt, ResponseSet
from evalsite.accounts import audit
from evalsite.accounts.models import User
from evalsite.errors import UserError
from evalsite.jobs.queueing import enqueue
from evalsite.jobs.running import Progress

Status = Round.Status

MAX_CASES = 2_000_000
# With more responses or cases than this, a job lays the round out while the page shows progress.
LAID_OUT_AT_ONCE = 2000
BATCH = 2000


@dataclass(frozen=True)
class Workload:
    available: int  # prompts that the arms have answered
    prompts: int  # or, in live chat, conversations per bot or pair
    cases: int
    tasks: int
    ratings: int  # at most: identical responses are rated once


def workload(round: Round) -> Workload:
    available = Prompt.objects.filter(prompt_set__in=prompt_set_ids(round)).count()
    return workload_of(round, round.arms.count(), available)


def workload_of(round: Round, arms: int, available: int) -> Workload:
    """Makes no query, so it serves a round that is not saved yet."""
    draws = (round.size or 0) if round.is_live else min(round.size or available, available)
    per_draw = arms * (arms - 1) // 2 if round.is_paired else arms if round.is_live else 1
    if round.kind == Round.Kind.SIDE_BY_SIDE:
        per_draw = min(per_draw, round.pairs_per_prompt or per_draw)
    tasks = per_draw * places_in(round, draws)
    per_task = len(round.rubric.criteria) * (arms if round.kind == Round.Kind.RATING else 1)
    return Workload(available, draws, draws * per_draw, tasks, tasks * per_task)


def require_answered(round: Round) -> None:
    for waiting in ResponseSet.objects.filter(arms__round=round, complete=False)[:1]:
        raise UserError(f'"{waiting.name}" has not answered every prompt yet.')


def launch(round: Round, user: User | None) -> None:
    """Freeze the design and open the round. Launching twice does nothing more."""
    with places.locked(round.pk) as draft:
        if draft.status == Status.DRAFT:
            require_answered(draft)
            draft.status, draft.launched_at = Status.LAUNCHING, timezone.now()
            draft.save(update_fields=["status", "launched_at"])
            audit.record(draft.project_id, user, "launched", draft.name)
            _start_laying_out(draft)
    round.refresh_from_db()


def launch_when_answered(round: Round, user: User | None) -> None:
    """Launch now or, if bots are still answering, as soon as they all have."""
    waiting = list(ResponseSet.objects.filter(arms__round=round, complete=False))
    if not waiting:
        launch(round, user)
    elif not (round.launch_job and round.launch_job.active):
        round.launch_job = enqueue(
            round.project_id,
            _launch_later,
            title=f"Open {round.name} once its bots have answered",
            link=round.get_absolute_url(),
            after=[response_set.job for response_set in waiting if response_set.job],
            round_id=round.pk,
            user_id=user and user.pk,
        )
        round.save(update_fields=["launch_job"])


def _launch_later(progress: Progress, *, round_id: int, user_id: int | None) -> None:
    for round in Round.objects.filter(pk=round_id):
        launch(round, User.objects.filter(pk=user_id or 0).first())


def extend(
    round: Round,
    user: User | None,
    *,
    size: int | None = None,
    raters_per_prompt: int | None = None,
) -> None:
    """Draw more prompts, or ask for more raters on each. The report will say so."""
    with places.locked(round.pk) as live:
        if live.status in (Status.DRAFT, Status.LAUNCHING):
            raise UserError("Only a launched round can be extended.")
        refuse_if_settled(live)
        before = workload(live)
        more_raters = (raters_per_prompt or live.raters_per_prompt) - live.raters_per_prompt
        live.size = size or live.size
        live.raters_per_prompt += more_raters
        after = workload(live)
        if more_raters < 0 or after.prompts < before.prompts or after.tasks == before.tasks:
            limit = "" if live.is_live else f" Its bots have answered {before.available:,} prompts."
            raise UserError(f"An extension must add prompts or raters, and remove none.{limit}")
        live.paused = live.status == Status.PAUSED  # whoever extends a closed round wants it open
        lift_stop(live)
        if more_raters:
            _add_places(live, more_raters)
        note = (
            f"The round was extended after launch, from {before.tasks:,} to {after.tasks:,} tasks."
        )
        live.notes.append(note)
        live.extended = True
        changed = ("size", "raters_per_prompt", "extended", "paused", "stopped", "notes")
        places.save_change(live, *changed)
        audit.record(live.project_id, user, "extended", live.name)
        if after.cases > live.case_count:
            _start_laying_out(live)
    round.refresh_from_db()


def _add_places(round: Round, more: int) -> None:
    """To the prompts that get every rater, in batches of as many as one query may name."""
    cases = round.cases.values_list("pk", "draw")
    remaining = iter([pk for pk, draw in cases if raters_needed(round, draw) > 1])
    while ids := list(islice(remaining, 5000)):
        round.places += more * Case.objects.filter(pk__in=ids).update(needed=F("needed") + more)
    round.raters.update(cursor=0)
    places.admit_spares(round)


def _start_laying_out(round: Round) -> None:
    work = workload(round)
    if not work.cases:
        raise UserError("There are no prompts to rate.")
    if work.cases > MAX_CASES:
        raise UserError(
            f"That makes {work.cases:,} prompts or pairs, and a round holds {MAX_CASES:,}. "
            "Draw fewer prompts, or fewer pairs per prompt."
        )
    if max(work.cases, work.available * round.arms.count()) <= LAID_OUT_AT_ONCE:
        store_cases(None, round_id=round.pk)
        return
    round.launch_job = enqueue(
        round.project_id,
        store_cases,
        title=f"Lay out {round.name}",
        link=round.get_absolute_url(),
        round_id=round.pk,
    )
    round.save(update_fields=["launch_job"])


def store_cases(progress: Progress | None, *, round_id: int) -> None:
    """Store the missing cases in short transactions, so that other rounds' raters never wait."""
    round = Round.objects.get(pk=round_id)
    total = workload(round).cases
    missing = islice(lay_out(round), round.case_count, None)
    while batch := list(islice(missing, BATCH)):
        with places.locked(round_id) as round:
            new = [case for case in batch if case.position >= round.case_count]
            _set_places(round, new)
            _insert(new)
            round.case_count += len(new)
            round.places += sum(case.needed for case in new)
            if round.status == Status.LAUNCHING and round.case_count == total:
                round.status = Status.OPEN
            places.save_change(round, "case_count")
        if progress:
            progress.report(round.case_count, total, "Shuffling and storing prompts")


def _set_places(round: Round, cases: list[Case]) -> None:
    """By the round as it is now: it may have gained raters or retired arms since the job began."""
    retired = set(round.retired if round.is_paired else ())
    for case in cases:
        case.needed = raters_needed(round, case.draw)
        if retired.intersection(bytes(case.arms)):
            case.needed, case.withheld = 0, case.needed


def _insert(cases: list[Case]) -> None:
    fields = [field for field in Case._meta.fields if not field.primary_key]
    columns = [
        (field.attname, json.dumps if isinstance(field, JSONField) else None) for field in fields
    ]
    rows = [
        [dump(values[name]) if dump else values[name] for name, dump in columns]
        for values in map(vars, cases)
    ]
    bulk.insert_at_once(Case, [field.name for field in fields], rows)
