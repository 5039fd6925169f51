import re
from datetime import timedelta

import polars as pl
import pytest
import time_machine
from django.utils import timezone

from annotations import lifecycle, raters
from annotations.blinding import even_out, name_pattern
from annotations.models import Check, Revision, Round, Task
from annotations.rubrics import Criterion, Label, Rubric
from bots.models import Prompt
from stats.rounds import round_study
from tests.studies import open_round
from tests.visitors import Visitor


def visitors(round):
    return [Visitor(rater.get_absolute_url()) for rater in round.raters.order_by("pk")]


def mean_labels(round):
    study = round_study(round)
    means = study.ratings.join(study.items, on="item").group_by("bot").agg(pl.mean("label"))
    return {study.bots[bot]: mean for bot, mean in means.iter_rows()}


def test_labels_reach_the_bot_that_wrote_the_response(project):
    round = open_round(project, bots=("Alpha", "Beta", "Gamma"), prompts=4)
    for visitor in visitors(round):
        while visitor.action:
            visitor.answer(lambda slot, _, v=visitor: int(v.responses[slot][-2]) + 1)
        assert "All your 4 tasks are saved" in visitor.html
    assert mean_labels(round) == {"Alpha": 0, "Beta": 1, "Gamma": 2}


def test_a_vote_reaches_the_bot_on_whichever_side_it_stood(project):
    round = open_round(project, prompts=4, kind="side_by_side")
    for visitor in visitors(round):
        while visitor.action:
            visitor.answer(lambda *_, v=visitor: 1 if "style 0" in v.responses[0] else 3)
    study = round_study(round)
    assert study.items.select("bot", "rival").unique().rows() == [(0, 1)]
    assert {study.criteria[0].labels[label] for label in study.ratings["label"]} == {"left"}
    assert set(study.ratings["swapped"]) == {True, False}


@pytest.mark.parametrize("kind", ["rating", "side_by_side"])
def test_nothing_that_a_browser_receives_identifies_a_bot(project, kind):
    """Swap which bot wrote which text, and the very same bytes go out, only to another rater."""
    transcripts = []
    for names, first in [(("Alpha", "Beta"), 0), (("Gamma", "Delta"), 1)]:
        settings = {"kind": kind, "seed": 1, "raters_per_prompt": 2}
        round = open_round(
            project, names, 6, 2, lambda bot, n, first=first: f"Text {n} {bot ^ first}", **settings
        )
        pair = visitors(round)
        while pair[0].action:
            for visitor in pair:
                visitor.answer()
        secrets = r"/rate/\w+/|\w{64}|evalsite_csrf=.*|'Expires': '[^']*'"
        transcripts.append([re.sub(secrets, "", "".join(each.received[1:-1])) for each in pair])
        assert not re.search("(?i)alpha|beta|gamma|delta", str([each.received for each in pair]))
    assert transcripts[0] == transcripts[1][::-1]
    assert transcripts[0][0] != transcripts[0][1]


def test_submitting_twice_stores_once(project):
    round = open_round(project)
    visitor = visitors(round)[0]
    action, answers = visitor.action, visitor.answers()
    following = visitor.post(action, **answers).action
    assert visitor.post(action, **answers).action == following != action
    assert (round_study(round).ratings.height, Revision.objects.count()) == (8, 0)


def test_a_missing_label_is_named_and_the_others_are_kept(project):
    visitor = visitors(open_round(project))[0]
    visitor.answer(lambda slot, criterion: 0 if (slot, criterion) == (1, 3) else 2)
    assert visitor.status == 422
    assert "Response B still needs a label for Fluency." in visitor.html
    assert visitor.html.count(" checked") == 7
    assert not Task.objects.filter(state="done").exists()


def test_not_applicable_is_missing_where_the_round_allows_it(project):
    round = open_round(project, allow_not_applicable=True)
    visitors(round)[0].answer(lambda slot, criterion: 0 if criterion == 1 else 3)
    assert round_study(round).ratings["label"].null_count() == 2


def test_a_correction_is_stored_and_keeps_the_earlier_value(project):
    round = open_round(project)
    visitor = visitors(round)[0]
    first = visitor.action
    second = visitor.answer().action
    assert f'href="{first}"' in visitor.html
    assert visitor.get(first).html.count('value="3" required checked') == 8
    assert visitor.answer(lambda *_: 1).action == second
    assert mean_labels(round) == {"Alpha": 0, "Beta": 0}
    assert bytes(Revision.objects.get().labels) == bytes([2] * 8)


