"""Two models' outputs in a spreadsheet, and three colleagues: which model is better?"""

import io

import polars as pl
import pytest
from playwright.sync_api import expect

from annotations.models import Round
from evalsite.accounts.sign_in import sign_in_path

PROMPTS = 8
WIDE = pl.DataFrame(
    {
        "No.": range(1, PROMPTS + 1),
        "What they asked": [f"Where is order {n}?" for n in range(PROMPTS)],
        "Old": [f"Order {n} was sent." for n in range(PROMPTS)],
        "New": [f"Order {n} reaches you on Friday." for n in range(PROMPTS)],
    }
)
LONG = WIDE.unpivot(index=WIDE.columns[:2], variable_name="Model", value_name="Model output")


def workbook(table):
    table.write_excel(saved := io.BytesIO())
    return {"name": "outputs.xlsx", "mimeType": "", "buffer": saved.getvalue()}


@pytest.fixture
def newcomer(live_server, new_page, owner, project):
    """Follows the sign-in link into a project that is not theirs, as the example is not."""
    page = new_page(base_url=live_server.url, permissions=["clipboard-read", "clipboard-write"])
    clicks = []
    page.expose_function("clicked", lambda: clicks.append(page.url))
    page.add_init_script("addEventListener('pointerdown', () => clicked(), true)")
    page.goto(sign_in_path(owner))
    return page, clicks


def get_links(page, table):
    page.get_by_role("link", name="Projects", exact=True).click()
    page.get_by_label("Name").click()
    page.keyboard.type("Support bots")
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Upload responses").click()
    with page.expect_file_chooser() as chooser:
        page.locator("input[type=file]").click()
    chooser.value.set_files(workbook(table))
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_role("button", name="Launch", exact=True).click()
    page.get_by_role("button", name="Copy all links").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return [
        line.split()[-1] for line in page.evaluate("navigator.clipboard.readText()").split("\n")
    ]


@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
def test_sign_in_leads_to_three_links_in_eight_clicks(newcomer, table):
    page, clicks = newcomer

    links = get_links(page, table)

    assert (len(clicks), len(set(links))) == (8, 3)
    assert Round.objects.values_list("name", "places").get() == ("Old vs New", 3 * PROMPTS)


def test_a_colleagues_skip_does_not_keep_the_verdict_away(newcomer, new_page):
    page, _ = newcomer
    links = get_links(page, WIDE)
    phone = new_page(phone=True)
    for link in links:
        phone.goto(link)
        with phone.expect_navigation():
            phone.get_by_role("button", name="Start").tap()
        for number in range(1, PROMPTS + 1 - (link == links[-1])):
            expect(phone.get_by_role("heading", name=f"Task {number} ")).to_be_visible()
            responses = phone.locator(".said").all_inner_texts()
            phone.keyboard.type("".join("13"["Friday" in text] * 4 for text in responses) + "\n")
        expect(phone.get_by_role("heading", name=f"Task {number} ")).to_be_hidden()
    phone.get_by_text("Skip or report").tap()
    phone.get_by_label("Why?").fill("Not my subject")
    phone.get_by_role("button", name="Skip", exact=True).tap()
    expect(phone.get_by_role("heading", name="You have finished")).to_be_visible()

    page.get_by_role("link", name="Results").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Waive it").click()

    expect(page.get_by_text("Winner: New")).to_be_visible()
