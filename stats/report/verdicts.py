"""The verdict in words: who won, for whom that holds, and what it rests on."""

from collections import Counter
from collections.abc import Sequence

from stats.methods.planning import prompts_needed
from stats.report.differences import Comparison
from stats.report.figures import counted
from stats.report.results import CriterionReport, Difference, PoweredDifference, Verdict
from stats.report.rows import group_word
from stats.study import Design, Ending, Plan, Study

MOST_LISTED = 6
SEQUENCE_BECAUSE = {
    Ending.OPEN: "The round is open",
    Ending.EARLY: "The round closed before its planned size",
    Ending.EXTENDED: "The round was extended",
    Ending.AS_PLANNED: "The round was planned to stop once the answer was known",
}


def criterion_verdict(
    study: Study,
    report: CriterionReport,
    found: Comparison,
    needed: int | None,
    powered: Sequence[PoweredDifference] = (),
) -> Verdict:
    """Rests on `powered` if any are given, and otherwise on the report's own differences."""
    deciding: Sequence[Difference | PoweredDifference] = powered or report.differences
    shown = tuple((each.first, each.second) for each in deciding if each.shown)
    winner = _unbeaten(study, [better for better, _ in shown])
    if found.losses is not None:
        left = set(range(len(study.bots))) - {loss.bot for loss in found.losses}
        winner = study.bots[left.pop()] if len(left) == 1 else None
    everywhere = [each.first for each in report.differences if each.shown_in_general]
    general = winner is not None and not powered and _unbeaten(study, everywhere) == winner
    basis = [_measure(study, report), _method(study, found, bool(powered))]
    if winner:
        sentence = _win(study, report, winner, general, found.tests is not None and not powered)
        return Verdict(sentence, winner, general, tuple(basis), shown)
    if shown:
        basis.append(f"Shown: {_listed([f'{a} beats {b}' for a, b in shown])}.")
    if needed:
        size = counted(needed, group_word(study))
        size += ", from the two leaders together," * (group_word(study) == "response")
        basis.append(
            f"A new round of {size} would have an 80% chance of "
            "showing the gap between the two leaders, if that gap is real."
        )
    return Verdict(_no_win(study, report, deciding), None, False, tuple(basis), shown, needed)


def size_needed(found: Comparison, pair: int) -> int | None:
    """A new round with 80% power at this pair's observed gap."""
    if found.tests is None:
        return None
    gap, variance = found.tests.estimate[pair], found.tests.variance[pair] * found.prompts[pair]
    if not (abs(gap) > 1e-9 and variance > 1e-12):
        return None
    return prompts_needed(gap, variance, len(found.prompts))


def study_verdict(study: Study, criteria: Sequence[CriterionReport]) -> Verdict:
    verdicts = {each.name: each.verdict for each in criteria if each.verdict}
    if not any(each.counts.ratings for each in criteria):
        if study.ending is Ending.OPEN:
            return Verdict("No winner yet: there are no ratings so far.")
        return Verdict("No winner: there are no usable ratings.")
    if len(study.bots) < 2:
        known = f"only {study.bots[0]} was rated" if study.bots else "the ratings name no bots"
        return Verdict(f"{_agreement(criteria)}There is no winner to name, as {known}.")
    if not verdicts:
        return Verdict(
            "There is no winner to name, as the labels have no order from worst to best."
        )
    if study.primary or len(criteria) == 1:
        return next(iter(verdicts.values()))
    return Verdict(
        "No primary measure was chosen, so each criterion has its own verdict and there is no "
        "overall winner.",
        basis=tuple(f"{name}: {verdict.sentence}" for name, verdict in verdicts.items()),
    )


def _agreement(criteria: Sequence[CriterionReport]) -> str:
    """With nothing to compare, this is what the reader came for."""
    found = sorted(
        (each.agreement.fleiss_kappa.estimate or 0, each.agreement.band)
        for each in criteria
        if each.agreement and each.agreement.band
    )
    if not found:
        return ""
    kappas = dict.fromkeys(f"{kappa:.3f}".replace("-", "−") for kappa, _ in (found[0], found[-1]))
    bands = dict.fromkeys(band for _, band in (found[0], found[-1]))
    return f"Agreement is {' to '.join(bands)}, with a Fleiss' kappa of {' to '.join(kappas)}. "


