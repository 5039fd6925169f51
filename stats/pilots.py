"""What a pilot's statistics tell its researcher, and its real round."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from annotations.conduct import latest_sittings, seconds_per_label
from annotations.copies import promote
from annotations.models import Round
from annotations.pages.access import in_round, to_page
from annotations.planner import PilotFigures, measure_of
from evalsite.accounts.access import ProjectRequest
from evalsite.accounts.models import Role
from stats import snapshots
from stats.sources import RoundSource

# With fewer prompts than this, a variance says less than the typical one does.
FEWEST_PROMPTS = 8


def promote_pilot(pilot: Round) -> Round:
    """The real round as a draft, planned with the pilot's variance and pace."""
    headline, variance = snapshots.current_report(RoundSource(pilot)).headline, None
    if headline and headline.prompt_variance and (headline.counts.prompts or 0) >= FEWEST_PROMPTS:
        variance = headline.prompt_variance / (headline.scale[1] - headline.scale[0]) ** 2
    sittings = latest_sittings(pilot)
    pace = seconds_per_label(sittings) if sittings else None
    # Live chat is analysed by rater, so its variance is not that of a conversation.
    variance = None if pilot.is_live else variance
    return promote(pilot, PilotFigures(measure_of(pilot), pilot.raters_per_prompt, variance, pace))


@require_POST
@in_round(Role.RESEARCHER)
def promotion(request: ProjectRequest, round: Round) -> HttpResponse:
    draft = promote_pilot(round)
    messages.success(
        request, "This is the real round. Reword what the pilot showed to be unclear, then launch."
    )
    return to_page("setup", draft)


@in_round(Role.VIEWER)
def agreement(request: ProjectRequest, round: Round) -> HttpResponse:
    snapshot = snapshots.refreshed(source := RoundSource(round))
    context = {"report": snapshots.read(snapshot), "stale": snapshots.if_stale(source, snapshot)}
    return render(request, "stats/pilot_agreement.html", context)


urlpatterns = [
    path("rounds/<int:round_id>/promote/", promotion, name="promote"),
    path("rounds/<int:round_id>/feedback/agreement/", agreement, name="round_agreement"),
]
