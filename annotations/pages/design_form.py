"""The one form that designs a round."""

from itertools import groupby
from typing import Any

from django import forms
from django.db.models import Q

from annotations.drafts import PLENTIFUL_PROMPTS, Entrant, automatic_name, usual_overlap
from annotations.models import Round
from annotations.preflight import entrants_of
from annotations.rubric_library import library
from annotations.rubrics import Rubric
from bots.models import Bot, ResponseSet
from evalsite.accounts.models import Project
from stats.methods.racing import OVERLAP

Kind, Score = Round.Kind, Round.Score
LIVE = (Kind.LIVE_CHAT, Kind.LIVE_SIDE_BY_SIDE)
OWN_RUBRIC = "own"

KINDS = {
    Kind.RATING: "Label each response to a prompt.",
    Kind.SIDE_BY_SIDE: "Pick the better of two responses.",
    Kind.LIVE_CHAT: "Talk to one bot, then rate it.",
    Kind.LIVE_SIDE_BY_SIDE: "Talk to two bots, then pick one.",
}


class DesignForm(forms.ModelForm):
    response_sets = forms.ModelMultipleChoiceField(ResponseSet.objects.none(), required=False)
    bots = forms.ModelMultipleChoiceField(
        Bot.objects.none(), required=False, widget=forms.CheckboxSelectMultiple, label="Bots"
    )
    rubric = forms.ChoiceField()
    primary_criterion = forms.ChoiceField(label="Criterion")
    primary_score = forms.ChoiceField(label="Score")
    conversations = forms.IntegerField(
        label="Conversations per bot or pair", min_value=1, max_value=1_000_000, required=False
    )
    overlap_percent = forms.FloatField(
        label="Prompts that get every rater, in %",
        help_text="The others get one, which saves ratings and still gives kappa. Left empty, "
        f"it is 100, or {100 * OVERLAP:.0f} to find the best on {PLENTIFUL_PROMPTS}+ prompts.",
        required=False,
        min_value=0,
        max_value=100,
    )

    class Meta:
        model = Round
        fields = [
            "kind",
            "size",
            "raters_per_prompt",
            "chat_turns",
            "show_reference",
            "name",
            "plan",
            "judge_decides",
            "pairs_per_prompt",
            "responses_per_screen",
            "allow_not_applicable",
            "even_out",
            "seed",
        ]
        labels = {
            "size": "Prompts to rate",
            "chat_turns": "Messages per conversation",
            "show_reference": "Show the reference answer",
            "allow_not_applicable": "Allow “not applicable”",
            "judge_decides": "Let a model judge add to the verdict",
            "even_out": "Even out case and spacing",
        }
        help_texts = {
            "show_reference": "Raters see it beside each prompt that has one.",
            "name": "Raters never see it. Left empty, it is made from the bots' names.",
            "plan": "“Find the best” stops rating bots that fall behind, and closes when one is "
            "left. It saves most with many bots, and does not rank the rest.",
            "judge_decides": "People rate some of the prompts and a judge, which you add after "
            "launch, rates all. People's ratings correct its bias. It needs a fixed size.",
            "pairs_per_prompt": "Fewer than all keeps a round of many bots small.",
            "responses_per_screen": "One at a time keeps raters from comparing them.",
            "allow_not_applicable": "Such answers are counted, and enter no score.",
            "even_out": "So that “i 'm fine .” does not give a bot away.",
            "seed": "It draws the prompts and shuffles the responses.",
        }
        widgets = {
            name: forms.NumberInput({"placeholder": "All"})
            for name in ("size", "pairs_per_prompt", "responses_per_screen")
        }

    def __init__(self, project: Project, draft: Round | None, data: Any = None, **initial: Any):
        """`draft` is only read. `initial` may name a `prompt_set` whose sets are picked."""
        self.project, self.draft = project, draft
        self.rubrics = library(project)
        ready = Q(complete=True) | Q(pk__in=self._own_sets())
        offered = project.response_sets.filter(ready).select_related("bot", "prompt_set")
        self.offered = list(offered.order_by("-prompt_set", "pk"))
        instance = Round.objects.get(pk=draft.pk) if draft else Round(project=project)
        stored = self._stored(draft) if draft else self._fresh(initial.pop("prompt_set", ""))
        usual = instance.overlap == 1 and instance.plan == Round.Plan.FIXED
        overlap = None if usual else round(instance.overlap * 100, 6)
        initial = {"conversations": 120, "overlap_percent": overlap} | stored | initial
        super().__init__(data, instance=instance, initial=initial)
        self.fields["response_sets"].queryset = offered  # type: ignore[attr-defined]
        self.fields["bots"].queryset = project.bots.answering().order_by("name")  # type: ignore[attr-defined]
        self.fields["name"].required = False
        for name in ("size", "raters_per_prompt", "chat_turns", "pairs_per_prompt"):
            self.fields[name].widget.attrs["min"] = 1
        self._offer_measures()

    def _own_sets(self) -> Any:
        return ResponseSet.objects.filter(arms__round=self.draft) if self.draft else []

    def _fresh(self, prompt_set: str) -> dict[str, Any]:
        """The named prompt set's bots are picked, or else the newest prompt set's."""
        groups = [group for _, group in self._groups()]
        named = [group for group in groups if str(group[0].prompt_set_id) == prompt_set]
        group = next(iter(named + [group for group in groups if len(group) > 1]), [])
        bots = [each for each in group if each.bot.kind != Bot.Kind.REFERENCE]
        return {"response_sets": [each.pk for each in (bots if len(bots) > 1 else group)]}

    def _stored(self, draft: Round) -> dict[str, Any]:
        key = next((key for key, each in self.rubrics.items() if each == draft.rubric), OWN_RUBRIC)
        self.rubrics[key] = draft.rubric
        entrants = entrants_of(draft)
        picked = [entrant.pk for entrant in entrants]
        automatic = automatic_name(entrants)
        live = {"bots": picked, "conversations": draft.size, "size": None}
        return {
            "name": "" if draft.name == automatic else draft.name,  # so that it follows the bots
            "rubric": key,
            "primary_criterion": draft.primary_criterion,
            "primary_score": Score.P_TOP1 if draft.is_paired else draft.primary_score,
            **(live if draft.is_live else {"response_sets": picked}),
        }

    def _offer_measures(self) -> None:
        """The criteria follow from the rubric, and the scores from the criterion."""
        titles = {
            key: f"{rubric.name} (this round's copy)" if key == OWN_RUBRIC else rubric.name
            for key, rubric in self.rubrics.items()
        }
        rubric = self.rubrics[self._offer("rubric", titles, "stock-0")]
        criteria = {criterion.name: criterion for criterion in rubric.criteria}
        names = {name: name for name in criteria}
        criterion = criteria[self._offer("primary_criterion", names, "Interestingness")]
        self.acceptable = [label.name for label in criterion.labels if label.acceptable]
        self.best_label = criterion.labels[-1].name
        scores = {
            Score.P_TOP1.value: "P_top1",
            Score.MEAN.value: "Mean score",
            Score.BEST_LABEL.value: f"Share of “{self.best_label}”",
        }
        if not self.acceptable:
            del scores[Score.P_TOP1]
        self._offer("primary_score", scores, Score.P_TOP1)

    def _offer(self, field: str, choices: dict[str, str], usual: str) -> str:
        """Sets the choices, and returns the one in force."""
        self.fields[field].choices = list(choices.items())  # type: ignore[attr-defined]
        wanted = self.data.get(field) if self.is_bound else self.initial.get(field)
        self.initial[field] = next(each for each in (wanted, usual, *choices) if each in choices)
        return self.initial[field]

    def _groups(self) -> list[tuple[Any, list[ResponseSet]]]:
        return [(key, list(sets)) for key, sets in groupby(self.offered, lambda s: s.prompt_set)]

    def groups(self) -> list[dict[str, Any]]:
        """Response sets by prompt set, for the template."""
        picked = set(map(str, self["response_sets"].value() or ()))
        return [
            {
                "prompt_set": prompt_set,
                "options": [(each, str(each.pk) in picked) for each in sets],
                "open": (number == 0 and not picked) or any(str(s.pk) in picked for s in sets),
            }
            for number, (prompt_set, sets) in enumerate(self._groups())
        ]

    def kinds(self) -> list[tuple[Round.Kind, str, bool]]:
        return [(kind, words, kind == self["kind"].value()) for kind, words in KINDS.items()]

    def design(self) -> tuple[list[Entrant], Rubric, dict[str, Any]]:
        """Entrants, rubric and settings. What the page hides for this kind has its default."""
        settings = dict(self.cleaned_data)
        response_sets, bots = settings.pop("response_sets"), settings.pop("bots")
        conversations, rubric = settings.pop("conversations"), self.rubrics[settings.pop("rubric")]
        percent = settings.pop("overlap_percent")
        usual = usual_overlap(settings["plan"], settings["size"], response_sets)
        settings["overlap"] = usual if percent is None else percent / 100
        if live := settings["kind"] in LIVE:
            settings |= {"size": conversations, "plan": Round.Plan.FIXED, "overlap": 1}
            settings |= {"show_reference": False, "judge_decides": False}
        if settings["kind"] != Kind.SIDE_BY_SIDE:
            settings["pairs_per_prompt"] = None
        if settings["kind"] != Kind.RATING:
            settings["responses_per_screen"] = None
        return list(bots if live else response_sets.order_by("pk")), rubric, settings


class GapForm(forms.Form):
    gap = forms.FloatField(
        label="Gap to detect, in points",
        min_value=0.1,
        max_value=100,
        required=False,
        widget=forms.NumberInput({"placeholder": "8", "step": "any"}),
    )
