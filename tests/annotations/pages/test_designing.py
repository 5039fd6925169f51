import pytest

from annotations.drafts import create_draft
from annotations.models import Round
from bots.models import Bot, Response
from evalsite.accounts.projects import create_project
from stats.methods.planning import detectable_gap, plan_round
from tests.studies import make_response_sets, open_round


def picked(page):
    groups = page.context["form"].groups()
    return [each for group in groups for each, ticked in group["options"] if ticked]


def test_launching_leads_to_a_private_link_per_rater(researcher, project, url, design):
    page = researcher.post(url("create"), design(make_response_sets(project)), follow=True)

    round = project.rounds.get()
    assert (round.status, round.places, round.name) == ("open", 15, "Alpha vs Beta")
    links = [f"http://testserver{rater.get_absolute_url()}" for rater in round.raters.all()]
    assert len(links) == 3
    assert all(link in page.text for link in links)


def test_the_named_prompt_set_is_picked_or_else_the_newest(researcher, project, url):
    older, newer = make_response_sets(project), make_response_sets(project)
    make_response_sets(project, bots=["Alone"])

    assert picked(researcher.get(url("create"), {"prompt_set": older[0].prompt_set_id})) == older
    assert picked(researcher.get(url("create"))) == newer
    assert picked(researcher.get(url("create"), {"prompt_set": "x", "rubric": "x"})) == newer


def test_an_empty_project_is_led_to_the_upload(researcher, url):
    page = researcher.get(url("create"))

    assert "nothing to compare" in page.text
    assert url("bots:upload") in page.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"response_sets": []}, "Pick from 2 to 100"),
        ({"raters_per_prompt": 0}, "Raters per prompt: "),
        ({"raters_per_prompt": 101}, "Raters per prompt: "),
        ({"size": 0}, "Prompts to rate: "),
        ({"overlap_percent": "nan"}, "every rater, in %: "),
        ({"seed": 2**70}, "Seed: "),
        ({"name": "a\0b"}, "Name: "),
        ({"primary_criterion": "Overall"}, "Criterion: "),
        ({"kind": "live_chat"}, "Pick from 2 to 100 bots"),
        ({"plan": "find_best", "judge_decides": "on"}, "fixed-size"),
    ],
)
def test_a_bad_design_is_explained_and_stores_nothing(
    researcher, project, url, design, changes, message
):
    page = researcher.post(url("create"), design(make_response_sets(project)) | changes)

    assert message in page.text
    assert not Round.objects.exists()


def test_response_sets_must_share_their_prompts(researcher, project, url, design):
    mixed = [make_response_sets(project)[0], make_response_sets(project)[1]]

    page = researcher.post(url("create"), design(mixed))

    assert "do not share their prompts" in page.text
    assert set(picked(page)) == set(mixed)


def test_a_refused_launch_leaves_no_draft(researcher, project, url, design):
    page = researcher.post(url("create"), design(make_response_sets(project, prompts=0)))

    assert "no prompts to rate" in page.text
    assert not Round.objects.exists()


def test_only_the_projects_own_complete_sets_can_be_picked(researcher, owner, project, url, design):
    foreign = make_response_sets(create_project(owner, "Other"))
    unfinished = make_response_sets(project)
    project.response_sets.update(complete=False)
    make_response_sets(project)

    for response_sets in (foreign, unfinished):
        assert "Select a valid choice" in researcher.post(url("create"), design(response_sets)).text


@pytest.mark.parametrize(
    ("kind", "places"),
    [("rating", 8), ("side_by_side", 16), ("live_chat", 15), ("live_side_by_side", 15)],
)
def test_every_kind_launches_with_its_own_settings_only(
    researcher, project, url, design, kind, places
):
    response_sets = make_response_sets(project, bots=("A1", "B2", "C3"))
    project.bots.update(kind=Bot.Kind.RETRIEVAL)
    bots = list(project.bots.values_list("pk", flat=True))
    settings = {"size": 4, "raters_per_prompt": 2, "conversations": 5, "pairs_per_prompt": 2}

    researcher.post(url("create"), design(response_sets, kind=kind, bots=bots, **settings))

    round = project.rounds.get()
    assert (round.kind, round.status, round.places) == (kind, "open", places)
    assert round.raters.count() == (10 if round.is_live else 2)
    assert round.pairs_per_prompt == (2 if kind == "side_by_side" else None)
    for page in ("setup", "raters", "checks", "new_check", "feedback", "outlook", "preview"):
        assert researcher.get(url(page, round)).status_code == 200


def test_find_the_best_can_give_most_prompts_one_rater(researcher, project, url, design):
    response_sets = make_response_sets(project, prompts=10)

    researcher.post(url("create"), design(response_sets, plan="find_best", overlap_percent=20))

    round = project.rounds.get()
    assert (round.plan, round.places) == ("find_best", 8 + 2 * 3)


def test_a_preview_saves_a_draft_whose_address_offers_the_launch(researcher, project, url, design):
    fields = design(make_response_sets(project), action="preview")
    assert "Preview" in researcher.post(url("create"), fields, follow=True).text
    draft = project.rounds.get(status="draft")

    assert researcher.get(draft.get_absolute_url()).url == url("setup", draft)
    researcher.post(url("launch", draft))
    researcher.post(url("launch", draft))

    assert researcher.get(draft.get_absolute_url()).url == url("raters", draft)
    assert (draft.raters.count(), draft.cases.count()) == (3, 5)


