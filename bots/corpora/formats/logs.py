"""A help desk's or a chat's log, with a row per message: a pair is an agent's reply."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from bots.corpora.choices import Choices
from bots.corpora.dialogues import Dialogues, from_rows, join_runs
from bots.corpora.formats.cells import TRUTHS, folded, truths
from bots.corpora.formats.messages import UNSPOKEN
from bots.corpora.formats.times import in_order_spoken
from evalsite.errors import UserError
from evalsite.tables import ROW, Table, listed, name_key, open_table, shown

THREADS = ("conversation", "ticket", "case", "thread", "chat", "dialogue", "dialog", "session")
CONVERSATIONS = [f"{noun} {end}" for noun in THREADS for end in ("id", "number", "no", "")]
TEXTS = ["text", "plain body", "body text", "message text", "message body", "comment body", "body"]
TEXTS += ["message", "content", "utterance", "comment"]
TIMES = ["created at", "sent at", "timestamp", "date time", "created", "sent", "date", "turn"]
PEOPLE = ("author", "sender", "speaker", "user", "from")
# Columns of true and false, and which of the two marks the agent.
FLAGS = {"isagent": True, "isstaff": True, "inbound": False, "incoming": False, "iscustomer": False}
ROLES = ["role", *(f"{who} {end}" for who in PEOPLE for end in ("role", "type")), "direction"]
NAMES = [f"{who} {end}" for end in ("", "name", "email", "id") for who in PEOPLE] + ["name"]
CUSTOMERS = "customer|client|(end.?)?user|visitor|contact|requester|lead|human|in(bound|coming)?"
AGENTS = "agent|support|staff|admin|operator|rep|assistant|bot|out(bound|going)?"
UNSENT = (*UNSPOKEN, "", "note", "internal", "internal note", "private note")


def is_log(table: Table) -> bool:
    return bool(table.find(*TEXTS) and table.find(*ROLES, *FLAGS, *NAMES))


def read(paths: Sequence[Path], choices: Choices) -> Dialogues:
    frames, notes = [], []
    for number, path in enumerate(paths):
        rows, note = _read_file(open_table(path), choices)
        frames.append(rows.with_columns(dialogue=pl.concat_str(pl.lit(f"{number}/"), "dialogue")))
        notes.append(note)
    rows = pl.concat(frames)
    sent = rows.filter("sent")
    if sent.is_empty():
        return from_rows(sent)
    sent = sent.with_columns(reach=pl.col("dialogue").n_unique().over("speaker"))
    sent = sent.with_columns(agent=_are_agents(sent, choices.agents))
    notes = [*dict.fromkeys(notes), f"Bots learn what {_commonest(sent.filter('agent'))} wrote."]
    if unsent := rows.height - sent.height:
        notes.append(f"Internal notes, system messages and empty messages left out: {unsent:,}.")
    if (unknown := sent.filter(pl.col("agent").is_null())).height:
        notes.append(f"Messages by {_commonest(unknown)} left out: {unknown.height:,}.")
    turns = join_runs(sent.drop_nulls("agent").with_columns(speaker="agent"))
    return from_rows(turns.rename({"speaker": "answers"}), notes)


def _read_file(table: Table, choices: Choices) -> tuple[pl.DataFrame, str]:
    """Its messages in the order spoken, and a sentence on the columns that were used."""

    def column(chosen: str, *usual: str) -> str | None:
        return table.require(chosen) if chosen else table.find(*usual)

    text = column(choices.text_column, *TEXTS)
    speaker = column(choices.speaker_column, *ROLES, *FLAGS, *NAMES)
    if not (text and speaker):
        raise UserError(
            f"{table.name} has the columns {listed(table.columns, 8)}. Say which hold each "
            "message's speaker and text."
        )
    dialogue = column(choices.conversation_column, *CONVERSATIONS)
    time = column(choices.time_column, *TIMES)
    clock = table.find("time") if time and name_key(time) == "date" else None
    if not time and table.find("time") and ":" not in table.head(1)[table.require("time")][0][:3]:
        time = table.find("time")  # but a time of day alone cannot order a chat past midnight
    public, private = table.find("public", "is public"), table.find("private", "internal")
    cells = table.read([c for c in (text, speaker, dialogue, time, clock, public, private) if c])
    rows = cells.select(
        ROW,
        dialogue=_conversations(table, cells, dialogue),
        name=cells[speaker].str.strip_chars(),
        speaker=folded(cells[speaker]),
        role=_roles(folded(cells[speaker]), speaker),
        has_roles=pl.lit(speaker == table.find(*ROLES, *FLAGS)),
        text=cells[text].str.strip_chars(),
        time=pl.concat_str([cells[c] for c in (time, clock) if c] or [ROW], separator=" "),
    )
    sent = (rows["text"] != "") & ~rows["speaker"].is_in(UNSENT)
    if public:
        sent &= truths(table, cells, public)
    if private:
        sent &= ~folded(cells[private]).replace_strict(TRUTHS, default=False)
    rows = rows.with_columns(sent=sent)
    ordered = in_order_spoken(table, rows.filter("sent")).drop("time")
    note = (
        f"Messages are in {shown(text)} and speakers in {shown(speaker)}, "
        f"with a conversation for each {shown(dialogue) if dialogue else 'file'}, "
        f"in the order of {shown(time) if time else 'the rows'}."
    )
    return pl.concat([ordered, rows.filter(~sent).drop("time")]), note


def _conversations(table: Table, cells: pl.DataFrame, column: str | None) -> pl.Expr:
    if column is None:
        return pl.lit("")
    ids = folded(cells[column])
    for row in cells.filter(ids == "")[ROW]:
        raise UserError(
            f"{table.place(row)} of {table.name} has nothing under {shown(column)}. "
            "Say in every row which conversation it belongs to."
        )
    return pl.lit(ids)


def _roles(speakers: pl.Series, column: str) -> pl.Series:
    """True for an agent, false for a customer, and null where the cell does not say."""
    if (flag := FLAGS.get(name_key(column))) is not None:
        return speakers.replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean) == flag
    known = {
        speaker: bool(re.fullmatch(AGENTS, speaker))
        for speaker in speakers.unique()
        if re.fullmatch(f"{AGENTS}|{CUSTOMERS}", speaker)
    }
    return speakers.replace_strict(known, default=None, return_dtype=pl.Boolean)


def _are_agents(rows: pl.DataFrame, agents: Sequence[str]) -> pl.Expr:
    speaker, role = pl.col("speaker"), pl.col("role")
    if agents:
        named = folded(pl.Series(agents))
        for absent in pl.Series(agents).filter(~named.is_in(rows["speaker"].implode())):
            raise UserError(f"No message is by {shown(absent)}. Choose from {_commonest(rows)}.")
        return speaker.is_in(named.implode())
    roles = rows["role"].drop_nulls().n_unique()
    if roles == 2 and rows["has_roles"].all():
        return role
    if not roles and (rows["has_roles"].all() or rows["reach"].n_unique() == 1):
        raise UserError(
            f"This log's speakers are {_commonest(rows)}. Say which of them are the agents, "
            "whose replies a bot should learn."
        )
    # Agents take part in many conversations, and a customer in few. Of equals, a customer begins.
    likeliest = role.cast(pl.Int8).mul(2).fill_null(1)
    customer = speaker.sort_by(likeliest, "reach", maintain_order=True).first()
    return role.fill_null(speaker != customer.over("dialogue"))


def _commonest(rows: pl.DataFrame) -> str:
    counts = rows.group_by("speaker").agg(pl.first("name"), pl.len())
    return listed(counts.sort(-pl.col("len").cast(int), "name")["name"].to_list(), 5) or "nobody"
