"""A rater's private link opens that rater's work, and nothing else."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from annotations import live_chat, raters
from annotations.assignment import lease_next_task
from annotations.models import Case, Check, Rater, Round, Task
from annotations.places import locked_rater
from annotations.rating.pages import (
    render_feedback,
    render_framed,
    render_page,
    render_task,
    render_welcome,
)
from annotations.rating.sheet import Sheet
from annotations.rating.standing import Halt, Standing, completion_link
from annotations.ratings import pass_over, record_ratings
from annotations.rows import one, select
from evalsite.errors import UserError

MAX_TEXT = 2000
# Every submit runs these, and the ORM would spend longer on building them than on all else.
_BY_TOKEN = "SELECT * FROM annotations_rater WHERE token = %s"
_OWN_TASK = """
    SELECT * FROM annotations_task
    WHERE rater_id = %s AND number = %s AND state NOT IN ('skipped', 'reported')
"""
View = Callable[..., HttpResponse]


class UnknownTaskError(Exception):
    pass


def by_private_link(view: View) -> View:
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        found = select(Rater, _BY_TOKEN, token)
        if not found:
            return _dead_link(request)
        try:
            return view(request, found[0], **arguments)
        except UnknownTaskError:
            return redirect("rating:work", token)

    return guarded


def _dead_link(request: HttpRequest) -> HttpResponse:
    return render_framed(request, "dead_link", 404, {})


def _task(rater: Rater, number: int) -> Task:
    """A task that the rater has passed over is no longer theirs."""
    for task in select(Task, _OWN_TASK, rater.pk, min(number, rater.last_number + 1)):
        task.rater, task.case = rater, one(Case, task.case_id) if task.case_id else None
        return task
    raise UnknownTaskError


def _typed(request: HttpRequest, field: str) -> str:
    text = request.POST.get(field, "").replace("\0", "").replace("\r\n", "\n").strip()
    if len(text) > MAX_TEXT:
        raise UserError(_("Please keep it to %(limit)d characters.") % {"limit": MAX_TEXT})
    return text


def _welcome(request: HttpRequest, round: Round) -> HttpResponse | None:
    """The instructions and consent, until the rater has accepted them."""
    if request.method == "POST" and (not round.consent or request.POST.get("consent")):
        return None
    return render_welcome(request, round)


@require_http_methods(["GET", "POST"])
@by_private_link
def work(request: HttpRequest, rater: Rater) -> HttpResponse:
    with locked_rater(rater) as rater:
        if (
            rater.started_at is None
            and rater.round.status == Round.Status.OPEN
            and not rater.barred
        ):
            if page := _welcome(request, rater.round):
                return page
            rater.started_at = timezone.now()
            rater.save(update_fields=["started_at"])
        if request.method == "POST":
            return redirect(rater)
        task = lease_next_task(rater, timezone.now())
    return render_task(request, rater, task)


@require_http_methods(["GET", "POST"])
@by_private_link
def task(request: HttpRequest, rater: Rater, number: int) -> HttpResponse:
    if request.method == "POST":
        return _submit(request, rater, number)
    task = _task(rater, number)
    if task.quiz and task.finished and task.quiz.purpose == Check.Purpose.PRACTICE:
        return render_feedback(request, rater, task)
    return render_task(request, rater, task) if task.finished else redirect(rater)


def _submit(request: HttpRequest, rater: Rater, number: int) -> HttpResponse:
    """Storing this task and leasing the next are one commit."""
    now = timezone.now()
    try:
        with locked_rater(rater) as rater:
            task = _task(rater, number)
            live_chat.require_finished_conversation(rater.round, task)
            labels = Sheet.of(rater.round).read(task, request.POST)
            record_ratings(task, labels, _typed(request, "comment"), now)
            practice = task.quiz and task.quiz.purpose == Check.Purpose.PRACTICE
            following = None if practice else lease_next_task(rater, now)
    except UserError as error:
        return render_task(request, rater, task, error=str(error))
    if practice:
        return render_feedback(request, rater, task)
    return render_task(request, rater, following, saved=task)


@require_POST
@by_private_link
def skip(request: HttpRequest, rater: Rater, number: int) -> HttpResponse:
    now, report = timezone.now(), "report" in request.POST
    try:
        with locked_rater(rater) as rater:
            task = _task(rater, number)
            if not (reason := _typed(request, "reason")):
                raise UserError(_("Please say in a few words why."))
            pass_over(task, reason, now, report=report)
            following = lease_next_task(rater, now)
    except UserError as error:
        return render_task(request, rater, task, error=str(error))
    return render_task(request, rater, following)


@require_POST
@by_private_link
def say(request: HttpRequest, rater: Rater, number: int, turn: int) -> HttpResponse:
    task = _task(rater, number)
    try:
        live_chat.say(task, turn, _typed(request, "message"))
    except UserError as error:
        return render_task(request, rater, task, error=str(error))
    return render_task(request, rater, task)


@require_POST
@by_private_link
def withdraw(request: HttpRequest, rater: Rater) -> HttpResponse:
    raters.withdraw(rater)
    return redirect(rater)


@never_cache
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    """The open link. Only a POST takes a seat, so a link preview in a chat takes none."""
    round = Round.objects.filter(open_link_token=token).first()
    if round is None:
        return _dead_link(request)
    participant = request.GET.get("PROLIFIC_PID", "").strip() if round.completed_code else ""
    if round.completed_code and not (participant.isalnum() and len(participant) <= 100):
        return render_page(request, "halt", round, status=400, standing=None)
    memory = f"rater-{round.pk}"
    known = {"prolific_id": participant} if participant else {"pk": request.session.get(memory, 0)}
    rater = round.raters.filter(**known).first()
    if rater is None and round.open_link_cap is None:
        return _dead_link(request)
    if rater is None:
        welcome = _welcome(request, round)
        if welcome and raters.has_room(round):
            return welcome
        rater = None if welcome else raters.join(round, participant, _token_of_form(request, round))
    if rater is None:
        waiting = round.status not in (Round.Status.OPEN, Round.Status.CLOSED)
        link = completion_link(round.no_work_code) if participant else ""
        standing = Standing(Halt.NOT_OPEN if waiting else Halt.NO_WORK, link)
        return render_page(request, "halt", round, standing=standing)
    request.session[memory] = rater.pk
    return redirect(rater)


def _token_of_form(request: HttpRequest, round: Round) -> str:
    """The same for one welcome page sent twice, so that a double click takes one seat."""
    form = request.POST.get("csrfmiddlewaretoken")
    digest = salted_hmac("join", f"{round.pk}:{form}", algorithm="sha256").hexdigest()
    return digest[:32] if form else ""
