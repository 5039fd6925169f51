import logging

import pytest
from click.testing import CliRunner
from django.core import serializers

from bots.actions.endpoints import open_endpoint
from bots.actions.generation import start_generation
from bots.actions.hosts import allow_host
from bots.backends.addresses import base_address, host_and_port
from bots.models import AllowedHost, Bot, Failure
from evalsite.accounts.models import Membership, Role
from evalsite.cli import main
from evalsite.errors import UserError
from tests.bots.servers import chat_server, refusal

KEY = "sk-test-0123456789"


@pytest.fixture
def send(researcher, url, server):
    def post(bot=None, **changes):
        fields = {"address": server.address, "model": "small", "concurrency": 2, "timeout": 5}
        page = url("endpoint_edit", bot.pk) if bot else url("endpoint")
        return researcher.post(page, fields | changes, follow=True)

    return post


@pytest.fixture
def elsewhere():
    with chat_server() as running:
        yield running


@pytest.fixture
def bot(send):
    send(key=KEY)
    return Bot.objects.get()


def test_testing_the_connection_shows_the_reply_and_stores_nothing(send, server):
    page = send(test="1", key=KEY)
    assert "You said Say hello." in page.text and KEY not in page.text
    assert server.keys == [f"Bearer {KEY}"] and not Bot.objects.exists()


def test_a_dead_endpoint_is_not_added(send, server):
    server.stop()
    assert "Nothing answers at" in send().text
    assert not Bot.objects.exists()


def test_a_key_is_never_stored_shown_or_logged_in_clear(
    researcher, url, server, bot, prompt_set, run_jobs, caplog
):
    caplog.set_level(logging.DEBUG)
    server.script = lambda prompt, body: refusal(400, f"Bad request by {KEY}")
    response_set = start_generation(bot, prompt_set)
    run_jobs()
    links = [bot.get_absolute_url(), url("endpoint_edit", bot.pk), response_set.get_absolute_url()]
    seen = "".join(researcher.get(link).text for link in links)
    seen += serializers.serialize("json", [bot, *Failure.objects.all()]) + caplog.text
    assert set(server.keys) == {f"Bearer {KEY}"}
    assert "Bad request by [key]" in seen and KEY not in seen + repr(open_endpoint(bot).endpoint)


def test_a_key_stays_with_its_address(send, server, elsewhere, bot):
    allow_host(elsewhere.address)
    send(bot, concurrency=9)
    send(bot, test="1")
    assert server.keys == [f"Bearer {KEY}"] * 2
    send(bot, address=elsewhere.address, test="1")
    send(bot, address=elsewhere.address)
    send(bot, address=elsewhere.address, test="1")
    assert elsewhere.keys == [None, None] and Bot.objects.get().sealed_key == ""


def test_a_key_can_be_removed(send, bot):
    send(bot, forget_key="on")
    assert Bot.objects.get().sealed_key == ""


def test_a_key_from_another_site_asks_to_be_entered_again(bot, settings):
    settings.SECRET_KEY = "another"
    with pytest.raises(UserError, match="Enter it again"):
        open_endpoint(bot)


def test_only_allowed_hosts_and_ports_are_called(send, elsewhere):
    for fields in ({}, {"test": "1"}, {"allow_host": "on"}):
        assert "may not call" in send(address=elsewhere.address, **fields).text
    assert elsewhere.bodies == [] and not Bot.objects.exists()


def test_an_administrator_can_allow_a_host_while_adding_its_bot(send, owner, elsewhere):
    owner.is_superuser = True
    owner.save()
    send(address=elsewhere.address, allow_host="on")
    assert Bot.objects.get().config["address"] == elsewhere.address


def test_redirects_are_not_followed(send, server, elsewhere):
    allow_host(elsewhere.address)
    server.script = lambda p, body: refusal(307, Location=f"{elsewhere.address}/chat/completions")
    assert "redirects elsewhere" in send(key=KEY).text
    assert elsewhere.bodies == []


def test_a_bot_with_responses_keeps_its_model(send, bot, prompt_set, run_jobs):
    start_generation(bot, prompt_set)
    run_jobs()
    assert "are fixed" in send(bot, model="large").text
    assert Bot.objects.get().config["model"] == "small"


def test_only_an_administrator_changes_the_hosts(researcher, url, owner):
    assert researcher.post(url("hosts"), {"address": "models.test"}).status_code == 403
    owner.is_superuser = True
    owner.save()
    researcher.post(url("hosts"), {"address": "Models.test"})
    assert CliRunner().invoke(main, ["hosts", "list"]).stdout == "models.test:443\n"
    researcher.post(url("hosts"), {"address": "models.test:443", "remove": ""})
    assert not AllowedHost.objects.exists()


@pytest.mark.parametrize(
    ("written", "base", "host"),
    [
        ("http://models.test:8080", "http://models.test:8080/v1", ("models.test", 8080)),
        (" https://MODELS.test/x/v1/ ", "https://models.test/x/v1", ("models.test", 443)),
        ("http://models.test/v1/chat/completions", "http://models.test/v1", ("models.test", 80)),
    ],
)
def test_an_address_is_read_as_people_write_it(written, base, host):
    assert (base_address(written), host_and_port(written)) == (base, host)


@pytest.mark.parametrize(
    "address",
    [
        "models.test/v1",
        "ftp://models.test",
        "https://a.test@b.test",
        "https://a.test?key=1",
        "http://",
        "http://a.test:99999",
    ],
)
def test_a_doubtful_address_is_refused(address):
    with pytest.raises(UserError, match="Write it like"):
        base_address(address)


def test_a_viewer_sees_neither_address_nor_system_prompt(researcher, send, server):
    assert "Trade secret" in send(system_prompt="Trade secret").text
    Membership.objects.update(role=Role.VIEWER)
    page = researcher.get(Bot.objects.get().get_absolute_url())
    assert page.status_code == 200
    assert "Trade secret" not in page.text and server.address not in page.text
