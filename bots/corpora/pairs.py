"""From dialogues to the table of cleaned, split pairs that bots learn from.

The table's columns are `context` (earlier turns, oldest first), `prompt` and `response`; the same
three as they were written, named `raw_context` and so on; `category`; and `split`.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from bots.corpora import cleaning
from bots.corpora.dialogues import Dialogues
from bots.corpora.recipe import TRAIN, Recipe, Splitting
from bots.corpora.reporting import Report, quietly
from bots.corpora.splitting import assign_splits
from bots.corpora.summary import (
    PAIRS,
    Dropped,
    Summary,
    choose_examples,
    count_words,
    first_pairs,
    length_histogram,
)
from evalsite.errors import UserError

MAX_EARLIER_TURNS = 4
CHUNK = 50_000


@dataclass(frozen=True)
class Prepared:
    """`recipe` is the one to keep with a bot: its length limit is worked out."""

    links: pl.DataFrame  # for each pair, its two rows in `turns`
    turns: pl.DataFrame
    recipe: Recipe
    summary: Summary

    @property
    def pairs(self) -> pl.DataFrame:
        return _assemble(self.links, self.turns)

    def scan(self, split: str) -> pl.LazyFrame:
        """One split, put together a part at a time: with earlier turns it is many times larger."""
        schema = _assemble(self.links.clear(), self.turns).schema
        parts = [
            pl.defer(partial(_assemble, part, self.turns), schema=schema)
            for part in self.links.filter(split=split).iter_slices(CHUNK)
        ]
        return pl.concat(parts, parallel=False)


def prepare(
    dialogues: Dialogues,
    recipe: Recipe,
    splitting: Splitting,
    report: Report = quietly,
) -> Prepared:
    turns = dialogues.turns
    links = (
        turns.with_row_index("response")
        .filter("answers")
        .select("response", "category", prompt="parent")
    )
    cleaned, emptied_at, titles = _clean_turns(turns["text"], recipe, report)
    lost_at = _of_pairs(emptied_at, links).min_horizontal()
    dropped = [Dropped(title, int((lost_at == at).sum())) for at, title in enumerate(titles)]
    links = links.filter(lost_at == len(titles))
    _require_pairs(links, "Cleaning leaves no pair with text on both sides. Turn some steps off.")

    lengths = _of_pairs(cleaning.word_counts(cleaned), links)
    recipe = _fix_limit(recipe, lengths)
    too_long = lengths.max_horizontal() > (recipe.max_words or math.inf)
    if recipe.max_words and not recipe.truncate:
        dropped.append(Dropped(f"Longer than {recipe.max_words:,} words", int(too_long.sum())))
        links = links.filter(~too_long)
        _require_pairs(links, "Every pair is over the length limit. Raise it, or truncate.")
    cleaned = cleaning.first_words(cleaned, recipe.max_words)

    keys = cleaning.prompt_keys(cleaned.gather(links["prompt"]))
    links = links.with_columns(assign_splits(keys, splitting))
    train = _of_pairs(cleaned, links.filter(split=TRAIN))
    summary = Summary(
        found=dialogues.pair_count,
        dropped=tuple(dropped),
        truncated=int(too_long.sum()) if recipe.truncate else 0,
        splits=dict(links["split"].value_counts().iter_rows()),
        histogram=length_histogram(lengths["prompt"], lengths["response"]),
        words=count_words(pl.concat([train["prompt"], train["response"]]), recipe.min_word_count),
        examples=choose_examples(turns["text"], cleaned),
        pairs=first_pairs(_of_pairs(turns["text"], links.filter(split=TRAIN).head(PAIRS))),
        notes=dialogues.notes,
    )
    return Prepared(links, turns.with_columns(cleaned=cleaned), recipe, summary)


def were_seen(prompts: pl.Series, trained_on: pl.Series, recipe: Recipe) -> pl.Series:
    """Which raw prompts are among the cleaned prompts that a bot was trained on."""
    keys = cleaning.prompt_keys(recipe.clean_all(prompts))
    return keys.is_in(cleaning.prompt_keys(trained_on).implode()) & (keys != "")


def _clean_turns(
    texts: pl.Series, recipe: Recipe, report: Report
) -> tuple[pl.Series, pl.Series, list[str]]:
    """The cleaned texts, how many stages each survived, and the stages' titles."""
    cleaned, survived = [], []
    for start in range(0, max(len(texts), 1), CHUNK):
        alive = []
        for title, chunk in cleaning.stages(texts.slice(start, CHUNK), recipe):
            alive.append(chunk.str.contains(r"\S").rename(title or "Blank on one side"))
        cleaned.append(cleaning.tidy(chunk))
        survived.append(pl.DataFrame(alive).sum_horizontal())
        report(start + len(chunk), len(texts), "Cleaning")
    return pl.concat(cleaned), pl.concat(survived), [stage.name for stage in alive]


def _of_pairs(values: pl.Series, links: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({side: values.gather(links[side]) for side in ("prompt", "response")})


def _require_pairs(links: pl.DataFrame, message: str) -> None:
    if links.is_empty():
        raise UserError(message)


def _fix_limit(recipe: Recipe, lengths: pl.DataFrame) -> Recipe:
    if recipe.percentile is None:
        return recipe
    limit = pl.concat(lengths.get_columns()).quantile(recipe.percentile / 100, "higher")
    return replace(recipe, max_words=int(limit or 1))


def _assemble(links: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    earlier: list[pl.Series] = []
    rows = links["prompt"]
    for _ in range(MAX_EARLIER_TURNS):
        rows = turns["parent"].gather(rows)
        earlier.insert(0, rows)
    columns = {}
    for prefix, texts in (("", turns["cleaned"]), ("raw_", turns["text"])):
        context = pl.concat_list([pl.lit(texts.gather(rows)) for rows in earlier])
        columns[f"{prefix}context"] = pl.select(context.list.drop_nulls()).to_series()
        columns[f"{prefix}prompt"] = texts.gather(links["prompt"])
        columns[f"{prefix}response"] = texts.gather(links["response"])
    return pl.DataFrame(columns).with_columns(links["category"], links["split"])
