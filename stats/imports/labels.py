"""Labels as people write them, and the scale that they belong to."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from evalsite.errors import UserError
from evalsite.tables import listed, shown

SUITABILITY = ("unsuitable", "neutral", "suitable")
OUTCOMES = ("losses", "ties", "wins")

_NOT_APPLICABLE = {
    "n/a",
    "na",
    "n.a",
    "#n/a",
    "<na>",
    "not applicable",
    "nan",
    "null",
    ".",
    "-",
    "–",
    "—",
}
_SYNONYMS = {
    "not suitable": "unsuitable",
    "non suitable": "unsuitable",
    "un suitable": "unsuitable",
}
_NUMBER = re.compile(r"[+-]?\d{1,9}(?:[.,]\d{1,18})?(?:e[+-]?0?\d)?")
_NUMBERED = re.compile(
    r"([+-]?\d{1,3})\s*(?:(?:[-:=(.)–—]\s*|\s)[^\W\d].*|/ ?(?:5|7|10|100))"
    r"|[^\d]+\(([+-]?\d{1,3})\)"
)
# Only ever a suggestion: "yes" is the better answer to some questions and the worse to others.
_WORST_FIRST = (
    "worst",
    *("strongly disagree", "terrible", "awful", "very bad", "very poor", "never", "disagree"),
    *("very dissatisfied", "dissatisfied", "not at all", "thumbs down", "unacceptable"),
    *("bad", "poor", "no", "false", "fail", "incorrect", "wrong", "negative", "low", "worse"),
    *("rarely", "somewhat disagree", "slightly disagree", "slightly", "meh"),
    *("neither agree nor disagree", "neutral", "unsure", "maybe", "partly", "fair", "ok"),
    *("okay", "medium", "average", "sometimes", "moderately", "slightly agree"),
    *("somewhat agree", "acceptable", "satisfied", "thumbs up", "very"),
    *("agree", "good", "yes", "true"),
    *("pass", "correct", "positive", "high", "better", "often", "very good", "great", "excellent"),
    *("always", "very satisfied", "extremely", "strongly agree", "best"),
)
_PLACES = {word: place for place, word in enumerate(_WORST_FIRST)}


@lru_cache(maxsize=4096)
def _short_key(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'").casefold()
    text = " ".join(re.sub(r"_|(?<=[^\W\d])-(?=[^\W\d])", " ", text).split())
    text = text.rstrip(".") or text
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')) + 0:.12g}"
    return _SYNONYMS.get(text, text)


def label_key(text: str) -> str:
    """The same for "Not Suitable" and "unsuitable", and for "3" and "3.0"."""
    return _short_key(text) if len(text) < 200 else text.strip().casefold()


def is_not_applicable(text: str) -> bool:
    return label_key(text) in _NOT_APPLICABLE


def number_in(text: str) -> float | None:
    """The number in "4", "4,5", "4/5", "4 - good" or "Good (4)"."""
    key = label_key(text)
    if _NUMBER.fullmatch(key):
        return float(key)
    found = _NUMBERED.fullmatch(key) if len(key) < 60 else None
    return float(found[1] or found[2]) if found else None


def usage(cells: Mapping[str, int]) -> Counter[str]:
    """How often each label is used, by key, without blanks and "not applicable"."""
    counts: Counter[str] = Counter()
    for text, times in cells.items():
        if label_key(text) and not is_not_applicable(text):
            counts[label_key(text)] += times
    return counts


def spellings(cells: Mapping[str, int]) -> list[str]:
    """Each label as it is most often written, in the order of their keys."""
    written = {
        label_key(text): " ".join(text.split()) for text in sorted(cells, key=cells.__getitem__)
    }
    return [written[key] for key in sorted(usage(cells))]


def mostly(counts: Counter[str], keys: Iterable[str]) -> bool:
    return 2 * sum(counts[key] for key in set(keys)) > counts.total()


def mostly_numbers(counts: Counter[str]) -> bool:
    return mostly(counts, (key for key in counts if number_in(key) is not None))


def mostly_opinions(counts: Counter[str]) -> bool:
    return mostly(counts, (*SUITABILITY, *_WORST_FIRST))


def are_graded(counts: Counter[str]) -> bool:
    return mostly_numbers(counts) or mostly_opinions(counts)


def likely_order(labels: Sequence[str]) -> list[str]:
    if all(re.match(r"\d+(st|nd|rd|th)\b", label) for label in labels):
        return sorted(labels, key=lambda label: -int(re.split(r"\D", label)[0]))
    return sorted(labels, key=lambda label: _PLACES.get(label_key(label), _PLACES["neutral"]))


def are_likert(keys: Iterable[str]) -> bool:
    return all(key in _PLACES and ("agree" in key or key == "neutral") for key in keys)


def words_run_against_numbers(keys: Iterable[str]) -> bool:
    """As in "1 (best)", or in "2 - good" beside "4 - poor"."""
    worded = sorted(
        (number, _PLACES[words])
        for key in keys
        if (words := re.sub(r"^[\W\d]+|[\W\d]+$", "", key)) in _PLACES
        and (number := number_in(key)) is not None
    )
    if len(worded) == 1:
        number, place = worded[0]
        return number == 1 and place == _PLACES["best"]
    return bool(worded) and worded[0][1] > worded[-1][1]


def split_labels(text: str) -> tuple[str, ...]:
    """ "bad, fair, good" as a tuple. A label that holds a comma goes in quotes."""
    cells = next(csv.reader([" ".join(text.split())[:100_000]], skipinitialspace=True), [])
    return tuple(cell.strip() for cell in cells if cell.strip())


def join_labels(labels: Iterable[str]) -> str:
    quoted = ('"{}"'.format(t.replace('"', '""')) if {",", '"'} & set(t) else t for t in labels)
    return ",".join(quoted)


def unknown_label(place: str, text: str, criterion: str, labels: Sequence[str]) -> UserError:
    return UserError(
        f"{place}: {shown(text)} is not a label of {shown(criterion)}. "
        f'Use one of {listed(labels)}, or "N/A".'
    )
