"""Automatic metrics beside people's scores."""

from stats.charts.figures import Figure, Focus, Unit
from stats.charts.intervals import IntervalChart, Point, scale_around
from stats.charts.layout import VERSUS
from stats.documents.blocks import Block, Column, Name, Section, Table, figure
from stats.documents.sections.scores import best_first, score_unit
from stats.documents.sections.verdict import main_criterion
from stats.report.results import Metric, Report


def _unit(metric: Metric) -> Unit:
    small = all(abs(value.estimate or 0) <= 1 for _, value in metric.bots)
    return Unit.COEFFICIENT if small else Unit.NUMBER


def _metric_column(metric: Metric) -> Column:
    values, unit = {bot: value.estimate for bot, value in metric.bots}, _unit(metric)
    return metric.name, lambda bot: figure(values.get(bot.bot), unit)


def _pair(first: str, second: str) -> Name:
    return Name(first + VERSUS + second, Focus(bot=first, rival=second))


def metrics(report: Report) -> Section | None:
    if not report.metrics:
        return None
    main = main_criterion(report)
    units = {metric.key: _unit(metric) for metric in report.metrics}
    beside: list[Column] = [
        ("Bot", lambda bot: Name(bot.bot, Focus(main.name, bot.bot))),
        ("Raters' score", lambda bot: figure(bot.score and bot.score.estimate, score_unit(main))),
        *map(_metric_column, report.metrics),
    ]
    correlations = [(metric, *entry) for metric in report.metrics for entry in metric.correlations]
    points = [
        Point(metric.name, Figure.of(value, Unit.SIGNED, Focus(criterion)))
        for metric, criterion, value in correlations
        if criterion == main.name
    ]
    blocks: list[Block] = [
        IntervalChart(
            key="correlation",
            title=f"Correlation with the ratings{main.on}",
            rows=points,
            scale=scale_around(points, -0.2, 0.2),
            note="Spearman's, over responses. Near 0, a metric says little about the ratings.",
        ),
        Table(
            "metric-table",
            "Ratings and metrics",
            best_first(main.bots),
            beside,
            f"The raters' score is {main.score_name}{main.on}.",
        ),
        Table(
            "correlations",
            "Correlation with each criterion",
            correlations,
            [
                ("Metric", lambda row: row[0].name),
                ("Criterion", lambda row: row[1]),
                (
                    "Spearman's correlation",
                    lambda row: figure(row[2], Unit.COEFFICIENT, Focus(row[1])),
                ),
            ],
            detail=True,
        ),
        Table(
            "metric-intervals",
            "Metrics with their 95% intervals",
            [(metric, *entry) for metric in report.metrics for entry in metric.bots],
            [
                ("Metric", lambda row: row[0].name),
                ("Bot", lambda row: Name(row[1], Focus(bot=row[1]))),
                ("Value", lambda row: figure(row[2], units[row[0].key])),
            ],
            detail=True,
        ),
        Table(
            "metric-pairs",
            "Differences in the metrics",
            [(metric, pair) for metric in report.metrics for pair in metric.differences],
            [
                ("Metric", lambda row: row[0].name),
                ("Pair", lambda row: _pair(row[1].first, row[1].second)),
                ("Difference", lambda row: figure(row[1].difference, units[row[0].key])),
            ],
            "95% intervals from a paired bootstrap over prompts.",
            detail=True,
        ),
        Table(
            "signatures",
            "Definitions and signatures",
            report.metrics,
            [("Metric", lambda each: each.name), ("Definition", lambda each: each.signature)],
            detail=True,
        ),
    ]
    lead = "What a program can measure in the responses, and how far that follows the ratings."
    return Section("metrics", "Automatic metrics", lead, blocks)
