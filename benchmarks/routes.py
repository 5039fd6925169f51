"""Every page and API route: its addresses in the lab, and whether it has been timed."""

import re
from collections.abc import Collection, Iterator
from urllib.parse import urlsplit

from django.urls import resolve, reverse

from benchmarks.sizes import Subject
from stats.downloads import DOWNLOADS
from tests.access.routes import Route, every_route

URLCONF = "evalsite.api.urls"  # it holds the pages too
EXCUSED = {"api-unknown": "It is the refusal of any address that the API does not have."}
# These show nothing, or lead elsewhere, once a round is launched.
_OF_A_DRAFT = re.compile(r"annotations:(edit|outlook|reword|\w*checks?)$|api-(checks|rounds-out)")
_QUERIES = {
    "annotations:preview": ["?task=2"],
    "annotations:raters": ["?flagged=1"],
    "annotations:create": ["?prompt_set={prompt_set_id}"],
    "stats:round_responses": ["?search=fresh+fern&order=disputed"],
    "stats:import_responses": ["?search=fresh+fern&order=disputed"],
}
_OWN_IDS = {
    "rating:join": {"token": "open_link"},
    "training:curve": {"bot_id": "trained_id"},
    "training:export": {"bot_id": "trained_id"},
    "api-bots-archive": {"pk": "trained_id"},
}

Call = tuple[str, str]  # a method, and a route's name


def name_of(address: str) -> str:
    return resolve(urlsplit(address).path, URLCONF).view_name


def title_of(method: str, address: str) -> str:
    parts = urlsplit(address)
    path = re.sub(r"(?<=/)(\d+|(?=[\w-]*\d)[\w-]{20,})(?=/)", "N", parts.path)
    path = re.sub(r"/projects/N(?=/.)", "", path).replace("/api/v1", "api ")
    query = re.sub(r"=\d+", "=N", parts.query)[:40]
    return f"{method} {path}{'?' * bool(query)}{query}".removeprefix("GET ")


def addresses(subject: Subject) -> Iterator[str]:
    """Of every route that might answer a GET, where the lab holds all that it names."""
    for route in every_route():
        if "get" in route.methods and route.name not in EXCUSED:
            yield from _addresses(route, subject.ids)


def blank_addresses() -> Iterator[str]:
    """Of each page, naming nothing that exists. A method is refused before anything is sought."""
    for route in every_route():
        if not route.name.startswith("api-"):
            yield reverse(route.name, URLCONF, kwargs=dict.fromkeys(route.parameters, 0))


def _addresses(route: Route, ids: dict[str, object]) -> Iterator[str]:
    keys = {each: route.key(each) for each in route.parameters} | _OWN_IDS.get(route.name, {})
    if _OF_A_DRAFT.match(route.name):
        keys["round_id"] = "draft_id"
    for name in DOWNLOADS if route.name.endswith("export") and "name" in keys else [ids["name"]]:
        known = ids | {"name": name}
        if set(keys.values()) <= known.keys():
            path = reverse(route.name, URLCONF, kwargs={p: known[key] for p, key in keys.items()})
            yield from (path + query.format(**ids) for query in ["", *_QUERIES.get(route.name, [])])


class Coverage:
    """Django cannot tell which methods a page takes, so its answers and its forms say."""

    def __init__(self) -> None:
        self.timed: set[tuple[Call, str]] = set()  # with the size
        self.without_get: set[str] = set()
        self.posted_to: set[str] = set()

    def gaps(self, sizes: Collection[str]) -> list[str]:
        """What is in a project must be timed at every size, and the rest at any."""
        found, anywhere = [], {call for call, _ in self.timed}
        for route in every_route():
            for call in ((method, route.name) for method in self._methods(route)):
                wanted = sizes if "project_id" in route.parameters else ()
                lacking = [size for size in wanted if (call, size) not in self.timed]
                if lacking or call not in anywhere:
                    found.append(f"{' '.join(call)} ({', '.join(lacking) or 'any size'})")
        return found

    def _methods(self, route: Route) -> list[str]:
        if route.name in EXCUSED:
            return []
        if route.name.startswith("api-") and route.name not in ("api-schema", "api-docs"):
            return [method.upper() for method in route.methods]
        if route.name in self.without_get:
            return ["POST"]
        return ["GET", *["POST"] * (route.name in self.posted_to)]
