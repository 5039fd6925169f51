"""Every command that the docs show is run, or is excused here with a reason."""

import re
import runpy
import shutil
from contextlib import suppress
from functools import cache
from unittest.mock import patch

import click
import pytest
import requests
from click.testing import CliRunner

from evalsite.cli import main
from evalsite.jobs import terminal
from evalsite.jobs.models import Queue, Worker
from tests.docs import inputs
from tests.docs.manual import PAGES, commands
from tests.needs import free_port
from tests.processes import ROOT, Machine, wait_until

SHOWN = [shown for page in PAGES for shown in commands(page)]
EXCUSED = {
    r"\./run test\b.*|\.ci/run": "It runs this suite. The paths that it names are checked.",
    r"\./run bench\b.*": "It takes minutes. The benchmark parses it.",
    r"\./run ARGS|evalsite ARGS|\.venv/bin/python manage\.py \.\.\.": "It stands for any command.",
    r"pip install .*|uv pip compile .*": "It needs a package index.",
    r"git pull|python3 -m venv .*": "It fetches or sets up the installation.",
    r"docker compose .*|export EVALSITE_SECRET_KEY=.*": "It needs Docker; see tests/services.",
    r"manage\.py check --deploy": "tests/services runs it behind a proxy.",
    r"manage\.py createsuperuser": "It is Django's own, and asks questions.",
    r"\.venv/bin/python -m docs\.screenshots": "It rewrites the checkout's pictures.",
}
SERVERS = ("start", "web", "worker", "chat")
WHOLE_DATABASE = ("migrate", "backup", "restore")
# Added at the end, where they overrule what the page says, to keep a command short and local.
SHORTER = {
    "train": "--epochs=1 --max-pairs=16 --embedding-size=8 --hidden-size=8 --layers=1 --heads=2",
    "study apply": "--no-wait",
}


def excused(shown):
    return any(re.fullmatch(pattern, " ".join(shown.words)) for pattern in EXCUSED)


def through_the_run_script(words):
    """What `./run` hands to `evalsite`."""
    script = runpy.run_path(str(ROOT / "run"))["main"]
    with (
        patch.dict(script.__globals__, install=lambda pins: None),
        patch("os.execv", side_effect=SystemExit) as execv,
        suppress(SystemExit),
    ):
        script(words)
    return execv.call_args.args[1][1:]


def arguments_of(shown):
    program, *words = shown.words
    if program == "./run":
        words = through_the_run_script(words)
    elif program.rpartition("/")[2] != "evalsite":
        return None
    capitals = re.compile(rf"\b(?:{'|'.join(inputs.PLACEHOLDERS)})$")
    return [capitals.sub(lambda found: inputs.PLACEHOLDERS[found[0]], word) for word in words]


def only_names_a_command(shown, arguments):
    """A sentence may leave out what the command needs, but all that it does say must parse."""
    command = main
    try:
        while isinstance(command, click.Group):
            context = click.Context(command)
            if not arguments or arguments[0] in ("--help", "--version"):
                return not arguments
            _, command, arguments = command.resolve_command(context, arguments)
        given, _, _ = command.make_parser(click.Context(command)).parse_args(list(arguments))
    except click.UsageError as error:
        pytest.fail(f"{shown.page}: {shown.text}: {error}")
    needed = [parameter.name for parameter in command.params if parameter.required]
    lacks = any(not isinstance(given.get(name), str | tuple | list) for name in needed)
    return shown.inline and (lacks or (not arguments and command.name in ("add", "inspect")))


@cache
def runnable():
    """Each command of the product, with its arguments."""
    ours = [(shown, arguments_of(shown)) for shown in SHOWN if not excused(shown)]
    return [(shown, arguments) for shown, arguments in ours if arguments]


def distinct(names):
    chosen = [(shown, words) for shown, words in runnable() if words[0] in names]
    return list(
        {(str(shown.environment), *words): (shown, words) for shown, words in chosen}.values()
    )


