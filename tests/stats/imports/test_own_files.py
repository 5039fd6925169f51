"""Files as researchers make them, each against the plain table of the same ratings."""

import io
import json
import random
from itertools import product

import openpyxl
import pytest

from stats.imports.options import Layout, Options, Question
from stats.imports.reading import read_study
from stats.report import as_json, build_report

PROMPTS, BOTS, RATERS, CRITERIA = (1, 2, 3), "AB", ("Ann", "Bo", "Cy"), ("Fluency", "Humour")
_draw = random.Random(2)
SCORE = {key: _draw.randint(1, 5) for key in product(RATERS, PROMPTS, BOTS, CRITERIA)}


def text(rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


def read(content, **options):
    return read_study(content.encode() if isinstance(content, str) else content, Options(**options))


def figures(study):
    return [
        (each.name, each.agreement.fleiss_kappa.estimate, [b.score.estimate for b in each.bots])
        for each in build_report(study).criteria
    ]


def assert_as_plain(study):
    plain = [("rater", "prompt", "bot", "criterion", "label"), *((*k, v) for k, v in SCORE.items())]
    assert (len(study.bots), study.prompts.height, len(study.raters)) == (2, 3, 3)
    for found, wanted in zip(figures(study), figures(read(text(plain))), strict=True):
        assert found == (wanted[0], pytest.approx(wanted[1]), pytest.approx(wanted[2]))


def form(title):
    keys = list(product(PROMPTS, BOTS, CRITERIA))
    about = ["Timestamp", "Your name", "How old are you?", "How familiar are you with chatbots?"]
    rows = [["t", r, 20 + n, 1 + n, *(SCORE[r, *k] for k in keys)] for n, r in enumerate(RATERS)]
    return text([[*about, *(title.format(p=p, b=b, c=c) for p, b, c in keys)], *rows])


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "title",
    [
        "Q{p}. Response {b} [{c}]",
        "Response {b} [{c}]",
        "{p}. Bot {b}: what {b} said to {p} [{c}]",
        "Q{p} Model {b} {c}",
        "Response {b}: {c}",
        "{c} [Bot {b}]",
        "Prompt {p}: {c} [Bot {b}]",
    ],
)
def test_a_form_compares_the_bots_in_its_headers(title):
    assert_as_plain(read(form(title)))


def test_summaries_under_a_form_are_no_raters():
    summaries = text([word, "", "", "", *[17] * 12] for word in ("Total", "Mean"))
    assert_as_plain(read(form("Q{p}. Response {b} [{c}]") + "\n" + summaries))


def test_criteria_in_a_matrix_are_not_pooled_as_items():
    study = read("rater,Q1 Fluency,Q1 Wit,Q2 Fluency,Q2 Wit\na,1,2,3,4\nb,2,2,3,5")
    assert ([c.name for c in study.criteria], study.items.height) == (["Fluency", "Wit"], 2)


def test_rows_of_grids_that_could_be_bots_or_criteria_are_asked_about():
    content = "Timestamp,Q1 [Ada],Q1 [Max],Q2 [Ada],Q2 [Max]\nt,1,2,3,4\nt,2,2,3,5"
    with pytest.raises(Question, match=r'"Ada", "Max".*--layout'):
        read(content)
    assert read(content, layout=Layout.BOTS).bots == ("Ada", "Max")
    assert [c.name for c in read(content, layout=Layout.CRITERIA).criteria] == ["Ada", "Max"]
    assert read(content, layout=Layout.ITEMS).items.height == 4


def test_a_question_about_no_bot_may_stand_among_the_grids():
    content = "Timestamp,Q1 [Bot A],Q1 [Bot B],Q2 [Bot A],Q2 [Bot B],Fun?\nt,1,4,2,4,1\nt,1,4,2,4,2"
    assert figures(read(content))[0][2] == [1.5, 4]


def test_a_sheet_per_rater_is_never_read_in_part_without_asking():
    def sheet(rater):
        rows = ([p, b, *(SCORE[rater, p, b, c] for c in CRITERIA)] for p in PROMPTS for b in BOTS)
        return [[f"Ratings by {rater}"], [], ["Prompt", "Bot", *CRITERIA], *rows]

    content = workbook(Notes=[["Read me"]], **{rater: sheet(rater) for rater in RATERS})
    with pytest.raises(Question, match=r'"Ann", "Bo", "Cy" .* same columns'):
        read(content)
    assert_as_plain(read(content, sheet="*", rater=("sheet",)))
    one = read(content, sheet="Bo")
    assert (one.ratings.height, "Bo" in " ".join(one.notes).replace("Bot", "")) == (12, False)


def test_criteria_may_stand_in_merged_cells_above_the_raters():
    rows = [
        [None, None, "Fluency", None, None, "Humour", None, None],
        ["Prompt", "Bot", *["Rater 1", "Rater 2", "Rater 3"] * 2],
        *(
            [p, b, *(SCORE[r, p, b, c] for c in CRITERIA for r in RATERS)]
            for p, b in product(PROMPTS, BOTS)
        ),
    ]
    assert_as_plain(read(workbook(Ratings=rows)))


