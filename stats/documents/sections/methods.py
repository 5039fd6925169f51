"""A paragraph for a paper. It claims only what the report and the protocol hold."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from stats.charts.figures import Figure, Unit, p_value
from stats.documents.blocks import Section, Text, joined
from stats.documents.protocol import Protocol
from stats.documents.sections.differences import difference_unit
from stats.documents.sections.scores import best_first, meaning, score_unit
from stats.documents.sections.verdict import rating_noun
from stats.methods.results import Estimate
from stats.report.figures import counted
from stats.report.results import Agreement, CriterionReport, Report
from stats.study import VOTES, Design

_NO_WINNER = "No system was shown to be the best."
_QUOTED_SYSTEMS = 6  # with more, scores belong in a table


def methods(report: Report, protocol: Protocol) -> Section | None:
    if not report.counts.ratings:
        return None
    sentences = [
        _sample(report),
        *_scales(report),
        protocol.procedure,
        *_left_out(report),
        *_agreement(report),
        *comparison(report),
        *_results(report),
        f"The analysis used {software(report)}.",
    ]
    paragraph = " ".join(filter(None, sentences))
    return Section("methods", "Methods", "A paragraph to adapt for a paper.", [Text(paragraph)])


def software(report: Report) -> str:
    return f"evalsite {version('evalsite')} with seed {report.seed}"


def scale_words(criterion: CriterionReport) -> str:
    labels = criterion.criterion.labels
    if criterion.criterion.ordered and (len(labels) > 5 or labels[0].isdigit()):
        return (
            f"from {labels[0]} (worst) to {labels[-1]} (best)"
            if criterion.bots
            else f"from {labels[0]} to {labels[-1]}"
        )
    words = [f"“{label}”" for label in labels] if " " in "".join(labels) else labels
    return f"as {joined(words, 'or')}"


def _on(criteria: Sequence[CriterionReport]) -> str:
    return f" on {joined([each.quoted for each in criteria])}" if criteria[1:] else criteria[0].on


def _measure(criterion: CriterionReport) -> str:
    """As a sentence begins with it."""
    return f"{'The ' * (criterion.score_name != 'P_top1')}{criterion.score_name}{criterion.on}"


def _with_interval(value: Estimate, unit: Unit, *also: str) -> str:
    figure = Figure.of(value, unit)
    details = [f"95% CI {figure.interval_text}"] * bool(figure.interval) + list(also)
    return figure.text + f" ({'; '.join(details)})" * bool(details)


def _sample(report: Report) -> str:
    counts, noun = report.counts, "simulated " * report.simulated + rating_noun(report)
    parts = [f"We collected {counted(counts.ratings, noun)}"]
    if counts.raters:
        parts.append(f"from {counted(counts.raters, 'simulated ' * report.simulated + 'rater')}")
    if report.bots:
        names = f" ({joined(report.bots)})" if len(report.bots) <= 8 else ""
        parts.append(f"on {counted(len(report.bots), 'system')}{names}")
    if counts.prompts:
        parts.append(f"over {counted(counts.prompts, 'prompt')}")
    return " ".join(parts) + "."


def _scales(report: Report) -> Iterator[str]:
    if report.design is Design.SIDE_BY_SIDE:
        tied = any(each.labels[VOTES.index("tie")] for each in report.criteria)
        tie = ", or a tie" * tied
        yield f"Raters chose the better of two responses{_on(report.criteria)}{tie}."
        return
    by_scale: dict[str, list[CriterionReport]] = {}
    for each in report.criteria:
        by_scale.setdefault(scale_words(each), []).append(each)
    said = "; ".join(f"{_on(each).lstrip()} {scale}".lstrip() for scale, each in by_scale.items())
    yield f"Items were rated {said}."


def _left_out(report: Report) -> Iterator[str]:
    if report.counts.left_out:
        yield f"We left out {counted(report.counts.left_out, 'answer')} of “not applicable”."
    if everyone := report.with_excluded:
        same = everyone.verdict.winner == report.verdict.winner
        yield (
            f"We excluded {counted(len(everyone.raters), 'rater')} "
            f"({counted(everyone.ratings, 'rating')}), which "
            f"{'did not change' if same else 'changed'} whether, or which, system won."
        )


def comparison(report: Report) -> Iterator[str]:
    compared = report.headline or next((c for c in report.criteria if c.differences), None)
    if compared is None or not compared.differences:
        return
    if report.headline:
        yield (
            f"The primary measure was {compared.score_name}{compared.on}, "
            f"that is, {meaning(compared)}."
        )
    else:
        yield (
            "No primary measure was set, so each criterion was analysed on its own, with no "
            "adjustment for their number."
        )
        yield f"{_measure(compared)} is {meaning(compared)}."
    if report.race:
        yield (
            "A system was retired once a rival had beaten it in a sequential betting test "
            "(Waudby-Smith and Ramdas, 2024), and the last one left was the winner."
        )
    elif report.sequential:
        yield (
            "We compared each pair of systems with a betting confidence sequence (Waudby-Smith "
            "and Ramdas, 2024) on the fully rated prompts, which stays valid under repeated looks "
            "and speaks for these raters only."
        )
    else:
        method = compared.differences[0].difference.method
        method = "cluster-robust " * ("grouped" in method) + method
        if len(report.bots) == 2:
            yield f"We compared the two systems ({method}) in a two-sided test at the 5% level."
        else:
            yield (
                f"We compared each pair of systems ({method}), and adjusted two-sided p-values "
                "over the pairs by Holm's method. A winner had to beat every other system at the "
                "5% level."
            )
        if compared.counts.prompts and any(pair.general for pair in compared.differences):
            yield "Claims about raters in general group the ratings by both prompt and rater."
    if report.judge and report.judge.decides:
        yield (
            "The verdict rests on prediction-powered differences (Angelopoulos et al., 2023), in "
            f"which these ratings correct model-labelled ones from {report.judge.judge}."
        )
    if len(compared.leaderboard) > 2:
        yield "Systems were ranked by Bradley-Terry strength, with a tie as half a win each."


def _agreement(report: Report) -> Iterator[str]:
    found = [(c, c.agreement) for c in report.criteria if c.agreement and c.agreement.band]
    if not found:
        return

    def criterion(each: CriterionReport) -> str:
        return f" for {each.quoted}" * (len(report.criteria) > 1)

    kappas = [
        _with_interval(agreed.fleiss_kappa, Unit.COEFFICIENT, agreed.band or "") + criterion(each)
        for each, agreed in found
    ]
    yield (
        f"Over {_overlap(report, [agreed for _, agreed in found])}, Fleiss' (1971) kappa was "
        f"{_all_of(kappas)}."
    )
    if alphas := [
        _with_interval(agreed.krippendorff_alpha, Unit.COEFFICIENT) + criterion(each)
        for each, agreed in found
        if "ordinal" in agreed.krippendorff_alpha.method and len(each.criterion.labels) > 2
    ]:
        yield (
            "Kappa counts a near miss as full disagreement; Krippendorff's (2011) ordinal alpha, "
            f"which does not, was {_all_of(alphas)}."
        )
    for each, agreed in found:
        if agreed.note:
            yield (
                f"One label dominates{each.on}, which lowers kappa: raw agreement was "
                f"{_with_interval(agreed.raw_agreement, Unit.SHARE)} and Gwet's (2008) AC1 "
                f"{_with_interval(agreed.gwet_ac1, Unit.COEFFICIENT)}."
            )
    yield (
        "Intervals of agreement are from a Bayesian bootstrap over items, and the verbal bands "
        "are those of Landis and Koch (1977)."
    )


def _all_of(parts: list[str]) -> str:
    """Unlike a list of names, a list of results is never cut short."""
    return joined([", ".join(parts[:-1]), parts[-1]]) if parts[1:] else parts[0]


def _overlap(report: Report, found: list[Agreement]) -> str:
    sizes, raters = {agreed.responses for agreed in found}, report.counts.raters
    items = f"the {counted(min(sizes), 'item')}" if len(sizes) == 1 else "the items"
    each = sum(agreed.ratings for agreed in found) / sum(agreed.responses for agreed in found)
    if each == raters:
        return f"{items} that all {raters:,} raters rated"
    return f"{items} with at least two ratings ({each:.1f} on average)"


def _results(report: Report) -> Iterator[str]:
    """With no primary measure, every criterion's: picking one now would flatter it."""
    for each in report.criteria:
        if not each.verdict or not each.differences:
            continue
        scored = [(bot.bot, bot.score) for bot in best_first(each.bots) if bot.score]
        scores = [f"{_with_interval(score, score_unit(each))} for {bot}" for bot, score in scored]
        if len(scores) <= _QUOTED_SYSTEMS:
            yield f"{_measure(each)} was {_all_of(scores)}."
        top = each.differences[0]
        if top.difference.interval and not (report.judge and report.judge.decides):
            name = "adjusted p" if each.differences[1:] else "p"
            p = [] if top.p_holm is None else [f"{name} {p_value(top.p_holm)}"]
            if top.general and top.shown:
                general = Figure(None, difference_unit(each), top.general)
                p.append(f"for raters in general {general.interval_text}")
            gap = _with_interval(top.difference, difference_unit(each), *p)
            what = "difference" if each.score else "mean vote (−1 to 1)"
            where = each.on * (len(scores) > _QUOTED_SYSTEMS)
            yield f"For {top.first} against {top.second}{where}, the {what} was {gap}."
        yield each.verdict.sentence if each.verdict.winner else _NO_WINNER
