"""Brings the files of an upload together, matching every response to its prompt."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

from bots.corpora.archives import is_paperwork, unpacked
from bots.sheets import columns
from bots.sheets.parts import is_lines, read_lines_part, read_table_part
from bots.sheets.sheet import MAX_BOTS, MAX_PROMPTS, MAX_RESPONSES, Layout, NewPrompt, Part, Sheet
from evalsite.errors import UserError
from evalsite.tables import listed, shown

Identity = tuple[Hashable, int]
Answers = dict[str, dict[int, str]]


def read_upload(
    paths: Sequence[Path], layout: Layout, known: Sequence[NewPrompt] | None = None
) -> Sheet:
    """With `known` prompts, the files only add responses to them."""
    parts = _read_parts(paths, layout, prompts_known=known is not None)
    prompts = list(known) if known is not None else _gather_prompts(parts)
    answers: Answers = {}
    for part in parts:
        _add_answers(answers, part, prompts)
    if known is None:
        prompts = _with_references(prompts, answers, parts)
    elif not answers:
        raise UserError(
            f"{listed([part.file for part in parts], 3)} holds no responses. Add a column of them "
            "for each bot."
        )
    kept = _answered_prompts(prompts, answers, layout.shared_prompts_only and known is None)
    if known is None and len(answers) > 1:
        # Rows that nobody has filled in yet would only waste raters' time.
        kept = [n for n in kept if any(texts[n] for texts in answers.values())] or kept
    responses = {bot: [texts[index] for index in kept] for bot, texts in answers.items()}
    several = len(parts) > 1
    notes = [f"{part.file}: {note}" if several else note for part in parts for note in part.notes]
    if left_out := sum(bool(prompt.text) for prompt in prompts) - len(kept):
        notes.append(f"Left out {left_out:,} prompts that not every bot answered.")
    for bot, texts in responses.items():
        if blank := texts.count(""):
            notes.append(f"{bot} has a blank response to {blank:,} of {len(kept):,} prompts.")
    return Sheet([prompts[index] for index in kept], responses, tuple(notes))


def _read_parts(paths: Sequence[Path], layout: Layout, prompts_known: bool) -> list[Part]:
    with unpacked(paths) as found:
        files = [file for file in found if file in paths or not is_paperwork(file)]
        if not 0 < len(files) <= MAX_BOTS + 1:
            raise UserError(f"Choose from 1 to {MAX_BOTS + 1} files; there are {len(files):,}.")
        lone = len(files) == 1 and not prompts_known
        return [_read_part(file, layout, lone) for file in files]


def _read_part(file: Path, layout: Layout, lone: bool) -> Part:
    if is_lines(file):
        named_prompts = columns.names_prompts(columns.stem(file.name))
        return read_lines_part(file, as_prompts=lone or named_prompts)
    return read_table_part(file, layout)


def _gather_prompts(parts: Sequence[Part]) -> list[NewPrompt]:
    """Those of the file that holds only prompts, or else all that the bots answered."""
    alone = [part for part in parts if part.names == "text" and not part.responses]
    sources = alone or [part for part in parts if part.names == "text"]
    if len(alone) > 1:
        raise UserError(
            f"{listed([part.file for part in alone], 4)} each hold only prompts. Upload one at a "
            'time, and name a file of responses like "responses_mybot.txt".'
        )
    if not sources:
        raise UserError(
            f"None of {listed([part.file for part in parts], 4)} holds the prompts. Add a file "
            'named like "prompts.txt" or a column "prompt", or choose an existing prompt set.'
        )
    if alone:
        return list(alone[0].prompts)
    prompts: dict[Identity, NewPrompt] = {}
    for part in sources:
        # In a wide table every bot has every row, so one bot's rows stand for all.
        for rows in dict.fromkeys(map(tuple, part.responses.values())):
            answered = [part.prompts[row] for row in rows]
            for identity, prompt in zip(_identities(answered, "talk"), answered, strict=True):
                prompts.setdefault(identity, prompt)
    return list(prompts.values())


def _identities(prompts: Iterable[NewPrompt], by: str) -> list[Identity]:
    """A prompt that comes twice is two prompts, matched in order."""
    times: Counter[Hashable] = Counter()
    identities: list[Identity] = []
    for prompt in prompts:
        text = prompt.key if by == "key" else normalize("NFC", " ".join(prompt.text.split()))
        name = (text, prompt.earlier_turns) if by == "talk" else text
        identities.append((name, times.get(name, 0)))
        times[name] = identities[-1][1] + 1
    return identities


def _add_answers(answers: Answers, part: Part, prompts: Sequence[NewPrompt]) -> None:
    if not part.responses:
        return
    has_turns = any(prompt.earlier_turns for prompt in part.prompts)
    by = "talk" if part.names == "text" and has_turns else part.names
    places = {} if by == "position" else {i: n for n, i in enumerate(_identities(prompts, by))}
    matched: dict[tuple[int, ...], list[int]] = {}
    for bot, texts in part.responses.items():
        if by == "position":
            found = _by_position(part.file, list(texts.values()), prompts)
        else:
            if (rows := tuple(texts)) not in matched:
                matched[rows] = _places(part, rows, by, places, bot)
            found = dict(zip(matched[rows], texts.values(), strict=True))
        if answers.setdefault(bot, {}).keys() & found.keys():
            raise UserError(
                f"{part.file} and another file both hold responses of {shown(bot)}. "
                "Rename a file or column, or leave one out."
            )
        answers[bot] |= found
        if len(answers) > MAX_BOTS:
            raise UserError(f"{part.file} names more than {MAX_BOTS} bots. Check its columns.")


def _places(
    part: Part, rows: Sequence[int], by: str, places: dict[Identity, int], bot: str
) -> list[int]:
    answered = [part.prompts[row] for row in rows]
    identities = _identities(answered, by)
    for identity, prompt in zip(identities, answered, strict=True):
        if identity not in places:
            what = shown(prompt.text) if prompt.text else f"the prompt with id {shown(prompt.key)}"
            fault = "more often than it is asked" if identity[1] else "but no such prompt is given"
            raise UserError(
                f"In {part.file}, {shown(bot)} answers {what}, {fault}. Remove that row, or "
                "upload the responses with their own prompts."
            )
    return [places[identity] for identity in identities]


def _by_position(file: str, texts: list[str], prompts: Sequence[NewPrompt]) -> dict[int, str]:
    """Blank lines count, since a bot may say nothing; those at the end of either file do not."""
    asked = max((number for number, prompt in enumerate(prompts, 1) if prompt.text), default=0)
    if len(texts) < asked or any(texts[asked:]):
        given = max((number for number, text in enumerate(texts, 1) if text), default=0)
        raise UserError(
            f"{file} has {given:,} responses, but there are {asked:,} prompts. "
            "It needs one line for each prompt, in the same order."
        )
    for number, (prompt, text) in enumerate(zip(prompts, texts, strict=False), 1):
        if text and not prompt.text:
            raise UserError(
                f"Line {number:,} of {file} answers a blank line of the prompts. "
                "Check that the files line up."
            )
    return dict(enumerate(texts[:asked]))


def _with_references(
    prompts: list[NewPrompt], answers: Answers, parts: Sequence[Part]
) -> list[NewPrompt]:
    """A file named like "references.txt" holds the reference answers, not a bot's."""
    for part in parts:
        if part.names == "position" and columns.names_references(columns.stem(part.file)):
            for bot in part.responses:
                texts = answers.pop(bot)
                prompts = [p._replace(reference=texts.get(n, "")) for n, p in enumerate(prompts)]
    return prompts


def _answered_prompts(prompts: list[NewPrompt], answers: Answers, shared_only: bool) -> list[int]:
    kept = [index for index, prompt in enumerate(prompts) if prompt.text]
    if not kept:
        raise UserError("There are no prompts in this upload. Choose a file with at least one.")
    if len(kept) > MAX_PROMPTS or len(kept) * len(answers) > MAX_RESPONSES:
        raise UserError(
            f"An upload may hold {MAX_PROMPTS:,} prompts and {MAX_RESPONSES:,} responses. Split it."
        )
    for bot, texts in answers.items():
        missing = [index for index in kept if index not in texts]
        if len(missing) == len(kept):
            raise UserError(
                f"{shown(bot)} shares no prompt with the other bots. Bots are compared on the same "
                "prompts, so check that the prompts are written alike."
            )
        if missing and not shared_only:
            raise UserError(
                f"{shown(bot)} has no response to {len(missing):,} of {len(kept):,} prompts, such "
                f"as {shown(prompts[missing[0]].text)}. Add them or, for a new prompt set, choose "
                "to keep only the prompts that every bot answered."
            )
        kept = [index for index in kept if index in texts]
    return kept
