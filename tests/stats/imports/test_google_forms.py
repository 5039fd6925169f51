"""Forms as Google writes them: the zipped CSV download, and the workbook from Sheets."""

import csv
import datetime
import io
import random
import zipfile

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

from evalsite.cli import main
from stats.imports.options import Layout, Options, Question
from stats.imports.reading import read_study
from stats.report import build_report
from stats.study import Design

RATERS, PROMPTS = 4, 12
_draw = random.Random(3)
VOTES = [_draw.choices((0, 1, 2), (8, 1, 1), k=RATERS) for _ in range(PROMPTS)]
SCORES = [[[_draw.randint(1, 5) for _ in range(RATERS)] for _ in range(PROMPTS)] for _ in "12"]
ABOUT = [
    ("Username", [f"person{n}@example.org" for n in range(RATERS)]),
    ("I have read the sheet and agree to take part", ["Yes"] * RATERS),
    ("How often do you use chatbots?", [1, 2, 3, 2]),
]
WHY = ("Why?", ["", "good", "", "too short"])


def download(questions, first="Timestamp", about=ABOUT):
    columns = [(first, ["2025/03/05 2:15:07 PM GMT+1"] * RATERS), *about, *questions]
    text, file = io.StringIO(), io.BytesIO()
    rows = zip(*([title, *answers] for title, answers in columns), strict=True)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Study.csv", text.getvalue())
    return file.getvalue()


def sheet(questions):
    columns = [("Timestamp", [datetime.datetime(2025, 3, 5, 14, 15)] * RATERS), *ABOUT, *questions]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in zip(*([title, *answers] for title, answers in columns), strict=True):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def read(content, **options):
    return read_study(content, Options(**options))


def kappa(table):
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    return pytest.approx(fleiss_kappa(aggregate_raters(np.array(table))[0]))


def kappas(study):
    return [each.agreement.fleiss_kappa.estimate for each in build_report(study).criteria]


def votes(title, *words):
    return [
        (title.format(n=n), [words[vote].format(n=n) for vote in own])
        for n, own in enumerate(VOTES, 1)
    ]


