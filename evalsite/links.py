"""Addresses that leave the site."""

from django.conf import settings
from django.http import HttpRequest

from evalsite.home import private_file

USUAL_PORT = 8000


def public_link(request: HttpRequest, path: str) -> str:
    """An address to hand to somebody else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def printed_link(path: str, port: int) -> str:
    """An address for a command to print."""
    return (settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + path


def remember_port(port: int) -> None:
    private_file(settings.HOME / "port").write_text(str(port))


def last_port() -> int:
    return int(private_file(settings.HOME / "port").read_text() or USUAL_PORT)
