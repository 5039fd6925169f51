"""Where a rater stands: how far they are, and why they have no task if they have none."""

import math
from dataclasses import dataclass
from enum import StrEnum

from annotations.assignment import work_may_return
from annotations.models import Rater, Round

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="


class Halt(StrEnum):
    NOT_OPEN = "not_open"
    PAUSED = "paused"
    WAITING = "waiting"
    FINISHED = "finished"
    CLOSED = "closed"
    NO_WORK = "no_work"
    SCREENED_OUT = "screened_out"
    EXCLUDED = "excluded"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Standing:
    halt: Halt
    completion_link: str = ""

    @property
    def may_resume(self) -> bool:
        return self.halt in (Halt.NOT_OPEN, Halt.PAUSED, Halt.WAITING)


def fair_share(round: Round) -> int:
    """Of the round's tasks. A quick rater may get more, up to their cap."""
    team = round.raters.remaining().count()
    share = math.ceil(round.places / max(team, round.open_link_cap or 0, 1))
    return min(round.tasks_per_rater or share, round.case_count)


def halt_of(rater: Rater) -> Halt:
    status = rater.round.status
    reasons = [
        (rater.withdrawn, Halt.WITHDRAWN),
        (rater.screened_out, Halt.SCREENED_OUT),
        (rater.exclusion, Halt.EXCLUDED),
        (status in (Round.Status.DRAFT, Round.Status.LAUNCHING), Halt.NOT_OPEN),
        (rater.capped, Halt.FINISHED),
        (status == Round.Status.PAUSED, Halt.PAUSED),
        (status == Round.Status.CLOSED, Halt.FINISHED if rater.finished else Halt.CLOSED),
    ]
    for applies, halt in reasons:
        if applies:
            return halt
    if work_may_return(rater):
        return Halt.WAITING
    return Halt.FINISHED if rater.finished else Halt.NO_WORK


def stand_down(rater: Rater) -> Standing:
    """What to tell a rater who has no task. A Prolific participant always gets a way back."""
    round, halt = rater.round, halt_of(rater)
    if not rater.prolific_id:
        return Standing(halt)
    if rater.screened_out:
        return Standing(halt, completion_link(round.screened_out_code))
    if not rater.finished:
        return Standing(halt, completion_link(round.no_work_code))
    Rater.objects.filter(pk=rater.pk, completed=False).update(completed=True)
    return Standing(halt, completion_link(round.completed_code))


def completion_link(code: str) -> str:
    return PROLIFIC_COMPLETION + code if code else ""
