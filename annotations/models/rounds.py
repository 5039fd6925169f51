import secrets
from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from annotations.rubrics import Rubric
from bots.models import Bot, ResponseSet
from evalsite.accounts.models import Project
from evalsite.accounts.projects import project_shut
from evalsite.jobs.models import Job


def new_seed() -> int:
    return secrets.randbelow(2**31)


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class SavedRubric(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="rubrics")
    definition = models.JSONField()

    def __str__(self) -> str:
        return self.rubric.name

    @property
    def rubric(self) -> Rubric:
        return Rubric.from_json(self.definition)


class Undeleted(models.Manager["Round"]):
    def get_queryset(self) -> models.QuerySet["Round"]:
        return super().get_queryset().filter(deleted=False)


class Round(models.Model):
    class Kind(models.TextChoices):
        RATING = "rating"
        SIDE_BY_SIDE = "side_by_side", "Side by side"
        LIVE_CHAT = "live_chat", "Live chat"
        LIVE_SIDE_BY_SIDE = "live_side_by_side", "Live chat, side by side"

    class Status(models.TextChoices):
        DRAFT = "draft"
        LAUNCHING = "launching"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Score(models.TextChoices):
        P_TOP1 = "p_top1", "P_top1"
        BEST_LABEL = "best_label", "Share of the best label"
        MEAN = "mean", "Mean score"

    class Plan(models.TextChoices):
        FIXED = "fixed", "Fixed size"
        FIND_BEST = "find_best", "Find the best"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds")
    name = models.CharField(max_length=200, help_text="Raters never see it.")

    # The design, which freezes at launch.
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.RATING)
    rubric_definition = models.JSONField()
    primary_criterion = models.CharField(max_length=100)
    primary_score = models.CharField(max_length=20, choices=Score, default=Score.P_TOP1)
    plan = models.CharField(max_length=20, choices=Plan, default=Plan.FIXED)
    # The verdict rests on the prediction-powered estimate, and not on people's ratings alone.
    judge_decides = models.BooleanField(default=False)
    seed = models.PositiveIntegerField(default=new_seed)
    # How many prompts are drawn (empty: all), or in live chat, conversations per bot or pair.
    size = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 1_000_000))
    raters_per_prompt = models.PositiveSmallIntegerField(default=3, validators=between(1, 100))
    # The share of prompts that get `raters_per_prompt` raters. The others get one.
    overlap = models.FloatField(default=1, validators=between(0, 1))
    # Side by side, how many pairs of bots meet on each prompt. Empty: all.
    pairs_per_prompt = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=between(1, 5000)
    )
    show_reference = models.BooleanField(default=False)
    allow_not_applicable = models.BooleanField(default=False)
    even_out = models.BooleanField(default=False)
    responses_per_screen = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=between(1, 100)
    )
    chat_turns = models.PositiveSmallIntegerField(default=4, validators=between(1, 50))
    is_pilot = models.BooleanField(default=False)
    after_pilot = models.JSONField(default=dict, blank=True, help_text="The real round's settings.")
    pilot_figures = models.JSONField(default=dict, blank=True, help_text="To plan this round with.")
    simulated = models.BooleanField(default=False)

    # Raters' terms, which may change at any time.
    instructions = models.TextField(blank=True, max_length=20_000)
    consent = models.TextField(blank=True, max_length=20_000)
    lease_minutes = models.PositiveIntegerField(default=20, validators=between(1, 10_080))
    tasks_per_rater = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 1e6))
    pass_percent = models.PositiveSmallIntegerField(default=80, validators=between(0, 100))
    gold_every = models.PositiveSmallIntegerField(default=10, validators=between(2, 1000))
    # The open link admits this many raters. Empty: there is no open link.
    open_link_cap = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 1e5))
    open_link_token = models.CharField(max_length=64, default=secrets.token_urlsafe, unique=True)
    # With a completion code, the open link follows Prolific's contract.
    completed_code = models.SlugField(blank=True, db_index=False)
    screened_out_code = models.SlugField(blank=True, db_index=False)
    no_work_code = models.SlugField(blank=True, db_index=False)

    # Its state, which changes only under `annotations.places.locked`.
    status = models.CharField(max_length=20, choices=Status, default=Status.DRAFT)
    launch_job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    case_count = models.PositiveIntegerField(default=0)
    places = models.PositiveIntegerField(default=0)
    filled = models.PositiveIntegerField(default=0)
    waived = models.PositiveIntegerField(default=0)
    # Grows with every change that could alter a figure, so it keys caches that cannot be stale.
    revision = models.PositiveBigIntegerField(default=0)
    retired = models.JSONField(default=list, blank=True, help_text="Arms left out of new tasks.")
    paused = models.BooleanField(default=False, help_text="It outlasts a closing that is undone.")
    stopped = models.BooleanField(default=False, help_text="Closed by a decision, not by filling.")
    settled = models.BooleanField(default=False, help_text="Stopped because one arm is left.")
    extended = models.BooleanField(default=False)
    deleted = models.BooleanField(default=False, help_text="Hidden, while a job clears it away.")
    unmasked = models.BooleanField(default=False)
    notes = models.JSONField(default=list, blank=True, help_text="What the report must state.")
    reply_seconds = models.FloatField(default=1, help_text="How long every live reply takes.")
    created_at = models.DateTimeField(auto_now_add=True)
    launched_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    objects = Undeleted()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("annotations:detail", args=[self.project_id, self.pk])

    @cached_property
    def rubric(self) -> Rubric:
        return Rubric.from_json(self.rubric_definition)

    @property
    def is_paired(self) -> bool:
        return self.kind in (self.Kind.SIDE_BY_SIDE, self.Kind.LIVE_SIDE_BY_SIDE)

    @property
    def is_live(self) -> bool:
        return self.kind in (self.Kind.LIVE_CHAT, self.Kind.LIVE_SIDE_BY_SIDE)

    @property
    def running_status(self) -> Status:
        """What it goes back to when a closing is undone."""
        return self.Status.PAUSED if self.paused else self.Status.OPEN

    @property
    def masked(self) -> bool:
        """Researchers often rate too, so pages hide which arm wrote a response until the end."""
        return self.status != self.Status.CLOSED and not self.unmasked

    def add_note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)


class Arm(models.Model):
    """What a round compares: one response set per prompt set or, in live chat, a bot."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="arms")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=250)
    bot = models.ForeignKey(Bot, models.RESTRICT, related_name="arms")
    response_sets = models.ManyToManyField(ResponseSet, through="ArmResponses", related_name="arms")

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint("round", "position", name="one_arm_per_position"),
            models.UniqueConstraint("round", "name", name="one_arm_per_name"),
        ]

    def __str__(self) -> str:
        return self.name


class ArmResponses(models.Model):
    arm = models.ForeignKey(Arm, models.CASCADE)
    response_set = models.ForeignKey(ResponseSet, models.RESTRICT)

    def __str__(self) -> str:
        return f"{self.arm}: {self.response_set}"


@receiver(project_shut)
def _close_rounds(project: Project, **_: object) -> None:
    project.rounds.update(status=Round.Status.CLOSED, stopped=True, closed_at=timezone.now())
