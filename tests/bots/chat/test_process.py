from contextlib import suppress

import psutil

from bots.actions.bots import add_retrieval_bot
from bots.actions.corpora import add_corpus
from bots.chat.client import reply
from evalsite.errors import UserError
from tests.bots.training.trained import write_corpus
from tests.needs import free_port
from tests.processes import Machine, address_of_test_database, wait_until


def test_an_idle_chat_process_gives_its_memory_back_and_still_answers(
    transactional_db, project, tmp_path, settings
):
    bot = add_retrieval_bot(add_corpus(project, "Likes", [write_corpus(tmp_path)]), "Finder")
    port = free_port()
    settings.CHAT_URL = f"http://127.0.0.1:{port}"
    site = {"DATABASE_URL": address_of_test_database(), "EVALSITE_SECRET_KEY": settings.SECRET_KEY}

    def ask():
        with suppress(UserError):
            return reply(bot, ["Do you hate it?"])

    with Machine(tmp_path, **site) as machine:
        process = psutil.Process(machine.start("chat", f"--port={port}", "--idle=2").pid)
        assert wait_until(ask) == "i hate it."
        (loaded,) = process.children()
        held = loaded.memory_info().rss
        (fresh,) = wait_until(lambda: set(process.children()) - {loaded})
        assert fresh.memory_info().rss < held / 3
        assert ask() == "i hate it."


def test_any_other_address_of_the_chat_process_is_not_found(client, settings):
    settings.ROOT_URLCONF, settings.MIDDLEWARE = "bots.chat.hosting", []
    assert client.get("/health/").status_code == 404
