"""The three sizes at which every interface is timed, as projects of one throwaway site."""

import io
import math
from dataclasses import asdict, dataclass

from django.core.files import File
from django.db import connection

from annotations import copies, lifecycle
from annotations.launching import store_cases
from annotations.models import Round, SavedRubric
from benchmarks.lab import make_round
from bots.actions.corpora import add_corpus
from bots.models import Bot, ResponseSet, TrainingRun
from bots.neural.progress import Epoch
from evalsite.accounts.models import Project, User
from evalsite.accounts.projects import create_project
from evalsite.jobs.models import Job
from evalsite.jobs.queueing import cancel, enqueue
from fixtures.example import load_example
from stats.exports.bundle import bundle_bytes
from stats.imports.options import Options
from stats.imports.stored import import_file
from stats.rounds import round_study
from tests.bots.training.trained import add_tiny_bot

RATED = 0.9
TRAINED = ("Tiny", "Tiny again")
WARM_UP = "warm-up"


@dataclass(frozen=True)
class Size:
    name: str
    rounds: int
    ratings: int  # in each of the two rounds that are visited
    others: int  # in each other round
    bots: int  # with long Markdown responses; the round of short ones has two
    raters: int
    seconds: float  # the target


USUAL = Size("usual", 20, 32_000, 2000, 5, 100, 0.2)
TENFOLD = Size("tenfold", 200, 1_000_000, 500, 50, 1000, 1)


@dataclass(frozen=True)
class Subject:
    """A round to visit, and the ids that stand for each kind of thing in an address."""

    name: str
    round: Round
    seconds: float
    ids: dict[str, object]

    @property
    def size(self) -> str:
        return self.name.split()[0]


def build(owner: User) -> None:
    for name in (WARM_UP, "example"):
        project = load_example(owner)
        Project.objects.filter(pk=project.pk).update(name=name)
        _furnish(project.rounds.earliest("pk"), with_import=True)
    for job in Job.objects.all():  # the example's bots would train on the cores being timed
        cancel(job)
    for size in (USUAL, TENFOLD):
        project = create_project(owner, size.name)
        add_corpus(project)
        for bots, long in ((size.bots, True), (2, False)):
            round = _rated(project, size.ratings, size.raters, bots, long)
            lifecycle.unmask(round, owner)
            _furnish(round, with_import=not long)
        for number in range(size.rounds - 2):
            lifecycle.close(_rated(project, size.others, 5, 2, long=bool(number % 2)), owner)
    connection.close()


def _rated(project: Project, ratings: int, raters: int, bots: int, long: bool) -> Round:
    prompts = math.ceil(math.ceil(ratings / (3 * 4 * bots)) / RATED)
    return make_round(project, prompts, raters, bots=bots, rated=RATED, long=long)


def _furnish(round: Round, with_import: bool) -> None:
    """One of each thing that has a page."""
    Round.objects.filter(pk=round.pk).update(open_link_cap=5)
    round.tasks.filter(number=1).update(comment="A simulated remark.")
    draft = copies.clone(Round.objects.get(pk=round.pk))
    Round.objects.filter(pk=draft.pk).update(name=f"Draft of {round.pk}")
    expected = [[[] for _ in round.rubric.criteria]]
    draft.checks.create(purpose="practice", prompt="Hello?", responses=["Hi."], expected=expected)
    if with_import:
        cancel(enqueue(round.project_id, store_cases, title="A job", round_id=round.pk))
        SavedRubric.objects.create(project=round.project, definition=round.rubric_definition)
        bundle = io.BytesIO(bundle_bytes(round_study(round)))
        import_file(round.project, File(bundle, "ratings.zip"), Options())
        for name in TRAINED:
            bot = add_tiny_bot(round.project, name)
            Bot.objects.filter(pk=bot.pk).update(corpus=round.project.corpora.first())
            epochs = [Epoch(n, 2 / n, 3 / n, seconds=1) for n in range(1, 51)]
            TrainingRun.objects.filter(bot=bot).update(history=list(map(asdict, epochs)))


def subjects() -> list[Subject]:
    found = [
        _subject(name, Round.objects.filter(project__name=name).earliest("pk"), USUAL.seconds)
        for name in (WARM_UP, "example")
    ]
    for size in (USUAL, TENFOLD):
        rounds = Round.objects.filter(project__name=size.name, unmasked=True).order_by("pk")
        for texts, round in zip(("long", "short"), rounds, strict=True):
            found.append(_subject(f"{size.name} {texts}", round, size.seconds))
    return found


def _subject(name: str, round: Round, seconds: float) -> Subject:
    project = round.project
    draft = project.rounds.get(name=f"Draft of {round.pk}")
    responses = ResponseSet.objects.filter(arms__round=round).earliest("pk")
    rater, trained = round.raters.earliest("pk"), project.bots.get(name=TRAINED[0])
    things = {
        "project": project,
        "round": round,
        "draft": draft,
        "trained": trained,
        "rater": rater,
        "response_set": responses,
        "prompt_set": responses.prompt_set,
        "bot": responses.bot,
        "corpus": project.corpora.first(),
        "import": project.imported_files.first(),
        "rubric": project.rubrics.first(),
        "check": draft.checks.first(),
        "task": round.tasks.filter(comment__gt="").first(),
        "job": project.jobs.first(),
        "membership": project.memberships.first(),
    }
    ids: dict[str, object] = {f"{kind}_id": thing.pk for kind, thing in things.items() if thing}
    ids |= {"token": rater.token, "number": rater.last_number, "key": "score-table"}
    ids |= {"open_link": round.open_link_token, "name": trained.name}
    return Subject(name, round, seconds, ids)
