"""Says in a sentence whether the chosen network's advantage exceeds the spread between seeds."""

from dataclasses import dataclass

from stats.comparison.networks import Figures, Network, OverSeeds


@dataclass(frozen=True)
class Finding:
    """`advantage_shown`: the chosen network beats each of the others by more than luck."""

    measure: str
    advantage_shown: bool
    text: str


def finding(measure: str, figures: Figures, chosen: Network) -> Finding | None:
    """None where there is nothing to compare the chosen network with."""
    leads = {network: each.lead for network, each in figures.items() if each.lead}
    if not leads:
        return None
    best = min(leads, key=lambda network: leads[network].estimate)
    gap = leads[best].estimate
    rival = best.name + ", the best of the others" * (len(leads) > 1)
    place = "level with" if gap == 0 else f"{abs(gap):.3f} {'better' if gap > 0 else 'worse'} than"
    untested = [network for network, lead in leads.items() if lead.p_holm is None]
    unbeaten = [each for each, lead in leads.items() if not (lead.shown and lead.estimate > 0)]
    if gap < 0 and leads[best].shown:
        outcome = "No advantage: it trails by more than the luck of seeds."
    elif gap <= 0 and best not in untested:
        outcome = "No advantage, though the gap is within the luck of seeds."
    elif untested:
        outcome = _why_untested(figures, [chosen, *untested])
    elif unbeaten:
        over = "" if best in unbeaten else f" over {unbeaten[0].name}"
        outcome = f"Its advantage{over} is within the luck of seeds."
    else:
        outcome = "Its advantage exceeds the luck of seeds."
    spread = _spread(figures[chosen], figures[best])
    return Finding(measure, not unbeaten, f"{chosen.name} is {place} {rival}.{spread} {outcome}")


def _spread(*pair: OverSeeds) -> str:
    own, other = (each.standard_deviation for each in pair)
    if own is None or other is None:
        return ""
    return f" Between seeds, their standard deviations are {own:.3f} and {other:.3f}."


def _why_untested(figures: Figures, networks: list[Network]) -> str:
    from stats.methods.seeds import FEWEST_SEEDS

    if min(figures[network].seeds for network in networks) < FEWEST_SEEDS:
        return f"To tell a difference from luck, each network needs {FEWEST_SEEDS} seeds."
    return "The figure does not vary between seeds, so it cannot be tested."
