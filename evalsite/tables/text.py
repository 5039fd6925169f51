"""From a user's file, packed or not, to text."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from evalsite.errors import UserError
from evalsite.tables import limits
from evalsite.tables.decoding import decoded

# A path, a file's content, or a seekable binary file, which is left open.
Source = Path | bytes | IO[bytes]

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_MAC_FOLDER = "__MACOSX/"
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Text that every database and file can hold: no NUL, and U+FFFD for a lone surrogate."""
    return _SURROGATE.sub("\ufffd", text).replace("\0", "")


def shown(text: str, width: int = 60) -> str:
    """A user's text as a message quotes it: on one line, short, and safe in a terminal."""
    visible = "".join(c if c.isprintable() else " " for c in text[:width])
    return f'"{visible}{"…" * (len(text) > width)}"'


def source_name(source: Source, name: str | None) -> str:
    path = source if isinstance(source, Path) else getattr(source, "name", None)
    return clean_text(name or (Path(path).name if isinstance(path, str | Path) else "The file"))


@contextmanager
def open_bytes(source: Source, name: str) -> Iterator[IO[bytes]]:
    """The file from its start, unpacked if it is gzip, bzip2, xz or a zip of one file."""
    try:
        with ExitStack() as stack:
            if isinstance(source, Path):
                source = stack.enter_context(source.open("rb"))
            file = io.BytesIO(source) if isinstance(source, bytes) else source
            if file.seek(0, io.SEEK_END) > limits.FILE_BYTES:
                raise too_large(name, limits.FILE_BYTES)
            file.seek(0)
            start = file.read(8)
            file.seek(0)
            for magic, unpack in _UNPACKERS.items():
                if re.match(magic, start):
                    file = stack.enter_context(unpack(file))
            if start.startswith(b"PK\x03\x04") and (member := _only_member(file, name)):
                file = stack.enter_context(member)
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"{name} cannot be read ({reason}). Check the file.") from error


def _only_member(file: IO[bytes], name: str) -> IO[bytes] | None:
    """Google Forms zips its CSV file. Workbooks and bundles are zips too, of several files."""
    try:
        archive = zipfile.ZipFile(file)
        members = [m for m in archive.infolist() if not m.is_dir()]
        members = [m for m in members if not m.filename.startswith(_MAC_FOLDER)]
        if len(members) == 1 and members[0].file_size > limits.FILE_BYTES:
            raise too_large(name, limits.FILE_BYTES)
        file.seek(0)
        return archive.open(members[0]) if len(members) == 1 else None
    except (zipfile.BadZipFile, RuntimeError, ValueError) as error:
        raise UserError(
            f"{name} cannot be opened as a workbook or a zip: it is damaged, or has a password. "
            "Download or save it again."
        ) from error


def too_large(name: str, limit: int) -> UserError:
    return UserError(f"{name} holds more than {limit // limits.MB:,} MB. Split it into parts.")


def _blocks(source: Source, name: str) -> Generator[bytes, None, None]:
    with open_bytes(source, name) as file:
        size = 0
        while block := file.read(limits.MB):
            size += len(block)
            if size > limits.FILE_BYTES:
                raise too_large(name, limits.FILE_BYTES)
            yield block


def text_blocks(
    source: Source, name: str, longest_line: int = limits.LINE_CHARACTERS
) -> Generator[str, None, None]:
    """The file's text in pieces that end at line ends."""
    parts: list[str] = []
    for text in decoded(_blocks(source, name), name):
        text = text.replace("\0", "")
        # A CR at the very end may be half of a CRLF.
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        if end:
            yield "".join([*parts, text[:end]])
            parts = []
        parts.append(text[end:])
        if sum(map(len, parts)) > longest_line:
            raise too_large(f"One line of {name}", longest_line)
    if rest := "".join(parts):
        yield rest


def text_start(source: Source, name: str) -> str:
    """The first megabyte or two, which may end inside a line."""
    with closing(_blocks(source, name)) as blocks:
        return "".join(islice(decoded(blocks, name), 2)).replace("\0", "")


def split_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their ends. Only LF, CRLF and CR end a line, unlike in `str.splitlines`."""
    return chain.from_iterable(io.StringIO(block, newline="") for block in blocks)


def iter_lines(source: Source, name: str | None = None) -> Iterator[str]:
    """Every line of a text file, blank ones included, without its line end."""
    name = source_name(source, name)
    for number, line in enumerate(split_lines(text_blocks(source, name)), 1):
        if number > limits.ROWS:
            raise UserError(f"{name} has more than {limits.ROWS:,} lines. Split it into parts.")
        yield line.rstrip("\r\n").removeprefix("\ufeff")


def read_lines(source: Source, name: str | None = None) -> list[str]:
    """A file with one entry per line. Blank lines keep their places, except at the end."""
    lines = list(iter_lines(source, name))
    while lines and not lines[-1].strip():
        lines.pop()
    return lines
