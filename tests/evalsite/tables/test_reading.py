import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from evalsite.errors import UserError
from evalsite.tables import ROW, limits, open_table, read_lines, read_records

HEADER = ["rater", "reply", "score"]
ROWS = [["Zoë", "Très bien, merci", "3"], ["José", 'A 5" disk; it’s small', "2"], ["Ann", "", "1"]]


def written(rows, separator=",", end="\n", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            for corner, row in cells.items():
                sheet.write_row(corner, row)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def cells(source, **options):
    frame = open_table(source, **options).read().drop(ROW)
    return [frame.columns, *map(list, frame.rows())]


CLEAN = written([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "semicolons": written([HEADER, *ROWS], ";").encode(),
    "tabs": written([HEADER, *ROWS], "\t").encode(),
    "tabs without quoting": "\n".join(map("\t".join, [HEADER, *ROWS])).encode(),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode(),
    "CRLF": written([HEADER, *ROWS], end="\r\n").encode(),
    "CR": written([HEADER, *ROWS], end="\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
    },
    "sep line": ("sep=|\n" + written([HEADER, *ROWS], "|")).encode(),
    "title": f"Pilot ratings\n\n{CLEAN}".encode(),
    "padded title and notes": f"Pilot,,\nExported by,me,\n,,\n{CLEAN}".encode(),
    "comment": f"# exported on Monday, by me, for you\n{CLEAN}".encode(),
    "blank rows": written([HEADER, ROWS[0], [], ["", " ", ""], *ROWS[1:], [], []]).encode(),
    "spaced header": written([[f" {name} " for name in HEADER], *ROWS]).encode(),
    "NUL": CLEAN.replace("Ann", "A\0nn").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"Form.csv": CLEAN}),
    "zip from a Mac": zipped({"a/": "", "a/Form.csv": CLEAN, "__MACOSX/a/._Form.csv": "x"}),
    "JSON": json.dumps(RECORDS, indent=1).encode(),
    "JSON under a key": json.dumps({"version": 1, "rows": RECORDS}).encode(),
    "JSON columns": json.dumps({n: [r[n] for r in RECORDS] for n in HEADER}).encode(),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "workbook": workbook(
        Notes={"A1": ["Read me"]},
        Data={"A1": ["Title"], "A3": HEADER}
        | {f"A{4 + n}": [*row[:2], int(row[2])] for n, row in enumerate(ROWS)},
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(how):
    assert cells(SAVED[how]) == [HEADER, *ROWS]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    text = b'Title\n\na,b\n1,"two\nlines"\n\n3,4\n'
    assert open_table(text).read()[ROW].to_list() == [4, 6]
    sheet = workbook(Data={"B3": ["a", "b"], "B4": [1, 2], "B6": [3, 4]})
    assert open_table(sheet).read(["a"]).rows() == [(4, "1"), (6, "3")]


def test_blank_and_repeated_headers_get_names_of_their_own():
    table = open_table(b",score,score,*\n1,2,3,4\n")
    assert table.columns == ("column 1", "score", "score (2)", "(*)")
    assert table.read().row(0) == (2, "1", "2", "3", "4")


def test_a_column_is_found_in_any_case_and_spacing():
    table = open_table(b"Rater ID,text\n1,2\n", "f.csv")
    assert table.find("worker", "rater_id") == "Rater ID"
    with pytest.raises(UserError, match=r'f.csv has no column named "bot".*"Rater ID", "text"'):
        table.require("bot")


def test_a_single_column_keeps_its_commas():
    text = b"prompt\nHello, you\nHow are you?\nWell, then, bye\nFine\n"
    assert cells(text)[1:] == [["Hello, you"], ["How are you?"], ["Well, then, bye"], ["Fine"]]


def test_a_named_sheet_is_read_and_a_wrong_name_lists_the_others():
    book = workbook(Big={"A1": HEADER, "A2": ROWS[0]}, Small={"A1": ["x"], "A2": ["y"]})
    assert cells(book, sheet="small") == [["x"], ["y"]]
    with pytest.raises(UserError, match='"Big", "Small"'):
        open_table(book, sheet="Other")


def test_json_gives_text_that_any_database_holds():
    text = rb'[{"a": "x\u0000\ud83d", "b": [1, "\u00e9"]}, {"c": true, "a": null}]'
    assert cells(text) == [["a", "b", "c"], ["x\ufffd", '[1, "é"]', ""], ["", "", "true"]]


@pytest.mark.parametrize(
    "value",
    [
        'a"\\/\n\x1bé合😀',
        "\0",
        "\ud83d",
        None,
        True,
        0,
        -7,
        10**20,
        4.0,
        -0.25,
        1e-7,
        [1],
        {"b": 2},
    ],
    ids=ascii,
)
def test_json_lines_give_the_same_cells_as_one_document(value):
    records = [{"a": "x", "b": 1}, {"a": value, "b": 2}]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    found, wanted = (open_table(text.encode()).read() for text in (lines, json.dumps(records)))
    assert found.equals(wanted)


def test_records_keep_their_nesting_and_their_lines():
    assert list(read_records(b'{"a": [1]}\n\n{"a": [2]}\n')) == [(1, {"a": [1]}), (3, {"a": [2]})]


def test_lines_keep_their_places():
    assert read_lines("\ufeffa\u2028b\r\n\r\nc\n\n".encode()) == ["a\u2028b", "", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "Müller",
        "€5 – “ok”",
        "The ticket costs £5 and you can buy it at the station",
        "it’s fine…",
        "Conceição à",
    ],
)
def test_what_excel_saves_in_the_west_keeps_its_letters_and_symbols(text):
    content = f"prompt,bot,rater,label\n1,gru,{text},3\n1,lstm,Bob,4\n".encode("cp1252")
    assert open_table(content).read()["rater"][0] == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1250", text) for text in ("Wałęsa", "Łukasz", "dobře")),
        ("cp1253", "Νίκος"),
        ("cp1251", "Иван"),
        ("gb18030", "张伟"),
        ("cp949", "좋음"),
    ],
)
def test_a_lone_name_in_another_code_page_is_ambiguous(encoding, text):
    content = f"prompt,bot,rater,label\n1,lstm,Bob,4\n1,gru,{text},3\n"
    assert open_table(content.encode()).read()["rater"][1] == text
    with pytest.raises(UserError, match=r"encoding of f is ambiguous.*CSV UTF-8"):
        open_table(content.encode(encoding), "f").read()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        (
            "cp1250",
            "Dzień dobry. Przesyłka jeszcze nie dotarła i chciałbym wiedzieć gdzie się znajduje.",
        ),
        ("cp1251", "Здравствуйте. Моя посылка до сих пор не пришла и я хочу знать где она."),
        (
            "cp1254",
            "Merhaba. Siparişim gelmedi ve nerede olduğunu öğrenmek istiyorum. "
            "Bana yardımcı olur musunuz? Çok teşekkür ederim ve iyi günler dilerim.",
        ),
        ("gb18030", "你好。我的包裹还没有到。我想知道它现在在哪里。"),
        ("cp932", "こんにちは。荷物がまだ届いていません。"),
    ],
)
def test_sentences_in_another_code_page_are_read(encoding, text):
    content = f"bot,response\ngru,{text}\nlstm,{text}\n"
    assert list(open_table(content.encode(encoding)).read()["response"]) == [text] * 2


