import json
import random
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalsite.errors import UserError
from stats.exports.manifest import check_study
from stats.imports.options import Layout, Options, Question, Repeats
from stats.imports.reading import read_study
from stats.report import as_json, build_report
from stats.study import Design, Score

LABELS = ("unsuitable", "neutral", "suitable")
_draw = random.Random(1)
LONG = pd.DataFrame(
    [
        (f"p{prompt}", bot, f"rater {rater}", criterion, _draw.choice(LABELS))
        for prompt in range(6)
        for bot in ("LSTM", "GRU")
        for rater in (1, 2, 3)
        for criterion in ("Fluency", "Humour")
    ],
    columns=["prompt", "bot", "rater", "criterion", "label"],
)
ONE = LONG[LONG.criterion == "Fluency"].assign(item=lambda t: t.prompt + "-" + t.bot)


def read(table, **options):
    text = table if isinstance(table, str) else table.to_csv(index=False)
    return read_study(text.encode(), Options(**options), "f.csv")


def spread(table, columns, *index):
    wide = table.pivot(index=list(index), columns=columns, values="label")
    wide.columns = ["_".join(name) if isinstance(name, tuple) else name for name in wide.columns]
    return wide.reset_index()


def ratings(study):
    rows = study.ratings.join(study.items, on="item").join(study.prompts, on="prompt")
    return sorted(
        (
            row["name"],
            study.bots[row["bot"]],
            study.raters[row["rater"]],
            study.criteria[row["criterion"]].name,
            study.criteria[row["criterion"]].labels[row["label"]],
        )
        for row in rows.iter_rows(named=True)
    )


def labels_of(study):
    labels = study.criteria[0].labels
    return [None if label is None else labels[label] for label in study.ratings["label"]]


def kappa(study):
    [criterion] = as_json(build_report(study))["criteria"].values()
    return criterion["fleiss_kappa"]["estimate"]


ODD_NAMES = LONG.set_axis(list("vwxyz"), axis=1)
WITH_BOTS = {
    "a row per rating": (LONG, {}),
    "other usual names": (
        LONG.set_axis(["Question ID", "Model", "Annotator", "Aspect", "Rating"], axis=1),
        {},
    ),
    "row numbers beside the key": (LONG.assign(id=range(len(LONG))), {}),
    "named by flags": (
        ODD_NAMES,
        {"prompt": "v", "bot": ("w",), "rater": ("x",), "criterion": "y", "label": ("z",)},
    ),
    "a column per criterion": (spread(LONG, "criterion", "prompt", "bot", "rater"), {}),
    "with other columns": (
        spread(LONG, "criterion", "prompt", "bot", "rater").assign(comment="ok", difficulty=2),
        {},
    ),
    "a column per rater": (spread(LONG, "rater", "prompt", "bot", "criterion"), {}),
    "a column per rater and criterion": (spread(LONG, ["criterion", "rater"], "prompt", "bot"), {}),
    "a column per bot": (
        spread(LONG, "bot", "prompt", "rater", "criterion"),
        {"layout": Layout.BOTS},
    ),
}


@pytest.mark.parametrize("layout", WITH_BOTS)
def test_every_layout_gives_the_same_ratings(layout):
    table, options = WITH_BOTS[layout]
    assert ratings(read(table, **options)) == sorted(LONG.itertuples(index=False, name=None))


MATRIX = spread(ONE, "item", "rater")
COUNTS = pd.crosstab(ONE["item"], ONE.label).reset_index()
PEOPLE = spread(ONE, "rater", "item").set_axis(["item", "Ann", "Bo", "Cy"], axis=1)
WITHOUT_BOTS = {
    "raters by name": (PEOPLE, {}),
    "raters alone": (spread(ONE, "rater", "item").drop(columns="item"), {}),
    "criteria as the items": (PEOPLE.rename(columns={"item": "criterion"}), {}),
    "a key of two columns": (
        ONE[["prompt", "bot", "rater", "label"]].set_axis(["a", "c", "rater", "label"], axis=1),
        {"item": ("a", "c")},
    ),
    "a matrix": (MATRIX, {}),
    "a matrix with a blank corner": (MATRIX.rename(columns={"rater": ""}), {}),
    "a matrix without raters": (MATRIX.drop(columns="rater"), {"layout": Layout.ITEMS}),
    "counts per item": (COUNTS, {}),
    "counts with the item last": (COUNTS.iloc[:, ::-1], {}),
    "counts of numbered labels": (COUNTS.set_axis(["item", "2", "3", "1"], axis=1), {}),
    "a row per count": (ONE.groupby(["item", "label"]).size().reset_index(name="count"), {}),
    "a form": (
        pd.concat([pd.DataFrame({"Timestamp": ["2025/01/02 3:15 PM"] * 3}), MATRIX], axis=1)
        .rename(columns={"rater": "What is your name?"})
        .assign(**{"Where do you live?": ["Peru", "Chad", "Peru"], "Comments": ["", "Fun", ""]}),
        {},
    ),
}


