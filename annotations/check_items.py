"""Writes the made-up tasks whose answers are known. `annotations.checks` hands them out."""

from annotations import places
from annotations.checks import is_right
from annotations.drafts import MAX_ARMS
from annotations.models import Check, Round, Task
from annotations.rubrics import Criterion, Rubric
from annotations.validation import require_valid_fields
from evalsite.errors import UserError
from evalsite.tables import shown

MAX_CHECKS = 500
LONGEST_RESPONSE = 20_000
VOTES = 3


def responses_per_task(round: Round) -> int:
    return 2 if round.is_paired else 1 if round.is_live else round.arms.count()


def save_check(check: Check) -> None:
    """Add or edit a check. The answers that raters have given to it are marked again."""
    with places.locked(check.round_id) as round:
        _validate(round, check)
        stored = round.checks.filter(pk=check.pk).first()
        if stored is None and round.checks.count() >= MAX_CHECKS:
            raise UserError(f"A round holds at most {MAX_CHECKS} checks.")
        if stored and _shape(stored) != _shape(check) and stored.tasks.exists():
            raise UserError(
                "Raters have seen this item, so its purpose and its number of responses must "
                "stay. Add a new item instead."
            )
        check.save()
        answered = list(check.tasks.filter(passed__isnull=False).only("labels", "quiz"))
        for task in answered:
            task.passed = is_right(check, bytes(task.labels))
        Task.objects.bulk_update(answered, ["passed"], batch_size=500)


def delete_check(check: Check) -> None:
    """Raters' answers to it go too."""
    with places.locked(check.round_id):
        check.delete()


def _shape(check: Check) -> tuple[str, int]:
    return check.purpose, len(check.responses)


def _validate(round: Round, check: Check) -> None:
    require_valid_fields(check, exclude=["responses", "expected"])
    if round.is_live and check.purpose == Check.Purpose.GOLD:
        raise UserError("A gold item cannot pass for a live chat. Use another kind of check.")
    count = len(check.responses)
    if round.is_paired and count != 2:
        raise UserError("A side-by-side item needs both responses.")
    if not 1 <= count <= MAX_ARMS or max(map(len, check.responses)) > LONGEST_RESPONSE:
        raise UserError(
            f"Write 1 to {MAX_ARMS} responses, of {LONGEST_RESPONSE:,} characters each at most."
        )
    if check.repeats and len(check.repeats) != count:
        raise UserError("The repetition notes need a list of prompts, or [], for each response.")
    if any(
        len("".join(texts)) > LONGEST_RESPONSE for texts in (check.earlier_turns, *check.repeats)
    ):
        raise UserError(
            f"Keep the earlier turns, and each repetition note, to {LONGEST_RESPONSE:,} characters."
        )
    sizes = [VOTES if round.is_paired else len(each.labels) for each in round.rubric.criteria]
    if [len(row) for row in check.expected] != [len(sizes)] * (1 if round.is_paired else count):
        raise UserError("The right answers need a list of labels per response and criterion.")
    cells = [cell for row in check.expected for cell in zip(row, sizes, strict=True)]
    if any(label not in range(size) for labels, size in cells for label in labels):
        raise UserError("A right answer is not one of its criterion's labels.")
    if not any(0 < len(set(labels)) < size for labels, size in cells):
        raise UserError("Nobody could fail this item. Tick the right labels for some criterion.")


def refit_checks(round: Round, before: Round) -> None:
    """Carry the right answers over to a draft's new rubric, or refuse if they would be lost."""
    for check in round.checks.order_by("pk"):
        try:
            if round.is_paired != before.is_paired:
                raise UserError("It was written for another kind of round.")
            check.expected = [_refit(row, before, round) for row in check.expected]
            _validate(round, check)
        except UserError as error:
            raise UserError(
                f"The check {shown(check.prompt)} does not fit the new design. {error} "
                "Edit or delete it first."
            ) from None
        check.save(update_fields=["expected"])


def _refit(row: list[list[int]], before: Round, after: Round) -> list[list[int]]:
    refitted: dict[str, list[int]] = {each.name: [] for each in after.rubric.criteria}
    for old, labels in zip(before.rubric.criteria, row, strict=True):
        new = successor(old, before.rubric, after.rubric)
        if labels and (new is None or not (after.is_paired or _same_scale(old, new))):
            raise UserError(f"It has right answers on the old scale of {old.name}.")
        if new:
            refitted[new.name] = labels
    return list(refitted.values())


def _same_scale(old: Criterion, new: Criterion) -> bool:
    """Labels may be reworded, but not added, removed or moved."""
    place = {label.name: index for index, label in enumerate(old.labels)}
    unmoved = (place.get(label.name, index) == index for index, label in enumerate(new.labels))
    return len(old.labels) == len(new.labels) and all(unmoved)


def successor(criterion: Criterion, before: Rubric, after: Rubric) -> Criterion | None:
    """The criterion of that name, or else the one that differs from it in name alone."""
    old_names = {each.name for each in before.criteria}
    named = [each for each in after.criteria if each.name == criterion.name]
    renamed = [
        each
        for each in after.criteria
        if each.name not in old_names
        and (each.question, each.labels) == (criterion.question, criterion.labels)
    ]
    return next(iter(named + renamed), None)
