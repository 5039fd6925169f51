import html
import re

import pytest

from annotations.raters import exclude
from bots.models import Prompt, Response
from stats.sources import RoundSource
from tests.studies import open_round, rate_all
from tests.visitors import Visitor


def labels(task, arm, criterion):
    """Beta's answer 2 is the worst, and the raters split over Alpha's answer 1."""
    prompt, rater = task.case.prompt.position, int(task.rater.pseudonym[-1]) - 1
    return 0 if (arm, prompt) == (1, 2) else rater if (arm, prompt) == (0, 1) else 2


@pytest.fixture
def source(project):
    round = open_round(project, prompts=4)
    Prompt.objects.filter(position=3).update(tags=["small talk"])
    Response.objects.filter(text="Answer 0 in style 1.").update(seen=True)
    return RoundSource(rate_all(round, labels))


def found(client, source, **query):
    """Each response as (prompt, bot)."""
    response = client.get(source.url("responses"), query)
    assert response.status_code == 200
    return [(int(p), int(b)) for p, b in re.findall(r"Answer (\d) in style (\d)", response.text)]


def test_a_prompt_comes_with_its_earlier_turns(researcher, source):
    Prompt.objects.filter(position=2).update(earlier_turns=["I <3 ferns", "So do I"])
    page = researcher.get(source.url("responses"), {"bot": "Beta"}).text
    assert re.search(r"2 earlier turns.*I &lt;3 ferns.*So do I.*?Answer (\d)", page, re.S)[1] == "2"


def test_exclusions_lead_to_the_responses(researcher, source):
    exclude(source.record.raters.get(pseudonym="Rater 1"), "Careless", None)
    page = researcher.get(source.url()).text
    section = html.unescape(page[page.index("Excluded raters") :])
    for query in ("rater=Rater+1", "criterion=Fluency&bot=Beta", "criterion=Fluency&order="):
        assert query in section


def test_the_worst_and_the_most_disputed_come_first(researcher, source):
    assert found(researcher, source)[:2] == [(2, 1), (1, 0)]
    assert found(researcher, source, order="disputed")[0] == (1, 0)
    assert found(researcher, source, order="best")[-1] == (2, 1)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"bot": "Beta"}, {(0, 1), (1, 1), (2, 1), (3, 1)}),
        ({"label": "unsuitable", "criterion": "Fluency"}, {(2, 1), (1, 0)}),
        ({"consensus": "neutral"}, {(1, 0)}),
        ({"tag": "small talk"}, {(3, 0), (3, 1)}),
        ({"seen": "yes"}, {(0, 1)}),
        ({"seen": "no", "bot": "Beta"}, {(1, 1), (2, 1), (3, 1)}),
        ({"search": "QUESTION 2"}, {(2, 0), (2, 1)}),
        ({"search": "3 in style 0"}, {(3, 0)}),
        ({"search": ".*("}, set()),
        *(({name: "\x00?"}, set()) for name in ("bot", "criterion", "label", "consensus", "rater")),
    ],
)
def test_filters(researcher, source, query, expected):
    assert set(found(researcher, source, **query)) == expected


def test_every_link_from_a_figure_finds_responses(researcher, source):
    page = researcher.get(source.url()).text
    links = dict(re.findall(r'href="([^"]+/responses/\?[^"]+)">([^<]*)', page))
    assert {"bot", "criterion", "label", "consensus", "rater", "tag", "seen"} <= set(
        re.findall(r"(\w+)=", " ".join(links))
    )
    for link, text in list(links.items())[::3]:
        empty = "Nothing matches" in researcher.get(html.unescape(link)).text
        assert not empty or text == "0" or "seen=yes" in link, link


def test_an_excluded_rater_s_labels_show_only_when_asked_for(researcher, source):
    exclude(source.record.raters.get(pseudonym="Rater 1"), "Careless", None)
    source.record.refresh_from_db()
    type(source.record).objects.update(unmasked=True)
    assert found(researcher, source, label="unsuitable") == [(2, 1)]
    assert (1, 0) in found(researcher, source, label="unsuitable", rater="Rater 1")


def test_a_figure_with_the_excluded_raters_leads_to_their_labels_too(researcher, source):
    exclude(source.record.raters.get(pseudonym="Rater 1"), "Careless", None)
    type(source.record).objects.update(unmasked=True)
    page = html.unescape(researcher.get(source.url()).text)
    links = re.findall(
        r'href="([^"]+criterion=Fluency&bot=Alpha[^"]*)"', page.split("Scores both ways")[-1]
    )
    marked = [researcher.get(link).text.count("unsuitable (excluded)") for link in links[:2]]
    assert marked == [0, 4]  # without them, and with them: one response on four criteria


def test_a_text_that_two_bots_gave_shows_once_and_as_text(researcher, project):
    round = rate_all(open_round(project, prompts=1, text=lambda bot, prompt: "<b>Hello</b>"))
    page = researcher.get(RoundSource(round).url("responses"), {"bot": "Beta"}).text
    assert page.count("&lt;b&gt;Hello") == 1
    assert "Alpha, Beta" in page


def test_votes_are_read_from_the_side_of_the_chosen_bot(researcher, project):
    def vote(task, arm, criterion):
        return 2 if (arm == 0) == (task.case.prompt.position == 0) else 0

    source = RoundSource(rate_all(open_round(project, prompts=2, kind="side_by_side"), vote))
    assert {prompt for prompt, _ in found(researcher, source, bot="Alpha", label="won")} == {0}
    assert {prompt for prompt, _ in found(researcher, source, bot="Beta", label="won")} == {1}
    assert found(researcher, source, bot="Beta")[0][0] == 0
    page = researcher.get(source.url("responses"), {"bot": "Beta", "label": "won"}).text
    assert set(re.findall(r'title="Rater \d">(\w+)<', page)) == {"Beta"}


def test_live_chat_shows_transcripts_and_no_metrics_of_them(researcher, live_round):
    round = live_round("live_side_by_side")
    Visitor(round.raters.get().get_absolute_url()).say("hello").say("and then?").answer()
    source = RoundSource(round)
    page = researcher.get(source.url("responses"), {"search": "and then"}).text
    assert "Conversation 1" in page
    assert page.count("Rater: hello\nBot: ") == 2
    report = b"".join(researcher.get(source.url("export", "report.html")).streaming_content)
    assert b"Raters chatted with two systems" in report
    assert b"Distinct-1" not in report