def _unbeaten(study: Study, winners: list[str]) -> str | None:
    wins = Counter(winners)
    return next((bot for bot in study.bots if wins[bot] == len(study.bots) - 1), None)


def _who(study: Study, report: CriterionReport) -> str:
    raters, noun = report.counts.raters, "simulated rater" if study.simulated else "rater"
    if not raters:
        return f"these {noun}s"
    return f"this one {noun}" if raters == 1 else f"these {counted(raters, noun)}"


def _win(study: Study, report: CriterionReport, winner: str, general: bool, tested: bool) -> str:
    who = _who(study, report)
    preferred = f"{who[0].upper()}{who[1:]} preferred {winner}"
    if general:
        return f"{preferred}, and the result holds for raters in general."
    if not report.counts.raters:
        return f"{preferred}; who gave which rating is not known, so it speaks for them alone."
    if tested:
        return f"{preferred}; more raters are needed to say that people in general would."
    return f"{preferred}; the result speaks for them, and not for people in general."


def _no_win(
    study: Study, report: CriterionReport, deciding: Sequence[Difference | PoweredDifference]
) -> str:
    opening = "No winner yet" if study.ending is Ending.OPEN else "No winner"
    who = _who(study, report)
    # Two bots' own votes can be few, and run against the ranking that all votes give.
    if len(report.leaderboard) > 2 and report.leaderboard[1].rank > 1:
        return (
            f"{opening}: {report.leaderboard[0].bot} leads the leaderboard, but the votes by {who} "
            "do not show that it beats every other bot."
        )
    top = deciding[0] if deciding else None
    if top is None or top.difference.estimate is None:
        return f"{opening}: the ratings by {who} are too few to compare the bots."
    if top.shown or top.difference.estimate < 1e-12:
        return f"{opening}: the ratings by {who} do not show that one bot beats all the others."
    return (
        f"{opening}: {top.first} is ahead of {top.second} with {who}, "
        "but by a gap that could be chance."
    )


def _measure(study: Study, report: CriterionReport) -> str:
    counts = report.counts
    noun = "vote" if study.design is Design.SIDE_BY_SIDE else "rating"
    parts = [counted(counts.ratings, f"simulated {noun}" if study.simulated else noun)]
    if counts.prompts:
        parts.append(f"on {counted(counts.prompts, 'prompt')}")
    if counts.raters:
        parts.append(f"by {counted(counts.raters, 'rater')}")
    left_out = f", leaving out {counts.left_out:,} not applicable" if counts.left_out else ""
    measure = "the mean vote" if noun == "vote" else report.score_name
    return f"The measure is {measure}{report.on}, from {' '.join(parts)}{left_out}."


def _method(study: Study, found: Comparison, powered: bool) -> str:
    if powered:
        return (
            f"As chosen at launch, differences are prediction-powered: people's ratings correct "
            f"the model-labelled ones of {study.judge}. Holm-adjusted p must be below 0.05."
        )
    if found.run is None:
        return (
            f"Method: {found.method}. A winner beats every other bot, with a Holm-adjusted p "
            "below 0.05."
        )
    rule = "A winner beats every other bot."
    if study.plan is Plan.FIND_BEST:
        rule = "A bot that a rival has beaten is retired, and the last one left wins."
    run = counted(found.run, "rater" if study.live_chat else "fully rated prompt")
    return (
        f"{SEQUENCE_BECAUSE[study.ending]}, so differences are confidence sequences over the "
        f"first {run}, which hold however often one looks. {rule}"
    )


def _listed(parts: list[str]) -> str:
    more = f"; and {len(parts) - MOST_LISTED:,} more" if len(parts) > MOST_LISTED else ""
    return "; ".join(parts[:MOST_LISTED]) + more
