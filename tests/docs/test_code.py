"""The blocks of code in the docs, other than commands."""

import pandas

from evalsite.accounts.models import Token
from tests.api.clients import Script
from tests.docs import inputs
from tests.docs.manual import PAGES, SHELLS, code, tokens

RUN_BY = {
    ("api", "python"): "tests/api/test_schema.py",
    ("deployment", "nginx"): "tests/services/test_several_machines.py",
    ("studies", "yaml"): "tests/docs/test_commands.py",
    ("hosting", "python"): "this file",
    ("rating-files", "python"): "this file",
}


def test_every_block_of_code_has_its_test():
    blocks = [(page, each.info) for page in PAGES for each in tokens(page) if each.type == "fence"]
    assert sorted(each for each in blocks if each[1] not in (*SHELLS, "text")) == sorted(RUN_BY)


def test_the_official_client_chats_with_a_hosted_bot(
    chat_process, live_server, owner, project, capsys
):
    inputs.a_trained_bot(project)
    [script] = code("hosting", "python")
    address = f"{live_server.url}/projects/{project.pk}/"
    script = script.replace("http://127.0.0.1:8000/projects/1/", address)
    assert address in script
    exec(script.replace("YOUR_TOKEN", Token.objects.issue(owner, "Docs")), {})
    models, reply = capsys.readouterr().out.splitlines()
    assert models == "['GRU']"
    assert reply


def test_pandas_reads_the_exported_ratings(owner, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address = f"rounds/{inputs.a_won_round(project).pk}/exports/ratings.csv/"
    (tmp_path / "ratings.csv").write_bytes(Script(owner, project).get(address))
    [script] = code("rating-files", "python")
    exec(script, found := {"pandas": pandas})
    assert found["means"]["Fluency"].to_dict() == {"Alpha": 0, "Beta": 2}
    assert set(found["counts"].sum(axis="columns")) == {3}
