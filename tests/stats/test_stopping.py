"""Find the best, in real rounds."""

import random
import re

import pytest
from django.urls import reverse

from annotations import lifecycle
from annotations.cases import raters_needed
from annotations.launching import extend
from annotations.models import Round
from annotations.raters import add_raters, exclude, reinstate, withdraw
from benchmarks.designs import lean_places
from evalsite.errors import UserError
from evalsite.jobs.models import Job
from stats.exports.bundle import bundle_bytes
from stats.exports.ratings import ratings_csv
from stats.imports.options import Options
from stats.imports.reading import read_study
from stats.methods.racing import OVERLAP
from stats.report import build_report
from stats.rounds import round_study
from tests.studies import lease, open_round, submit
from tests.visitors import Visitor


def first_is_best(task, arm, criterion):
    return 2 if arm == 0 else 0


def all_alike(task, arm, criterion):
    return 2


def last_is_bad(task, arm, criterion):
    return 0 if arm == 2 else 2


def race(project, bots=("Alpha", "Beta"), **settings):
    settings = {"seed": 1, "prompts": 60, "raters": 1, "raters_per_prompt": 1, **settings}
    return open_round(project, bots, plan=Round.Plan.FIND_BEST, **settings)


@pytest.fixture
def work(run_jobs):
    def rate(rater, label, tasks=1000):
        while tasks and (task := lease(rater)):
            submit(task, label)
            run_jobs()
            tasks -= 1
        return Round.objects.get(pk=rater.round_id)

    return rate


def report_of(round):
    return build_report(round_study(round))


def test_eight_bots_are_rated_over_http_until_the_round_closes_itself(
    project, researcher, run_jobs
):
    chance, draws = (0.97, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05), random.Random(0)
    bots = [f"Bot {letter}" for letter in "ABCDEFGH"]
    round = race(
        project, bots, prompts=200, raters=3, raters_per_prompt=3, overlap=OVERLAP, simulated=True
    )
    visitors = [Visitor(rater.get_absolute_url()) for rater in round.raters.all()]
    shown = []
    while busy := [visitor for visitor in visitors if visitor.action]:
        for visitor in busy:
            arms = [int(re.search(r"style (\d)", text)[1]) for text in visitor.responses]
            keys = [3 if draws.random() < chance[arm] else 1 for arm in arms]
            visitor.answer(lambda slot, _, keys=keys: keys[slot])
            shown.append(len(arms))
        run_jobs()

    round.refresh_from_db()
    assert (round.status, round.retired) == ("closed", [1, 2, 3, 4, 5, 6, 7])
    assert shown[0] == 8 > shown[-1]
    report = report_of(round)
    assert report.verdict.winner == "Bot A"
    assert report.race.ratings_budget == 8 * 240
    assert report.race.ratings_saved == 8 * 240 - report.race.ratings_used > 1500
    assert report.headline.agreement.fleiss_kappa.estimate is not None
    page = researcher.get(reverse("stats:round", args=[project.pk, round.pk])).text
    assert "Retired bots" in page and "<polygon" in page
    assert f"left {report.race.ratings_saved:,}" in page


def test_tied_bots_spend_the_budget_and_nobody_wins(project, work):
    round = race(project, prompts=15)
    round = work(round.raters.get(), all_alike)
    report = report_of(round)
    assert (round.status, round.filled, round.settled) == ("closed", 15, False)
    assert report.sequential and report.verdict.winner is None
    assert report.race.ratings_saved == 0


def test_a_side_by_side_round_stops_asking_about_a_retired_bot(project, work):
    round = race(project, ("Alpha", "Beta", "Gamma"), prompts=25, kind="side_by_side")

    def gamma_loses(task, arm, criterion):
        return 2 if 2 in bytes(task.case.arms) else 1

    round = work(round.raters.get(), gamma_loses)
    [retirement] = (report := report_of(round)).race.retirements
    assert (retirement.bot, round.retired, round.status) == ("Gamma", [2], "closed")
    assert round.filled == 25 + 2 * retirement.prompts
    assert report.race.ratings_saved == 75 - round.filled > 0


