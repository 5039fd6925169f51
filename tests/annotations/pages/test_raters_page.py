import csv
import io
import socket

import pytest
from django.test import Client

from annotations.raters import add_raters, join
from annotations.ratings import pass_over
from tests.studies import lease, open_round, rate_all, submit

CODES = {"completed_code": "DONE1", "screened_out_code": "OUT2", "no_work_code": "NONE3"}


def rows_of(download):
    return list(csv.DictReader(io.StringIO(download.content.decode("utf-8-sig"))))


def varied(task, arm, criterion):
    return (task.number + arm + criterion) % 3


def flags(researcher, address, **query):
    rows = researcher.get(address, query).context["rows"]
    return {row.rater.pseudonym: list(row.flags) for row in rows}


@pytest.mark.parametrize(
    ("typed", "names"), [("", [""]), ("3", [""] * 3), (" Ünal \r\n\r\n李\n", ["Ünal", "李"])]
)
def test_raters_are_added_by_name_or_by_number(researcher, project, url, typed, names):
    round = open_round(project, raters=0)

    researcher.post(url("add_raters", round), {"names": typed})

    assert [rater.name for rater in round.raters.order_by("pk")] == names


@pytest.mark.parametrize("typed", ["0", "5001", "x" * 201, "a\0"])
def test_a_bad_list_adds_nobody(researcher, project, url, typed):
    round = open_round(project, raters=0)

    assert researcher.post(url("add_raters", round), {"names": typed}).context["add_form"].errors
    assert not round.raters.exists()


def test_links_carry_the_public_address_and_names_stay_text(researcher, project, url, settings):
    settings.PUBLIC_URL = "https://rate.example"
    round = open_round(project, raters=0)
    [rater] = add_raters(round, ["=1+1"])
    link = f"https://rate.example/rate/{rater.token}/"

    page = researcher.get(url("raters", round))

    assert page.context["all_links"] == f"=1+1: {link}"
    assert "only on this computer" not in page.text
    assert rows_of(researcher.get(url("links_csv", round))) == [
        {"rater": "Rater 1", "name": "'=1+1", "link": link}
    ]


@pytest.mark.parametrize(("beside", "program"), [("run", "./run"), ("notes", "evalsite")])
def test_links_on_loopback_come_with_a_warning(
    researcher, project, url, settings, tmp_path, monkeypatch, beside, program
):
    (tmp_path / beside).touch()
    monkeypatch.setattr("sys.prefix", str(tmp_path / ".venv"))
    settings.PUBLIC_URL = "http://127.0.0.1:8000"

    page = researcher.get(url("raters", open_round(project)), SERVER_PORT="8000").text

    assert "only on this computer" in page
    assert f"EVALSITE_URL=http://{socket.gethostname().lower()}:8000 {program} start --host" in page


def test_a_viewer_sees_progress_but_no_link_name_or_code(viewer, project, url):
    round = open_round(project, raters=0, open_link_cap=5, **CODES)
    [named], participant = add_raters(round, ["Secretname"]), join(round, "pid123")

    pages = "".join(viewer.get(url(name, round)).text for name in ("raters", "setup", "feedback"))

    assert "Rater 2" in pages
    secrets = [
        named.token,
        participant.token,
        round.open_link_token,
        "Secretname",
        "pid123",
        "DONE1",
    ]
    assert [secret for secret in secrets if secret in pages] == []
    assert viewer.get(url("raters", round), {"q": "Secretname"}).context["rows"] == []


def test_an_exclusion_needs_a_reason_and_can_be_undone(researcher, project, url):
    round = rate_all(open_round(project))
    rater = round.raters.first()
    assert researcher.post(url("rater_exclude", round, rater), {"text": " "}).status_code == 409

    researcher.post(url("rater_exclude", round, rater), {"text": "Clicked through."})
    assert "Excluded: Clicked through." in researcher.get(url("rater", round, rater)).text
    assert project.rounds.values_list("status", "filled").get() == ("open", 10)

    researcher.post(url("rater_reinstate", round, rater))
    assert project.rounds.values_list("status", "filled").get() == ("closed", 15)


def test_a_held_task_is_released_and_a_stray_link_replaced(researcher, project, url):
    round = open_round(project)
    rater = round.raters.first()
    lease(rater)
    assert "Release their task" in researcher.get(url("rater", round, rater)).text

    researcher.post(url("rater_release", round, rater))
    researcher.post(url("rater_relink", round, rater))

    assert not round.cases.filter(taken__gt=0).exists()
    assert Client().get(rater.get_absolute_url()).status_code == 404


def test_erasing_leaves_no_name_or_rating(researcher, project, url):
    round = rate_all(open_round(project))
    rater = round.raters.first()
    researcher.post(url("rater_name", round, rater), {"text": "Secretname"})
    assert "Secretname" in researcher.get(url("raters", round)).text

    page = researcher.post(url("rater_erase", round, rater), follow=True)

    assert "Secretname" not in page.text
    assert not rater.tasks.exists()


