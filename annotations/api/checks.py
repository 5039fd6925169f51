from django.db.models import QuerySet
from rest_framework import mixins, serializers

from annotations.api.access import InRound
from annotations.api.choices import CheckChoices
from annotations.check_items import delete_check, save_check
from annotations.models import Check
from evalsite.accounts.models import Role
from evalsite.api.shapes import Given
from evalsite.api.views import handles


class CheckSerializer(CheckChoices):
    answered = serializers.IntegerField(read_only=True)
    right = serializers.IntegerField(read_only=True)

    class Meta(CheckChoices.Meta):
        fields = [*CheckChoices.Meta.fields, "answered", "right"]


class Checks(mixins.ListModelMixin, mixins.RetrieveModelMixin, InRound):
    """Not for viewers, who may be raters too."""

    tag = "Checks"
    serializer_class = CheckSerializer
    role = Role.RESEARCHER
    filterset_fields = ["purpose"]

    def rows(self) -> QuerySet[Check]:
        return self.round.checks.with_tallies()

    def save(self, check: Check) -> Check:
        save_check(check)
        return self.rows().get(pk=check.pk)

    @handles(CheckSerializer, CheckSerializer, 201)
    def create(self, given: Given) -> Check:
        """Add a practice, qualification, gold or attention item."""
        return self.save(Check(round=self.round, **given))

    @handles(CheckSerializer, CheckSerializer)
    def update(self, given: Given) -> Check:
        """Replace an item. Raters' answers to it are marked again."""
        return self.save(Check(pk=self.get_object().pk, round=self.round, **given))

    @handles()
    def destroy(self) -> None:
        """Delete an item, and raters' answers to it."""
        delete_check(self.get_object())
