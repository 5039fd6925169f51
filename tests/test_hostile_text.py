"""Markup, formulas, commands and line breaks stay text in every page, export and header."""

import csv
import html
import io
import json
import re
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin, urlsplit
from xml.etree import ElementTree
from zipfile import ZipFile

import openpyxl
import pytest
from django.core.files.base import ContentFile
from django.urls import resolve, reverse

from annotations import lifecycle, raters
from annotations.drafts import create_draft
from annotations.launching import launch
from annotations.rubrics import Criterion, Label, Rubric
from bots.actions.bots import add_retrieval_bot
from bots.actions.corpora import add_corpus
from bots.actions.endpoints import add_endpoint_bot
from bots.actions.hosts import allow_host
from bots.backends.connection import Endpoint
from evalsite.accounts.models import Token
from stats.downloads import DOWNLOADS
from stats.imports.reading import Options, read_study
from stats.imports.stored import import_file
from tests.access.routes import every_route
from tests.api.clients import Script
from tests.bots.servers import chat_server, completion, refusal
from tests.visitors import Visitor

# Typst would stop at the panic, so a PDF that comes out at all has kept it as text.
SHORT = "=1+\"'></title><evil onx=1><script>x()</script>\\input{evil}#panic()]$&%"
PROMPTS = 4


def name(tag):
    return f"{SHORT} {tag}"


def text(tag):
    return f'{SHORT}\r\nX-Evil: 1\n\n[a](javascript:x()) {{{{ 7 }}}}\u2028@SUM(1),"{tag}'


def table(rows):
    written = io.StringIO()
    csv.writer(written).writerows(rows)
    return ContentFile(written.getvalue().encode(), name="'><evil onx=1>.csv")


