from dataclasses import replace

import pytest
from django.test import Client

from annotations.drafts import create_draft
from annotations.revising import reword_rubric
from annotations.stock_rubrics import CONVERSATION, FOUR_CRITERIA
from evalsite.errors import UserError
from tests.studies import lease, make_response_sets, open_round, submit

ITEM = {"purpose": "qualification", "prompt": "Tea?", "response0": "Good one.", "right0-3": [1, 2]}


def test_the_editor_offers_as_many_responses_as_a_task_has(researcher, project, url):
    round = open_round(project, bots=("A1", "B2", "C3"))

    page = researcher.get(url("new_check", round), {"purpose": "gold"})
    researcher.post(url("new_check", round), ITEM | {"purpose": "gold"})

    assert ("Response C" in page.text, "Response D" in page.text) == (True, False)
    assert "1 response; real tasks have 3" in researcher.get(url("checks", round)).text


@pytest.mark.parametrize(("label", "screened_out"), [(1, False), (0, True)])
def test_a_written_test_screens_raters(researcher, project, url, label, screened_out):
    round = open_round(project)
    researcher.post(url("new_check", round), ITEM)
    rater = round.raters.order_by("pk").first()

    submit(lease(rater), lambda *at: label)

    assert (lease(rater) is None) == screened_out
    assert f"test {int(not screened_out)}/1" in researcher.get(url("raters", round)).text


def test_a_vote_follows_its_response_to_whichever_side_it_is_shown(researcher, project, url):
    round = open_round(project, kind="side_by_side", raters=8)
    researcher.post(url("new_check", round), ITEM | {"response1": "Bad one.", "right0-3": [2]})

    for rater in round.raters.all():
        page = Client().post(rater.get_absolute_url(), follow=True).text
        key = 1 if page.index("Good one.") < page.index("Bad one.") else 3
        Client().post(f"{rater.get_absolute_url()}1/", {f"q0-{n}": key for n in range(4)})

    assert "8 of 8 right" in researcher.get(url("checks", round)).text


@pytest.mark.parametrize("ticked", [[], [0, 1, 2]])
def test_an_item_that_nobody_could_fail_is_refused(researcher, project, url, ticked):
    round = open_round(project)

    page = researcher.post(url("new_check", round), ITEM | {"right0-3": ticked})

    assert "Nobody could fail" in page.text
    assert not round.checks.exists()


def test_a_corrected_key_marks_answers_again_and_lifts_the_flag(researcher, project, url):
    round = open_round(project, gold_every=2)
    gold = ITEM | {"purpose": "gold", "right0-3": [0]}
    researcher.post(url("new_check", round), gold)
    rater = round.raters.order_by("pk").first()
    for _ in range(2):
        submit(lease(rater))
    check = round.checks.get()
    assert "failed checks" in researcher.get(url("raters", round)).text

    refused = researcher.post(url("check", round, check), gold | {"response1": "Another."})
    researcher.post(url("check", round, check), gold | {"right0-3": [2]})

    assert "number of responses must stay" in refused.text
    assert "failed checks" not in researcher.get(url("raters", round)).text
    assert researcher.get(url("check", round, check)).context["form"]["right0-3"].value() == [2]


def test_deleting_a_held_item_gives_its_rater_real_work(researcher, project, url):
    round = open_round(project)
    researcher.post(url("new_check", round), ITEM)
    rater = round.raters.first()

    researcher.post(url("delete_check", round, lease(rater).quiz))

    assert lease(rater).case is not None


def test_right_answers_follow_their_criterion_through_a_new_rubric(researcher, project, url):
    draft = create_draft(project, make_response_sets(project))
    researcher.post(url("new_check", draft), ITEM)
    _, interest, _, fluency = FOUR_CRITERIA.criteria
    renamed = (replace(fluency, name="Grammar"), replace(interest, name="Spark"))

    reword_rubric(draft, replace(FOUR_CRITERIA, criteria=renamed))

    assert draft.checks.get().expected == [[[1, 2], []]]
    assert draft.primary_criterion == "Spark"


def test_a_design_that_would_lose_right_answers_is_refused(researcher, project, url, design):
    response_sets = make_response_sets(project)
    draft = create_draft(project, response_sets)
    researcher.post(url("new_check", draft), ITEM)

    page = researcher.post(url("edit", draft), design(response_sets, kind="side_by_side"))
    with pytest.raises(UserError, match="old scale of Fluency"):
        reword_rubric(draft, CONVERSATION)

    assert "another kind of round" in page.text
    stored = project.rounds.get()
    assert (stored.status, stored.kind, stored.rubric) == ("draft", "rating", FOUR_CRITERIA)


@pytest.mark.parametrize("kind", ["rating", "side_by_side"])
def test_an_item_shows_the_repetition_note_that_was_written_for_it(researcher, project, url, kind):
    round = open_round(project, kind=kind)
    note = {"response1": "No idea.", "repeats1": "Milk?\r\n\r\nSugar?\r\nLemon?\r\nCake?"}
    researcher.post(url("new_check", round), ITEM | note)

    page = Client().post(round.raters.first().get_absolute_url(), follow=True).text

    assert page.count("same response to 4 other prompts") == 1
    assert ("Lemon?" in page, "Cake?" in page) == (True, False)
    assert "Milk?\nSugar?" in researcher.get(url("check", round, round.checks.get())).text
