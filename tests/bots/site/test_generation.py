import threading

import pytest
from click.testing import CliRunner

from bots.actions import generation
from bots.actions.bots import add_retrieval_bot
from bots.actions.endpoints import add_endpoint_bot
from bots.actions.generation import resume_generation, start_generation
from bots.actions.hosts import forbid_host
from bots.actions.importing import store_sheet
from bots.actions.prompt_sets import SEEN, draw_prompts
from bots.backends import endpoint
from bots.backends.base import Decoding
from bots.backends.connection import Endpoint
from bots.commands import generate as command
from bots.models import Response, ResponseSet
from bots.sheets.sheet import NewPrompt, Sheet
from bots.training.services import start_training
from evalsite.cli import main
from evalsite.jobs import queueing
from evalsite.jobs.running import Progress, StoppedError
from tests.bots.neural.tiny import tiny_settings
from tests.bots.servers import completion, echo, refusal

ALL = [f"q{number}" for number in range(6)]
FORM = {"beam_width": 3, "temperature": 1, "top_p": 1, "samples": 1, "seed": 0}


@pytest.fixture
def bot(project, server):
    bot = add_endpoint_bot(project, "Remote", Endpoint(server.address, "small", "Be brief.", 2, 1))
    server.bodies.clear()
    return bot


@pytest.fixture
def generate(run_jobs):
    def run(bot, prompt_set, **decoding):
        response_set = start_generation(bot, prompt_set, Decoding(**decoding))
        run_jobs()
        return ResponseSet.objects.get(pk=response_set.pk)

    return run


def texts(response_set):
    return [each.text for each in response_set.responses.order_by("prompt__position", "sample")]


def test_the_form_has_each_chosen_bot_answer(researcher, url, bot, corpus, prompt_set, run_jobs):
    bots = [bot.pk, add_retrieval_bot(corpus).pk]
    fields = FORM | {"bots": bots, "prompt_set": prompt_set.pk}
    assert "no beam search" in researcher.post(url("generate"), fields | {"strategy": "beam"}).text
    researcher.post(url("generate"), fields | {"strategy": "greedy"})
    assert "Start a round" not in researcher.get(prompt_set.get_absolute_url()).text
    run_jobs()
    assert "Start a round" in researcher.get(prompt_set.get_absolute_url()).text
    assert texts(bot.response_sets.get()) == [f"You said {prompt}" for prompt in ALL]


def test_a_network_answers_on_the_gpu_queue_once_it_is_trained(corpus, prompt_set):
    run = start_training(corpus, "GRU", tiny_settings("gru"))
    job = start_generation(run.bot, prompt_set).job
    assert job.queue == "gpu" and list(queueing.ready("gpu")) == [run.job]


def test_retrieval_repeats_training_and_is_marked_as_having_seen_it(corpus, generate):
    drawn = draw_prompts(corpus, size=20, seen_share=0.5)
    responses = generate(add_retrieval_bot(corpus), drawn).responses.select_related("prompt")
    learned = set(corpus.load_pairs("train", ["prompt", "response"]).iter_rows())
    assert [each.seen for each in responses] == [each.prompt.tags == [SEEN] for each in responses]
    assert {each.text for each in responses} <= {response for _, response in learned}
    for each in responses.filter(seen=True):
        assert (corpus.recipe_used.clean(each.prompt.text), each.text) in learned


def test_samples_are_seeded_and_independent_of_batches(researcher, corpus, generate, monkeypatch):
    drawn, sampled = draw_prompts(corpus, size=12), {"strategy": "sample", "samples": 3}
    first = generate(add_retrieval_bot(corpus, "One"), drawn, **sampled)
    monkeypatch.setattr(generation, "PROMPTS_AT_ONCE", 5)
    twin = add_retrieval_bot(corpus, "Two")
    assert texts(generate(twin, drawn, **sampled)) == texts(first)
    assert texts(generate(twin, drawn, seed=1, **sampled)) != texts(first)
    varied = sum(len(set(texts(first)[n : n + 3])) > 1 for n in range(0, 36, 3))
    assert varied and f"{varied} of 12" in researcher.get(first.get_absolute_url()).text


def test_the_request_holds_the_system_prompt_and_earlier_turns(project, server, bot, generate):
    sheet = Sheet([NewPrompt("Milk?", ("Tea?", "Yes."))])
    generate(bot, store_sheet(project, sheet, name="One").prompt_set, max_tokens=9)
    roles = [("system", "Be brief."), ("user", "Tea?"), ("assistant", "Yes."), ("user", "Milk?")]
    messages = [{"role": role, "content": text} for role, text in roles]
    assert server.bodies == [
        {"model": "small", "messages": messages, "temperature": 0, "max_tokens": 9}
    ]


def test_asking_for_the_same_again_asks_the_server_nothing(server, bot, prompt_set, generate):
    assert generate(bot, prompt_set) == generate(bot, prompt_set, seed=5)
    assert server.asked == ALL


def test_failed_prompts_are_named_and_only_those_retried(
    researcher, server, bot, prompt_set, generate
):
    server.script = lambda p, body: refusal(400, "Too <long>") if p in "q1 q4" else echo(p, body)
    response_set = generate(bot, prompt_set)
    page = researcher.get(response_set.get_absolute_url()).text
    assert not response_set.complete and "2 of 6 responses failed" in page
    assert "2. q1" in page and "5. q4" in page and "Too &lt;long&gt;" in page
    server.script, server.bodies = echo, []
    response_set = generate(bot, prompt_set)
    assert server.asked == ["q1", "q4"]
    assert response_set.complete and not response_set.failures.exists()


