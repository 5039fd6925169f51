import random

import pytest
from django.urls import reverse

from annotations import urls
from annotations.copies import NOT_COPIED
from annotations.drafts import create_draft
from annotations.models import Round
from annotations.ratings import pass_over
from annotations.stock_rubrics import CONVERSATION
from evalsite.accounts.projects import create_project
from stats.report import build_report
from stats.rounds import round_study
from tests.studies import lease, make_response_sets, open_round, rate_all

TERMS = {"name": "Renamed", "lease_minutes": 20}
VIEWABLE = {"detail", "outlook", "preview", "setup", "raters", "feedback", "remark", "shortfall"}


def noisy(labels):
    rng = random.Random(1)
    return lambda task, arm, criterion: rng.randrange(labels)


def add_check(round):
    expected = [[[2], [], [], []]]
    return round.checks.create(purpose="practice", prompt="Hi", responses=["Yo"], expected=expected)


def test_a_rounds_address_leads_to_the_results_once_there_are_any(researcher, project, url):
    round = rate_all(open_round(project), limit=1)

    assert researcher.get(round.get_absolute_url()).url == url("stats:round", round)


def test_a_researcher_who_rates_is_always_the_same_rater(researcher, project, url):
    round, example = open_round(project), open_round(project)
    example.raters.filter(pseudonym="Rater 2").update(name="You")

    links = [researcher.post(url("rate", each)).url for each in (round, round, example, example)]

    own = round.raters.get(pseudonym="Rater 4"), example.raters.get(pseudonym="Rater 2")
    assert links == [own[0].get_absolute_url()] * 2 + [own[1].get_absolute_url()] * 2


def test_a_side_by_side_pilot_of_many_bots_stays_small(researcher, project, url):
    response_sets = make_response_sets(project, bots=list("VWXYZ"), prompts=20)
    pilot = create_draft(project, response_sets, kind="side_by_side")

    researcher.post(url("launch", pilot), {"pilot": "yes"})
    researcher.post(url("stats:promote", pilot))

    assert project.rounds.get(is_pilot=True).places == 15 * 3 * 3
    assert project.rounds.get(is_pilot=False).pairs_per_prompt is None


def test_a_round_is_paused_resumed_closed_and_deleted(researcher, project, url):
    round = open_round(project)
    assert researcher.post(url("delete", round)).status_code == 409

    for step, status in [("pause", "paused"), ("resume", "open"), ("close", "closed")]:
        researcher.post(url(step, round))
        assert project.rounds.get().status == status

    assert "No rounds yet" in researcher.post(url("delete", round), follow=True).text
    assert project.response_sets.count() == 2


def test_extending_reopens_a_full_round_and_cannot_shrink_it(researcher, project, url):
    round = rate_all(open_round(project, size=3))

    refused = researcher.post(url("extend", round), {"size": 2, "raters_per_prompt": 3})
    page = researcher.post(url("extend", round), {"size": 5, "raters_per_prompt": 4}, follow=True)

    assert "must add prompts or raters" in refused.text
    round.refresh_from_db()
    assert (round.status, round.places, round.extended) == ("open", 20, True)
    assert "3 places cannot be filled" in page.text


def test_consent_and_instructions_reach_raters_of_an_open_round(researcher, client, project, url):
    round = open_round(project)
    terms = TERMS | {"consent": "We keep labels.", "instructions": "Be *kind*.", "places": 1}

    researcher.post(url("briefing", round), terms)

    welcome = client.get(round.raters.first().get_absolute_url()).text
    assert "We keep labels." in welcome
    assert "<em>kind</em>" in welcome
    assert project.rounds.values_list("name", "places").get() == ("Renamed", 15)


def test_bad_terms_change_nothing(researcher, project, url):
    round = open_round(project)

    page = researcher.post(url("briefing", round), TERMS | {"tasks_per_rater": 0})

    assert page.context["briefing"].errors.keys() == {"tasks_per_rater"}
    assert page.context["round"].name == project.rounds.get().name == "Alpha vs Beta"


def test_a_clone_has_the_design_and_checks_and_none_of_the_work(researcher, project, url):
    round = rate_all(open_round(project, consent="Yes?", show_reference=True, simulated=True))
    add_check(round)

    researcher.post(url("clone", round))

    clone = project.rounds.get(status="draft")
    assert (clone.consent, clone.show_reference, clone.simulated) == ("Yes?", True, False)
    assert [arm.name for arm in clone.arms.all()] == ["Alpha", "Beta"]
    assert (clone.checks.count(), round.checks.count()) == (1, 1)
    assert (clone.filled, clone.raters.count()) == (0, 0)
    assert clone.open_link_token != round.open_link_token