@pytest.mark.parametrize("shift", range(3))
def test_a_block_that_ends_inside_a_character_is_still_utf8(shift):
    text = "a" * (shift + 1) + "\n" + ("合" * 1000 + "\n") * 400
    assert read_lines(text.encode()) == text.splitlines()


def test_a_document_of_tiny_values_is_refused_before_it_is_parsed():
    with pytest.raises(UserError, match=r"more than 8,000,000 values.*JSON Lines"):
        open_table(b"[" + b"{}," * (limits.JSON_VALUES // 2) + b"{}]", "f.json")


def test_an_accent_far_into_a_file_still_decides_its_encoding():
    text = "name,n\n" + "Ann,1\n" * 200_000 + "Müller,2\n"
    assert open_table(text.encode("cp1252")).read()["name"][-1] == "Müller"
    with pytest.raises(UserError, match="Line 200,003 "):
        open_table("é,n\n".encode() + text.encode("cp1252")).read()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,2\n1,2\n1,2,3\n1,2\n", "Row 4 of f has more cells"),
        (b'a,b\n1,2\n1,"open\n1,2\n', "Row 3 of f cannot be read"),
        (b'{"a": 1}\n{"a": }\n', "Line 2 of f is not valid JSON"),
        (b"[" * 100_000, "nests too deeply"),
        (b"PK\x03\x04 not a workbook", "cannot be opened as a workbook"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "an archive of several files"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], "cannot be read"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj", "is not text"),
        (b"a,b\n1," + b"x" * (limits.CELL_CHARACTERS + 1) + b"\n", "longer than"),
        (gzip.compress(b"," * 20 * limits.MB, 1), "One line of f holds more than 16 MB"),
        (b"a," * limits.COLUMNS + b"a\n", "too large"),
        (workbook(Data={"A1": ["a"], "XFD1048576": ["z"]}), "too many cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_its_cause(content, message):
    with pytest.raises(UserError, match=message):
        open_table(content, "f").read()


def test_unpacking_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 3 * limits.MB)
    with pytest.raises(UserError, match="more than 3 MB"):
        open_table(gzip.compress(b"a,b\n" * 1_000_000)).read()
    with pytest.raises(UserError, match="more than 3 MB"):
        open_table(zipped({"a.csv": b"a,b\n" * 1_000_000}))


CELL = st.text('ab ,;"\n\r\té😀', max_size=5)


@given(st.lists(st.lists(CELL, max_size=3), min_size=1, max_size=30), st.sampled_from(["", '5"\n']))
def test_the_quick_reader_and_the_careful_one_agree_with_the_standard_library(rows, stray):
    text = written([HEADER, *[ROWS[0]] * 70, *rows], end="\r\n") + stray
    expected = [
        (number, *row, *[""] * (3 - len(row)))
        for number, row in enumerate(csv.reader(io.StringIO(text, newline="")), 1)
        if "".join(row).strip()
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "MB", 97)  # so that blocks end inside rows, quotes and characters
        assert open_table(text.encode(), separator=",").read().rows() == expected[1:]


@given(
    st.sampled_from([how for how in SAVED if how != "workbook"]),
    st.integers(0, 150),
    st.integers(0, 20),
    st.binary(max_size=6) | st.text('",;\n\r[]{}:\\', max_size=4).map(str.encode),
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(how, start, length, junk):
    content = SAVED[how][:start] + junk + SAVED[how][start + length :]
    with suppress(UserError):
        table = open_table(content)
        frame = table.read()
        assert frame.columns == [ROW, *table.columns]
        assert not any(column.has_nulls() for column in frame)
