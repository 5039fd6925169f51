"""Times every command on the lab's site. Those that stay running count until they serve."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path

import click
import requests

from benchmarks.scoreboard import Scoreboard
from benchmarks.sizes import Subject
from benchmarks.tours.bots import table
from evalsite.cli import main
from evalsite.jobs.models import Worker
from stats.exports.bundle import bundle_chunks
from stats.sources import ImportSource
from tests.needs import free_port
from tests.processes import Machine, kill_group, wait_until

_STUDY = """\
project: Studied
prompt_sets: {Asked: {files: answers.csv}}
rounds: {Compared: {raters: [One, Two, Three]}}
"""


def every_command(group: click.Group = main) -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from (f"{name} {inner}" for inner in every_command(command))
        else:
            yield name


class Commands:
    def __init__(self, machine: Machine, folder: Path) -> None:
        self.machine, self.folder = machine, folder
        self.seconds: dict[tuple[str, str], float] = {}  # by command, and what it was given
        self.failed: list[str] = []

    def run(self, command: str, *arguments: object, on: str = "") -> float:
        began = time.perf_counter()
        done = self.machine.run(*command.split(), *arguments, cwd=self.folder, check=False)
        self.seconds[command, on] = time.perf_counter() - began
        if done.returncode:
            self.failed.append(f"{command} {on}: {done.stderr[-250:]}")
        return self.seconds[command, on]

    def serve(self, command: str, *arguments: object, ready: Callable[[], object]) -> None:
        began, process = time.perf_counter(), self.machine.start(command, *arguments)
        wait_until(ready)
        self.seconds[command, "until it serves"] = time.perf_counter() - began
        kill_group(process)

    def report(self, board: Scoreboard) -> list[str]:
        """Returns the commands that were not timed. None but --help has a target."""
        for (command, on), seconds in sorted(self.seconds.items(), key=lambda each: -each[1]):
            board.show(f"evalsite {command}{', ' * bool(on)}{on}", seconds, "s")
        return sorted(set(every_command()) - {command for command, _ in self.seconds})


def administer(commands: Commands, endpoint: str) -> None:
    for command in ("sign-in", "token", "migrate", "doctor", "hosts list"):
        commands.run(command)
    commands.run("reset-password", "admin")
    commands.run("hosts allow", endpoint)
    commands.run("hosts remove", endpoint)
    commands.run("backup", "backup.zip", on="all three sizes")
    elsewhere = copy(commands)  # it shares their records
    elsewhere.machine = Machine(commands.folder / "restored")
    elsewhere.run("restore", "backup.zip", on="all three sizes")


def serve(commands: Commands) -> None:
    def answers(address: str) -> bool:
        with suppress(requests.ConnectionError), requests.Session() as session:
            session.trust_env = False
            return session.get(f"http://127.0.0.1:{address}").status_code < 500
        return False

    for command, path in {"web": "/health/", "chat": "/v1/chat/completions"}.items():
        port = free_port()
        commands.serve(command, f"--port={port}", ready=partial(answers, f"{port}{path}"))
    others = list(Worker.objects.values_list("name", flat=True))
    commands.serve("worker", ready=Worker.objects.exclude(name__in=others).exists)


def make_bots(commands: Commands, subject: Subject) -> None:
    """`./run bench training`, `decoding` and `corpora` time this work at full size."""
    project = f"--project={subject.round.project_id}"
    (commands.folder / "pairs.csv").write_bytes(table("response")[1])
    (commands.folder / "answers.csv").write_bytes(table("Old", "New")[1])
    (commands.folder / "study.yaml").write_text(_STUDY)
    commands.run("corpus inspect", "--chatterbot")
    commands.run("corpus add", "pairs.csv", "--name=Pairs", project)
    commands.run("prompts add", "answers.csv", project)
    commands.run("prompts draw", "Pairs", "--name=Drawn", "--size=20", project)
    small = ["--corpus=Pairs", "--epochs=1", "--name=Small", project]
    commands.run("train", "gru", *small, on="one epoch of 200 pairs")
    commands.run("generate", "Small", "--prompts=Drawn", project, on="20 prompts")
    commands.run("archive export", "Small", "bot.zip", project)
    commands.run("archive import", "bot.zip", "--name=Copy", project)
    commands.run("study examples", "examples")
    commands.run("study apply", "study.yaml", on="uploaded responses")


def analyse(commands: Commands, subjects: list[Subject]) -> None:
    commands.run("plan", "--gap=0.1")
    for subject in subjects:
        commands.run("report", subject.round.pk, on=subject.name)
        if "long" not in subject.name:
            source = ImportSource(subject.round.project.imported_files.earliest("pk"))
            with source.parts() as parts, (commands.folder / "bundle.zip").open("wb") as file:
                file.writelines(bundle_chunks(parts))
            commands.run("analyze", "bundle.zip", on=subject.name)
