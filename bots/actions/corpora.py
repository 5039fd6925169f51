"""Adding a corpus, and cleaning one again."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

import polars as pl
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from bots.background import note_published
from bots.corpora.choices import Choices
from bots.corpora.dialogues import Dialogues
from bots.corpora.pairs import prepare
from bots.corpora.reading import read_corpus
from bots.corpora.recipe import TEST, TRAIN, VALIDATION, Recipe, Splitting
from bots.corpora.reporting import Report, quietly
from bots.models import Corpus
from bots.naming import free_name, tidy_name
from bots.sheets.columns import stem
from evalsite.accounts.models import Project
from evalsite.accounts.projects import delete_folder, project_folder
from evalsite.tables import listed


def add_corpus(
    project: Project,
    name: str = "",
    paths: Sequence[Path] = (),
    choices: Choices | None = None,
    recipe: Recipe | None = None,
    splitting: Splitting | None = None,
    report: Report = quietly,
) -> Corpus:
    """Read, clean and split files, folders or archives; with no paths, the ChatterBot corpus."""
    choices = choices or Choices()
    name = tidy_name(name or (stem(paths[0].absolute().name)[:200] if paths else "ChatterBot"))
    report(0, 0, "Reading")
    format_name, dialogues = read_corpus(paths, choices)
    source = listed([path.name for path in paths], 3) or f"the {choices.language.title()} package"
    if choices.categories and format_name == "chatterbot":
        source += f" ({', '.join(choices.categories)})"
    corpus = Corpus(project=project, name=name, format=format_name, source=source)
    return _store(corpus, dialogues, recipe or Recipe(), splitting or Splitting(), report)


def clean_again(
    corpus: Corpus, name: str, recipe: Recipe, splitting: Splitting, report: Report = quietly
) -> Corpus:
    """A new corpus of the same conversations. Bots of the old one keep what they learned from."""
    dialogues = Dialogues(corpus.load("turns"), tuple(corpus.summary["notes"]))
    copy = Corpus(
        project=corpus.project, name=tidy_name(name), format=corpus.format, source=corpus.source
    )
    return _store(copy, dialogues, recipe, splitting, report)


def _store(
    corpus: Corpus, dialogues: Dialogues, recipe: Recipe, splitting: Splitting, report: Report
) -> Corpus:
    prepared = prepare(dialogues, recipe, splitting, report)
    corpus.recipe_definition = asdict(prepared.recipe)
    corpus.splitting_definition = asdict(splitting)
    corpus.summary, corpus.size = asdict(prepared.summary), prepared.links.height
    corpus.folder = f"{project_folder(corpus.project_id)}/corpora/{uuid4().hex}"
    try:
        _save(dialogues.turns.lazy(), f"{corpus.folder}/turns.parquet")
        for split in (TRAIN, VALIDATION, TEST):
            _save(prepared.scan(split), f"{corpus.folder}/{split}.parquet")
        report(1, 1, "Saving")
        corpus.name = free_name(corpus.name, corpus.project.corpora.values_list("name", flat=True))
        with transaction.atomic():
            corpus.save()
            note_published(corpus)
    except BaseException:
        delete_folder(corpus.folder)
        raise
    return corpus


def _save(table: pl.LazyFrame, name: str) -> None:
    with TemporaryFile() as file:
        table.sink_parquet(file, row_group_size=50_000)
        default_storage.save(name, File(file))
