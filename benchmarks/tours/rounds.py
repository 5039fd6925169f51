"""Designing rounds, rating in them, and all that happens to the subject's own large round."""

import secrets

from annotations.models import Rater, Round
from benchmarks.tours.tour import Tour, last_id
from benchmarks.visits import Visit


def rubrics(tour: Tour) -> None:
    tour.fill("rounds/rubrics/new/?copy=stock-0", name="In a page")
    saved = tour.project.rubrics.latest("pk")
    tour.fill(f"rounds/rubrics/{saved.pk}/", name="Renamed")
    tour.post(f"rounds/rubrics/{saved.pk}/delete/")
    rubric = tour.api("POST", "rubrics/", **saved.definition)["id"]
    tour.api("PUT", f"rubrics/{rubric}/", **saved.definition | {"name": "Renamed"})
    tour.api("DELETE", f"rubrics/{rubric}/")


def designing(tour: Tour) -> None:
    """On the response sets of the subject's round, so at its size."""
    new = f"rounds/new/?prompt_set={tour.subject.ids['prompt_set_id']}"
    sets = list(tour.subject.round.arms.values_list("response_sets", flat=True))
    for part in ("measure", "estimate"):
        tour.fill(new, to=f"rounds/new/{part}/", response_sets=sets)
    draft = f"rounds/{last_id(tour.fill(new, response_sets=sets))}/"
    tour.fill(f"{draft}edit/", name="Edited")
    tour.fill(f"{draft}rubric/", name="Reworded")
    tour.hasty.post(f"{draft}launch/")
    draft = f"rounds/{tour.api('POST', 'rounds/', response_sets=sets)['id']}/"
    tour.api("PATCH", draft, name="Edited", raters_per_prompt=2)
    tour.hasty.api("POST", f"{draft}launch/")
    for promote in tour.both_ways:
        pilot = f"rounds/{tour.api('POST', 'rounds/', response_sets=sets)['id']}/"
        tour.hasty.api("POST", f"{pilot}launch/", pilot=True)
        promote(f"{pilot}promote/")


def checks(tour: Tour) -> None:
    round = tour.subject.round
    own = f"rounds/{round.pk}/checks/"
    tour.fill(own, pass_percent=70)
    tour.fill(f"{own}new/", prompt="Hello?", response0="Hi.", **{"right0-0": 2})
    check = round.checks.latest("pk")
    tour.fill(f"{own}{check.pk}/", prompt="Hello there?")
    tour.post(f"{own}{check.pk}/delete/")
    item = {"purpose": "gold", "responses": check.responses, "expected": check.expected}
    made = tour.api("POST", own, prompt="Hello?", **item)["id"]
    tour.api("PUT", f"{own}{made}/", prompt="Hello there?", **item)
    tour.api("DELETE", f"{own}{made}/")


def _answers(task: Visit) -> tuple[str, dict[str, str]]:
    form = task.page.get_element_by_id("answers")
    return form.action, dict.fromkeys(form.xpath(".//input[@type='radio']/@name"), "2")


def rating(tour: Tour) -> None:
    round, own, rater = tour.subject.round, f"rounds/{tour.subject.round.pk}/", tour.of(None)
    tour.fill(f"{own}setup/", to=f"{own}setup/extend/", raters_per_prompt=4)
    tour.fill(f"{own}setup/", to=f"{own}setup/briefing/", instructions="Take your *time*.")
    tour.post(f"{own}raters/open-link/", open_link_cap=100)
    tour.api("POST", f"{own}relink/")
    round.refresh_from_db()
    rater.get(link := f"/join/{round.open_link_token}/")
    home = rater.post(link).location
    address, labels = _answers(rater.get(home))
    following, _ = _answers(rater.post(address, **labels))
    rater.get(address)
    rater.post(f"{following}skip/", reason="Simulated.")
    rater.post(f"{home}withdraw/")
    rater.get(home := tour.post(f"{own}rate/").location)
    rater.post(home)


def live_chat(tour: Tour) -> None:
    """Without the pause that a round adds so that no bot's speed gives it away."""
    corpus, rater = tour.subject.ids["corpus_id"], tour.of(None)
    names = [f"Talker {secrets.token_hex(4)}" for _ in range(2)]
    bots = [tour.api("POST", "bots/retrieval/", corpus=corpus, name=name)["id"] for name in names]
    for bot in bots:
        tour.post(f"bots/chat/{bot}/warm-up/")
    round = tour.api("POST", "rounds/", bots=bots, kind="live_chat", size=5)["id"]
    tour.api("POST", f"rounds/{round}/launch/")
    Round.objects.filter(pk=round).update(reply_seconds=0)
    rater.get(home := Rater.objects.filter(round=round).earliest("pk").get_absolute_url())
    rater.post(home)
    rater.get(home)
    rater.post(f"{home}1/say/0/", message="Hello")


def raters(tour: Tour) -> None:
    round, own = tour.subject.round, f"rounds/{tour.subject.round.pk}/raters/"
    busiest = round.raters.order_by("-finished", "pk")
    first, second = (f"{own}{rater.pk}/" for rater in busiest[:2])
    tour.post(f"{own}add/", names="A newcomer")
    tour.post(f"{own}{round.raters.latest('pk').pk}/remove/")
    for action in ("name", "release", "relink", "exclude", "reinstate", "erase"):
        tour.post(f"{first}{action}/", text="Simulated")
    tour.api("DELETE", f"{own}{tour.api('POST', own, names=['A newcomer'])['raters'][0]['id']}/")
    tour.api("PUT", second, name="Simulated")
    tour.api("POST", f"{second}exclude/", reason="Simulated")
    for action in ("reinstate", "release", "relink", "erase"):
        tour.api("POST", f"{second}{action}/")


def life(tour: Tour) -> None:
    round, own = tour.subject.round, f"rounds/{tour.subject.round.pk}/"
    for raters_per_prompt, send in enumerate(tour.both_ways, 5):
        tour.api("POST", f"{own}extend/", raters_per_prompt=raters_per_prompt)
        Round.objects.filter(pk=round.pk).update(unmasked=False)
        for step in ("unmask", "clone", "pause", "resume", "waive", "close"):
            send(f"{own}{step}/")


def delete_round(tour: Tour) -> None:
    """Of a size's two large rounds, one goes in each way. The other way deletes a draft."""
    round, draft = (f"rounds/{tour.subject.ids[key]}/" for key in ("round_id", "draft_id"))
    in_a_page, by_the_api = (round, draft) if "short" in tour.subject.name else (draft, round)
    tour.post(f"{in_a_page}delete/")
    tour.api("DELETE", by_the_api)
