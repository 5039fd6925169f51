"""The report: everything that dashboards, documents and the API show, already computed.

Bots, criteria and raters are given by name. Shares and differences of shares run from 0 to 1;
means and their differences are in the criterion's own units. No number is ever NaN.
"""

from dataclasses import dataclass

from stats.methods.results import ChiSquared, Counts, Estimate, Interval
from stats.study import OVERALL, Criterion, Design, Ending, Measure, Plan, Score


@dataclass(frozen=True)
class Verdict:
    sentence: str  # says whom it speaks for
    winner: str | None = None
    general: bool = False  # the winner also wins for raters in general
    basis: tuple[str, ...] = ()  # sentences: the measure, the counts, the method, what to do next
    shown: tuple[tuple[str, str], ...] = ()  # (better, worse), for each difference that was shown
    prompts_needed: int | None = None  # a new round with 80% power at the gap between the leaders


@dataclass(frozen=True)
class BotScores:
    """One bot on one criterion, or on all together. A score that does not apply is None."""

    bot: str
    counts: Counts
    labels: tuple[int, ...]  # ratings per label, worst first; of votes: losses, ties, wins
    score: Estimate | None = None  # the one compared: one of the four below
    p_top1: Estimate | None = None
    best_label: Estimate | None = None
    mean: Estimate | None = None
    win_rate: Estimate | None = None  # a tie is half a win
    general: Interval | None = None  # the interval of `score` for raters in general
    consensus: tuple[int, ...] = ()  # responses per consensus label
    consensus_p_top1: float | None = None


@dataclass(frozen=True)
class Difference:
    """`first` less `second`, of which `first` is not behind. Of votes: the mean vote, -1 to 1."""

    first: str
    second: str
    difference: Estimate  # for these raters
    counts: Counts
    shown: bool = False  # `first` beats `second`
    p: float | None = None  # None under a confidence sequence
    p_holm: float | None = None
    general: Interval | None = None  # for raters in general
    general_p_holm: float | None = None
    shown_in_general: bool = False
    votes: tuple[int, int, int] | None = None  # `first`'s losses, ties and wins


@dataclass(frozen=True)
class RaterPair:
    first: str
    second: str
    responses: int
    cohen_kappa: Estimate


@dataclass(frozen=True)
class Agreement:
    responses: int  # with two ratings or more
    singly_rated: int
    ratings: int  # of `responses`
    fleiss_kappa: Estimate
    band: str | None  # Landis and Koch's word for kappa: "poor", "slight", ... "almost perfect"
    krippendorff_alpha: Estimate  # ordinal or nominal: see its method
    gwet_ac1: Estimate
    raw_agreement: Estimate
    label_kappas: tuple[float | None, ...]  # each label against the rest; None if never varied
    rater_pairs: tuple[RaterPair, ...] = ()  # among the 20 raters who rated most
    note: str = ""  # such as: kappa is low because one label dominates


@dataclass(frozen=True)
class Consensus:
    labels: tuple[int, ...]  # responses per consensus label
    responses: int
    no_majority: int


@dataclass(frozen=True)
class Standing:
    bot: str
    strength: Estimate  # Bradley-Terry; all bots' strengths sum to 1
    rank: int  # within its group
    group: int = 1  # bots that no chain of votes connects are in different groups


@dataclass(frozen=True)
class CriterionReport:
    criterion: Criterion
    counts: Counts
    labels: tuple[int, ...]  # ratings per label, worst first
    score: Score | None  # what bots are compared on; None for unordered labels and for votes
    score_name: str  # "P_top1", "share of suitable", "mean score", "win rate" or ""
    scale: Interval  # the least and most that the compared score can be
    agreement: Agreement | None = None  # None with counts per bot only
    consensus: Consensus | None = None
    bots: tuple[BotScores, ...] = ()  # in the study's order; empty where bots are not known
    differences: tuple[Difference, ...] = ()  # the leader's first
    verdict: Verdict | None = None  # None where another criterion is primary, or nothing compares
    leaderboard: tuple[Standing, ...] = ()  # votes only, best first
    side_bias: Estimate | None = None  # votes only: the mean vote, +1 for left and -1 for right
    chi_squared: ChiSquared | None = None  # counts only
    prompt_variance: float | None = None  # of a prompt's difference, to plan a round with

    @property
    def name(self) -> str:
        return self.criterion.name

    @property
    def quoted(self) -> str:
        """The name within a sentence. A form's criteria are whole questions."""
        is_sentence = self.name.endswith(("?", ".")) or len(self.name.split()) > 3
        return f"“{self.name}”" if is_sentence else self.name

    @property
    def on(self) -> str:
        """What follows a measure's name: " on Fluency", or nothing if there is no name to give."""
        return f" on {self.quoted}" * (self.name != OVERALL)


