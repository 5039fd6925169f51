import re
from urllib.parse import urlsplit

import pytest

from evalsite.cli import COMMANDS
from tests.docs.manual import PAGES, anchors, commands, links, tokens
from tests.processes import ROOT

SOURCE = re.compile(r"(evalsite|bots|annotations|stats|fixtures|tests|benchmarks)/[\w/]+(\.\w+)?")


def local_links(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            target = (PAGES[page].parent / link.path).resolve() if link.path else PAGES[page]
            yield target, link.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    for target, anchor in local_links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target.stem), f"{target.name}#{anchor}"


def test_the_readme_links_to_every_page_and_every_picture_is_shown():
    assert set(PAGES.values()) - {path for path, _ in local_links("README")} == {PAGES["README"]}
    shown = {path for page in PAGES for path, _ in local_links(page)}
    assert set((ROOT / "docs/images").iterdir()) <= shown


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"CHANGELOG"}))
def test_the_source_files_that_a_page_names_exist(page):
    spans = [token.content for token in tokens(page) if token.type == "code_inline"]
    named = [span for span in spans if SOURCE.fullmatch(span) and not span.endswith("/")]
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_what_the_tutorial_says_to_press_is_in_the_product():
    packages = (ROOT / name for name in ("evalsite", "bots", "annotations", "stats"))
    files = (path for package in packages for path in package.rglob("*"))
    source = "".join(path.read_text() for path in files if path.suffix in (".py", ".html"))
    labels = re.findall(r"\*\*(.+?)\*\*", " ".join(PAGES["tutorial"].read_text().split()))
    assert labels and [label for label in labels if label not in source] == []


def test_the_reference_lists_every_command():
    listed = {shown.words[1] for shown in commands("api") if shown.words[0] == "evalsite"}
    assert set(COMMANDS) <= listed
