"""What an export adds to a process's memory. A fresh one, as a used one has room to spare."""

import multiprocessing
import os
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import psutil

from evalsite.commands.web import THRIFTY_ALLOCATORS
from evalsite.startup import set_up_django

Owner = dict[str, int]  # a round or an imported file, as `Source.owner` names it


def export_growth(name: str, *owners: Owner) -> list[float]:
    """In MB, at the peak while each of these is sent, one after another.

    The first only loads the libraries. The allocators are set as in a web process.
    """
    context = multiprocessing.get_context("spawn")
    with patch.dict(os.environ, THRIFTY_ALLOCATORS), context.Pool(1) as pool:
        return pool.apply(_growth, (name, *owners))


def _growth(name: str, *owners: Owner) -> list[float]:
    set_up_django()
    before, *peaks = (_peak(name, owner) for owner in owners)
    return [(peak - before) / 1e6 for peak in peaks]


def _peak(name: str, owner: Owner) -> int:
    from stats.downloads import download
    from stats.sources import find_source

    def watch() -> int:
        peak = 0
        while not sent.wait(0.002):
            peak = max(peak, process.memory_info().rss)
        return max(peak, process.memory_info().rss)

    process, sent = psutil.Process(), threading.Event()
    with ThreadPoolExecutor() as pool:
        peak = pool.submit(watch)
        try:
            deque(download(find_source(**owner), name, None).streaming_content, maxlen=0)
        finally:
            sent.set()
    return peak.result()
