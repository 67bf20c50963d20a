"""The HTTP routes."""

import asyncio
from collections.abc import Callable, Iterable, Sequence, Sized
from concurrent.futures import Future
from typing import Annotated, Any, TypeVar

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field

from misstep.checking.judging import graded
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.items import items_of, unreadable
from misstep.inputs.pools import read_pool
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.item import Item
from misstep.pools.select import Choice, choice_among
from misstep.pools.strategies import RANKING, check_rule
from misstep.rewards.openrlhf import rewards_for
from misstep.rewards.reward import Reward
from misstep.server.guard import Guard
from misstep.server.queue import Queue, QueueFullError
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.concurrency import in_background
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.stopping import require_all_steps
from misstep.version import __version__

T = TypeVar("T")

_PART = "Of a reasoning trace: all, answer or reasoning. By default the server's."


class Solutions(BaseModel):
    solutions: list[Any] = Field(
        description="Each has `problem`, and `steps`, `solution` or `messages`; `id` is optional.",
        examples=[[{"id": "a", "problem": "What is 17 × 23?", "steps": ["17 × 23 = 381."]}]],
    )
    part: str | None = Field(None, description=_PART)
    split: str | None = Field(None, description="paragraphs, lists, lines or sentences")
    turns: str | None = Field(
        None, description="Which replies of a chat count: all, last or several."
    )


class Verdicts(BaseModel):
    verdicts: list[Verdict]


class PoolRecord(BaseModel):
    model_config = ConfigDict(extra="allow")

    problem: str = Field(examples=["What is 2 + 2?"])
    candidates: list[Any] = Field(examples=[[r"2 + 2 = \boxed{5}", r"2 + 2 = \boxed{4}"]])
    strategy: str = Field("best", description="best, weighted or majority")
    aggregate: str = Field("product", description="product, min, last or mean")
    part: str | None = Field(None, description=_PART)


class Queries(BaseModel):
    query: list[str] = Field(description="Each prompt with its completion.")
    prompts: list[str]
    labels: list[Any] | None = Field(None, description="The reference answers, if there are any.")


class RewardOptions(BaseModel):
    """Those of misstep.Reward."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    aggregate: str | None = None
    empty: float | None = None
    unjudged: float | None = None
    unchecked: float | None = None
    part: str | None = None
    split: str | None = None
    answer_weight: float | None = None
    partial_credit: float | None = None
    without_work: float | None = None
    name: str | None = None


def _reply(content: Any, status: int = 200) -> Response:
    return Response(jsonl.encode(content), status, media_type="application/json")


async def _in_thread(work: Callable[[], T]) -> T:
    """In a pool, costly requests could take every thread, and would hold up the exit."""
    return await asyncio.wrap_future(in_background(work))


def _parsed(entry: Any, position: int, fields: Fields) -> list[Item]:
    """An entry that is no solution gets one with a `fault`."""
    row = Row(Record.or_fault(f"solutions[{position}]", entry), position, fields)
    try:
        if row.record.fault:
            raise row.record.fault
        return items_of(row)
    except InputError as error:
        return unreadable(row, str(error).partition("; name one with")[0])


def create_app(
    verifier: BaseVerifier, key: str | None, max_bytes: int, max_queue: int, part: str
) -> FastAPI:
    app = FastAPI(title="misstep", version=__version__, redoc_url=None)
    app.add_middleware(Guard, key=key, max_bytes=max_bytes)
    waiting, identity = Queue(verifier, max_queue), verifier.identity()
    threshold = (
        verifier.own_threshold if verifier.threshold is None else f"{verifier.threshold} (given)"
    )

    def refuse_too_many(entries: Sized) -> None:
        if len(entries) > max_queue:
            raise HTTPException(
                413, f"The request is too large: the limit is {max_queue:,} solutions."
            )

    def submitted(solutions: Sequence[Solution]) -> Future[list[Verdict]]:
        refuse_too_many(solutions)
        try:
            return waiting.submit(solutions)
        except QueueFullError:
            raise HTTPException(429, "The queue is full.", {"Retry-After": "1"}) from None

    async def judged(solutions: Sequence[Solution]) -> list[Verdict]:
        return await asyncio.wrap_future(submitted(solutions))

    class Queued(BaseVerifier):
        def verify(self, solutions: Iterable[Solution]) -> list[Verdict]:
            return submitted(list(solutions)).result()

        def sees_references(self) -> bool:
            return verifier.sees_references()

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        return _reply({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def bad_body(request: Request, error: RequestValidationError) -> Response:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        is_of_the_body = any(fault.startswith("body") for fault in faults)
        advice = " Send JSON, as application/json." if is_of_the_body else ""
        return _reply({"detail": f"{'; '.join(faults)}.{advice}"}, 422)

    @app.exception_handler(400)
    async def unreadable_body(request: Request, error: Exception) -> Response:
        return _reply({"detail": "The body is not JSON in UTF-8, or is nested too deeply."}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/verifier")
    async def describe() -> Response:
        """What is served, as a signature names it."""
        return _reply(
            {
                "identity": identity,
                "threshold": threshold,
                "tuned_on": sorted(verifier.tuned_problems()),
                "max_bytes": max_bytes,
                "max_queue": max_queue,
            }
        )

    @app.post("/v1/verify", response_model=Verdicts)
    async def verify(body: Solutions) -> Response:
        """A verdict for each solution, in order. A bad one among good ones is unjudged."""
        fields = Fields(part=body.part or part, split=body.split, turns=body.turns)

        def read() -> list[Item]:
            refuse_too_many(body.solutions)
            items = []
            for position, entry in enumerate(body.solutions):
                items += _parsed(entry, position, fields)
                refuse_too_many(items)
            return items

        items = await _in_thread(read)
        faults = [item.solution.fault or "" for item in items]
        if faults and all(fault.startswith("solutions[") for fault in faults):
            raise InputError(faults[0])
        verdicts = await judged([item.solution for item in items])
        if any(item.reference for item in items):
            verdicts = await _in_thread(lambda: list(map(graded, items, verdicts)))
        return _reply({"verdicts": [verdict.to_dict() for verdict in verdicts]})

    @app.post("/v1/select", response_model=Choice)
    async def select(body: PoolRecord) -> Response:
        """The best candidate of one problem, by this server's verifier."""
        check_rule(body.strategy, body.aggregate)
        require_all_steps(verifier, RANKING)
        refuse_too_many(body.candidates)
        [problem] = await _in_thread(
            lambda: read_pool([dict(body)], Fields(part=body.part or part))
        )
        verdicts = await judged(problem.solutions())
        choice = await _in_thread(
            lambda: choice_among(problem, verdicts, body.strategy, body.aggregate)
        )
        return _reply(choice.to_dict())

    @app.post("/get_reward")
    async def get_reward(body: Queries, options: Annotated[RewardOptions, Query()]) -> Response:
        """As OpenRLHF asks a remote reward model."""
        require_all_steps(verifier, RANKING)
        refuse_too_many(body.query)
        reward = Reward(Queued(), **{"part": part, **options.model_dump(exclude_none=True)})
        return _reply(
            await _in_thread(lambda: rewards_for(reward, body.query, body.prompts, body.labels))
        )

    return app