@pytest.mark.parametrize("layout", WITHOUT_BOTS)
def test_every_layout_gives_the_same_agreement(layout):
    table, options = WITHOUT_BOTS[layout]
    study = read(table, **options)
    assert [criterion.name for criterion in study.criteria] == ["overall"]
    assert study.ratings.height == len(ONE)
    assert kappa(study) == pytest.approx(kappa(read(ONE)))


def test_an_id_that_repeats_only_far_down_the_file_is_the_item():
    rows = (f"{n},{rater},{n % 2}\n" for rater in "rs" for n in range(70_000))
    assert read(f"id,rater,label\n{''.join(rows)}").items.height == 70_000


def test_two_texts_from_one_bot_are_two_items():
    study = read("prompt,bot,response,rater,label\np,A,Yes sir,r,1\np,A,,s,1\np,A,Nope,t,5\n")
    assert study.ratings["item"].to_list() == [0, 0, 1]


def test_a_no_break_space_makes_no_new_prompt():
    assert read("prompt,bot,rater,label\nHi you,A,r,1\nHi\xa0you,A,s,2\n").items.height == 1


def test_notes_never_name_a_rater():
    notes = " ".join(read(PEOPLE, ignore=("Cy",)).notes)
    assert "rater: column 2, column 3. Columns not used: column 4." in notes


def test_a_grid_in_a_form_names_criteria():
    study = read("Timestamp,A [Fluency],A [Relevance],B [Fluency]\nt,1,2,3\nt,1,3,2\n")
    assert [criterion.name for criterion in study.criteria] == ["Fluency", "Relevance"]
    assert (study.items.height, len(study.raters)) == (2, 2)


def test_columns_that_could_be_raters_or_criteria_are_asked_about():
    table = spread(ONE, "rater", "prompt", "bot").set_axis(["prompt", "bot", *"XYZ"], axis=1)
    with pytest.raises(Question, match=r'"prompt", "bot", "X", "Y", "Z".*--layout'):
        read(table)
    assert read(table, rater=tuple("XYZ")).raters == tuple("XYZ")
    assert [criterion.name for criterion in read(table, label=tuple("XY")).criteria] == ["X", "Y"]


def test_labels_and_names_read_as_people_mean_them():
    study = read(
        "item,bot,rater,label\n1,GRU,Ann, SUITABLE \n1,gru. ,bo,Not Suitable\n2,GRU,ann,N/A\n"
        "2,GRU,Bo,\n3,GRU,Ann,neutral.\n3.0,GRU,Bo,not applicable\n4,Unrated,Cy,\n"
    )
    assert labels_of(study) == ["suitable", "unsuitable", None, "neutral", None]
    assert (study.bots, study.raters, study.items.height) == (("GRU",), ("Ann", "bo"), 3)


def column_of(*cells, bots=False):
    rows = (f'{n // 2},{"AB"[n // 2 % 2]},r{n % 2},"{cell}"\n' for n, cell in enumerate(cells))
    return f"item,{'bot' if bots else 'x'},rater,label\n{''.join(rows)}"


def test_numbers_order_themselves():
    study = read(column_of("10", "9.0E+00", "7 - good", "Fine (8)", "9,0"))
    assert study.criteria[0].values == (7, 8, 9, 10)
    assert labels_of(study) == ["10", "9", "7", "8", "9"]
    assert read(column_of("-1", "1", "−1")).criteria[0].labels == ("-1", "0", "1")


def test_ranks_listed_from_high_to_low_favour_the_first_place():
    study = read(column_of(*"1133" * 20, bots=True), labels=("3,2,1",))
    assert build_report(study).verdict.winner == "A"


def test_the_order_of_words_is_asked_for_and_obeyed():
    text = column_of("Good", "bad", "OK", "good", bots=True)
    with pytest.raises(Question, match="--labels bad,OK,good"):
        read(text)
    assert read(text, labels=("bad, ok, good",)).ratings["label"].to_list() == [2, 0, 1, 2]
    assert not read(text, unordered=True).criteria[0].ordered


