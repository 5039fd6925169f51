"""`evalsite start`: the web server and its workers, under one Ctrl-C."""

import fcntl
import os
import socket
from pkgutil import resolve_name
from typing import IO

import click
from django.conf import settings
from django.db import connection, transaction

from evalsite.accounts.models import User
from evalsite.accounts.sign_in import first_administrator, sign_in_path
from evalsite.commands.migrate import upgrade
from evalsite.commands.supervisor import Supervisor
from evalsite.errors import UserError
from evalsite.home import private_file
from evalsite.links import USUAL_PORT, printed_link, remember_port

LOOPBACK = "127.0.0.1"


@click.command()
@click.option("--port", default=USUAL_PORT, show_default=True, type=click.IntRange(1, 65535))
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on.")
@click.option("--no-example", is_flag=True, help="Skip the example project on the first start.")
def start(port: int, host: str, no_example: bool) -> None:
    """Run the whole site on this machine, and print a link to sign in with."""
    if host != LOOPBACK and not settings.PUBLIC_URL:
        raise UserError("With --host, set EVALSITE_URL to the address that others will open.")
    with private_file(settings.HOME / "start.lock").open("w") as lock:
        _take(lock)
        remember_port(_bind(host, port))
        upgrade()
        link = printed_link(sign_in_path(_prepare(with_example=not no_example)), port)
        connection.close()
        _supervise(host, port, link)


def _take(lock: IO[str]) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError(
            f"evalsite already runs on {settings.HOME}. For a new link, run `evalsite sign-in`."
        ) from None


def _bind(host: str, port: int) -> int:
    """Check that the port is free, and return it. Port 0 finds a free one."""
    try:
        with socket.create_server((host, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UserError(f"Cannot use port {port}: {reason}. Choose another with --port.") from None


@transaction.atomic
def _prepare(with_example: bool) -> User:
    """One commit, so that a first start which is cut short is still the first."""
    first_start = not User.objects.exists()
    administrator = first_administrator()
    if first_start and with_example:
        click.echo("Loading the example project.", err=True)
        resolve_name("fixtures.example:load_example")(administrator)
    return administrator


def _listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def _supervise(host: str, port: int, link: str) -> None:
    chat_port = _bind(LOOPBACK, 0)
    with Supervisor(os.environ | {"EVALSITE_CHAT_URL": f"http://{LOOPBACK}:{chat_port}"}) as site:
        # Alone at first, so that the first page does not wait for a core.
        site.add("web", f"--host={host}", f"--port={port}")
        while not _listening(host, port):
            if not site.tend(0.05):
                return
        site.add("worker", "--queue=default")
        site.add("worker", "--queue=gpu")
        site.add("chat", f"--port={chat_port}")
        click.echo(
            "evalsite is running; Ctrl-C stops it. Sign in with this one-time link:", err=True
        )
        click.echo(link)
        while site.tend(0.2):
            pass
