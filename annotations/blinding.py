"""What could tell a rater which bot wrote a response."""

import re
from collections.abc import Iterable

_SPACE_BEFORE = re.compile(r" (?=[.,!?;:%)\]]|n't\b|'(?:s|m|d|re|ve|ll)\b)")
_SPACE_AFTER = re.compile(r"(?<=[(\[]) ")
_SPLIT_APOSTROPHE = re.compile(r"(?<=\w) ' (?=(?:s|t|m|d|re|ve|ll)\b)")
# What people call the things that they compare, when they do not use a model's own name.
_ORDINARY = re.compile(
    r"""\w | \d+ | after | answer | assistant | base(line)? | beam | before | best | big | bot
    | candidate | chat(bot)? | control | current | default | draft | fast | final | first | greedy
    | help | human | large | latest | live | long | medium | model | new | next | old | one
    | original | ours? | output | previous | production | reference | reply | response | retrieval
    | run | sales | second | service | short | slow | small | support | system | test | third
    | three | tuned | two | version""",
    re.IGNORECASE | re.VERBOSE,
)


def even_out(text: str) -> str:
    """One case and one way of spacing, so that "i 'm fine ." reads like "I'm fine."."""
    text = "\n".join(" ".join(line.split()) for line in text.lower().strip().splitlines())
    text = _SPLIT_APOSTROPHE.sub("'", text.replace("’", "'"))
    return _SPACE_AFTER.sub("", _SPACE_BEFORE.sub("", text))


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Finds these names as whole words, however cased, spaced or hyphenated.

    A name also matches without its version: "vicuna-13b" finds "Vicuna". Names such as "A",
    "New" or "Support" are ordinary words that give nothing away, and are passed over.
    """
    spellings = set()
    for name in names:
        words = re.findall(r"[^\W\d_]+|\d+", name)
        versioned = len(words) > 1 and words[1].isdigit()
        for parts in (words, words[:1]) if versioned else (words,):
            if len("".join(parts)) > 2 and not all(map(_ORDINARY.fullmatch, parts)):
                spellings.add(r"[\W_]{0,2}".join(parts))
    choices = "|".join(sorted(spellings)) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)
