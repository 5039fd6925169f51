from playwright.sync_api import expect

from bots.actions.bots import add_retrieval_bot
from bots.chat import client
from bots.models import TrainingRun
from tests.bots.chat.hosted import chat_process  # noqa: F401
from tests.bots.training.trained import add_tiny_bot, corpus  # noqa: F401


def say(page, message):
    page.get_by_label("Your message").fill(message)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your message")).to_have_value("")


def test_two_bots_chat_side_by_side_and_a_failure_can_be_retried(
    page, project, corpus, chat_process, settings, monkeypatch, assert_usable  # noqa: F811
):  # fmt: skip
    add_tiny_bot(project, "Tiny <b>")
    add_retrieval_bot(corpus, "Finder")
    page.goto(f"/projects/{project.pk}/bots/chat/")
    expect(page.locator(".badge.success")).to_have_count(2)
    asked, ask = [], client.ask
    monkeypatch.setattr(client, "ask", lambda *args: asked.append(args[:2]) or ask(*args))

    say(page, "Hello there")
    expect(page.locator("div.reply").last).to_contain_text("hi, how are you?")
    expect(page.locator("div.reply")).to_have_count(2)
    settings.CHAT_URL = f"{chat_process}/nowhere"
    say(page, 'Goodbye <i>"')
    expect(page.get_by_text("The chat process failed")).to_have_count(2)
    settings.CHAT_URL = chat_process
    page.get_by_role("button", name="Try again").last.click()

    expect(page.locator("div.reply")).to_have_count(3)
    assert (asked[-1][0].name, asked[-1][1]) == (
        "Tiny <b>",
        ["Hello there", "hi, how are you?", 'Goodbye <i>"'],
    )
    page.set_viewport_size({"width": 360, "height": 740})
    assert_usable(page)


def test_the_form_follows_the_preset_and_the_curve_grows_by_itself(
    page, project, corpus, assert_usable  # noqa: F811
):  # fmt: skip
    page.goto(f"/projects/{project.pk}/bots/train/")
    page.get_by_text("Change the preset's values").click()
    page.get_by_label("Epochs").fill("7")
    page.get_by_label("Network").select_option("transformer")
    page.get_by_label("As in the paper").check()
    expect(page.get_by_label("Warm-up steps")).to_have_attribute("placeholder", "4000")
    assert_usable(page)
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text("The loss curve appears here")).to_be_visible()
    run = TrainingRun.objects.get()
    assert (run.settings.epochs, run.settings.embedding_size) == (7, 256)

    run.history = [{"number": 1, "loss": 5.5, "validation_loss": 5.25, "seconds": 1}]
    run.save()

    expect(page.get_by_role("img", name="Validation ends at 5.25")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 740})
    assert_usable(page)
