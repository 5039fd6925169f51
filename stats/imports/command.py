"""`evalsite analyze`: from a file of ratings to the report, with no server or database."""

import json
from pathlib import Path
from typing import Any

import click

from evalsite.errors import UserError
from evalsite.tables import limits
from stats.documents.pseudonyms import with_pseudonymous_raters
from stats.documents.text import as_text
from stats.exports.bundle import bundle_bytes, with_pseudonyms
from stats.imports.exported import is_bundle
from stats.imports.options import Layout, Options, Repeats
from stats.imports.reading import read_study
from stats.report import as_json, build_report, with_metrics
from stats.report.results import Report
from stats.study import Study


@click.command()
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--prompt", metavar="COLUMN", help="Says which prompt was answered.")
@click.option(
    "--bot", metavar="COLUMN", multiple=True, help="Names the bot. Twice for votes: left, right."
)
@click.option(
    "--item",
    metavar="COLUMN",
    multiple=True,
    help="Says what was rated. Repeat for a key of several.",
)
@click.option(
    "--rater",
    metavar="COLUMN",
    multiple=True,
    help="Names the rater. Repeat for a column per rater.",
)
@click.option("--criterion", metavar="COLUMN", help="Names each row's criterion.")
@click.option(
    "--label",
    metavar="COLUMN",
    multiple=True,
    help="Holds the labels. Repeat for a column per criterion.",
)
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Is left out. May be repeated.")
@click.option(
    "--layout",
    type=click.Choice(Layout, case_sensitive=False),
    help="What each column of labels stands for.",
)
@click.option(
    "--labels",
    metavar="LIST",
    multiple=True,
    help="The labels, worst first: bad,fair,good, or high-to-low for ranks. "
    "For one criterion: Fluency=bad,good.",
)
@click.option("--unordered", is_flag=True, help="The labels have no order.")
@click.option("--acceptable", metavar="LIST", help="The labels that P_top1 counts.")
@click.option(
    "--primary",
    metavar="CRITERION[:SCORE]",
    help="What the verdict rests on. The scores are p_top1, best_label and mean.",
)
@click.option(
    "--repeats",
    type=click.Choice(Repeats, case_sensitive=False),
    help="What to do when a rater rated an item more than once.",
)
@click.option(
    "--sheet", metavar="NAME", help="A workbook's sheet, or * for all.  [default: the largest]"
)
@click.option(
    "--metrics/--no-metrics",
    default=None,
    help="Add BLEU and other automatic metrics.  [default: for a bundle]",
)
@click.option("--json", "wants_json", is_flag=True, help="Print the report as JSON.")
@click.option(
    "--out",
    "outs",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report as .html, .pdf, .xlsx, .tex, .csv or .json, or a .zip bundle.",
)
def analyze(
    file: Path, metrics: bool | None, wants_json: bool, outs: tuple[Path, ...], **options: Any
) -> None:
    """Report agreement, scores and a verdict for a FILE of ratings.

    FILE is CSV, TSV, XLSX, JSON, JSON Lines, a Google Form's download or an evalsite bundle, or -
    for standard input. Usual column names are recognised, and anything ambiguous is asked for.
    """
    for out in outs:
        _check_writable(out, file)
    # A pipe can be read only once.
    with click.open_file(str(file), "rb") as stream:
        source = file if file.is_file() else stream.read(limits.FILE_BYTES + 1)
    name = file.name if file.is_file() else "Standard input"
    study = read_study(source, Options(**options), name)
    report = build_report(study)
    if is_bundle(source, name) if metrics is None else metrics:
        report = with_metrics(report, study)
    for out in outs:
        _write(out, report, study)
    if wants_json:
        click.echo(json.dumps(as_json(report), indent=2, ensure_ascii=False).encode())
    else:
        click.echo(as_text(report))


def _check_writable(out: Path, file: Path) -> None:
    from stats.documents.formats import FORMATS

    suffixes = [f".{suffix}" for suffix in dict.fromkeys((*FORMATS, "zip"))]
    if out.suffix.lower() not in suffixes:
        raise UserError(f"{out} has no known ending. Use one of {', '.join(suffixes)}.")
    if not out.parent.is_dir():
        raise UserError(f"The folder {out.parent} does not exist. Make it, or choose another.")
    if out.exists() and file.exists() and out.samefile(file):
        raise UserError(f"Writing {out} would destroy the ratings. Choose another name.")


def _write(out: Path, report: Report, study: Study) -> None:
    from stats.documents.formats import render

    suffix = out.suffix.lower().removeprefix(".")
    if suffix == "zip":
        content = bundle_bytes(with_pseudonyms(study))
    else:
        content = render(with_pseudonymous_raters(report), suffix)
    try:
        out.write_bytes(content)
    except OSError as error:
        raise UserError(
            f"{out} cannot be written ({error.strerror}). Choose another place."
        ) from error
    click.echo(f"Wrote {out}", err=True)