def test_only_an_unused_link_can_be_removed(researcher, project, url):
    round = open_round(project)
    busy, idle, _ = round.raters.order_by("pk")
    lease(busy)

    assert researcher.post(url("rater_remove", round, busy)).status_code == 409
    page = researcher.post(url("rater_remove", round, idle), follow=True)

    assert round.raters.count() == 2
    assert "at least 1 more rater<" in page.text


def test_a_place_that_nobody_can_fill_is_shown_and_waived(researcher, project, url):
    round = open_round(project)
    task = lease(round.raters.first())
    pass_over(task, "Not my field.", task.leased_at)
    assert "cannot be filled" not in researcher.get(url("raters", round)).text
    rate_all(round)

    assert "1 place cannot be filled" in researcher.get(url("raters", round)).text
    researcher.post(url("waive", round))

    assert project.rounds.values_list("status", "waived").get() == ("closed", 1)


def test_with_an_open_link_such_places_wait_for_a_newcomer(researcher, project, url):
    round = open_round(project, raters=0, open_link_cap=5)
    assert "Add a rater" not in researcher.get(url("raters", round)).text
    join(round)

    rate_all(round)

    assert "10 places wait for a new rater" in researcher.get(url("raters", round)).text
    assert "new rater" not in researcher.get(url("shortfall", round)).text


def test_a_cap_per_rater_shows_how_many_more_it_takes(researcher, project, url):
    round = open_round(project, tasks_per_rater=2)

    assert "at least 5 more raters" in researcher.get(url("raters", round)).text


def test_speeding_and_straight_lining_are_flagged(researcher, project, url):
    round = open_round(project, prompts=6, raters=4, raters_per_prompt=4)
    rate_all(round, lambda task, *at: 2 if task.rater.pseudonym == "Rater 2" else varied(task, *at))
    round.tasks.update(seconds=60)
    round.tasks.filter(rater__pseudonym="Rater 1").update(seconds=15)
    round.tasks.filter(rater__pseudonym="Rater 3").update(seconds=35)

    assert flags(researcher, url("raters", round), flagged="on") == {
        "Rater 1": ["speeding"],
        "Rater 2": ["straight-lining"],
    }


def test_a_label_that_everyone_gives_is_no_straight_line(researcher, project, url):
    round = rate_all(open_round(project, prompts=6))
    round.tasks.update(seconds=60)

    assert flags(researcher, url("raters", round), flagged="on") == {}


def test_keeping_to_one_side_is_a_straight_line_and_to_one_bot_is_not(researcher, project, url):
    round = open_round(project, prompts=8, kind="side_by_side")

    def vote(task, arm, criterion):
        on_the_left = 2 if bytes(task.order)[0] == 0 else 0
        return on_the_left if task.rater.pseudonym == "Rater 1" else 2

    rate_all(round, vote).tasks.update(seconds=60)

    assert flags(researcher, url("raters", round), flagged="on") == {"Rater 1": ["straight-lining"]}


@pytest.mark.parametrize("codes", [{"completed_code": "A"}, CODES | {"no_work_code": "DONE1"}])
def test_prolific_needs_three_different_codes(researcher, project, url, codes):
    round = open_round(project)

    page = researcher.post(url("open_link", round), {"open_link_cap": 5} | codes)

    assert "three different codes" in page.text
    assert project.rounds.get().open_link_cap is None


def test_prolific_goes_from_the_study_url_to_whom_to_approve(researcher, project, url):
    round = open_round(project, prompts=2, raters=0)
    page = researcher.post(url("open_link", round), {"open_link_cap": 5} | CODES, follow=True)

    def take_part(participant, tasks):
        browser = Client()
        home = browser.post(
            page.context["open_link"].replace("{{%PROLIFIC_PID%}}", participant)
        ).url
        rater = round.raters.get(prolific_id=participant)
        for _ in range(tasks):
            submit(lease(rater))
        return rater, browser.get(home).text

    assert "cc=DONE1" in take_part("good", 2)[1]
    researcher.post(url("rater_exclude", round, take_part("lazy", 2)[0]), {"text": "Too quick."})
    take_part("half", 1)
    take_part("idle", 0)

    assert researcher.get(url("raters", round)).context["to_approve"] == ["good"]
    advice = [row["advice"] for row in rows_of(researcher.get(url("prolific_csv", round)))]
    assert advice == ["approve", "excluded", "unfinished", "no work done"]


def test_a_replaced_open_link_admits_nobody(researcher, project, url):
    round = open_round(project, open_link_cap=5)
    old = researcher.get(url("raters", round)).context["open_link"]

    page = researcher.post(url("open_link", round), {"replace": "yes"}, follow=True)

    assert Client().get(old).status_code == 404
    assert Client().get(page.context["open_link"]).status_code == 200
