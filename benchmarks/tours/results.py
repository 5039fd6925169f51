"""Imported ratings, and model judges."""

import polars as pl

from benchmarks.tours.tour import Tour, last_id
from bots.models import Bot
from stats.models import Judge
from tests.labs import RATINGS


def imports(tour: Tour) -> None:
    """`./run bench analyze` times the reading of large files, which the site leaves to a job."""
    file = {"file": ("ratings.csv", RATINGS.encode())}
    tour.post(f"reports/import/{last_id(tour.fill('reports/import/', file))}/discard/")
    tour.fill(tour.post("reports/import/", file).location, title="Small", **{"import": "on"})
    tour.api("DELETE", f"imports/{tour.api('POST', 'imports/', file, title='Small')['id']}/")
    large = tour.subject.ids["import_id"]
    tour.api("POST", f"imports/{large}/metrics/")
    tour.post(f"reports/{large}/delete/")


def judging(tour: Tour) -> None:
    """Needs the bots that the tour of endpoints adds."""
    round, own = tour.subject.round, f"rounds/{tour.subject.round.pk}/judge/"
    tour.hasty.api("POST", f"rounds/{round.pk}/metrics/")
    bot = tour.project.bots.filter(kind=Bot.Kind.ENDPOINT).latest("pk").pk
    sheet = pl.read_csv(tour.get(f"{own}sheet/").content, infer_schema=False)
    scores = sheet.select("prompt_id", "bot", score=pl.int_range(pl.len()) % 7)
    file = {"file": ("scores.csv", scores.write_csv().encode())}
    tour.post(f"{own}upload/", file)
    tour.get(own)
    tour.api("GET", own)
    _fail_once(round.pk, bot)
    tour.hasty.post(f"{own}retry/")
    _fail_once(round.pk, bot)
    tour.hasty.api("POST", f"{own}retry/")
    tour.post(f"{own}remove/")
    tour.hasty.api("POST", f"{own}upload/", file)
    tour.api("DELETE", own)
    tour.get(f"{own}?bot={bot}&max_tokens=20")
    tour.api("POST", f"{own}cost/", bot=bot)
    tour.hasty.post(f"{own}start/", bot=bot, max_tokens=20)
    tour.post(f"{own}remove/")
    tour.hasty.api("POST", own, bot=bot)
    tour.api("DELETE", own)


def _fail_once(round_id: int, bot: int) -> None:
    """As if the bot had given the scores, and one request had got no answer."""
    judge = Judge.objects.get(round=round_id)
    Judge.objects.filter(pk=judge.pk).update(bot=bot, uploaded=False, complete=True, max_tokens=20)
    judge.judgements.filter(pk=judge.judgements.earliest("pk").pk).update(failed=True)
