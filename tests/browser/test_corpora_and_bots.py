from django.urls import reverse
from playwright.sync_api import expect

from bots.actions.hosts import allow_host
from bots.models import Bot
from tests.bots.servers import chat_server

PHONE = {"width": 360, "height": 740}


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def test_a_corpus_is_cleaned_drawn_from_and_answered(page, project, run_jobs, assert_usable):
    page.set_viewport_size(PHONE)
    page.goto(reverse("bots:corpus_packaged", args=[project.pk]))
    page.get_by_label("Language").select_option("french")
    expect(page.get_by_label("tech support")).to_have_count(0)
    press(page, "Add the corpus")
    expect(page.get_by_role("heading", name="Length in words")).to_be_visible()
    assert_usable(page)

    press(page, "Change the recipe", "link")
    page.get_by_label("Lower case").uncheck()
    page.get_by_label("Try your own text").fill("Ça VA 😀 @toi")
    expect(page.get_by_role("cell", name="Ça VA", exact=True)).to_be_visible()
    press(page, "Clean and split")
    press(page, "Add a retrieval bot", "link")
    press(page, "Add the bot")
    press(page, "ChatterBot (2)", "link")
    press(page, "Draw prompts", "link")
    page.get_by_label("Prompts", exact=True).fill("8")
    press(page, "Draw")
    press(page, "Add the references as a baseline")

    press(page, "Generate responses", "link")
    expect(page.get_by_label("Samples per prompt")).to_be_hidden()
    expect(page.get_by_label("Retrieval on")).to_be_checked()
    page.get_by_label("Sampling").check()
    page.get_by_label("Samples per prompt").fill("2")
    press(page, "Generate")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("link", name="Start a round")).to_be_visible()
    assert_usable(page)


def test_a_support_log_is_uploaded_with_nothing_but_its_file(
    page, project, tmp_path, assert_usable
):
    rows = (f"{n},customer,Is order {n} late?\n{n},agent,It left on day {n}.\n" for n in range(9))
    (tmp_path / "tickets.csv").write_text("Ticket,Role,Body\n" + "".join(rows))
    page.goto(reverse("bots:corpus_upload", args=[project.pk]))
    page.get_by_label("Files", exact=True).set_input_files(tmp_path / "tickets.csv")
    press(page, "Upload")
    expect(page.get_by_role("heading", name="tickets", exact=True)).to_be_visible()
    expect(page.get_by_role("row", name="late? It left on day")).to_have_count(3)
    assert_usable(page)


def test_a_tested_key_is_still_there_to_save(page, project, assert_usable):
    with chat_server() as server:
        page.goto(reverse("bots:endpoint", args=[project.pk]))
        page.get_by_label("Address").fill(server.address)
        page.get_by_label("Model").fill("small")
        page.get_by_label("API key").fill("sk-test-0123456789")
        press(page, "Test connection")
        expect(page.get_by_text("may not call")).to_be_visible()
        allow_host(server.address)
        press(page, "Test connection")
        expect(page.get_by_text("You said Say hello.")).to_be_visible()
        assert_usable(page)
        press(page, "Add the bot")
        expect(page.get_by_role("heading", name="Connection")).to_be_visible()
    assert server.keys == ["Bearer sk-test-0123456789"] * 2 and Bot.objects.get().sealed_key
