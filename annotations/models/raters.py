import secrets
from typing import Self

from django.db import models
from django.urls import reverse

from annotations.models.rounds import Round


def new_token() -> str:
    return secrets.token_hex(16)


class RaterQuerySet(models.QuerySet["Rater"]):
    def remaining(self) -> Self:
        """Those who are not barred."""
        return self.filter(exclusion="", screened_out=False, withdrawn=False)

    def invited(self) -> Self:
        """Those whose links the researcher hands out."""
        return self.remaining().filter(by_open_link=False).order_by("pk")


class Rater(models.Model):
    """A person in a round, known by a private link and a pseudonym."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="raters")
    token = models.CharField(max_length=64, default=new_token, unique=True)
    pseudonym = models.CharField(max_length=50)
    name = models.CharField(max_length=200, blank=True, help_text="For the researcher alone.")
    by_open_link = models.BooleanField(default=False)
    prolific_id = models.CharField(max_length=100, blank=True)

    started_at = models.DateTimeField(null=True, help_text="When they consented and began.")
    prepared = models.BooleanField(default=False, help_text="Past practice and qualification.")
    screened_out = models.BooleanField(default=False)
    exclusion = models.TextField(blank=True, help_text="Why they are excluded. Empty: they count.")
    withdrawn = models.BooleanField(default=False)
    # Whether they were shown the completion link, which is what Prolific pays on.
    completed = models.BooleanField(default=False)

    last_number = models.PositiveIntegerField(default=0)
    finished = models.PositiveIntegerField(default=0, help_text="Tasks done, gold ones included.")
    # Every case before this position is full, or is one that they have had.
    cursor = models.PositiveIntegerField(default=0)

    objects = RaterQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint("round", "pseudonym", name="one_rater_per_pseudonym"),
            models.UniqueConstraint(
                fields=["round", "prolific_id"],
                condition=~models.Q(prolific_id=""),
                name="one_rater_per_participant",
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    def get_absolute_url(self) -> str:
        return reverse("rating:work", args=[self.token])

    @property
    def barred(self) -> bool:
        return bool(self.exclusion) or self.screened_out or self.withdrawn

    @property
    def capped(self) -> bool:
        cap = self.round.tasks_per_rater
        return cap is not None and self.finished >= cap