def test_scores_may_be_an_object_in_each_record():
    records = [
        {"rater": r, "prompt": p, "model": b, "scores": {c: SCORE[r, p, b, c] for c in CRITERIA}}
        for r, p, b in product(RATERS, PROMPTS, BOTS)
    ]
    assert_as_plain(read(json.dumps(records)))


def test_columns_named_for_bots_are_bots_and_others_are_asked_about():
    content = "prompt,rater,gpt4_fluency,gpt4_safety,llama_fluency,llama_safety\n1,a,5,4,2,1"
    study = read(content)
    assert (study.bots, [c.name for c in study.criteria]) == (
        ("gpt4", "llama"),
        ["fluency", "safety"],
    )
    with pytest.raises(Question, match="errors=high-to-low"):
        read(content.replace("safety", "errors"))
    with pytest.raises(Question, match="--layout"):
        read("prompt,rater,Ada,Max\n1,a,5,4\n1,b,3,4")


@pytest.mark.parametrize("extra", ["Agree?", "Final", "Model's guess"])
def test_a_decision_beside_the_raters_is_no_rater(extra):
    rows = [(item, "yes", "no", "yes") for item in range(8)]
    assert len(read(text([("item", "Coder 1", "Coder 2", extra), *rows])).raters) == 2


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("rank", ("1", "1"), ("2", "3")),
        ("n_errors", ("0", "1"), ("2", "40")),
        ("Quality (1 = best)", ("1", "2"), ("4", "5")),
        ("score", ("1 - excellent", "2 - good"), ("4 - poor", "5 - terrible")),
        ("score", ("1", "1"), ("2", "2")),
    ],
)
def test_numbers_that_may_be_better_when_lower_are_asked_about(header, good, bad):
    rows = [(p, b, (good if b == "A" else bad)[p % 2]) for p in range(30) for b in BOTS]
    content = text([("prompt", "bot", header), *rows])
    with pytest.raises(Question, match="--labels high-to-low"):
        read(content)
    for order, winner in (("high-to-low", "A"), ("low-to-high", "B")):
        assert build_report(read(content, labels=(order,))).verdict.winner == winner


def test_a_falling_scale_keeps_its_distances_and_is_asked_about_for_each_criterion():
    content = "prompt,bot,rater,fluency,errors\n1,A,r,5,0\n1,B,r,3,20\n2,A,r,4,1\n2,B,r,4,1"
    with pytest.raises(Question, match="errors=high-to-low"):
        read(content, label=("fluency", "errors"), labels=("fluency=3,4,5",))
    study = read(content, label=("fluency", "errors"), labels=("errors=high-to-low",))
    first, second = (bot.mean.estimate for bot in build_report(study).criteria[1].bots)
    assert first - second == pytest.approx(10)


def test_one_question_settles_criteria_that_each_lack_a_label():
    with pytest.raises(Question) as asked:
        read("prompt,bot,rater,fluency,safety\n1,a,x,Poor,Fair\n1,b,x,Good,Good\n2,a,x,Fair,Great")
    assert asked.value.suggestion == "Poor,Fair,Good,Great"


@pytest.mark.parametrize(
    ("content", "means"),
    [
        ("Label,GRU,LSTM\nSuitable,38,42\nNeutral,6,4\nNot Suitable,6,4", [0.88, 0.92]),
        ("Model,1 star,2 stars,3 stars\nGRU,1,1,2\nLSTM,2,2,0", [2.25, 1.5]),
        ("prompt,bot,score\n1,a,4/5\n1,b,2/5\n2,a,5/5\n2,b,1/5", [4.5, 1.5]),
    ],
)
def test_counts_and_scores_as_papers_print_them(content, means):
    (criterion,) = build_report(read(content)).criteria
    assert [bot.score.estimate for bot in criterion.bots] == pytest.approx(means)


@pytest.mark.parametrize(
    ("header", "wins", "losses", "has_sides"),
    [
        ("winner,loser", "GRU,LSTM", "LSTM,GRU", False),
        ("preferred", "GRU", "LSTM", False),
        ("model_a,model_b,winner_model_a,winner_model_b", "GRU,LSTM,1,0", "GRU,LSTM,0,1", True),
        ("model_a,model_b,vote", "GRU,LSTM,A wins", "GRU,LSTM,Response B was better", True),
    ],
)
def test_votes_however_they_were_recorded(header, wins, losses, has_sides):
    rows = [(prompt, wins if prompt % 4 else losses) for prompt in range(12)]
    report = build_report(read(text([("prompt", header), *rows])))
    assert as_json(report)["bots"]["GRU"]["strength"]["estimate"] == pytest.approx(0.75)
    assert (report.criteria[0].side_bias is not None) == has_sides
