"""Chooses the runs and response sets of a comparison, and puts its tables together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Exists, Model, OuterRef, QuerySet

from bots.models import Corpus, Prompt, PromptSet, ResponseSet, TrainingRun
from evalsite.accounts.models import Project
from evalsite.jobs.models import Job
from stats.comparison.bleu import BotBleu, Column, columns_of, scoring_job
from stats.comparison.findings import Finding, finding
from stats.comparison.networks import Network, OverSeeds, bleu_scores, losses, networks_of

MAX_RUNS = 36
Option = TypeVar("Option", bound=Model)


@dataclass(frozen=True)
class NetworkRow:
    """`bleu` is by decoding."""

    name: str
    bots: list[int]
    chosen: bool
    loss: OverSeeds | None
    validation_loss: OverSeeds | None
    bleu: dict[str, OverSeeds | None]

    @property
    def tested(self) -> list[OverSeeds | None]:
        return [self.validation_loss, *self.bleu.values()]


@dataclass(frozen=True)
class RunRow:
    run: TrainingRun
    bleu: dict[str, BotBleu | None]


@dataclass(frozen=True)
class Comparison:
    corpora: list[Corpus]
    corpus: Corpus
    prompt_sets: list[PromptSet]
    prompt_set: PromptSet | None
    job: Job | None
    networks: list[Network]
    chosen: Network
    decodings: list[str]
    findings: list[Finding]
    network_rows: list[NetworkRow]
    run_rows: list[RunRow]

    @property
    def losses_compare(self) -> bool:
        return len({network.scored_on for network in self.networks}) == 1


def compare_runs(
    project: Project, corpus: object = None, prompts: object = None, bot: object = None
) -> Comparison | None:
    """Each choice is an id; without a fitting one, the newest is taken. None if nothing is trained.

    The network of `bot` is the one that is weighed against the others.
    """
    corpora, on = _choice(project.corpora.filter(bots__training__archive__gt=""), corpus)
    if on is None:
        return None
    trained = TrainingRun.objects.filter(bot__corpus=on, archive__gt="").select_related("bot")
    runs = list(trained.order_by("-pk")[:MAX_RUNS])[::-1]
    answered = ResponseSet.objects.filter(bot__in=[run.bot for run in runs], complete=True)
    referenced = Exists(Prompt.objects.filter(prompt_set=OuterRef("pk"), reference__gt=""))
    prompt_sets, prompt_set = _choice(
        project.prompt_sets.filter(referenced, response_sets__in=answered), prompts
    )
    job = scoring_job(on, list(answered.filter(prompt_set=prompt_set))) if prompt_set else None
    columns = columns_of(job) if job else []
    networks = networks_of(runs)
    chosen = next((each for each in networks if str(bot) in map(str, each.bots)), networks[-1])
    findings, rows = _weighed(networks, chosen, columns)
    return Comparison(
        corpora=corpora,
        corpus=on,
        prompt_sets=prompt_sets,
        prompt_set=prompt_set,
        job=job,
        networks=networks,
        chosen=chosen,
        decodings=[column.decoding for column in columns],
        findings=findings,
        network_rows=rows,
        run_rows=[
            RunRow(run, {column.decoding: column.by_bot.get(run.bot_id) for column in columns})
            for run in runs
        ],
    )


def _choice(among: QuerySet[Option], wanted: object) -> tuple[list[Option], Option | None]:
    options = list(among.distinct().order_by("-pk"))
    return options, min(options, key=lambda each: str(each.pk) != str(wanted), default=None)


def _weighed(
    networks: Sequence[Network], chosen: Network, columns: Sequence[Column]
) -> tuple[list[Finding], list[NetworkRow]]:
    training, validation = losses(networks, chosen)
    bleu = {column.decoding: bleu_scores(networks, chosen, column) for column in columns}
    measures = {"Validation loss": validation} | {f"BLEU, {d}": each for d, each in bleu.items()}
    findings = (finding(measure, figures, chosen) for measure, figures in measures.items())
    rows = [
        NetworkRow(
            name=network.name,
            bots=network.bots,
            chosen=network == chosen,
            loss=training.get(network),
            validation_loss=validation.get(network),
            bleu={decoding: figures.get(network) for decoding, figures in bleu.items()},
        )
        for network in networks
    ]
    return list(filter(None, findings)), rows