def test_the_rating_that_closes_a_round_can_be_corrected_for_a_short_while(project):
    round = open_round(project, prompts=1, raters=1, raters_per_prompt=1)
    (visitor,) = visitors(round)
    action = visitor.action
    visitor.answer().get(action).answer(lambda *_: 2)
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert "earlier answers stand" in visitor.get(action).answer(lambda *_: 1).html
    assert mean_labels(round) == {"Alpha": 1, "Beta": 1}


def test_a_closed_tab_resumes_at_the_same_task(project):
    rater = open_round(project).raters.first()
    visitor = Visitor(rater.get_absolute_url()).answer()
    again = Visitor(rater.get_absolute_url(), start=False)
    assert (again.action, again.responses) == (visitor.action, visitor.responses)


def test_a_link_opens_only_its_own_raters_work(project):
    ahead, behind, _ = visitors(open_round(project))
    ahead.answer().answer()
    stray = behind.action.replace("/1/", "/2/")
    assert behind.get(stray).action.endswith("/1/")
    assert " checked" not in behind.html
    assert "/sign-in/" in behind.get(project.get_absolute_url()).path


def test_an_expired_link_says_what_to_do(project):
    rater = open_round(project).raters.first()
    link = rater.get_absolute_url()
    raters.replace_link(rater)
    visitor = Visitor(link, start=False)
    assert (visitor.status, "ask the person who sent it" in visitor.html) == (404, True)


def test_nothing_for_you_now_differs_from_finished(project):
    round = open_round(project, prompts=1, raters=2, raters_per_prompt=1)
    holder, waiter = visitors(round)
    assert "Nothing for you right now" in waiter.html
    holder.post(holder.action + "skip/", reason="Cannot judge it")
    assert "There is no work left" in holder.html
    assert "You have finished" in waiter.get(waiter.path).answer().html


def test_a_paused_round_says_so(project):
    round = open_round(project)
    visitor = visitors(round)[0]
    lifecycle.pause(round, None)
    assert "This round is paused" in visitor.answer().html


def test_a_report_needs_a_reason(project):
    visitor = visitors(open_round(project))[0]
    assert visitor.post(visitor.action + "skip/", reason=" ", report="yes").status == 422
    visitor.post(visitor.action + "skip/", reason="Garbled\0", report="yes")
    assert Task.objects.get(state="reported").comment == "Garbled"


def test_the_form_notes_a_reply_that_the_bot_gave_to_other_prompts(project):
    round = open_round(project, prompts=6, text=lambda bot, n: f"Fine {n}" if bot else "No idea.")
    html = visitors(round)[0].html
    assert html.count("gave the same response to 5 other prompts") == 1
    assert len(set(re.findall(r"Question \d", html))) == 4


def test_responses_stay_text_and_load_nothing(project):
    text = "<script>x()</script> ![a](http://e.test/a.png) [b](javascript:x)\n```\n<b>\n```\n**c**"
    html = visitors(open_round(project, text=lambda *_: text))[0].html
    response = html.split('id="slot-0"')[1].split("<fieldset")[0]
    assert set(re.findall(r"<(\w+)", response)) <= {"div", "p", "pre", "code", "strong", "ul", "li"}
    assert "&lt;script&gt;" in response
    assert "<strong>c</strong>" in response


def test_earlier_turns_and_the_reference_show_only_as_asked(project):
    hidden, shown = open_round(project), open_round(project, show_reference=True)
    Prompt.objects.update(earlier_turns=["Hello there", "Good day"])
    assert "Gold" not in visitors(hidden)[0].html
    html = visitors(shown)[0].html
    assert re.search(r"line person.*Hello there.*line bot.*Good day.*Question.*Gold", html, re.S)


def test_evening_out_hides_case_and_spacing():
    assert even_out("I 'm  Fine , ( really ) do n't ask !") == "i'm fine, (really) don't ask!"
    assert even_out("I’m fine, (really) don ' t ask!") == "i'm fine, (really) don't ask!"


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("vicuna-13b", "I am Vicuna, a model.", True),
        ("gpt35", "As GPT-3.5 I cannot", True),
        ("GRU", "a gruesome tale", False),
        ("A", "A cat", False),
        ("model 1", "the model works", False),
        ("New", "I moved to New York.", False),
        ("Old model", "That phone is an old model.", False),
        ("Support 2", "Please write to support.", False),
        ("Support Sam", "This is Support Sam.", True),
    ],
)
def test_a_bot_that_names_itself_is_found(name, text, found):
    assert bool(name_pattern([name]).search(text)) == found


