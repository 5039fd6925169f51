from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import mixins, serializers
from rest_framework.response import Response

from annotations import raters, terms
from annotations.api.access import InRound
from annotations.conduct import Conduct, Tally, conduct_of
from annotations.models import Rater, Task
from annotations.models.tasks import HAS_REMARK
from annotations.pages.term_forms import AddRatersForm
from evalsite.accounts.models import Role
from evalsite.api.shapes import Given, Link, Name, Strict, Text, shape_of
from evalsite.api.views import handles, route

PRIVATE = ("name", "prolific_id", "link", "exclusion")


class ConductSerializer(serializers.Serializer):
    seconds = serializers.FloatField(allow_null=True, help_text="The median of recent tasks.")
    qualification = shape_of(Tally)()
    unseen_checks = shape_of(Tally)()
    holds_task = serializers.BooleanField()
    flags = serializers.DictField(child=serializers.CharField(), help_text="With the evidence.")


class RaterSerializer(serializers.ModelSerializer):
    """Viewers know a rater by pseudonym alone: name, prolific_id, link and exclusion are empty."""

    link = Link()
    excluded = serializers.SerializerMethodField()
    conduct = ConductSerializer()

    class Meta:
        model = Rater
        fields = ["id", "pseudonym", *PRIVATE, "by_open_link", "started_at", "finished"]
        fields += ["excluded", "screened_out", "withdrawn", "conduct"]

    def get_excluded(self, rater: Rater) -> bool:
        return bool(rater.exclusion)

    def to_representation(self, rater: Rater) -> dict[str, Any]:
        hidden = rater.withdrawn or self.context["request"].role < Role.RESEARCHER
        return super().to_representation(rater) | dict.fromkeys(PRIVATE if hidden else (), "")


class Added(serializers.Serializer):
    raters = RaterSerializer(many=True)


class Names(Strict):
    names = serializers.ListField(
        child=Text(max_length=200),
        allow_empty=False,
        max_length=AddRatersForm.MOST,
        help_text="One link each. A name may be empty, and reaches no report.",
    )


class RaterName(Strict):
    name = Name()


class Exclusion(Strict):
    reason = serializers.CharField(max_length=2000, help_text="The report states it.")


def _with_conduct(conduct: Conduct) -> Rater:
    conduct.rater.conduct = conduct  # type: ignore[attr-defined]
    return conduct.rater


class Raters(InRound):
    tag = "Raters"
    serializer_class = RaterSerializer
    filterset_fields = ["pseudonym", "by_open_link", "screened_out", "withdrawn"]

    @property
    def search_fields(self) -> list[str]:  # type: ignore[override]
        viewer = getattr(self.request, "role", None) == Role.VIEWER
        return ["pseudonym"] if viewer else ["pseudonym", "name", "prolific_id"]

    def rows(self) -> QuerySet[Rater]:
        return self.round.raters.order_by("pk")

    def described(self, found: Sequence[Rater]) -> Sequence[Rater]:
        return [_with_conduct(each) for each in conduct_of(self.round, found)]

    def changed(self, change: Any, *arguments: Any) -> Rater:
        change(self.present(), *arguments)
        return self.described([self.get_object()])[0]

    def present(self) -> Rater:
        return get_object_or_404(self.rows(), pk=self.kwargs["pk"], withdrawn=False)

    def paginate_queryset(self, queryset: Any) -> Any:
        return self.described(super().paginate_queryset(queryset) or ())

    @handles(gives=RaterSerializer(many=True))
    def list(self) -> Response:
        """List the raters, with their progress and anything that deserves a look."""
        return self.paged(self.filter_queryset(self.rows()), RaterSerializer)

    @handles(gives=RaterSerializer)
    def retrieve(self) -> Rater:
        return self.described([self.get_object()])[0]

    @handles(Names, Added, 201)
    def create(self, given: Given) -> dict[str, Sequence[Rater]]:
        """Add raters, each with a private link."""
        return {"raters": self.described(raters.add_raters(self.round, given["names"]))}

    @handles(RaterName, RaterSerializer)
    def update(self, given: Given) -> Rater:
        """Name a rater."""
        return self.changed(terms.name_rater, given["name"])

    @handles()
    def destroy(self) -> None:
        """Remove a link that was never used."""
        raters.remove(self.present())

    @route("post")
    @handles(Exclusion, RaterSerializer)
    def exclude(self, given: Given) -> Rater:
        """Leave their ratings out, and open their places again."""
        return self.changed(raters.exclude, given["reason"], self.request.user)

    @route("post")
    @handles(gives=RaterSerializer)
    def reinstate(self) -> Rater:
        """Count an excluded rater again."""
        return self.changed(raters.reinstate, self.request.user)

    @route("post")
    @handles(gives=RaterSerializer)
    def release(self) -> Rater:
        """Free the task that they hold."""
        return self.changed(raters.release)

    @route("post")
    @handles(gives=RaterSerializer)
    def relink(self) -> Rater:
        """Replace their link."""
        return self.changed(raters.replace_link)

    @route("post")
    @handles(gives=RaterSerializer)
    def erase(self) -> Rater:
        """Erase all that they gave, and all that identifies them."""
        return self.changed(raters.withdraw)


class RemarkSerializer(serializers.ModelSerializer):
    rater = serializers.CharField(source="rater.pseudonym")
    prompt = serializers.CharField(source="case.prompt.text", allow_null=True)

    class Meta:
        model = Task
        fields = ["id", "rater", "state", "prompt", "comment", "finished_at"]


class Remarks(mixins.ListModelMixin, InRound):
    """Raters' comments, and their reasons for skips and reports."""

    tag = "Raters"
    serializer_class = RemarkSerializer
    filterset_fields = ["state", "rater"]
    search_fields = ["comment"]

    def rows(self) -> QuerySet[Task]:
        remarks = self.round.tasks.filter(HAS_REMARK)
        return remarks.select_related("rater", "case__prompt").order_by("-pk")
