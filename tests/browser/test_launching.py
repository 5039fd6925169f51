from django.urls import reverse
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.studies import make_response_sets, open_round, rate_all

SHEET = "prompt,Old,New\n" + "".join(f"Question {n}?,Yes.,Answer {n}.\n" for n in range(60))


def test_the_form_estimates_as_one_types_and_a_double_click_launches_once(
    page, project, assert_usable
):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(project.get_absolute_url())
    page.get_by_role("link", name="Upload responses").click()
    file = {"name": "outputs.csv", "mimeType": "text/csv", "buffer": SHEET.encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload", exact=True).click()

    expect(page.locator("#outlook")).to_contain_text("1,440")
    page.get_by_label("Gap to detect").press_sequentially("8\n")
    expect(page.locator("#need")).to_contain_text("146 prompts")
    assert_usable(page)
    page.get_by_role("button", name="Launch", exact=True).dblclick()
    page.get_by_role("button", name="Copy all links").click()

    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()").splitlines()
    tokens = project.rounds.get().raters.order_by("pk").values_list("token", flat=True)
    assert [line.split("/")[-2] for line in copied] == list(tokens)
    assert len(copied) == 3


def test_a_rubric_is_built_previewed_and_launched_on_a_phone(page, project, assert_usable):
    make_response_sets(project)
    page.set_viewport_size(PHONE)
    page.goto(reverse("annotations:new_rubric", args=[project.pk]))
    page.get_by_label("Name of the rubric").fill("Support")
    page.get_by_label("Name", exact=True).fill("Helpful")
    page.get_by_role("button", name="Likert, 1 to 5").click()
    second = page.get_by_role("region", name="Criterion 2")
    second.get_by_label("Name", exact=True).fill("helpful")
    second.get_by_role("button", name="Add a label").click()
    expect(second.get_by_label("Label 6", exact=True)).to_have_value("6")
    page.get_by_role("button", name="Save the rubric").click()
    expect(page.get_by_role("alert")).to_contain_text("Two criteria are named")
    assert_usable(page)
    second.get_by_label("Name", exact=True).fill("Tone")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Use in a round").first.click()
    expect(page.get_by_label("Score", exact=True)).to_have_value("p_top1")
    page.get_by_label("Criterion").select_option("Tone")
    expect(page.get_by_label("Score", exact=True)).to_have_value("mean")
    page.get_by_role("radio", name="Side by side Pick").check()
    expect(page.get_by_label("Score", exact=True)).to_be_hidden()
    expect(page.locator("#outlook")).to_contain_text("win rate")
    assert_usable(page)
    page.get_by_role("button", name="Preview as a rater").click()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("main")).to_contain_text("A is better")
    page.get_by_role("link", name="Leave").click()
    page.get_by_role("button", name="Launch", exact=True).click()

    expect(page.get_by_role("heading", name="Send each rater")).to_be_visible()
    round = project.rounds.get()
    assert (round.kind, round.primary_criterion, round.status) == ("side_by_side", "Tone", "open")


def test_a_running_rounds_pages_are_usable_on_a_phone(page, project, assert_usable):
    round = rate_all(open_round(project, is_pilot=True, open_link_cap=5), limit=6)
    round.tasks.update(comment="Unclear.")
    page.set_viewport_size(PHONE)

    for name in ("raters", "feedback", "setup", "new_check"):
        page.goto(reverse(f"annotations:{name}", args=[project.pk, round.pk]))
        page.wait_for_load_state("networkidle")
        assert_usable(page)
