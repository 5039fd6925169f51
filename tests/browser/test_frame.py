from playwright.sync_api import expect

from evalsite.accounts.models import User

FOLD = """() => {
    const field = document.querySelector("[name=name]");
    const folded = document.createElement("details");
    field.before(folded);
    folded.append(field);
}"""


def test_a_wrong_field_that_is_folded_away_is_shown(page):
    page.goto("/projects/")
    page.evaluate(FOLD)
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_label("Name")).to_be_focused()


def test_long_names_fit_a_phone(page, project, assert_usable):
    member = User.objects.create_user("m" * 60, f"{'m' * 60}@example.org")
    project.memberships.create(user=member, role=1)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"/projects/{project.pk}/team/")
    assert_usable(page)
