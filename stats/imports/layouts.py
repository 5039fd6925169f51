"""Finds the columns that hold the labels, and what each of them stands for, or asks."""

import re
from collections import Counter
from dataclasses import replace

from evalsite.tables import listed, name_key, shown
from stats.imports import headers, labels, names, questionnaires
from stats.imports.choices import with_choices
from stats.imports.columns import Columns, Sample
from stats.imports.options import Layout, Options, Question
from stats.imports.votes import vote_words

_KNOWN_LABELS = (*labels.SUITABILITY, *labels.OUTCOMES)
_COUNT = re.compile(r"\d+([,. ]\d{3})*")


def find_layout(columns: Columns, sample: Sample, options: Options) -> Columns:
    is_form = questionnaires.starts_as_form(sample.rows)
    if is_form:
        columns = questionnaires.with_respondent(columns, sample)
    is_form &= not (columns.identifies_items or columns.bots)
    columns = columns if is_form else _with_row_names(columns, sample)
    layout: Layout | None = options.layout
    if options.layout is Layout.VOTES:
        layout = None  # that says what the cells hold, and leaves open what their columns are
    layout = layout or (Layout.RATERS if len(options.rater) > 1 else None)
    if layout is Layout.COUNTS or (not (layout or is_form) and _holds_counts(columns, sample)):
        return _counts(columns, sample)
    if columns.cells:
        cells = columns.cells
        layout = layout or Layout.CRITERIA
        if columns.criterion and layout is Layout.CRITERIA and len(cells) > 1:
            raise Question(
                f"{shown(columns.criterion)} names each row's criterion, so the columns "
                f"{listed(cells)} cannot be criteria too.",
                "Give --label once, or say what they stand for with --layout.",
                "layout",
            )
    else:
        cells = _label_columns(columns, sample, options, wide=is_form or bool(layout))
        if is_form:
            cells = questionnaires.rated_questions(cells, columns, sample)
        layout = layout or _layout_of(cells, columns, sample, is_form)
        if layout is not Layout.CRITERIA or is_form:
            cells = _sharing_a_scale(cells, sample)
        if layout is Layout.RATERS and not options.layout:
            cells = _named_as_raters(cells)
    columns = _with_grids(replace(columns, layout=layout, cells=cells), sample, options)
    return _completed(with_choices(columns, sample, options), sample, options)


def _named_as_raters(cells: tuple[str, ...]) -> tuple[str, ...]:
    """Beside "Coder 1" and "Coder 2", a column by another name is a decision or a machine's."""
    named = tuple(filter(names.split_rater, cells))
    return named if 2 * len(named) > len(cells) else cells


def _with_grids(columns: Columns, sample: Sample, options: Options) -> Columns:
    """In a form of grids, the layout that the user gives is that of the grids' rows."""
    if columns.identifies_items or columns.bots or not headers.are_grids(columns.cells):
        return columns
    if options.layout in (Layout.BOTS, Layout.CRITERIA):
        return replace(columns, layout=Layout.ITEMS, grid_rows=options.layout)
    if options.layout is Layout.ITEMS:
        return columns
    if rows := headers.unclear_grid_rows(columns.cells):
        raise Question(
            f"The grids of {sample.table.name} have the rows {listed(rows, 8)}. Is each a bot, "
            "a criterion or an item?",
            "Say so with --layout bots, criteria or items.",
            "layout",
        )
    return columns


def _with_row_names(columns: Columns, sample: Sample) -> Columns:
    """Matrices often name their rows under a header that is not a usual one."""
    free = sample.free(columns)
    if columns.rater or columns.identifies_items or not free:
        return columns
    if columns.criterion and not columns.bots and sample.is_unique(columns.criterion):
        return replace(
            columns, criterion=None, item=(columns.criterion,)
        )  # one response's criteria
    first = free[0]
    if first != sample.table.columns[0] or columns.bots or not sample.is_unique(first):
        return columns
    values = sample.usage(first)
    if all(map(names.split_rater, values)):
        return replace(columns, rater=first)
    if labels.mostly_numbers(values):
        counting = [str(number) for number in range(len(values) + 1)]
        is_key = (
            first != "column 1"
            and len(values) > 5
            and list(values) in (counting[1:], counting[:-1])
        )
    else:
        is_key = not labels.mostly(values, {key for name in free[1:] for key in sample.usage(name)})
    return replace(columns, item=(first,)) if is_key and not names.split_rater(first) else columns


