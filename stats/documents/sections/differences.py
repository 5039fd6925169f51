"""Pairs of bots: the forest plot and its tests."""

from typing import NamedTuple

from stats.charts.figures import Figure, Focus, Unit, p_value
from stats.charts.intervals import IntervalChart, Point, scale_around
from stats.charts.layout import VERSUS
from stats.documents.blocks import Block, Column, Name, Section, Table, Text, count, figure
from stats.documents.sections.scores import titled
from stats.methods.results import Interval
from stats.report.results import CriterionReport, Difference, Report
from stats.study import Score

_PLOTTED_PAIRS = 10
_ADJUSTED = ", allowing for the number of pairs"


class _Pair(NamedTuple):
    criterion: CriterionReport
    result: Difference

    @property
    def name(self) -> str:
        return self.result.first + VERSUS + self.result.second

    @property
    def focus(self) -> Focus:
        return Focus(self.criterion.name, self.result.first, self.result.second)

    @property
    def figure(self) -> Figure:
        return Figure.of(self.result.difference, difference_unit(self.criterion), self.focus)


def difference_unit(criterion: CriterionReport) -> Unit:
    return Unit.POINTS if criterion.score in (Score.P_TOP1, Score.BEST_LABEL) else Unit.SIGNED


def differences(report: Report) -> Section | None:
    compared = [each for each in report.criteria if each.differences and each.counts.ratings]
    if not compared:
        return None
    deciding = [each for each in compared if report.headline in (None, each)]
    others = [each for each in compared if report.headline not in (None, each)]
    blocks: list[Block] = [_forest(number, each) for number, each in enumerate(deciding, 1)]
    blocks += [
        Text(
            f"{each.name}, all bots together: chi-squared {test.statistic:.3f} on {test.df} "
            f"degrees of freedom, p {p_value(test.p)}."
        )
        for each in compared
        if (test := each.chi_squared)
    ]
    method = next((pair.result.difference.method for pair in _pairs(compared)), "")
    note = f"Method: {method}." + " The 95% intervals are unadjusted." * (not report.sequential)
    blocks.append(
        Table("pairs", "Differences between bots", _pairs(deciding), _COLUMNS, note, charted=True)
    )
    blocks.append(
        Table(
            "other-pairs",
            "Differences on the other criteria",
            _pairs(others),
            _COLUMNS,
            "Descriptive: the verdict does not rest on these.",
            detail=True,
        )
    )
    blocks.append(
        Table(
            "general-pairs",
            "Differences for raters in general",
            [pair for pair in _pairs(deciding + others) if pair.result.general],
            _GENERAL_COLUMNS,
            "These 95% intervals also allow for which raters happened to take part.",
            charted=True,
        )
    )
    lead = (
        "How far the first bot of each pair is ahead of the second. Where no difference is shown, "
        "the gap could be chance, which does not make the bots equal."
    )
    return Section("differences", "Differences", lead, blocks)


def _pairs(criteria: list[CriterionReport]) -> list[_Pair]:
    return [_Pair(each, result) for each in criteria for result in each.differences]


def _forest(number: int, criterion: CriterionReport) -> IntervalChart:
    pairs = _pairs([criterion])
    plotted = [pair for pair in pairs if pair.result.difference.interval] or pairs
    points = [
        Point(
            pair.name, pair.figure, "accent" if pair.result.shown else "edge", pair.result.general
        )
        for pair in plotted[:_PLOTTED_PAIRS]
    ]
    adjusted = len(pairs) > 1 and plotted[0].result.p_holm is not None
    notes = [f"A filled dot is a difference that is shown{_ADJUSTED * adjusted}."]
    if any(point.outer for point in points):
        notes.append("Thick lines speak for these raters, thin ones for raters in general.")
    if len(pairs) > len(points):
        notes.append(f"{len(points)} of {len(pairs):,} pairs, the leader's first.")
    title = titled(criterion, criterion.score_name if criterion.score else "mean vote")
    return IntervalChart(
        key=f"forest-{number}",
        title=f"{title}, difference",
        rows=points,
        scale=_around_zero(points),
        note=" ".join(notes),
    )


def _around_zero(points: list[Point]) -> Interval:
    """Leaves room on both sides of the line that means no difference."""
    low, high = scale_around(points, 0)
    return min(low, -high / 10), high


def _shown_for(result: Difference) -> str:
    if result.shown_in_general:
        return "Raters in general"
    return "These raters" if result.shown else "Not shown"


def _general(pair: _Pair) -> Figure:
    return Figure(pair.result.difference.estimate, pair.figure.unit, pair.result.general)


def _votes(result: Difference) -> str:
    return " / ".join(f"{votes:,}" for votes in reversed(result.votes or ()))


_COLUMNS: list[Column] = [
    ("Criterion", lambda pair: pair.criterion.name),
    ("Pair", lambda pair: Name(pair.name, pair.focus)),
    ("Difference", lambda pair: figure(pair.result.difference, pair.figure.unit)),
    ("Won / tied / lost", lambda pair: _votes(pair.result)),
    ("p", lambda pair: figure(pair.result.p, Unit.P_VALUE)),
    ("Holm's p", lambda pair: figure(pair.result.p_holm, Unit.P_VALUE)),
    ("Prompts", lambda pair: count(pair.result.counts.prompts)),
    ("Shown for", lambda pair: _shown_for(pair.result)),
]
_GENERAL_COLUMNS: list[Column] = [
    *_COLUMNS[:2],
    ("Difference", _general),
    ("Holm's p", lambda pair: figure(pair.result.general_p_holm, Unit.P_VALUE)),
    ("Raters", lambda pair: count(pair.result.counts.raters)),
]
