"""`evalsite start`, as real processes."""

import os
import shutil
import signal
import socket
import stat
import subprocess

import psutil
import pytest
import requests

from evalsite import environment
from evalsite.accounts.models import Project
from evalsite.home import data_folder, stored_secret_key
from evalsite.jobs.queueing import enqueue
from tests.evalsite.jobs.samples import hold
from tests.needs import free_port
from tests.processes import Machine, alive, wait_until


def queue_a_long_job():
    enqueue(Project.objects.create().pk, hold, title="Long", queue="gpu", until="/no/such/file")


@pytest.fixture(scope="module")
def home_with_a_job(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("home"))
    machine.run("migrate")
    machine.call("tests.evalsite.commands.test_start:queue_a_long_job")
    return machine.home


def start(machine):
    port = free_port()
    site = machine.start("start", "--no-example", f"--port={port}", stdout=subprocess.PIPE, umask=0)
    with site.stdout:
        return site, port, site.stdout.readline().strip()


def answers(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/health/").json() == {"status": "ok"}
    except requests.ConnectionError:
        return False


def test_a_first_start_is_private_and_mends_itself(tmp_path):
    tmp_path.chmod(0o755)
    with Machine(tmp_path) as machine:
        site, port, link = start(machine)
        assert link.startswith(f"http://127.0.0.1:{port}/sign-in/")
        assert requests.get(link).url.endswith("/projects/")
        assert "has been used or has expired" in requests.get(link).text
        assert [hashed[0] for hashed in machine.column("SELECT password FROM accounts_user")] == [
            "!"
        ]
        assert "DEBUG" not in requests.get(f"http://127.0.0.1:{port}/nowhere/").text
        assert {"secret-key", "evalsite.sqlite3-wal", "files"} <= {
            p.name for p in tmp_path.iterdir()
        }
        assert [path.name for path in tmp_path.iterdir() if path.stat().st_mode & 0o077] == []
        assert "already runs" in machine.refusal("start", f"--port={free_port()}")
        assert machine.run("sign-in").stdout.startswith(f"http://127.0.0.1:{port}/")

        wait_until(lambda: len(machine.column("SELECT queue FROM jobs_worker")) == 2)
        assert "PROBLEM" not in machine.run("doctor").stdout
        family = psutil.Process(site.pid).children(recursive=True)
        sockets = [each for process in family for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}

        parts = psutil.Process(site.pid).children()
        web = next(part for part in parts if "evalsite.wsgi" in part.cmdline())
        web_family = [web, *web.children()]
        web.kill()
        wait_until(lambda: not any(map(alive, web_family)))
        wait_until(lambda: answers(port))

        family = psutil.Process(site.pid).children(recursive=True)
        site.kill()
        wait_until(lambda: not any(map(alive, family)))


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGTERM"])
def test_stopping_the_site_stops_every_process(home_with_a_job, tmp_path, name):
    with Machine(shutil.copytree(home_with_a_job, tmp_path / "home")) as machine:
        site, _, _ = start(machine)
        (job,) = wait_until(lambda: machine.column("SELECT note FROM jobs_job WHERE note != ''"))
        family = psutil.Process(site.pid).children(recursive=True)
        assert int(job) in [process.pid for process in family]
        # Linux weighs a process's priority only against others of its session.
        assert {os.getsid(process.pid) for process in family} == {os.getsid(site.pid)}
        site.send_signal(signal.Signals[name])
        assert site.wait(30) == 0
        wait_until(lambda: not any(map(alive, family)), seconds=2)
        assert machine.column("SELECT state || crashes FROM jobs_job") == ["queued0"]


def test_a_new_data_folder_is_private_and_so_is_data_that_was_copied_in(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALSITE_HOME", str(home := tmp_path / "new"))
    assert stat.S_IMODE(data_folder().stat().st_mode) == 0o700
    copied = [home / "evalsite.sqlite3", home / "secret-key", home / "files"]
    for path in copied:
        path.touch()
        path.chmod(0o755)
    environment.database("", data_folder())
    stored_secret_key(home)
    assert {stat.S_IMODE(path.stat().st_mode) for path in copied} == {0o700}


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "Set EVALSITE_HOME" in Machine(tmp_path / "file/home").refusal("start")


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot use port {port}" in Machine(tmp_path).refusal("start", f"--port={port}")