def _countable(columns: Columns, sample: Sample) -> list[str]:
    """A column named as a label stays in whatever it holds, so that a bad count is reported."""
    free = list(columns.cells or sample.free(columns))
    whole = [
        name
        for name in free
        if name_key(names.counted_label(name)) not in names.TOTAL
        and labels.mostly(sample.usage(name), filter(_COUNT.fullmatch, sample.usage(name)))
    ]
    counting = {*whole, *_on_a_known_scale(free)}
    return [name for name in free if name in counting] if whole else []


def _on_a_known_scale(candidates: list[str]) -> list[str]:
    return [
        name
        for name in candidates
        if labels.label_key(label := names.counted_label(name)) in _KNOWN_LABELS
        or labels.is_not_applicable(label)
    ]


def _counted_votes(columns: Columns, candidates: list[str]) -> list[str]:
    """A column per outcome, such as "winner_model_a" and "winner_tie"."""
    if len(columns.bots) != 2 or not columns.identifies_items:
        return []
    words = vote_words(columns.bots).keys() - {
        labels.label_key(name) for pair in names.SIDES for name in pair
    }
    return [name for name in candidates if labels.label_key(names.counted_label(name)) in words]


def _holds_counts(columns: Columns, sample: Sample) -> bool:
    """Columns are named as labels are, or every row adds up to the same number of raters."""
    candidates = _countable(columns, sample)
    if len(_counted_votes(columns, candidates)) >= 2:
        return True
    if columns.rater or len(candidates) < 2 or any(map(names.split_rater, candidates)):
        return False
    if columns.bots and all(re.fullmatch(r"(?i)\d+\W?stars?", name) for name in candidates):
        return True
    titles = Counter(labels.label_key(names.counted_label(name)) for name in candidates)
    if len(_on_a_known_scale(candidates)) >= 2 or labels.mostly_opinions(titles):
        return True
    rows = sample.rows[candidates].iter_rows()
    totals = Counter(sum(labels.number_in(cell) or 0 for cell in row) for row in rows)
    usual, times = totals.most_common(1)[0]
    some_zero = any("0" in sample.usage(name) for name in candidates)
    alike = usual >= 2 and times >= max(3, 0.8 * totals.total())
    return alike and some_zero and not any(map(names.is_quality, candidates))


def _counts(columns: Columns, sample: Sample) -> Columns:
    candidates = _countable(columns, sample)
    known = _counted_votes(columns, candidates) or _on_a_known_scale(candidates)
    cells = columns.cells or tuple(known if len(known) >= 2 else candidates)
    if len(cells) < 2:
        raise sample.ask(
            f"{sample.table.name} does not have two columns of whole numbers to count labels in.",
            "Name each of them with --label.",
            "label",
        )
    columns = replace(columns, layout=Layout.COUNTS, cells=cells, seconds=None)
    totals = (n for n in sample.free(columns) if name_key(names.counted_label(n)) in names.TOTAL)
    return replace(columns, total=next(totals, None))


def _label_columns(
    columns: Columns, sample: Sample, options: Options, wide: bool
) -> tuple[str, ...]:
    free = sample.free(columns)
    keys = {name_key(name): name for name in reversed(free)}
    usual = [keys[name] for name in names.LABEL if name in keys]
    if usual and columns.criterion and not wide:
        return (usual[0],)
    free = [name for name in free if _may_hold_labels(name, sample)]
    free = [name for name in free if name.startswith("Answer.")] or free
    free = [name for name in free if not _describes_items(name, columns, sample)] or free
    if usual and not wide and not any(map(names.split_rater, free)):
        if len(rivals := [name for name in usual if name in free and name != "value"]) > 1:
            raise sample.ask(
                f"In {sample.table.name}, any of {listed(rivals)} could hold the labels.",
                "Name the right one with --label, or each of them if they are criteria.",
                "label",
            )
        return tuple(
            n for n in sample.columns if n == usual[0] or (n in free and names.is_quality(n))
        )
    given = [labels.label_key(x) for text in options.labels for x in labels.split_labels(text)]
    scales = [
        name
        for name in free
        if names.is_label(name)
        or names.split_rater(name)
        or labels.are_graded(counts := sample.usage(name))
        or labels.mostly(counts, [*given, *vote_words()])
    ]
    if free:
        return tuple(scales if 4 * len(scales) >= len(free) and scales and not wide else free)
    nested = any(key.startswith("[") for name in sample.columns for key in sample.usage(name))
    raise sample.ask(
        f"No column of {sample.table.name} looks as if it holds labels."
        + " Some hold nested lists: flatten the file to one row per rating." * nested,
        "Name the column of labels with --label.",
        "label",
    )


