"""Side-by-side votes: which side each cell means."""

import polars as pl

from evalsite.tables import ROW, Table, listed, shown
from stats.imports.labels import is_not_applicable, label_key
from stats.imports.names import SIDES
from stats.imports.options import Question
from stats.study import VOTES

_TIES = (
    *("tie", "tied", "draw", "equal", "same", "both", "neither", "none", "no preference", "="),
    *("tie (bothbad)", "both bad", "both good", "about the same", "both are bad"),
    *("both are good", "equally good", "equally bad", "no difference", "ties", "winner tie"),
    *("both equally", "both are equally good", "both are equally bad", "both equally good"),
    *("both equally bad", "both the same", "both are the same", "both are equal", "the same"),
    *("they are the same", "they are equal", "they are about the same", "it's a tie", "a tie"),
    *("neither is better", "neither is good", "neither one", "about equal", "can't tell"),
    *("cannot tell", "can't decide", "cannot decide"),
)
_THINGS = ("", "model ", "system ", "bot ", "response ", "answer ", "option ", "reply ", "chatbot ")
_WINS = ("{}", "{} is better", "{} was better", "{} better", "{} wins", "wins {}", "winner {}")


def is_tie(text: str) -> bool:
    return label_key(text) in _TIES


def vote_words(sides: tuple[str, ...] = SIDES[0]) -> dict[str, str]:
    """Each usual way to write a vote, by key. 1 and 2 count only where the sides are so named."""
    words = dict.fromkeys(_TIES, "tie")
    for vote, column, ends in zip(
        ("left", "right"), sides, (("a", "first", "x", "1"), ("b", "second", "y", "2")), strict=True
    ):
        for end in (vote, *ends[: 4 if column.endswith(ends[3]) else 3]):
            words |= {wins.format(thing + end): vote for thing in _THINGS for wins in _WINS}
        words[label_key(column)] = vote
    return words


def read_votes(
    table: Table, cells: pl.DataFrame, sides: tuple[str, ...], given: tuple[str, ...]
) -> pl.Series:
    """Positions in VOTES for `cells`, which has the texts `cell`, `left` and `right`."""
    words = vote_words(sides) | _given_words(given, vote_words(sides))
    key = ["cell", "left", "right"]
    used = cells.select(ROW, *key).unique(key, keep="first", maintain_order=True)
    votes = []
    for row, cell, left, right in used.iter_rows():
        # Bots may themselves be called A and B, and then "A" is the bot, on whichever side.
        by_name = {label_key(right): "right", label_key(left): "left"} if not given else {}
        vote = by_name.get(label_key(cell)) or words.get(label_key(cell))
        if vote is None and not is_not_applicable(cell):
            found = listed(used["cell"].unique(maintain_order=True).to_list(), 8)
            raise Question(
                f"{table.place(row)}: {shown(cell)} is not a vote for {shown(left)}, for "
                f"{shown(right)} or a tie. The votes are written {found}.",
                'Write "left", "right", "tie" or the winner\'s name, or give your own words in '
                "this order: --labels LEFT,TIE,RIGHT. If these are no votes, say --unordered.",
                "labels",
            )
        votes.append(vote and VOTES.index(vote))
    used = used.drop(ROW).with_columns(label=pl.Series(votes, dtype=pl.UInt8))
    return cells.select(key).join(used, on=key, how="left", maintain_order="left")["label"]


def _given_words(given: tuple[str, ...], usual: dict[str, str]) -> dict[str, str]:
    keys = [label_key(word) for word in given]
    if set(keys) <= set(usual):
        return {}
    if len(keys) > 3:
        raise Question(
            f"A vote has three outcomes, not {len(keys)}.",
            "Give --labels LEFT,TIE,RIGHT, or LEFT,RIGHT where there are no ties.",
            "labels",
        )
    meanings = ("left", "tie", "right") if len(keys) == 3 else ("left", "right")
    return dict(zip(keys, meanings, strict=True))
