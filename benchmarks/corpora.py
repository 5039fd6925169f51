"""A corpus of the Twitter set's size and shape, and a large upload, through the real commands."""

import argparse
import fcntl
import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scoreboard import Scoreboard

TWEETS = 2_811_774
PROMPTS = 100_000
BLOCK = 110_000
# Eleven tweets, as (from a customer, replies to the one before): 55% inbound and 45% pairs.
THREADS = [(1, 0), (0, 1), (1, 0), (0, 1), (1, 1), (0, 1), (1, 1), (1, 0), (0, 1), (1, 1), (0, 1)]
EXTRAS = [
    "I'm",
    "don't",
    "can’t",
    "we'll",
    "DM",
    "pls",
    "&amp;",
    "😡😡",
    "🙏",
    ":)",
    "#fail",
    '"no"',
]
EXTRAS += ["https://t.co/znUu1VJn9r", "^RR", "café", "now,", "why?", "ok.", "\n"]


def sentences(count: int, seed: int):
    """Zipf-distributed English of 3 to 34 words, with what tweets have among them."""
    import numpy as np
    import polars as pl

    listing = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    words = [line.split()[0] for line in listing.splitlines()]
    rng = np.random.default_rng(seed)
    lengths = rng.integers(3, 35, count)
    ranks = (len(words) ** rng.random(lengths.sum()) ** 1.4).astype(int) - 1
    special = rng.random(len(ranks)) < 0.12
    ranks[special] = len(words) + rng.integers(0, len(EXTRAS), special.sum())
    rows = {"row": np.repeat(np.arange(count), lengths), "word": pl.Series(words + EXTRAS)[ranks]}
    joined = (
        pl.DataFrame(rows).group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))
    )
    return joined["word"]


def write_tweets(path: Path, count: int) -> None:
    import polars as pl

    inbound, replies = (pl.Series(column) == 1 for column in zip(*THREADS, strict=True))
    with path.open("wb") as file:
        for start in range(0, count, BLOCK):
            ids = pl.int_range(start, min(start + BLOCK, count), eager=True)
            place = ids % len(THREADS)
            pl.select(
                tweet_id=ids + 1,
                author_id=ids // 3 + 100_000,
                inbound=inbound[place].cast(pl.String).str.to_titlecase(),
                created_at=pl.lit("Wed Oct 11 06:55:44 +0000 2017"),
                text="@" + (ids + 100_000).cast(pl.String) + " " + sentences(len(ids), start),
                response_tweet_id=pl.when(replies.shift(-1)[place]).then(ids + 2),
                in_response_to_tweet_id=pl.when(replies[place]).then(ids),
            ).write_csv(file, include_header=start == 0)


def write_outputs(path: Path, count: int) -> None:
    import polars as pl

    names = ["prompt", "Model A", "Model B"]
    texts = pl.DataFrame({name: sentences(count, seed) for seed, name in enumerate(names)})
    texts.with_columns("Say " + pl.col("prompt")).write_csv(path)


def apart(function, *arguments) -> None:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    with get_context("spawn").Pool(1) as pool:
        pool.apply(function, arguments)


def evalsite(home: Path, *arguments: object) -> tuple[str, float, float, float]:
    """The command's output, seconds, CPU seconds and peak megabytes."""
    environment = os.environ | {"EVALSITE_HOME": str(home), "DATABASE_URL": ""}
    command = [sys.executable, "-m", "evalsite", *map(str, arguments)]
    began = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"evalsite {arguments[0]} failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return output, time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


@contextmanager
def waits_for_the_lock(database: Path) -> Iterator[list[float]]:
    """Takes the write lock as raters do, twenty times a second, and notes each wait."""
    waits, done = [], threading.Event()

    def write() -> None:
        with closing(sqlite3.connect(database, timeout=30, isolation_level=None)) as connection:
            while not done.wait(0.05):
                began = time.perf_counter()
                with Path(f"{database}-turn").open("a") as turn:
                    fcntl.flock(turn, fcntl.LOCK_EX)
                    connection.execute("BEGIN IMMEDIATE")
                    waits.append(time.perf_counter() - began)
                    connection.execute("COMMIT")

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()


def time_upload(board: Scoreboard, home: Path, count: int) -> None:
    path = home / "outputs.csv"
    apart(write_outputs, path, count)
    with waits_for_the_lock(home / "evalsite.sqlite3") as waits:
        output, seconds, cpu, megabytes = evalsite(home, "prompts", "add", path)
    assert f'{count:,} prompts with responses by "Model A", "Model B"' in output, output
    board.at_most(
        f"Import {count:,} prompts with two responses each", seconds, 7 * count / PROMPTS, "s"
    )
    board.show("  CPU time", cpu, "s")
    board.show("  peak memory", megabytes, "MB")
    board.at_most("  longest wait of another writer", max(waits) * 1000, 200, "ms")


def time_corpus(board: Scoreboard, home: Path, count: int) -> None:
    path = home / "twcs.csv"
    apart(write_tweets, path, count)
    board.show(f"Generated corpus of {count:,} tweets", path.stat().st_size / 1e6, "MB")
    output, seconds, cpu, megabytes = evalsite(home, "corpus", "add", path, "--json")
    board.show("  pairs kept", json.loads(output)["pairs"])
    board.at_most("  read, paired, cleaned, split and stored", seconds, 180, "s")
    board.show("  CPU time", cpu, "s")
    board.at_most("  peak memory", megabytes, 2000, "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweets", type=int, default=TWEETS, help="0 skips the corpus")
    parser.add_argument("--prompts", type=int, default=PROMPTS, help="0 skips the upload")
    options, board = parser.parse_args(), Scoreboard()
    with TemporaryDirectory() as folder:
        evalsite(Path(folder), "migrate")
        if options.prompts:
            time_upload(board, Path(folder), options.prompts)
        if options.tweets:
            time_corpus(board, Path(folder), options.tweets)
    board.finish()


if __name__ == "__main__":
    main()
