"""`--dry-run`, `--requests` and `--batch`: a run's work is done once with no request sent.

That finds the requests which have no reply yet, whatever the work is. A batch stores replies to
them, and the work is rehearsed again, until the real run finds all that it asks for.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from misstep.errors import InputError
from misstep.llm.batch_lines import in_files, is_ours, line_for
from misstep.llm.batches import Batches, require_no_open_batch
from misstep.llm.plan import NothingSent, Plan
from misstep.llm.store import ReplyStore
from misstep.support import jsonl

if TYPE_CHECKING:
    from misstep.llm.chat import LanguageModel


def is_dry(models: Sequence["LanguageModel"]) -> bool:
    return any(model.options.dry_run for model in models)


def needs_rehearsal(models: Sequence["LanguageModel"]) -> bool:
    return any(model.options.is_postponing or model.others.has_batch_files for model in models)


def rehearse(
    models: Sequence["LanguageModel"], store: ReplyStore, work: Callable[[], object], progress: bool
) -> None:
    """Raises NothingSent after `--dry-run` or `--requests`. Most runs need no rehearsal."""

    def rehearsed(plan: Plan) -> Plan:
        store.plan = plan
        try:
            work()
        finally:
            store.plan = None
            store.rewind()
        for model in models:
            model.others.require_a_match(plan.keys, store)
        return plan

    if needs_rehearsal(models):
        store.of_other_members = {}
    if any(model.options.sends_nothing for model in models):
        require_no_open_batch(store.folder)
        plan = rehearsed(Plan(is_dry=is_dry(models), sends_nothing=True))
        if not plan.is_dry:
            path = next(filter(None, (model.options.requests for model in models)))
            plan.estimate.files = _written(plan, Path(path).expanduser())
        raise NothingSent(plan.estimate)
    if any(model.options.batch for model in models):
        _in_batches(Batches(models, store, progress), lambda: rehearsed(Plan()), store)
        return
    require_no_open_batch(store.folder)
    if needs_rehearsal(models):  # To see that the output of the user's batch belongs to this run.
        rehearsed(Plan(sends_nothing=True))


def _in_batches(batches: Batches, rehearsed: Callable[[], Plan], store: ReplyStore) -> None:
    batches.collect()
    plan = rehearsed()
    while answered := batches.run(plan.requests):
        plan = rehearsed()
        if not answered & plan.keys:
            raise InputError(
                "The run no longer asks what its batch has answered, so it would never end. "
                "`batch` needs a verifier that sends the same prompts each time."
            )
    store.given_up = batches.given_up


def _written(plan: Plan, path: Path) -> list[str]:
    """Past the limits of one batch, NAME.jsonl is followed by NAME.2.jsonl and so on."""
    lines = []
    for model, key, (wanted, _), had in plan.requests:
        request = model.likeliest(wanted)
        lines.append(line_for(key, had, request, model.body(request)))
    files = list(in_files(lines)) or [[]]
    paths = [path, *(path.with_stem(f"{path.stem}.{n + 1}") for n in range(1, len(files)))]
    for taken in filter(_holds_other_data, paths):
        raise InputError(f"{taken} exists, and holds other data. Give `requests` another name.")
    for target, file in zip(paths, files, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        with jsonl.replacing(target) as output:
            output.writelines(line.text for line in file)
    return list(map(str, paths))


def _holds_other_data(path: Path) -> bool:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return False
    with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        first = json.loads(file.readline() if path.is_file() else "")
        return not (is_ours(first["custom_id"]) and "body" in first)
    return True
