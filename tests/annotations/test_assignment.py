from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from annotations import lifecycle, raters
from annotations.assignment import work_may_return
from annotations.launching import extend, workload
from annotations.models import Round, Task
from annotations.places import locked_rater, stuck_cases
from annotations.ratings import pass_over
from evalsite.errors import UserError
from stats.rounds import round_study
from stats.study import Ending
from tests.studies import lease, open_round, rate_all, submit

LATER = timedelta(hours=1)


def skip(task):
    with locked_rater(task.rater) as rater:
        pass_over(rater.tasks.get(pk=task.pk), "Not my subject", timezone.now())


def raters_per_case(round):
    return Counter(round.tasks.filter(state="done").values_list("case", flat=True))


def test_every_prompt_gets_exactly_its_planned_raters(project):
    round = rate_all(open_round(project, prompts=7, raters=5))
    assert list(raters_per_case(round).values()) == [3] * 7
    assert round.status == "closed"
    study = round_study(round)
    assert (study.ratings.height, study.ending) == (7 * 3 * 2 * 4, Ending.AS_PLANNED)
    assert study.prompts["complete"].all()


@pytest.mark.django_db(transaction=True)
def test_raters_who_race_never_over_rate_a_prompt(project):
    round = open_round(project, prompts=12, raters=8)

    def work(rater):
        while task := lease(rater):
            submit(task)
            submit(task)
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, round.raters.all()))
    round.refresh_from_db()
    assert list(raters_per_case(round).values()) == [3] * 12
    assert (round.filled, round.status) == (36, "closed")


def test_the_database_itself_refuses_one_rater_too_many_or_the_same_one_twice(project):
    round = rate_all(open_round(project, prompts=1))
    with pytest.raises(IntegrityError), transaction.atomic():
        round.cases.update(taken=F("taken") + 1)
    twin = round.tasks.first()
    twin.pk, twin.number = None, 99
    with pytest.raises(IntegrityError), transaction.atomic():
        twin.save()


def test_an_abandoned_task_goes_to_the_next_rater(project):
    round = open_round(project, prompts=1, raters=2, raters_per_prompt=1)
    first, second = round.raters.order_by("pk")
    held = lease(first)
    assert lease(second) is None
    assert work_may_return(second)
    assert lease(second, timezone.now() + LATER).case == held.case


def test_an_answer_after_the_lease_counts_if_its_place_is_still_free(project):
    round = open_round(project, prompts=1, raters=1, raters_per_prompt=1)
    task = lease(round.raters.get())
    raters.release(task.rater)
    submit(task)
    assert round.tasks.get().state == "done"


def test_a_late_answer_is_kept_and_counts_once_the_place_opens_again(project):
    round = open_round(project, prompts=1, raters=2, raters_per_prompt=1)
    slow, quick = round.raters.order_by("pk")
    late = lease(slow)
    stand_in = lease(quick, timezone.now() + LATER)
    submit(late)
    assert Task.objects.get(pk=late.pk).state == "spare"
    skip(stand_in)
    round.refresh_from_db()
    assert (Task.objects.get(pk=late.pk).state, round.status) == ("done", "closed")


def test_a_rater_who_returns_gets_the_same_task_in_the_same_order(project):
    rater = open_round(project, bots="ABCD").raters.first()
    before = lease(rater)
    raters.release(rater)
    after = lease(rater)
    assert (after.number, bytes(after.order)) == (before.number, bytes(before.order))


def test_a_place_that_nobody_can_fill_is_flagged_and_can_be_waived(project):
    round = open_round(project, prompts=2)
    skip(lease(round.raters.first()))
    rate_all(round)
    assert (round.status, stuck_cases(round).count()) == ("open", 1)
    assert lifecycle.waive_stuck_places(round, None) == 1
    study = round_study(round)
    assert (study.ending, study.prompts["complete"].all()) == (Ending.AS_PLANNED, True)
    assert "waived and so missing: 1." in study.notes[0]


def test_excluding_a_rater_reopens_their_places_and_can_be_undone(project):
    round = rate_all(open_round(project))
    careless = round.raters.first()
    raters.exclude(careless, "Always the same label", None)
    round.refresh_from_db()
    assert (round.status, round.filled) == ("open", 10)
    assert round.notes == ["The round was reopened after it had been closed and unmasked."]
    assert round_study(round).excluded == ((careless.pseudonym, "Always the same label"),)
    (stand_in,) = raters.add_raters(round, [""])
    submit(lease(stand_in))
    lease(stand_in)
    raters.reinstate(careless, None)
    round.refresh_from_db()
    assert (round.status, list(raters_per_case(round).values())) == ("closed", [3] * 5)
    assert careless.tasks.filter(state="done").count() == 4


def test_withdrawing_erases_a_raters_data(project):
    round = rate_all(open_round(project))
    leaver = round.raters.first()
    round.raters.filter(pk=leaver.pk).update(name="On the payroll", prolific_id="abc")
    raters.withdraw(leaver)
    leaver.refresh_from_db()
    assert (leaver.name, leaver.prolific_id, leaver.tasks.count()) == ("", "", 0)
    assert round_study(round).ratings.height == 5 * 2 * 2 * 4
    assert lease(leaver) is None


