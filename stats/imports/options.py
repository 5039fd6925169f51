"""What a user can say about a file of ratings, and how we ask for what the file leaves open."""

from dataclasses import dataclass
from enum import StrEnum

from evalsite.errors import UserError


class Layout(StrEnum):
    """What each of the columns that hold labels stands for."""

    CRITERIA = "criteria"  # also a single column of labels or votes
    RATERS = "raters"
    ITEMS = "items"  # a rater-by-item matrix, or a form's answers
    BOTS = "bots"
    COUNTS = "counts"  # a label, with how often it was given in its cells
    VOTES = "votes"  # a choice between two bots, whatever else the column stands for


class Repeats(StrEnum):
    FIRST = "first"
    LAST = "last"
    KEEP = "keep"


@dataclass(frozen=True)
class Options:
    """One field per flag of `evalsite analyze`. What is left empty is recognised, or asked for."""

    prompt: str | None = None
    bot: tuple[str, ...] = ()  # two for votes: left, then right
    item: tuple[str, ...] = ()
    rater: tuple[str, ...] = ()  # several for a column per rater
    criterion: str | None = None
    label: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    layout: Layout | None = None
    labels: tuple[str, ...] = ()  # each "bad,fair,good", or "Fluency=bad,fair,good"
    unordered: bool = False
    acceptable: str | None = None
    primary: str | None = None  # "Fluency", or "Fluency:mean"
    repeats: Repeats | None = None
    sheet: str | None = None


class Question(UserError):
    """The file leaves something open. The message names flags; a page shows `problem` alone."""

    def __init__(self, problem: str, advice: str, option: str, suggestion: str = "") -> None:
        super().__init__(f"{problem} {advice}")
        self.problem = problem
        self.option = option  # the field of Options that would settle it
        self.suggestion = suggestion
