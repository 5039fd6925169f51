from pathlib import Path
from typing import Any

import click

from bots.actions.importing import import_files
from bots.actions.prompt_sets import draw_prompts
from bots.commands.finding import find, find_project
from bots.sheets.sheet import Layout

in_project = click.option("--project", help="Its name or id, on a site with several.")


@click.group()
def prompts() -> None:
    """Make prompt sets, and upload responses."""


@prompts.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@in_project
@click.option("--name", default="", help="Of the new prompt set. By default, the file's.")
@click.option("--to", help="Add the responses to this prompt set, in place of making one.")
@click.option("--prompt-column", default="", help="By default, told from the names.")
@click.option("--response-column", "response_columns", multiple=True, help="Repeatable.")
@click.option("--bot-column", default="", help="Where each row is one bot's response.")
@click.option("--shared-prompts-only", is_flag=True, help="Keep those that every bot answered.")
def add(
    paths: tuple[Path, ...], project: str | None, name: str, to: str | None, **layout: Any
) -> None:
    """Add the prompts and responses in tables, text files, folders or archives."""
    owner = find_project(project)
    known = find(owner.prompt_sets.visible(), to) if to else None
    imported = import_files(owner, paths, name=name, prompt_set=known, layout=Layout(**layout))
    click.echo("\n".join([f'"{imported.prompt_set}": {imported.summary}', *imported.notes]))


@prompts.command()
@click.argument("corpus")
@in_project
@click.option("--name", default="", help="Of the new prompt set.")
@click.option("--size", default=60, show_default=True)
@click.option("--seen-share", default=0.0, help="The share from the training split, such as 0.5.")
@click.option("--seed", default=0, show_default=True)
@click.option("--earlier-turns", is_flag=True, help="Include the turns before each prompt.")
@click.option("--category-tags", is_flag=True, help="Tag prompts with their category.")
def draw(corpus: str, project: str | None, **options: Any) -> None:
    """Draw prompts from the test split of CORPUS."""
    drawn = draw_prompts(find(find_project(project).corpora.all(), corpus), **options)
    click.echo(f'"{drawn}": {drawn.source}')
