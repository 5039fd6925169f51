import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.raters import exclude, withdraw
from bots.models import Response
from evalsite.accounts.models import AuditEntry
from evalsite.jobs.models import Job
from stats import downloads, round_texts, snapshots
from stats.exports import parts, ratings
from stats.imports.options import Options
from stats.imports.reading import read_study
from stats.round_tables import RoundTables
from stats.rounds import round_study
from stats.sources import RoundSource
from tests.api.clients import Script
from tests.studies import open_round, rate_all


@pytest.fixture
def half_done(project):
    return RoundSource(rate_all(open_round(project, prompts=6), limit=6))


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(snapshots, "QUICK_RATINGS", 0)


def content(response):
    return b"".join(response.streaming_content)


def test_a_large_report_comes_from_a_job_and_is_no_older_than_the_request(
    researcher, half_done, large, run_jobs
):
    address = half_done.url("export", "report.json")
    for expected in (48, 72):
        waiting = researcher.get(address).url
        assert researcher.get(address).url == waiting
        assert "Queued" in researcher.get(waiting).text
        run_jobs()
        rate_all(half_done.record, limit=3)
        ticket = f"?job={Job.objects.latest('pk').pk}"
        assert f'href="{ticket}"' in researcher.get(waiting).text
        report = json.loads(content(researcher.get(address + ticket)))
        assert report["counts"]["ratings"] == expected
    assert AuditEntry.objects.filter(action="exported").count() == 2


def test_every_page_of_a_large_round_says_when_its_figures_are_old(
    researcher, half_done, large, run_jobs
):
    pages = [half_done.url("methods"), half_done.url("exhibit", "score-table")]
    pages.append(half_done.url("agreement"))
    researcher.get(half_done.url())
    run_jobs()
    assert not any("have changed since" in researcher.get(page).text for page in pages)
    rate_all(half_done.record, limit=1)
    assert all("have changed since" in researcher.get(page).text for page in pages)


def test_long_responses_send_a_report_to_a_job_which_adds_the_metrics(
    researcher, half_done, run_jobs, monkeypatch
):
    monkeypatch.setattr(downloads, "_QUICK_CHARACTERS", 10)
    waiting = researcher.get(half_done.url("export", "report.json")).url
    run_jobs()
    assert json.loads(content(researcher.get(waiting.replace("waiting", "job"))))["metrics"]


def test_a_file_made_before_a_withdrawal_is_not_given_out(researcher, half_done, large, run_jobs):
    waiting = researcher.get(half_done.url("export", "kappa.csv")).url
    run_jobs()
    withdraw(half_done.record.raters.first())
    again = researcher.get(waiting.replace("waiting", "job"))
    assert again.status_code == 302
    assert again.url != waiting


@pytest.mark.parametrize("route", ["verdict/", "report/", "exports/kappa.csv/"])
def test_the_api_says_where_to_collect_a_large_result(owner, half_done, large, run_jobs, route):
    round = half_done.record
    client = Script(owner, round.project).client
    first = client.get(f"/api/v1/projects/{round.project_id}/rounds/{round.pk}/{route}")
    assert (first.status_code, first.json()["state"]) == (202, "queued")
    assert client.get(first["Location"]).status_code == 202
    run_jobs()
    rate_all(round, limit=1)
    assert client.get(first["Location"]).status_code == 200


@pytest.mark.parametrize("kind", ["rating", "side_by_side"])
@pytest.mark.parametrize("name", ["ratings.csv", "bundle.zip"])
def test_ratings_sent_in_many_batches_read_back_whole(researcher, project, monkeypatch, name, kind):
    for module, constant, value in [
        (round_texts, "BATCH_RESPONSES", 4),
        (parts, "PART_ROWS", 100),
        (ratings, "_BATCH_ROWS", 7),
        (ratings, "_BATCH_CELLS", 3),
        (ratings, "_CELL_CHARACTERS", 50),
    ]:
        monkeypatch.setattr(module, constant, value)
    round = rate_all(open_round(project, prompts=7, kind=kind, unmasked=True), limit=6)
    sent = content(researcher.get(RoundSource(round).url("export", name)))
    found, study = read_study(sent, Options()), round_study(round)
    assert study.texts.height == 14
    for table in ("ratings", "items", "prompts", "pace", "texts"):
        assert getattr(found, table).equals(getattr(study, table))


@pytest.mark.parametrize("name", ["ratings.csv", "bundle.zip"])
def test_an_export_is_of_one_moment_however_slowly_it_is_fetched(
    researcher, half_done, monkeypatch, name
):
    monkeypatch.setattr(parts, "PART_ROWS", 1)
    before = round_study(half_done.record)
    chunks = iter(researcher.get(half_done.url("export", name)).streaming_content)
    first = next(chunks)
    withdraw(rate_all(half_done.record).raters.first())
    found = read_study(first + b"".join(chunks), Options())
    assert found.ratings.equals(before.ratings)
    assert found.prompts.equals(before.prompts)


@pytest.mark.django_db(transaction=True)
def test_an_exclusion_while_a_round_is_read_is_in_none_of_its_parts(half_done, monkeypatch):
    def exclude_meanwhile():
        exclude(half_done.record.raters.first(), "Careless", None)
        connection.close()

    def reading(tables, positions):
        with ThreadPoolExecutor() as other_connection:
            other_connection.submit(exclude_meanwhile).result()
        return read(tables, positions)

    before, read = round_study(half_done.record), RoundTables.read
    monkeypatch.setattr(parts, "PART_ROWS", 1)
    monkeypatch.setattr(RoundTables, "read", reading)
    with half_done.parts() as copy:
        found = copy.whole(texts=False)
    assert found.prompts["complete"].sum() == before.prompts["complete"].sum() > 0
    assert not found.excluded


def test_a_masked_round_s_export_says_what_was_seen_and_reads_no_text(researcher, half_done):
    Response.objects.filter(text="Answer 0 in style 1.").update(seen=True)
    with CaptureQueriesContext(connection) as made:
        sent = content(researcher.get(half_done.url("export", "ratings.csv")))
    assert not any('"bots_response"."text"' in query["sql"] for query in made)
    assert read_study(sent, Options()).texts.drop("prompt").rows() == [(1, None, None, None, True)]


@pytest.mark.parametrize("words", ["STYLE 1", "école", "question 2?", "100%", "_", "É."])
def test_a_search_in_the_database_finds_what_one_in_memory_does(project, words):
    texts = ["ÉCOLE", "Style 1", "100% sure", "100 times", "Éa"]
    round = open_round(project, text=lambda bot, prompt: texts[(bot + prompt) % 5])
    round.refresh_from_db()
    stored, loaded = (
        round_texts.round_texts(round),
        parts.PartTexts(parts.Parts.of(round_study(round))),
    )
    assert sorted(stored.holding(words).rows()) == loaded.holding(words).rows()
    assert loaded.holding(words).height == (0 if words in ("_", "É.") else 2)


def test_typst_and_its_memory_stay_out_of_the_web_process(researcher, half_done):
    assert content(researcher.get(half_done.url("export", "report.pdf"))).startswith(b"%PDF")
    assert "typst" not in sys.modules
