"""The editor of one practice, qualification, gold or attention item."""

from typing import Any, NamedTuple

from django import forms

from annotations.check_items import LONGEST_RESPONSE, responses_per_task
from annotations.models import Check, Round
from annotations.rating.presenter import letter

VOTES = [(2, "A is better"), (1, "Tie"), (0, "B is better")]


def _text(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows, "dir": "auto"})


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


class Block(NamedTuple):
    responses: list[forms.BoundField]
    notes: list[forms.BoundField]
    answers: list[forms.BoundField]


class CheckForm(forms.ModelForm):
    turns = forms.CharField(
        label="Earlier turns",
        required=False,
        max_length=LONGEST_RESPONSE,
        widget=_text(2),
        help_text="Only if real prompts have them. One per line, the bot's last.",
    )

    class Meta:
        model = Check
        fields = ["purpose", "prompt", "reference", "explanation"]
        labels = {"reference": "Reference answer", "explanation": "Feedback"}
        help_texts = {"explanation": "Shown after a practice item, with the right answers."}
        widgets = {"prompt": _text(2), "reference": _text(2), "explanation": _text(3)}

    def __init__(self, round: Round, check: Check, data: Any = None) -> None:
        super().__init__(data, instance=check)
        self.round = round
        self.initial["turns"] = "\n".join(check.earlier_turns)
        purposes = [p for p in Check.Purpose if not (round.is_live and p == Check.Purpose.GOLD)]
        self.fields["purpose"].choices = [(p.value, p.label) for p in purposes]  # type: ignore[attr-defined]
        if not round.show_reference:
            del self.fields["reference"]
        self.slots = range(max(responses_per_task(round), len(check.responses or ())))
        self.criteria = range(len(round.rubric.criteria))
        for slot in self.slots:
            self.fields[f"response{slot}"] = forms.CharField(
                label=f"Response {letter(slot)}",
                max_length=LONGEST_RESPONSE,
                required=slot == 0 or round.is_paired,
                widget=_text(2),
            )
            self._add_note(slot)
            self._add_answers(slot)
        for slot, text in enumerate(check.responses or ()):
            self.initial[f"response{slot}"] = text
        for slot, prompts in enumerate(check.repeats):
            self.initial[f"repeats{slot}"] = "\n".join(prompts)
        for slot, row in enumerate(check.expected or ()):
            self.initial.update({f"right{slot}-{n}": labels for n, labels in enumerate(row)})

    def _add_note(self, slot: int) -> None:
        self.fields[f"repeats{slot}"] = forms.CharField(
            label=f"Other prompts that got response {letter(slot)}, one per line",
            max_length=LONGEST_RESPONSE,
            required=False,
            widget=_text(2),
        )

    def _add_answers(self, slot: int) -> None:
        for index, criterion in enumerate(self.round.rubric.criteria):
            labels = list(enumerate(label.name for label in criterion.labels))
            self.fields[f"right{slot}-{index}"] = forms.TypedMultipleChoiceField(
                label=criterion.name,
                choices=VOTES if self.round.is_paired else labels,
                coerce=int,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def blocks(self) -> list[Block]:
        """One for a pair, or one per response."""
        groups = [list(self.slots)] if self.round.is_paired else [[slot] for slot in self.slots]
        return [
            Block(
                [self[f"response{slot}"] for slot in group],
                [self[f"repeats{slot}"] for slot in group],
                [self[f"right{group[0]}-{index}"] for index in self.criteria],
            )
            for group in groups
        ]

    def written(self) -> Check:
        """A response left empty is dropped, unless it has answers: then it is empty on purpose."""
        check = self.instance
        check.earlier_turns = _lines(self.cleaned_data["turns"])
        check.responses, check.repeats, check.expected = [], [], []
        for responses, notes, answers in self.blocks():
            texts = [self.cleaned_data[field.name] for field in responses]
            row = [self.cleaned_data[field.name] for field in answers]
            if any(texts) or any(row):
                check.responses += texts
                check.repeats += [_lines(self.cleaned_data[field.name]) for field in notes]
                check.expected.append(row)
        return check
