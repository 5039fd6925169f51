"""Lays a round's prompts and responses out as cases, the same way every time."""

import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, count, islice, repeat
from typing import NamedTuple

from annotations.blinding import even_out
from annotations.models import Case, Round
from annotations.models.rounds import ArmResponses
from bots.models import Prompt, Response, ResponseSet

OTHER_PROMPTS_SHOWN = 3
SAMPLED_RESPONSES = 2000


class Slot(NamedTuple):
    """A case before its responses are read."""

    draw: int
    prompt_id: int | None
    arms: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Reply:
    id: int
    digest: bytes  # of the text as raters see it
    repeats: tuple[int, ...]


_Replies = dict[tuple[int, int], _Reply]  # by arm and prompt


def prompt_set_ids(round: Round) -> list[int]:
    response_sets = ResponseSet.objects.filter(arms__round=round)
    return sorted(set(response_sets.values_list("prompt_set", flat=True)))


def arms_by_response_set(round: Round) -> dict[int, int]:
    links = ArmResponses.objects.filter(arm__round=round)
    return dict(links.values_list("response_set", "arm__position"))


def shuffled_prompt_ids(round: Round) -> list[int]:
    """All prompts in the order that the seed draws them. People rate the first `round.size`."""
    prompts = Prompt.objects.filter(prompt_set__in=prompt_set_ids(round))
    ids = list(prompts.order_by("prompt_set", "position").values_list("pk", flat=True))
    random.Random(round.seed).shuffle(ids)
    return ids


def places_in(round: Round, draws: int) -> int:
    """The places on one case of each of the first `draws` prompts."""
    if round.is_live:
        return draws
    return draws + (round.raters_per_prompt - 1) * math.ceil(draws * round.overlap - 1e-9)


def raters_needed(round: Round, draw: int) -> int:
    """The prompts with every rater are spread evenly, so any stretch of the order has its share."""
    return places_in(round, draw + 1) - places_in(round, draw)


def lay_out(round: Round) -> Iterator[Case]:
    """Unsaved cases in order. A larger `round.size` only adds cases at the end."""
    replies = _replies(round)
    for position, slot in enumerate(slots(round, round.arms.count())):
        yield _case(round, position, slot, replies)


def sample_case(round: Round, position: int) -> Case | None:
    """One case of `lay_out`. In a large round, repeats are counted among some prompts only."""
    arms = round.arms.count()
    slot = next(islice(slots(round, arms), position, None), None)
    if slot is None or round.is_live:
        return slot and _case(round, position, slot, {})
    prompts = Prompt.objects.filter(prompt_set__in=prompt_set_ids(round))
    some = prompts.order_by("prompt_set", "position").values_list("pk", flat=True)
    among = [slot.prompt_id, *some[: SAMPLED_RESPONSES // arms]]
    return _case(round, position, slot, _replies(round, prompt__in=among))


def _line_ups(round: Round, arms: int) -> Iterator[list[tuple[int, ...]]]:
    """For each draw, the arms that meet. Pairs take turns, so all meet equally often."""
    width = 2 if round.is_paired else 1 if round.is_live else arms
    groups = list(combinations(range(arms), width))
    share = (
        len(groups) if round.is_live else min(round.pairs_per_prompt or len(groups), len(groups))
    )
    shuffler = random.Random(round.seed)
    waiting: list[tuple[int, ...]] = []
    for _ in count():
        chosen, waiting = waiting[:share], waiting[share:]
        if len(chosen) < share:
            fresh = shuffler.sample(groups, len(groups))
            chosen += (added := [g for g in fresh if g not in chosen][: share - len(chosen)])
            waiting = [group for group in fresh if group not in added]
        yield chosen


def slots(round: Round, arms: int) -> Iterator[Slot]:
    prompts: Iterable[int | None] = (
        repeat(None, round.size or 0) if round.is_live else shuffled_prompt_ids(round)[: round.size]
    )
    for draw, (prompt_id, groups) in enumerate(zip(prompts, _line_ups(round, arms), strict=False)):
        for group in groups:
            yield Slot(draw, prompt_id, group)


def _case(round: Round, position: int, slot: Slot, replies: _Replies) -> Case:
    columns = [replies[arm, slot.prompt_id] for arm in slot.arms] if slot.prompt_id else []
    looks = [(reply.digest, reply.repeats) for reply in columns]
    may_be_twins = round.kind == Round.Kind.RATING
    return Case(
        round=round,
        position=position,
        draw=slot.draw,
        prompt_id=slot.prompt_id,
        needed=raters_needed(round, slot.draw),
        arms=bytes(slot.arms),
        responses=[reply.id for reply in columns],
        twins=bytes(map(looks.index, looks) if may_be_twins else range(len(slot.arms))),
        repeats=[list(reply.repeats) for reply in columns],
    )


def _replies(round: Round, **only: object) -> _Replies:
    """Each arm's reply to each prompt, with the other prompts that got the same words from it."""
    arms = arms_by_response_set(round)
    rows = Response.objects.filter(response_set__in=arms, sample=0, **only)
    found = []
    askers: dict[tuple[int, bytes], dict[bytes, int]] = defaultdict(dict)
    for id, response_set, prompt_id, prompt, text in rows.values_list(
        "pk", "response_set", "prompt", "prompt__text", "text"
    ).iterator():
        words = _digest("".join(text.lower().split())) if round.rubric.repetition_note else b""
        shown = _digest(even_out(text) if round.even_out else text.strip())
        found.append((prompt_id, arms[response_set], id, shown, words, _digest(prompt)))
    # Here, because the database would sort the texts along with their keys.
    for prompt_id, arm, _, _, words, question in sorted(found):
        if words:
            askers[arm, words].setdefault(question, prompt_id)
    return {
        (arm, prompt_id): _Reply(id, shown, _repeats(askers[arm, words], question))
        for prompt_id, arm, id, shown, words, question in found
    }


def _repeats(askers: dict[bytes, int], question: bytes) -> tuple[int, ...]:
    if len(askers) < 2:
        return ()
    others = (prompt_id for asked, prompt_id in askers.items() if asked != question)
    return (len(askers) - 1, *islice(others, OTHER_PROMPTS_SHOWN))


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