def test_consent_comes_before_any_task(project):
    rater = open_round(project, consent="We keep your labels.").raters.first()
    visitor = Visitor(rater.get_absolute_url(), start=False).post(rater.get_absolute_url())
    assert "We keep your labels." in visitor.html
    assert "You have about 5 tasks." in visitor.html
    assert not Task.objects.exists()
    assert visitor.post(visitor.path, consent="on").action


def test_a_rater_can_withdraw(project):
    round = open_round(project)
    visitor = visitors(round)[0]
    link = visitor.path
    assert "has been erased" in visitor.answer().post(link + "withdraw/").html
    assert round_study(round).ratings.is_empty()


def add_check(round, purpose, **fields):
    expected = [[[2], [], [], []], [[], [], [], []]]
    fields = {"responses": ["Good one.", "Other one."], "expected": expected, **fields}
    return Check.objects.create(round=round, purpose=purpose, prompt="Known?", **fields)


def test_practice_gives_feedback_and_stays_out_of_the_scores(project):
    round = open_round(project, raters=1)
    add_check(round, "practice", explanation="It repeats nothing.")
    (visitor,) = visitors(round)
    link = visitor.path
    visitor.answer(lambda *_: 1)
    assert "You chose “unsuitable”; the researcher chose “suitable”." in visitor.html
    assert "It repeats nothing." in visitor.html
    assert "Task 1 of" in visitor.get(link).html
    assert round_study(round).ratings.is_empty()


def test_a_check_can_have_earlier_turns_like_a_real_task(project):
    round = open_round(project, raters=1)
    add_check(round, "practice", earlier_turns=["Hello there", "Good day"])
    assert re.search(r"line person.*Hello there.*line bot.*Good day", visitors(round)[0].html, re.S)


def test_only_raters_who_pass_the_qualification_get_work(project):
    round = open_round(project, raters=2)
    add_check(round, "qualification")
    passes, fails = visitors(round)
    assert "skip or report counts as a wrong answer" in passes.html
    assert "Task 1 of" in passes.answer().html
    assert "Thank you for trying" in fails.answer(lambda *_: 1).html
    assert round.tasks.filter(quiz=None).count() == 1


def test_gold_items_are_mixed_in_unseen_and_kept_out_of_the_scores(project):
    round = open_round(project, prompts=6, raters=1, raters_per_prompt=1, gold_every=3)
    add_check(round, "gold"), add_check(round, "attention")
    (visitor,) = visitors(round)
    while visitor.action:
        visitor.answer(lambda *_: 1)
    assert not re.search("gold|attention check|quiz", "".join(visitor.received), re.IGNORECASE)
    assert list(round.tasks.exclude(quiz=None).values_list("passed", flat=True)) == [False] * 2
    assert round_study(round).ratings.height == 6 * 8


def test_the_open_link_has_a_cap_and_remembers_its_raters(project):
    round = open_round(project, raters=0, open_link_cap=1)
    link = f"/join/{round.open_link_token}/"
    Visitor(link, start=False)
    assert not round.raters.exists()
    first = Visitor(link)
    assert first.action == first.get(link).action
    assert "There is no work left" in Visitor(link, start=False).html


def test_a_dropout_gives_the_seat_back_and_can_still_return(project):
    round = open_round(project, raters=0, open_link_cap=1)
    link = f"/join/{round.open_link_token}/"
    dropout = Visitor(link).answer()
    with time_machine.travel(timezone.now() + timedelta(minutes=21)):
        assert Visitor(link).action
        assert "There is no work left" in Visitor(link, start=False).html
        assert dropout.answer().action


@pytest.mark.parametrize("terms", [{"prompts": 1}, {"tasks_per_rater": 1}])
def test_a_rater_who_did_their_part_keeps_the_seat(project, terms):
    round = open_round(project, raters=0, open_link_cap=1, **terms)
    link = f"/join/{round.open_link_token}/"
    assert "You have finished" in Visitor(link).answer().html
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert "There is no work left" in Visitor(link, start=False).html


