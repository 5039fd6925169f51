import json

import pytest
from click.testing import CliRunner

from annotations.models import Round
from evalsite.accounts.projects import create_project
from evalsite.cli import main
from tests.api.clients import csv_file
from tests.studies import make_response_sets, open_round, rate_all

RUBRIC = {
    "name": "Usefulness",
    "criteria": [
        {
            "name": "Useful",
            "question": "Does it help?",
            "labels": [{"name": "no"}, {"name": "yes", "acceptable": True}],
        }
    ],
}


def alpha_is_better(task, arm, criterion):
    return 2 if arm == 0 else 0


@pytest.fixture
def draft(api, project):
    sets = [each.pk for each in make_response_sets(project, prompts=20)]
    return f"rounds/{api.post('rounds/', {'response_sets': sets}, 201)['id']}/"


def test_launching_twice_does_nothing_more(api, draft, project):
    opened = api.post(f"{draft}launch/")
    assert api.post(f"{draft}launch/") == opened
    assert (opened["status"], opened["places"]) == ("open", 60)
    assert api.get(f"{draft}raters/")["count"] == 3
    assert api.get("audit/?action=launched")["count"] == 1


def test_the_design_freezes_at_launch_but_the_terms_do_not(api, draft):
    assert api.send("PATCH", draft, {"size": 4})["size"] == 4
    api.post(f"{draft}launch/")
    assert "frozen" in api.refusal(draft, {"size": 5, "consent": "Agree?"}, "PATCH")
    assert api.get(draft)["consent"] == ""
    assert api.send("PATCH", draft, {"open_link_cap": 5})["open_link"].startswith("http")
    assert api.post(f"{draft}extend/", {"size": 6})["places"] == 18
    assert [api.post(f"{draft}{step}/")["status"] for step in ("pause", "resume", "close")] == [
        "paused",
        "open",
        "closed",
    ]
    assert api.post(f"{draft}clone/", status=201)["status"] == "draft"
    api.delete(draft)


def test_a_round_cannot_take_another_projects_responses(api, owner):
    sets = [each.pk for each in make_response_sets(create_project(owner, "Other"))]
    assert "response_sets" in api.post("rounds/", {"response_sets": sets}, 400)["error"]["fields"]


def test_a_rubric_is_given_by_name_or_whole(api, draft):
    saved = api.post("rubrics/", RUBRIC, 201)
    assert api.get("rubrics/")["results"][-1] == saved
    assert api.send("PATCH", draft, {"rubric": "Usefulness"})["primary_criterion"] == "Useful"
    renamed = api.send("PATCH", draft, {"rubric": RUBRIC | {"name": "Own"}})
    assert renamed["rubric"]["name"] == "Own"
    refused = api.send("PATCH", draft, {"rubric": RUBRIC | {"criteria": []}}, 400)
    assert "1 to 12 criteria" in refused["error"]["fields"]["rubric"][0]


def test_checks_follow_the_rules_of_the_page(api, draft):
    check = {"purpose": "gold", "prompt": "Hi", "responses": ["Hello"]}
    assert "Nobody could fail" in api.refusal(f"{draft}checks/", check | {"expected": [[[]] * 4]})
    check["expected"] = [[[2], [], [], []]]
    path = f"{draft}checks/{api.post(f'{draft}checks/', check, 201)['id']}/"
    assert api.send("PUT", path, check | {"prompt": "Hey"})["prompt"] == "Hey"
    assert api.get(f"{draft}checks/")["count"] == 1
    context = {"earlier_turns": ["Tea?", "Yes."], "repeats": [["Milk?"]]}
    assert context.items() <= api.send("PUT", path, check | context).items()
    assert "for each response" in api.refusal(f"{draft}checks/", check | {"repeats": [[], []]})


def test_a_pilot_is_promoted_to_its_full_size(api, draft):
    assert api.get(f"{draft}outlook/?gap=0.1")["need"]["prompts"] > 20
    assert api.post(f"{draft}launch/", {"pilot": True})["size"] == 15
    real = api.post(f"{draft}promote/", status=201)
    assert (real["size"], real["is_pilot"], real["status"]) == (None, False, "draft")


