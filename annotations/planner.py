"""How much work a design is, and what it can show. Gaps are shares of the score's whole range."""

import math
from dataclasses import dataclass

from annotations.launching import Workload, workload_of
from annotations.models import Round
from stats.methods import planning

# Without a pilot. A vote spans twice the range of a share, and raters' votes agree less.
BETWEEN_PROMPTS_OF_VOTES, WITHIN_PROMPT_OF_VOTES = 0.2, 0.6
# The share of the best label lies near 50%, where a share varies most; P_top1 lies near 80%.
BEST_LABEL_FACTOR = (0.5 * 0.5) / (0.8 * 0.2)
# Live chat is analysed by rater, so it takes a crowd. A t test on ten raters needs this much more
# data than a test on many does: ((2.262 + 0.883) / (1.960 + 0.842))², by the quantiles of each.
LIVE_CHAT_RATERS, LIVE_CHAT_FACTOR = 10, 1.26
SECONDS_PER_TURN = 30
CHARACTERS_PER_SECOND = 24  # about 240 words a minute


@dataclass(frozen=True)
class PilotFigures:
    measure: str  # see `measure_of`
    raters_per_prompt: int
    variance: float | None  # of one prompt's difference, on a scale from 0 to 1
    seconds_per_rating: float | None


@dataclass(frozen=True)
class Forecast:
    work: Workload
    seconds: float  # of raters' time
    gap: float  # the smallest that it shows four times in five
    variance_from_pilot: bool
    pace_from_pilot: bool

    @property
    def points(self) -> float:
        return round(self.gap * 100, 1 if self.gap < 0.1 else 0)


@dataclass(frozen=True)
class Need:
    gap: float
    prompts: int  # or, in live chat, conversations per bot or pair
    seconds: float  # of raters' time


def usual_raters(round: Round) -> int:
    """How many raters the forecast counts on."""
    return LIVE_CHAT_RATERS if round.is_live else round.raters_per_prompt


def measure_of(round: Round) -> str:
    score = "votes" if round.is_paired else round.primary_score
    return f"{round.kind}:{score}:{round.primary_criterion}"


def forecast(round: Round, arms: int, available: int, length: float = 0) -> Forecast:
    """The round need not be saved.

    `available` counts the prompts that its arms have answered, and `length` the characters of a
    usual response.
    """
    work = workload_of(round, arms, available)
    gap = planning.detectable_gap(work.prompts, arms, variance=_variance(round, arms))
    if pace := _pilot_pace(round):
        seconds = work.ratings * pace
    else:
        reading = (2 if round.is_paired else arms) * length / CHARACTERS_PER_SECOND
        before_rating = round.chat_turns * SECONDS_PER_TURN if round.is_live else reading
        seconds = work.tasks * before_rating + work.ratings * planning.SECONDS_PER_RATING
    return Forecast(work, seconds, gap, bool(_pilot_factor(round)), bool(pace))


def need_for(gap: float, round: Round, arms: int, present: Forecast) -> Need:
    """The size at which this design shows `gap` four times in five."""
    prompts = planning.prompts_needed(gap, _variance(round, arms), math.comb(arms, 2))
    return Need(gap, prompts, present.seconds * prompts / max(present.work.prompts, 1))


def _variance(round: Round, arms: int) -> float:
    """Of the difference between two arms, per prompt drawn."""
    noise = round.overlap / round.raters_per_prompt + 1 - round.overlap
    variance = _usual_variance(round, noise) * (_pilot_factor(round) or 1)
    if round.is_live:
        return variance * LIVE_CHAT_FACTOR
    if round.kind == Round.Kind.SIDE_BY_SIDE and round.pairs_per_prompt:
        return variance * max(math.comb(arms, 2) / round.pairs_per_prompt, 1)
    return variance


def _usual_variance(round: Round, noise: float) -> float:
    """`noise` is the part of one rater's noise that is left after averaging a prompt's raters."""
    noise = 1 if round.is_live else noise
    if round.is_paired:
        return BETWEEN_PROMPTS_OF_VOTES + WITHIN_PROMPT_OF_VOTES * noise
    factor = BEST_LABEL_FACTOR if round.primary_score == Round.Score.BEST_LABEL else 1
    return factor * (planning.BETWEEN_PROMPTS + planning.WITHIN_PROMPT * noise)


def _pilot(round: Round) -> PilotFigures | None:
    """A pilot says nothing about another measure or another kind of round."""
    figures = PilotFigures(**round.pilot_figures) if round.pilot_figures else None
    return figures if figures and figures.measure == measure_of(round) else None


def _pilot_factor(round: Round) -> float | None:
    if (pilot := _pilot(round)) and pilot.variance:
        return pilot.variance / _usual_variance(round, 1 / pilot.raters_per_prompt)
    return None


def _pilot_pace(round: Round) -> float | None:
    return pilot.seconds_per_rating if (pilot := _pilot(round)) else None
