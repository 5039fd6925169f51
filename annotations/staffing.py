"""Whether a round's raters can finish it."""

from dataclasses import dataclass

from django.db.models import F, Sum

from annotations.models import Round
from annotations.places import stuck_cases
from annotations.raters import has_room


@dataclass(frozen=True)
class Shortfall:
    raters: int = 0  # how many more it takes, at the least, to fill every place
    stuck_places: int = 0  # free places that every remaining rater has had, or may not take
    admitting: bool = False  # the open link may yet bring someone who can fill them

    @property
    def blocking(self) -> bool:
        """Whether the round cannot finish unless a researcher acts."""
        return bool(self.raters or self.stuck_places) and not self.admitting


def shortfall(round: Round) -> Shortfall:
    if round.status != Round.Status.OPEN:
        return Shortfall()
    team = round.raters.remaining()
    size, cap = team.count(), round.tasks_per_rater
    admitting = has_room(round)
    if admitting and not size:
        return Shortfall()
    needed = 1 if round.is_live else round.raters_per_prompt
    needed = max(needed, -(-round.places // cap) if cap else 0)
    stuck = stuck_cases(round)
    free = stuck.aggregate(free=Sum(F("needed") - F("taken"), default=0))["free"]
    return Shortfall(0 if round.waived or admitting else max(needed - size, 0), free, admitting)