def test_a_viewer_knows_raters_by_pseudonym_alone(api, viewer_api, draft):
    [rater] = api.post(f"{draft}raters/", {"names": ["Ingrid"]}, 201)["raters"]
    assert api.get(f"{draft}raters/?search=ingrid")["results"] == [rater]
    assert viewer_api.get(f"{draft}raters/?search=ingrid")["count"] == 0
    [seen] = viewer_api.get(f"{draft}raters/")["results"]
    assert (seen["pseudonym"], seen["name"], seen["link"]) == ("Rater 1", "", "")


def test_an_exclusion_shows_in_the_report_at_once(api, project):
    round = rate_all(open_round(project, prompts=20), alpha_is_better)
    path, rater = f"rounds/{round.pk}/", round.raters.first()
    assert api.get(f"{path}verdict/")["winner"] == "Alpha"
    assert api.get(f"{path}responses/?bot=Beta&search=answer")["count"] == 20
    assert api.post(f"{path}raters/{rater.pk}/exclude/", {"reason": "Too quick"})["excluded"]
    assert api.get(f"{path}report/")["with_excluded"]["raters"] == [["Rater 1", "Too quick"]]
    assert not api.post(f"{path}raters/{rater.pk}/reinstate/")["excluded"]
    assert api.post(f"{path}raters/{rater.pk}/erase/")["withdrawn"]


def test_exported_ratings_import_to_the_same_figures(api, project):
    round = rate_all(open_round(project, prompts=8), lambda task, arm, _: (task.pk + arm) % 3)
    exported = api.get(f"rounds/{round.pk}/exports/ratings.csv/").decode("utf-8-sig")
    imported = api.upload("imports/", file=csv_file(exported), title="Again")
    assert imported["title"] == "Again"
    again = api.get(f"imports/{imported['id']}/report/")
    assert again["criteria"] == api.get(f"rounds/{round.pk}/report/")["criteria"]


def test_an_import_asks_what_the_file_leaves_open(api):
    ratings = "item,rater,label\n1,a,good\n1,a,bad\n1,b,good\n2,a,good\n2,b,good"
    assert "--repeats" in api.upload("imports/", 422, file=csv_file(ratings))["error"]["message"]
    assert api.upload("imports/", file=csv_file(ratings), repeats="last")["ratings"] == 4


def test_an_endpoint_judges_a_round(api, project, live_round, run_jobs):
    bot = live_round("live_chat").arms.first().bot
    path = f"rounds/{open_round(project, ['Old', 'New'], prompts=2).pk}/judge/"
    scope = {"bot": bot.pk, "all_criteria": False}
    assert api.post(f"{path}cost/", scope)["requests"] == 4
    assert api.post(path, scope, 201)["job"]["state"] == "queued"
    api.delete(path)
    api.get(path, 404)


def report(*arguments):
    return CliRunner().invoke(main, ["report", *arguments])


def test_the_exit_code_says_whether_the_required_bot_won(project):
    round = open_round(project, prompts=20, name="Release")
    rate_all(round, alpha_is_better, limit=3)
    assert report("Release", "--require-winner", "Alpha").exit_code == 5
    rate_all(round, alpha_is_better)
    won = report(str(round.pk), "--require-winner", "Alpha", "--json")
    assert (won.exit_code, json.loads(won.stdout)["verdict"]["winner"]) == (0, "Alpha")
    assert report("Release", "--require-winner", "Beta").exit_code == 3
    misspelt = report("Release", "--require-winner", "Alfa")
    assert (misspelt.exit_code, "Choose from" in misspelt.stderr) == (1, True)
    Round.objects.update(simulated=True)
    assert "simulated" in report("Release", "--require-winner", "Alpha").stderr


def test_a_tie_fails_a_release_but_not_a_plain_report(project):
    rate_all(open_round(project, name="Tie"))
    assert report("Tie").exit_code == 0
    assert report("Tie", "--require-winner", "Alpha").exit_code == 4
