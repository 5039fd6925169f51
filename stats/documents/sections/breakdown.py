"""Scores for parts of the prompts: by tag, and by whether a bot met them in training."""

from typing import NamedTuple

from stats.charts.figures import Focus, Unit
from stats.documents.blocks import (
    Block,
    Column,
    Name,
    Section,
    Table,
    capitalised,
    count,
    figure,
)
from stats.documents.sections.scores import best_first, score_chart, score_unit
from stats.documents.sections.verdict import main_criterion
from stats.report.figures import counted
from stats.report.results import BotScores, Report, Slice

_CHARTS = 6


class _Row(NamedTuple):
    part: Slice
    criterion: str
    scores: BotScores
    score_name: str
    unit: Unit


def _within(part: Slice) -> dict[str, str]:
    if part.kind == "tag":
        return {"tag": part.name}
    return {"seen": "no" if part.name.startswith("not ") else "yes"}


def _name(part: Slice) -> str:
    return f"Tag “{part.name}”" if part.kind == "tag" else capitalised(part.name)


def breakdown(report: Report) -> Section | None:
    if not report.breakdown or not report.counts.ratings:
        return None
    main = main_criterion(report)
    parts = sorted(report.breakdown, key=lambda part: (part.kind == "tag", -part.counts.ratings))
    blocks: list[Block] = [
        score_chart(
            f"part-{number}",
            f"{_name(part)}: {main.score_name}{main.on}",
            main,
            each.bots,
            f"{counted(part.counts.prompts, 'prompt')}." if part.counts.prompts else "",
            **_within(part),
        )
        for number, part in enumerate(parts[:_CHARTS], 1)
        for each in part.criteria
        if each.name == main.name
    ]
    units = {each.name: score_unit(each) for each in report.criteria}
    rows = [
        _Row(part, each.name, bot, each.score_name, units[each.name])
        for part in parts
        for each in part.criteria
        for bot in best_first(each.bots)
        if bot.score
    ]
    scores: list[Column] = [
        ("Prompts", lambda row: _name(row.part)),
        ("Criterion", lambda row: row.criterion),
        ("Bot", lambda row: Name(row.scores.bot, _focus(row))),
        ("Measure", lambda row: row.score_name),
        ("Score", lambda row: figure(row.scores.score, row.unit)),
        ("Ratings", lambda row: count(row.scores.counts.ratings)),
    ]
    kappas: list[Column] = [
        ("Prompts", lambda row: Name(_name(row[0]), Focus(row[1].name, **_within(row[0])))),
        ("Criterion", lambda row: row[1].name),
        ("Fleiss' kappa", lambda row: figure(row[1].fleiss_kappa, Unit.COEFFICIENT)),
    ]
    agreed = [(part, each) for part in parts for each in part.criteria]
    blocks += [
        Table("part-scores", "Scores by kind of prompt", rows, scores, detail=True),
        Table("part-kappas", "Agreement by kind of prompt", agreed, kappas, detail=True),
    ]
    lead = "The same scores for parts of the prompts. They describe, and decide nothing."
    return Section("breakdown", "Breakdown", lead, blocks)


def _focus(row: _Row) -> Focus:
    return Focus(row.criterion, row.scores.bot, **_within(row.part))
