from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponseBase
from rest_framework import mixins, serializers

from annotations import copies, launching, lifecycle, prolific, terms
from annotations.api.choices import DESIGN, RoundChoices, RubricShape, new_draft, part
from annotations.drafts import Entrant
from annotations.models import Arm, Round
from annotations.opening import open_to_raters
from annotations.pages import raters as rater_pages
from annotations.planner import Need, need_for
from annotations.preflight import Outlook, entrants_of, look_ahead
from annotations.revising import revise_draft, reword_rubric
from annotations.staffing import Shortfall, shortfall
from bots.models import Bot, ResponseSet
from evalsite.accounts.models import Role
from evalsite.api.jobs import JobSerializer
from evalsite.api.shapes import (
    Given,
    Integer,
    Link,
    Number,
    Own,
    Strict,
    shape_of,
    with_fields_of,
)
from evalsite.api.views import FILE, InProject, handles, route

STATE = ["status", "masked", "places", "filled", "waived", "retired", "is_pilot", "simulated"]
STATE += ["notes", "created_at", "launched_at", "closed_at"]


class ArmSerializer(serializers.ModelSerializer):
    class Meta:
        model = Arm
        fields = ["position", "name", "bot", "response_sets"]


class RoundSerializer(serializers.ModelSerializer):
    rubric = RubricShape()
    arms = ArmSerializer(many=True)
    masked = serializers.BooleanField(help_text="Whether it hides which arm wrote a response.")
    launch_job = JobSerializer(allow_null=True)
    open_link = serializers.SerializerMethodField(help_text="For researchers, like the codes.")
    page = Link()

    class Meta:
        model = Round
        fields = ["id", *terms.TERMS, *DESIGN, *STATE, "rubric", "arms", "launch_job"]
        fields += ["open_link", "page"]

    def get_open_link(self, round: Round) -> str | None:
        return prolific.open_link(self.context["request"], round) if round.open_link_cap else None

    def to_representation(self, round: Round) -> dict[str, Any]:
        hidden = {"open_link": None} | dict.fromkeys(terms.PROLIFIC_CODES, "")
        viewer = self.context["request"].role < Role.RESEARCHER
        return super().to_representation(round) | (hidden if viewer else {})


class RoundDesign(RoundChoices):
    response_sets = Own(queryset=ResponseSet.objects.visible(), many=True, required=False)
    bots = Own(queryset=Bot.objects.answering(), many=True, required=False, help_text="Live chat.")

    class Meta(RoundChoices.Meta):
        fields = ["response_sets", "bots", *RoundChoices.Meta.fields]


def _entrants(given: Given) -> list[Entrant]:
    return [*given.get("response_sets", ()), *given.get("bots", ())]


class Launch(Strict):
    pilot = serializers.BooleanField(default=False, help_text="Open it as a small trial.")


class Extension(Strict):
    size = Integer(min_value=1, max_value=1_000_000, required=False)
    raters_per_prompt = Integer(min_value=1, max_value=100, required=False)


class Gap(Strict):
    gap = Number(min_value=0.001, max_value=1, required=False, help_text="A share, such as 0.08.")


@with_fields_of(Outlook)
class OutlookSerializer(serializers.Serializer):
    need = shape_of(Need)(allow_null=True, help_text="What it takes to show the gap asked about.")
    shortfall = shape_of(Shortfall)()


def _step(change: Any, name: str, about: str) -> Any:
    def step(view: "Rounds") -> Round:
        change(view.get_object(), view.request.user)
        return view.get_object()

    step.__name__, step.__doc__ = name.replace("-", "_"), about
    return route("post", name)(handles(gives=RoundSerializer)(step))


class Rounds(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject):
    tag = "Rounds"
    serializer_class = RoundSerializer
    lookup_url_kwarg = "round_id"
    filterset_fields = ["name", "status", "kind", "is_pilot"]
    search_fields = ["name"]

    def rows(self) -> QuerySet[Round]:
        rounds = self.request.project.rounds.select_related("launch_job")
        return rounds.prefetch_related("arms__response_sets").order_by("-pk")

    def found(self) -> Round:
        """Without the arms that `rows` holds on to, which a change would leave stale."""
        return Round.objects.get(pk=self.get_object().pk)

    @handles(RoundDesign, RoundSerializer, 201)
    def create(self, given: Given) -> Round:
        """Draft a round. Response sets with one name, on different prompt sets, form one arm."""
        return new_draft(self.request.project, _entrants(given), given, self.request.user)

    @handles(RoundDesign, RoundSerializer)
    def partial_update(self, given: Given) -> Round:
        """Change a draft's design or, at any time, a round's terms."""
        round, design = self.found(), part(given, DESIGN)
        with transaction.atomic():
            if design or "response_sets" in given or "bots" in given:
                entrants = _entrants(given) or entrants_of(round)
                revise_draft(round, entrants, given.get("rubric", round.rubric), **design)
            elif "rubric" in given:
                reword_rubric(round, given["rubric"])
            terms.change_terms(round, self.request.user, **part(given, terms.TERMS))
        return self.get_object()

    @handles()
    def destroy(self) -> None:
        """Delete a draft or a closed round, with its ratings."""
        lifecycle.delete(self.found(), self.request.user)

    @route("get")
    @handles(Gap, OutlookSerializer)
    def outlook(self, given: Given) -> dict[str, Any]:
        """The work that it takes, the gap that it can show, and what to look at first."""
        round = self.found()
        ahead = look_ahead(round, entrants_of(round))
        need = need_for(given["gap"], round, ahead.arms, ahead.forecast) if given else None
        return vars(ahead) | {"need": need, "shortfall": shortfall(round)}

    @route("post")
    @handles(Launch, RoundSerializer)
    def launch(self, given: Given) -> Round:
        """Freeze the design and open the round, as soon as its bots have answered.

        A round with no raters and no open link gets a link for each rater that it needs.
        Launching twice does nothing more.
        """
        (copies.launch_pilot if given["pilot"] else open_to_raters)(self.found(), self.request.user)
        return self.get_object()

    pause = _step(lifecycle.pause, "pause", "Hand out no more tasks for now.")
    resume = _step(lifecycle.resume, "resume", "Open a paused round, or one closed early.")
    close = _step(lifecycle.close, "close", "Close before every place is filled.")
    unmask = _step(lifecycle.unmask, "unmask", "Show which arm wrote what. The report says so.")
    waive = _step(lifecycle.waive_stuck_places, "waive", "Give up places that nobody can fill.")
    relink = _step(terms.replace_open_link, "relink", "Replace the open link.")

    @route("post")
    @handles(Extension, RoundSerializer)
    def extend(self, given: Given) -> Round:
        """Raise the number of prompts, or of raters on each. The report says so."""
        launching.extend(self.found(), self.request.user, **given)
        return self.get_object()

    @route("post")
    @handles(gives=RoundSerializer, status=201)
    def clone(self) -> Round:
        """Make a draft with the same design, terms and checks."""
        return copies.clone(self.found())

    @route("get", role=Role.RESEARCHER)
    @handles(also=FILE)
    def links(self) -> HttpResponseBase:
        """The raters' links as CSV."""
        return self.as_on_the_page(rater_pages.links_csv, round_id=self.found().pk)

    @route("get", role=Role.RESEARCHER)
    @handles(also=FILE)
    def participants(self) -> HttpResponseBase:
        """Prolific's participants as CSV, with whom to approve."""
        return self.as_on_the_page(rater_pages.prolific_csv, round_id=self.found().pk)
