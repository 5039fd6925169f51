from dataclasses import replace
from typing import Any

from django import forms

from evalsite.tables.workbooks import EVERY_SHEET
from stats.imports.options import Layout, Options, Repeats
from stats.imports.preview import DETAIL, Preview

_ROLES = [
    ("", "Not used"),
    ("label", "Labels or votes"),
    ("rater", "Rater"),
    ("item", "Item"),
    ("prompt", "Prompt"),
    ("bot", "Bot, or the left bot"),
    ("rival", "Right bot"),
    ("criterion", "Criterion"),
]
_ONE_COLUMN = ("rater", "prompt", "bot", "rival", "criterion")


class UploadForm(forms.Form):
    file = forms.FileField(
        label="File of ratings",
        help_text="CSV, TSV, XLSX or JSON, the zip from Google Forms, or a bundle from evalsite.",
    )


class ConfirmForm(forms.Form):
    """A role for each column, starting from what was recognised, and the other options."""

    title = forms.CharField(label="Title of the report", max_length=200, required=False)
    sheet = forms.ChoiceField(required=False)
    layout = forms.ChoiceField(
        label="Each column of labels is",
        required=False,
        choices=[
            ("", "Recognise it from the file"),
            (Layout.CRITERIA, "A criterion, or the only labels"),
            (Layout.RATERS, "A rater"),
            (Layout.ITEMS, "An item, and each row a rater"),
            (Layout.BOTS, "A bot"),
            (Layout.COUNTS, "A label, with counts in its cells"),
            (Layout.VOTES, "A vote between two bots"),
        ],
    )
    labels = forms.CharField(
        label="Labels, worst first",
        help_text="Such as “bad, fair, good”. Numbers go “low-to-high” unless you write "
        "“high-to-low”, as for ranks. Where scales differ, write a line for each: “Fluency=bad, "
        "good”. For votes: left, tie, right.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 2}),
    )
    unordered = forms.BooleanField(label="The labels have no order", required=False)
    acceptable = forms.CharField(
        label="Labels that are good enough",
        help_text="Optional. P_top1 is the share of these, such as “4, 5”.",
        required=False,
        max_length=2000,
    )
    primary = forms.ChoiceField(
        label="Primary measure",
        help_text="What the verdict rests on. Choose it before you look at the results.",
        required=False,
    )
    repeats = forms.ChoiceField(
        label="If a rater rated an item more than once",
        required=False,
        choices=[
            ("", "Stop if the ratings conflict"),
            (Repeats.FIRST, "Keep the first"),
            (Repeats.LAST, "Keep the last"),
            (Repeats.KEEP, "Keep them all"),
        ],
    )

    def __init__(self, data: Any, preview: Preview, options: Options, title: str) -> None:
        lines = [*options.labels, *filter(None, [preview.suggestion])]
        initial = vars(options) | {"title": title, "labels": "\n".join(lines)}
        super().__init__(data, initial=initial, label_suffix="")
        self.preview, self.before = preview, options
        sheets = [(s, "All with these columns" if s == EVERY_SHEET else s) for s in preview.sheets]
        self.fields["sheet"] = forms.ChoiceField(
            required=False, choices=[("", "The largest"), *sheets]
        )
        default = "A verdict for each criterion" if preview.columns else "As exported"
        if len({measure.rpartition(":")[0] for measure, _ in preview.measures}) == 1:
            default = preview.measures[0][1] if preview.columns else default
        # The default is the first measure, unless several criteria leave the choice open.
        self.fields["primary"].choices = [("", default), *preview.measures]  # type: ignore[attr-defined]
        for name in list(self.fields):
            if not self._applies(name):
                del self.fields[name]
        self.settings = [name for name in self.fields if name != preview.option]
        for number, column in enumerate(preview.columns[: len(preview.examples)]):
            role = preview.roles.get(column, "")
            self.fields[f"column_{number}"] = forms.ChoiceField(
                label=column,
                required=False,
                initial=role,
                choices=_ROLES + [(DETAIL, "Text or other detail")] * (role == DETAIL),
            )

    def _applies(self, name: str) -> bool:
        needs = {"title": True, "sheet": self.preview.sheets[1:], "primary": self.preview.measures}
        return bool(needs.get(name, self.preview.columns))

    def asked_field(self) -> forms.BoundField | None:
        """The setting that would settle the open question, if a setting would."""
        return self[self.preview.option] if self.preview.option in self.fields else None

    def setting_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.settings]

    def column_rows(self) -> list[tuple[forms.BoundField, list[str]]]:
        return [(self[f"column_{n}"], cells) for n, cells in enumerate(self.preview.examples)]

    def clean(self) -> None:
        for role, words in _ROLES:
            if role in _ONE_COLUMN and len(self._having(role)) > 1:
                raise forms.ValidationError(
                    f"Only one column can be “{words}”, but {' and '.join(self._having(role))} are."
                )
        if self._having("rival") and not self._having("bot"):
            raise forms.ValidationError("Votes need a left bot as well as a right bot.")

    def _having(self, role: str) -> tuple[str, ...]:
        return tuple(
            column
            for number, column in enumerate(self.preview.columns)
            if self.cleaned_data.get(f"column_{number}", self.preview.roles.get(column, "")) == role
        )

    def options(self) -> Options:
        """A role that the user left as it was recognised is left to be recognised again."""
        data, roles = self.cleaned_data, self.preview.roles
        options = Options(sheet=data.get("sheet") or None, primary=data.get("primary") or None)
        if options.sheet != self.before.sheet:
            return Options(sheet=options.sheet)
        if not self.preview.columns:
            return options

        def chosen(*parts: str) -> tuple[str, ...]:
            pairs = [(column, part) for part in parts for column in self._having(part)]
            changed = any(roles.get(column) != part for column, part in pairs)
            return tuple(c for c, _ in pairs) if changed or getattr(self.before, parts[0]) else ()

        layout = data["layout"] or (chosen("label") and self.preview.layout)
        return replace(
            options,
            prompt=next(iter(chosen("prompt")), None),
            bot=chosen("bot", "rival"),
            item=chosen("item"),
            rater=chosen("rater"),
            criterion=next(iter(chosen("criterion")), None),
            label=chosen("label"),
            ignore=tuple(c for c in self._having("") if c in roles or c in self.before.ignore),
            layout=Layout(layout) if layout else None,
            labels=tuple(line for line in data["labels"].splitlines() if line.strip()),
            unordered=data["unordered"],
            acceptable=data["acceptable"] or None,
            repeats=Repeats(data["repeats"]) if data["repeats"] else None,
        )
