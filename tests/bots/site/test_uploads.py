import sys
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.urls import reverse
from django.utils import timezone

from annotations.lifecycle import unmask
from bots import background, bulk, tasks
from bots.actions import deletion, importing
from bots.actions.bots import add_retrieval_bot
from bots.actions.generation import start_generation
from bots.actions.importing import add_reference_answers, store_sheet
from bots.models import Bot, Prompt, PromptSet, Response, ResponseSet
from bots.sheets.sheet import NewPrompt, Sheet
from evalsite.cli import main
from evalsite.errors import UserError

WIDE = "prompt,Old,New\nTea?,Yes.,Gladly!\nMilk?,No.,A drop.\n"
SHEET = Sheet([NewPrompt(f"q{n}") for n in range(9)], {"Old": ["a"] * 9, "New": ["b"] * 9})


def responses():
    return set(Response.objects.values_list("response_set__name", "prompt__text", "text"))


def rows_left():
    return [model.objects.count() for model in (Bot, PromptSet, Prompt, ResponseSet, Response)]


@pytest.mark.parametrize("quick_bytes", [10_000, 0], ids=["small", "large"])
def test_a_spreadsheet_of_two_models_leads_straight_to_the_round_form(
    researcher, project, upload, run_jobs, monkeypatch, quick_bytes
):
    monkeypatch.setattr(background, "QUICK_BYTES", quick_bytes)
    link = upload({"outputs.csv": WIDE}).url
    run_jobs()
    page = researcher.get(link, follow=True)
    prompt_set = PromptSet.objects.visible().get(name="outputs", size=2)
    assert page.request["PATH_INFO"] == reverse("annotations:create", args=[project.pk])
    assert page.request["QUERY_STRING"] == f"prompt_set={prompt_set.pk}"
    assert "Read 2 prompts" in page.text
    assert responses() == {
        ("Old", "Tea?", "Yes."),
        ("Old", "Milk?", "No."),
        ("New", "Tea?", "Gladly!"),
        ("New", "Milk?", "A drop."),
    }


def test_responses_join_an_existing_prompt_set(upload, prompt_set):
    for _ in range(2):
        upload({"answers_mine.txt": "\n".join("abcdef")}, prompt_set=prompt_set.pk)
    assert {("mine", "q2", "c"), ("mine (2)", "q5", "f")} <= responses()
    assert rows_left() == [1, 1, 6, 2, 12]


def test_an_upload_never_speaks_for_a_bot_that_answers_itself(upload, corpus):
    bot = add_retrieval_bot(corpus, "Old")
    upload({"outputs.csv": WIDE})
    assert not bot.response_sets.exists() and ("Old (2)", "Tea?", "Yes.") in responses()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (WIDE + ",a,b\n", "Row 4"),
        (f"prompt,{'x' * 300}\nTea?,Yes.\n", "be a name"),
    ],
)
def test_a_faulty_file_is_refused_on_the_form_and_leaves_nothing(upload, content, message):
    assert message in upload({"outputs.csv": content}).text
    assert rows_left() == [0] * 5


