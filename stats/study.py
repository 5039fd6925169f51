"""A study: the one tidy form that rounds and imported files both take before any analysis."""

from dataclasses import dataclass, field
from enum import StrEnum

import polars as pl


class Design(StrEnum):
    RATING = "rating"
    SIDE_BY_SIDE = "side_by_side"
    COUNTS = "counts"  # labels counted per bot, with no prompts or raters


class Score(StrEnum):
    P_TOP1 = "p_top1"
    BEST_LABEL = "best_label"
    MEAN = "mean"


class Plan(StrEnum):
    FIXED = "fixed"
    FIND_BEST = "find_best"


class Ending(StrEnum):
    """How collection ended, which decides the analysis that is valid."""

    OPEN = "open"
    AS_PLANNED = "as_planned"
    EARLY = "early"
    EXTENDED = "extended"


MOST_BOTS = 300  # every pair is compared
OVERALL = "overall"  # the criterion of a file that names none
VOTES = ("right", "tie", "left")

# One row per rating. `item` is what was judged: a response, a pair or a conversation. `label`
# indexes the criterion's labels, and is null for "not applicable". A null `rater` is unknown.
RATINGS = pl.Schema(
    {"item": pl.UInt32, "rater": pl.UInt32, "criterion": pl.UInt8, "label": pl.UInt8}
)
# An optional Boolean column of the ratings, for votes: this rater saw `bot` on the right. The
# label is still relative to the item's `bot` and `rival`, so only the side bias reads it.
SWAPPED = "swapped"
# One row per item and bot, so a text that two bots gave has two rows with one `item`. Side by
# side, `bot` was shown on the left and `rival` on the right. Null means unknown.
ITEMS = pl.Schema({"item": pl.UInt32, "prompt": pl.UInt32, "bot": pl.UInt16, "rival": pl.UInt16})
# One row per prompt, numbered in the order drawn at launch. `complete`: every place is filled.
PROMPTS = pl.Schema(
    {
        "prompt": pl.UInt32(),
        "name": pl.String(),
        "tags": pl.List(pl.String),
        "complete": pl.Boolean(),
    }
)
# One row per finished task, where its duration is known.
PACE = pl.Schema({"rater": pl.UInt32, "seconds": pl.Float32})
# One row per prompt and bot, where texts are known. `seen`: the bot met the prompt in training.
TEXTS = pl.Schema(
    {
        "prompt": pl.UInt32,
        "bot": pl.UInt16,
        "prompt_text": pl.String,
        "reference": pl.String,
        "response": pl.String,
        "seen": pl.Boolean,
    }
)
# One row per item and criterion that a model judge was given: either a `label`, or a `value` on
# the judge's own scale. Both are null where its answer was of no use.
JUDGED = pl.Schema(
    {"item": pl.UInt32, "criterion": pl.UInt8, "label": pl.UInt8, "value": pl.Float64}
)


@dataclass(frozen=True)
class Criterion:
    name: str
    labels: tuple[str, ...]  # worst first; VOTES for side-by-side votes
    ordered: bool = True
    acceptable: tuple[str, ...] = ()  # the labels that P_top1 counts; none, and it has no P_top1
    values: tuple[float, ...] | None = None  # what the mean averages; None means 0, 1, 2, ...
    instructions: str = ""


@dataclass(frozen=True)
class Measure:
    criterion: str
    score: Score


@dataclass(frozen=True)
class Study:
    """`bot`, `rival`, `rater` and `criterion` in the tables index the tuples of names."""

    title: str
    design: Design
    criteria: tuple[Criterion, ...]
    bots: tuple[str, ...]
    raters: tuple[str, ...]
    ratings: pl.DataFrame
    items: pl.DataFrame
    prompts: pl.DataFrame = field(default_factory=PROMPTS.to_frame)
    pace: pl.DataFrame = field(default_factory=PACE.to_frame)
    texts: pl.DataFrame = field(default_factory=TEXTS.to_frame)
    primary: Measure | None = None
    plan: Plan = Plan.FIXED
    ending: Ending = Ending.AS_PLANNED
    live_chat: bool = False  # no shared prompts: group by rater in their place
    sides_known: bool = True  # for votes: `bot` and `rival` say who was shown where
    excluded: tuple[tuple[str, str], ...] = ()  # (rater, reason); their ratings are in the table
    simulated: bool = False
    seed: int = 0
    notes: tuple[str, ...] = ()  # facts that the report must state, such as waived places
    budget: int | None = None  # ratings on one criterion, with no bot retired and no place empty
    judge: str = ""  # the name of the model judge, whose labels are in `judged`
    judged: pl.DataFrame = field(default_factory=JUDGED.to_frame)
    judge_decides: bool = False  # chosen at launch: the verdict rests on the powered estimate
