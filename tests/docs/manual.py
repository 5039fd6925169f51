"""Finds the commands, code and links in the README and the manual."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from markdown_it import MarkdownIt

from tests.processes import ROOT

PAGES = {path.stem: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
SHELLS = ("", "sh", "bash", "shell", "console")
SETTINGS = r"(?:[A-Z_]+=\S+ )*"
# In a block, all is taken for a command but data, formulas and diagrams.
BLOCK_COMMAND = re.compile(rf"{SETTINGS}[a-z.~/][\w./-]*(?:$| (?! *(?:=|->)))")
# Within a sentence, code is mostly names, so there a command is known by its program.
INLINE_COMMAND = re.compile(
    rf"{SETTINGS}(?:\./run|\.ci/run|(?:evalsite|manage\.py|\.venv/\S+|pipx?|uv|git|docker|curl"
    r"|python[\d.]*) )"
)


@dataclass(frozen=True)
class Shown:
    page: str
    text: str
    inline: bool

    @property
    def environment(self):
        settings = takewhile(lambda word: re.match("[A-Z_]+=", word), shlex.split(self.text))
        return dict(setting.split("=", 1) for setting in settings)

    @property
    def words(self):
        return shlex.split(self.text)[len(self.environment) :]


@cache
def tokens(page):
    """In the order of the page, with a sentence's own tokens after it."""
    blocks = MarkdownIt("commonmark").enable("table").parse(PAGES[page].read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def commands(page):
    for token in tokens(page):
        if token.type == "code_inline" and INLINE_COMMAND.match(token.content):
            yield Shown(page, token.content, inline=True)
        elif token.type in ("code_block", "fence") and token.info in SHELLS:
            for line in token.content.replace("\\\n", " ").splitlines():
                if BLOCK_COMMAND.match(text := line.partition(" #")[0].strip()):
                    yield Shown(page, text, inline=False)


def code(page, language):
    return [token.content for token in tokens(page) if token.info == language]


def links(page):
    linking = [token for token in tokens(page) if token.type in ("link_open", "image")]
    return [token.attrs.get("href") or token.attrs["src"] for token in linking]


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = [found[n + 1].content for n, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
