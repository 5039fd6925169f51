"""Works out each criterion's labels and their order, or asks."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evalsite.errors import UserError
from evalsite.tables import listed, name_key, shown
from stats.exports.manifest import MOST_LABELS
from stats.imports import labels
from stats.imports.labels import OUTCOMES, SUITABILITY, label_key, number_in
from stats.imports.options import Options, Question
from stats.study import Criterion, Measure, Score

_SIDE_WORDS = {"left", "right", "tie", "draw", "both", "neither", "equal", "same"}
_WIDEST_FILLED_SCALE = 10  # between whole numbers this close, unused ones are labels too
# These stand for a list of all the numbers in the file.
RISING, FALLING = "low-to-high", "high-to-low"


@dataclass(frozen=True)
class Usage:
    """How a criterion's cells are written: each text's count and first place in the file."""

    name: str
    counts: Mapping[str, int]
    places: Mapping[str, str]


def given_labels(options: Options, criteria: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The labels that the user listed, by criterion."""
    names = {name_key(name): name for name in criteria}
    shared: dict[str, tuple[str, ...]] = {}
    own = {}
    for text in options.labels:
        # Both a form's question and its labels may hold the sign, as in "(1 = best)".
        cuts = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("=", text)]
        name, rest = next((cut for cut in cuts if name_key(cut[0]) in names), ("", ""))
        is_own = bool(rest)
        order = labels.split_labels(rest if is_own else text)
        is_list = 2 <= len({label_key(label) for label in order}) == len(order) <= MOST_LABELS
        if not is_list and order not in ((RISING,), (FALLING,)):
            raise Question(
                f"{shown(text)} is not a list of 2 to {MOST_LABELS} different labels.",
                "Write them with commas between, worst first: --labels bad,fair,good.",
                "labels",
            )
        if is_own:
            own[names[name_key(name)]] = order
        else:
            shared = dict.fromkeys(criteria, order)
    return shared | own


def pooled(uses: Sequence[Usage]) -> Usage | None:
    """Criteria in the same words, of which each may lack some, are asked about once."""
    keys = [labels.usage(use.counts) for use in uses]
    if len(uses) == 1:
        return uses[0]
    if any(len(own.keys() & keys[0].keys()) < 2 or labels.mostly_numbers(own) for own in keys):
        return None
    counts = sum((Counter(use.counts) for use in uses), Counter[str]())
    places = {text: place for use in reversed(uses) for text, place in use.places.items()}
    return Usage(", ".join(use.name for use in uses), counts, places)


def find_scale(
    use: Usage, given: tuple[str, ...], options: Options, compares_bots: bool, every: Usage | None
) -> tuple[Criterion, dict[str, int | None]]:
    """The criterion, and each cell's position among its labels: None for not applicable.

    `every` pools all the criteria, if one order would serve them all.
    """
    counts = labels.usage(use.counts)
    if given in ((RISING,), (FALLING,)) and labels.mostly_numbers(counts):
        numbers = _numbers(use, counts)
        criterion = _criterion(use.name, numbers if given == (RISING,) else numbers[::-1])
    elif given[1:]:
        criterion = _criterion(use.name, given)
    elif not counts:
        raise Question(
            f"{shown(use.name)} has no label but “not applicable”, so its scale is unknown.",
            "List its labels with --labels, or leave it out with --ignore.",
            "labels",
        )
    elif labels.mostly(counts, SUITABILITY) and {"suitable", "unsuitable"} & set(counts):
        criterion = _criterion(use.name, SUITABILITY)
    elif set(counts) <= set(OUTCOMES):
        criterion = _criterion(use.name, [outcome for outcome in OUTCOMES if outcome in counts])
    elif labels.mostly_numbers(counts):
        criterion = _criterion(use.name, _numbers(use, counts))
        if not options.unordered:
            _refuse_stray(use, counts)
    else:
        criterion = _worded(use, counts, options.unordered, compares_bots, every)
    if options.unordered and (not given or len(options.labels) == 1):
        criterion = Criterion(criterion.name, criterion.labels, ordered=False)
    return criterion, {text: _position(text, criterion, use) for text in use.counts}


def _criterion(name: str, order: Sequence[str]) -> Criterion:
    keys = [label_key(label) for label in order]
    if set(keys) <= set(SUITABILITY):
        acceptable = tuple(label for label in order if label_key(label) != "unsuitable")
        return Criterion(name, tuple(order), acceptable=acceptable)
    values = [value for label in order if (value := number_in(label)) is not None]
    if len(values) == len(order) and values == sorted(set(values)):
        return Criterion(name, tuple(order), values=tuple(values))
    if len(values) == len(order) and values == sorted(set(values), reverse=True):
        # Lower is better, as of ranks or errors. Mirroring the scale keeps its distances.
        return Criterion(
            name, tuple(order), values=tuple(values[0] + values[-1] - v for v in values)
        )
    return Criterion(name, tuple(order))


def _values(counts: Counter[str]) -> list[float]:
    return sorted({value for key in counts if (value := number_in(key)) is not None})


def _numbers(use: Usage, counts: Counter[str]) -> list[str]:
    """The labels of a numeric scale, from low to high."""
    values = _values(counts)
    if len(values) > MOST_LABELS:
        raise _too_many(use, len(values))
    if all(v.is_integer() for v in values) and values[-1] - values[0] <= _WIDEST_FILLED_SCALE:
        values = [float(v) for v in range(int(values[0]), int(values[-1]) + 1)]
    return [f"{value:.12g}" for value in values]


