"""Tells a corpus's format from its content, and reads it. A new format is added here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bots.corpora.archives import is_paperwork, unpacked
from bots.corpora.choices import FORMATS, Choices
from bots.corpora.dialogues import Dialogues
from bots.corpora.formats import chatterbot, cornell, logs, messages, pair_tables, twitter, ubuntu
from evalsite.errors import UserError
from evalsite.tables import iter_lines, listed, open_table, read_records

PACKINGS = (".gz", ".bz2", ".xz")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DATA = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".yml", ".yaml", *WORKBOOKS)


def read_corpus(paths: Sequence[Path], choices: Choices) -> tuple[str, Dialogues]:
    """The format and content of files, folders or archives; with none, the packaged corpus."""
    if choices.format and choices.format not in FORMATS:
        raise UserError(f'There is no format "{choices.format}". Use {", ".join(FORMATS)}.')
    if not paths:
        return "chatterbot", chatterbot.read_packaged(choices.categories, choices.language)
    if len(paths) == 1:
        paths = cornell.with_its_twin(paths[0])
    with unpacked(paths) as files:
        found = _by_format(files if len(files) == 1 else list(filter(_may_be_data, files)))
        name = _choose_format(found, choices, listed([path.name for path in paths], 3))
        dialogues = _read(name, found[name], choices)
    if not dialogues.pair_count:
        raise UserError(
            f"{listed([file.name for file in found[name]], 3)} is in the format {FORMATS[name]}, "
            "but holds no prompt with a response. Check that it is the whole file."
        )
    if unread := [file.name for key, files in found.items() if key != name for file in files]:
        dialogues = replace(dialogues, notes=(*dialogues.notes, f"Not read: {listed(unread, 5)}."))
    return name, dialogues


def _ending(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in PACKINGS else path).suffix.lower()


def _may_be_data(path: Path) -> bool:
    return _ending(path) in DATA and not is_paperwork(path)


def _by_format(files: Sequence[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in files:
        found[_recognise(file)].append(file)
    return dict(found)


def _recognise(path: Path) -> str:
    if _ending(path) in (".yml", ".yaml"):
        return "chatterbot"
    if _ending(path) not in WORKBOOKS and (name := _recognise_first_line(path)):
        return name
    try:
        table = open_table(path)
    except UserError:
        return "table"  # its reader will say what is wrong, unless a known corpus lies beside it
    if all(map(table.find, twitter.COLUMNS)):
        return "twitter"
    if all(map(table.find, ubuntu.KAGGLE_COLUMNS)):
        return "ubuntu-kaggle"
    if table.find("Context") and table.find(*ubuntu.V2_RESPONSES):
        return "ubuntu-v2"
    return "log" if logs.is_log(table) and not pair_tables.names_its_responses(table) else "table"


def _recognise_first_line(path: Path) -> str | None:
    if cornell.is_cornell(path):
        return "cornell"
    line = next((line for line in islice(iter_lines(path), 100) if line.strip()), "")
    if ubuntu.RAW_LINE.match(line):
        return "ubuntu-raw"
    is_json = line.lstrip().startswith(("{", '[{"')) or _ending(path).startswith(".json")
    if is_json and any(messages.messages_of(r) for _, r in islice(read_records(path), 1)):
        return "messages"
    return None


def _choose_format(found: dict[str, list[Path]], choices: Choices, given: str) -> str:
    if not found:
        raise UserError(f"{given} holds no file of a corpus ({', '.join(DATA)}).")
    if kind := choices.kind_of_table:
        found[kind] = [file for name in list(found) for file in found.pop(name)]
    known = [name for name in found if name != "table"] or ["table"]
    if choices.format and choices.format not in found:
        raise UserError(
            f"{given} is not in the format {FORMATS[choices.format]}. Leave the format open, to "
            f"read it as {FORMATS[known[0]]}."
        )
    if not choices.format and len(known) > 1:
        raise UserError(
            f"{given} mixes the formats {', '.join(known)}. Choose one, or give its files only."
        )
    return choices.format or known[0]


def _read(name: str, files: Sequence[Path], choices: Choices) -> Dialogues:
    if name == "chatterbot":
        return chatterbot.read(files, choices.categories)
    if name == "table":
        return pair_tables.read(files, choices)
    if name == "log":
        return logs.read(files, choices)
    readers = {
        "cornell": cornell.read,
        "ubuntu-kaggle": ubuntu.read_kaggle,
        "ubuntu-v2": ubuntu.read_v2,
        "ubuntu-raw": ubuntu.read_raw,
        "twitter": twitter.read,
        "messages": messages.read,
    }
    return readers[name](files)
