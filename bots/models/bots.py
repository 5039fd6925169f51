from django.db import models
from django.urls import reverse

from bots.models.corpora import Corpus
from evalsite.accounts.models import Project


class BotQuerySet(models.QuerySet["Bot"]):
    def visible(self) -> "BotQuerySet":
        """Without those that only an unfinished upload knows."""
        published = self.filter(pk=models.OuterRef("pk"), response_sets__complete=True)
        return self.filter(models.Q(kind__in=Bot.ANSWERING) | models.Exists(published))

    def answering(self) -> "BotQuerySet":
        """Those that can be asked something new."""
        return self.filter(kind__in=Bot.ANSWERING)

    def ready(self) -> "BotQuerySet":
        """Those that can be asked now: without networks that are still to be trained."""
        trained = ~models.Q(kind=Bot.Kind.NEURAL) | models.Q(training__archive__gt="")
        return self.answering().filter(trained)


class Bot(models.Model):
    """Anything that answers."""

    class Kind(models.TextChoices):
        NEURAL = "neural", "Trained here"
        RETRIEVAL = "retrieval", "Retrieval"
        ENDPOINT = "endpoint", "Endpoint"
        REFERENCE = "reference", "Reference answers"
        UPLOADED = "uploaded", "Uploaded responses"

    ANSWERING = (Kind.NEURAL, Kind.RETRIEVAL, Kind.ENDPOINT)

    project = models.ForeignKey(Project, models.CASCADE, related_name="bots")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=Kind)
    corpus = models.ForeignKey(Corpus, models.RESTRICT, "bots", null=True, blank=True)
    config = models.JSONField(default=dict, blank=True, help_text="Whatever its kind needs.")
    sealed_key = models.TextField(blank=True, help_text="An endpoint's key, encrypted.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BotQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("project", "name", name="one_bot_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("bots:detail", args=[self.project_id, self.pk])

    @property
    def can_answer(self) -> bool:
        return self.kind in self.ANSWERING
