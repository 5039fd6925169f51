"""What an upload comes to: prompts in order, and each bot's response to every one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_PROMPTS = 1_000_000
MAX_RESPONSES = 5_000_000
MAX_BOTS = 200
MAX_CHARACTERS = 100_000


class NewPrompt(NamedTuple):
    text: str
    earlier_turns: tuple[str, ...] = ()
    reference: str = ""
    tags: tuple[str, ...] = ()
    key: str = ""


@dataclass(frozen=True)
class Sheet:
    prompts: Sequence[NewPrompt]
    responses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """What a user may say about an upload, where the names in it are not enough."""

    prompt_column: str = ""
    response_columns: Sequence[str] = ()
    bot_column: str = ""
    shared_prompts_only: bool = False


@dataclass(frozen=True)
class Part:
    """One file: a row per entry of `prompts`, and each bot's responses by row.

    `names` says what its rows know of their prompts: the "text", only the "key", or nothing but
    their "position".
    """

    file: str
    names: str
    prompts: Sequence[NewPrompt]
    responses: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