def _may_hold_labels(name: str, sample: Sample) -> bool:
    """A rater's own column stays in whatever it holds, so that a bad label is reported."""
    if names.is_aside(name):
        return False
    return sample.holds_labels(name) or names.split_rater(name) == (name, "")


def _describes_items(name: str, columns: Columns, sample: Sample) -> bool:
    """Raters never differ on a column such as "difficulty", because they did not fill it in."""
    key = [*columns.item, *columns.bots, *filter(None, [columns.prompt])]
    if not (columns.rater and key) or names.is_label(name):
        return False
    if labels.mostly(sample.usage(name), labels.SUITABILITY):
        return False
    items = sample.rows[list(dict.fromkeys(key))].n_unique()
    values = sample.rows[list(dict.fromkeys([*key, name]))].n_unique()
    return values == items <= sample.rows.height - 20


def _layout_of(cells: tuple[str, ...], columns: Columns, sample: Sample, is_form: bool) -> Layout:
    def most(flags: list[bool]) -> bool:
        return 2 * sum(flags) > len(flags)

    keyed = columns.identifies_items or bool(columns.bots)
    if len(cells) == 1:
        return Layout.CRITERIA
    if is_form and headers.are_criteria(cells):
        return Layout.CRITERIA  # each submission rates one thing, which another question names
    if is_form or (columns.rater and not keyed and sample.is_unique(columns.rater)):
        return Layout.ITEMS
    if not columns.rater and most([bool(names.split_rater(name)) for name in cells]):
        return Layout.RATERS
    # Where a row is a prompt and not a response, its columns may well be the bots that answered.
    per_prompt = columns.prompt and not (columns.bots or columns.item or columns.responses)
    if per_prompt and most([names.is_bot(name) for name in cells]):
        return Layout.BOTS
    if not columns.criterion and keyed and any(map(names.is_quality, cells)):
        return Layout.CRITERIA
    if columns.rater and not columns.criterion and not per_prompt:
        return Layout.CRITERIA
    numbered = most([labels.number_in(names.counted_label(name)) is not None for name in cells])
    if not columns.rater and not (columns.bots or columns.prompt):
        if len(cells) > max(headers.MOST_CRITERIA, sample.rows.height) and not keyed:
            return Layout.ITEMS
        if not numbered and most([names.is_item(name) for name in cells]):
            return Layout.ITEMS
        # With neither raters nor bots, criteria would leave nothing to compute.
        if keyed and not numbered and sample.rows.height > len(cells):
            return Layout.RATERS
    raise sample.ask(
        f"What does each of {listed(cells, 8)} stand for in {sample.table.name}?",
        "Say so with --layout raters, criteria, items, bots or counts. Repeating --rater "
        "for a column per rater, or --label for a column per criterion, does the same.",
        "layout",
    )


def _sharing_a_scale(cells: tuple[str, ...], sample: Sample) -> tuple[str, ...]:
    """Leaves out questions about the rater, such as "Country", from among the ratings."""
    numeric = {name for name in cells if labels.mostly_numbers(sample.usage(name))}
    uses = Counter(key for name in cells for key in sample.usage(name))
    shared = {key for key, times in uses.items() if times > 1}
    return (
        tuple(
            name
            for name in cells
            if not shared.isdisjoint(sample.usage(name))
            or names.split_rater(name)
            or len(cells) <= 3
            or (name in numeric and 2 * len(numeric) > len(cells))
        )
        or cells
    )


def _completed(columns: Columns, sample: Sample, options: Options) -> Columns:
    free = sample.free(columns)
    if columns.layout is Layout.ITEMS:
        if not columns.rater and len(columns.item) == 1 and not options.item:
            return replace(columns, rater=columns.item[0], item=())
        return columns
    if columns.layout is Layout.RATERS:
        return replace(columns, rater=None, seconds=None)
    if columns.layout is Layout.BOTS:
        return replace(columns, bots=(), responses=())
    if not columns.rater and len(columns.cells) == 1:
        columns = replace(
            columns, count=next((n for n in free if name_key(n) in names.COUNT), None)
        )
    if columns.identifies_items or columns.holds_votes or (columns.bots and not columns.rater):
        others = columns.others(sample.table.columns)
        return replace(columns, one_of_several=any(map(names.is_quality, others)))
    raise sample.ask(
        f"Which column of {sample.table.name} says what was rated?",
        "Name it with --item (repeated, for a key of several columns), or with --prompt and --bot.",
        "item",
    )