def test_editing_a_draft_keeps_its_terms_and_renames_it(researcher, project, url, design):
    alpha, beta, gamma = make_response_sets(project, bots=("Alpha", "Beta", "Gamma"))
    draft = create_draft(project, [alpha, beta], consent="I agree.")
    page = researcher.get(url("edit", draft))
    assert picked(page) == [alpha, beta]
    name = page.context["form"]["name"].value()

    researcher.post(url("edit", draft), design([alpha, gamma], name=name, action="save"))

    draft.refresh_from_db()
    assert (draft.name, draft.consent, draft.status) == ("Alpha vs Gamma", "I agree.", "draft")


def test_a_launched_design_cannot_be_edited(researcher, project, url, design):
    round = open_round(project)

    researcher.post(url("edit", round), design(make_response_sets(project), raters_per_prompt=9))

    assert project.rounds.get().raters_per_prompt == 3


def test_the_estimate_agrees_with_the_planner_and_stores_nothing(researcher, project, url, design):
    response_sets = make_response_sets(project, bots=("A1", "B2", "C3"), prompts=90)

    page = researcher.post(url("estimate"), design(response_sets, size=80, gap=8))

    forecast = page.context["outlook"].forecast
    assert (forecast.work.tasks, forecast.work.ratings) == (240, 2880)
    assert forecast.gap == pytest.approx(detectable_gap(80, bots=3))
    assert f"{plan_round(0.08, bots=3).prompts} prompts" in page.text
    assert "You have 90 prompts" in page.text
    assert "Too few" not in page.text
    assert not Round.objects.exists()


def test_long_responses_take_longer(researcher, project, url, design):
    def seconds(length):
        response_sets = make_response_sets(project, text=lambda bot, prompt: "x" * length)
        page = researcher.post(url("estimate"), design(response_sets))
        return page.context["outlook"].forecast.seconds

    assert seconds(2424) - seconds(24) == pytest.approx(15 * 2 * 100)


@pytest.mark.parametrize("changes", [{"gap": 0}, {"gap": "inf"}, {"size": "x"}, {"kind": ""}])
def test_the_estimate_explains_half_typed_input(researcher, project, url, design, changes):
    page = researcher.post(url("estimate"), design(make_response_sets(project), **changes))

    assert page.status_code == 200
    assert "error" in page.text


@pytest.mark.parametrize(
    ("name", "words"),
    [("vicuna-13b", "I am VICUNA."), ("Éloïse", "Je suis ÉLOÏSE."), ("my bot", "I'm My-Bot")],
)
def test_faulty_responses_are_pointed_out_before_launch(
    researcher, project, url, design, name, words
):
    texts = {(0, 1): words, (1, 0): "", (1, 3): " \n", (1, 2): words}
    response_sets = make_response_sets(
        project, bots=(name, "Rival"), text=lambda *at: texts.get(at, "Fine.")
    )
    Response.objects.filter(response_set=response_sets[1], prompt__position=4).update(cut_off=True)

    page = researcher.post(url("estimate"), design(response_sets))

    assert page.context["outlook"].warnings == (
        "Too few prompts to show a plausible gap, so it may well end with no winner.",
        f"“{name}” names itself on prompt 2, so raters can tell who wrote it.",
        "“Rival” is empty on 2 prompts (1, 4). Raters will see a blank.",
        "“Rival” was cut off at the length limit on prompt 5.",
    )


def test_live_chat_brings_its_usual_rubric_which_has_no_p_top1(researcher, url, design):
    page = researcher.post(url("measure"), design(kind="live_chat", former_kind="rating"))

    form = page.context["form"]
    assert [form[name].value() for name in ("primary_criterion", "primary_score")] == [
        "Overall",
        "mean",
    ]
    assert 'value="p_top1"' not in page.text


def test_a_rubric_that_was_picked_outlasts_a_change_of_kind(researcher, url, design):
    posted = design(kind="side_by_side", former_kind="rating", rubric="stock-1")

    assert researcher.post(url("measure"), posted).context["form"]["rubric"].value() == "stock-1"


@pytest.mark.parametrize(
    ("rival", "even_out", "warned"),
    [("I am well.", False, True), ("I am well.", True, False), ("i am well .", False, False)],
)
def test_spacing_that_gives_a_bot_away_is_pointed_out(
    researcher, project, url, design, rival, even_out, warned
):
    response_sets = make_response_sets(project, text=lambda bot, _: rival if bot else "fine , yes")

    page = researcher.post(url("estimate"), design(response_sets, even_out=even_out))

    assert ("“Alpha” puts spaces before punctuation" in page.text) == warned


def test_the_forms_queries_do_not_grow(project, url, queries):
    make_response_sets(project)
    few = queries(url("create"))
    for _ in range(5):
        make_response_sets(project, bots=("A1", "B2", "C3"))

    assert queries(url("create")) == few


@pytest.mark.parametrize(
    ("plan", "size", "overlap"), [("find_best", "", 0.1), ("find_best", 299, 1), ("fixed", "", 1)]
)
def test_finding_the_best_among_many_prompts_has_one_rater_on_most(
    researcher, project, url, design, plan, size, overlap
):
    response_sets = make_response_sets(project, prompts=300)
    researcher.post(url("create"), design(response_sets, plan=plan, size=size, overlap_percent=""))
    assert project.rounds.get().overlap == overlap