def _refuse_stray(use: Usage, counts: Counter[str]) -> None:
    """A 99 or a 44 among ones to fives is a code for "missing" or a slip, and would ruin a mean."""
    values = _values(counts)
    if not 3 <= len(values) <= _WIDEST_FILLED_SCALE + 2:
        return
    for stray, rest in ((values[-1], values[:-1]), (values[0], values[1:])):
        span, gap = rest[-1] - rest[0], min(abs(stray - value) for value in rest)
        if span <= _WIDEST_FILLED_SCALE and gap > max(span, 4):
            text = next(text for text in use.counts if number_in(text) == stray)
            order = ",".join(f"{value:.12g}" for value in values)
            raise Question(
                f"{use.places[text]}: {shown(text)} is far from the other labels of "
                f"{shown(use.name)}, which run from {rest[0]:g} to {rest[-1]:g}.",
                f'Correct it, write "N/A" if it means no rating, or confirm --labels={order}.',
                "labels",
            )


def _worded(
    use: Usage, counts: Counter[str], unordered: bool, compares_bots: bool, every: Usage | None
) -> Criterion:
    if len(counts) > MOST_LABELS:
        raise _too_many(use, len(counts))
    found = labels.spellings(use.counts)
    choices = all(key in _SIDE_WORDS or re.fullmatch(r"(\w+ )?[a-z]", key) for key in counts)
    # With no bots to rank, the order of two labels changes no figure, and A, B and C have none.
    if unordered or (not compares_bots and (len(found) <= 2 or choices)):
        return Criterion(use.name, tuple(found), ordered=False)
    if every:
        use, counts, found = every, labels.usage(every.counts), labels.spellings(every.counts)
    # Which end of such a scale is the better one matters only to a ranking of bots.
    if not compares_bots and labels.are_likert(counts):
        return Criterion(use.name, tuple(labels.likely_order(found)))
    order = ("" if every else f"{use.name}=") + labels.join_labels(labels.likely_order(found))
    rare = [
        f" {shown(text)} is rare ({use.places[text]}), so check its spelling."
        for text in use.counts
        if 0 < 50 * counts[label_key(text)] < counts.total()
    ]
    raise Question(
        f"In what order do the labels of {shown(use.name)} go? They are {listed(found)}."
        + "".join(rare[:3]),
        f"List them worst first, perhaps --labels {shlex.quote(order[:400])}, "
        "or say --unordered if they have no order."
        + " For votes, add --layout votes, with the tie in the middle."
        * (not compares_bots and len(found) == 3),
        "labels",
        order,
    )


def _too_many(use: Usage, count: int) -> UserError:
    return Question(
        f"{shown(use.name)} has {count:,} different values, and a scale may have {MOST_LABELS}.",
        "Round them, or name the column that holds the labels with --label.",
        "label",
    )


def _position(text: str, criterion: Criterion, use: Usage) -> int | None:
    keys = [label_key(label) for label in criterion.labels]
    if label_key(text) in keys:
        return keys.index(label_key(text))
    if labels.is_not_applicable(text):
        return None
    numbers = [number_in(label) for label in criterion.labels]
    if (number := number_in(text)) is not None and number in numbers:
        return numbers.index(number)
    raise labels.unknown_label(use.places[text], text, criterion.name, criterion.labels)


def with_acceptable(criteria: Sequence[Criterion], text: str | None) -> tuple[Criterion, ...]:
    """Gives P_top1 to each criterion that has all of these labels."""
    keys = {label_key(label) for label in labels.split_labels(text or "")}
    if not keys:
        return tuple(criteria)
    found = [tuple(label for label in c.labels if label_key(label) in keys) for c in criteria]
    if all(len(acceptable) < len(keys) for acceptable in found):
        raise Question(
            f"No criterion has all of the labels {listed(sorted(keys))}.",
            f"Give --acceptable some of {listed(criteria[0].labels)}.",
            "acceptable",
        )
    return tuple(
        replace(criterion, acceptable=acceptable) if len(acceptable) == len(keys) else criterion
        for criterion, acceptable in zip(criteria, found, strict=True)
    )


def find_primary(criteria: Sequence[Criterion], text: str | None) -> Measure | None:
    """From "Fluency" or "Fluency:mean". A score alone will do where there is one criterion."""
    if not text:
        return None
    named = {name_key(criterion.name): criterion for criterion in criteria}
    scores = {name_key(score): score for score in Score} | {"suitable": Score.BEST_LABEL}
    name, _, last = text.rpartition(":")
    score = None if name_key(text) in named else scores.get(name_key(last))
    criterion = named.get(name_key(name if score else text))
    if score and not name and len(criteria) == 1:
        criterion = criteria[0]
    if criterion is None:
        raise Question(
            f"{shown(text)} is not a criterion. They are {listed([c.name for c in criteria])}.",
            f"Give --primary one of them, alone or with a score: :{', :'.join(Score)}.",
            "primary",
        )
    if score is Score.P_TOP1 and not criterion.acceptable:
        raise Question(
            f"P_top1 of {shown(criterion.name)} needs to know which labels are good enough.",
            "List them with --acceptable.",
            "acceptable",
        )
    return Measure(criterion.name, score or (Score.P_TOP1 if criterion.acceptable else Score.MEAN))
