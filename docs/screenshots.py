"""Remakes docs/images from the example project: `.venv/bin/python -m docs.screenshots`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.sites import running_site

IMAGES = Path(__file__).parent / "images"
PROJECT, ROUND = "/projects/1/", "/projects/1/rounds/1/"
# Each picture's page, width and height.
PICTURES = {
    "dashboard": (f"{ROUND}results/", 1200, 770),
    "overview": (PROJECT, 1200, 750),
    "new-round": (f"{PROJECT}rounds/new/?prompt_set=1", 1200, 890),
    "rating": (f"{ROUND}preview/?task=2", 1200, 600),
}


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        running_site(home) as site,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(site.sign_in_link)
        page.wait_for_selector(".job progress[value]", timeout=300_000)  # a bot is in training
        for name, (path, width, height) in PICTURES.items():
            page.set_viewport_size({"width": width, "height": height})
            page.goto(site.url + path, wait_until="networkidle")
            page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
