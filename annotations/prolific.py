"""The researcher's side of Prolific: the study's address, and whom to pay."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from annotations.models import Rater, Round
from evalsite.links import public_link

# Prolific fills in each placeholder.
PARAMETERS = "?" + "&".join(
    f"{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
)
APPROVE = "approve"


@dataclass(frozen=True)
class Participant:
    prolific_id: str
    pseudonym: str
    tasks: int
    advice: str  # "approve", "excluded", "screened out", "unfinished" or "no work done"


def open_link(request: HttpRequest, round: Round) -> str:
    """The round's open link, which with completion codes is the study URL to give Prolific."""
    link = public_link(request, reverse("rating:join", args=[round.open_link_token]))
    return link + PARAMETERS * bool(round.completed_code)


def participants(round: Round) -> list[Participant]:
    raters = round.raters.exclude(prolific_id="").order_by("pk")
    return [Participant(r.prolific_id, r.pseudonym, r.finished, _advice(r)) for r in raters]


def _advice(rater: Rater) -> str:
    if rater.screened_out:
        return "screened out"
    if rater.exclusion:
        return "excluded"
    if not rater.finished:
        return "no work done"
    return APPROVE if rater.completed else "unfinished"
