"""Closing, waiving, extending, retiring and reinstating, in awkward orders."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotations import launching, lifecycle, raters
from annotations.launching import extend
from annotations.models import Round, Task
from annotations.places import REOPENED
from annotations.terms import change_terms
from stats.rounds import round_study
from stats.study import Ending
from tests.annotations.test_assignment import raters_per_case, skip
from tests.studies import lease, open_round, rate_all, submit


def test_extending_a_closed_round_counts_the_answers_that_came_late(project):
    round = open_round(project, prompts=3, size=2)
    late = lease(round.raters.first())
    lifecycle.close(round, None)
    submit(late)
    extend(round, None, size=3)
    assert (rate_all(round).status, round.filled) == ("closed", 9)
    assert any("reopened" in note for note in round.notes)


def test_a_pair_that_comes_back_counts_the_answers_that_came_late(project):
    settings = {"kind": "side_by_side", "raters": 1, "raters_per_prompt": 1}
    round = open_round(project, "ABC", prompts=1, **settings)
    late = lease(round.raters.get())
    raters.release(late.rater)
    lifecycle.set_retired(round, [bytes(late.case.arms)[0]])
    submit(late)
    lifecycle.set_retired(round, [])
    assert (rate_all(round).status, round.filled) == ("closed", 3)


def test_an_extension_asks_nothing_about_a_retired_bot(project):
    round = open_round(project, "ABC", prompts=2, size=1, kind="side_by_side")
    lifecycle.set_retired(round, [2])
    extend(round, None, size=2)
    assert (rate_all(round).status, round.filled) == ("closed", 6)
    lifecycle.set_retired(round, [])
    assert list(raters_per_case(rate_all(round)).values()) == [3] * 6


def test_raters_added_while_prompts_are_being_stored_reach_every_prompt(project, monkeypatch):
    class Interrupting:
        def report(self, done, *_):
            if done == 2:
                extend(round, None, raters_per_prompt=3)

    round = open_round(project, prompts=4, size=1, raters_per_prompt=2)
    monkeypatch.setattr(launching, "LAID_OUT_AT_ONCE", 0)
    monkeypatch.setattr(launching, "BATCH", 1)
    extend(round, None, size=4)
    launching.store_cases(Interrupting(), round_id=round.pk)
    assert list(round.cases.values_list("needed", flat=True)) == [3] * 4


def test_an_exclusion_can_be_undone_after_its_places_were_waived(project):
    round = rate_all(open_round(project, prompts=2))
    rater = round.raters.first()
    raters.exclude(rater, "A mistake", None)
    lifecycle.waive_stuck_places(round, None)
    raters.reinstate(rater, None)
    round.refresh_from_db()
    assert (round.status, round.filled, round.places, round.waived) == ("closed", 6, 6, 0)
    assert round_study(round).notes == (REOPENED,)


def test_reinstating_takes_no_task_from_a_rater_who_has_a_place_of_their_own(project):
    first, second, _ = open_round(project).raters.order_by("pk")
    submit(lease(first))
    held = lease(second)
    raters.exclude(first, "A mistake", None)
    raters.reinstate(first, None)
    assert Task.objects.get(pk=held.pk).state == "leased"


def test_reinstating_lets_no_late_answer_into_a_closed_round(project):
    round = open_round(project)
    first, second, _ = round.raters.order_by("pk")
    submit(lease(first))
    late = lease(second)
    lifecycle.close(round, None)
    submit(late, now=timezone.now() + timedelta(minutes=1))
    raters.exclude(first, "A mistake", None)
    raters.reinstate(first, None)
    assert [task.rater for task in round.tasks.filter(state="done")] == [first]


@pytest.mark.parametrize("kind", ["rating", "side_by_side"])
def test_waiving_prompts_that_nobody_reached_is_closing_early(project, kind):
    round = rate_all(open_round(project, prompts=4, kind=kind), limit=6)
    for rater in round.raters.all():
        raters.release(rater)
    change_terms(round, None, tasks_per_rater=2)
    lifecycle.waive_stuck_places(round, None)
    assert round_study(round).ending == Ending.EARLY


def test_waiving_a_prompt_that_every_rater_skipped_keeps_the_plan(project):
    round = open_round(project, prompts=2)
    for rater in round.raters.all():
        skip(lease(rater))
    lifecycle.waive_stuck_places(rate_all(round), None)
    assert round_study(round).ending == Ending.AS_PLANNED


def filled_while_paused(project):
    round = open_round(project, prompts=2, size=1, raters=1, raters_per_prompt=1)
    held = lease(round.raters.get())
    lifecycle.pause(round, None)
    submit(held)
    assert Round.objects.get().status == "closed"
    return round


@pytest.mark.parametrize("lose", [raters.withdraw, lambda r: raters.exclude(r, "Careless", None)])
def test_a_paused_round_that_fills_and_loses_a_rater_is_still_paused(project, lose):
    round = filled_while_paused(project)
    lose(round.raters.get())
    (newcomer,) = raters.add_raters(round, [""])
    assert (Round.objects.get().status, lease(newcomer)) == ("paused", None)
    lifecycle.resume(round, None)
    submit(lease(newcomer))
    lose(newcomer)
    assert Round.objects.get().status == "open"


def test_extending_a_round_that_filled_while_paused_opens_it(project):
    round = filled_while_paused(project)
    extend(round, None, size=2)
    assert round.status == "open"
