"""What an export adds to a process's memory. A fresh one, as a used one has room to spare."""

import multiprocessing
import os
import threading
from collections import deque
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

    def send() -> None:
        deque(download(find_source(**owner), name, None).streaming_content, maxlen=0)
        sent.set()

    peak, process, sent = 0, psutil.Process(), threading.Event()
    (sender := threading.Thread(target=send)).start()
    while sender.is_alive():
        peak = max(peak, process.memory_info().rss)
        sender.join(0.005)
    if not sent.is_set():
        raise RuntimeError(f"{name} was not sent.")
    return peak