def test_nothing_shows_until_everything_is_stored(project, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH_ROWS", 4)
    visible = []

    def look(done, total, note):
        visible.append(sum(m.objects.visible().count() for m in (Bot, PromptSet, ResponseSet)))

    store_sheet(project, SHEET, name="Nine", report=look)
    look(0, 0, "")
    assert visible == [0] * 8 + [5]


def test_an_import_that_breaks_off_leaves_nothing(project, monkeypatch):
    def break_off(done, total, note):
        if done > 15:
            raise OSError

    monkeypatch.setattr(bulk, "BATCH_ROWS", 4)
    with pytest.raises(OSError):
        store_sheet(project, SHEET, name="Nine", report=break_off)
    assert rows_left() == [0] * 5


def test_the_draft_of_a_killed_import_is_cleared_by_a_later_one(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(importing, "_publish", lambda *drafts, new: None)
        store_sheet(project, SHEET, name="Nine")
    for model in (PromptSet, ResponseSet):
        model.objects.update(created_at=timezone.now() - timedelta(hours=3))
    assert store_sheet(project, Sheet([NewPrompt("q")]), name="Nine").prompt_set.name == "Nine"
    assert rows_left() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize("page", ["upload", "corpus_upload"])
def test_a_job_that_is_killed_once_its_work_shows_does_not_repeat_it(
    project, upload, run_jobs, monkeypatch, page
):
    monkeypatch.setattr(background, "QUICK_BYTES", 0)
    rows = "".join(f"Question {n}?,Answer {n}.\n" for n in range(9))
    upload({"outputs.csv": f"prompt,response\n{rows}"}, page, preset="default")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(tasks, "Outcome", lambda *outcome: sys.exit())
        run_jobs()
    project.jobs.update(state="queued")
    run_jobs()
    assert project.jobs.get().state == "done"
    assert project.corpora.count() + project.prompt_sets.count() == 1


def test_an_upload_does_not_bring_back_a_prompt_set_deleted_meanwhile(project, monkeypatch):
    monkeypatch.setattr(deletion, "QUICK_ROWS", 0)
    prompt_set = store_sheet(project, SHEET, name="Nine").prompt_set
    with pytest.raises(UserError, match="deleted meanwhile"):
        store_sheet(
            project,
            SHEET,
            into=prompt_set,
            report=lambda *_: deletion.delete_prompt_set(prompt_set),
        )
    assert not PromptSet.objects.visible()


def test_a_download_uploads_again_unchanged(researcher, project, url, upload):
    prompts = [
        NewPrompt("=1+1", ("Hi,\nthere", '"Yes"'), "-2", ("a, b", "مرحبا"), "k1"),
        NewPrompt("<script>x</script>", key="k2"),
    ]
    sheet = Sheet(prompts, {"Old": ["@x\n+y", "😀"], "New": ["'tis", ""]})
    first = store_sheet(project, sheet, name="First").prompt_set
    assert "<script>x" not in researcher.get(first.get_absolute_url()).text
    content = b"".join(researcher.get(url("prompt_set_download", first.pk)).streaming_content)
    before = responses()
    upload({"again.csv": content})
    again = PromptSet.objects.get(name="again").prompts.order_by("position")
    fields = NewPrompt._fields
    assert list(again.values_list(*fields)) == list(
        first.prompts.order_by("position").values_list(*fields)
    )
    assert responses() == before and Response.objects.count() == 8


def test_reference_answers_become_a_baseline_once(researcher, url, prompt_set):
    for _ in range(2):
        researcher.post(url("references", prompt_set.pk))
    assert ("Reference answers", "q3", "gold 3") in responses()
    assert ResponseSet.objects.get().bot.kind == Bot.Kind.REFERENCE


def test_a_baseline_needs_every_reference(researcher, project, url):
    prompt_set = store_sheet(project, SHEET, name="Nine").prompt_set
    assert (
        "9 of 9 prompts have no reference" in researcher.post(url("references", prompt_set.pk)).text
    )


@pytest.fixture
def rated(project, prompt_set):
    from annotations.drafts import create_draft
    from annotations.launching import launch

    prompts = [NewPrompt("")] * 6
    [secret] = store_sheet(
        project, Sheet(prompts, {"Old": ["Secret."] * 6}), into=prompt_set
    ).response_sets
    round = create_draft(project, [secret, add_reference_answers(prompt_set)], name="Blind test")
    launch(round, None)
    return round, secret


def test_responses_stay_hidden_while_people_rate_them_blind(researcher, url, owner, rated):
    round, secret = rated

    def everything():
        download = researcher.get(url("prompt_set_download", secret.prompt_set_id))
        pages = [
            researcher.get(each.get_absolute_url()).text for each in (secret, secret.prompt_set)
        ]
        return [*pages, b"".join(download.streaming_content).decode()]

    assert not any("Secret." in text or "gold" in text for text in everything())
    unmask(round, owner)
    assert all("Secret." in text and "gold" in text for text in everything())


def test_what_a_round_uses_cannot_be_deleted(researcher, url, rated):
    _, secret = rated
    before = rows_left()
    used = {
        "response_set_delete": secret.pk,
        "prompt_set_delete": secret.prompt_set_id,
        "delete": secret.bot_id,
    }
    for page, pk in used.items():
        assert "used by the round &quot;Blind test" in researcher.post(url(page, pk)).text
    assert rows_left() == before and ResponseSet.objects.get(pk=secret.pk).complete


def test_deleting_takes_along_only_what_belongs_to_it(researcher, project, url):
    first, second = (store_sheet(project, SHEET, name="Nine") for _ in range(2))
    researcher.post(url("prompt_set_delete", first.prompt_set.pk))
    assert rows_left() == [2, 1, 9, 2, 18]
    researcher.post(url("response_set_delete", second.response_sets[0].pk))
    assert rows_left() == [1, 1, 9, 1, 9]
    researcher.post(url("delete", second.response_sets[1].bot_id))
    assert rows_left() == [0, 1, 9, 0, 0]
    assert project.audit_entries.filter(action="deleted").count() == 3


def test_a_large_deletion_hides_at_once_and_is_finished_by_a_job(
    researcher, project, url, corpus, run_jobs, monkeypatch
):
    monkeypatch.setattr(deletion, "QUICK_ROWS", 0)
    prompt_set = store_sheet(project, SHEET, name="Nine").prompt_set
    bot = add_retrieval_bot(corpus, "Lookup")
    start_generation(bot, prompt_set)
    researcher.post(url("delete", bot.pk))
    researcher.post(url("prompt_set_delete", prompt_set.pk))
    assert not any(model.objects.visible() for model in (Bot, PromptSet, ResponseSet))
    assert Response.objects.exists()
    run_jobs()
    assert rows_left() == [0] * 5


def test_renaming_a_bot_renames_its_response_sets(researcher, project, url):
    old, _ = store_sheet(project, SHEET, name="Nine").response_sets
    assert "already has a bot" in researcher.post(url("rename", old.bot_id), {"name": "New"}).text
    researcher.post(url("rename", old.bot_id), {"name": "Baseline"})
    assert ("Baseline", "q0", "a") in responses()


def test_the_command_uploads_too(project, tmp_path):
    (tmp_path / "outputs.csv").write_text(WIDE)
    result = CliRunner().invoke(main, ["prompts", "add", str(tmp_path / "outputs.csv")])
    assert 'Read 2 prompts with responses by "Old", "New".' in result.stdout
    assert rows_left() == [2, 1, 2, 2, 4]
