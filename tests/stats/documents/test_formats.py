import csv
import io
import os
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulation import simulated_study
from stats.charts.figures import Figure, Unit
from stats.charts.intervals import IntervalChart, Point, scale_around
from stats.charts.palette import label_colours
from stats.documents.compose import compose
from stats.documents.formats import FORMATS, render
from stats.documents.images import chart_files
from stats.documents.protocol import Protocol
from stats.documents.text import as_text
from stats.report import build_report, with_metrics
from stats.study import TEXTS, Criterion, Design, Ending, Measure, Score
from tests.needs import program
from tests.stats.studies import rated, study_of, voted

HOSTILE = (
    '<script>alert("x")</script>',
    '=HYPERLINK("a","b")',
    r"\input{missing} 100% $a_b^c$ & #1 ~ }",
    '#panic("x") *b* `c` @d ]',
    "[1cm]\n\nnew\x1b[31m\x00\u202e 你好 😀 é ő ÷",
)


def hostile_report():
    study = simulated_study([0.9, 0.7, 0.6, 0.5, 0.4], prompts=12, raters=5)
    labels = HOSTILE[:3]
    criterion = Criterion(HOSTILE[2], labels, acceptable=labels[1:], instructions=HOSTILE[3])
    return build_report(
        replace(
            study,
            title=" ".join(HOSTILE),
            bots=HOSTILE,
            raters=HOSTILE,
            criteria=(criterion,),
            primary=Measure(criterion.name, Score.P_TOP1),
            excluded=((HOSTILE[0], HOSTILE[2]),),
            notes=HOSTILE,
        )
    )


@pytest.fixture(scope="module")
def report():
    return build_report(simulated_study([0.95, 0.6, 0.3], prompts=40, criteria=2))


def pdf_text(pdf):
    command = [program("pdftotext"), "-", "-"]
    text = subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()
    return " ".join(text.replace("\u200b", "").split())


def cells_of(workbook):
    book = openpyxl.load_workbook(io.BytesIO(workbook))
    return {sheet.title: [c for row in sheet for c in row if c.value is not None] for sheet in book}


def test_every_format_gives_the_verdict_and_the_same_kappa(report):
    kappa = report.headline.agreement.fleiss_kappa.estimate
    texts = [as_text(report), pdf_text(render(report, "pdf"))]
    texts += [render(report, suffix).decode() for suffix in ("html", "tex")]
    for text in texts:
        assert report.verdict.sentence in text
        assert f"{kappa:.3f}" in text
    sheets = cells_of(render(report, "xlsx"))
    assert sheets["Verdict"][1].value == report.verdict.sentence
    assert pytest.approx(kappa) in [cell.value for cell in sheets["Agreement"]]


def test_the_kappa_report_has_every_digit(report):
    rows = list(csv.DictReader(io.StringIO(render(report, "csv").decode("utf-8-sig"))))
    for row, criterion in zip(rows, report.criteria, strict=True):
        kappa = criterion.agreement.fleiss_kappa
        assert (row["criterion"], row["band"]) == (criterion.name, criterion.agreement.band)
        assert float(row["fleiss_kappa"]) == kappa.estimate
        assert (float(row["fleiss_kappa_low"]), float(row["fleiss_kappa_high"])) == kappa.interval


@pytest.mark.parametrize("simulated", [True, False])
def test_whatever_can_be_copied_out_says_if_it_is_simulated(simulated):
    report = build_report(simulated_study([0.9, 0.5], 10, title="Trial", simulated=simulated))
    parts = [cells[0].value for cells in cells_of(render(report, "xlsx")).values()]
    parts += re.findall(r"\\caption.*", render(report, "tex").decode())
    parts += re.findall("<h2>.*?</h2>", render(report, "html").decode())
    parts += [*chart_files(compose(report)).values(), as_text(report).splitlines()[0]]
    assert {"simulated" in part.lower() for part in parts} == {simulated}
    assert render(report, "csv").decode().strip().endswith(str(simulated).lower())


