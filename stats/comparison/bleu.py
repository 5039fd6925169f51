"""The job that scores trained bots' response sets, and the file that keeps the scores."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse

from bots.backends.base import Decoding
from bots.models import Corpus, PromptSet, ResponseSet
from evalsite.accounts.projects import project_folder
from evalsite.errors import UserError
from evalsite.jobs.models import Job
from evalsite.jobs.queueing import enqueue
from evalsite.jobs.running import Progress


@dataclass(frozen=True)
class BotBleu:
    """`behind` is the paired difference from the best bot under the same decoding."""

    estimate: float
    interval: list[float] | None
    behind: float | None
    behind_interval: list[float] | None
    different_responses: int


@dataclass(frozen=True)
class Column:
    """The scores under one decoding. `covariance` is theirs over resampled prompts, in order."""

    decoding: str
    by_bot: dict[int, BotBleu]
    covariance: list[list[float]]


def scoring_job(corpus: Corpus, sets: Sequence[ResponseSet]) -> Job:
    """The job for these sets, which answer one prompt set. The first call queues it."""
    project = corpus.project_id
    arguments = {"corpus_id": corpus.pk, "set_ids": sorted(each.pk for each in sets)}
    page = reverse("stats:comparison", args=[project])
    return Job.objects.filter(project=project, arguments=arguments).first() or enqueue(
        project,
        score_sets,
        title="Score responses with BLEU",
        link=f"{page}?corpus={corpus.pk}&prompts={sets[0].prompt_set_id}",
        corpus_id=corpus.pk,
        set_ids=arguments["set_ids"],
    )


def columns_of(job: Job) -> list[Column]:
    """Empty until the job is done."""
    if job.state != Job.State.DONE:
        return []
    with default_storage.open(_file_of(job)) as file:
        return [
            Column(decoding, {int(bot): BotBleu(**own) for bot, own in by_bot.items()}, covariance)
            for decoding, by_bot, covariance in map(dict.values, json.load(file))
        ]


def score_sets(progress: Progress, corpus_id: int, set_ids: list[int]) -> None:
    sets = list(ResponseSet.objects.filter(pk__in=set_ids).order_by("pk"))
    corpus = Corpus.objects.filter(pk=corpus_id).first()
    if corpus is None or len(sets) < len(set_ids):
        raise UserError("Some of these responses were deleted. Open the comparison again.")
    references = _references(corpus, sets[0].prompt_set)
    by_decoding: dict[str, dict[int, ResponseSet]] = defaultdict(dict)
    for each in sets:
        by_decoding[_full_label(each.decoding)][each.bot_id] = each
    columns = []
    for done, (decoding, by_bot) in enumerate(by_decoding.items()):
        progress.report(done, len(by_decoding), "Resampling the prompts")
        columns.append(asdict(_column(decoding, by_bot, references)))
    name = _file_of(progress.job)
    default_storage.delete(name)
    default_storage.save(name, ContentFile(json.dumps(columns).encode()))


def _file_of(job: Job) -> str:
    """Complete response sets never change, so their ids name their scores for good."""
    digest = sha256(str(job.arguments["set_ids"]).encode()).hexdigest()[:32]
    return f"{project_folder(job.project_id)}/comparisons/{digest}.json"


def _references(corpus: Corpus, prompt_set: PromptSet) -> list[str]:
    """Cleaned as the corpus was: a bot cannot match the links and mentions that it never saw."""
    import polars as pl

    written = prompt_set.prompts.order_by("pk").values_list("reference", flat=True)
    cleaned = corpus.recipe_used.clean_all(pl.Series(list(written), dtype=pl.String))
    if not any(map(str.strip, cleaned)):
        raise UserError(
            f'Cleaning as in "{corpus}" leaves nothing of the reference answers of '
            f'"{prompt_set}". Choose another prompt set.'
        )
    return cleaned.str.to_lowercase().to_list()


def _full_label(decoding: Decoding) -> str:
    """Tells apart any two decodings whose first samples may differ."""
    details = {
        f"top-p {decoding.top_p:g}": decoding.top_p < 1,
        f"seed {decoding.seed}": decoding.seed,
        f"up to {decoding.max_tokens} tokens": decoding.max_tokens,
    }
    return ", ".join([decoding.label, *(detail for detail, applies in details.items() if applies)])


def _column(decoding: str, by_bot: Mapping[int, ResponseSet], references: list[str]) -> Column:
    import numpy as np

    from stats.methods.resampling import bounds_of
    from stats.methods.text_metrics import bleu
    from stats.report.figures import intervals

    firsts = (each.responses.filter(sample=0).order_by("prompt") for each in by_bot.values())
    texts = [[text.lower() for text in own.values_list("text", flat=True)] for own in firsts]
    scores = bleu(texts, references).scores
    best = scores.estimate.argmax()
    behind = bounds_of(scores.estimate - scores.estimate[best], scores.draws - scores.draws[best])
    own, paired = ([pair and list(pair) for pair in intervals(each)] for each in (scores, behind))
    found = {
        bot: BotBleu(
            estimate=float(scores.estimate[place]),
            interval=own[place],
            behind=None if place == best else float(behind.estimate[place]),
            behind_interval=None if place == best else paired[place],
            different_responses=len(set(texts[place])),
        )
        for place, bot in enumerate(by_bot)
    }
    return Column(decoding, found, np.nan_to_num(np.atleast_2d(np.cov(scores.draws))).tolist())
