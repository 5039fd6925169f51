import errno
import logging
import sys
from unittest.mock import Mock

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, connection
from django.test import Client
from django.urls import reverse

from evalsite import environment, limits
from evalsite.accounts.models import Token
from evalsite.errors import UserError
from evalsite.logs import RedactingFormatter
from evalsite.outages import DISK_FULL, outage


def declare(client, megabytes, kind="multipart/form-data; boundary=x", **headers):
    """Send the headers alone. The test client fails if the body is read."""
    size = {"CONTENT_LENGTH": str(megabytes << 20), "CONTENT_TYPE": kind}
    return client.generic("POST", reverse("health"), **size, **headers)


def test_what_is_too_large_is_refused_unread(researcher, owner, monkeypatch):
    monkeypatch.setattr(limits, "free_bytes", lambda: 1000 << 20)
    bearer = {"HTTP_AUTHORIZATION": f"Bearer {Token.objects.issue(owner, 'script')}"}
    let_through = 405
    assert declare(researcher, 600).status_code == let_through
    assert declare(Client(), 600, **bearer).status_code == let_through
    assert "2,048 MB at most" in declare(researcher, 2049).text
    assert "8 MB at most" in declare(researcher, 9, "application/json").text
    assert declare(researcher, 900).status_code == 507
    assert declare(Client(), 9).status_code == 413
    stranger = declare(Client(), 9, HTTP_AUTHORIZATION="Bearer wrong")
    assert stranger.json()["error"]["code"] == "too_large"


def test_a_runaway_rater_is_stopped_and_their_neighbours_are_not(
    db, client, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(limits, "REQUESTS_A_MINUTE", 3)
    assert [client.get("/rate/a/").status_code for _ in range(3)] == [404] * 3
    with django_assert_num_queries(0):
        refused = client.post("/rate/a/1/")
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 60
    assert {client.get(f"/rate/{number}/").status_code for number in range(10)} == {404}

    later = limits.time.monotonic() + 60
    monkeypatch.setattr(limits.time, "monotonic", lambda: later)
    assert client.get("/rate/a/").status_code == 404


def test_a_proxy_that_asks_for_a_password_does_not_make_a_browser_a_script(researcher):
    assert declare(researcher, 9, HTTP_AUTHORIZATION="Basic dTpw").status_code == 405
    assert "<h1>" in declare(researcher, 2049, HTTP_AUTHORIZATION="Basic dTpw").text


def test_one_address_cannot_try_a_password_on_name_after_name(db, client, monkeypatch):
    monkeypatch.setattr(limits, "COSTLY_REQUESTS_A_MINUTE", 2)
    forms = [{"username": name, "password": "guess"} for name in "abc"]
    assert [client.post("/sign-in/", form).status_code for form in forms] == [200, 200, 429]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="SQLite can be told that it is full.")
def test_a_full_database_gives_a_clear_page_and_recovers(transactional_db, researcher):
    researcher.raise_request_exception = False
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")
    form = {"name": "New", "description": "語" * 2000}
    refused = researcher.post(reverse("accounts:projects"), form)
    connection.close()
    assert refused.status_code == 507
    assert "disk is full" in refused.text
    assert researcher.post(reverse("accounts:projects"), form).status_code == 302


def test_health_follows_the_database(db, client, monkeypatch):
    assert client.get("/health/").json() == {"status": "ok"}
    client.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(connection, "cursor", Mock(side_effect=InterfaceError))
        assert client.get("/health/").status_code == 503


def test_a_wrong_query_is_no_outage(db):
    with pytest.raises(Exception, match="nowhere") as caught, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM nowhere")
    assert outage(caught.value) is None
    assert outage(OperationalError()) is None


def test_a_file_that_does_not_fit_leaves_nothing_behind():
    class TooLarge(ContentFile):
        def chunks(self, chunk_size=None):
            yield b"The start"
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space") as caught:
        default_storage.save("projects/1/file", TooLarge(b""))
    assert outage(caught.value) == DISK_FULL
    assert default_storage.listdir("projects/1") == ([], [])


@pytest.mark.parametrize(
    "line",
    [
        "/rate/SECRET-1234/7/skip/",
        "/join/SECRET-1234/?PROLIFIC_PID=1",
        "/sign-in/12/SECRET-1234/",
        "/reset/MQ/SECRET-1234/",
        "/sign-in/?next=/invitation/SECRET-1234/",
        "Authorization: Bearer SECRET",
        "evs_SECRET",
        "redis://:SECRET@host/0",
        "postgres://user:SECRET@host/database",
        "the key is SECRET-KEY",
    ],
)
def test_logs_hide_secrets_in_messages_and_tracebacks(line, settings):
    settings.SECRET_KEY = "SECRET-KEY"
    try:
        raise ValueError(line)
    except ValueError:
        record = logging.makeLogRecord(
            {"msg": "At %s", "args": (line,), "exc_info": sys.exc_info()}
        )
    written = RedactingFormatter().format(record)
    assert "SECRET" not in written
    assert written.count("[hidden]") == 2


def test_the_public_address_is_spelled_as_browsers_spell_it():
    assert environment.public_url("HTTPS://Evals.example.org:443/") == "https://evals.example.org"
    for wrong in ("evals.example.org", "https://example.org/evals", "https://example.org:x"):
        with pytest.raises(UserError, match="EVALSITE_URL must look like"):
            environment.public_url(wrong)
