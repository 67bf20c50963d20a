"""A user's own file, in ProcessBench's layout."""

import warnings
from functools import partial

from misstep.answers.grading import is_right
from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import Loaded, grouped
from misstep.benchmarks.metrics.first_error import FalseAlarms, FirstErrorAccuracy
from misstep.benchmarks.registry import LABELLED
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.items import is_unlabelled, item_of, stated_answer
from misstep.inputs.labelled import labelled_rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, name_of
from misstep.item import Item
from misstep.solution import with_references
from misstep.support.tables import counted


def labelled_file(source: Source = "") -> Definition:
    """Without a source, the definition serves for verdicts that exist already."""
    return Definition(
        name=LABELLED,
        title="Labelled solutions",
        load=partial(_load, source),
        metrics=[FirstErrorAccuracy(), FalseAlarms()],
        headline=("f1",),
        headline_title="F1",
        has_users_data=True,
        reads_later_steps=False,
    )


def _load(source: Source, options: DataOptions) -> Loaded:
    name = name_of(source)
    if options.data:
        raise InputError(f"{name} is the data already. Leave out `data`.")
    whole, unlabelled = read_labelled(source, options.fields, "all")
    if not whole:
        raise InputError(f"{name} has no labelled row.")
    if unlabelled:
        message = f"{name}: left out {counted(unlabelled, 'row')} without a label."
        warnings.warn(message, stacklevel=4)
    items = options.narrowed(whole)
    return Loaded(items, len(items) < len(whole))


def read_labelled(source: Source, fields: Fields, default_subset: str) -> tuple[list[Item], int]:
    """The items, and the number of rows without a label."""
    clean_is_blank: list[bool] = []

    def labelled(row: Row) -> Item | None:
        record = row.record
        if is_unlabelled(record):
            return None
        is_correct = record.boolean("final_answer_correct")
        item = item_of(row, with_reference=is_correct is None and bool(fields.answer_field))
        if item.reference:
            is_correct = is_right(item.reference, stated_answer(item), item.solution.problem)
        labels = {
            "subset": str(record.get("subset") or default_subset),
            "generator": str(record.get("generator") or "") or None,
            "final_answer_correct": is_correct,
            "label": row.label(item.solution),
        }
        if labels["label"] == -1:
            clean_is_blank.append(row.has_blank_label)
        known = {name: value for name, value in labels.items() if value is not None}
        solution = with_references(item.solution, row.references)
        return Item(solution, known, metadata=item.metadata, text=item.text)

    found = list(labelled_rows(source, fields).read(labelled))
    if any(clean_is_blank) and not all(clean_is_blank):
        warnings.warn(
            f"{name_of(source)} marks clean solutions by a number, but also has "
            f"{counted(sum(clean_is_blank), 'blank label')}. A blank counts as clean, so remove "
            "the rows that are not labelled yet.",
            stacklevel=5,
        )
    items = [item for item in found if item]
    ordered = grouped(items, lambda item: (item.labels["subset"], item.solution.problem))
    return ordered, len(found) - len(items)
