from dataclasses import asdict

import pytest
import sacrebleu
from django.urls import reverse
from scipy.stats import ttest_ind

from bots.actions.prompt_sets import draw_prompts
from bots.backends.base import Decoding
from bots.models import Response, TrainingRun
from bots.training.services import add_run
from evalsite.jobs.models import Job
from stats.comparison.building import compare_runs
from tests.api.clients import Script
from tests.bots.neural.tiny import tiny_settings
from tests.bots.training.trained import corpus  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def prompts(corpus):
    return draw_prompts(corpus, "Prompts", size=20, seen_share=0.8)


def train(corpus, score, losses, seeds=(1, 2, 3), **changes):
    """Bots that ended at these validation losses."""
    bots = []
    for seed, loss in zip(seeds, losses, strict=False):
        settings = tiny_settings(f"bilstm-{score}", seed=seed, **changes)
        run = add_run(corpus.project, f"Bot {TrainingRun.objects.count()}", settings, corpus)
        run.history = [{"number": 1, "loss": 1, "validation_loss": loss, "seconds": 1}]
        run.archive = "unread.zip"
        run.save()
        bots.append(run.bot)
    return bots


def answer(bot, prompts, text=None, **decoding):
    """With one text, or else with the reference answers."""
    answers = prompts.response_sets.create(
        project=bot.project,
        bot=bot,
        complete=True,
        decoding_definition=asdict(Decoding(**decoding)),
    )
    Response.objects.bulk_create(
        Response(response_set=answers, prompt=prompt, text=text or prompt.reference)
        for prompt in prompts.prompts.all()
    )


@pytest.fixture
def scored(project, run_jobs):
    def compare(**choices):
        compare_runs(project, **choices)
        run_jobs()
        return compare_runs(project, **choices)

    return compare


@pytest.mark.parametrize(
    ("tanh", "place", "outcome"),
    [
        ((2.0, 2.1, 2.2), "1.000 better", "0.100 and 0.100. Its advantage exceeds the luck"),
        ((2.8, 3.0, 3.2), "0.100 better", "0.200 and 0.100. Its advantage is within the luck"),
        ((3.1, 3.2, 3.3), "0.100 worse", "No advantage, though the gap is within"),
        ((5.0, 5.1, 5.2), "2.000 worse", "No advantage: it trails by more than"),
        ((2.0, 2.0), "1.100 better", "each network needs 3 seeds"),
    ],
)
def test_any_network_is_weighed_against_the_others_whoever_leads(corpus, tanh, place, outcome):
    chosen = train(corpus, "tanh", tanh)[-1]
    train(corpus, "dot", (3.0, 3.1, 3.2))
    train(corpus, "general", (4.0, 4.1, 4.2))
    (found,) = compare_runs(corpus.project, bot=chosen.pk).findings
    assert (found.measure, found.advantage_shown) == ("Validation loss", "exceeds" in outcome)
    assert found.text.startswith(f"BiLSTM, tanh attention is {place} than BiLSTM, dot attention,")
    assert outcome in found.text


def test_a_lead_over_the_runner_up_is_not_enough_while_an_erratic_rival_is_unbeaten(corpus):
    train(corpus, "dot", (3.0, 3.1, 3.2))
    train(corpus, "general", (1.5, 4.0, 6.5))
    train(corpus, "tanh", (2.0, 2.1, 2.2))
    (found,) = compare_runs(corpus.project).findings
    assert not found.advantage_shown
    assert found.text.endswith("over BiLSTM, general attention is within the luck of seeds.")


def test_a_seed_that_was_trained_again_counts_once(corpus):
    train(corpus, "dot", (3.0, 3.1, 3.2))
    train(corpus, "tanh", (2.0, 2.0, 2.0), seeds=(1, 1, 1))
    found = compare_runs(corpus.project)
    assert found.network_rows[1].validation_loss.seeds == 1
    assert not found.findings[0].advantage_shown


