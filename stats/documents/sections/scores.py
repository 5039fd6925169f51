"""Each bot's scores and labels, per criterion."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from stats.charts.figures import Figure, Focus, Unit
from stats.charts.intervals import IntervalChart, Point
from stats.charts.stacks import Stack, StackChart
from stats.documents.blocks import (
    Block,
    Column,
    Name,
    Section,
    Table,
    capitalised,
    count,
    figure,
    joined,
)
from stats.report.results import BotScores, CriterionReport, Report
from stats.study import Design, Score

OUTCOMES = ("lost", "tied", "won")
ALL_CRITERIA = "All criteria"


def score_unit(criterion: CriterionReport) -> Unit:
    return Unit.NUMBER if criterion.score is Score.MEAN else Unit.SHARE


def titled(criterion: CriterionReport, subject: str = "") -> str:
    subject = subject or criterion.score_name
    return capitalised(f"{criterion.name}: {subject}" if criterion.on else subject)


def meaning(criterion: CriterionReport) -> str:
    """The score in everyday words."""
    labels = criterion.criterion.labels
    match criterion.score:
        case Score.P_TOP1:
            return f"the share of ratings that were {joined(criterion.criterion.acceptable, 'or')}"
        case Score.BEST_LABEL:
            return f"the share of ratings that were {labels[-1]}"
        case Score.MEAN:
            low, high = criterion.scale
            if (labels[0], labels[-1]) == (f"{low:g}", f"{high:g}"):
                return f"the average rating, from {low:g} to {high:g}"
            ends = f"“{labels[0]}” as {low:g} and “{labels[-1]}” as {high:g}"
            return f"the average rating, counting {ends}"
    return "the share of votes won, with a tie as half a win"


def best_first(bots: Sequence[BotScores]) -> list[BotScores]:
    def place(bot: BotScores) -> float:
        value = bot.score.estimate if bot.score else None
        return float("inf") if value is None else -value

    return sorted(bots, key=place)


def score_chart(
    key: str,
    title: str,
    criterion: CriterionReport,
    bots: Sequence[BotScores],
    note: str = "",
    **within: str,
) -> IntervalChart:
    unit, within = score_unit(criterion), {"criterion": criterion.name} | within
    points = [
        Point(bot.bot, Figure.of(bot.score, unit, Focus(bot=bot.bot, **within)))
        for bot in best_first(bots)
        if bot.score
    ]
    return IntervalChart(
        key=key, title=title, rows=points, scale=criterion.scale, bars=True, note=note
    )


class Spread(NamedTuple):
    criterion: str
    bot: str
    labels: tuple[str, ...]
    counts: tuple[int, ...]
    left_out: int | None = None


def spread_tables(key: str, title: str, rows: Sequence[Spread], narrows: str) -> Iterator[Table]:
    """One table for each run of criteria with the same labels. `narrows` is a field of Focus."""

    def column(place: int, label: str) -> Column:
        return capitalised(label), lambda row: count(
            row.counts[place], Focus(row.criterion, row.bot, **{narrows: label})
        )

    runs = [(labels, list(run)) for labels, run in groupby(rows, lambda row: row.labels)]
    for number, (labels, run) in enumerate(runs, 1):
        names = list(dict.fromkeys(row.criterion for row in run))
        columns: list[Column] = [
            ("Criterion", lambda row: row.criterion),
            ("Bot", lambda row: row.bot),
            *(column(place, label) for place, label in enumerate(labels)),
            ("Not applicable", lambda row: count(row.left_out or None)),
        ]
        whole = f"{title}: {joined(names)}" if len(runs) > 1 else title
        # Without bots these counts are the whole result.
        yield Table(f"{key}-{number}", whole, run, columns, detail=bool(run[0].bot))


def scores(report: Report) -> Section | None:
    if not report.counts.ratings:
        return None
    blocks: list[Block] = []
    spreads: list[Spread] = []
    for number, criterion in enumerate(report.criteria, 1):
        if (
            criterion is not report.headline
            or len(report.criteria) > 1
            or len(criterion.leaderboard) > 2
        ):
            title = titled(criterion)
            blocks.append(score_chart(f"scores-{number}", title, criterion, criterion.bots))
        rows = _spreads(report, criterion)
        spreads += rows
        blocks.append(
            StackChart(
                key=f"labels-{number}",
                title=titled(criterion, "votes" if rows[0].labels == OUTCOMES else "labels given"),
                rows=[Stack(r.bot or "All", r.counts, Focus(r.criterion, r.bot)) for r in rows],
                labels=rows[0].labels,
                ordered=criterion.criterion.ordered or rows[0].labels == OUTCOMES,
            )
        )
    if len(report.criteria) > 1:
        blocks += _overall_charts(report)
    blocks += [
        _score_table(report),
        *spread_tables("label-counts", "Label counts", spreads, "label"),
    ]
    return Section("scores", "Scores", _lead(report), blocks)


def _overall_charts(report: Report) -> Iterator[Block]:
    bots, first = best_first(report.overall), report.criteria[0].criterion
    points = [
        Point(bot.bot, Figure.of(bot.p_top1, Unit.SHARE, Focus(bot=bot.bot)))
        for bot in bots
        if bot.p_top1
    ]
    title = f"{ALL_CRITERIA}: P_top1"
    yield IntervalChart(key="scores-all", title=title, rows=points, scale=(0, 1), bars=True)
    if points and all(each.criterion.labels == first.labels for each in report.criteria):
        yield StackChart(
            key="labels-all",
            title=f"{ALL_CRITERIA}: labels given",
            rows=[
                Stack(bot.bot, bot.labels, Focus(bot=bot.bot))
                for bot in bots
                if len(bot.labels) == len(first.labels)
            ],
            labels=first.labels,
        )


def _spreads(report: Report, criterion: CriterionReport) -> list[Spread]:
    name, labels = criterion.name, criterion.criterion.labels
    if not criterion.bots:
        return [Spread(name, "", labels, criterion.labels, criterion.counts.left_out)]
    if report.design is Design.SIDE_BY_SIDE:
        labels = OUTCOMES
    return [
        Spread(name, bot.bot, labels, bot.labels, bot.counts.left_out)
        for bot in best_first(criterion.bots)
    ]


def _lead(report: Report) -> str:
    scored = [each for each in report.criteria if each.bots and each.score_name]
    if not scored:
        return "How often each label was given."
    meanings = {each.score_name: meaning(each) for each in scored}
    if len({meaning(each) for each in scored}) > len(meanings):
        return "How each bot did, with 95% intervals."
    said = " ".join(f"{capitalised(name)} is {words}." for name, words in meanings.items())
    return f"How each bot did, with 95% intervals. {said}"


class _Row(NamedTuple):
    criterion: str  # empty for all together
    scores: BotScores
    unit: Unit


def _score_table(report: Report) -> Table:
    rows = [
        _Row(criterion.name, bot, score_unit(criterion))
        for criterion in report.criteria
        for bot in best_first(criterion.bots)
        if bot.score
    ]
    if len(report.criteria) > 1:
        rows += [
            _Row("", bot, Unit.NUMBER if bot.score == bot.mean else Unit.SHARE)
            for bot in best_first(report.overall)
        ]
    columns: list[Column] = [
        ("Criterion", lambda row: row.criterion or ALL_CRITERIA),
        ("Bot", lambda row: Name(row.scores.bot, Focus(row.criterion, row.scores.bot))),
        ("P_top1", lambda row: figure(row.scores.p_top1, Unit.SHARE)),
        ("Best label", lambda row: figure(row.scores.best_label, Unit.SHARE)),
        ("Mean", lambda row: figure(row.scores.mean, Unit.NUMBER)),
        ("Win rate", lambda row: figure(row.scores.win_rate, Unit.SHARE)),
        ("Ratings", lambda row: count(row.scores.counts.ratings)),
        ("Not applicable", lambda row: count(row.scores.counts.left_out or None)),
    ]
    return Table(
        "score-table", "Scores per bot", rows, columns, "With 95% intervals.", charted=True
    )