def test_every_command_is_accounted_for_and_every_excuse_is_needed():
    assert [each for each in SHOWN if not excused(each) and not arguments_of(each)] == []
    lines = [" ".join(shown.words) for shown in SHOWN]
    assert [each for each in EXCUSED if not any(re.fullmatch(each, line) for line in lines)] == []


@pytest.mark.parametrize("page", sorted({shown.page for shown, _ in runnable()}))
def test_the_commands_of_a_page_work_in_their_order(page, project, run_jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal, "_run_here_if_unserved", lambda job: run_jobs())
    monkeypatch.setattr(Worker.objects, "serving", lambda queue: Worker.objects.filter(queue=queue))
    for queue in Queue:
        Worker.objects.create(name=queue, queue=queue, seen_at="2000-01-01T00:00Z")
    inputs.write_files(page, tmp_path)
    inputs.SITES.get(page, lambda project: None)(project)
    for shown, arguments in runnable():
        if shown.page != page or only_names_a_command(shown, arguments):
            continue
        if arguments[0] not in SERVERS + WHOLE_DATABASE:
            more = SHORTER.get(arguments[0]) or SHORTER.get(" ".join(arguments[:2]), "")
            done = CliRunner().invoke(main, [*arguments, *more.split()], env=shown.environment)
            assert done.exit_code == 0, f"{shown.text}\n{done.output}{done.exception!r}"


@pytest.fixture(scope="module")
def used_home(tmp_path_factory):
    """It has an account, so `start` loads no example."""
    machine = Machine(tmp_path_factory.mktemp("home"))
    machine.run("sign-in")
    return machine.home


def is_up(machine, name, port):
    if name == "worker":
        return machine.column("SELECT name FROM jobs_worker")
    with suppress(requests.ConnectionError):
        answer = requests.get(f"http://127.0.0.1:{port}/health/")
        assert answer.status_code == (404 if name == "chat" else 200)
        return True
    return False


@pytest.mark.parametrize(
    ("shown", "arguments"), distinct(SERVERS), ids=[shown.text for shown, _ in distinct(SERVERS)]
)
def test_a_server_starts(shown, arguments, used_home, tmp_path):
    name, port = arguments[0], free_port()
    local = [] if name == "worker" else ["--host=127.0.0.1", f"--port={port}"]
    with Machine(shutil.copytree(used_home, tmp_path / "home"), **shown.environment) as machine:
        server = machine.start(*arguments, *local)
        wait_until(lambda: server.poll() is not None or is_up(machine, name, port))
        assert server.poll() is None


def test_backups_and_migrations_work(used_home, tmp_path):
    site = Machine(shutil.copytree(used_home, tmp_path / "home"))
    for number, (shown, arguments) in enumerate(distinct(WHOLE_DATABASE)):
        if not only_names_a_command(shown, arguments):
            machine = Machine(tmp_path / f"empty-{number}") if arguments[0] == "restore" else site
            machine.run(*arguments, cwd=tmp_path)


PARSE_ONLY = """
import argparse, runpy, sys
parse = argparse.ArgumentParser.parse_args
argparse.ArgumentParser.parse_args = lambda *given: sys.exit(print("parsed", parse(*given)))
runpy.run_module("benchmarks", run_name="__main__")
"""


def after(*prefix):
    found = (shown.words for shown in SHOWN if tuple(shown.words[: len(prefix)]) == prefix)
    return sorted({tuple(words[len(prefix) :]) for words in found} - {(), ("NAME",)})


@pytest.mark.parametrize("words", after("./run", "bench"), ids=" ".join)
def test_a_benchmark_exists_and_knows_its_options(words, tmp_path):
    source = (ROOT / "benchmarks" / f"{words[0]}.py").read_text()
    assert '__name__ == "__main__"' in source
    if words[1:]:
        assert "parse_args" in source
        assert Machine(tmp_path).python("-c", PARSE_ONLY, *words).stdout.startswith("parsed")


def test_the_tests_that_the_docs_name_exist():
    named = [word for words in after("./run", "test") for word in words if "/" in word]
    assert named and all((ROOT / path).exists() for path in named)
