"""Adding a corpus, and its cleaning recipe."""

from dataclasses import asdict, fields
from typing import Any

from django import forms

from bots.corpora.choices import FORMATS, Choices
from bots.corpora.packaged import packaged_languages, usual_categories
from bots.corpora.recipe import PRESETS, STEP_TITLES, Recipe, Splitting
from bots.forms.fields import CommaListField, FilesField, name_field, seed_field
from evalsite.errors import UserError


class CorpusForm(forms.Form):
    name = name_field("By default, that of its source.")
    preset = forms.ChoiceField(
        label="Cleaning and split",
        choices=[(key, preset.title) for key, preset in PRESETS.items()],
        initial="default",
        widget=forms.RadioSelect,
        help_text="The next page shows what it did, and lets you change every step.",
    )

    def arguments(self) -> dict[str, Any]:
        data, preset = self.cleaned_data, PRESETS[self.cleaned_data["preset"]]
        given = {field.name: data[field.name] for field in fields(Choices) if field.name in data}
        return {
            "name": data["name"],
            "choices": given,
            "recipe": asdict(preset.recipe),
            "splitting": asdict(preset.splitting),
        }


class PackagedCorpusForm(CorpusForm):
    language = forms.ChoiceField()
    categories = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple(attrs={"class": "columns"}),
        error_messages={"required": "Choose at least one category."},
    )

    def __init__(self, data: Any, language: str) -> None:
        languages = packaged_languages()
        language = language if language in languages else "english"
        initial = {"language": language, "categories": usual_categories(language)}
        super().__init__(data, initial=initial)
        self.fields["language"].choices = [(key, key.title()) for key in languages]  # type: ignore[attr-defined]
        self.fields["categories"].choices = [  # type: ignore[attr-defined]
            (path.stem, path.stem.replace("_", " ")) for path in languages[language]
        ]


class UploadedCorpusForm(CorpusForm):
    files = FilesField(help_text="One or more files, or a ZIP or tar archive of a folder.")  # type: ignore[assignment]
    format = forms.ChoiceField(choices={"": "Tell it from the files", **FORMATS}, required=False)
    prompt_column = forms.CharField(max_length=200, required=False)
    response_column = forms.CharField(max_length=200, required=False)
    header = forms.NullBooleanField(
        required=False,
        label="First row",
        widget=forms.Select(
            choices=[("", "Tell it from the file"), ("true", "Column names"), ("false", "A pair")]
        ),
    )
    conversation_column = forms.CharField(max_length=200, required=False)
    speaker_column = forms.CharField(max_length=200, required=False)
    text_column = forms.CharField(max_length=200, required=False)
    time_column = forms.CharField(max_length=200, required=False)
    agents = CommaListField(
        max_length=20_000,
        required=False,
        help_text="The roles or names whose replies bots learn, separated by commas.",
    )
    categories = CommaListField(
        max_length=2000,
        required=False,
        help_text="The files' names, separated by commas. Empty takes all.",
    )


class StepsForm(forms.Form):
    steps = forms.MultipleChoiceField(
        label="Steps, in the order that they run",
        choices=STEP_TITLES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    sample = forms.CharField(label="Try your own text", max_length=1000, required=False)

    def recipe(self) -> Recipe:
        return Recipe(**self._steps(), max_words=None)

    def _steps(self) -> dict[str, Any]:
        return {step: step in self.cleaned_data["steps"] for step in STEP_TITLES}


class RecipeForm(StepsForm):
    name = forms.CharField(label="Name of the new corpus", max_length=200)
    limit_by = forms.ChoiceField(
        label="Length limit",
        choices={"words": "A number of words", "percentile": "A percentile", "none": "None"},
    )
    limit = forms.FloatField(label="Words or percentile", min_value=1, required=False)
    truncate = forms.BooleanField(label="Cut longer texts, not drop their pairs", required=False)
    min_word_count = forms.IntegerField(
        label="Rarest known word",
        min_value=1,
        help_text="Words that occur fewer times than this become the unknown-word token.",
    )
    test = forms.FloatField(label="Test split, % of all pairs", min_value=1, max_value=90)
    validation = forms.FloatField(label="Validation, % of the rest", min_value=1, max_value=50)
    seed = seed_field()

    @staticmethod
    def values_of(recipe: Recipe, splitting: Splitting) -> dict[str, Any]:
        limit_by = "percentile" if recipe.percentile else "words" if recipe.max_words else "none"
        return {
            "steps": [step for step in STEP_TITLES if getattr(recipe, step)],
            "limit_by": limit_by,
            "limit": recipe.percentile or recipe.max_words,
            "truncate": recipe.truncate,
            "min_word_count": recipe.min_word_count,
            "test": f"{splitting.test * 100:g}",
            "validation": f"{splitting.validation * 100:g}",
            "seed": splitting.seed,
        }

    def arguments(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data["limit_by"] != "none" and data["limit"] is None:
            raise UserError("Give the length limit's number of words, or its percentile.")
        recipe = Recipe(
            **self._steps(),
            max_words=int(data["limit"]) if data["limit_by"] == "words" else None,
            percentile=data["limit"] if data["limit_by"] == "percentile" else None,
            truncate=data["truncate"],
            min_word_count=data["min_word_count"],
        )
        splitting = Splitting(data["test"] / 100, data["validation"] / 100, data["seed"])
        return {"name": data["name"], "recipe": asdict(recipe), "splitting": asdict(splitting)}
