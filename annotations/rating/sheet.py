"""The questions of a task, and the mapping between their answers and the stored labels.

The browser knows only slots (first shown, second shown), never the columns behind them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotations.models import Round, Task
from annotations.models.tasks import NOT_APPLICABLE, NOT_SHOWN
from annotations.rating.presenter import letter
from annotations.rubrics import Criterion, Rubric
from evalsite.errors import UserError


@dataclass(frozen=True)
class Choice:
    key: int  # the digit that picks it, and the value that the form posts
    index: int | None  # its place on the scale, or None for "not applicable"
    name: str
    meaning: str = ""


@dataclass(frozen=True)
class Question:
    field: str
    criterion: Criterion
    choices: tuple[Choice, ...]


@dataclass(frozen=True)
class Sheet:
    rubric: Rubric
    paired: bool
    allow_not_applicable: bool

    @classmethod
    def of(cls, round: Round) -> "Sheet":
        return cls(round.rubric, round.is_paired, round.allow_not_applicable)

    def slots(self, task: Task) -> range:
        """A pair is judged once; otherwise each response is."""
        return range(1 if self.paired else len(task.order))

    def questions(self, slot: int) -> list[Question]:
        return [
            Question(f"q{slot}-{index}", criterion, self._choices(criterion))
            for index, criterion in enumerate(self.rubric.criteria)
        ]

    def _choices(self, criterion: Criterion) -> tuple[Choice, ...]:
        if self.paired:
            named = [(_("A is better"), ""), (_("Tie"), ""), (_("B is better"), "")]
        else:
            named = [(label.name, label.meaning) for label in criterion.labels]
        # On a scale such as 0 to 4, pressing 1 must pick 1.
        digits = [int(name) for name, _meaning in named if len(name) == 1 and name.isdecimal()]
        keys = digits if len(set(digits)) == len(named) else range(1, len(named) + 1)
        choices = [Choice(key, index, *named[index]) for index, key in enumerate(keys)]
        if self.allow_not_applicable:
            free = next(key for key in (0, *range(9, 0, -1)) if key not in keys)
            choices.append(Choice(free, None, _("Not applicable")))
        return tuple(choices)

    def cell(self, task: Task, slot: int, criterion: int) -> int:
        """Where in `Task.labels` a question's answer goes."""
        row = 0 if self.paired else bytes(task.order)[slot]
        return row * len(self.rubric.criteria) + criterion

    def label(self, task: Task, choice: Choice) -> int:
        if choice.index is None:
            return NOT_APPLICABLE
        first_column_is_a = self.paired and bytes(task.order)[0] == 0
        return 2 - choice.index if first_column_is_a else choice.index

    def read(self, task: Task, posted: Mapping[str, object]) -> bytes:
        columns = len(task.case.arms if task.case else task.quiz.responses if task.quiz else ())
        rows = 1 if self.paired else columns
        labels = bytearray([NOT_SHOWN] * rows * len(self.rubric.criteria))
        for slot in self.slots(task):
            for index, question in enumerate(self.questions(slot)):
                chosen = [c for c in question.choices if str(c.key) == posted.get(question.field)]
                if not chosen:
                    raise UserError(self._missing(slot, question))
                labels[self.cell(task, slot, index)] = self.label(task, chosen[0])
        return bytes(labels)

    def _missing(self, slot: int, question: Question) -> str:
        words = {"criterion": question.criterion.name, "letter": letter(slot)}
        if self.paired:
            return _("%(criterion)s still needs an answer.") % words
        return _("Response %(letter)s still needs a label for %(criterion)s.") % words

    def stored_answers(self, task: Task) -> dict[str, str]:
        """The inverse of `read`."""
        labels = bytes(task.labels)
        return {
            question.field: str(choice.key)
            for slot in (self.slots(task) if labels else ())
            for index, question in enumerate(self.questions(slot))
            for choice in question.choices
            if self.label(task, choice) == labels[self.cell(task, slot, index)]
        }

    def render(self, slot: int, answers: Mapping[str, object]) -> SafeString:
        fields = (f"q{slot}-{index}" for index in range(len(self.rubric.criteria)))
        # Cut short, because the cache keeps whatever was posted.
        keys = tuple(str(answers.get(field, ""))[:2] for field in fields)
        return _render(self, slot, keys, get_language())


@lru_cache(maxsize=256)
def _render(sheet: Sheet, slot: int, answers: tuple[str, ...], language: str) -> SafeString:
    """The same for every fresh task of a rubric, and most of the page's rendering time."""
    questions = zip(sheet.questions(slot), answers, strict=True)
    context = {"questions": questions, "slot": slot, "letter": letter(slot), "paired": sheet.paired}
    return render_to_string("rating/questions.html", context)
