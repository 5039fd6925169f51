"""Corpora, prompts, bots and their jobs. Each change is made in a page, and then by the API."""

import random
import secrets
from dataclasses import asdict, replace

from django.core.files.storage import default_storage

from benchmarks.lab import answer, sentence
from benchmarks.tours.tour import Tour, last_id
from bots.backends.base import Decoding
from bots.models import AllowedHost, Bot, Failure, TrainingRun


def _name() -> str:
    return f"Made {secrets.token_hex(4)}"


def table(*columns: str, rows: int = 200) -> tuple[str, bytes]:
    """A CSV file of prompts, with answers in these columns."""
    chance = random.Random(0)
    lines = (
        [f"{n} {sentence(chance, 6)}", *(sentence(chance, 8) for _ in columns)] for n in range(rows)
    )
    return "table.csv", "\n".join(map(",".join, [["prompt", *columns], *lines])).encode()


def corpora(tour: Tour) -> None:
    packaged = last_id(tour.fill("corpora/chatterbot/", name=_name()))
    uploaded = last_id(tour.fill("corpora/upload/", {"files": table("response")}))
    clean, sample = f"corpora/{packaged}/clean/", answer(random.Random(0), long=False)
    tour.fill(clean, to=f"corpora/{packaged}/preview/", sample=sample)
    tour.fill(clean, name=_name())
    tour.post(f"corpora/{uploaded}/delete/")
    uploaded = tour.api("POST", "corpora/", {"files": table("response")}, name=_name())["id"]
    tour.api("POST", f"corpora/{packaged}/clean/", name=_name())
    tour.api("DELETE", f"corpora/{uploaded}/")


def prompts(tour: Tour) -> None:
    corpus = tour.subject.ids["corpus_id"]
    tour.fill("prompts/upload/", {"files": table("Bot 0", "Bot 1")})
    drawn = last_id(tour.fill("prompts/draw/", corpus=corpus))
    tour.post(f"prompts/{drawn}/references/")
    references = tour.project.response_sets.get(prompt_set=drawn).pk
    tour.post(f"prompts/responses/{references}/delete/")
    tour.post(f"prompts/{drawn}/delete/")
    tour.api("POST", "prompt-sets/upload/", {"files": table("Bot 0", "Bot 1")}, name=_name())
    drawn = tour.api("POST", "prompt-sets/draw/", corpus=corpus)["id"]
    references = tour.api("POST", f"prompt-sets/{drawn}/references/")["id"]
    tour.api("DELETE", f"response-sets/{references}/")
    tour.api("DELETE", f"prompt-sets/{drawn}/")


def training(tour: Tour) -> None:
    tour, corpus = tour.hasty, tour.subject.ids["corpus_id"]
    bot = last_id(tour.fill("bots/train/", corpus=corpus))
    job = TrainingRun.objects.get(bot=bot).job_id
    for send in replace(tour, patience=None).both_ways:
        send(f"jobs/{job}/retry/")
        send(f"jobs/{job}/cancel/")
    tour.post(f"bots/{bot}/rename/", name=_name())
    tour.post(f"bots/{bot}/delete/")
    bot = tour.api("POST", "bots/train/", corpus=corpus, architecture="gru")["id"]
    tour.api("PUT", f"bots/{bot}/", name=_name())
    tour.api("DELETE", f"bots/{bot}/")
    stored = TrainingRun.objects.get(bot=tour.subject.ids["trained_id"]).archive
    with default_storage.open(stored) as file:
        archive = {"archive": ("bot.zip", file.read())}
    tour.fill("bots/import/", archive, name=_name())
    tour.api("POST", "bots/import/", archive, name=_name())


def endpoints(tour: Tour) -> None:
    AllowedHost.objects.all().delete()
    tour.api("DELETE", f"/hosts/{tour.api('POST', '/hosts/', address=tour.endpoint)['id']}/")
    tour.fill("bots/hosts/", address=tour.endpoint)
    connection = {"address": tour.endpoint, "model": "echo"}
    bot = last_id(tour.fill("bots/endpoint/", **connection, name=_name()))
    tour.fill(f"bots/{bot}/endpoint/", system_prompt="Be brief.")
    bot = tour.api("POST", "bots/endpoint/", **connection, name=_name())["id"]
    tour.api("PUT", f"bots/{bot}/endpoint/", **connection, system_prompt="Be brief.")


def answering(tour: Tour) -> None:
    """`./run bench chat` times trained bots' replies, and `decoding` their generation."""
    corpus, prompt_set = (tour.subject.ids[key] for key in ("corpus_id", "prompt_set_id"))
    bot = last_id(tour.fill("bots/retrieval/", name=(name := _name()), corpus=corpus))
    tour.post(f"bots/chat/{bot}/warm-up/")
    tour.post("bots/chat/say/", bot=bot, message="Hello")
    tour.post(f"bots/chat/{bot}/answer/", message="Hello")
    tour.api("POST", f"bots/{bot}/chat/", turns=["Hello"])
    tour.chat(model=name, messages=[{"role": "user", "content": "Hello"}])
    tour.hasty.fill("prompts/generate/", bots=bot, prompt_set=prompt_set)
    bot = tour.api("POST", "bots/retrieval/", corpus=corpus, name=_name())["id"]
    tour.hasty.api("POST", "response-sets/", bot=bot, prompt_set=prompt_set)
    tour.post(f"prompts/responses/{_failed(tour, bot)}/accept/")
    tour.api("POST", f"response-sets/{_failed(tour, bot)}/accept-failures/")


def _failed(tour: Tour, bot: int) -> int:
    """A response set as an attempt leaves it in which every request failed."""
    asked = tour.project.prompt_sets.visible().latest("pk")
    failed = Bot.objects.get(pk=bot).response_sets.create(
        project=tour.project, prompt_set=asked, name=_name(), decoding_definition=asdict(Decoding())
    )
    failures = (Failure(response_set=failed, prompt=p, reason="Slow.") for p in asked.prompts.all())
    Failure.objects.bulk_create(failures)
    return failed.pk
