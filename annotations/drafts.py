"""A round before its launch: what it compares, and whether that makes sense."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from annotations import places
from annotations.models import Round
from annotations.rubrics import Rubric
from annotations.stock_rubrics import CONVERSATION, FOUR_CRITERIA
from annotations.validation import require_valid_fields
from bots.models import Bot, ResponseSet
from evalsite.accounts.models import Project
from evalsite.errors import UserError
from stats.methods.racing import OVERLAP

MAX_ARMS = 100
PLENTIFUL_PROMPTS = 300
Entrant = ResponseSet | Bot


def create_draft(
    project: Project, entrants: Sequence[Entrant], rubric: Rubric | None = None, **settings: Any
) -> Round:
    """A draft that compares response sets or, in live chat, bots. `settings` are Round's fields.

    Response sets with one name, on different prompt sets, form one arm.
    """
    round = Round(project=project, **settings)
    rubric = rubric or (CONVERSATION if round.is_live else FOUR_CRITERIA)
    round.rubric_definition = rubric.as_json()
    if not round.primary_criterion:
        names = [criterion.name for criterion in rubric.criteria]
        round.primary_criterion = "Interestingness" if "Interestingness" in names else names[0]
    if "primary_score" not in settings and not _has_p_top1(round):
        round.primary_score = Round.Score.MEAN
    if "overlap" not in settings:
        round.overlap = usual_overlap(round.plan, round.size, entrants)
    save_draft(round, entrants)
    return round


def usual_overlap(plan: str, size: int | None, entrants: Sequence[Entrant]) -> float:
    """Finding the best among plentiful prompts goes furthest with one rater on most of them."""
    prompt_sets = {each.prompt_set for each in entrants if isinstance(each, ResponseSet)}
    available = sum(prompt_set.size for prompt_set in prompt_sets)
    plentiful = min(size or available, available) >= PLENTIFUL_PROMPTS
    return OVERLAP if plan == Round.Plan.FIND_BEST and plentiful else 1


@transaction.atomic
def save_draft(round: Round, entrants: Sequence[Entrant]) -> None:
    """Store a new or edited draft with these arms."""
    if round.pk:
        with places.locked(round.pk) as stored:
            if stored.status != Round.Status.DRAFT:
                raise UserError("The round has been launched, so its design is frozen.")
    vars(round).pop("rubric", None)
    arms = _arms(round, entrants)
    round.name = round.name or automatic_name(entrants)
    _check_settings(round)
    round.save()
    round.arms.all().delete()
    for position, (name, members) in enumerate(arms.items()):
        first = members[0]
        bot = first if isinstance(first, Bot) else first.bot
        arm = round.arms.create(position=position, name=name, bot=bot)
        arm.response_sets.set([member for member in members if isinstance(member, ResponseSet)])


def automatic_name(entrants: Sequence[Entrant]) -> str:
    names = list(dict.fromkeys(entrant.name for entrant in entrants))
    if len(names) > 3:
        names = [names[0], f"{len(names) - 1} others"]
    return " vs ".join(names)[:200]


def _arms(round: Round, entrants: Sequence[Entrant]) -> dict[str, list[Entrant]]:
    kind, noun = (Bot, "bots") if round.is_live else (ResponseSet, "response sets")
    arms: dict[str, list[Entrant]] = defaultdict(list)
    for entrant in dict.fromkeys(entrants):
        if not isinstance(entrant, kind) or entrant.project_id != round.project_id:
            raise UserError(f"This kind of round compares {noun} of its own project.")
        arms[entrant.name].append(entrant)
    if not 2 <= len(arms) <= MAX_ARMS:
        raise UserError(f"Pick from 2 to {MAX_ARMS} {noun} with different names to compare.")
    response_sets = [entrant for entrant in entrants if isinstance(entrant, ResponseSet)]
    _check_shared_prompts(list(dict.fromkeys(response_sets)))
    if round.show_reference and any(s.bot.kind == Bot.Kind.REFERENCE for s in response_sets):
        raise UserError(
            "The reference answers are one of the bots, so showing them would give that bot away. "
            "Hide the reference answer, or leave that bot out."
        )
    return arms


def _check_shared_prompts(response_sets: list[ResponseSet]) -> None:
    answered = [(each.name, each.prompt_set) for each in response_sets]
    for name in dict(answered):
        for prompt_set in dict.fromkeys(prompt_set for _, prompt_set in answered):
            if (name, prompt_set) not in answered:
                raise UserError(
                    f'These response sets do not share their prompts: "{name}" has not answered '
                    f'"{prompt_set.name}". Pick sets that answer the same prompts, or add '
                    "that bot's responses to that prompt set first."
                )
            if answered.count((name, prompt_set)) > 1:
                raise UserError(f'Two response sets for "{prompt_set.name}" are named "{name}".')


def _has_p_top1(round: Round) -> bool:
    primary = (each for each in round.rubric.criteria if each.name == round.primary_criterion)
    return not round.is_paired and any(label.acceptable for c in primary for label in c.labels)


def _check_settings(round: Round) -> None:
    names = [criterion.name for criterion in round.rubric.criteria]
    if round.primary_criterion not in names:
        raise UserError(f"The primary criterion must be one of the rubric's: {', '.join(names)}.")
    if round.is_paired:
        round.primary_score = Round.Score.MEAN
    elif round.primary_score == Round.Score.P_TOP1 and not _has_p_top1(round):
        raise UserError(
            f"{round.primary_criterion} marks no label as acceptable, so it has no P_top1. "
            "Use the mean score."
        )
    if round.is_live and not round.size:
        raise UserError("Say how many conversations to hold with each bot or pair.")
    if round.is_live and round.plan == Round.Plan.FIND_BEST:
        raise UserError("Live chat has no shared prompts, so it needs a fixed size.")
    if round.judge_decides and (round.is_live or round.plan != Round.Plan.FIXED):
        raise UserError("Only a fixed-size round of prompts can rest its verdict on a judge.")
    require_valid_fields(round)
