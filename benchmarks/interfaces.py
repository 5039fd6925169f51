"""Times every page, API route, export and command at three sizes, and lists the worst first."""

import argparse
import re
import shutil
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from benchmarks.export_memory import export_growth
from benchmarks.researcher import family, megabytes, scratch_home
from benchmarks.scoreboard import Scoreboard
from tests.bots.servers import chat_server
from tests.processes import Machine
from tests.sites import running_site

if TYPE_CHECKING:  # these need Django, which needs the data folder first
    from benchmarks.sizes import Subject
    from benchmarks.survey import Survey

PARTS = ("pages", "memory", "commands", "changes")
# Allocators reach their peak only after some batches, so a small export is repeated to compare.
REPEATS = 15
NOISE_MB = 10


def say(title: str, things: list[str]) -> None:
    if things:
        print(f"\n{title}:", *(textwrap.shorten(thing, 300) for thing in things), sep="\n  ")


def print_table(board: Scoreboard, survey: "Survey", shown: int) -> None:
    rows = sorted(survey.rows, key=lambda row: row.badness, reverse=True)
    late = sum(row.badness > 1 for row in rows)
    for row in rows[: max(shown, late)]:
        verdict = f"target: {1000 * row.target:.0f}{'  MISSED' * (row.badness > 1)}"
        board.show(row.name, 1000 * row.seconds, "ms", f"{verdict}  ({row.remark})")
    board.at_most(f"of {len(rows):,} timings, over their target", late, 0)
    say("Failed", survey.failed)
    board.at_most("requests that failed", len(survey.failed), 0)
    say("More queries", growing := survey.growing_queries())
    board.at_most("routes with more queries at ten times the size", len(growing), 0)


def weigh_exports(board: Scoreboard, warm_up: "Subject", subjects: list["Subject"]) -> None:
    by_name = {each.name: each.ids for each in subjects}
    for name, texts, field, key in [
        ("ratings.csv", "long", "round_id", "round_id"),
        ("ratings.csv", "short", "imported_id", "import_id"),
        ("bundle.zip", "short", "round_id", "round_id"),
    ]:
        what = f"memory, {name}, {field.removesuffix('_id')} {texts}"
        usual, tenfold = (by_name[f"{size} {texts}"] for size in ("usual", "tenfold"))
        owners = ({field: ids[key]} for ids in (warm_up.ids, *[usual] * REPEATS, tenfold))
        *small, large = export_growth(name, *owners)
        board.show(f"{what}, 32,000 ratings", small[0], "MB")
        board.show(f"{what}, those {REPEATS} times", max(small), "MB")
        board.at_most(f"{what}, a million", large, round(max(small) + NOISE_MB), "MB")


def time_commands(
    board: Scoreboard, home: Path, subjects: list["Subject"], endpoint: str, start_seconds: float
) -> None:
    from benchmarks import commands

    with Machine(home) as machine, TemporaryDirectory(prefix="evalsite-bench-") as folder:
        timer = commands.Commands(machine, Path(folder))
        board.at_most("evalsite --help", timer.run("--help"), 0.5, "s")
        timer.seconds = {("start", "until its link"): start_seconds}
        commands.analyse(timer, subjects)
        commands.make_bots(timer, subjects[-1])
        commands.serve(timer)
        commands.administer(timer, endpoint)
        say("Commands not timed", untimed := timer.report(board))
        say("Commands that failed", timer.failed)
        board.at_most("commands not timed, or failed", len(untimed + timer.failed), 0)


def make_changes(survey: "Survey", subjects: list["Subject"], endpoint: str) -> None:
    from benchmarks.tours import bots, people, results, rounds
    from benchmarks.tours.tour import Tour

    def take(subject: "Subject", *tours: Callable[[Tour], None]) -> None:
        for tour in (each for each in tours if re.search(survey.only, each.__name__)):
            try:
                tour(Tour(survey, subject, survey.visitor, endpoint))
            except Exception as error:  # the other tours can still be timed
                survey.failed.append(f"{subject.name}: the tour {tour.__name__} ended: {error!r}")

    for subject in (one_each := {each.size: each for each in subjects}.values()):
        take(subject, people.account, people.team, people.projects, rounds.rubrics)
        take(subject, bots.corpora, bots.prompts, bots.training, bots.endpoints, bots.answering)
        take(subject, rounds.live_chat, results.imports, results.judging)
    for subject in subjects:
        take(subject, rounds.designing, rounds.checks, rounds.rating, rounds.raters, rounds.life)
        take(subject, rounds.delete_round)
    for subject in one_each:
        take(subject, people.delete_project)


def measure(board: Scoreboard, home: Path, options: argparse.Namespace) -> None:
    from benchmarks import routes, sizes
    from benchmarks.survey import Survey
    from benchmarks.visits import Visitor
    from evalsite.accounts.sign_in import first_administrator

    warm_up, *every = sizes.subjects()
    subjects = [each for each in every if re.search(options.sizes, each.name)]
    parts, began = options.parts or PARTS, time.perf_counter()
    with (
        running_site(home, "--no-example", EVALSITE_MAIL_URL="dummymail://") as site,
        chat_server() as endpoint,
    ):
        start_seconds = time.perf_counter() - began
        time.sleep(5)  # for the workers to start
        processes = family(site.process.pid)
        board.at_most("memory of an idle site", megabytes(processes), 600, "MB")
        web = [each for each in processes if "evalsite.wsgi" in each.cmdline()]
        visitor = Visitor(site.url, web, first_administrator())
        visitor.visit("GET", "/account/")  # for the CSRF cookie
        # A process loads some libraries at their first use. One connection stays with one process.
        cold, survey = Survey(visitor, options.only), Survey(visitor, options.only)
        if "pages" in parts:
            cold.read(warm_up)
            survey.ask_for_methods()
            for subject in subjects:
                survey.read(subject)
            board.show("memory of the web processes after every page", megabytes(web), "MB")
            board.show("elapsed", time.perf_counter() - began, "s")
        if "memory" in parts:
            weigh_exports(board, warm_up, every)
        if "commands" in parts:
            time_commands(board, home, subjects, endpoint.address, start_seconds)
        if "changes" in parts:
            make_changes(cold, [warm_up], endpoint.address)
            make_changes(survey, subjects, endpoint.address)
    for row in sorted(cold.rows, key=lambda row: -row.seconds)[:5]:
        board.show(f"first use after a start, {row.name}", 1000 * row.seconds, "ms")
    print_table(board, survey, options.rows)
    if {"pages", "changes"} <= set(parts) and not options.only:
        say("Excused", [f"{name}: {reason}" for name, reason in routes.EXCUSED.items()])
        say("Not timed", gaps := survey.coverage.gaps({each.size for each in subjects}))
        board.at_most("routes neither timed nor excused", len(gaps), 0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench interfaces", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, help="by default, all")
    parser.add_argument("--only", default="", metavar="REGEX", help="of pages, or names of tours")
    parser.add_argument("--sizes", default="", metavar="REGEX", help="such as 'tenfold short'")
    parser.add_argument("--rows", type=int, default=40, help="of the table; misses always show")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the data for next time")
    options, board = parser.parse_args(), Scoreboard()
    kept = options.keep if options.keep and options.keep.exists() else None
    with scratch_home(copy_of=kept) as home:
        from benchmarks.sizes import build
        from evalsite.accounts.sign_in import first_administrator

        if not kept:
            build(first_administrator())
            if options.keep:
                shutil.copytree(home, options.keep)
        measure(board, home, options)
    board.finish()


if __name__ == "__main__":
    main()
