"""The job that trains a bot. Run again after any interruption, it goes on from its checkpoint."""

import time
from contextlib import nullcontext
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Exists

from bots.corpora.recipe import TRAIN, VALIDATION
from bots.models import Corpus, TrainingRun
from bots.neural.progress import Position
from bots.neural.settings import Settings
from bots.training.vectors import release_vectors
from evalsite.accounts.projects import delete_folder
from evalsite.errors import UserError
from evalsite.jobs.running import Progress, StoppedError

if TYPE_CHECKING:
    import polars as pl

    from bots.neural.trainer import Examples, Trainer

CURVE_SECONDS = 1
CHECKPOINT_SECONDS = 10
# However slow the storage, checkpoints take at most this share of a run's time.
CHECKPOINT_SHARE = 0.02


def train(progress: Progress, run_id: int) -> None:
    from bots.neural.archive import write_archive
    from bots.training.seen import record_of

    run = TrainingRun.objects.select_related("bot__corpus").filter(pk=run_id).first()
    if run is None or run.bot.corpus is None:
        return
    if not run.ready:
        progress.report(progress.job.done, progress.job.total, "Building the network")
        pairs = _pairs(run.bot.corpus, TRAIN, run.settings)
        trainer = _trainer(run, pairs, _pairs(run.bot.corpus, VALIDATION, run.settings))
        _follow(trainer, run, progress)
        archive = write_archive(replace(trainer.result(), seen=record_of(pairs["prompt"])))
        _store(run, progress, "archive", f"{run.folder}/bot.zip", archive)
    release_vectors(run.vectors)
    _update(run, progress, checkpoint="", vectors="")
    delete_folder(run.scratch_folder)


def _pairs(corpus: Corpus, split: str, settings: Settings) -> "pl.DataFrame":
    columns = ["prompt", "response", *["context"] * bool(settings.context_turns)]
    pairs = corpus.load_pairs(split, columns)
    if pairs.is_empty():
        raise UserError(f'"{corpus}" is too small to have a {split} split. Use a larger corpus.')
    wanted = settings.max_pairs if split == TRAIN else -(-settings.max_pairs // 4)
    if 0 < wanted < len(pairs):
        return pairs[[row * len(pairs) // wanted for row in range(wanted)]]
    return pairs


def _examples(pairs: "pl.DataFrame") -> "Examples":
    import polars as pl

    from bots.neural.trainer import Examples

    turns = pairs.select(pl.concat_list([*pairs.columns[2:], "prompt"])).to_series()
    return Examples(turns.to_list(), pairs["response"].to_list())


def _trainer(run: TrainingRun, train: "pl.DataFrame", validation: "pl.DataFrame") -> "Trainer":
    from bots.neural.checkpoint import Checkpoint
    from bots.neural.trainer import Trainer

    checkpoint = None
    if run.checkpoint:
        with default_storage.open(run.checkpoint) as file:
            checkpoint = Checkpoint.from_bytes(file.read())
    assert run.bot.corpus
    recipe, needs_vectors = run.bot.corpus.recipe_used, run.vectors and not checkpoint
    with default_storage.open(run.vectors) if needs_vectors else nullcontext() as vectors:
        examples = _examples(train), _examples(validation)
        return Trainer(run.settings, recipe, *examples, checkpoint, vectors)


def _follow(trainer: "Trainer", run: TrainingRun, progress: Progress) -> None:
    _update(
        run,
        progress,
        device=trainer.device,
        pairs=len(trainer.train),
        vocabulary_size=len(trainer.vocabulary.pieces),
        parameters=trainer.learner.network.count_params(),
        history=_history(trainer),
    )
    total = trainer.steps_per_epoch * run.settings.epochs
    checkpoint_due, curve_due = time.monotonic() + CHECKPOINT_SECONDS, 0.0
    for step, position in enumerate(trainer.run()):
        if step == 0:
            # Time left is estimated from here on, since loading and compiling happen only once.
            progress = Progress(progress.job)
        progress.report(trainer.steps_done, total, _note(position, run.settings))
        now = time.monotonic()
        if position.batch == 0 and now >= curve_due:
            _update(run, progress, history=_history(trainer))
            curve_due = now + CURVE_SECONDS
        if now >= checkpoint_due:
            name = f"{run.scratch_folder}/checkpoint.safetensors"
            _store(run, progress, "checkpoint", name, trainer.checkpoint().to_bytes())
            pause = (time.monotonic() - now) / CHECKPOINT_SHARE
            checkpoint_due = now + max(CHECKPOINT_SECONDS, pause)
    _update(run, progress, history=_history(trainer))


def _history(trainer: "Trainer") -> list[dict[str, float]]:
    return [asdict(epoch) for epoch in trainer.position.history]


def _note(position: Position, settings: Settings) -> str:
    epoch = len(position.history) + bool(position.batch)
    loss = position.summed_loss / position.tokens if position.batch else position.history[-1].loss
    return f"Epoch {epoch:,} of {settings.epochs:,}, loss {loss:.2f}"


def _store(run: TrainingRun, progress: Progress, field: str, name: str, content: bytes) -> None:
    """The row names a file only once it is whole, so a kill at any moment leaves a good one."""
    previous = getattr(run, field)
    stored = default_storage.save(_unique(name), ContentFile(content))
    try:
        _update(run, progress, **{field: stored})
    except StoppedError:
        default_storage.delete(stored)
        raise
    setattr(run, field, stored)
    if previous:
        default_storage.delete(previous)


def _unique(name: str) -> str:
    """Object stores overwrite a name that is taken."""
    stem, _, extension = name.rpartition(".")
    return default_storage.get_alternative_name(stem, f".{extension}")


def _update(run: TrainingRun, progress: Progress, **fields: object) -> None:
    """A worker that has lost the job to another must not write over the other's work."""
    own = TrainingRun.objects.filter(Exists(progress.job.this_attempt()), pk=run.pk)
    if not own.update(**fields):
        raise StoppedError
