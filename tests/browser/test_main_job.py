"""The whole path, against the real server and real Celery workers."""

import random
import re

import polars as pl
import pytest
from playwright.sync_api import expect
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from tests.sites import running_site

NETWORKS = {"lstm": "LSTM", "gru": "GRU", "transformer": "Transformer"}
TINY = {"epochs": "3", "embedding_size": "16", "hidden_size": "16", "learning_rate": "0.02"}
PROMPTS = 6
PATIENCE = 600_000


def submit(page):
    page.locator("main button.primary").click()


def go_to(page, tab):
    page.get_by_role("navigation", name="Project").get_by_role("link", name=tab).click()


def train(page, corpus, network):
    page.goto(corpus)
    page.get_by_role("link", name="Train a bot").click()
    if network != "gru":
        with page.expect_response(re.compile(f"architecture={network}")):
            page.get_by_label("Network").select_option(network)
    page.get_by_label("Name", exact=True).fill(NETWORKS[network])
    page.get_by_text("Change the preset's values").click()
    for setting, value in TINY.items():
        page.locator(f"[name={setting}]").fill(value)
    submit(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text(NETWORKS[network])


def rate(page, link, seed):
    """Raters agree more often than not, as each mostly follows the prompt's own labels."""
    page.goto(link)
    with page.expect_navigation():
        page.get_by_role("button", name="Start").click()
    whim = random.Random(seed)
    for number in range(1, PROMPTS + 1):
        expect(page.get_by_role("heading", name=f"Task {number} ")).to_be_visible()
        assert not re.search("LSTM|GRU|Transformer", page.content())
        keys = ""
        for response in page.locator(".said [id^=slot-]").all_inner_texts():
            truth = random.Random(page.locator("#prompt").inner_text() + response)
            keys += "".join(whim.choice(truth.choice("123") * 5 + "123") for _ in range(4))
        page.keyboard.type(keys + "\n")
    expect(page.get_by_role("heading", name="You have finished")).to_be_visible()


def export(page, name):
    link = page.locator(f"a[href$='/{name}']").first
    if not link.is_visible():
        page.locator("summary", has_text="Export").click()
    with page.expect_download() as download:
        link.click()
    return download.value.path()


def test_three_trained_bots_are_rated_blind_and_the_exported_kappa_is_right(tmp_path, new_page):
    page = new_page()
    with running_site(tmp_path / "home", "--no-example") as site:
        page.goto(site.sign_in_link)
        page.get_by_label("Name").fill("The main job")
        submit(page)
        go_to(page, "Corpora")
        page.get_by_role("link", name="Use ChatterBot").click()
        submit(page)
        expect(page.get_by_role("link", name="Train a bot")).to_be_visible()
        corpus = page.url
        for network in NETWORKS:
            train(page, corpus, network)
        expect(page.get_by_role("img", name="Loss by epoch")).to_be_visible(timeout=PATIENCE)

        page.goto(corpus)
        page.get_by_role("link", name="Draw prompts", exact=True).click()
        page.get_by_label("Prompts", exact=True).fill(str(PROMPTS))
        page.get_by_label("Seen in training").fill("50")
        submit(page)
        page.get_by_role("link", name="Generate responses").click()
        for name in NETWORKS.values():
            page.get_by_label(name).check()
        submit(page)
        expect(page.locator(".job")).to_have_count(0, timeout=PATIENCE)
        page.get_by_role("link", name="Start a round").click()
        page.get_by_role("button", name="Launch", exact=True).click()

        fields = page.get_by_label("Link of Rater")
        expect(fields).to_have_count(3)
        links = [field.input_value() for field in fields.all()]
        page.get_by_role("link", name="Results").click()
        for seed, link in enumerate(links):
            rate(new_page(phone=seed == 0), link, seed)
        expect(page.get_by_role("heading", level=1)).to_contain_text("Closed", timeout=60_000)
        expect(page.get_by_text("Fleiss").first).to_be_visible()
        reported = pl.read_csv(export(page, "kappa.csv"))
        ratings = pl.read_csv(export(page, "ratings.csv"))
        report = export(page, "report.html").read_text()

    assert ratings.height == PROMPTS * 3 * 3 * 4
    assert set(ratings["seen"]) == {True, False}
    assert not re.search(r'(src|href)="(?!#|data:)', report)
    assert "Fleiss" in report
    assert reported.height == 4
    for criterion, kappa in reported.select("criterion", "fleiss_kappa").iter_rows():
        once = ratings.filter(criterion=criterion, duplicate=False)
        labels = once.group_by("item").agg("value")["value"].to_list()
        assert kappa == pytest.approx(fleiss_kappa(aggregate_raters(labels)[0]), abs=1e-9)
