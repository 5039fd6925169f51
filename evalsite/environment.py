"""Turns the addresses in the environment into settings. No message repeats them."""

from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

import environ

from evalsite.errors import UserError
from evalsite.home import private_file

SQLITE_OPTIONS = {
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
}


def _web_address(url: str, advice: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError(advice)
    return parts


def public_url(url: str) -> str:
    """The address as browsers spell it in an Origin header, which is what CSRF compares."""
    if not url:
        return ""
    advice = "EVALSITE_URL must look like https://evals.example.org, with no path after the host."
    parts = _web_address(url.strip().lower(), advice)
    if parts.path.strip("/") or parts.query or parts.username:
        raise UserError(advice)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def database(url: str, home: Path) -> dict[str, Any]:
    if not url:
        # SQLite gives its journal the permissions of the database. Writers line up at the other.
        found = {"ENGINE": "sqlite", "NAME": private_file(home / "evalsite.sqlite3")}
        private_file(home / "evalsite.sqlite3-turn")
    elif url.startswith(("postgres://", "postgresql://", "sqlite://")):
        found = environ.Env.db_url_config(url)
    else:
        raise UserError("DATABASE_URL must look like postgres://USER:PASSWORD@HOST/DATABASE.")
    options: dict[str, Any] = {"connect_timeout": 5}
    if "sqlite" in str(found["ENGINE"]):
        found["ENGINE"], options = "evalsite.sqlite", SQLITE_OPTIONS
    settings: dict[str, Any] = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, **found}
    return settings | {"OPTIONS": options | settings.get("OPTIONS", {})}


def storage(url: str) -> dict[str, Any]:
    if not url:
        return {"BACKEND": "evalsite.storage.LocalStorage"}
    advice = "EVALSITE_STORAGE_URL must look like https://KEY:SECRET@HOST/BUCKET."
    parts = _web_address(url, advice)
    bucket, _, folder = parts.path.strip("/").partition("/")
    if not bucket:
        raise UserError(advice)
    options = {
        "endpoint_url": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
        "access_key": unquote(parts.username or "") or None,
        "secret_key": unquote(parts.password or "") or None,
        "region_name": parse_qs(parts.query).get("region", [None])[0],
        "bucket_name": bucket,
        "location": folder,
        # As on disk: a name that is taken gets a suffix, and a download does not sit in memory.
        "file_overwrite": False,
        "max_memory_size": 16 << 20,
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
