import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from bots.corpora.choices import FORMATS, Choices
from bots.corpora.recipe import PRESETS, STEP_TITLES
from evalsite.startup import set_up_django

Command = Callable[..., None]

READING = [
    click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path)),
    click.option("--chatterbot", is_flag=True, help="Read the built-in corpus, in place of PATHS."),
    click.option("--language", default="english", help="Of the built-in corpus."),
    click.option("--category", "categories", multiple=True, help="Of ChatterBot. Repeatable."),
    click.option("--format", type=click.Choice(list(FORMATS)), help="By default, recognised."),
    click.option("--prompt-column", default="", help="Of a table of pairs."),
    click.option("--response-column", default="", help="Of a table of pairs."),
    click.option("--header/--no-header", default=None, help="Whether a table names its columns."),
    *(
        click.option(f"--{column}-column", default="", help="Of a log with a row per message.")
        for column in ("conversation", "speaker", "text", "time")
    ),
    click.option("--agent", "agents", multiple=True, help="Who replies in a log. Repeatable."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
]
CLEANING = [
    click.option("--preset", type=click.Choice(list(PRESETS)), default="default"),
    *(
        click.option(f"--{flag}/--no-{flag}", default=None, help=f"{title}.")
        for flag, title in ((step.replace("_", "-"), title) for step, title in STEP_TITLES.items())
    ),
    click.option("--max-words", type=int, help="The length limit. 0 means none."),
    click.option("--percentile", type=float, help="Set the length limit at this percentile."),
    click.option("--truncate/--drop", default=None, help="What happens over the limit."),
    click.option("--min-word-count", type=int, help="Rarer words become the unknown token."),
    click.option("--test", type=float, help="The test split's share, such as 0.2."),
    click.option("--validation", type=float, help="The validation slice's share of the rest."),
    click.option("--seed", type=int, help="Of the split."),
]


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@click.group()
def corpus() -> None:
    """Look into a corpus, or add one to a project."""


@corpus.command()
@options(*READING)
def inspect(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Print the format of files, folders or archives, and their pairs before any filtering."""
    from bots.corpora.reading import read_corpus

    name, dialogues = read_corpus(paths, _choices(paths, given))
    found = {"format": name, "pairs": dialogues.pair_count, "notes": dialogues.notes}
    lines = [f"{FORMATS[name]}: {dialogues.pair_count:,} pairs", *dialogues.notes]
    click.echo(json.dumps(found, indent=2) if as_json else "\n".join(lines))


@corpus.command()
@click.option("--project", help="Its name or id. Not needed on a site with one project.")
@click.option("--name", default="", help="By default, the file's.")
@options(*READING, *CLEANING)
def add(
    paths: tuple[Path, ...],
    project: str | None,
    name: str,
    preset: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Read, clean and split a corpus into a project. Options override the preset."""
    choices, chosen = _choices(paths, given), PRESETS[preset]
    splitting = replace(chosen.splitting, **_take(given, "test", "validation", "seed"))
    changes = _take(given, *given)
    if "max_words" in changes:
        changes = {"percentile": None} | changes | {"max_words": changes["max_words"] or None}
    recipe = replace(chosen.recipe, **changes)
    set_up_django()
    from rich.console import Console
    from rich.progress import Progress

    from bots.actions.corpora import add_corpus
    from bots.commands.finding import find_project
    from evalsite.data.schema import require_current

    require_current()
    with Progress(console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task("Reading", total=None)

        def report(done: float, total: float, note: str) -> None:
            bars.update(bar, completed=done, total=total or None, description=note)

        added = add_corpus(find_project(project), name, paths, choices, recipe, splitting, report)
    splits = added.summary["splits"]
    facts = {"id": added.pk, "name": added.name, "format": added.format, "pairs": added.size}
    sentence = (
        f'Added "{added}": {added.size:,} of {added.summary["found"]:,} pairs ({splits["train"]:,} '
        f"training, {splits['validation']:,} validation, {splits['test']:,} test)."
    )
    lines = [sentence, *added.summary["notes"]]
    click.echo(json.dumps(facts | {"splits": splits}, indent=2) if as_json else "\n".join(lines))


def _choices(paths: tuple[Path, ...], given: dict[str, Any]) -> Choices:
    if given.pop("chatterbot") == bool(paths):
        raise click.UsageError("Give either PATHS, or --chatterbot for the built-in corpus.")
    return Choices(**_take(given, *Choices.__dataclass_fields__))


def _take(given: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := given.pop(name)) is not None}
