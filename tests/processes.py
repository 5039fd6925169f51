"""Real `evalsite` processes for tests and benchmarks."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
from django.db import connection

ROOT = Path(__file__).resolve().parents[1]
CALL = """
import json, pkgutil, sys
from evalsite.startup import set_up_django
set_up_django()
print(json.dumps(pkgutil.resolve_name(sys.argv[1])(*json.loads(sys.argv[2]))))
"""


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {condition}."
        time.sleep(0.05)
    return result


def address_of_test_database():
    found = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"sqlite:///{found['NAME']}"
    return "postgres://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format(**found)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Machine:
    """A data folder and the settings of one machine. Leaving it kills what it started."""

    def __init__(self, home, **settings):
        self.home = home
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("EVALSITE_", "DJANGO_", "CELERY_", "DATABASE_"))
        }
        own = {"EVALSITE_HOME": str(home), "PYTHONPATH": str(ROOT)}
        self.environment = inherited | own | settings
        self.started = []

    def python(self, *arguments, check=True, **options):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def run(self, *arguments, **options):
        return self.python("-m", "evalsite", *arguments, **options)

    def call(self, function, *arguments):
        """Call "module:function" with this machine's settings. Values travel as JSON."""
        return json.loads(self.python("-c", CALL, function, json.dumps(arguments)).stdout)

    def column(self, query):
        with closing(sqlite3.connect(self.home / "evalsite.sqlite3")) as database:
            return [value for (value,) in database.execute(query)]

    def refusal(self, *arguments):
        done = self.run(*arguments, check=False)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "evalsite", *map(str, arguments)]
        options = {"env": self.environment, "text": True, "start_new_session": True, **options}
        self.started.append(subprocess.Popen(command, **options))
        return self.started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *details):
        for process in self.started:
            kill_group(process)


def kill_group(process):
    """As when its machine loses power."""
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