@dataclass(frozen=True)
class SliceCriterion:
    name: str
    score_name: str
    bots: tuple[BotScores, ...]  # with `score`, `counts` and `labels`
    fleiss_kappa: Estimate


@dataclass(frozen=True)
class Slice:
    """Descriptive figures for part of the prompts."""

    kind: str  # "tag" or "seen"
    name: str  # the tag, or "seen in training" / "not seen in training"
    counts: Counts
    criteria: tuple[SliceCriterion, ...]


@dataclass(frozen=True)
class RaterFigures:
    rater: str
    ratings: int
    left_out: int
    tasks: int  # those whose duration is known
    median_seconds: float | None  # per task
    leniency: float | None  # own label less the others' on the same response; whole scale = 1
    agreement: float | None  # the share of the others' labels that match this rater's
    flags: tuple[str, ...] = ()  # why this rater stands out, in words
    excluded: str | None = None  # the reason, if excluded


@dataclass(frozen=True)
class WithExcluded:
    """The result had nobody been excluded. The rest of the report leaves their ratings out."""

    raters: tuple[tuple[str, str], ...]  # (rater, reason)
    ratings: int  # given by them
    verdict: Verdict
    criteria: tuple[SliceCriterion, ...]


@dataclass(frozen=True)
class MetricDifference:
    first: str
    second: str
    difference: Estimate


@dataclass(frozen=True)
class Metric:
    key: str  # "bleu", "chrf", "rouge_l", "distinct_1", "length", ...
    name: str
    signature: str  # sacrebleu's, or a definition in words
    bots: tuple[tuple[str, Estimate], ...]
    differences: tuple[MetricDifference, ...] = ()
    correlations: tuple[tuple[str, Estimate], ...] = ()  # (criterion, Spearman's over responses)


@dataclass(frozen=True)
class Retirement:
    bot: str
    rival: str
    prompts: int  # fully rated when it happened
    reason: str


@dataclass(frozen=True)
class Trace:
    """How the interval of `first` less `second` narrowed."""

    first: str
    second: str
    points: tuple[tuple[int, float, float, float], ...]  # prompts, estimate, low, high


@dataclass(frozen=True)
class Race:
    """The course of a find-the-best round."""

    prompts: int  # the run of fully rated prompts
    remaining: tuple[str, ...]
    retirements: tuple[Retirement, ...]
    traces: tuple[Trace, ...]  # the leader against each other bot
    ratings_used: int  # on the primary criterion
    ratings_budget: int  # had every bot been rated on every prompt
    ratings_saved: int  # so far, unless one bot is left
    waiting: int = 0  # prompts with ratings that wait for an earlier prompt to be fully rated


@dataclass(frozen=True)
class JudgeAgreement:
    criterion: str
    responses: int  # labelled by the judge and by people
    unusable: int  # responses without a usable answer from the judge
    with_raters: Estimate  # kappa of the judge against a rater
    among_raters: Estimate  # kappa of one rater against another
    labels: tuple[tuple[str, tuple[int, ...]], ...] = ()  # per bot, model-labelled, worst first


@dataclass(frozen=True)
class PoweredDifference:
    first: str
    second: str
    difference: Estimate  # prediction-powered
    people_alone: Estimate
    correlation: float | None  # of the judge's per-prompt differences with people's
    ratings_worth: int  # further human ratings that would narrow the interval as much
    p_holm: float | None = None
    shown: bool = False


@dataclass(frozen=True)
class JudgeReport:
    """Model-labelled throughout. None of it enters kappa or the human scores."""

    judge: str
    agreement: tuple[JudgeAgreement, ...]
    differences: tuple[PoweredDifference, ...] = ()  # on the primary measure
    decides: bool = False  # the verdict rests on these differences
    sentence: str = ""  # what the judge was worth, or why there is no estimate


@dataclass(frozen=True)
class Report:
    title: str
    design: Design
    plan: Plan
    ending: Ending
    simulated: bool
    seed: int
    bots: tuple[str, ...]
    counts: Counts
    primary: Measure | None  # the study's, or that of its only criterion
    sequential: bool  # differences are confidence sequences, valid however often one looks
    verdict: Verdict
    criteria: tuple[CriterionReport, ...]
    overall: tuple[BotScores, ...] = ()  # over all criteria together
    breakdown: tuple[Slice, ...] = ()
    raters: tuple[RaterFigures, ...] = ()
    with_excluded: WithExcluded | None = None
    metrics: tuple[Metric, ...] = ()  # filled by `with_metrics`, which is slow
    race: Race | None = None
    judge: JudgeReport | None = None
    notes: tuple[str, ...] = ()

    @property
    def headline(self) -> CriterionReport | None:
        """The criterion that the verdict rests on."""
        name = self.primary.criterion if self.primary else None
        return next((criterion for criterion in self.criteria if criterion.name == name), None)