def test_losses_over_other_tokens_are_not_weighed(corpus):
    train(corpus, "dot", (3.0, 3.1, 3.2), tokens="subwords")
    train(corpus, "tanh", (2.0, 2.1, 2.2))
    found = compare_runs(corpus.project)
    assert (found.losses_compare, found.findings) == (False, [])


def test_decodings_that_differ_only_in_their_details_get_a_column_each(corpus, prompts, scored):
    (bot,) = train(corpus, "dot", [3.0])
    answer(bot, prompts)
    answer(bot, prompts, "i", max_tokens=1)
    bleu = scored().run_rows[0].bleu
    assert {label: round(each.estimate) for label, each in bleu.items()} == {
        "greedy": 100,
        "greedy, up to 1 tokens": 0,
    }


def test_references_are_cleaned_as_the_bots_corpus_was(corpus, prompts, scored):
    prompts.prompts.update(reference="@anna We're on it today https://t.co/x")
    answer(train(corpus, "dot", [3.0])[0], prompts, "we are on it today")
    assert scored().run_rows[0].bleu["greedy"].estimate == pytest.approx(100)


def test_references_that_cleaning_empties_are_explained(corpus, prompts, scored):
    prompts.prompts.update(reference="https://t.co/x")
    answer(train(corpus, "dot", [3.0])[0], prompts, "yes")
    assert "leaves nothing of the reference answers" in scored().job.error


def test_the_page_gives_bleu_with_paired_intervals(
    researcher, corpus, prompts, run_jobs, django_assert_max_num_queries
):
    address = reverse("stats:comparison", args=[corpus.project_id])
    assert "No trained bots yet" in researcher.get(address).text
    for score, text in (("dot", "i like it."), ("tanh", None)):
        for bot in train(corpus, score, (3.0, 3.1, 3.2)):
            answer(bot, prompts, text)
    assert address in researcher.get(reverse("bots:list", args=[corpus.project_id])).text
    researcher.get(address)
    run_jobs()

    with django_assert_max_num_queries(9):
        page = researcher.get(address)

    references = [prompt.reference.lower() for prompt in prompts.prompts.all()]
    expected = sacrebleu.corpus_bleu(["i like it."] * 20, [references]).score
    found = page.context["comparison"]
    dot, lead = found.run_rows[0].bleu["greedy"], found.network_rows[0].bleu["greedy"].lead
    assert (dot.estimate, dot.behind) == pytest.approx((expected, expected - 100))
    assert dot.behind_interval[0] < dot.behind < dot.behind_interval[1] < 0
    assert dot.different_responses == 1
    # The seeds agree exactly, so the draw of prompts is all that is uncertain.
    width = dot.behind_interval[1] - dot.behind_interval[0]
    assert lead.interval[1] - lead.interval[0] == pytest.approx(width, rel=0.15)
    assert f"{100 - expected:.3f} better than BiLSTM, dot attention." in page.text
    assert [each.advantage_shown for each in found.findings] == [False, True]
    assert Job.objects.count() == 1


def test_the_api_weighs_the_network_of_the_bot_that_is_named(corpus, owner):
    dot, tanh = (3.0, 3.1, 3.3), (2.0, 2.2, 2.3)
    named = train(corpus, "dot", dot)[1]
    train(corpus, "tanh", tanh)
    api = Script(owner, corpus.project)
    first, second = api.get(f"bots/compare/?bot={named.pk}")["networks"]
    lead, welch = second["validation_loss"]["lead"], ttest_ind(tanh, dot, equal_var=False)
    assert (first["chosen"], first["validation_loss"]["lead"], lead["shown"]) == (True, None, True)
    assert [lead["p_holm"], *lead["interval"]] == pytest.approx(
        [welch.pvalue, *welch.confidence_interval()]
    )
    untrained = add_run(corpus.project, "Waiting", tiny_settings(), corpus).bot
    api.get(f"bots/compare/?bot={untrained.pk}", 404)
