"""Runs that differ in their seed alone, as one network, and one network's lead over the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from bots.models import TrainingRun
from stats.comparison.bleu import Column

if TYPE_CHECKING:
    from stats.methods.results import Tests


@dataclass(frozen=True)
class Network:
    name: str
    runs: tuple[TrainingRun, ...]

    @property
    def bots(self) -> list[int]:
        return [run.bot_id for run in self.runs]

    @property
    def scored_on(self) -> tuple:
        """Losses compare only where they rest on the same tokens of the same pairs."""
        run = self.runs[0]
        return run.settings.tokens, run.settings.max_length, run.vocabulary_size, run.pairs

    def one_per_seed(self, values: Mapping[int, float]) -> dict[int, float]:
        """By bot. A seed trained twice counts once, or it would pass for agreement among seeds."""
        latest = {run.settings.seed: run.bot_id for run in self.runs if run.bot_id in values}
        return {bot: values[bot] for bot in latest.values()}


@dataclass(frozen=True)
class Lead:
    """By how much the chosen network does better than another. Below 0, it does worse."""

    estimate: float
    interval: list[float] | None
    p_holm: float | None
    shown: bool


@dataclass(frozen=True)
class OverSeeds:
    mean: float
    standard_deviation: float | None
    seeds: int
    lead: Lead | None = None


Figures = dict[Network, OverSeeds]


def networks_of(runs: Sequence[TrainingRun]) -> list[Network]:
    """Each is called after its architecture or, where two share one, after its first bot."""
    groups = defaultdict(list)
    for run in runs:
        groups[replace(run.settings, seed=0), run.vectors_name].append(run)
    uses = Counter(group[0].network_name for group in groups.values())

    def name(run: TrainingRun) -> str:
        alone = uses[run.network_name] == 1
        return run.network_name if alone else re.sub(r", seed \d+$", "", run.bot.name)

    return [Network(name(group[0]), tuple(group)) for group in groups.values()]


def losses(networks: Sequence[Network], chosen: Network) -> tuple[Figures, Figures]:
    """Training and validation loss, at the epoch that each bot keeps."""
    kept = {run.bot_id: run.kept_epoch for network in networks for run in network.runs}
    training = _by_network(networks, {bot: e.loss for bot, e in kept.items() if e})
    validation = _by_network(networks, {bot: e.validation_loss for bot, e in kept.items() if e})
    alike = {each: own for each, own in validation.items() if each.scored_on == chosen.scored_on}
    return _figures(training), _figures(validation, _leads(alike, chosen, better=-1))


def bleu_scores(networks: Sequence[Network], chosen: Network, column: Column) -> Figures:
    values = _by_network(networks, {bot: each.estimate for bot, each in column.by_bot.items()})
    return _figures(values, _leads(values, chosen, better=1, column=column))


Values = Mapping[Network, Mapping[int, float]]  # by network, then bot


def _by_network(networks: Sequence[Network], by_bot: Mapping[int, float]) -> Values:
    return {network: own for network in networks if (own := network.one_per_seed(by_bot))}


def _figures(values: Values, leads: Mapping[Network, Lead] | None = None) -> Figures:
    return {
        network: OverSeeds(
            mean=fmean(own.values()),
            standard_deviation=stdev(own.values()) if len(own) > 1 else None,
            seeds=len(own),
            lead=leads.get(network) if leads else None,
        )
        for network, own in values.items()
    }


def _leads(
    values: Values, chosen: Network, better: int, column: Column | None = None
) -> dict[Network, Lead]:
    """`better` is 1 where higher is better, and -1 where lower is."""
    if chosen not in values or len(values) < 2:
        return {}
    from stats.methods.results import LEVEL
    from stats.report.figures import intervals, numbers

    # With the chosen network first, its pairs come first. The others count in Holm's adjustment,
    # since the choice may have been made after seeing who leads.
    rivals = [network for network in values if network != chosen]
    tests = _tests([values[network] for network in (chosen, *rivals)], better, column)
    found = zip(rivals, tests.estimate, intervals(tests), numbers(tests.p_holm), strict=False)
    return {
        rival: Lead(float(gap), interval and list(interval), p, shown=p is not None and p < LEVEL)
        for rival, gap, interval, p in found
    }


def _tests(groups: Sequence[Mapping[int, float]], better: int, column: Column | None) -> "Tests":
    import numpy as np

    from stats.methods.seeds import compare_over_seeds

    covariance = None
    if column:
        shares = np.array([[(bot in own) / len(own) for bot in column.by_bot] for own in groups])
        covariance = shares @ np.array(column.covariance) @ shares.T
    return compare_over_seeds([[better * v for v in own.values()] for own in groups], covariance)
