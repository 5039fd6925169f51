"""What a user may choose about a round. Study files share these."""

from collections.abc import Sequence
from typing import Any

from django.db import models, transaction
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotations import rubric_library
from annotations.drafts import Entrant, create_draft
from annotations.models import Check, Round
from annotations.rubrics import Rubric
from annotations.terms import TERMS, change_terms
from evalsite.accounts.models import Project, User
from evalsite.api.shapes import Given, Integer, Number, Strict, Text, shape_of, validated
from evalsite.errors import UserError
from evalsite.tables import listed, shown

DESIGN = (
    "kind",
    "primary_criterion",
    "primary_score",
    "plan",
    "judge_decides",
    "seed",
    "size",
    "raters_per_prompt",
    "overlap",
    "pairs_per_prompt",
    "show_reference",
    "allow_not_applicable",
    "even_out",
    "responses_per_screen",
    "chat_turns",
)
RubricShape: Any = shape_of(Rubric)


def rubric_of(given: Given) -> Rubric:
    rubric = Rubric.from_json(given)
    rubric_library.validate(rubric)
    return rubric


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"$ref": "#/components/schemas/RubricRequest"}]}
)
class RubricChoice(serializers.Field):
    def to_internal_value(self, data: Any) -> Rubric:
        try:
            return (
                rubric_of(validated(RubricShape, data))
                if isinstance(data, dict)
                else self._in(data)
            )
        except UserError as error:
            raise serializers.ValidationError(str(error)) from None

    def _in(self, wanted: Any) -> Rubric:
        library = self.context.get("rubrics") or rubric_library.library(
            self.context["request"].project
        )
        for key, rubric in library.items():
            if str(wanted) in (key, rubric.name):
                return rubric
        names = listed([rubric.name for rubric in library.values()])
        raise UserError(f"No rubric is called {shown(str(wanted))}. Choose from {names}.")


class RoundChoices(Strict, serializers.ModelSerializer):
    serializer_field_mapping = serializers.ModelSerializer.serializer_field_mapping | {
        models.FloatField: Number
    }
    rubric = RubricChoice(required=False, help_text="A rubric's id or name, or a whole rubric.")
    seed = Integer(min_value=0, required=False)

    class Meta:
        model = Round
        fields = ["rubric", *DESIGN, *TERMS]
        extra_kwargs = {key: {"required": False} for key in ("name", "primary_criterion")}


class CheckChoices(Strict, serializers.ModelSerializer):
    earlier_turns = serializers.ListField(child=Text(), required=False, help_text="Oldest first.")
    responses = serializers.ListField(child=Text(), max_length=1000)
    repeats = serializers.ListField(
        child=serializers.ListField(child=Text()),
        required=False,
        help_text="Per response, the other prompts that its repetition note lists.",
    )
    expected = serializers.ListField(
        child=serializers.ListField(child=serializers.ListField(child=Integer())),
        help_text="Per response and criterion, the right labels' indexes, worst first; [] accepts "
        "any. Side by side: one row, where 0 is the second response, 1 a tie and 2 the first.",
    )

    class Meta:
        model = Check
        fields = ["id", "purpose", "earlier_turns", "prompt", "reference", "responses", "repeats"]
        fields += ["expected", "explanation"]


def part(given: Given, keys: Sequence[str]) -> Given:
    return {key: given[key] for key in keys if key in given}


@transaction.atomic
def new_draft(
    project: Project, entrants: Sequence[Entrant], given: Given, user: User | None
) -> Round:
    design = part(given, [*DESIGN, "name"])
    round = create_draft(project, entrants, given.get("rubric"), **design)
    change_terms(round, user, **part(given, TERMS) | {"name": round.name})
    return round
