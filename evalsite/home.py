"""The data folder, and the secret key that is kept in it.

A folder that existed already may hold other things too, so it keeps its permissions. Whatever
evalsite puts into it is its owner's alone, whatever the umask.
"""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evalsite.errors import UserError

SUBFOLDERS = ("files", "broker", "backups")


@contextmanager
def _keeping_data_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot keep private data in {folder} ({error.strerror}). "
            "Set EVALSITE_HOME to a folder of your own."
        ) from None


def _shut_others_out(path: Path) -> None:
    if (mode := path.stat().st_mode) & 0o077:
        path.chmod(mode & 0o700)


def data_folder() -> Path:
    folder = Path(os.environ.get("EVALSITE_HOME") or "~/.evalsite").expanduser().resolve()
    with _keeping_data_in(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in SUBFOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
            _shut_others_out(folder / name)
    return folder


def private_file(path: Path) -> Path:
    """Make the file if it is missing. Others can neither read nor lock it."""
    with _keeping_data_in(path.parent):
        if not path.exists():
            path.touch(mode=0o600)
        _shut_others_out(path)
    return path


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return private_file(path).read_text()