class Markup(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.links, self.faults = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        inline_script = tag == "script" and not {"src", "type"} & set(attributes)
        link = attributes.get("href") or attributes.get("hx-get") or ""
        if tag == "evil" or "onx" in attributes or inline_script or link.startswith("javascript:"):
            self.faults.append(self.get_starttag_text())
        self.links.append(link)


def faults_in(file_name, content):
    match file_name.rpartition(".")[2]:
        case "html":
            return Markup(content.decode()).faults
        case "csv":
            rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
            return [cell for row in rows for cell in row if re.match(r"[=@]|X-Evil", cell)]
        case "xlsx":
            sheets = openpyxl.load_workbook(io.BytesIO(content))
            cells = (cell for sheet in sheets for row in sheet.rows for cell in row)
            return [cell.value for cell in cells if cell.data_type == "f" or cell.hyperlink]
        case "tex":
            return re.findall(r"\\input\{evil|(?<!\\)#panic|(?<!\\)\$&", content.decode())
        case "svg":
            tags = (element.tag for element in ElementTree.fromstring(content).iter())
            return [tag for tag in tags if tag.endswith(("evil", "script"))]
        case "zip":
            archive = ZipFile(io.BytesIO(content))
            faults = [member for member in archive.namelist() if re.search(r"[<\\]|\.\.", member)]
            return faults + [f for m in archive.namelist() for f in faults_in(m, archive.read(m))]
        case "json":
            json.loads(content)
    return []


def hold_a_round(project, kind):
    labels = tuple(Label(name(n), name("meaning"), text("example"), n > 0) for n in range(3))
    criterion = Criterion(name("criterion"), name("question"), labels, text("instructions"))
    round = create_draft(
        project,
        list(project.response_sets.order_by("pk")),
        Rubric(name("rubric"), (criterion,), repetition_note=True, comment=True),
        kind=kind,
        name=text(kind),
        instructions=text("instructions"),
        consent=text("consent"),
        show_reference=True,
    )
    launch(round, None)
    people = raters.add_raters(round, [name(f"rater {number}") for number in range(4)])
    received = []
    for number, rater in enumerate(people):
        visitor = Visitor(rater.get_absolute_url())
        if number == 0:
            visitor.post(f"{visitor.action}skip/", reason=text("skip"), report="1")
        while visitor.action:
            visitor.answer(lambda slot, _, n=number: 1 + (slot + n) % 3, comment=text("comment"))
        received += visitor.received
    raters.exclude(people[0], text("exclusion"), None)
    round.refresh_from_db()
    lifecycle.unmask(round, None)
    return round, received


@pytest.fixture
def hostile_project(researcher, owner, project):
    researcher.post(
        reverse("accounts:settings", args=[project.pk]),
        {"name": name("project"), "description": text("project")},
    )
    Token.objects.issue(owner, name("token"))
    rows = [["prompt", "reference", "tags", name("A"), name("B")]]
    for n in range(PROMPTS):
        rows.append([text(n), text("gold"), name("tag"), text(f"a{n}"), text("always the same")])
    upload = {"files": table(rows), "name": name("prompts")}
    researcher.post(reverse("bots:upload", args=[project.pk]), upload)
    assert project.response_sets.count() == 2
    return project


@pytest.fixture
def retrieval_bot(project, tmp_path):
    pairs = [["prompt", "response"], *([text(f"q{n}"), text(f"r{n}")] for n in range(30))]
    (tmp_path / "pairs.csv").write_bytes(table(pairs).read())
    corpus = add_corpus(project, name("corpus"), [tmp_path / "pairs.csv"])
    return add_retrieval_bot(corpus, name("bot"))


@pytest.fixture
def endpoint_bots(project, chat_process):
    """Their replies are hostile, and so are their server's complaints."""
    with chat_server() as server:
        server.script = lambda said, _: (
            refusal(400, text("complaint")) if said.endswith("fail") else completion(text("reply"))
        )
        allow_host(server.address)
        endpoint = Endpoint(server.address, name("model"), text("system prompt"))
        yield [add_endpoint_bot(project, name(tag), endpoint) for tag in ("one", "two")]


def unsafe_headers(response):
    return [header for header in response.items() if re.search(r"[\r\n<]", header[1])]


def crawl(client, *starts):
    """Every page and download that links lead to, and a few of each kind."""
    queue, seen, kinds = list(starts), set(), []
    while queue:
        address = queue.pop(0)
        match = resolve(urlsplit(address).path)
        kind = (match.view_name, match.kwargs.get("name"), match.kwargs.get("round_id"))
        if address in seen or kinds.count(kind) == 2:
            continue
        seen.add(address)
        kinds.append(kind)
        response = client.get(address)
        assert response.status_code < 400, address
        download = re.search(r'filename="(.*)"', response.get("Content-Disposition", ""))
        content = response.getvalue()
        yield address, response, download[1] if download else "page.html", content
        links = [] if download else [*Markup(content.decode()).links, response.get("Location", "")]
        targets = (urldefrag(urljoin(address, link)).url for link in links)
        queue += [link for link in targets if link.startswith(("/projects/", "/account/"))]


def test_hostile_text_stays_text_everywhere(researcher, hostile_project, retrieval_bot):
    project, faults = hostile_project, {}
    for kind in ("rating", "side_by_side"):
        _, received = hold_a_round(project, kind)
        assert "&lt;evil" in "".join(received)
        faults[f"the raters of {kind}"] = Markup("".join(received)).faults
    rows = [["prompt", "bot", "rater", "criterion", "label"]]
    rows += [
        [text(n), name(bot), name(rater), name("criterion"), 1 + n * (rater + 1) % 3]
        for n in range(PROMPTS)
        for bot in "AB"
        for rater in range(2)
    ]
    import_file(project, table(rows), Options(), title=text("import"))

    shown_on, downloads = set(), {}
    for address, response, file_name, content in crawl(researcher, project.get_absolute_url()):
        faults[address] = unsafe_headers(response) + faults_in(file_name, content)
        if file_name != "page.html":
            downloads.setdefault(address.rpartition("/")[2], content)
        elif b"&lt;evil" in content:
            shown_on.add(resolve(urlsplit(address).path).view_name)

    assert {place: found for place, found in faults.items() if found} == {}
    assert set(downloads) >= {*DOWNLOADS, "links.csv"}
    assert {
        "stats:round_responses",
        "stats:import",
        "annotations:feedback",
        "bots:corpus",
    } <= shown_on


def test_hostile_text_stays_text_in_the_chat_page(
    researcher, project, retrieval_bot, endpoint_bots
):
    bots, message = [retrieval_bot, *endpoint_bots], {"message": text("message")}

    def post(view, *ids, **fields):
        return researcher.post(reverse(f"chat:{view}", args=[project.pk, *ids]), fields)

    pages = [researcher.get(reverse("chat:page", args=[project.pk]))]
    pages.append(post("say", bot=[bot.pk for bot in bots], **message))
    pages += [post("warm_up", bot.pk) for bot in bots]
    pages += [researcher.get(bot.get_absolute_url()) for bot in bots]
    pages += [post("answer", bot.pk, **message) for bot in bots]
    assert text("reply") in html.unescape(pages[-1].text)
    pages.append(post("answer", bots[-1].pk, message=text("fail")))
    assert "The server said" in pages[-1].text
    for page in pages:
        assert "&lt;evil" in page.text
        assert Markup(page.text).faults + unsafe_headers(page) == []


@pytest.mark.parametrize("kind", ["live_chat", "live_side_by_side"])
def test_hostile_text_stays_text_in_live_chat(researcher, project, endpoint_bots, kind):
    round = create_draft(project, endpoint_bots, kind=kind, size=1, chat_turns=1)
    launch(round, None)
    type(round).objects.update(reply_seconds=0)
    [rater] = raters.add_raters(round, [name("rater")])
    visitor = Visitor(rater.get_absolute_url()).say(text("fail")).say(text("message"))
    assert visitor.html.count("&lt;evil") >= 2
    assert Markup("".join(visitor.answer().received)).faults == []
    round.refresh_from_db()
    lifecycle.unmask(round, None)
    page = researcher.get(reverse("stats:round_responses", args=[project.pk, round.pk]))
    assert "X-Evil" in page.text and Markup(page.text).faults == []
    export = reverse("stats:round_export", args=[project.pk, round.pk, "bundle.zip"])
    assert faults_in("bundle.zip", researcher.get(export).getvalue()) == []


def test_the_api_gives_hostile_text_back_only_as_json_or_safe_files(
    owner, hostile_project, retrieval_bot
):
    project, api = hostile_project, Script(owner, hostile_project)
    round, _ = hold_a_round(project, "rating")
    response_set = project.response_sets.earliest("pk")
    ids = {
        "project_id": project.pk,
        "round_id": round.pk,
        "bot_id": retrieval_bot.pk,
        "corpus_id": retrieval_bot.corpus_id,
        "prompt_set_id": response_set.prompt_set_id,
        "response_set_id": response_set.pk,
        "rater_id": round.raters.earliest("pk").pk,
        "name": "ratings.csv",
    }
    carrying = set()
    for route in every_route():
        if not route.name.startswith("api-") or route.name in ("api-docs", "api-schema"):
            continue
        known = {each: ids.get(route.key(each)) for each in route.parameters}
        if "get" not in route.methods or route.name == "api-unknown" or None in known.values():
            continue
        address = reverse(route.name, "evalsite.api.urls", kwargs=known)
        for query in ({}, {"search": text("query")}, {text("key"): 1, "page": text("page")}):
            answer = api.client.get(address, query, headers={"Accept": "text/html"})
            content = answer.getvalue()
            ending = {"application/json": "json", "text/csv": "csv"}[media_type(answer)]
            assert answer.status_code < 500 and answer["X-Content-Type-Options"] == "nosniff"
            assert unsafe_headers(answer) + faults_in(f"answer.{ending}", content) == [], address
            if b"<evil" in content and not query:
                carrying.add(route.name.split("-")[1])
    assert {"bots", "corpora", "promptsets", "rounds", "raters", "roundresults"} <= carrying
    listed = api.get(f"response-sets/{response_set.pk}/responses/")["results"]
    assert listed[0]["text"] == text("a0").replace("\r\n", "\n")


def media_type(response):
    return response["Content-Type"].partition(";")[0]


def test_both_chat_apis_take_and_give_hostile_text_unchanged(
    owner, project, retrieval_bot, endpoint_bots
):
    api = Script(owner, project)
    reply = api.post(f"bots/{endpoint_bots[0].pk}/chat/", {"turns": [text("message")]})
    assert reply == {"text": text("reply")}
    models = reverse("chat:model", args=[project.pk, name("bot")])
    assert api.get(models)["id"] == name("bot")
    body = {"model": name("bot"), "messages": [{"role": "user", "content": text("q1")}]}
    address = reverse("chat:completions", args=[project.pk])
    assert api.post(address, body)["model"] == name("bot")
    event, done, rest = api.post(address, body | {"stream": True}).decode().split("\n\n")
    assert json.loads(event.removeprefix("data: "))["model"] == name("bot")
    assert (done, rest, unsafe_headers(api.last)) == ("data: [DONE]", "", [])


@pytest.mark.parametrize("export", ["ratings.csv", "bundle.zip"])
def test_our_exports_read_back_unchanged(researcher, hostile_project, export):
    round, _ = hold_a_round(hostile_project, "rating")
    address = reverse("stats:round_export", args=[hostile_project.pk, round.pk, export])
    study = read_study(ContentFile(researcher.get(address).getvalue(), name=export), Options())
    stored = hostile_project.response_sets.values_list("responses__text", flat=True)
    assert set(study.texts["response"]) == set(stored)
    assert all(response.startswith(SHORT) and "\nX-Evil" in response for response in stored)
    assert set(study.bots) == {name("A"), name("B")}
