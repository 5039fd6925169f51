"""`evalsite plan`: how large a round must be, with no server or database."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from evalsite.errors import UserError
from stats.methods.planning import plan_round

COUNT = click.IntRange(1, 1000)


@click.command()
@click.option(
    "--gap",
    type=float,
    required=True,
    help="The least that matters: 0.08 is 84% against 76%.",
)
@click.option("--bots", type=click.IntRange(2, 1000), default=2, show_default=True)
@click.option("--raters-per-prompt", type=COUNT, help="[default: 3]")
@click.option("--criteria", type=COUNT, help="[default: 4, or the pilot's]")
@click.option("--seconds-per-rating", type=float, help="[default: 4, or the pilot's]")
@click.option(
    "--pilot",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Ratings whose variance to use. The gap is then in the units of their measure.",
)
@click.option("--primary", metavar="CRITERION[:SCORE]", help="The pilot's measure.")
@click.option("--labels", metavar="LIST", multiple=True, help="The pilot's labels, as for analyze.")
@click.option("--json", "wants_json", is_flag=True, help="Print the plan as JSON.")
def plan(
    gap: float,
    bots: int,
    pilot: Path | None,
    primary: str | None,
    labels: tuple[str, ...],
    wants_json: bool,
    **given: Any,
) -> None:
    """Work out the prompts and rater-hours that show a gap four times out of five."""
    settings = {name: value for name, value in given.items() if value is not None}
    if pilot and "raters_per_prompt" in settings:
        raise UserError("A pilot's variance holds for its own raters per prompt. Leave one out.")
    size = plan_round(
        gap, bots, **(_from_pilot(pilot, primary, labels) if pilot else {}) | settings
    )
    if wants_json:
        click.echo(json.dumps(asdict(size), indent=2))
        return
    click.echo(
        f"To show a gap of {gap:g} among {bots} bots: {size.prompts:,} prompts, "
        f"{size.ratings:,} ratings and about {size.rater_hours:,.1f} rater-hours."
    )
    click.echo(size.assumption)


def _from_pilot(path: Path, primary: str | None, labels: tuple[str, ...]) -> dict[str, Any]:
    from stats.imports.options import Options
    from stats.imports.reading import read_study
    from stats.report import build_report
    from stats.study import Design, Ending, Plan

    study = read_study(path, Options(primary=primary, labels=labels), path.name)
    # Nobody is declared the winner here, so it does not matter how the pilot ended.
    report = build_report(replace(study, plan=Plan.FIXED, ending=Ending.AS_PLANNED))
    headline = report.headline
    if headline is None:
        names = ", ".join(criterion.name for criterion in report.criteria)
        raise UserError(f"Name the pilot's measure with --primary. Its criteria are: {names}.")
    if not (headline.prompt_variance and headline.consensus):
        raise UserError(
            f"{path.name} gives no variance. A pilot needs two bots on at least two prompts, "
            "with ratings that differ."
        )
    figures: dict[str, Any] = {
        "variance": headline.prompt_variance,
        "criteria": len(report.criteria),
        "raters_per_prompt": round(headline.counts.ratings / headline.consensus.responses),
        "paired": report.design is Design.SIDE_BY_SIDE,
    }
    if seconds := sum((each.median_seconds or 0) * each.tasks for each in report.raters):
        figures["seconds_per_rating"] = seconds / report.counts.ratings
    return figures
