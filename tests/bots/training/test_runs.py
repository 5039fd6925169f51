import sqlite3
from contextlib import closing

import psutil
import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from bots.actions.deletion import delete_bot
from bots.actions.generation import start_generation
from bots.actions.prompt_sets import draw_prompts
from bots.models import Bot, TrainingRun
from bots.neural.settings import preset
from bots.training import commands, job
from bots.training.seen import seen_in_training
from bots.training.services import start_training
from bots.training.stored import trained_bot
from evalsite.jobs import queueing
from evalsite.jobs.models import Job
from tests.bots.neural.tiny import SIZES, tiny_settings
from tests.bots.training.trained import write_corpus
from tests.processes import Machine, wait_until


def submit(client, corpus, **fields):
    form = {"corpus": corpus.pk, "architecture": "gru", "preset": "quick", **SIZES, **fields}
    return client.post(reverse("training:create", args=[corpus.project_id]), form, follow=True)


def test_a_bot_trained_from_the_form_answers_prompts_and_marks_those_it_saw(
    researcher, corpus, run_jobs, django_assert_max_num_queries
):
    waiting = submit(researcher, corpus, epochs=30, batch_size=8)
    bot = Bot.objects.get(name="GRU")
    assert "No worker serves the gpu queue" in waiting.text
    prompts = draw_prompts(corpus, "Half and half", size=8, seen_share=0.5)
    responses = start_generation(bot, prompts).responses.select_related("prompt")

    run_jobs()

    assert [each.seen for each in responses] == [
        "seen in training" in each.prompt.tags for each in responses
    ]
    assert [each.text for each in responses] == [
        f"i {each.prompt.text.split()[2]} it." for each in responses
    ]
    assert len(responses) == 8
    with django_assert_max_num_queries(10):
        page = researcher.get(bot.get_absolute_url()).text
    assert page.count("<polyline") == 2
    assert "30 of 30" in page
    assert not default_storage.exists(bot.training.scratch_folder)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"architecture": "transformer", "heads": 5}, "5 attention heads do not divide"),
        ({"epochs": 0}, "greater than or equal to 1"),
        ({"learning_rate": "nan"}, "Enter a number"),
        ({"vectors": SimpleUploadedFile("a.vec", b"a,b\n1,2")}, "does not hold word vectors"),
        ({"vectors": SimpleUploadedFile("a.vec", b"1 3\ni 1 2 3")}, "embedding size to 3"),
    ],
)
def test_wrong_settings_are_explained_and_start_nothing(researcher, corpus, fields, message):
    assert message in submit(researcher, corpus, **fields).text
    assert not Bot.objects.exists()
    assert not Job.objects.exists()


def test_vectors_set_the_embedding_size_and_the_first_embeddings(researcher, corpus, run_jobs):
    vectors = SimpleUploadedFile("tiny.vec", b"2 3\nlike 7 8 9 \nabsent 1 1 1 \n")
    submit(researcher, corpus, vectors=vectors, embedding_size="", epochs=1, learning_rate=1e-6)
    run_jobs()
    bot = trained_bot(Bot.objects.get())
    row = bot.weights["source_embedding/embeddings"][bot.vocabulary.pieces.index("like")]
    assert row.tolist() == pytest.approx([7, 8, 9], abs=1e-3)


def test_waiting_runs_share_one_copy_of_their_vectors_until_the_last_is_done(corpus, run_jobs):
    def start(name, row):
        vectors = SimpleUploadedFile("tiny.vec", b"1 3\nlike " + row)
        return start_training(
            corpus, name, tiny_settings(embedding_size=3, epochs=1), None, vectors
        )

    first, second, other = start("A", b"7 8 9"), start("B", b"7 8 9"), start("C", b"1 2 3")
    assert first.vectors == second.vectors != other.vectors
    delete_bot(first.bot)
    delete_bot(other.bot)
    assert [default_storage.exists(run.vectors) for run in (second, other)] == [True, False]
    run_jobs()
    assert TrainingRun.objects.get().ready
    assert not default_storage.exists(second.vectors)


def test_a_cancelled_run_goes_on_from_its_checkpoint(corpus, run_jobs, monkeypatch):
    settings = tiny_settings(epochs=4, max_pairs=12, context_turns=1)
    run = start_training(corpus, "Patient", settings)
    steps, note = [], job._note

    def cancel_in_third_epoch(position, settings):
        steps.append((len(position.history), position.batch))
        if len(steps) == 10:
            queueing.cancel(run.job)
        return note(position, settings)

    monkeypatch.setattr(job, "_note", cancel_in_third_epoch)
    monkeypatch.setattr(job, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(job, "CURVE_SECONDS", 0)
    monkeypatch.setattr(job, "CHECKPOINT_SHARE", float("inf"))
    run_jobs()
    run.refresh_from_db()
    assert (run.ready, len(run.history), steps[-1]) == (False, 2, (2, 2))
    assert len(default_storage.listdir(run.scratch_folder)[1]) == 1

    queueing.retry(run.job)
    run_jobs()

    run.refresh_from_db()
    assert (run.ready, len(run.history), steps[10]) == (True, 4, (2, 2))
    prompts = corpus.load_pairs("train")["raw_prompt"].to_list()
    assert sum(seen_in_training(run.bot, prompts)) == 12 < len(prompts)


def test_the_command_trains_with_its_options_and_refuses_a_wrong_one(corpus, monkeypatch, run_jobs):
    monkeypatch.setattr(commands, "follow", lambda jobs: run_jobs())
    options = ["gru", "--corpus=Likes", "--hidden-size=8"]
    refused = CliRunner().invoke(commands.train, [*options, "--epochs=0"])
    assert "from 1 to 10,000" in str(refused.exception)
    start_training(
        corpus, "Interrupted", preset("quick", "gru").changed({"hidden_size": 8, "epochs": 2})
    )
    queueing.cancel(Job.objects.get())

    done = CliRunner().invoke(commands.train, [*options, "--epochs=2"])

    assert '"Interrupted" is trained. It keeps epoch 2 of 2' in done.output
    assert TrainingRun.objects.count() == 1


def test_training_resumes_after_kill_9(tmp_path):
    def found(query):
        with closing(sqlite3.connect(tmp_path / "evalsite.sqlite3")) as database:
            return database.execute(query).fetchone()

    first_epoch = "SELECT json_extract(history, '$[0].seconds') FROM bots_trainingrun, jobs_job"
    with Machine(tmp_path) as machine:
        machine.run("corpus", "add", write_corpus(tmp_path))
        command = machine.start("train", "gru", "--corpus=1", "--epochs=10000", "--hidden-size=8")
        before = wait_until(lambda: found(f"{first_epoch} WHERE checkpoint != ''"), 300)
        (child,) = psutil.Process(command.pid).children()
        child.kill()
        (done,) = wait_until(lambda: found("SELECT done FROM jobs_job WHERE attempt = 2"))
        after = wait_until(lambda: found(f"{first_epoch} WHERE done != {done}"), 300)
    # An epoch that was trained again would have taken another time.
    assert after == before