def test_each_criterion_may_have_its_own_scale_and_one_is_primary():
    text = "prompt,bot,rater,Safe,Fluency\n1,A,r,yes,1\n1,B,r,no,5\n"
    study = read(text, labels=("safe=no,yes",), acceptable="4,5", primary="fluency")
    assert [c.labels for c in study.criteria] == [("no", "yes"), tuple("12345")]
    assert (study.primary.criterion, study.primary.score) == ("Fluency", Score.P_TOP1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (column_of("suitable", "neutral", "Suitible"), {}, 'Row 4: "Suitible" is not a label'),
        (column_of("1", "2", "3", "x"), {}, 'Row 5: "x" is not a label'),
        (column_of("1", "2", "4"), {"labels": ("1,2,3",)}, 'Row 4: "4" is not a label'),
        (column_of("1", "5", "3", "99"), {}, 'Row 5: "99" is far from'),
        (column_of("1", "2"), {"labels": ("1,1",)}, "different labels"),
        (column_of("1", "2"), {"primary": "Wit"}, '"Wit" is not a criterion'),
        (column_of("1", "2"), {"primary": "p_top1"}, "--acceptable"),
        (column_of("1", "2"), {"rater": ("who",)}, 'no column named "who".*--rater'),
        (column_of("", ""), {}, "no ratings"),
        ("prompt,bot,rater,label\n1,A,r,1\n,B,r,2\n", {}, 'Row 3 .* "prompt" is empty'),
        ("item,r1,r2,r3\na,1,2,x\nb,2,1,y\n", {}, 'Row 2: "x" is not a label'),
        ("x,rater,label\na,r,1\nb,r,2\n", {}, "--item"),
        ("item,rater,label,score\n1,r,1,2\n2,r,2,1\n", {}, "--label"),
        ("bot,total,suitable,unsuitable\nA,5,2,2\n", {}, "Row 2: the counts add up to 4"),
        ("bot,suitable,unsuitable\nA,1,2\nB,-2,2\nC,1,1\n", {}, 'Row 3: "-2" is not a count'),
        ("bot,suitable,unsuitable\nA,999999999,2\n", {}, "too many ratings"),
        ("left,right,winner\nA,B,0\n", {}, "Row 2: .*LEFT,TIE,RIGHT"),
    ],
)
def test_a_fault_stops_the_import_with_its_place_and_remedy(text, options, message):
    with pytest.raises(UserError, match=message):
        read(text, **options)


REPEATS = "item,part,rater,label\n1,a,r,1\n1,b,r,2\n2,a,r,3\n2,b,r,3\n"


def test_conflicting_ratings_are_counted_and_the_ways_out_offered():
    message = r'rater: 1 \(of 2 repeats.*Row 2 and row 3.*"part".*--item.*first.*last.*keep'
    with pytest.raises(Question, match=message):
        read(REPEATS)
    assert labels_of(read(REPEATS, item=("item", "part"))) == list("1233")


@pytest.mark.parametrize(("rule", "kept"), [("first", "13"), ("last", "23"), ("keep", "1233")])
def test_repeats_follow_the_rule(rule, kept):
    assert labels_of(read(REPEATS, repeats=Repeats(rule))) == list(kept)


def test_a_row_pasted_twice_counts_once_and_the_report_says_so():
    study = read("item,rater,label\n1,r,1\n1,r,1\n2,r,2\n")
    assert labels_of(study) == ["1", "2"]
    assert "counts once" in study.notes[-1]


def test_counts_per_bot_leave_out_a_row_of_totals():
    study = read('bot,suitable,neutral,unsuitable\nA,"1,200",0,1\nB,1,1,1\nTotal,"1,201",1,2\n')
    assert (study.design, study.bots, study.ratings.height) == (Design.COUNTS, ("A", "B"), 1204)


@pytest.mark.parametrize(
    ("sides", "votes", "options"),
    [
        ("left,right", ("Left", "tie", "RIGHT"), {}),
        ("model_a,model_b", ("model_a", "tie (bothbad)", "model_b"), {}),
        ("system_1,system_2", ("1", "draw", "2"), {}),
        ("bot_a,bot_b", ("GRU", "both", "lstm"), {}),
        ("left,right", ("a", "tie", "b"), {"labels": ("b,tie,a",)}),
        ("p,q", ("-1", "0", "1"), {"bot": ("p", "q"), "labels": ("-1,0,1",)}),
    ],
)
def test_votes_are_read_in_their_usual_words(sides, votes, options):
    study = read(f"{sides},winner\n" + "".join(f"GRU,LSTM,{vote}\n" for vote in votes), **options)
    assert (study.design, labels_of(study)) == (Design.SIDE_BY_SIDE, ["left", "tie", "right"])


