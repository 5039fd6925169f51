"""Browsing the responses behind the figures."""

from collections.abc import Iterable
from dataclasses import fields

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.views.decorators.http import require_safe

from evalsite.accounts.access import ProjectRequest
from stats.browsing import ORDERS, Responses
from stats.charts.figures import Focus
from stats.documents.sections.scores import OUTCOMES
from stats.report.breakdown import tags_of
from stats.sources import Source, browsable
from stats.study import Design, Study
from stats.views.frame import of_source, render_results

_PER_PAGE = 20
_MOST_CHOICES = 300
_LONGEST_SEARCH = 1000


class FilterForm(forms.Form):
    """Offers only the filters that this study has something for."""

    def __init__(self, study: Study, has_texts: bool, query: QueryDict, order: str) -> None:
        super().__init__(initial=query.dict() | {"order": order}, label_suffix="")
        labels = [label for criterion in study.criteria for label in criterion.labels]
        outcomes = OUTCOMES * (study.design is Design.SIDE_BY_SIDE and bool(study.bots))
        if has_texts:
            self.fields["search"] = forms.CharField(required=False, widget=forms.SearchInput)
        self.fields["order"] = forms.ChoiceField(choices=list(ORDERS.items()), required=False)
        self._offer("criterion", "Criterion", [criterion.name for criterion in study.criteria])
        self._offer("bot", "Bot", study.bots)
        self._offer("rival", "Against" if outcomes else "Beside", study.bots, least=3)
        self._offer("label", "Given the label", [*outcomes, *labels])
        self._offer("consensus", "Consensus", labels)
        self._offer("tag", "Tag", tags_of(study)["tags"], least=1)
        self._offer("seen", "Seen in training", ["yes", "no"] * bool(study.texts["seen"].any()))
        self._offer("rater", "Rater", study.raters)
        if study.excluded:
            both_ways = {"": "Left out", "yes": "Counted"}
            self.fields["excluded"] = forms.ChoiceField(
                label="Excluded raters", choices=both_ways, required=False
            )

    def _offer(self, name: str, label: str, values: Iterable[str], least: int = 2) -> None:
        choices = list(dict.fromkeys(values))[:_MOST_CHOICES]
        chosen = self.initial.get(name)
        if chosen or len(choices) >= least:
            choices += [chosen] if chosen and chosen not in choices else []
            pairs = [("", "Any"), *zip(choices, choices, strict=True)]
            self.fields[name] = forms.ChoiceField(label=label, choices=pairs, required=False)


@require_safe
@of_source
def responses(request: ProjectRequest, source: Source) -> HttpResponse:
    if source.masked:
        return render_results(request, source, "masked")
    (study, texts), query = browsable(source), request.GET
    if study.design is Design.COUNTS:
        return render_results(request, source, "responses", counts_only=True)
    focus = Focus(**{field.name: query.get(field.name, "") for field in fields(Focus)})
    found = Responses(study, texts, focus, query.get("search", "").strip()[:_LONGEST_SEARCH])
    return render_results(
        request,
        source,
        "responses",
        form=FilterForm(study, bool(texts), query, focus.order or found.usual_order),
        page=Paginator(found, _PER_PAGE).get_page(query.get("page")),
        focus=focus,
        has_texts=bool(texts),
    )
