import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bots.sheets.reading import read_upload
from bots.sheets.sheet import Layout, NewPrompt
from evalsite.errors import UserError

RESPONSES = {"old": ["Yes.", "No."], "new": ["Gladly!", "A drop."]}
LONG = "prompt,bot,response\nTea?,old,Yes.\nTea?,new,Gladly!\nMilk?,new,A drop.\nMilk?,old,No.\n"


def jsonl(*records):
    return "\n".join(map(json.dumps, records))


def read(files, known=None, **layout):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content.encode())
        return read_upload([Path(folder, name) for name in files], Layout(**layout), known)


LAYOUTS = {
    "wide": {"a.csv": "prompt,old,new\nTea?,Yes.,Gladly!\nMilk?,No.,A drop.\n"},
    "wide, with asides": {
        "a.csv": "Outputs of May\n\n#;Question;old response;new response;Notes\n"
        "1;Tea?;Yes.;Gladly!;Odd one\n2;Milk?;No.;A drop.;\n3;Sugar?;;;\n"
    },
    "wide, in another language": {"a.csv": "Frage,old,new\nTea?,Yes.,Gladly!\nMilk?,No.,A drop.\n"},
    "saved as text": {"a.txt": "prompt\told\tnew\nTea?\tYes.\tGladly!\nMilk?\tNo.\tA drop.\n"},
    "long": {"a.csv": LONG},
    "long, typed carelessly": {"a.csv": LONG.replace("Milk?,old", " Milk? ,OLD")},
    "long, under other names": {
        "a.csv": "Q#,User message,Model,Model output\nQ1,Tea?,old,Yes.\nQ1,Tea?,new,Gladly!\n"
        "Q2,Milk?,OLD,No.\nQ2,Milk?,new,A drop.\n"
    },
    "long, with no known name": {"a.csv": LONG.replace("prompt,bot,response", "Frage,Wer,Text 1")},
    "long, by version": {"a.csv": LONG.replace("bot", "Version")},
    "wide, with a system prompt and an expected answer": {
        "a.csv": "System prompt,prompt,Expected output,old,new\n"
        "Be kind.,Tea?,Of course.,Yes.,Gladly!\nBe kind.,Milk?,If you like.,No.,A drop.\n"
    },
    "a table per bot": {
        "old.csv": "prompt,response\nTea?,Yes.\nMilk?,No.\n",
        "new.csv": "prompt,response\nMilk?,A drop.\nTea?,Gladly!\n",
    },
    "text files": {
        "run_responses_old.txt": "Yes.\r\nNo.",
        "run_source.txt": "Tea?\nMilk?\n\n",
        "new.txt": "Gladly!\nA drop.\n",
    },
    "keyed": {
        "question.jsonl": jsonl(
            {"question_id": 7, "text": "Tea?"}, {"question_id": 8, "text": "Milk?"}
        ),
        "answer_old.jsonl": jsonl(
            {"question_id": 8, "text": "No."}, {"question_id": 7, "text": "Yes."}
        ),
        "x.jsonl": jsonl(
            {"question_id": 7, "model_id": "new", "choices": [{"turns": ["Gladly!", "More"]}]},
            {"question_id": 8, "model_id": "new", "choices": [{"turns": ["A drop."]}]},
        ),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_responses(layout):
    sheet = read(LAYOUTS[layout])
    assert [prompt.text for prompt in sheet.prompts] == ["Tea?", "Milk?"]
    assert sheet.responses == RESPONSES


def test_the_real_text_files_line_up(shared):
    sheet = read_upload([shared / "data/prompts/ncm"], Layout())
    distinct = {bot: len(set(texts)) for bot, texts in sheet.responses.items()}
    assert len(sheet.prompts) == 200
    assert distinct == {
        "neural_conv_model_eval": 180,
        "cakechat": 184,
        "human_1": 121,
        "human_2": 190,
    }


def test_the_real_benchmarks_are_read(shared):
    vicuna = read_upload([shared / "data/prompts/vicuna_bench"], Layout())
    assert [len(texts) for texts in vicuna.responses.values()] == [80] * 5
    assert len({prompt.tags for prompt in vicuna.prompts}) == 9
    assert vicuna.notes == ("llama-13b:v1 has a blank response to 1 of 80 prompts.",)
    bench = read_upload([shared / "data/prompts/mt_bench"], Layout())
    assert (len(bench.prompts), bench.responses) == (80, {})
    assert bench.prompts[20].reference == "You are in second place."
    assert "first turn" in bench.notes[0]


def test_prompts_come_with_earlier_turns_reference_and_tags():
    table = 'id,prompt,context,reference,tags\nq1,Milk?,"Tea?\nYes.",No.,"drinks, short"\n'
    assert read({"a.csv": table}).prompts == [
        NewPrompt("Milk?", ("Tea?", "Yes."), "No.", ("drinks", "short"), "q1")
    ]


def test_chat_messages_become_a_prompt_and_its_reference():
    turns = zip(["user", "assistant"] * 2, ["Tea?", "Yes.", "Milk?", "No."], strict=True)
    messages = [{"role": role, "content": text} for role, text in turns]
    assert read({"a.jsonl": jsonl({"messages": messages})}).prompts == [
        NewPrompt("Milk?", ("Tea?", "Yes."), "No.")
    ]


def test_an_instructions_input_is_part_of_the_prompt_and_no_bot():
    sheet = read({"mine.csv": "instruction,input,output\nTranslate.,Tee,Tea\nGreet.,,Hi\n"})
    assert [prompt.text for prompt in sheet.prompts] == ["Translate.\n\nTee", "Greet."]
    assert sheet.responses == {"mine": ["Tea", "Hi"]}


def test_a_column_of_numbers_names_bots_only_when_told_to():
    table = {"a.csv": LONG.replace("bot", "run").replace("old", "1").replace("new", "2")}
    assert list(read(table).responses) == ["a"]
    assert read(table, bot_column="run").responses == {"1": RESPONSES["old"], "2": RESPONSES["new"]}


def test_a_long_table_with_gaps_is_refused_and_not_read_as_a_wide_one():
    rows = "Tea?,old,Yes.\nMilk?,old,No.\nSugar?,old,No.\nTea?,new,Gladly!\n"
    with pytest.raises(UserError, match='"new" has no response to 2 of 3'):
        read({"a.csv": f"prompt,Model,Model output\n{rows}"})


def test_a_bland_bot_in_a_wide_table_stays_a_bot():
    sheet = read({"a.csv": "prompt,Bot,Human\nTea?,Yes.,No.\nMilk?,Yes.,Why?\nTea?,No.,Hm.\n"})
    assert list(sheet.responses) == ["Bot", "Human"]


def test_a_bare_list_of_prompts_keeps_its_first_line():
    assert len(read({"a.csv": "Tea?\nMilk?\n"}).prompts) == 2
    assert len(read({"a.txt": "Tea, then?\n\nMilk?\n"}).prompts) == 2


def test_a_file_of_references_is_not_a_bot():
    sheet = read({"prompts.txt": "Tea?", "references.txt": "Please.", "old.txt": "Yes."})
    assert (sheet.prompts[0].reference, list(sheet.responses)) == ("Please.", ["old"])


def test_a_blank_line_is_a_blank_response_and_shifts_nothing():
    sheet = read({"prompts.txt": "a\nb\nc\n", "old.txt": "\nB\n\n"})
    assert sheet.responses == {"old": ["", "B", ""]}


def test_a_repeated_prompt_keeps_its_responses_apart():
    table = "prompt,old,new\nHi,One.,Two.\nHi,Three.,Four.\n"
    assert read({"a.csv": table}).responses == {"old": ["One.", "Three."], "new": ["Two.", "Four."]}


def test_the_same_prompt_after_other_turns_is_another_prompt():
    table = "context,prompt,bot,response\nA,Why?,old,1\nB,Why?,old,2\nB,Why?,new,4\nA,Why?,new,3\n"
    assert read({"a.csv": table}).responses == {"old": ["1", "2"], "new": ["3", "4"]}


def test_responses_are_matched_to_known_prompts():
    known = [NewPrompt("Milk?"), NewPrompt("Tea?")]
    assert read({"a.csv": LONG}, known).responses["old"] == ["No.", "Yes."]


def test_columns_can_be_named():
    table = "a,b,c,d\nIgnore me,4,Two and two?,5\n"
    sheet = read({"a.csv": table}, prompt_column="C", response_columns=["b", "d"])
    assert (sheet.prompts[0].text, sheet.responses) == ("Two and two?", {"b": ["4"], "d": ["5"]})


def test_prompts_that_a_bot_missed_are_left_out_only_on_request():
    files = {"a.csv": LONG + "Sugar?,old,Two.\n"}
    with pytest.raises(UserError, match=r'"new" has no response to 1 of 3 prompts, such as "Sugar'):
        read(files)
    sheet = read(files, shared_prompts_only=True)
    assert sheet.responses == RESPONSES
    assert "Left out 1 prompts" in sheet.notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"prompts.txt": "a\nb", "old.txt": "A"}, "old.txt has 1 responses, but there are 2"),
        ({"prompts.txt": "a", "old.txt": "A\nB"}, "old.txt has 2 responses, but there are 1"),
        ({"prompts.txt": "a\n\nb", "old.txt": "A\nB\nC"}, "Line 2 of old.txt answers a blank"),
        ({"old.txt": "A", "new.txt": "B"}, "None of .* holds the prompts"),
        ({"prompts.txt": " \n"}, "no prompts"),
        ({"a.csv": "prompt,old\n"}, "no prompts"),
        ({"a.csv": "prompt,old\nTea?,Yes.\n,No.\n"}, 'Row 3 of a.csv has nothing under "prompt"'),
        ({"a.csv": LONG + "Tea?,,Hm.\n"}, 'Row 6 of a.csv has nothing under "bot"'),
        ({"a.csv": "Tea?,Yes.,Gladly!\nMilk?,No.,A drop.\n"}, "row of column names"),
        ({"a.csv": "Model A,Model B\nYes.,Gladly!\n"}, "no column of prompts"),
        ({"a.csv": LONG, "b.csv": LONG}, 'both hold responses of "old"'),
        ({"a.csv": f"prompt,old\nTea?,{'x' * 100_001}\n"}, "Row 2 of a.csv has a text of over"),
        ({"prompts.txt": "Tea?", "a.csv": LONG}, 'answers "Milk.", but no such prompt'),
    ],
)
def test_a_faulty_upload_is_refused_with_the_place(files, message):
    with pytest.raises(UserError, match=message):
        read(files)


@given(
    st.sampled_from(sorted(LAYOUTS)),
    st.integers(0, 90),
    st.integers(0, 20),
    st.text('\n,"[]{}a1', max_size=4),
)
def test_a_damaged_upload_is_whole_or_refused(layout, start, length, noise):
    *kept, (name, text) = LAYOUTS[layout].items()
    with suppress(UserError):
        sheet = read({**dict(kept), name: text[:start] + noise + text[start + length :]})
        assert all(prompt.text for prompt in sheet.prompts)
        assert all(len(texts) == len(sheet.prompts) for texts in sheet.responses.values())
