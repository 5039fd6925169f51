"""Each rater beside the others, and what excluding some of them changed."""

from stats.charts.figures import Figure, Focus, Unit
from stats.documents.blocks import (
    Block,
    Column,
    Name,
    Section,
    Table,
    Text,
    count,
    figure,
    joined,
    sentence,
)
from stats.documents.sections.scores import best_first, score_unit
from stats.methods.results import Estimate
from stats.report.figures import counted
from stats.report.results import BotScores, CriterionReport, RaterFigures, Report

_LENIENCY = "Leniency is a rater's label less the others' on the same item, with the scale as 1."


def _remarks(rater: RaterFigures) -> str:
    excluded = [] if rater.excluded is None else [f"Excluded: {rater.excluded}"]
    return " ".join(map(sentence, [*excluded, *rater.flags]))


def raters(report: Report) -> Section | None:
    active = [rater for rater in report.raters if rater.ratings or rater.left_out]
    if not active:
        return None
    active.sort(key=lambda rater: (not rater.flags, rater.agreement is None, rater.agreement))
    blocks: list[Block] = []
    if flagged := [rater.rater for rater in active if rater.flags and rater.excluded is None]:
        blocks.append(Text(f"Worth a second look: {joined(flagged)}.", warning=True))
    columns: list[Column] = [
        ("Rater", lambda rater: Name(rater.rater, Focus(rater=rater.rater, order="disputed"))),
        ("Ratings", lambda rater: count(rater.ratings)),
        ("Not applicable", lambda rater: count(rater.left_out or None)),
        ("Seconds per task", lambda rater: figure(rater.median_seconds, Unit.COUNT)),
        ("Leniency", lambda rater: figure(rater.leniency, Unit.SIGNED)),
        ("Agrees with others", lambda rater: figure(rater.agreement, Unit.SHARE)),
        ("Remarks", _remarks),
    ]
    notes = {
        "Seconds are medians.": any(rater.median_seconds is not None for rater in active),
        _LENIENCY: any(rater.leniency is not None for rater in active),
    }
    note = " ".join(filter(notes.get, notes))
    blocks.append(Table("rater-table", "Each rater", active, columns, note))
    lead = "Those who stand out come first, then those who agree least with the others."
    return Section("raters", "Raters", lead, blocks)


def _score(
    row: tuple[CriterionReport, BotScores], score: Estimate | None, excluded: str
) -> Figure | None:
    criterion, bot = row
    return figure(score, score_unit(criterion), Focus(criterion.name, bot.bot, excluded=excluded))


def _kappa(criterion: str, kappa: Estimate | None, excluded: str) -> Figure | None:
    return figure(kappa, Unit.COEFFICIENT, Focus(criterion, order="disputed", excluded=excluded))


def exclusions(report: Report) -> Section | None:
    everyone = report.with_excluded
    if everyone is None:
        return None
    kept = {each.name: each for each in report.criteria}
    scores = {(each.name, bot.bot): bot.score for each in report.criteria for bot in each.bots}
    rows = [
        (kept[each.name], bot)
        for each in everyone.criteria
        for bot in best_first(each.bots)
        if bot.score
    ]
    both_ways: list[Column] = [
        ("Criterion", lambda row: row[0].name),
        ("Bot", lambda row: row[1].bot),
        ("Measure", lambda row: row[0].score_name),
        ("Without them", lambda row: _score(row, scores[row[0].name, row[1].bot], excluded="")),
        ("With them", lambda row: _score(row, row[1].score, excluded="yes")),
    ]
    agreed = [(each, found) for each in everyone.criteria if (found := kept[each.name].agreement)]
    kappas: list[Column] = [
        ("Criterion", lambda row: row[0].name),
        ("Without them", lambda row: _kappa(row[0].name, row[1].fleiss_kappa, excluded="")),
        ("With them", lambda row: _kappa(row[0].name, row[0].fleiss_kappa, excluded="yes")),
    ]
    reasons: list[Column] = [
        ("Rater", lambda row: Name(row[0], Focus(rater=row[0], order="disputed"))),
        ("Reason", lambda row: row[1]),
    ]
    blocks: list[Block] = [
        Text(f"Without them: {report.verdict.sentence}"),
        Text(f"With them: {everyone.verdict.sentence}"),
        Table("excluded", "Excluded raters", everyone.raters, reasons),
        Table("scores-both-ways", "Scores both ways", rows, both_ways),
        Table("kappa-both-ways", "Fleiss' kappa both ways", agreed, kappas),
    ]
    lead = (
        f"The rest of this report leaves out {counted(everyone.ratings, 'rating')} by "
        f"{counted(len(everyone.raters), 'excluded rater')}. Here is the result both ways."
    )
    return Section("exclusions", "Exclusions", lead, blocks)