def test_the_html_file_needs_nothing_else(report):
    page = render(report, "html").decode()
    assert "<svg" in page
    assert not re.search(r"<script|<link|src=|url\(|@import|href=\"[^#]", page)


def test_each_chart_comes_as_svg_and_png(report):
    archive = zipfile.ZipFile(io.BytesIO(render(report, "zip")))
    assert {"forest-1.svg", "forest-1.png", "labels-2.png", "kappa.svg"} <= set(archive.namelist())
    assert archive.read("kappa.png").startswith(b"\x89PNG")
    words = "".join(ElementTree.fromstring(archive.read("kappa.svg")).itertext())
    assert str(Figure.of(report.headline.agreement.fleiss_kappa, Unit.COEFFICIENT)) in words


def test_hostile_text_stays_text():
    report = hostile_report()
    page = render(report, "html").decode()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert not set(as_text(report)) & set("\x1b\x00\u202e")
    assert '#panic("x") *b* `c` @d ]' in pdf_text(render(report, "pdf"))
    cells = [cell for sheet in cells_of(render(report, "xlsx")).values() for cell in sheet]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert HOSTILE[1] in [cell.value for cell in cells]
    for svg in chart_files(compose(report)).values():
        assert not list(ElementTree.fromstring(svg).iterfind(".//{*}script"))


@pytest.mark.parametrize("many_bots", [False, True])
def test_latex_compiles(tmp_path, many_bots):
    report = hostile_report()
    if many_bots:
        report = build_report(simulated_study([0.7] * 59, prompts=4, criteria=3))
    protocol = Protocol(consent=" ".join(HOSTILE) * 20)
    (tmp_path / "report.tex").write_bytes(render(report, "tex", protocol))
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1500:]
    assert r"\input{missing} 100%" in pdf_text((tmp_path / "report.pdf").read_bytes())


def test_latex_keeps_the_letters_of_any_script():
    study = replace(simulated_study([0.9, 0.5], prompts=4), bots=("Алиса", "小冰"))
    body = render(build_report(study), "tex").decode().partition(r"\begin{document}")[2]
    assert "Алиса vs 小冰" in body or "小冰 vs Алиса" in body


ODD_STUDIES = {
    "no ratings": lambda: rated([], ending=Ending.OPEN),
    "one rating": lambda: rated([(0, 0, 2, 2)]),
    "one rater": lambda: rated([(0, 0, 2, 0), (1, 0, 1, 0), (2, 0, 2, 1)]),
    "one label": lambda: rated([(p, r, 2, 2) for p in range(3) for r in range(2)]),
    "all not applicable": lambda: rated([(0, 0, None, None)]),
    "an unrated bot": lambda: rated([(p, r, 2, None) for p in range(3) for r in range(2)]),
    "no bots": lambda: study_of(
        [(item, None, (item + n) % 2) for item in range(4) for n in (0, 0, 1)],
        [(item, None, None, None) for item in range(4)],
        criteria=(Criterion("kind", ("cat", "dog"), ordered=False),),
    ),
    "counts": lambda: study_of(
        [(n % 2, None, n % 3) for n in range(40)],
        [(0, None, 0, None), (1, None, 1, None)],
        "AB",
        design=Design.COUNTS,
    ),
    "unconnected votes": lambda: voted(
        [(0, 0, "A", "B", "left"), (1, 1, "C", "D", "tie")], bots="ABCDE"
    ),
}


@pytest.mark.parametrize("name", ODD_STUDIES)
def test_any_study_renders_in_every_format_without_nan(name):
    report = build_report(ODD_STUDIES[name]())
    files = {suffix: render(report, suffix) for suffix in FORMATS}
    assert files["pdf"].startswith(b"%PDF")
    for text in (as_text(report), *(files[suffix].decode() for suffix in ("html", "tex", "csv"))):
        assert not re.search(r"\b(nan|NaN|None(?!:)|inf)\b", text)


