"""How well raters agree, and the label that they settled on."""

from stats.charts.figures import Figure, Focus, Unit
from stats.charts.intervals import IntervalChart, Point, scale_around
from stats.charts.stacks import Stack, StackChart
from stats.documents.blocks import Block, Column, Name, Section, Table, Text, count, figure
from stats.documents.sections.scores import Spread, best_first, spread_tables, titled
from stats.documents.sections.verdict import main_criterion
from stats.methods.cohen import MOST_RATERS
from stats.report.results import CriterionReport, Report
from stats.study import Design

COEFFICIENTS = {
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
    "raw_agreement": "Raw agreement",
}


def _disputed(criterion: CriterionReport) -> Focus:
    return Focus(criterion.name, order="disputed")


def _coefficient(field: str) -> Column:
    unit = Unit.SHARE if field == "raw_agreement" else Unit.COEFFICIENT
    return COEFFICIENTS[field], lambda each: figure(getattr(each.agreement, field), unit)


def agreement(report: Report) -> Section | None:
    found = [(each, each.agreement) for each in report.criteria if each.agreement]
    if not found or not report.counts.ratings:
        return None
    points = [
        Point(
            each.name,
            Figure.of(agreed.fleiss_kappa, Unit.COEFFICIENT, _disputed(each)),
            word=agreed.band or "",
        )
        for each, agreed in found
    ]
    kappa, *others = map(_coefficient, COEFFICIENTS)
    columns: list[Column] = [
        ("Criterion", lambda each: Name(each.name, _disputed(each))),
        kappa,
        ("Band", lambda each: each.agreement.band),
        *others,
        ("Items", lambda each: count(each.agreement.responses)),
        ("Rated once", lambda each: count(each.agreement.singly_rated or None)),
    ]
    note = (
        "With 95% intervals, over items with two ratings or more. Bands are Landis and Koch's. "
        "Alpha is ordinal where the labels have an order, and otherwise nominal."
    )
    blocks: list[Block] = [
        IntervalChart(
            key="kappa",
            title="Fleiss' kappa",
            rows=points if any(agreed.band for _, agreed in found) else [],
            scale=scale_around(points, 0, 1),
        ),
        *(
            Text(f"{each.name}: " * bool(each.on) + agreed.note, warning=True)
            for each, agreed in found
            if agreed.note
        ),
        Table(
            "coefficients", "Agreement per criterion", [each for each, _ in found], columns, note
        ),
        _label_table(report),
        _pair_table(report),
    ]
    lead = (
        "Whether raters gave the same label to the same thing. Kappa is 1 when they always did, "
        "and 0 when they did so no more often than chance would have it."
    )
    return Section("agreement", "Agreement", lead, blocks)


def _label_table(report: Report) -> Table:
    rows = [
        (each.name, label, kappa)
        for each in report.criteria
        if each.agreement
        for label, kappa in zip(each.criterion.labels, each.agreement.label_kappas, strict=False)
        if kappa is not None
    ]
    columns: list[Column] = [
        ("Criterion", lambda row: row[0]),
        ("Label", lambda row: Name(row[1], Focus(row[0], label=row[1], order="disputed"))),
        ("Kappa", lambda row: figure(row[2], Unit.COEFFICIENT)),
    ]
    return Table("label-kappas", "Each label against the rest", rows, columns, detail=True)


def _pair_table(report: Report) -> Table:
    rows = [
        (each.name, pair)
        for each in report.criteria
        if each.agreement
        for pair in each.agreement.rater_pairs
    ]
    columns: list[Column] = [
        ("Criterion", lambda row: row[0]),
        ("Rater", lambda row: Name(row[1].first, Focus(row[0], rater=row[1].first))),
        ("With", lambda row: Name(row[1].second, Focus(row[0], rater=row[1].second))),
        ("Cohen's kappa", lambda row: figure(row[1].cohen_kappa, Unit.COEFFICIENT)),
        ("Items in common", lambda row: count(row[1].responses)),
    ]
    note = f"With 95% intervals, for at most the {MOST_RATERS} raters who rated most."
    return Table("rater-pairs", "Pairs of raters", rows, columns, note, detail=True)


def consensus(report: Report) -> Section | None:
    settled = [each for each in report.criteria if each.consensus and each.consensus.responses]
    if not settled:
        return None
    spreads: list[Spread] = []
    shares = []
    for each in settled:
        assert each.consensus
        bots = [bot for bot in best_first(each.bots) if bot.consensus]
        if report.design is Design.SIDE_BY_SIDE or not bots:
            spreads.append(Spread(each.name, "", each.criterion.labels, each.consensus.labels))
            continue
        spreads += [Spread(each.name, b.bot, each.criterion.labels, b.consensus) for b in bots]
        shares += [(each.name, bot) for bot in bots if bot.consensus_p_top1 is not None]
    totals: list[Column] = [
        ("Criterion", lambda each: each.name),
        ("Items", lambda each: count(each.consensus.responses)),
        ("Without a majority", lambda each: count(each.consensus.no_majority, _disputed(each))),
    ]
    per_bot: list[Column] = [
        ("Criterion", lambda row: row[0]),
        ("Bot", lambda row: Name(row[1].bot, Focus(row[0], row[1].bot))),
        ("P_top1 of the consensus", lambda row: figure(row[1].consensus_p_top1, Unit.SHARE)),
    ]
    main = main_criterion(report)
    blocks: list[Block] = [
        StackChart(
            key="consensus-chart",
            title=titled(main, "consensus labels"),
            rows=[
                Stack(row.bot, row.counts, Focus(row.criterion, row.bot))
                for row in spreads
                if row.criterion == main.name and row.bot
            ],
            labels=main.criterion.labels,
            ordered=main.criterion.ordered,
        ),
        Table("majorities", "Majorities", settled, totals),
        Table("consensus-scores", "P_top1 of the consensus labels", shares, per_bot, detail=True),
        *spread_tables("consensus-labels", "Consensus labels", spreads, "consensus"),
    ]
    lead = (
        "One label per item: the majority's, or else the middle one where labels have an order. "
        "The verdict uses the ratings themselves."
    )
    return Section("consensus", "Consensus", lead, blocks)