def scales(*titles):
    """Two criteria on six prompts, each answered by two bots."""
    return [
        question
        for n in range(PROMPTS)
        for title, scores in zip(titles, SCORES, strict=True)
        for question in [
            (title.format(n=n // 2, x="AB"[n % 2], bot=("GPT-4", "Llama 3")[n % 2]), scores[n])
        ]
    ]


@pytest.mark.parametrize(
    ("title", "words", "winner"),
    [
        ("{n}. Hello?", ("Response A", "Response B", "Tie"), "Response A"),
        ("Which is better, Response A or Response B?", ("A", "B", "Both are equally good"), "A"),
        ("Question {n}", ("B: Yes, {n}.", "A: No {n}", "No preference"), "B"),
        ("Q{n}: which do you prefer?", ("Max", "Ada", "Can’t tell"), "Max"),
        ("Q{n} (GRU vs LSTM)", ("Option 2", "Option 1", "Tie"), "LSTM"),
    ],
)
def test_votes_compare_the_two_choices(title, words, winner):
    report = build_report(read(download(votes(title, *words))))
    [criterion] = report.criteria
    assert (report.verdict.winner, criterion.side_bias) == (winner, None)
    assert criterion.agreement.fleiss_kappa.estimate == kappa(VOTES)
    wins = np.choose(VOTES, (1, 0, 0.5)).mean()
    assert max(bot.win_rate.estimate for bot in criterion.bots) == pytest.approx(wins)


def test_headers_say_which_bot_stood_where_in_a_shuffled_form():
    plain = votes("Q{n} (GRU vs LSTM)", "A", "B", "Tie")
    turned = votes("Q{n} (LSTM vs GRU)", "B", "A", "Tie")
    reports = [build_report(read(download(q))) for q in (plain, plain[:6] + turned[6:])]
    assert reports[0].criteria[0].bots == reports[1].criteria[0].bots
    assert reports[1].verdict.winner == "GRU"


def test_prompts_that_sound_like_questions_about_the_rater_are_still_prompts():
    titles = ["What is your name?", "How old are you?", *(f"Q{n}" for n in range(10))]
    questions = zip(titles, (own for _, own in votes("", "A", "B", "Tie")), strict=True)
    assert kappas(read(download(list(questions), about=[]))) == [kappa(VOTES)]


def test_a_tie_in_another_language_is_asked_about():
    about = [("Nutzername", ABOUT[0][1])]
    form = download(votes("Frage {n}", "Antwort A", "Antwort B", "Gleich"), "Zeitstempel", about)
    with pytest.raises(Question, match="LEFT,TIE,RIGHT"):
        read(form)
    study = read(form, labels=("Antwort A,Gleich,Antwort B",))
    assert (study.raters, kappas(study)) == (tuple(about[0][1]), [kappa(VOTES)])


def test_choices_that_differ_from_question_to_question_give_no_kappa():
    with pytest.raises(Question, match="choices of their own"):
        read(download(votes("Q{n}", "Hello {n}", "Hi {n}", "Tie")))


def test_a_choice_of_three_or_a_plain_category_is_no_vote():
    assert read(download(votes("Q{n}", "A", "B", "C"))).bots == ()
    assert read(b"item,rater,label\n1,r,A\n1,s,B\n2,r,B").bots == ()
    assert read(b"item,rater,label\n1,r,A\n1,s,B\n2,r,tie").bots == ("A", "B")


def test_a_form_of_votes_and_ratings_asks_which_to_report():
    form = download(votes("Q{n}", "A", "B", "Tie") + scales("Q{n}{x} Fluency", "Q{n}{x} Safety"))
    with pytest.raises(Question, match=r"--layout votes.*--layout items"):
        read(form)
    assert read(form, layout=Layout.VOTES).design is Design.SIDE_BY_SIDE
    assert read(form, layout=Layout.ITEMS).ratings.height == 2 * PROMPTS * RATERS


@pytest.mark.parametrize(
    ("titles", "bots"),
    [
        (("Would you keep talking?", "Did it make you smile?"), ()),
        (
            ("How fluent is Response {x}?", "How safe is Response {x}?"),
            ("Response A", "Response B"),
        ),
        (("Q{n} Fluency ({bot})", "Q{n} Safety ({bot})"), ("GPT-4", "Llama 3")),
        (("Q{n} - {bot} [Fluency]", "Q{n} - {bot} [Safety]"), ("GPT-4", "Llama 3")),
    ],
)
def test_each_recurring_question_has_its_own_kappa(titles, bots):
    study = read(download([*scales(*titles), WHY, WHY]))
    assert (study.bots, kappas(study)) == (bots, [*map(kappa, SCORES)])


def test_the_workbook_and_a_quiz_give_the_same_as_the_download():
    questions = scales("Q{n} Bot {x} [Fluency]", "Q{n} Bot {x} [Safety]")
    marks = [(f"{title} [Score]", ["-- / 0"] * RATERS) for title, _ in questions]
    quiz = download([("Total score", ["0.00 / 0"] * RATERS), *questions, *marks])
    assert kappas(read(sheet(questions))) == kappas(read(quiz)) == [*map(kappa, SCORES)]


def test_criteria_are_not_taken_for_items_where_each_submission_rates_one_thing():
    about = [("Your name", ["Ann", "Bo"] * 2), ("Which chat?", ["red", "red", "blue", "blue"])]
    form = download([("Fluency", [1, 1, 5, 5]), ("Relevance", [2, 4, 4, 2])], about=about)
    with pytest.raises(Question, match="--item"):
        read(form)
    study = read(form, item=("Which chat?",))
    assert (study.raters, kappas(study)) == (("Ann", "Bo"), [1, -1])


def test_a_log_that_begins_with_times_is_no_form():
    rows = (f"2025-03-05 14:15,{n},A: Hi {n},B: Yes {n},GRU,{n % 3}\n" for n in range(6))
    study = read(f"time,request_id,prompt,response,bot,score\n{''.join(rows)}".encode())
    assert (study.raters, study.prompts.height) == ((), 6)


def test_the_command_prints_a_paragraph_with_the_figures_and_shares_no_address(tmp_path):
    form, page = tmp_path / "Study.csv.zip", tmp_path / "report.html"
    form.write_bytes(download(votes("Q{n}", "GRU", "LSTM", "Tie")))
    printed = CliRunner().invoke(main, ["analyze", str(form), "--out", str(page)]).stdout
    paragraph = " ".join(printed.partition("for a paper.")[2].split())
    assert "12 items that all 4 raters rated, Fleiss' (1971) kappa was" in paragraph
    assert f"{abs(kappa(VOTES).expected):.3f} (95% CI" in paragraph
    assert f"The win rate was {np.choose(VOTES, (1, 0, 0.5)).mean():.1%}" in paragraph
    assert "example.org" not in page.read_text()