def test_an_undefined_kappa_says_why():
    report = build_report(ODD_STUDIES["one label"]())
    assert "all raters gave the same label" in " ".join(as_text(report).split())


def test_excluded_raters_give_the_result_both_ways():
    rows = [(p, r, 2, 0) if r == 0 else (p, r, 0, 2) for p in range(20) for r in range(3)]
    text = as_text(build_report(rated(rows, excluded=(("r1", "speeding"), ("r2", "speeding")))))
    assert re.search("Without them: .* preferred A", text)
    assert re.search("With them: .* preferred B", text)


def test_metrics_stand_beside_the_human_score():
    study = rated([(p, 0, 2, 0) for p in range(6)])
    gold = "the cat sat on the mat"
    texts = [(p, b, "Hi", gold, [gold, "no"][b], False) for p in range(6) for b in (0, 1)]
    study = replace(study, texts=pl.DataFrame(texts, TEXTS, orient="row"))
    text = as_text(with_metrics(build_report(study), study))
    assert re.search(r"Raters' score +BLEU.*\n +A +100\.0% +100\.00", text)


def test_the_methods_paragraph_claims_only_what_is_known(report):
    def paragraph(report, protocol=None):
        sections = compose(report, protocol).sections
        return next(each for each in sections if each.key == "methods").blocks[0].text

    assert "Holm" in paragraph(report)
    assert "random" not in paragraph(report)
    assert "In a random order." in paragraph(report, Protocol(procedure="In a random order."))
    still_open = paragraph(build_report(simulated_study([0.9, 0.5], 10, ending=Ending.OPEN)))
    assert "confidence sequence" in still_open
    assert "Holm" not in still_open


def test_documents_need_no_django():
    script = (
        "import sys\n"
        "from benchmarks.simulation import simulated_study\n"
        "from stats.documents import formats, text\n"
        "from stats.report import build_report\n"
        "report = build_report(simulated_study([0.9, 0.5], 5))\n"
        "text.as_text(report)\n"
        "assert not {'typst', 'xlsxwriter'} & set(sys.modules)\n"
        "[formats.render(report, suffix) for suffix in formats.FORMATS]\n"
        "assert 'django' not in sys.modules"
    )
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": ""}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.text(max_size=80), st.integers(-1000, 1000), st.integers(0, 500)), min_size=1
    ),
    st.sampled_from([296, 470, 640]),
)
def test_dots_lie_inside_the_chart_in_the_order_of_their_values(rows, width):
    points = [
        Point(name, Figure(at / 100, Unit.SIGNED, ((at - half) / 100, (at + half) / 100)))
        for name, at, half in rows
    ]
    chart = IntervalChart(key="", title="", rows=points, scale=scale_around(points, 0))
    drawing = ElementTree.fromstring(ElementTree.tostring(chart.draw(width)))
    places = [float(dot.get("cx").rstrip("%")) for dot in drawing.iter("circle")]
    ordered = [place for _, place in sorted(zip([row[1] for row in rows], places, strict=True))]
    assert ordered == sorted(ordered)
    assert 0 < ordered[0] <= ordered[-1] < 100


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
COLOUR_BLINDNESS = {
    "protanopia": ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)),
    "deuteranopia": ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)),
    "no hue at all": ((0.213, 0.715, 0.072),) * 3,
}


@pytest.mark.parametrize("kind", COLOUR_BLINDNESS)
def test_colour_blind_readers_can_tell_the_three_labels_apart(kind):
    def seen(colour):
        linear = [(channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:])]
        mixed = (sum(map(float.__mul__, row, linear)) for row in COLOUR_BLINDNESS[kind])
        return [max(channel, 0) ** (1 / 2.2) for channel in mixed]

    worst, middle, best = map(seen, label_colours(3, ordered=True))
    for one, other in ((worst, middle), (middle, best), (worst, best)):
        assert max(abs(a - b) for a, b in zip(one, other, strict=True)) > 0.15
