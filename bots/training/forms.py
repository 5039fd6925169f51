from pathlib import PurePath
from typing import Any

from django import forms

from bots.neural.settings import ARCHITECTURES, PRESETS, Rule, Settings, described, preset
from bots.training.services import with_changes
from evalsite.accounts.models import Project


class TrainingForm(forms.Form):
    """A setting left empty takes the preset's value, which its field shows as a hint."""

    corpus: forms.ModelChoiceField = forms.ModelChoiceField(None, empty_label=None)
    architecture = forms.ChoiceField(
        label="Network",
        choices=ARCHITECTURES.items(),
        initial="gru",
        help_text="In doubt, start with a GRU, and train a Transformer to compare it with.",
    )
    preset = forms.ChoiceField(
        choices=PRESETS.items(),
        initial="quick",
        widget=forms.RadioSelect,
        help_text="Quick trains a small network on up to 10,000 pairs, and needs no GPU.",
    )
    name = forms.CharField(
        max_length=200, required=False, help_text="Left empty, it is named after its network."
    )
    vectors = forms.FileField(
        label="FastText vectors",
        required=False,
        help_text="A .vec or .bin file to start the embeddings from. It sets the embedding size.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["corpus"].queryset = project.corpora.order_by("-pk")  # type: ignore[attr-defined]
        chosen = self.data or self.initial
        network, name = chosen.get("architecture"), chosen.get("preset")
        self.base = preset(
            name if name in PRESETS else "quick", network if network in ARCHITECTURES else "gru"
        )
        self.setting_names = []
        for setting, kind, rule in described(self.base.architecture):
            if setting != "architecture":
                self.fields[setting] = _field(rule, kind, getattr(self.base, setting))
                self.setting_names.append(setting)

    def setting_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.setting_names]

    def settings(self) -> Settings:
        given = {name: self.cleaned_data[name] for name in self.setting_names}
        changes = {name: value for name, value in given.items() if value not in (None, "")}
        return with_changes(self.base, changes, self.cleaned_data["vectors"])


def _field(rule: Rule, kind: type, default: Any) -> forms.Field:
    common: dict[str, Any] = {"label": rule.label, "help_text": rule.help, "required": False}
    if rule.choices:
        choices = {"": f"Preset: {rule.choices[default]}", **rule.choices}
        return forms.ChoiceField(choices=choices.items(), **common)
    number = forms.IntegerField if kind is int else forms.FloatField
    widget = forms.NumberInput({"placeholder": default})
    return number(min_value=rule.low, max_value=rule.high, widget=widget, **common)  # type: ignore[arg-type]


class ImportForm(forms.Form):
    archive = forms.FileField(help_text="The .zip file from a trained bot's page.")
    name = forms.CharField(
        max_length=200, required=False, help_text="Left empty, it is named after the file."
    )

    def bot_name(self) -> str:
        return self.cleaned_data["name"] or PurePath(self.cleaned_data["archive"].name).stem[:200]