def test_prompts_that_always_fail_can_be_counted_as_blank(
    researcher, url, server, bot, prompt_set, generate
):
    server.script = lambda prompt, body: completion(None if prompt == "q0" else "Fine.")
    generate(bot, prompt_set)
    response_set = generate(bot, prompt_set)
    assert response_set.failures.count() == 1
    researcher.post(url("accept_failures", response_set.pk))
    assert texts(ResponseSet.objects.get(complete=True)) == ["", *["Fine."] * 5]


def test_an_interrupted_job_resumes_without_asking_again(
    server, bot, prompt_set, run_jobs, monkeypatch
):
    def interrupt(self, done, total, note=""):
        if done >= 3:
            queueing.cancel(self.job)
            raise StoppedError

    response_set = start_generation(bot, prompt_set)
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "report", interrupt)
        run_jobs()
    stored = set(Response.objects.values_list("prompt__text", flat=True))
    resume_generation(response_set)
    run_jobs()
    assert 3 <= len(stored) < 6 and all(server.asked.count(prompt) == 1 for prompt in stored)
    assert texts(response_set) == [f"You said {prompt}" for prompt in ALL]


def test_no_more_requests_run_at_once_than_allowed(server, bot, prompt_set, generate):
    pair, running, most = threading.Barrier(2, timeout=5), set(), []

    def script(prompt, body):
        running.add(prompt)
        pair.wait()
        most.append(len(running))
        pair.wait()
        running.remove(prompt)
        return echo(prompt, body)

    server.script = script
    assert generate(bot, prompt_set).complete and max(most) == 2


@pytest.mark.parametrize("status", [429, 500, 503])
def test_passing_trouble_is_retried(server, bot, prompt_set, generate, status):
    server.script = lambda p, body: refusal(status) if server.asked.count(p) < 3 else echo(p, body)
    assert generate(bot, prompt_set).complete
    assert server.asked == sorted(ALL * 3)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((429, {"error": {"code": "insufficient_quota"}}), "quota is used up"),
        (refusal(429, Retry_After="3600"), "a pause of 3,600 s"),
        (refusal(429, Retry_After="Fri, 01 Jan 2100 00:00:00 GMT"), "a pause of"),
        (refusal(401), "refused the key"),
        ((404, {"error": "model not found"}), "model not found"),
        ((200, [b"<html>Welcome</html>"]), "not with a chat completion"),
    ],
)
def test_lasting_trouble_stops_the_job_at_once(
    researcher, url, server, bot, prompt_set, generate, reply, message
):
    server.script = lambda prompt, body: reply
    response_set = generate(bot, prompt_set)
    assert message in response_set.job.error and set(server.asked) <= {"q0", "q1"}
    assert len(server.asked) == len(set(server.asked))
    assert "not been asked yet" in researcher.post(url("accept_failures", response_set.pk)).text
    assert not Response.objects.exists()


def test_a_dead_server_fails_the_job_with_its_address(server, bot, prompt_set, generate):
    server.stop()
    response_set = generate(bot, prompt_set)
    assert "Nothing answers at" in response_set.job.error
    assert server.address not in response_set.job.error  # viewers read it
    assert not response_set.complete


def test_a_run_of_failures_stops_the_job(server, bot, prompt_set, generate, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_FAILURES_RUNNING", 2)
    server.script = lambda prompt, body: (400, {"detail": "Bad temperature"})
    assert "Bad temperature" in generate(bot, prompt_set).job.error
    assert len(server.asked) < 6


def test_a_host_that_is_no_longer_allowed_is_not_called(server, bot, prompt_set, generate):
    forbid_host(server.address)
    assert "may not call" in generate(bot, prompt_set).job.error
    assert server.asked == []


def test_a_server_that_names_the_length_limit_differently_is_obliged(
    server, bot, prompt_set, generate
):
    def script(prompt, body):
        if "max_tokens" in body:
            return refusal(400, "Use 'max_completion_tokens' instead.")
        return completion(f"Cut at {body['max_completion_tokens']}\0", "length")

    server.script = script
    response_set = generate(bot, prompt_set, max_tokens=5)
    assert set(response_set.responses.values_list("text", "cut_off")) == {("Cut at 5", True)}


def test_a_reply_that_never_ends_or_is_huge_fails_alone(server, bot, prompt_set, generate):
    def trickle():
        while not threading.Event().wait(0.05):
            yield b" "

    replies = {"q0": (200, trickle()), "q1": (200, [bytes(5 << 20)])}
    server.script = lambda prompt, body: replies.get(prompt) or echo(prompt, body)
    reasons = dict(generate(bot, prompt_set).failures.values_list("prompt__text", "reason"))
    assert reasons == {
        "q0": "No whole reply came within 1 s.",
        "q1": "The reply is larger than 4 MB.",
    }


def test_deleting_a_set_cancels_its_job(researcher, url, server, bot, prompt_set, run_jobs):
    response_set = start_generation(bot, prompt_set)
    researcher.post(url("response_set_delete", response_set.pk))
    run_jobs()
    assert server.asked == [] and not ResponseSet.objects.exists()
    assert researcher.get(bot.get_absolute_url()).status_code == 200


def test_the_command_lists_failures_and_then_finishes(
    server, bot, prompt_set, run_jobs, monkeypatch
):
    follow = command.follow
    monkeypatch.setattr(command, "follow", lambda jobs: (run_jobs(), follow(jobs)))
    arguments = ["generate", "Remote", "--prompts", "Six", "--output", "-"]
    server.script = lambda prompt, body: refusal(400) if prompt == "q2" else echo(prompt, body)
    failed = CliRunner().invoke(main, arguments)
    assert failed.exit_code == 1 and '"q2": The server said "No."' in failed.stderr
    server.script = echo
    assert "gold 2,,You said q2" in CliRunner().invoke(main, arguments).stdout.replace('""', "")
    assert server.asked == sorted([*ALL, "q2"])
