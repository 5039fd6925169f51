"""Drawing and uploading prompts, and generating responses to them."""

from dataclasses import fields
from typing import Any

from django import forms

from bots.backends import base
from bots.backends.base import Decoding
from bots.forms.fields import CommaListField, FilesField, ProjectForm, name_field, seed_field
from bots.models import Bot, Corpus, PromptSet
from bots.sheets.sheet import MAX_PROMPTS, Layout
from evalsite.accounts.access import ProjectRequest

FEW_BOTS = 6


class UploadForm(ProjectForm):
    files = FilesField(  # type: ignore[assignment]
        help_text="CSV, Excel, JSON Lines or text files, or a ZIP of them. Choose all at once."
    )
    prompt_set = forms.ModelChoiceField(
        PromptSet.objects.visible(),
        label="Prompts",
        required=False,
        empty_label="They are in the files",
    )
    name = name_field("For a new prompt set. By default, the file's name.")
    prompt_column = forms.CharField(max_length=200, required=False)
    response_columns = CommaListField(
        max_length=5000, required=False, help_text="Their names, separated by commas."
    )
    bot_column = forms.CharField(
        max_length=200, required=False, help_text="Where each row is one bot's response."
    )
    shared_prompts_only = forms.BooleanField(
        label="Keep only the prompts that every bot answered", required=False
    )

    def arguments(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {
            "name": data["name"],
            "prompt_set_id": data["prompt_set"] and data["prompt_set"].pk,
            "layout": {field.name: data[field.name] for field in fields(Layout)},
        }


class DrawForm(ProjectForm):
    corpus = forms.ModelChoiceField(Corpus.objects.all(), empty_label=None)
    size = forms.IntegerField(label="Prompts", min_value=1, max_value=MAX_PROMPTS, initial=60)
    seen_share = forms.IntegerField(
        label="Seen in training, %",
        min_value=0,
        max_value=100,
        initial=0,
        help_text="This share comes from the training split, and every prompt is tagged with its "
        "side. It shows how much a bot only remembers.",
    )
    earlier_turns = forms.BooleanField(label="Include the turns before each prompt", required=False)
    category_tags = forms.BooleanField(label="Tag prompts with their category", required=False)
    name = name_field("By default, after the corpus.")
    seed = seed_field()

    def arguments(self) -> dict[str, Any]:
        data = dict(self.cleaned_data)
        corpus = data.pop("corpus")
        return data | {"corpus_id": corpus.pk, "seen_share": data["seen_share"] / 100}


class GenerateForm(ProjectForm):
    bots = forms.ModelMultipleChoiceField(
        Bot.objects.answering(),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one bot."},
    )
    prompt_set = forms.ModelChoiceField(PromptSet.objects.visible(), empty_label=None)
    strategy = forms.ChoiceField(
        label="Decoding",
        choices={
            "greedy": "Greedy: always the likeliest next word",
            "beam": "Beam search: the likeliest of several whole responses (trained bots only)",
            "sample": "Sampling: at random, from a seed",
        },
        initial="greedy",
        widget=forms.RadioSelect,
    )
    beam_width = forms.IntegerField(min_value=1, max_value=base.MAX_BEAM_WIDTH, initial=3)
    temperature = forms.FloatField(min_value=0, initial=1)
    top_p = forms.FloatField(label="Top-p", min_value=0, max_value=1, initial=1)
    samples = forms.IntegerField(
        label="Samples per prompt", min_value=1, max_value=base.MAX_SAMPLES, initial=1
    )
    seed = seed_field()
    max_tokens = forms.IntegerField(
        label="Longest response, in tokens",
        min_value=1,
        max_value=base.MAX_TOKENS,
        required=False,
        help_text="Empty leaves it to the bot.",
    )

    def __init__(self, request: ProjectRequest) -> None:
        super().__init__(request)
        # Endpoints are not ticked unasked, since their answers cost money.
        own = request.project.bots.answering().exclude(kind=Bot.Kind.ENDPOINT)
        if not self.initial["bots"] and len(ids := own.values_list("pk", flat=True)) <= FEW_BOTS:
            self.initial["bots"] = list(ids)

    def decoding(self) -> Decoding:
        values = {field.name: self.cleaned_data[field.name] for field in fields(Decoding)}
        # The page hides the number of samples unless sampling is chosen.
        return Decoding(**values if values["strategy"] == "sample" else values | {"samples": 1})
