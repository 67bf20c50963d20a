"""Problems → a pool, written under a verifier's guidance."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from misstep.checking.judging import identity_in
from misstep.errors import InputError
from misstep.generation.results import RowResult
from misstep.generation.rows import generate
from misstep.generation.saved_model import with_saved
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import NOT_FOR_PROBLEMS, Fields
from misstep.inputs.pools import Problem
from misstep.inputs.sources import Source
from misstep.llm.bill import current_bill
from misstep.llm.failures import RequestError
from misstep.llm.options import POSTPONING, Connection, ServedTokenizer, Writing
from misstep.llm.policy import Policy
from misstep.llm.stepping import Stepper
from misstep.llm.store import ReplyStore
from misstep.pools.given_scores import refuse_threshold
from misstep.pools.sample import problems_in
from misstep.pools.search.judge import Judge
from misstep.pools.search.methods import Method, beam, particles
from misstep.pools.search.paths import tree_of
from misstep.pools.search.rounds import Plan, Search
from misstep.pools.select import Choice, choice_among
from misstep.pools.strategies import RANKING, check_rule
from misstep.runs.folder import manifest_in, opened
from misstep.runs.format import Manifest
from misstep.runs.migrate import as_begun
from misstep.support import jsonl
from misstep.support.options import picked, takes
from misstep.usage import Usage
from misstep.verdict import Verdict
from misstep.verifiers.loading import VerifierLike, resolve
from misstep.verifiers.stopping import require_all_steps

_REDRAWS = 2


@dataclass(frozen=True)
class Found(Choice):
    record: dict[str, Any] = field(repr=False)
    """The problem's row of the pool."""

    def to_dict(self) -> dict[str, Any]:
        is_unfinished = self.record.get("finished") is False
        return super().to_dict() | ({"finished": False} if is_unfinished else {})


@takes(Writing, Connection, Fields, without=(*NOT_FOR_PROBLEMS, *POSTPONING))
def search(
    problems: Source,
    policy: str,
    verifier: VerifierLike = "symbolic",
    *,
    method: str = "beam",
    n: int = 4,
    width: int | None = None,
    max_steps: int = 40,
    strategy: str = "best",
    aggregate: str = "product",
    seed: int = 0,
    tokenizer: str | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> list[Found]:
    """Search for solutions. Each problem gets a `Choice`, whose `record` is its pool's row.

    Args:
        problems: Files or tables, or the names of Qwen's seven sets.
        policy: "openai:NAME", "openai:NAME@URL", or a TOML file with one of them and its options.
        verifier: A spec or a verifier.
        method: "beam" or "particles".
        n: How many next steps are drawn in a round.
        width: How many paths a beam keeps. The default is √n, and all that tie with them.
        max_steps: The most steps of a path.
        strategy: How a finished path is chosen: "best", "weighted" or "majority".
        aggregate: How a path's step scores combine: "product", "min", "last" or "mean".
        seed: The seed of the policy's sampling and of the search's own draws.
        tokenizer: The policy's hub id or folder, for its chat template. By default its name.
        limit: Only the first problems of each file or set.
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        options: The options of `sample`, for the policy. `max_tokens` limits a whole solution.
    """
    check_rule(strategy, aggregate)
    if min(n, max_steps) < 1:
        raise InputError("`n` and `max_steps` must be at least 1.")
    chosen = _method(method, n, width)
    given = options | {"tokenizer": tokenizer}
    spec, options = with_saved(
        policy, given, Connection, Writing, ServedTokenizer, without=POSTPONING
    )
    connection, writing = picked(Connection, options), picked(Writing, options)
    rows = problems_in(problems, picked(Fields, options), limit)
    with current_bill() as bill:  # So that one cap covers the policy and the verifier.
        writer = Policy(spec, connection, writing, options.get("tokenizer"))
        resolved = resolve(verifier)
    if bill.is_capped and any(m.meter.bill is not bill for m in resolved.language_models()):
        raise InputError("For one max_cost, load the verifier and search within one misstep.Bill.")
    for model in resolved.language_models():
        model.meter.require_a_price()
    if resolved.sees_references():
        raise InputError("A search cannot be guided by a critic that is shown references.")
    refuse_threshold(resolved, None)
    require_all_steps(resolved, RANKING)
    guide = as_begun(identity_in(out, resolved), manifest_in(out))
    plan = Plan(chosen, n, aggregate, max_steps, _REDRAWS if writer.sampling.temperature else 0)
    settings = f"{method},n={n},width={width},max_steps={max_steps},{aggregate},seed={seed}"
    own = writer.identity(continues=True)
    of_policy = {"policy": own.pop("verifier")} | {f"policy {name}": own[name] for name in own}
    manifest = Manifest.of("search", rows, {**guide, **of_policy, "search": settings})

    def work(judge: Judge, position: int, store: ReplyStore) -> RowResult:
        row, spent = rows[position], Usage()
        problem, lot = row["problem"], jsonl.digest([seed, position])
        verdicts = partial(
            judge.verdicts, position=position, problem=problem, store=store, usage=spent
        )
        running = Search(problem, plan, Stepper(writer, problem, store, lot), verdicts, Random(lot))
        try:
            running.run()
            pool = running.pool()
        except RequestError as error:
            nothing = {"candidates": [], "verdicts": [], "search": tree_of(running.paths)}
            return RowResult(row | nothing, running.usage, failure=str(error))
        entries = {
            "candidates": [path.draft.text for path in pool],
            "finished": pool[0].draft.state == "finished",
            "verdicts": [path.verdict and path.verdict.to_dict() for path in pool],
            "verifier_usage": spent.to_dict(),
            "search": tree_of(running.paths),
        }
        return RowResult(row | entries, running.usage)

    with opened(out, manifest) as run:
        results = generate(run, partial(work, Judge(resolved, run)), writer.model, progress)
    return [_found(result.to_dict(), strategy, aggregate) for result in results]


def _method(name: str, n: int, width: int | None) -> Method:
    if name not in ("beam", "particles"):
        raise InputError(f'`method` is beam or particles, not "{name}".')
    if width is not None and (name != "beam" or not 1 <= width <= n):
        raise InputError("`width` is for `method='beam'`, and from 1 to `n`.")
    return partial(beam, width=width) if name == "beam" else particles


def _found(record: dict[str, Any], strategy: str, aggregate: str) -> Found:
    """As `select` chooses from the pool."""
    is_unfinished = record.get("finished") is False
    candidates = [Candidate([], text, met_the_limit=is_unfinished) for text in record["candidates"]]
    problem = Problem(record["id"], record["problem"], None, None, "", candidates)
    verdicts = list(map(Verdict.from_dict, record.get("verdicts", [])))
    return Found(**choice_among(problem, verdicts, strategy, aggregate).to_dict(), record=record)
