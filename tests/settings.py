"""The product's settings, on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

if "EVALSITE_TEST_HOME" not in os.environ:
    os.environ["EVALSITE_TEST_HOME"] = tempfile.mkdtemp(prefix="evalsite-test-")
    atexit.register(shutil.rmtree, os.environ["EVALSITE_TEST_HOME"], ignore_errors=True)
os.environ["EVALSITE_HOME"] = os.environ["EVALSITE_TEST_HOME"]
# Tests never touch the services that a developer's own site uses.
os.environ["DATABASE_URL"] = os.environ.get("EVALSITE_TEST_DATABASE_URL", "")
os.environ["CELERY_BROKER_URL"] = os.environ["EVALSITE_URL"] = ""
os.environ["EVALSITE_STORAGE_URL"] = os.environ["EVALSITE_MAIL_URL"] = ""

from evalsite.settings import *  # noqa: F403
from evalsite.settings import DATABASES, HOME

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads share it with the same locking as in production.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
