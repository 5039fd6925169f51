"""A round as its raters will see it, without storing anything."""

from django.http import HttpRequest, HttpResponse

from annotations.assignment import column_order
from annotations.cases import sample_case
from annotations.launching import require_answered
from annotations.models import Round, Task
from annotations.rating.pages import render_page, render_welcome, task_context
from evalsite.errors import UserError


def render_preview(request: HttpRequest, round: Round) -> HttpResponse:
    """The welcome page, then with `?task=N` each task in turn."""
    number = request.GET.get("task", "")
    back = round.get_absolute_url()
    if not (number.isdecimal() and len(number) < 8 and int(number)):
        return render_welcome(request, round, preview=back)
    require_answered(round)
    position = int(number) - 1
    case = round.cases.filter(position=position).first() or sample_case(round, position)
    if case is None:
        raise UserError("That was the round's last task.")
    case.taken = 0
    context = task_context(round, Task(case=case, order=column_order(round, case)), {})
    return render_page(request, "task", round, preview=back, number=position + 1, **context)