def test_no_field_of_a_rounds_state_is_copied():
    names = [field.name for field in Round._meta.fields]

    assert set(names[names.index("status") :]) <= NOT_COPIED <= set(names)


@pytest.mark.parametrize(("rubric", "labels", "span"), [(None, 3, 1), (CONVERSATION, 5, 4)])
def test_a_pilot_becomes_the_real_round_and_plans_it(
    researcher, project, url, rubric, labels, span
):
    response_sets = make_response_sets(project, prompts=40)
    pilot = create_draft(project, response_sets, rubric, name="Spring", plan="find_best")
    researcher.post(url("launch", pilot), {"pilot": "yes"})
    pilot = rate_all(project.rounds.get(), noisy(labels))
    assert (pilot.name, pilot.filled, pilot.plan) == ("Spring (pilot)", 45, "fixed")
    pilot.tasks.update(seconds=48)
    pilot.raters.filter(pseudonym="Rater 1").update(name="First")
    headline = build_report(round_study(pilot)).headline
    kappa = f"{headline.agreement.fleiss_kappa.estimate:.2f}"
    assert kappa in researcher.get(url("stats:round_agreement", pilot)).text
    assert "48 s" in researcher.get(url("feedback", pilot)).text

    researcher.post(url("stats:promote", pilot))

    real = project.rounds.get(is_pilot=False)
    assert (real.name, real.size, real.plan, real.status) == ("Spring", None, "find_best", "draft")
    assert [rater.name for rater in real.raters.order_by("pk")] == ["First", "", ""]
    assert not real.tasks.exists()
    forecast = researcher.get(url("outlook", real)).context["outlook"].forecast
    assert forecast.gap == pytest.approx(
        2.8016 * (headline.prompt_variance / 40) ** 0.5 / span, 1e-3
    )
    assert forecast.seconds == pytest.approx(120 * 48)


def test_a_pilot_says_nothing_about_another_measure(researcher, project, url):
    pilot = rate_all(open_round(project, prompts=10, is_pilot=True), noisy(3))
    researcher.post(url("stats:promote", pilot))
    real = project.rounds.get(is_pilot=False)
    assert "the pilot&#x27;s variance" in researcher.get(url("outlook", real)).text

    project.rounds.update(primary_criterion="Fluency")

    assert "a typical variance" in researcher.get(url("outlook", real)).text


def test_a_reported_task_names_its_bots_only_once_unmasked(researcher, project, url):
    round = open_round(project, name="Blind", text=lambda bot, prompt: f"Style {bot}, {prompt}.")
    task = lease(round.raters.first())
    pass_over(task, "<b>Rude</b>", task.leased_at, report=True)

    listed = researcher.get(url("feedback", round), {"show": "reported"}).text
    masked = researcher.get(url("remark", round, task)).text
    researcher.post(url("unmask", round))
    unmasked = researcher.get(url("remark", round, task)).text

    assert "&lt;b&gt;Rude" in listed
    assert "Rude" not in researcher.get(url("feedback", round), {"show": "skipped"}).text
    assert "Style 0" in masked
    assert "Alpha" not in masked + listed
    assert (unmasked.index("Style 0") < unmasked.index("Style 1")) == (
        unmasked.index("Alpha") < unmasked.index("Beta")
    )
    assert "unmasked" in project.rounds.get().notes[0]


def addresses(project, round):
    for pattern in urls.of_a_round:
        ids = [1] * len(pattern.pattern.converters)
        yield (
            pattern.name,
            reverse(f"annotations:{pattern.name}", args=[project.pk, round.pk, *ids]),
        )


def test_a_viewer_can_change_nothing(viewer, project, url):
    round = open_round(project, is_pilot=True)
    guarded = [address for name, address in addresses(project, round) if name not in VIEWABLE]
    guarded += [url("create"), url("new_rubric"), url("stats:promote", round)]

    assert {viewer.post(address).status_code for address in guarded} == {403}
    for name in VIEWABLE - {"remark"}:
        assert viewer.get(url(name, round), follow=True).status_code == 200


def test_another_projects_round_does_not_exist(researcher, owner, project):
    foreign = open_round(create_project(owner, "Other"))

    assert {researcher.post(at).status_code for _, at in addresses(project, foreign)} == {404}


@pytest.mark.parametrize("page", ["setup", "raters", "feedback", "checks"])
def test_a_pages_queries_do_not_grow(project, url, queries, page):
    def count(**size):
        round = rate_all(open_round(project, **size), limit=size["prompts"])
        round.tasks.update(comment="Hm.")
        for _ in range(size["raters"]):
            add_check(round)
        return queries(url(page, round)), queries(url("list"))

    assert count(prompts=3, raters=3) == count(prompts=12, raters=9, bots=("A1", "B2", "C3"))
