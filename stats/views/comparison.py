from collections.abc import Sequence

from django.http import HttpResponse
from django.shortcuts import render

from bots.training import curves
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.models import Role
from stats.comparison.building import compare_runs
from stats.comparison.networks import Network

CURVES = {"Training loss": "loss", "Validation loss": "validation_loss"}


@member(Role.VIEWER)
def compare(request: ProjectRequest) -> HttpResponse:
    found = compare_runs(request.project, *map(request.GET.get, ("corpus", "prompts", "bot")))
    charts = found and {title: _chart(found.networks, loss) for title, loss in CURVES.items()}
    return render(request, "stats/comparison/page.html", {"comparison": found, "charts": charts})


def _chart(networks: Sequence[Network], loss: str) -> curves.Chart:
    """A line for each run, in its network's colour."""
    series = [
        curves.Series(
            network.name,
            [getattr(epoch, loss) for epoch in run.epochs],
            colour=place % curves.COLOURS,
            dashed=place // curves.COLOURS % 2 == 1,
        )
        for place, network in enumerate(networks)
        for run in network.runs
    ]
    return curves.chart(series, max(len(each.losses) for each in series))
