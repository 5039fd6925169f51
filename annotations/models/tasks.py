from typing import Self

from django.db import models
from django.db.models import Count, F, Q

from annotations.models.raters import Rater
from annotations.models.rounds import Round
from bots.models import Prompt

# In `Task.labels`, any other byte is a label's index, worst first.
NOT_APPLICABLE = 255
NOT_SHOWN = 254

HAS_ROOM = Q(taken__lt=F("needed"))
HAS_REMARK = Q(comment__gt="")


class Case(models.Model):
    """A prompt, a pair on a prompt or a conversation to hold, with a place for each rater."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="cases", db_index=False)
    position = models.PositiveIntegerField()
    draw = models.PositiveIntegerField(help_text="Its prompt's place in the shuffled order.")
    prompt = models.ForeignKey(Prompt, models.RESTRICT, null=True, related_name="cases")
    # The next four have one entry per column: every arm, or the arms of one pair or conversation.
    arms = models.BinaryField(help_text="Each arm's position.")
    responses = models.JSONField(default=list, help_text="Each response's id.")
    twins = models.BinaryField(help_text="The first column with the same text and note.")
    repeats = models.JSONField(default=list, help_text="[times, *ids of other prompts], or [].")

    needed = models.PositiveSmallIntegerField()
    withheld = models.PositiveSmallIntegerField(default=0, help_text="While an arm is retired.")
    taken = models.PositiveSmallIntegerField(default=0, help_text="Places leased or filled.")
    filled = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint("round", "position", name="one_case_per_position"),
            models.CheckConstraint(
                condition=Q(filled__lte=F("taken"), taken__lte=F("needed")), name="never_over_rated"
            ),
        ]
        indexes = [models.Index("round", "position", condition=HAS_ROOM, name="cases_with_room")]

    def __str__(self) -> str:
        return f"Case {self.position + 1}"


class CheckQuerySet(models.QuerySet["Check"]):
    def with_tallies(self) -> Self:
        """Each gains `answered` and `right`, which count raters' attempts."""
        right = Count("tasks", filter=Q(tasks__passed=True))
        return self.order_by("pk").annotate(answered=Count("tasks__passed"), right=right)


class Check(models.Model):
    """A made-up task with known answers. It never enters a score."""

    class Purpose(models.TextChoices):
        PRACTICE = "practice"
        QUALIFICATION = "qualification"
        GOLD = "gold", "Gold item"
        ATTENTION = "attention", "Attention check"

    round = models.ForeignKey(Round, models.CASCADE, related_name="checks")
    purpose = models.CharField(max_length=20, choices=Purpose)
    earlier_turns = models.JSONField(default=list, blank=True, help_text="Oldest first.")
    prompt = models.TextField(max_length=20_000)
    reference = models.TextField(blank=True, max_length=20_000)
    responses = models.JSONField(help_text="Their texts; two in a side-by-side round.")
    repeats = models.JSONField(
        default=list, blank=True, help_text="Per response, the prompts in its repetition note."
    )
    # Per response and criterion, the indexes of the right labels; [] accepts any. Side by side
    # there is one row, and 0, 1 and 2 mean the second response, a tie and the first response.
    expected = models.JSONField()
    explanation = models.TextField(blank=True, max_length=5000)

    objects = CheckQuerySet.as_manager()

    def __str__(self) -> str:
        return self.prompt

    def has_right_answer(self, column: int) -> bool:
        """Side by side, the one row of answers is about both responses."""
        return any(self.expected[min(column, len(self.expected) - 1)])


class Task(models.Model):
    """One case, or one check, handed to one rater."""

    class State(models.TextChoices):
        LEASED = "leased"
        DONE = "done"
        SPARE = "spare"  # finished, but holds no place: its rater is excluded, or came too late
        LAPSED = "lapsed"
        SKIPPED = "skipped"
        REPORTED = "reported"

    round = models.ForeignKey(Round, models.CASCADE, related_name="tasks", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="tasks", db_index=False)
    number = models.PositiveIntegerField(help_text="Counts this rater's tasks, from 1.")
    case = models.ForeignKey(Case, models.CASCADE, "tasks", null=True, db_index=False)
    quiz = models.ForeignKey(Check, models.CASCADE, "tasks", null=True)
    order = models.BinaryField(help_text="The columns that were shown, first to last.")

    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    # A byte per column and criterion, so that a submit is one write and a million ratings load in
    # a moment. Side by side there is one row, of votes: 0 the second column, 1 tie, 2 the first.
    labels = models.BinaryField(default=b"")
    comment = models.TextField(blank=True, help_text="Or the reason for a skip or report.")
    passed = models.BooleanField(null=True, help_text="Whether a check was answered rightly.")
    unblinded = models.BooleanField(default=False, help_text="A bot in live chat named itself.")
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("case", "rater", name="never_the_same_rater_twice"),
            models.UniqueConstraint("rater", "number", name="one_task_per_number"),
        ]
        indexes = [
            models.Index("round", "state", "rater", "expires_at", name="tasks_by_state"),
            models.Index("round", "id", condition=HAS_REMARK, name="tasks_with_remarks"),
        ]

    def __str__(self) -> str:
        return f"Task {self.number} of {self.rater}"

    @property
    def finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.SPARE)


class Revision(models.Model):
    """What a task held before its rater corrected it."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="revisions")
    labels = models.BinaryField()
    comment = models.TextField(blank=True)
    replaced_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.task} until {self.replaced_at}"


class Turn(models.Model):
    """One message of a rater in live chat, and each column's reply."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="turns", db_index=False)
    number = models.PositiveSmallIntegerField()
    message = models.TextField()
    replies = models.JSONField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("task", "number", name="one_turn_per_number")]

    def __str__(self) -> str:
        return self.message
