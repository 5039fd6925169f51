"""`evalsite analyze` from start to exit, and the exports, on simulated ratings."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.scoreboard import Scoreboard
from evalsite.tables import csv_chunks
from stats.exports.bundle import bundle_bytes
from stats.exports.ratings import ratings_csv
from stats.imports.labels import SUITABILITY
from stats.imports.options import Options
from stats.imports.reading import read_study

BOTS, RATERS_PER_PROMPT, RATERS = 3, 3, 200
CRITERIA = ("repetition", "interestingness", "making sense", "fluency")
PER_PROMPT = BOTS * RATERS_PER_PROMPT * len(CRITERIA)
# A child's peak memory starts from its parent's, so a small process starts the command.
LAUNCHER = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def simulated(ratings: int) -> pl.DataFrame:
    """A row per rating, each with its prompt and response written out."""
    row = np.arange(-(-ratings // PER_PROMPT) * PER_PROMPT)
    prompt, criterion = row // PER_PROMPT, row % len(CRITERIA)
    bot = row // len(CRITERIA) % BOTS
    place = row // (len(CRITERIA) * BOTS) % RATERS_PER_PROMPT
    random = np.random.default_rng(0)
    quality = random.normal(size=row.size)[prompt * BOTS + bot] + 0.1 * bot
    labels = np.digitize(quality + random.normal(size=row.size), [-1, 0.5])
    return pl.DataFrame({"p": prompt, "b": bot, "r": (prompt + 7 * place) % RATERS}).select(
        prompt=pl.format("What would you say, in a few words, to question {}?", "p"),
        bot=pl.format("bot {}", "b"),
        response=pl.format('To {} I would say "it depends", and then give reason {}.', "p", "b"),
        rater=pl.format("rater {}", "r"),
        criterion=pl.Series(CRITERIA).gather(criterion),
        label=pl.Series(SUITABILITY).gather(labels),
    )


def written(path: Path, chunks: Iterator[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(chunks)
    return path


def analyzed(path: Path, *flags: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    command = [sys.executable, "-m", "evalsite", "analyze", str(path), *flags]
    began = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", LAUNCHER, *command]))
    return time.perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    board, table = Scoreboard(), simulated(1_000_000)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = written(folder / "small.csv", csv_chunks(simulated(2000)))
        board.at_most(
            "2,000 ratings, best of 3", min(analyzed(small)[0] for _ in range(3)), 1.5, "s"
        )

        rows = written(folder / "rows.csv", csv_chunks(table))
        study = read_study(rows, Options())
        began = time.perf_counter()
        export = written(folder / "export.csv", ratings_csv(study))
        board.at_most("writing a million ratings as tidy CSV", time.perf_counter() - began, 10, "s")
        wide = table.pivot("criterion", values="label")
        table.write_ndjson(folder / "rows.jsonl")
        files = {
            "a row per rating": rows,
            "a column per criterion": written(folder / "wide.csv", csv_chunks(wide)),
            "JSON Lines": folder / "rows.jsonl",
            "our tidy CSV": export,
            "our bundle": written(folder / "bundle.zip", iter([bundle_bytes(study)])),
        }
        for layout, path in files.items():
            seconds, peak = analyzed(path, "--json", "--no-metrics")
            board.at_most(f"a million ratings, {layout}: time", seconds, 10, "s")
            board.at_most(f"a million ratings, {layout}: memory", peak, 1000, "MB")
    board.finish()


if __name__ == "__main__":
    main()
