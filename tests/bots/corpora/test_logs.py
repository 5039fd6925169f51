import pytest

from bots.corpora.choices import Choices
from bots.corpora.reading import read_corpus
from evalsite.errors import UserError

# Ticket, day in January or February, minute, who, role and text. Tickets overlap in time.
MESSAGES = [
    (7, 31, 1, "Tom", "agent", "Hello!"),
    (7, 31, 2, "ann@example.org", "end-user", "It broke."),
    (8, 31, 2, "bob@example.org", "end-user", "Late?"),
    (7, 31, 2, "ann@example.org", "end-user", "Again."),
    (8, 31, 5, "Tom", "agent", "Friday."),
    (7, 32, 0, "Tom", "agent", "Sorry."),
    (8, 32, 1, "bob@example.org", "end-user", "Thanks."),
    (8, 32, 3, "Lee", "agent", "Welcome."),
]
PAIRS = [("It broke. Again.", "Sorry."), ("Late?", "Friday."), ("Thanks.", "Welcome.")]
TIMES = [
    "2024-{m:02}-{d:02}T13:{n:02}:00Z",
    "2024-{m:02}-{d:02} 13:{n:02}:00.000+01:00",
    "{d:02}.{m:02}.2024 13:{n:02}",
    "{d}/{m}/24 13:{n:02}",
    "{m}/{d}/2024 1:{n:02} PM",
    "{month} {d}, 2024 at 1:{n:02} pm",
    "Wed, {d} {month} 2024 13:{n:02}:00 GMT",
    "17{m:02}{d:02}00{n:02}",
]


def log(header, row, time=TIMES[0], order=list):
    lines = []
    for ticket, day, n, who, role, text in order(MESSAGES):
        m, d = divmod(day, 32)
        when = time.format(m=m + 1, d=d + m, n=n, month=("Jan", "February")[m])
        cells = {"ticket": ticket, "when": when, "who": who, "role": role, "text": text}
        lines.append(row.format(inbound=role != "agent", **cells))
    return "\n".join([header, *lines])


@pytest.fixture
def read(tmp_path):
    def pairs(content, **choices):
        (tmp_path / "log.csv").write_text(content)
        _, dialogues = read_corpus([tmp_path / "log.csv"], Choices(**choices))
        turns, answers = dialogues.turns, dialogues.turns.filter("answers")
        return sorted(zip(turns["text"].gather(answers["parent"]), answers["text"], strict=True))

    return pairs


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("time", TIMES)
def test_any_way_to_write_times_and_sort_rows_gives_the_same_pairs(read, time, order):
    header, row = (
        "Ticket #;Created at;Author;Author role;Body",
        "{ticket};{when};{who};{role};{text}",
    )
    assert read(log(header, row, time, order)) == PAIRS


@pytest.mark.parametrize("column, cell", [("sender", "{who}"), ("inbound", "{inbound}")])
def test_agents_are_told_without_roles_even_where_they_greet_first(read, column, cell):
    assert read(log(f"chat_id,{column},message", f"{{ticket}},{cell},{{text}}")) == PAIRS


def test_internal_notes_and_system_messages_are_not_learned(read):
    content = log("ticket,role,text,public", "{ticket},{role},{text},true")
    assert read(f"{content}\n8,agent,A bore.,false\n7,system,Closed.,1\n7,trigger,Mail.,1") == PAIRS


def test_a_log_in_another_language_is_read_once_its_columns_are_named(read):
    content = log("Fall,Wer,Inhalt", "{ticket},{role},{text}").replace("agent", "Team")
    content = content.replace("end-user", "Kunde")
    with pytest.raises(UserError, match="the speaker and the text"):
        read(content)
    columns = {"conversation_column": "Fall", "speaker_column": "Wer", "text_column": "Inhalt"}
    with pytest.raises(UserError, match=r'"Kunde", "Team"\. Say which'):
        read(content, **columns)
    with pytest.raises(UserError, match='No message is by "Taem"'):
        read(content, **columns, agents=("Taem",))
    assert read(content, **columns, agents=("team",)) == PAIRS


def test_two_columns_of_speaker_and_text_are_a_log_and_not_pairs(read):
    assert read("role,text\nuser,Tea?\nagent,Yes.\n") == [("Tea?", "Yes.")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,01/02/2024 10:00,user,Tea?\n1,02/01/2024 10:00,agent,Yes.", "day or the month"),
        ("1,2024-01-02 10:00,user,Tea?\n1,later,agent,Yes.", 'Row 3 .* "later"'),
        ("1,2024-01-02,user,Tea?\n,2024-01-02,agent,Yes.", 'Row 3 .* nothing under "ticket"'),
        ("1,2024-01-02,system,Opened.", "holds no prompt"),
    ],
)
def test_an_order_that_cannot_be_known_is_not_guessed(read, rows, message):
    with pytest.raises(UserError, match=message):
        read(f"ticket,date,role,text\n{rows}")


@pytest.mark.parametrize(
    "header", ["Customer,Agent,Customer message,Agent reply", "User,Agent,Description,Resolution"]
)
def test_peoples_names_are_not_taken_for_a_tickets_texts(read, header):
    assert read(f"{header}\nAnn,Tom,Where is it?,On its way.") == [("Where is it?", "On its way.")]


@pytest.mark.parametrize(
    "content", ["Customer,Agent,Subject\nAnn,Tom,Where is my parcel?", "id,text\n1,Tea?\n2,Milk?"]
)
def test_a_table_without_pairs_is_refused(read, content):
    with pytest.raises(UserError, match="no known corpus format"):
        read(content)


def test_an_instruction_keeps_its_input(read):
    content = "instruction,input,output\nTranslate.,Tee,Tea\nGreet.,,Hi"
    assert read(content) == [("Greet.", "Hi"), ("Translate.\n\nTee", "Tea")]