def test_prolific_participants_keep_their_identity_and_get_the_right_code(project):
    codes = {"completed_code": "DONE", "screened_out_code": "OUT", "no_work_code": "NONE"}
    round = open_round(project, prompts=1, raters=0, open_link_cap=1, **codes)
    add_check(round, "qualification")
    link = f"/join/{round.open_link_token}/?STUDY_ID=s&SESSION_ID=x&PROLIFIC_PID="
    complete = "https://app.prolific.com/submissions/complete?cc="
    assert complete + "OUT" in Visitor(link + "p1").answer(lambda *_: 1).html
    worker = Visitor(link + "p2").answer()
    assert Visitor(link + "p2", start=False).action == worker.action
    assert complete + "NONE" in Visitor(link + "p3", start=False).html
    assert complete + "DONE" in worker.answer().html
    assert list(round.raters.filter(completed=True).values_list("prolific_id")) == [("p2",)]
    assert Visitor(link + "{{%PROLIFIC_PID%}}", start=False).status == 400


@pytest.mark.parametrize("prompts", [3, 600])
def test_a_submit_takes_a_fixed_number_of_queries(project, prompts, django_assert_max_num_queries):
    visitor = visitors(open_round(project, prompts=prompts, seed=1))[0].answer()
    Round.objects.update(gold_every=1000)
    with django_assert_max_num_queries(22):
        visitor.answer()


def test_a_rater_who_waited_for_the_round_to_open_gets_its_instructions(project, client):
    round = open_round(project, instructions="Judge as a customer would.")
    polled = client.get(round.raters.first().get_absolute_url(), headers={"HX-Request": "true"})
    assert "Judge as a customer would." in polled.text


@pytest.mark.parametrize("cap", [1, 5])
def test_a_double_click_on_start_takes_one_seat(project, cap):
    round = open_round(project, raters=0, open_link_cap=cap)
    link = f"/join/{round.open_link_token}/"
    visitor = Visitor(link)
    first = visitor.action
    del visitor.client.cookies["evalsite_session"]  # the first answer never arrived
    assert (visitor.post(link).action, round.raters.count()) == (first, 1)


def test_a_participant_can_return_after_the_open_link_is_switched_off(project):
    round = open_round(project, raters=0, open_link_cap=5, completed_code="DONE")
    link = f"/join/{round.open_link_token}/?PROLIFIC_PID="
    action = Visitor(link + "p1").action
    Round.objects.update(open_link_cap=None)
    assert Visitor(link + "p1", start=False).action == action
    assert Visitor(link + "p2", start=False).status == 404


@pytest.mark.parametrize("names", ["0123", "321", "135"])
def test_on_a_scale_of_digits_each_digit_picks_itself(project, names):
    rubric = Rubric("Digits", (Criterion("Quality", "How good?", tuple(map(Label, names))),))
    round = open_round(project, rubric=rubric, allow_not_applicable=True)
    visitor = visitors(round)[0]
    action = visitor.action
    none = re.search(r'choice none"><input[^>]* value="(\d)"', visitor.html)[1]
    visitor.answer(lambda slot, _: none if slot else 1)
    assert set(round_study(round).ratings["label"]) == {names.index("1"), None}
    assert re.findall(r'"(\d)" required checked', visitor.get(action).html) == ["1", none]


def test_a_gold_item_does_not_stand_out_by_its_size_once_bots_are_retired(project):
    round = open_round(project, "ABCD", prompts=6, raters=1, raters_per_prompt=1, gold_every=2)
    expected = [[[], [], [], []]] * 3 + [[[2], [], [], []]]
    add_check(round, "gold", responses=["One.", "Two.", "Three.", "Known."], expected=expected)
    lifecycle.set_retired(round, [0, 1])
    (visitor,) = visitors(round)
    while visitor.action:
        assert len(visitor.responses) == 2
        visitor.answer(lambda slot, _: 3 if visitor.responses[slot] == "Known." else 1)
    assert round.tasks.exclude(quiz=None).get().passed


def test_a_gold_item_carries_a_repetition_note_where_real_tasks_do(project):
    settings = {"raters": 1, "raters_per_prompt": 1, "gold_every": 2}
    round = open_round(project, text=lambda bot, n: f"Fine {n}" if bot else "No idea.", **settings)
    add_check(round, "gold")
    (visitor,) = visitors(round)
    noted = []
    while visitor.action:
        slots = zip(visitor.responses, visitor.html.split('id="slot-')[1:], strict=True)
        noted += [text for text, html in slots if "same response to 4 other prompts" in html]
        visitor.answer()
    # Not "Good one.", whose right answer a note would change.
    assert sorted(noted) == ["No idea."] * 5 + ["Other one."]
