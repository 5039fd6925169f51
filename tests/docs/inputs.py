"""Small made-up stand-ins for the files and the sites that the manual's examples speak of."""

import io
from itertools import product
from zipfile import ZipFile

import polars as pl

from bots.actions.bots import add_retrieval_bot
from bots.actions.corpora import add_corpus
from bots.corpora.choices import Choices
from evalsite.tables import xlsx_bytes
from tests.bots.training.trained import THINGS, add_tiny_bot
from tests.docs.manual import code
from tests.studies import open_round, rate_all

PAIRS = [(f"Is {a} like {b}?", f"It is more like {b}.") for a, b in product(THINGS, THINGS)]
PAIRS += [(f"Do you want {a} or {b}?", f"I want {a}.") for a, b in product(THINGS, THINGS)]


def table(header, rows):
    return pl.DataFrame(list(rows), header.split(","), orient="row")


def ratings(labels=("unsuitable", "neutral", "suitable")):
    keys = product(range(8), enumerate(("Old", "New")), range(3), ("fluency", "Interestingness"))
    rows = (
        (f"Question {n}?", bot, f"r{rater}", criterion, labels[min(2, lead + (n * rater + n) % 3)])
        for n, (lead, bot), rater, criterion in keys
    )
    return table("prompt,bot,rater,criterion,label", rows)


def votes():
    keys = product((1, 2), range(5), range(3))
    rows = [(run, n, f"r{rater}", (n + rater // 2) % 3) for run, n, rater in keys]
    return table("run,prompt_id,rater,label", [*rows, (1, 0, "r0", 2)])


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, lines in files.items():
            archive.writestr(name, "\n".join(lines))
    return buffer.getvalue()


def cornell():
    lines = [
        f"L{n}|u{n}|m0|NAME|{text}".replace("|", " +++$+++ ") for n, text in enumerate(PAIRS[0])
    ]
    conversation = "u0|u1|m0|['L0', 'L1']".replace("|", " +++$+++ ")
    return zipped({"movie_lines.txt": lines, "movie_conversations.txt": [conversation]})


def tweets():
    lines = ["tweet_id,inbound,text,in_response_to_tweet_id"]
    for n, (question, answer) in enumerate(PAIRS[:40], 1):
        lines += [f"{n}0,True,{question},", f"{n}1,False,{answer},{n}0"]
    return zipped({"twcs.csv": lines})


def many_pairs():
    """Enough for the test prompts that a paper draws."""
    rows = ((f"Is {a} like {b} or {c}?", b) for a, b, c in product([*THINGS, *"abcd"], repeat=3))
    return table("prompt,response", rows).write_csv()


def vectors():
    rows = (f"{word} {n / 20} 0.1 -0.2 0.3" for n, word in enumerate(THINGS))
    return "\n".join([f"{len(THINGS)} 4", *rows, ""])


def outputs():
    return table("prompt,Old model,Big model", ((q, a, a.upper()) for q, a in PAIRS[:4]))


# Each gives text or bytes.
FILES = {
    "ratings.csv": lambda: ratings().write_csv(),
    "ratings.xlsx": lambda: xlsx_bytes({"Ratings": ratings(("1", "2", "3"))}),
    "responses.csv": lambda: ratings().write_csv(),
    "pilot.csv": lambda: ratings().write_csv(),
    "votes.csv": lambda: votes().write_csv(),
    "outputs.xlsx": lambda: xlsx_bytes({"Outputs": outputs()}),
    "responses_new.txt": lambda: "\n".join(answer for _, answer in PAIRS[4:8]),
    "tickets.csv": lambda: table("prompt,response", PAIRS).write_csv(),
    "cornell_movie_dialogs_corpus.zip": cornell,
    "twcs.zip": tweets,
    "many.csv": many_pairs,
    "words.vec": vectors,
    "study.yaml": lambda: code("studies", "yaml")[0],
}
OWN_FILES = {"rating-files": {"ratings.csv": lambda: ratings(("bad", "fair", "good")).write_csv()}}
# What a reader would type in place of the capitals.
PLACEHOLDERS = {
    "vectors=PATH": "vectors=words.vec",
    "twitter=PATH": "twitter=many.csv",
    "PATH": "tickets.csv",
    "FILE": "pilot.csv",
    "ROUND": "Release",
    "BOT": "Beta",
    "USERNAME": "owner",
    "HOST": "127.0.0.1",
    "PORT": "8001",
}


def write_files(page, folder):
    for name, make in (FILES | OWN_FILES.get(page, {})).items():
        content = make()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def a_won_round(project):
    round = open_round(project, prompts=20, name="Release")
    return rate_all(round, lambda task, arm, criterion: 2 * arm)


def a_trained_bot(project):
    add_tiny_bot(project, "GRU")


def two_bots_and_a_corpus(project):
    a_trained_bot(project)
    corpus = add_corpus(project, choices=Choices(categories=("ai", "trivia", "emotion")))
    add_retrieval_bot(corpus, "Retrieval")


# What a page takes to be on the site already.
SITES = {"api": a_won_round, "bots": two_bots_and_a_corpus, "hosting": a_trained_bot}
