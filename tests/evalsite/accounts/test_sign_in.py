import re
from datetime import timedelta

import pytest
import time_machine
from click.testing import CliRunner
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts.models import Token, User
from evalsite.accounts.sign_in import sign_in_path
from evalsite.cli import main

OLD, NEW = "seven blue owls", "nine red foxes"


@pytest.fixture
def user(db):
    return User.objects.create_user("user", "user@example.org", OLD)


def sign_in(password, **headers):
    form = {"username": "user", "password": password}
    return Client().post(reverse("accounts:sign_in"), form, **headers).status_code


def set_password(link):
    client = Client()
    page = client.get(link, follow=True)
    if "used or has expired" in page.text:
        return False
    client.post(page.request["PATH_INFO"], {"new_password1": NEW, "new_password2": NEW})
    return client.get(reverse("accounts:account")).status_code == 200


def secret_on(page):
    return re.search(r'id="secret">([^<]+)', page.text)[1]


def test_ten_wrong_passwords_lock_that_address_out_for_a_while(user):
    assert [sign_in("wrong") for _ in range(10)] == [200] * 9 + [429]
    assert sign_in(OLD) == 429
    assert sign_in(OLD, HTTP_X_FORWARDED_FOR="192.0.2.7") == 429
    assert sign_in(OLD, REMOTE_ADDR="192.0.2.7") == 302
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert sign_in(OLD) == 302


def test_no_link_is_printed_that_a_blocked_user_could_not_use(user):
    User.objects.update(is_active=False)
    assert "user is blocked" in CliRunner().invoke(main, ["sign-in", "user"]).stderr


def test_behind_a_proxy_the_address_that_it_adds_counts(user, settings):
    settings.BEHIND_PROXY = True
    for number in range(10):
        sign_in("wrong", HTTP_X_FORWARDED_FOR=f"198.51.100.{number}, 192.0.2.1")
    assert sign_in(OLD, HTTP_X_FORWARDED_FOR="192.0.2.1") == 429
    assert sign_in(OLD, HTTP_X_FORWARDED_FOR="192.0.2.2") == 302


def test_a_forgotten_password_is_reset_by_mail(user, client, settings, mailoutbox):
    settings.CAN_MAIL = True
    for _ in range(10):
        sign_in("wrong")
    for email in ("nobody@example.org", "USER@example.org"):
        page = client.post(reverse("accounts:forgotten"), {"email": email}, follow=True)
        assert "If an account has that address" in page.text
    (message,) = mailoutbox
    link = re.search(r"http\S+", message.body)[0]
    assert set_password(link)
    assert not set_password(link)
    assert (sign_in(OLD), sign_in(NEW)) == (200, 302)


def test_without_mail_a_command_resets_it(user, client):
    assert "evalsite reset-password" in client.get(reverse("accounts:forgotten")).text
    assert set_password(CliRunner().invoke(main, ["reset-password", "user"]).stdout.strip())
    assert "Nobody here" in CliRunner().invoke(main, ["reset-password", "other"]).stderr


def test_an_administrator_resets_it_but_a_projects_owner_cannot(user, researcher):
    address = reverse("accounts:reset_link", args=[user.pk])
    assert researcher.post(address).status_code == 403
    User.objects.filter(username="owner").update(is_superuser=True)
    assert set_password(secret_on(researcher.post(address)))


def test_a_blocked_user_loses_every_way_in(user, researcher):
    secret, link, session = Token.objects.issue(user, "script"), sign_in_path(user), Client()
    session.force_login(user)
    User.objects.filter(username="owner").update(is_superuser=True)
    researcher.post(reverse("accounts:set_active", args=[user.pk]))
    assert sign_in(OLD) == 200
    assert Token.objects.user_for(secret) is None
    assert Client().get(link).url == reverse("accounts:sign_in")
    assert session.get(reverse("accounts:account")).status_code == 302


def test_a_token_is_shown_once_and_only_its_user_revokes_it(user, researcher, owner):
    secret = secret_on(researcher.post(reverse("accounts:tokens"), {"name": "Release job"}))
    assert Token.objects.user_for(secret) == owner
    assert secret not in researcher.get(reverse("accounts:tokens")).text
    assert secret not in str(Token.objects.values().get())

    revoke, other = reverse("accounts:revoke_token", args=[Token.objects.get().pk]), Client()
    other.force_login(user)
    assert other.post(revoke).status_code == 404
    researcher.post(revoke)
    assert Token.objects.user_for(secret) is None


def test_the_first_user_sets_a_password_and_an_address(researcher, owner):
    account = reverse("accounts:account")
    researcher.post(account, {"email": "owner@example.org"})
    researcher.post(account, {"new_password1": NEW, "new_password2": NEW})
    researcher.post(account, {"new_password1": OLD, "new_password2": OLD})
    owner.refresh_from_db()
    assert owner.email == "owner@example.org"
    assert owner.check_password(NEW)
