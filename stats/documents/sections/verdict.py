"""The answer, and what it rests on."""

from stats.charts.figures import Figure, Unit
from stats.documents.blocks import Block, Fact, Section, Text, capitalised
from stats.documents.sections.leaderboard import strength_chart
from stats.documents.sections.scores import meaning, score_chart, titled
from stats.report.results import CriterionReport, Report
from stats.study import Design, Ending

STATUS = {
    Ending.OPEN: "Still collecting ratings",
    Ending.AS_PLANNED: "Complete",
    Ending.EARLY: "Closed early",
    Ending.EXTENDED: "Extended after launch",
}


def verdict(report: Report) -> Section:
    blocks: list[Block] = [Text(line) for line in report.verdict.basis]
    headline = report.headline
    if len(report.bots) < 2:
        blocks += [
            Text(f"Kappa{each.on}, with its 95% interval, is {kappa}.")
            for each in report.criteria
            if (agreed := each.agreement) and agreed.band
            for kappa in [Figure.of(agreed.fleiss_kappa, Unit.COEFFICIENT)]
        ]
    blocks += [Text(" ".join(report.notes), warning=True)] * bool(report.notes)
    if headline and headline.counts.ratings:
        if len(headline.leaderboard) > 2:
            blocks.append(strength_chart("headline", headline))
        else:
            note = f"{capitalised(meaning(headline))}, with its 95% interval."
            title = titled(headline)
            blocks.append(score_chart("headline", title, headline, headline.bots, note))
    return Section("verdict", "Verdict", report.verdict.sentence, blocks)


def facts(report: Report) -> list[Fact]:
    counts = report.counts
    left_out = f"and {counts.left_out:,} not applicable" if counts.left_out else ""
    found = [Fact(capitalised(rating_noun(report)) + "s", f"{counts.ratings:,}", left_out)]
    if counts.prompts:
        found.append(Fact("Prompts", f"{counts.prompts:,}"))
    if counts.raters:
        excluded = len(report.with_excluded.raters) if report.with_excluded else 0
        flagged = sum(bool(rater.flags) and rater.excluded is None for rater in report.raters)
        details = [f"{flagged} to check"] * bool(flagged)
        details += [f"{excluded} more excluded"] * bool(excluded)
        found.append(Fact("Raters", f"{counts.raters:,}", ", ".join(details)))
    if report.bots:
        found.append(Fact("Bots", f"{len(report.bots):,}"))
    return found + _agreement_fact(main_criterion(report))


def rating_noun(report: Report) -> str:
    return "vote" if report.design is Design.SIDE_BY_SIDE else "rating"


def main_criterion(report: Report) -> CriterionReport:
    return report.headline or report.criteria[0]


def _agreement_fact(criterion: CriterionReport) -> list[Fact]:
    agreement = criterion.agreement
    if agreement is None or agreement.band is None:
        return []
    kappa = Figure.of(agreement.fleiss_kappa, Unit.COEFFICIENT)
    detail = f"kappa {kappa.text}{criterion.on}"
    return [Fact("Agreement", capitalised(agreement.band), detail)]
