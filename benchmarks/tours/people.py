"""Accounts, teams and projects."""

import secrets
from urllib.parse import urlsplit

from benchmarks.tours.tour import Tour, last_id
from evalsite.accounts.models import Role, User
from evalsite.accounts.sign_in import reset_path, sign_in_path


def _somebody() -> User:
    return User.objects.create_user(name := f"user{secrets.token_hex(4)}", f"{name}@example.org")


def _password(field: str) -> dict[str, str]:
    return dict.fromkeys((f"{field}1", f"{field}2"), secrets.token_urlsafe())


def account(tour: Tour) -> None:
    user, browser = _somebody(), tour.of(None)
    browser.get(sign_in_path(user))
    browser.fill("/account/", email=user.email)
    browser.fill("/account/", **_password("new_password"))
    for name in ("One", "Two"):
        browser.fill("/account/tokens/", name=name)
    browser.post(f"/account/tokens/{user.tokens.get(name='One').pk}/revoke/")
    browser.post("/sign-out/")
    browser.fill("/reset/", email=user.email)
    user.refresh_from_db()
    browser.fill(browser.get(reset_path(user)).location, **(chosen := _password("new_password")))
    browser.post("/sign-out/")
    browser.fill("/sign-in/", username=user.username, password=chosen["new_password1"])
    tour.of(user).api("DELETE", f"/tokens/{user.tokens.get(name='Two').pk}/")
    tour.post(f"/people/{user.pk}/reset/")
    tour.post(f"/people/{user.pk}/active/")


def team(tour: Tour) -> None:
    def member() -> tuple[User, int]:
        user = _somebody()
        return user, tour.project.memberships.create(user=user, role=Role.VIEWER).pk

    tour.post("team/invite/", role=Role.VIEWER.value)
    tour.post(f"team/invitations/{tour.project.invitations.latest('pk').pk}/withdraw/")
    tour.api("DELETE", f"invitations/{tour.api('POST', 'invitations/', role='viewer')['id']}/")
    link = urlsplit(tour.api("POST", "invitations/", role="viewer")["link"]).path
    guest = tour.of(None)
    guest.fill(link, username=f"guest{secrets.token_hex(4)}", **_password("password"))
    guest.post(f"/projects/{tour.project.pk}/team/leave/")
    tour.of(member()[0]).api("POST", "leave/")
    tour.post(f"team/{(membership := member()[1])}/role/", role=Role.RESEARCHER.value)
    tour.post(f"team/{membership}/remove/")
    tour.api("PUT", f"members/{(membership := member()[1])}/", role="researcher")
    tour.api("DELETE", f"members/{membership}/")


def projects(tour: Tour) -> None:
    tour.fill("settings/", description="Simulated.")
    tour.api("PUT", "", name=tour.project.name, description="Simulated ratings.")
    tour.post(f"/projects/{last_id(tour.fill('/projects/', name='Empty'))}/delete/")
    tour.api("POST", "/projects/", name="Empty")


def delete_project(tour: Tour) -> None:
    tour.hasty.api("DELETE", "")
