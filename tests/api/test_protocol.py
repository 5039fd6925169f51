"""What holds on every route: tokens, errors, paging, and retries."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.db import OperationalError, connection
from django.utils import timezone

from bots import background
from bots.models import PromptSet
from evalsite.accounts.models import Token
from evalsite.api import retries
from evalsite.api.models import Receipt
from evalsite.cli import main
from tests.api.clients import csv_file, outputs
from tests.sites import site_environment
from tests.studies import make_response_sets, open_round

KEY = {"Idempotency-Key": "attempt-7"}


def test_a_printed_token_works_until_it_is_revoked(owner, project, client):
    secret = CliRunner().invoke(main, ["token", "owner", "--name", "CI"]).stdout.strip()
    headers = {"Authorization": f"Bearer {secret}"}
    [token] = client.get("/api/v1/tokens/", headers=headers).json()["results"]
    assert token["name"] == "CI"
    assert secret not in str(list(Token.objects.values()))
    assert client.delete(f"/api/v1/tokens/{token['id']}/", headers=headers).status_code == 204
    refused = client.get("/api/v1/projects/", headers=headers)
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")


def test_a_browser_session_does_not_open_the_api(researcher):
    assert researcher.get("/api/v1/projects/").json()["error"]["code"] == "not_authenticated"


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("GET", "rounds/99/", None, 404, "not_found"),
        ("GET", f"rounds/{10**30}/", None, 404, "not_found"),
        ("POST", "rounds", {}, 404, "not_found"),
        ("PUT", "rounds/", {}, 405, "method_not_allowed"),
        ("GET", "rounds/?status=soon", None, 400, "invalid"),
        ("POST", "rounds/", [], 400, "invalid"),
        ("POST", "rounds/", {"\ud800": 1}, 400, "invalid"),
        ("POST", "rounds/", {"overlap": "nan"}, 400, "invalid"),
        ("POST", "rounds/", {}, 422, "refused"),
    ],
)
def test_every_error_has_one_shape(api, method, path, body, status, code):
    error = api.send(method, path, body, status)["error"]
    assert error["code"] == code
    assert error["message"]


@pytest.mark.parametrize("body", ["{", "[" * 100_000])
def test_broken_json_is_refused(api, body):
    answer = api.client.post(f"{api.base}rounds/", body, "application/json")
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "parse_error")


def test_a_misspelt_key_is_refused_at_its_place(api):
    error = api.post("corpora/", {"recipe": {"lowercase": False}}, 400)["error"]
    assert error["fields"] == {
        "recipe.lowercase": ["This key is unknown. Did you mean lower_case?"]
    }


def test_an_outage_and_a_fault_are_json_too(api, monkeypatch):
    def fail(error):
        def raising(*_):
            raise error

        monkeypatch.setattr(Token.objects, "user_for", raising)

    api.client.raise_request_exception = False
    fail(KeyError("private detail"))
    assert "private" not in str(api.get("rounds/", 500)["error"])
    busy = OperationalError()
    busy.__cause__ = type("Busy", (Exception,), {"sqlite_errorcode": 5})()
    fail(busy)
    assert api.get("rounds/", 503)["error"]["code"] == "unavailable"


def test_lists_are_paged_filtered_and_searched(api, project):
    make_response_sets(project, ["Alpha", "Beta", "Gamma"])
    [later] = make_response_sets(project, ["Alpha"])
    first = api.get("response-sets/?page_size=3")
    assert (first["count"], len(first["results"])) == (4, 3)
    assert len(api.client.get(first["next"]).json()["results"]) == 1
    found = api.get(f"response-sets/?prompt_set={later.prompt_set_id}")["results"]
    assert [each["id"] for each in found] == [later.pk]
    assert api.get("response-sets/?search=alph")["count"] == 2


def test_an_upload_that_is_sent_again_is_stored_once(api, project):
    first = api.upload("prompt-sets/upload/", files=csv_file(outputs()))
    assert api.upload("prompt-sets/upload/", files=csv_file(outputs())) == first
    assert api.last["Idempotent-Replayed"] == "true"
    assert project.prompt_sets.count() == 1
    assert api.upload("prompt-sets/upload/", files=csv_file(outputs(4)))["size"] == 4


def test_the_same_file_is_a_new_upload_after_a_deletion(api):
    first = api.upload("prompt-sets/upload/", files=csv_file(outputs()))
    api.delete(f"prompt-sets/{first['id']}/")
    again = api.upload("prompt-sets/upload/", files=csv_file(outputs()))
    assert api.get(f"prompt-sets/{again['id']}/")["size"] == 3


def test_a_large_upload_is_one_job_that_names_its_result(api, project, run_jobs, monkeypatch):
    monkeypatch.setattr(background, "QUICK_BYTES", 10)
    cancelled = api.upload("prompt-sets/upload/", 202, files=csv_file(outputs()))
    api.post(f"jobs/{cancelled['id']}/cancel/")
    job = api.upload("prompt-sets/upload/", 202, files=csv_file(outputs()))
    assert api.upload("prompt-sets/upload/", 202, files=csv_file(outputs()))["id"] == job["id"]
    run_jobs()
    assert api.get(f"jobs/{job['id']}/")["result"] == {"prompt_set": project.prompt_sets.get().pk}


def test_a_key_makes_any_post_act_once_and_keeps_its_answer_unreadable(api, project):
    round = open_round(project, raters=0)
    path = f"rounds/{round.pk}/raters/"
    added = api.post(path, {"names": ["Ingrid"]}, 201, **KEY)
    assert api.post(path, {"names": ["Ingrid"]}, 201, **KEY) == added
    assert "another request" in api.post(path, {"names": ["Ola"]}, 422, **KEY)["error"]["message"]
    assert round.raters.count() == 1
    assert "Ingrid" not in str(list(Receipt.objects.values()))


def test_a_refused_request_does_not_use_its_key_up(api):
    api.post("/api/v1/projects/", {}, 400, **KEY)
    api.post("/api/v1/projects/", {"name": "Second"}, 201, **KEY)


def test_a_retry_waits_for_the_first_attempt_unless_that_has_died(api):
    api.post("/api/v1/projects/", {"name": "Second"}, 201, **KEY)
    Receipt.objects.update(status=0, sealed="")
    api.post("/api/v1/projects/", {"name": "Second"}, 409, **KEY)
    assert api.last["Retry-After"]
    Receipt.objects.update(created_at=timezone.now() - timedelta(minutes=5))
    api.post("/api/v1/projects/", {"name": "Second"}, 201, **KEY)


def elsewhere(action):
    """Act on another connection, which sees only what is committed."""

    def act():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        return pool.submit(act).result()


def before(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def interrupted(*arguments, **options):
        action()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)


@pytest.mark.parametrize(("quick_bytes", "status"), [(10**6, 201), (10, 202)])
def test_a_server_killed_just_before_it_notes_its_answer_has_stored_nothing(
    transactional_db, api, project, monkeypatch, quick_bytes, status
):
    def stored():
        return PromptSet.objects.count() + project.jobs.count()

    left_by_a_kill = []
    monkeypatch.setattr(background, "QUICK_BYTES", quick_bytes)
    before(monkeypatch, retries.Fernet, "encrypt", lambda: left_by_a_kill.append(elsewhere(stored)))
    api.upload("prompt-sets/upload/", status, files=csv_file(outputs()))
    assert (left_by_a_kill, stored()) == ([0], 1)


def test_a_slow_upload_holds_up_no_writer_and_gives_way_to_its_retry(
    transactional_db, api, monkeypatch
):
    before(monkeypatch, background, "run_now", lambda: elsewhere(Receipt.objects.all().delete))
    api.upload("prompt-sets/upload/", 409, files=csv_file(outputs()))
    assert not PromptSet.objects.exists()


def test_a_web_process_loads_the_framework_only_for_the_api(tmp_path):
    code = (
        "import sys, evalsite.wsgi; from django.template.loader import get_template;"
        "get_template('base.html');"
        "print({'rest_framework', 'drf_spectacular', 'django_filters'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], env=site_environment(tmp_path))
    assert loaded.strip() == b"set()"