@pytest.mark.parametrize("kind", ["rating", "side_by_side"])
@pytest.mark.parametrize("discard", [lambda rater: exclude(rater, "careless", None), withdraw])
def test_discarding_the_ratings_behind_a_win_reopens_the_round(
    project, work, run_jobs, kind, discard
):
    round = race(project, kind=kind)
    round = work(round.raters.get(), first_is_best)
    assert round.settled and report_of(round).verdict.winner == "Alpha"

    discard(round.raters.get())
    assert report_of(round).verdict.winner is None  # at once, before any job has run
    run_jobs()
    round.refresh_from_db()
    assert (round.status, round.retired, round.settled) == ("open", [], False)

    [honest] = add_raters(round, [""])
    round = work(honest, lambda task, arm, criterion: 2 - first_is_best(task, arm, criterion))
    assert (round.status, round.retired) == ("closed", [0])
    assert report_of(round).verdict.winner == "Beta"


def test_a_win_that_is_undone_does_not_end_a_pause(project, run_jobs):
    round = race(project)
    while task := lease(round.raters.get()):
        if task.number == 40:
            lifecycle.pause(round, None)
        submit(task, first_is_best)
    run_jobs()
    assert Round.objects.get().settled
    exclude(round.raters.get(), "careless", None)
    run_jobs()
    assert Round.objects.get().status == "paused"


def test_reinstating_the_rater_closes_the_round_again(project, work, run_jobs):
    rater = race(project).raters.get()
    work(rater, first_is_best)
    exclude(rater, "a mistake", None)
    run_jobs()
    assert report_of(rater.round).with_excluded.verdict.winner == "Alpha"
    reinstate(rater, None)
    run_jobs()
    assert Round.objects.get().settled


def test_an_edit_brings_a_bot_back_and_it_passes_over_what_it_missed(project, work, run_jobs):
    rater = race(project, ("Alpha", "Beta", "Gamma")).raters.get()
    round = work(rater, last_is_bad, tasks=20)
    [retirement] = report_of(round).race.retirements
    assert round.retired == [2] and retirement.prompts < 20

    for task in rater.tasks.filter(number__lte=5):
        submit(task, all_alike)
    run_jobs()
    round = work(rater, all_alike, tasks=1)
    assert round.retired == []
    prompts = {d.second: d.counts.prompts for d in report_of(round).headline.differences}
    assert prompts == {"Beta": 21, "Gamma": retirement.prompts + 1}


def test_a_retired_bot_gains_nothing_from_repeating_a_rival(project, work):
    def text(bot, prompt):
        return f"Answer {prompt} by {0 if bot == 2 and prompt % 3 == 0 else bot}."

    round = race(project, ("Alpha", "Beta", "Gamma"), text=text, prompts=45)
    report = report_of(work(round.raters.get(), last_is_bad))
    assert report.headline.bots[2].counts.prompts == report.race.retirements[0].prompts < 40


def test_a_settled_round_cannot_be_reopened_by_hand(project, work):
    round = work(race(project, size=40).raters.get(), first_is_best)
    with pytest.raises(UserError, match="One bot is left"):
        lifecycle.resume(round, None)
    with pytest.raises(UserError, match="One bot is left"):
        extend(round, None, size=60)


def test_an_exclusion_leaves_closed_what_a_researcher_closed(project, work, run_jobs):
    rater = race(project, ("Alpha", "Beta", "Gamma")).raters.get()
    lifecycle.close(work(rater, last_is_bad, tasks=15), None)
    exclude(rater, "careless", None)
    run_jobs()
    assert Round.objects.values_list("status", "retired").get() == ("closed", [])


def test_the_dashboard_says_when_one_prompt_holds_the_rest_up(project, work, researcher):
    round = race(project, raters_per_prompt=3, overlap=OVERLAP)
    work(round.raters.get(), first_is_best, tasks=25)
    page = researcher.get(reverse("stats:round", args=[project.pk, round.pk])).text
    assert "Prompt 1 of the shuffled order lacks a rating, so 25 rated prompts" in page


def test_exports_give_the_same_race_again(project, work):
    round = work(race(project, ("Alpha", "Beta", "Gamma")).raters.get(), first_is_best)
    study = round_study(round)
    for exported in (bundle_bytes(study), b"".join(ratings_csv(study))):
        again = build_report(read_study(exported, Options(), "export"))
        assert (again.verdict, again.race) == (report_of(round).verdict, report_of(round).race)


def test_a_fixed_size_round_queues_no_checks(project):
    submit(lease(open_round(project).raters.first()))
    assert not Job.objects.exists()


def test_the_simulation_gives_prompts_the_raters_that_a_round_does():
    round = Round(overlap=OVERLAP, raters_per_prompt=3)
    assert lean_places(1000).tolist() == [raters_needed(round, draw) for draw in range(1000)]
