"""Rounds that follow from other rounds: clones, pilots, and a pilot's real round."""

from dataclasses import asdict
from typing import Any

from django.db import transaction

from annotations import places
from annotations.drafts import save_draft
from annotations.models import Check, Round
from annotations.opening import open_to_raters
from annotations.planner import PilotFigures
from annotations.preflight import entrants_of
from annotations.raters import add_raters
from evalsite.accounts.models import User
from evalsite.errors import UserError

PILOT_PROMPTS = 15
PILOT_CONVERSATIONS = 3
PILOT_PAIRS = 3

# A copy starts afresh on these. It keeps every other field, so a new setting is copied by itself.
NOT_COPIED = {
    "id",
    "seed",
    "simulated",
    "open_link_token",
    "status",
    "launch_job",
    "case_count",
    "places",
    "filled",
    "waived",
    "revision",
    "retired",
    "paused",
    "stopped",
    "settled",
    "extended",
    "deleted",
    "unmasked",
    "notes",
    "reply_seconds",
    "created_at",
    "launched_at",
    "closed_at",
}


def clone(round: Round) -> Round:
    """A draft with the same design, terms and checks, and with no raters."""
    return _copy(round, name=_suffixed(round.name, " (copy)"))


@transaction.atomic
def launch_pilot(draft: Round, user: User | None) -> None:
    make_pilot(draft)
    open_to_raters(draft, user)


def make_pilot(draft: Round) -> None:
    """Cut the draft down to a small trial, and keep its full size for the real round."""
    with places.locked(draft.pk) as stored:
        if stored.status == Round.Status.DRAFT and not stored.is_pilot:
            most = PILOT_CONVERSATIONS if stored.is_live else PILOT_PROMPTS
            trial = {
                "name": _suffixed(stored.name, " (pilot)"),
                "size": min(stored.size or most, most),
                "plan": Round.Plan.FIXED,
                "overlap": 1,
                "judge_decides": False,
            }
            if stored.kind == Round.Kind.SIDE_BY_SIDE:
                trial["pairs_per_prompt"] = min(stored.pairs_per_prompt or PILOT_PAIRS, PILOT_PAIRS)
            real = {field: getattr(stored, field) for field in trial}
            Round.objects.filter(pk=stored.pk).update(is_pilot=True, after_pilot=real, **trial)
    draft.refresh_from_db()


@transaction.atomic
def promote(pilot: Round, figures: PilotFigures) -> Round:
    """The real round as a draft: full size, none of the pilot's ratings, and new private links."""
    if not pilot.is_pilot:
        raise UserError("Only a pilot can be copied into a real round. Clone this round instead.")
    real = {"name": pilot.name.removesuffix(" (pilot)"), **pilot.after_pilot}
    draft = _copy(pilot, **real, is_pilot=False, after_pilot={}, pilot_figures=asdict(figures))
    add_raters(draft, list(pilot.raters.invited().values_list("name", flat=True)))
    return draft


@transaction.atomic
def _copy(round: Round, **changes: Any) -> Round:
    kept = (field for field in Round._meta.fields if field.name not in NOT_COPIED)
    draft = Round(**{field.attname: getattr(round, field.attname) for field in kept} | changes)
    save_draft(draft, entrants_of(round))
    checks = list(round.checks.order_by("pk"))
    for check in checks:
        check.pk, check.round = None, draft
    Check.objects.bulk_create(checks)
    return draft


def _suffixed(name: str, suffix: str) -> str:
    return name[: 200 - len(suffix)] + suffix
