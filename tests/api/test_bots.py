import json

from bots.actions.importing import add_reference_answers
from bots.backends.base import Decoding
from bots.models import Bot, TrainingRun
from evalsite.accounts.models import User
from tests.api.clients import Script, csv_file
from tests.bots.training.trained import write_corpus
from tests.studies import make_response_sets


def add_corpus(api, folder, **fields):
    with write_corpus(folder).open("rb") as file:
        return api.upload("corpora/", files=file, **fields)


def test_a_corpus_becomes_a_bot_and_its_responses(api, tmp_path, run_jobs, chat_process):
    corpus = add_corpus(api, tmp_path, name="Likes")
    bot = api.post("bots/retrieval/", {"corpus": corpus["id"]}, 201)
    drawn = {"corpus": corpus["id"], "size": 4, "seen_share": 1}
    prompts = api.post("prompt-sets/draw/", drawn, 201)
    wanted = {"bot": bot["id"], "prompt_set": prompts["id"]}
    answers = api.post("response-sets/", wanted, 201)
    assert api.post("response-sets/", wanted, 201)["id"] == answers["id"]
    run_jobs()
    assert api.get(f"response-sets/{answers['id']}/")["complete"]
    responses = api.get(f"response-sets/{answers['id']}/responses/")["results"]
    assert [each["seen"] for each in responses] == [True] * 4
    assert responses[0]["text"].encode() in api.get(f"prompt-sets/{prompts['id']}/download/")
    reply = api.post(f"bots/{bot['id']}/chat/", {"turns": [responses[0]["prompt_text"]]})
    assert reply == {"text": responses[0]["text"]}
    assert "used by the bot" in api.refusal(f"corpora/{corpus['id']}/", method="DELETE")


def test_a_form_changes_only_the_steps_that_it_names(api, tmp_path):
    corpus = add_corpus(api, tmp_path, recipe=json.dumps({"lower_case": False}))
    assert (corpus["recipe"]["lower_case"], corpus["recipe"]["remove_html"]) == (False, True)
    again = api.post(f"corpora/{corpus['id']}/clean/", {"splitting": {"test": 0.5}}, 201)
    assert (again["recipe"]["lower_case"], again["splitting"]["test"]) == (False, 0.5)


def test_training_takes_a_preset_and_changes_and_generation_waits_for_it(api, project, tmp_path):
    asked = {"corpus": add_corpus(api, tmp_path)["id"], "architecture": "lstm"}
    refused = api.post("bots/train/", asked | {"settings": {"epochs": 0}}, 400)
    assert "Epochs cannot be" in refused["error"]["message"]
    bot = api.post("bots/train/", asked | {"preset": "paper", "settings": {"epochs": 3}}, 201)
    settings = bot["training"]["settings"]
    assert (bot["name"], settings["epochs"], settings["hidden_size"]) == ("LSTM", 3, 200)
    prompt_set = make_response_sets(project)[0].prompt_set
    wanted = {"bot": bot["id"], "prompt_set": prompt_set.pk, "decoding": {"strategy": "beam"}}
    answers = project.response_sets.get(pk=api.post("response-sets/", wanted, 201)["id"])
    assert answers.decoding == Decoding("beam")
    assert answers.job.after.get().pk == bot["training"]["job"]["id"]


def test_a_file_that_cannot_be_read_is_refused_with_the_readers_words(api, project):
    error = api.upload("prompt-sets/upload/", 422, files=csv_file(""))["error"]
    assert "outputs.csv" in error["message"]
    assert not project.prompt_sets.exists()


def test_an_endpoints_key_goes_in_and_never_comes_out(api, viewer_api, live_round):
    address = live_round("live_chat").arms.first().bot.config["address"]
    endpoint = {"address": address, "model": "Gamma"}
    bot = api.post("bots/endpoint/", endpoint | {"key": "sk-hush", "timeout": 9}, 201)
    changed = api.send("PUT", f"bots/{bot['id']}/endpoint/", endpoint | {"concurrency": 2})
    assert (changed["endpoint"]["concurrency"], changed["endpoint"]["timeout"]) == (2, 9)
    sealed = Bot.objects.get(pk=bot["id"]).sealed_key
    for answer in map(str, (bot, changed, api.get("bots/"))):
        assert "sk-hush" not in answer
        assert sealed not in answer
    assert viewer_api.get(f"bots/{bot['id']}/")["endpoint"] is None


def test_only_an_administrator_allows_a_host(api, project):
    api.post("/api/v1/hosts/", {"address": "bots.invalid"}, 403)
    administrator = Script(User.objects.create_superuser("root"), project)
    host = administrator.post("/api/v1/hosts/", {"address": "bots.invalid"}, 201)
    assert api.get("/api/v1/hosts/")["results"] == [host]
    administrator.delete(f"/api/v1/hosts/{host['id']}/")
    assert api.get("/api/v1/hosts/")["count"] == 0


def test_responses_and_references_are_masked_while_they_are_rated(api, project):
    [alpha] = make_response_sets(project, ["Alpha"])
    references = add_reference_answers(alpha.prompt_set)
    round = api.post("rounds/", {"response_sets": [alpha.pk, references.pk]}, 201)["id"]
    api.post(f"rounds/{round}/launch/")
    prompts = f"prompt-sets/{alpha.prompt_set_id}/prompts/"
    for path in (f"response-sets/{alpha.pk}/responses/", f"rounds/{round}/responses/"):
        assert api.get(path, 403)["error"]["code"] == "masked"
    assert api.get(prompts)["results"][0]["reference"] is None
    api.post(f"rounds/{round}/unmask/")
    assert api.get(prompts)["results"][0]["reference"] == "Gold 0."
    assert api.get(f"response-sets/{alpha.pk}/responses/")["count"] == 5


def test_trained_bots_are_compared_once_their_bleu_is_scored(api, project, tmp_path, run_jobs):
    api.get("bots/compare/", 404)
    corpus = add_corpus(api, tmp_path)["id"]
    for response_set in make_response_sets(project):
        Bot.objects.filter(pk=response_set.bot_id).update(corpus=corpus)
        history = [{"number": 1, "loss": 2, "validation_loss": 3, "seconds": 1}]
        TrainingRun.objects.create(
            bot=response_set.bot, settings_definition={}, archive="kept", history=history
        )
    assert api.get("bots/compare/")["job"]["state"] == "queued"
    run_jobs()
    alpha, beta = api.get(f"bots/compare/?corpus={corpus}")["runs"]
    assert (alpha["name"], alpha["validation_loss"]) == ("Alpha", 3)
    assert None in (alpha["bleu"]["greedy"]["behind"], beta["bleu"]["greedy"]["behind"])
