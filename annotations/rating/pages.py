"""Renders the rater's pages, whole or as the part that htmx swaps in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from annotations.checks import ANNOUNCED
from annotations.models import Rater, Round, Task
from annotations.rating.markdown import render_instructions
from annotations.rating.presenter import letter, present
from annotations.rating.sheet import Sheet
from annotations.rating.standing import fair_share, stand_down
from annotations.ratings import can_correct, is_announced


@dataclass(frozen=True)
class Mark:
    """Feedback on one practice answer."""

    letter: str
    criterion: str
    given: str
    accepted: list[str]


def render_page(
    request: HttpRequest, template: str, round: Round, status: int = 200, **context: Any
) -> HttpResponse:
    """Templates get the round's terms, never the round, whose name may name its bots."""
    # A part leaves out the guide, but the welcome page holds one of its own.
    with_guide = template == "welcome" or "HX-Request" not in request.headers
    terms = {
        "rubric": round.rubric,
        "paired": round.is_paired,
        "live": round.is_live,
        "chat_turns": round.chat_turns,
        "allow_not_applicable": round.allow_not_applicable,
        "asks_comment": round.rubric.comment or round.is_pilot,
        "per_screen": round.responses_per_screen or 0,
        "instructions": render_instructions(round.instructions) if with_guide else "",
    }
    return render_framed(request, template, status, terms | context)


def render_framed(
    request: HttpRequest, template: str, status: int, context: Mapping[str, Any]
) -> HttpResponse:
    frame = "rating/part.html" if "HX-Request" in request.headers else "rating/frame.html"
    response = render(
        request, f"rating/{template}.html", {"frame": frame, **context}, status=status
    )
    # The form gives way only to a page with this mark, never to a gateway's or a hotspot's.
    response["Rating-Page"] = template
    return response


def render_welcome(request: HttpRequest, round: Round, **context: Any) -> HttpResponse:
    context |= {"consent": render_instructions(round.consent), "expected": fair_share(round)}
    return render_page(request, "welcome", round, **context)


def task_context(round: Round, task: Task, answers: Mapping[str, object]) -> dict[str, Any]:
    sheet, screen = Sheet.of(round), present(round, task)
    blocks = [sheet.render(slot, answers) for slot in sheet.slots(task)]
    return {
        "screen": screen,
        "rows": list(zip(screen.slots, blocks, strict=False)),
        "purpose": task.quiz.purpose if task.quiz and is_announced(task) else "",
        "comment": answers.get("comment", ""),
    }


def render_task(
    request: HttpRequest,
    rater: Rater,
    task: Task | None,
    error: str = "",
    saved: Task | None = None,
) -> HttpResponse:
    """With an error, the form keeps what was posted. `saved` is the task just stored."""
    if task is None:
        return _render_halt(request, rater, saved)
    stored = Sheet.of(rater.round).stored_answers(task) | {"comment": task.comment * task.finished}
    return render_page(
        request,
        "task",
        rater.round,
        status=422 if error else 200,
        home=rater.get_absolute_url(),
        number=task.number,
        previous=_previous(rater, task.number, saved),
        correcting=task.finished,
        done=rater.finished,
        expected=max(fair_share(rater.round), rater.finished + 1),
        error=error,
        message=request.POST.get("message", "") if error else "",
        saved=saved and saved.number,
        **task_context(rater.round, task, request.POST if error else stored),
    )


def _render_halt(request: HttpRequest, rater: Rater, saved: Task | None) -> HttpResponse:
    return render_page(
        request,
        "halt",
        rater.round,
        home="" if rater.withdrawn else rater.get_absolute_url(),
        standing=stand_down(rater),
        done=rater.finished,
        previous=_previous(rater, rater.last_number + 1, saved),
        saved=saved and saved.number,
    )


def _previous(rater: Rater, number: int, saved: Task | None) -> int | None:
    if rater.barred or not can_correct(rater.round, timezone.now()):
        return None
    if saved and saved.number == number - 1 and not is_announced(saved):
        return saved.number
    earlier = rater.tasks.filter(number__lt=number, seconds__isnull=False)
    earlier = earlier.exclude(quiz__purpose__in=ANNOUNCED).order_by("-number")
    return earlier.values_list("number", flat=True).first()


def render_feedback(request: HttpRequest, rater: Rater, task: Task) -> HttpResponse:
    assert task.quiz
    sheet = Sheet.of(rater.round)
    expected = [options for row in task.quiz.expected for options in row]
    marks = []
    for slot in sheet.slots(task):
        for index, question in enumerate(sheet.questions(slot)):
            cell = sheet.cell(task, slot, index)
            names = {sheet.label(task, choice): choice.name for choice in question.choices}
            if expected[cell]:
                given, accepted = (
                    names[bytes(task.labels)[cell]],
                    [names[n] for n in expected[cell]],
                )
                marks.append(Mark(letter(slot), question.criterion.name, given, accepted))
    return render_page(
        request,
        "feedback",
        rater.round,
        home=rater.get_absolute_url(),
        screen=present(rater.round, task),
        marks=marks,
        passed=task.passed,
        explanation=render_instructions(task.quiz.explanation),
        saved=task.number,
    )
