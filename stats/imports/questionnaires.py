"""Downloads of Google Forms: a row per submission, and a column per question."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from evalsite.tables import ROW, Table, listed, name_key
from stats.imports import labels, names
from stats.imports.columns import Columns, Sample
from stats.imports.options import Question
from stats.imports.votes import vote_words

# Its header is in the language of the form's owner, so its cells tell it too.
_TIMESTAMP = r"^\s*\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}.{0,7}\d:\d\d"
_EMAIL = re.compile(r"\S+@\S+\.\w+")
_QUIZ = re.compile(r".*\[(Score|Feedback)\]( \(\d+\))?")
_LETTERED_CHOICE = r"(?s)^\s*((?:\w+ )?[A-H])(?:[:.)]| [-–—])(?:\s.*)?$"


def starts_as_form(head: pl.DataFrame) -> bool:
    first = head.drop(ROW).to_series()
    stamped = 2 * first.str.contains(_TIMESTAMP).sum() > len(first)
    return stamped or name_key(first.name) == "timestamp"


def tidied(table: Table, head: pl.DataFrame) -> Table:
    """Without a quiz's marks, and with choices such as "A: Hello there" cut to their letter."""
    is_quiz = bool(table.find("Total score"))
    kept = tuple(name for name in table.columns if not (is_quiz and _QUIZ.fullmatch(name)))
    lettered = [name for name in kept if _has_lettered_choices(head[name])]
    if len(lettered) < 2 and kept == table.columns:
        return table
    letters = pl.col(lettered).str.replace(_LETTERED_CHOICE, "$1")
    return replace(
        table,
        columns=kept,
        scan=lambda: (frame[[ROW, *kept]].with_columns(letters) for frame in table.scan()),
    )


def _has_lettered_choices(column: pl.Series) -> bool:
    """A letter stands for one text, unlike the speaker's letter that begins a dialogue."""
    letters = column.unique().str.extract(_LETTERED_CHOICE).drop_nulls()
    return 0 < len(letters) == letters.n_unique()


def rated_questions(found: tuple[str, ...], columns: Columns, sample: Sample) -> tuple[str, ...]:
    """Corrects the columns that were `found` by their names and by having few, short values."""
    # "How old are you?" is a prompt, and no question about the rater, if its answers are these.
    sure = {key for key in (*vote_words(), *labels.SUITABILITY) if key != "none"}
    usual = {name for name in sample.free(columns) if labels.mostly(sample.usage(name), sure)}
    graded = {name for name in found if labels.are_graded(sample.usage(name))}
    others = [name for name in found if name not in usual and name not in graded]
    if 2 * len(others) <= len(found):
        # Boxes for remarks are mostly left empty, or get no answer twice.
        answers = sample.cells(others)
        others = [] if 4 * answers[""] > answers.total() or _are_own(others, sample) else others
    elif _are_own(others, sample):
        raise Question(
            f"The questions of {sample.table.name}, such as {listed(others[:2])}, each have "
            "choices of their own, so their answers cannot be compared.",
            'Begin each choice with its letter, as in "A: Hello" and "B: Hi".',
            "label",
        )
    kept = {*usual, *graded, *others}
    return tuple(name for name in sample.columns if name in kept)


def _are_own(questions: list[str], sample: Sample) -> bool:
    """Whether most answers belong to one question alone."""
    uses = Counter(key for name in questions for key in sample.usage(name))
    return len(uses) > max(2 * sum(times > 1 for times in uses.values()), 8)


def with_respondent(columns: Columns, sample: Sample) -> Columns:
    """The question that says who answered. Without one, each row is a rater."""

    def names_people(name: str) -> bool:
        answers = sample.usage(name)
        if labels.mostly(answers, filter(_EMAIL.fullmatch, answers)):
            return True
        # As a prompt, "What is your name?" has votes or grades for answers.
        judged = labels.mostly(answers, vote_words()) or (
            labels.are_graded(answers) and not sample.is_unique(name)
        )
        # Where columns name what was rated, this may be a log, whose other ids are no people.
        words = re.sub(r"(?i)id\b", "", name) if columns.identifies_items else name
        asks = names.asks_who(words) and not names.is_item(name) and not judged
        # People who answer once per conversation repeat their names, which a short question asks.
        return asks and (
            2 * len(answers) > sample.rows.height or (len(name) < 25 and len(answers) > 1)
        )

    found = next(filter(names_people, sample.free(columns)), None)
    return replace(columns, rater=columns.rater or found)
