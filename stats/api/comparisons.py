"""Trained bots compared by loss and BLEU, without a round."""

from django.http import Http404
from rest_framework import serializers

from bots.models import Bot, Corpus, PromptSet
from evalsite.api.jobs import JobSerializer
from evalsite.api.shapes import Given, Own, Strict, shape_of
from evalsite.api.views import InProject, handles, route
from stats.comparison.bleu import BotBleu
from stats.comparison.building import Comparison, NetworkRow, compare_runs
from stats.comparison.findings import Finding


class ComparedRun(serializers.Serializer):
    bot = serializers.IntegerField(source="run.bot_id")
    name = serializers.CharField(source="run.bot.name")
    seed = serializers.IntegerField(source="run.settings.seed")
    loss = serializers.FloatField(source="run.kept_epoch.loss")
    validation_loss = serializers.FloatField(source="run.kept_epoch.validation_loss")
    bleu = serializers.DictField(
        child=shape_of(BotBleu)(allow_null=True), help_text="By decoding, once the job is done."
    )


class ComparisonSerializer(serializers.Serializer):
    corpus = serializers.IntegerField(source="corpus.pk")
    prompts = serializers.IntegerField(source="prompt_set.pk", allow_null=True)
    job = JobSerializer(allow_null=True)
    losses_compare = serializers.BooleanField(help_text="All were scored on the same tokens.")
    findings = shape_of(Finding)(many=True, help_text="About the chosen network.")
    networks = shape_of(NetworkRow)(
        many=True, source="network_rows", help_text="A lead is the chosen network's over this one."
    )
    runs = ComparedRun(many=True, source="run_rows")


class Compared(Strict):
    corpus = Own(queryset=Corpus.objects.all(), required=False, help_text="By default, the newest.")
    prompts = Own(queryset=PromptSet.objects.visible(), required=False, help_text="A prompt set.")
    bot = Own(
        queryset=Bot.objects.visible(),
        required=False,
        help_text="Chooses the network to weigh against the others, and by default its corpus.",
    )


class Comparisons(InProject):
    tag = "Bots"

    @route("get", detail=False)
    @handles(Compared, ComparisonSerializer)
    def compare(self, given: Given) -> Comparison:
        """Compare the bots trained on one corpus. The first request starts a job for BLEU."""
        ids = {"corpus": given["bot"].corpus_id} if "bot" in given else {}
        ids |= {name: each.pk for name, each in given.items()}
        found = compare_runs(self.request.project, **ids)
        if found is None or not _holds(found, given):
            raise Http404("No such bot has been trained on that corpus, or answered those prompts.")
        return found


def _holds(found: Comparison, given: Given) -> bool:
    """The page falls back on the newest, but a script must not be handed something else."""
    taken = [found.corpus, found.prompt_set, *(run.bot for run in found.chosen.runs)]
    return all(each in taken for each in given.values())
