"""Launches a draft so that people can reach it, its researcher included."""

from annotations import places
from annotations.launching import launch_when_answered
from annotations.models import Rater, Round
from annotations.planner import usual_raters
from annotations.raters import add_raters
from annotations.terms import name_rater
from evalsite.accounts.models import User


def open_to_raters(round: Round, user: User | None) -> None:
    """Without raters or an open link, it gets a private link for each rater that it needs."""
    with places.locked(round.pk) as stored:
        unreachable = not stored.open_link_cap and not stored.raters.exists()
        if stored.status == Round.Status.DRAFT and unreachable:
            add_raters(stored, [""] * usual_raters(stored))
        launch_when_answered(round, user)


def own_rater(round: Round, user: User) -> Rater:
    """The researcher as a rater: the one with their username, else one named "You", else new."""
    with places.locked(round.pk) as stored:
        invited = stored.raters.filter(by_open_link=False).order_by("pk")
        rater = invited.filter(name=user.username).first() or invited.filter(name="You").first()
        if rater is None:
            return add_raters(stored, [user.username])[0]
        name_rater(rater, user.username)  # so that no other researcher takes it over
        return rater
