from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from bots import tasks
from bots.actions.deletion import delete_corpus
from bots.forms.corpora import PackagedCorpusForm, RecipeForm, StepsForm, UploadedCorpusForm
from bots.naming import free_name
from bots.views import imports
from bots.views.histogram import draw_histogram
from evalsite.accounts.access import ProjectRequest, member
from evalsite.accounts.models import Role
from evalsite.forms import refusals_shown_on

QUICK_PAIRS = 10_000


@member(Role.VIEWER)
def corpus_list(request: ProjectRequest) -> HttpResponse:
    corpora = request.project.corpora.defer("summary").order_by("-pk")
    page = Paginator(corpora, 50).get_page(request.GET.get("page"))
    return render(request, "bots/corpora.html", {"page": page})


@member(Role.RESEARCHER)
def add_packaged(request: ProjectRequest) -> HttpResponse:
    form = PackagedCorpusForm(
        request.POST or None, (request.POST or request.GET).get("language", "")
    )
    if form.is_valid():
        with refusals_shown_on(form):
            return _add(request, form)
    return render(request, "bots/corpus_packaged.html", {"form": form})


@member(Role.RESEARCHER)
def add_uploaded(request: ProjectRequest) -> HttpResponse:
    form = UploadedCorpusForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            return _add(request, form)
    return render(request, "bots/corpus_upload.html", {"form": form})


def _add(request: ProjectRequest, form: PackagedCorpusForm | UploadedCorpusForm) -> HttpResponse:
    arguments = form.arguments()
    return imports.start(
        request,
        tasks.add_corpus,
        arguments,
        title="Read and clean a corpus",
        files=form.cleaned_data.get("files", ()),
        quick=not arguments["recipe"]["correct_spelling"],
    )


@member(Role.VIEWER)
def detail(request: ProjectRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(request.project.corpora, pk=corpus_id)
    context = {
        "corpus": corpus,
        "summary": corpus.summary,
        "mostly_dropped": 2 * corpus.size < corpus.summary["found"],
        "examples": corpus.summary["examples"],
        "histogram": draw_histogram(corpus.summary["histogram"], corpus.recipe_used.max_words),
        "bots": corpus.bots.order_by("name"),
    }
    return render(request, "bots/corpus.html", context)


@member(Role.RESEARCHER)
def clean(request: ProjectRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(request.project.corpora, pk=corpus_id)
    name = free_name(corpus.name, request.project.corpora.values_list("name", flat=True))
    initial = RecipeForm.values_of(corpus.recipe_used, corpus.splitting) | {"name": name}
    form = RecipeForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_shown_on(form):
            return imports.start(
                request,
                tasks.clean_again,
                form.arguments() | {"corpus_id": corpus.pk},
                title=f"Clean {corpus} again",
                quick=corpus.size <= QUICK_PAIRS and not form.recipe().correct_spelling,
            )
    context = {"corpus": corpus, "form": form, "examples": corpus.summary["examples"]}
    return render(request, "bots/corpus_clean.html", context)


@require_POST
@member(Role.RESEARCHER)
def preview(request: ProjectRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(request.project.corpora, pk=corpus_id)
    form, examples = StepsForm(request.POST), []
    if form.is_valid():
        texts = [form.cleaned_data["sample"], *(text for text, _ in corpus.summary["examples"])]
        examples = [(text, form.recipe().clean(text)) for text in texts if text]
    return render(request, "bots/before_after.html", {"examples": examples})


@require_POST
@member(Role.RESEARCHER)
def delete(request: ProjectRequest, corpus_id: int) -> HttpResponse:
    delete_corpus(get_object_or_404(request.project.corpora, pk=corpus_id), request.user)
    return redirect("bots:corpora", request.project.pk)