def test_raters_agree_on_a_pair_whichever_sides_they_saw():
    text = "prompt,left,right,rater,winner\n1,P,Q,r,left\n1,Q,P,s,right\n2,P,Q,r,Q\n2,Q,P,s,left\n"
    study = read(text)
    assert (kappa(study), study.ratings["swapped"].to_list()) == (1, [False, True] * 2)
    both_ways = read(text.replace(",s,", ",r,"))
    assert (both_ways.items.height, labels_of(both_ways)) == (4, ["left", "right", "right", "left"])


def test_texts_tags_and_pace_come_along():
    study = read(
        "prompt_id,prompt,bot,response,category,rater,seconds,label\n"
        '1,Hi,A,Hello,"chat, short",r,4.5,1\n1,Hi,B,,chat,r,,2\n'
    )
    assert study.texts.select("prompt_text", "response").rows() == [("Hi", "Hello"), ("Hi", "")]
    assert study.prompts["tags"].to_list() == [["chat", "short"]]
    assert study.pace["seconds"].to_list() == [4.5]


def annotation(rater, choice, stars, **more):
    result = [
        {"from_name": "fit", "type": "choices", "value": {"choices": [choice]}},
        {"from_name": "stars", "type": "rating", "value": {"rating": stars}},
        {"from_name": "why", "type": "textarea", "value": {"text": ["Because"]}},
    ]
    return {"completed_by": rater, "result": result, "lead_time": 3.5, **more}


def test_label_studio_gives_its_annotations_and_nothing_else():
    tasks = [
        {
            "id": 7,
            "data": {"prompt": "Hi", "model": "GRU", "id": 1},
            "annotations": [
                annotation(1, "Suitable", 4),
                annotation({"id": 2, "email": "b@example.org"}, "Neutral", 2),
                annotation(3, "Neutral", 1, was_cancelled=True),
            ],
            "predictions": [annotation(9, "Neutral", 1)],
        },
        {"id": 8, "data": {"prompt": "Bye", "model": "GRU"}, "annotations": []},
    ]
    assert ratings(read(json.dumps(tasks))) == [
        ("Hi", "GRU", "1", "fit", "suitable"),
        ("Hi", "GRU", "1", "stars", "4"),
        ("Hi", "GRU", "b@example.org", "fit", "neutral"),
        ("Hi", "GRU", "b@example.org", "stars", "2"),
    ]


def test_label_studios_short_export_unwraps_star_ratings():
    rows = [{"id": 1, "annotator": n, "annotation_id": n, "stars": [{"rating": n}]} for n in (1, 2)]
    assert labels_of(read(json.dumps(rows))) == ["1", "2"]


HEADERS = st.sampled_from(
    [
        *("prompt", "bot", "rater", "item", "criterion", "label", "id", "left", "right", "count"),
        *("rater 1", "fluency_r2", "suitable", "neutral", "total", "0", "1", "", "Timestamp", "x"),
        *("response", "tag", "seconds", "Fluency", "annotations", "data", "cell", "at", "key 0"),
    ]
)
CELLS = st.sampled_from(
    ["", " ", "0", "1", "2", "1.5", "a", "b", "tie", "suitable", "N/A", "Total", "²"]
)


@given(st.data(), st.lists(HEADERS, min_size=1, max_size=7), st.none() | st.sampled_from(Layout))
def test_any_table_is_refused_or_gives_a_sound_report(data, header, layout):
    pools = [data.draw(st.lists(CELLS, min_size=1, max_size=3)) for _ in header]
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, pools)), max_size=8))
    options = {
        "layout": layout,
        "repeats": data.draw(st.none() | st.sampled_from(Repeats)),
        "unordered": data.draw(st.booleans()),
    }
    for flag in data.draw(
        st.sets(st.sampled_from(["bot", "item", "rater", "label", "ignore"]), max_size=2)
    ):
        options[flag] = tuple(data.draw(st.lists(st.sampled_from(header), max_size=2)))
    with suppress(UserError):
        study = read("\n".join(map(",".join, [header, *rows])), **options)
        check_study(study)
        json.dumps(as_json(build_report(study)), allow_nan=False)
