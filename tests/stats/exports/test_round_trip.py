import io
import json
import zipfile
from contextlib import suppress
from dataclasses import fields, replace
from unittest.mock import patch

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalsite.errors import UserError
from stats import study as s
from stats.exports import parts
from stats.exports.bundle import bundle_bytes, with_pseudonyms
from stats.exports.manifest import SCHEMAS
from stats.exports.ratings import STUDY, ratings_csv
from stats.imports.options import Options
from stats.imports.reading import read_study
from stats.report import as_json, build_report, with_metrics
from stats.rounds import round_study
from tests.studies import open_round, rate_all

TEXT = st.text("aB1 '=-@*\",;\n\té😀\\", max_size=6)
NAME = TEXT.filter(str.strip)


def csv_bytes(study):
    return b"".join(ratings_csv(study))


def frame(schema, rows):
    return pl.DataFrame(rows, schema, orient="row")


@st.composite
def studies(draw):
    def names(most, least=1):
        return tuple(draw(st.lists(NAME, min_size=least, max_size=most, unique=True)))

    def one_of(values, or_none=False):
        return draw(st.sampled_from([*range(len(values)), *[None] * or_none]))

    votes = draw(st.booleans())
    bots, raters, prompts = names(3, 2), names(3), names(3)
    criteria = tuple(
        s.Criterion(name, s.VOTES if votes else names(3, 2), not votes, instructions=draw(TEXT))
        for name in names(2)
    )
    items = [(n, n // 2, n % 2, 1 - n % 2 if votes else None) for n in range(2 * len(prompts))]
    shared = [] if votes else [(0, 0, len(bots) - 1, None)] * (len(bots) > 2)
    ratings = [
        (
            one_of(items),
            one_of(raters, True),
            (c := one_of(criteria)),
            one_of(criteria[c].labels, True),
        )
        for _ in range(draw(st.integers(0, 12)))
    ]
    table = frame(s.RATINGS, ratings)
    if votes:
        swapped = [draw(st.booleans()) for _ in ratings]
        table = table.with_columns(pl.Series(s.SWAPPED, swapped, pl.Boolean))
    texts = [
        (prompt, bot, draw(TEXT), draw(st.none() | TEXT), draw(TEXT), draw(st.booleans()))
        for _, prompt, bot, _ in items + shared
    ]
    return s.Study(
        title=draw(TEXT),
        design=s.Design.SIDE_BY_SIDE if votes else s.Design.RATING,
        criteria=criteria,
        bots=bots,
        raters=raters,
        ratings=table,
        items=frame(s.ITEMS, items + shared),
        prompts=frame(
            s.PROMPTS,
            [(n, name, list(names(2, 0)), draw(st.booleans())) for n, name in enumerate(prompts)],
        ),
        pace=frame(s.PACE, [(0, draw(st.floats(0, 100, width=32)))]),
        texts=frame(s.TEXTS, texts),
        primary=draw(st.sampled_from([None, s.Measure(criteria[0].name, s.Score.MEAN)])),
        plan=draw(st.sampled_from(s.Plan)),
        ending=draw(st.sampled_from(s.Ending)),
        excluded=((raters[0], draw(TEXT)),) * draw(st.booleans()),
        simulated=draw(st.booleans()),
        seed=draw(st.integers(0, 2**63 - 1)),
        notes=names(2, 0),
        budget=draw(st.none() | st.integers(0, 99)),
        judge=draw(TEXT),
        judged=frame(s.JUDGED, [(0, 0, None, draw(st.floats(-5, 5)))]),
    )


def assert_same(found, study):
    for field in fields(study):
        a, b = getattr(found, field.name), getattr(study, field.name)
        if isinstance(b, pl.DataFrame):
            a, b = (a.schema, a.rows()), (b.schema, b.rows())
        assert a == b, field.name


@pytest.mark.parametrize("export", [csv_bytes, bundle_bytes])
@given(study=studies())
def test_an_export_reads_back_as_the_same_study(export, study):
    assert_same(read_study(export(study), Options()), study)


@pytest.mark.parametrize("export", [csv_bytes, bundle_bytes])
@given(study=studies(), rows=st.integers(1, 9), without_prompts=st.booleans())
def test_a_study_in_many_parts_keeps_every_row(export, study, rows, without_prompts):
    if without_prompts:
        study = replace(study, items=study.items.with_columns(prompt=pl.lit(None, pl.UInt32)))
    with patch.object(parts, "PART_ROWS", rows):
        found = read_study(export(study), Options())
    for table in SCHEMAS:
        assert sorted(map(repr, getattr(found, table).rows())) == sorted(
            map(repr, getattr(study, table).rows())
        )


@pytest.fixture(scope="module")
def study():
    """Closed early, with a careless rater excluded and a text that both bots gave."""
    items = [(n, n // 2, n % 2, None) for n in range(79)] + [(78, 39, 1, None)]
    ratings = [(n, r, 0, 1 if r == 2 else 2 * (n % 2)) for n in range(79) for r in range(3)]
    return s.Study(
        "Pilot",
        s.Design.RATING,
        (
            s.Criterion(
                "Fluency", ("unsuitable", "neutral", "suitable"), True, ("neutral", "suitable")
            ),
        ),
        ("LSTM", "=GRU"),
        ("007", "ann@example.org", "Cy"),
        frame(s.RATINGS, [*ratings[:-2], (78, 1, 0, None), ratings[-1]]),
        frame(s.ITEMS, items),
        frame(s.PROMPTS, [(n, f"p{n}", [], True) for n in range(40)]),
        primary=s.Measure("Fluency", s.Score.P_TOP1),
        ending=s.Ending.EARLY,
        excluded=(("Cy", "Always neutral"),),
        simulated=True,
    )


@pytest.mark.parametrize("export", [csv_bytes, bundle_bytes])
def test_an_export_gives_the_same_report(export, study):
    report = as_json(build_report(read_study(export(study), Options())))
    assert report == as_json(build_report(study))
    assert (report["sequential"], report["verdict"]["winner"]) == (True, "=GRU")


@pytest.mark.parametrize("export", [csv_bytes, bundle_bytes])
@pytest.mark.parametrize("kind", ["rating", "side_by_side"])
def test_a_half_rated_round_gives_the_same_report(export, kind, project):
    round = open_round(project, prompts=6, text=lambda bot, n: f"={n * bot}", kind=kind)
    rate_all(round, lambda task, arm, criterion: (task.pk + arm + criterion) % 3, limit=10)
    study = round_study(round)
    reports = (
        with_metrics(build_report(x), x) for x in (study, read_study(export(study), Options()))
    )
    assert as_json(next(reports)) == as_json(next(reports))


def test_ratings_in_any_order_are_stored_in_small_parts_with_the_same_report(study, monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 30)
    stored = parts.Parts.of(replace(study, ratings=study.ratings.sort("rater")))
    assert max(part.ratings.height for part in stored) < 30
    assert as_json(build_report(stored.whole(texts=True))) == as_json(build_report(study))


def test_pandas_reads_the_ratings_as_they_are(study):
    table = pd.read_csv(io.BytesIO(csv_bytes(study)))
    assert len(table[~table.duplicate]) == study.ratings.height
    assert table[~table.excluded].groupby("bot").value.mean()["LSTM"] == 0
    assert table.simulated.all()
    assert table.label.isna().sum() == 2


def test_sorting_and_saving_again_does_no_harm(study):
    table = pd.read_csv(io.BytesIO(csv_bytes(study))).sort_values("rater", ascending=False)
    saved = table.replace({"007": "7"}).to_csv(index=False, sep=";").encode("utf-8-sig")
    found = read_study(saved, Options())
    assert found.ratings.sort("item", "rater").equals(study.ratings)


def test_a_long_study_spreads_over_cells_and_a_lost_cell_is_noticed(study):
    long = replace(study, notes=("x" * 40_000,))
    assert read_study(csv_bytes(long), Options()).notes == long.notes
    lines = csv_bytes(long).splitlines(keepends=True)
    cut = b"".join(lines[:2] + lines[3:])
    with pytest.raises(UserError, match=f"--ignore {STUDY}"):
        read_study(cut, Options())
    assert read_study(cut, Options(ignore=(STUDY,))).bots == study.bots


def test_a_changed_label_or_bot_is_never_passed_over(study):
    with pytest.raises(UserError, match='Row 2: "Suitible" is not a label'):
        read_study(csv_bytes(study).replace(b",unsuitable,", b",Suitible,", 1), Options())
    with pytest.raises(UserError, match="another bot"):
        read_study(csv_bytes(study).replace(b"p0,LSTM", b"p0,'=GRU", 1), Options())


def test_choosing_another_measure_afterwards_is_reported(study):
    found = read_study(bundle_bytes(study), Options(primary="fluency:mean"))
    assert found.primary.score is s.Score.MEAN
    assert "after the ratings" in found.notes[-1]


def members(bundle):
    archive = zipfile.ZipFile(io.BytesIO(bundle))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_pseudonyms_leave_no_name_in_the_bundle(study):
    files = members(bundle_bytes(with_pseudonyms(study)))
    assert not any(b"ann@" in content or b"Cy" in content for content in files.values())
    assert b"simulated" in files["README.txt"]


def test_a_newer_bundle_is_refused(study):
    files = members(bundle_bytes(study))
    files["study.json"] = json.dumps(json.loads(files["study.json"]) | {"evalsite_format": 99})
    with pytest.raises(UserError, match="newer evalsite"):
        read_study(zipped(files), Options())


@given(data=st.data())
def test_a_damaged_bundle_is_refused_or_reported_on(study, data):
    files = members(bundle_bytes(study))
    name = data.draw(st.sampled_from([n for n in files if n.startswith(("tables", "study"))]))
    start = data.draw(st.integers(0, len(files[name])))
    junk = data.draw(st.text('0129-,"[]{}\n', max_size=3)).encode()
    files[name] = files[name][:start] + junk + files[name][start + data.draw(st.integers(0, 3)) :]
    with suppress(UserError):
        json.dumps(as_json(build_report(read_study(zipped(files), Options()))), allow_nan=False)