def test_an_extended_round_brings_new_work_to_raters_who_had_finished(project):
    round = rate_all(open_round(project, prompts=6, size=4, raters_per_prompt=2))
    extend(round, None, size=6, raters_per_prompt=3)
    rate_all(round)
    assert list(raters_per_case(round).values()) == [3] * 6
    study = round_study(round)
    assert study.ending == Ending.EXTENDED
    assert "from 8 to 18 tasks" in study.notes[0]
    with pytest.raises(UserError, match="must add"):
        extend(round, None, size=7)


def test_a_closed_round_keeps_late_answers_out_of_its_results(project):
    round = open_round(project)
    task = lease(round.raters.first())
    lifecycle.close(round, None)
    submit(task)
    study = round_study(round)
    assert (study.ratings.height, study.ending) == (0, Ending.EARLY)
    lifecycle.resume(round, None)
    assert round_study(round).ratings.height == 8


def test_a_paused_round_takes_held_tasks_and_hands_out_none(project):
    round = open_round(project)
    task = lease(round.raters.first())
    lifecycle.pause(round, None)
    submit(task)
    assert lease(task.rater) is None
    assert Round.objects.get().filled == 1


def test_a_cap_limits_each_rater(project):
    round = rate_all(open_round(project, prompts=4, raters=6, tasks_per_rater=2))
    assert [rater.tasks.count() for rater in round.raters.all()] == [2] * 6


def test_every_bot_stands_in_every_position_equally_often(project):
    round = rate_all(open_round(project, bots="ABC", prompts=12, raters=2, raters_per_prompt=2))
    orders = [bytes(order) for order in round.tasks.values_list("order", flat=True)]
    assert set(Counter(place for order in orders for place in enumerate(order)).values()) == {8}
    assert all(len({bytes(t.order) for t in case.tasks.all()}) == 2 for case in round.cases.all())


def test_pairs_and_sides_are_balanced(project):
    settings = {"kind": "side_by_side", "pairs_per_prompt": 4, "raters_per_prompt": 2}
    round = rate_all(open_round(project, bots="ABCD", prompts=6, **settings))
    pairs = [(case.draw, bytes(case.arms)) for case in round.cases.all()]
    assert len(set(pairs)) == 24 == workload(round).cases
    assert list(Counter(pair for _, pair in pairs).values()) == [4] * 6
    assert round_study(round).ratings["swapped"].mean() == 0.5


def test_a_text_that_two_bots_gave_is_rated_once_and_scored_for_both(project):
    round = open_round(project, bots="ABC", text=lambda bot, prompt: f"{prompt} {bot == 0}")
    assert len(lease(round.raters.first()).order) == 2
    study = round_study(rate_all(round))
    assert (study.items.height, study.items["item"].n_unique()) == (15, 10)
    assert study.ratings.height == 10 * 3 * 4


def test_one_text_is_shown_twice_when_only_one_bot_repeats_it(project):
    round = open_round(project, text=lambda bot, prompt: "No." if 0 in (bot, prompt) else prompt)
    assert bytes(round.cases.get(prompt__position=0).twins) == bytes([0, 1])


def test_only_the_overlap_gets_every_rater(project):
    round = rate_all(open_round(project, prompts=20, overlap=0.25))
    assert Counter(raters_per_case(round).values()) == {3: 5, 1: 15}
    assert workload(round).tasks == round.filled == 30


def test_a_retired_arm_gets_no_more_ratings_until_it_is_brought_back(project):
    round = open_round(project, bots="ABC", prompts=2, kind="side_by_side")
    lifecycle.set_retired(round, [2])
    rate_all(round)
    assert {bytes(task.case.arms) for task in round.tasks.all()} == {bytes([0, 1])}
    lifecycle.set_retired(round, [])
    assert list(raters_per_case(rate_all(round)).values()) == [3] * 6


def database_work(action):
    """Steps of SQLite's virtual machine, or rows that PostgreSQL read."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        action()
        connection.connection.set_progress_handler(None, 1)
        return len(steps)
    read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE annotations_case")  # or the plan depends on autovacuum's timing
        cursor.execute("SET LOCAL enable_seqscan = off")  # it would scan tables as small as these
        before = cursor.execute(read).fetchone()[0]
        action()
        return cursor.execute(read).fetchone()[0] - before


def test_the_next_task_is_no_more_work_to_find_in_a_large_round(project):
    work = []
    for prompts in (6, 1000):
        round = open_round(project, prompts=prompts, raters=1, gold_every=1000)
        rater = round.raters.get()
        round.cases.filter(position__lt=prompts // 2).update(taken=3, filled=3)
        if connection.vendor == "postgresql":
            # Its planner may walk past the full cases, once, for a rater's very first task.
            submit(lease(rater))
        work.append(database_work(lambda rater=rater: submit(lease(rater))))
    assert 0 < work[1] < 2 * work[0]
