import html
import io
import re
import zipfile
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from annotations import lifecycle
from annotations.drafts import create_draft
from annotations.raters import exclude, withdraw
from bots.models import Response
from evalsite.accounts.models import AuditEntry
from evalsite.accounts.projects import create_project
from evalsite.jobs import queueing
from evalsite.jobs.models import Job
from stats import snapshots
from stats.downloads import DOWNLOADS
from stats.imports.options import Layout, Options, Repeats
from stats.imports.reading import read_study
from stats.imports.stored import import_file
from stats.models import Snapshot
from stats.report import build_report, with_metrics
from stats.sources import ImportSource, RoundSource
from tests.studies import make_response_sets, open_round, rate_all


def alpha_wins(task, arm, criterion):
    return 0 if arm else 1 + (task.case.position + task.number // 3 + criterion) % 2


@pytest.fixture
def finished(project):
    return RoundSource(rate_all(open_round(project, prompts=8, name="Spring"), alpha_wins))


@pytest.fixture
def half_done(project):
    return RoundSource(rate_all(open_round(project, prompts=6), alpha_wins, limit=6))


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(snapshots, "QUICK_RATINGS", 0)


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def poll_address(response):
    return html.unescape(re.search(r'id="progress"[^>]*hx-get="([^"]+)"', response.text)[1])


def exported(client, source, name):
    return b"".join(client.get(source.url("export", name)).streaming_content)


def queries(client, address):
    client.get(address)
    with CaptureQueriesContext(connection) as made:
        assert client.get(address).status_code == 200
    return len(made)


def test_the_verdict_comes_first_then_the_figures(researcher, finished):
    page = words(researcher.get(finished.url()))
    expected = ["24 of 24 tasks", "raters preferred Alpha", "Alpha vs Beta", "Fleiss' kappa"]
    places = [page.index(part) for part in expected]
    assert places == sorted(places)
    assert "Alpha: 100.0%" in page


def test_a_round_without_ratings_says_what_to_do(researcher, project):
    page = words(researcher.get(RoundSource(open_round(project)).url()))
    assert "No winner yet" in page
    assert "Get the raters' links" in page


@pytest.mark.parametrize("kind", ["rating", "side_by_side", "draft"])
def test_every_page_and_export_works_before_any_rating(researcher, project, run_jobs, kind):
    draft = kind == "draft"
    round = (
        create_draft(project, make_response_sets(project))
        if draft
        else open_round(project, kind=kind)
    )
    source = RoundSource(round)
    for page in ("", "metrics", "methods", "responses", "verdict"):
        assert researcher.get(source.url(page)).status_code == 200
    assert all(exported(researcher, source, name) for name in DOWNLOADS)
    if not draft:
        lifecycle.close(round, None)
        assert "Nothing matches" in words(researcher.get(source.url("responses")))


def test_a_poll_answers_nothing_new_without_reading_ratings(researcher, half_done):
    address = poll_address(researcher.get(half_done.url()))
    with CaptureQueriesContext(connection) as made:
        assert researcher.get(address).status_code == 204
    assert len(made) <= 5
    assert not any("annotations_task" in query["sql"] for query in made)


def test_a_poll_sends_progress_at_once_and_figures_when_a_rebuild_is_due(researcher, half_done):
    address = poll_address(researcher.get(half_done.url()))
    assert Snapshot.objects.get().due_at > Snapshot.objects.get().built_at
    Snapshot.objects.update(due_at=timezone.now() + timedelta(hours=1))
    rate_all(half_done.record, alpha_wins, limit=3)
    early = researcher.get(address)
    assert "9 of 18 tasks done Updating" in words(early)
    assert "Verdict" not in words(early)

    Snapshot.objects.update(due_at=timezone.now())
    due = researcher.get(poll_address(early))
    assert "Ratings 72" in words(due)
    assert researcher.get(poll_address(due)).status_code == 204


def test_opening_the_page_never_shows_stale_figures_of_a_small_round(researcher, half_done):
    assert "Ratings 48" in words(researcher.get(half_done.url()))
    exclude(half_done.record.raters.first(), "Too quick", None)
    page = words(researcher.get(half_done.url()))
    assert "Ratings 32" in page
    assert "With them:" in page
    assert "Too quick" in page


def test_the_page_reloads_when_the_round_closes_and_then_stops_polling(researcher, half_done):
    address = poll_address(researcher.get(half_done.url()))
    lifecycle.close(half_done.record, None)
    assert researcher.get(address).headers["HX-Refresh"] == "true"
    assert "/poll/" not in researcher.get(half_done.url()).text


def test_a_large_round_is_computed_by_one_job_while_the_last_figures_show(
    researcher, half_done, large, run_jobs
):
    for _ in range(2):
        assert "Compute the report" in words(researcher.get(half_done.url()))
    assert Job.objects.count() == 1
    run_jobs()
    rate_all(half_done.record, alpha_wins, limit=3)
    Snapshot.objects.update(due_at=timezone.now())
    stale = researcher.get(half_done.url())
    assert "Updating" in words(stale)
    assert "Ratings 48" in words(stale)
    run_jobs()
    assert "Ratings 72" in words(researcher.get(poll_address(stale)))
    assert Job.objects.count() == 1


def test_a_withdrawn_rater_s_figures_are_not_kept(researcher, half_done):
    researcher.get(half_done.url())
    withdraw(half_done.record.raters.first())
    assert not Snapshot.objects.exists()


def test_a_failed_job_shows_its_reason_and_is_not_started_again(researcher, finished, large):
    researcher.get(finished.url())
    job = queueing.claim_next("default")
    queueing.fail(job, "Out of memory.")
    assert "Out of memory." in words(researcher.get(finished.url()))
    assert list(Job.objects.all()) == [job]


def test_metrics_come_from_a_job_and_stay_off_the_main_page(researcher, finished, run_jobs):
    assert "BLEU" not in words(researcher.get(finished.url()))
    assert "Compute automatic metrics" in words(researcher.get(finished.url("metrics")))
    run_jobs()
    assert "Correlation with the ratings" in words(researcher.get(finished.url("metrics")))


def test_the_datasheet_knows_how_the_round_was_run(researcher, project):
    round = rate_all(open_round(project, prompts=2, consent="I take part freely."))
    page = words(researcher.get(RoundSource(round).url("methods")))
    assert "We collected 48 ratings from 3 raters on 2 systems (Alpha and Beta)" in page
    assert "without the systems' names" in page
    assert "I take part freely." in page


def test_the_exported_kappa_is_statsmodels_on_the_exported_ratings(researcher, finished):
    ratings = pl.read_csv(exported(researcher, finished, "ratings.csv"))
    kappas = pl.read_csv(exported(researcher, finished, "kappa.csv"))
    assert len(kappas) == 4
    for name, kappa in kappas.select("criterion", "fleiss_kappa").iter_rows():
        labels = ratings.filter(criterion=name).group_by("item").agg("label")["label"].to_list()
        assert kappa == pytest.approx(fleiss_kappa(aggregate_raters(labels)[0]))


def test_exports_are_attachments_and_are_recorded(researcher, finished):
    response = researcher.get(finished.url("export", "report.html"))
    assert response["Content-Disposition"] == 'attachment; filename="spring-report.html"'
    entry = AuditEntry.objects.get(action="exported")
    assert (entry.actor, entry.subject) == ("owner", "report.html of Spring")
    assert researcher.get(finished.url("export", "report.exe")).status_code == 404


def test_no_page_or_export_of_a_masked_round_holds_a_response(researcher, half_done, run_jobs):
    def everything():
        pages = ("", "responses", "metrics", "methods")
        found = [researcher.get(half_done.url(page)).content for page in pages]
        for name in DOWNLOADS:
            found.append(file := exported(researcher, half_done, name))
            if zipfile.is_zipfile(io.BytesIO(file)):
                archive = zipfile.ZipFile(io.BytesIO(file))
                found += map(archive.read, archive.namelist())
        return b"".join(found)

    assert b"in style" not in everything()
    lifecycle.unmask(half_done.record, None)
    assert b"in style" in everything()


@pytest.mark.parametrize("name", ["ratings.csv", "bundle.zip"])
def test_a_masked_round_s_ratings_give_its_figures_again(researcher, half_done, name):
    Response.objects.filter(prompt__position=0).update(seen=True)
    study = read_study(ContentFile(exported(researcher, half_done, name), name), Options())
    report = snapshots.current_report(half_done)
    assert replace(with_metrics(build_report(study), study), title=report.title) == report


@pytest.mark.parametrize("layout", [Layout.CRITERIA, Layout.RATERS])
def test_an_imported_file_s_raters_are_named_on_the_page_and_in_no_export(
    researcher, project, layout
):
    names = [f"{letter}@example.org" for letter in "xyz"]
    lines = ["item,rater,score", *(f"{n},{name},{1 + n % 3}" for n in range(6) for name in names)]
    if layout is Layout.RATERS:
        lines = [",".join(["item", *names]), *(f"{n},1,2,{1 + n % 3}" for n in range(6))]
    file = ContentFile("\n".join(lines).encode(), "scores.csv")
    source = ImportSource(import_file(project, file, Options(layout=layout)))
    assert "x@example.org" in words(researcher.get(source.url()))
    for name in ("report.html", "report.json", "report.tex", "ratings.csv"):
        file = exported(researcher, source, name)
        assert b"@example.org" not in file
        assert b"Rater 3" in file


def test_another_project_s_round_is_not_found(researcher, owner, finished):
    other = create_project(owner, "Other")
    address = reverse("stats:round", args=[other.pk, finished.record.pk])
    assert researcher.get(address).status_code == 404


@pytest.mark.parametrize("page", ["", "responses", "methods"])
def test_queries_do_not_grow_with_the_round(researcher, project, page):
    small = RoundSource(rate_all(open_round(project, prompts=1)))
    big = RoundSource(rate_all(open_round(project, bots="ABCD", prompts=4, raters=5)))
    assert queries(researcher, small.url(page)) == queries(researcher, big.url(page)) <= 12


@pytest.mark.parametrize("name", ["stats:overview", "stats:reports"])
def test_queries_do_not_grow_with_the_project(researcher, project, name):
    def add_rounds():
        researcher.get(RoundSource(rate_all(open_round(project, prompts=1))).url())
        open_round(project, prompts=1)
        create_draft(project, make_response_sets(project))

    add_rounds()
    few = queries(researcher, reverse(name, args=[project.pk]))
    add_rounds()
    assert queries(researcher, reverse(name, args=[project.pk])) == few


def test_an_empty_project_offers_three_ways_in(researcher, project):
    page = words(researcher.get(project.get_absolute_url()))
    assert all(way in page for way in ("Upload responses", "Train a bot", "Analyse a ratings file"))


def test_the_overview_shows_progress_and_fetches_a_missing_verdict(
    researcher, project, finished, half_done
):
    first = researcher.get(project.get_absolute_url())
    assert "6 of 18 tasks done" in words(first)
    assert finished.url("verdict") in first.text
    assert "preferred Alpha" in words(researcher.get(finished.url("verdict")))
    assert "preferred Alpha" in words(researcher.get(project.get_absolute_url()))


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        ("llmfao/crowd-comparisons.csv", Options(), ["1 GPT 4 0.0412", "0.291", "Show all 59"]),
        (
            "chateval/ncm_votes.csv",
            Options(item=("run", "prompt_id"), repeats=Repeats.FIRST),
            ["Votes 8,660", "0.212", "Side bias"],
        ),
        ("google_forms/vipe_user_study.csv", Options(unordered=True), ["kappa of 0.318"]),
        ("reprohum_paraphrase/fleiss_kappa_matrix.csv", Options(), ["kappa of 0.539"]),
    ],
)
def test_real_files_show_their_known_values(researcher, project, shared, path, options, expected):
    file = ContentFile((shared / "data/ratings" / path).read_bytes(), path)
    source = ImportSource(import_file(project, file, options))
    response = researcher.get(source.url())
    assert [part for part in expected if part not in words(response)] == []
    links = set(map(html.unescape, re.findall(r'href="([^"]+/all/[^"]+)"', response.text)))
    assert {researcher.get(link).status_code for link in {*links, source.url("responses")}} == {200}
