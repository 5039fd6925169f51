"""Cornell Movie-Dialogs: a file of lines, and a file of conversations that lists their ids."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import chardet
import polars as pl

from bots.corpora.dialogues import Dialogues, from_rows
from evalsite.errors import UserError
from evalsite.tables import iter_lines, limits
from evalsite.tables.text import open_bytes, too_large

SEPARATOR = "+++$+++"
LINE = re.compile(r"L\d+ \+\+\+\$\+\+\+ ")
CONVERSATION = re.compile(r"u\d+ \+\+\+\$\+\+\+ u\d+ ")
FILES = ("movie_lines.txt", "movie_conversations.txt")
# It was published in Windows-1252, and many copies are in Unicode.
ENCODINGS = ("utf-8", "utf-16", "cp1252")
MOST_BYTES = 256 * limits.MB


def is_cornell(path: Path) -> bool:
    with open_bytes(path, path.name) as file:
        start = re.sub(rb"[^ -~]", b"", file.read(400)).decode().lstrip()
    return bool(LINE.match(start) or CONVERSATION.match(start))


def read(paths: Sequence[Path]) -> Dialogues:
    texts: dict[str, str] = {}
    conversations: list[list[str]] = []
    for path in paths:
        for number, line in _filled_lines(path):
            fields = [field.strip() for field in line.split(SEPARATOR, 4)]
            if LINE.match(line) and len(fields) == 5:
                texts[fields[0]] = fields[4]
            elif CONVERSATION.match(line) and len(fields) == 4 and fields[3].endswith("]"):
                conversations.append(re.findall(r"L\d+", fields[3]))
            else:
                raise UserError(
                    f"Line {number:,} of {path.name} is not a whole Cornell line or conversation. "
                    "The file may be cut short: download it again."
                )
    if not (texts and conversations):
        raise UserError(f"The Cornell corpus needs both {' and '.join(FILES)}. Give them together.")
    whole = [ids for ids in conversations if all(line in texts for line in ids)]
    note = f"Left out {len(conversations) - len(whole):,} conversations with a missing line."
    rows = pl.DataFrame(
        [(number, texts[line]) for number, ids in enumerate(whole) for line in ids],
        {"dialogue": pl.UInt32, "text": pl.String},
        orient="row",
    )
    return from_rows(rows, [note] if len(whole) < len(conversations) else [])


def with_its_twin(path: Path) -> list[Path]:
    """Either of the two files stands for both, where they lie side by side."""
    both = [path.with_name(name) for name in FILES] if path.name in FILES else []
    return both if both and all(file.is_file() for file in both) else [path]


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_bytes(path, path.name) as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise too_large(path.name, MOST_BYTES)
    found = chardet.detect(content, max_bytes=len(content), include_encodings=ENCODINGS)
    lines = iter_lines(content.decode(found["encoding"] or "utf-8", "replace").encode(), path.name)
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())
