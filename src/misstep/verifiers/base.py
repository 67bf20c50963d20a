"""What a verifier is, and the base that ours and users' extend."""

import inspect
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Literal, Protocol

from misstep.errors import InputError
from misstep.runs.identity import WRAPS, joined
from misstep.solution import Solution, obstacle, with_references
from misstep.verdict import DEFAULT_THRESHOLD, Verdict
from misstep.verifiers.config import Config
from misstep.verifiers.fitting import fitted
from misstep.verifiers.jobs import Job, identified, windows
from misstep.verifiers.setting import Setting, context_with, lent, setting_of

if TYPE_CHECKING:
    from misstep.llm.chat import LanguageModel

USUAL_BATCH = 64


class Verifier(Protocol):
    """Anything with this one method works wherever misstep's own verifiers do."""

    def verify(self, solutions: Sequence[Solution]) -> Sequence[Verdict]:
        """Return one verdict for each solution, in the same order."""


class BaseVerifier:
    """The base of misstep's verifiers, and of yours. Implement either `verify` or `stream`.

    ```python
    class Terse(misstep.BaseVerifier):
        signature = "terse-80"

        def verify(self, solutions):
            return [
                misstep.Verdict(scores=[float(len(step) <= 80) for step in solution.steps])
                for solution in solutions
            ]
    ```

    Verifiers that it holds as attributes are its members, and every default here follows them.
    """

    signature: str
    """Names it in results, and keeps run folders apart. By default, the name of its class."""
    threshold: float | None = None
    """Steps are decided anew at this score. None lets the verifier's own decisions stand."""
    own_threshold = f"{DEFAULT_THRESHOLD} (default)"
    """How a signature describes those decisions."""
    public_options: Collection[str] = ()
    """The options whose texts hold no secret. Other texts are never stored."""
    loaded_from: Config | None = None
    """The spec and the options from which `load` or `combine` made it."""
    _is_prepared = False
    _tuned_on: frozenset[str] = frozenset()
    """For verdicts that a folder or a server has decided: the problems of that threshold."""

    def __init_subclass__(cls) -> None:
        if (
            "verify" in vars(cls)
            and "stream" not in vars(cls)
            and cls.stream is not BaseVerifier.stream
        ):
            raise InputError(
                f"{cls.__name__}.verify would be passed over, since its base implements stream. "
                "Implement stream, or hold the other verifier as an attribute."
            )

    def verify(self, solutions: Iterable[Solution]) -> list[Verdict]:
        """Return one verdict for each solution, in the same order."""
        return verdicts_of(self, solutions)

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        """From (position, solution) to (position, verdict), each when ready, in any order.

        `threshold` is applied afterwards, so that a run can be decided anew from its scores.
        """
        if type(self).verify is BaseVerifier.verify:
            raise InputError(f"{type(self).__name__} must implement verify or stream.")
        return in_batches(self, jobs, self.batch_size)

    def identity(self) -> dict[str, str]:
        """All that decides the scores. A run folder is resumed only if this is unchanged."""
        return {**_joint_identity(self.members()), "verifier": name_of(self)}

    def members(self) -> "list[BaseVerifier]":
        """The verifiers to which it passes work."""
        return held_by(self)

    def setting(self) -> Setting:
        """The run that it is working for: its `benchmark`'s name and its `folder`, or None."""
        return setting_of(self)

    @cached_property
    def batch_size(self) -> int:
        """How many solutions it should be given at once."""
        return max([USUAL_BATCH, *(member.batch_size for member in self.members())])

    @cached_property
    def runs_on(self) -> Literal["cpu", "gpu", "server"]:
        """A copy on Ray gets a GPU for "gpu". Work on a "server" gains nothing from copies."""
        return "gpu" if any(member.runs_on == "gpu" for member in self.members()) else "cpu"

    def prepare(self) -> None:
        """Load what is heavy. It is called once, before the first solution, if there is any."""
        for member in self.members():
            member.prepare_once()

    def as_copy(self, number: int, gpus: float | None) -> None:
        """Called on each of several copies before it works.

        In local processes, `number` counts them from 0 and `gpus` is None. On Ray, `gpus` is what
        each copy has been given.
        """
        for member in self.members():
            member.as_copy(number, gpus)

    # The rest serves misstep itself, and may change.

    def prepare_once(self) -> None:
        if not self._is_prepared:
            self.prepare()
            self._is_prepared = True

    def stops_at(self) -> set[float]:
        """With `--stop-at-error`, the thresholds at which it or a member stops scoring."""
        return set().union(*(member.stops_at() for member in self.members()))

    def sees_references(self) -> bool:
        """Whether it or a member is to be shown references. No other verifier is given any."""
        return any(member.sees_references() for member in self.members())

    def prompts_for_agents(self) -> list[str]:
        """The names of the prompts that it and its members use for trajectories alone."""
        return [name for member in self.members() for name in member.prompts_for_agents()]

    def recorded_ids(self) -> set[str] | None:
        """If it only looks verdicts up, and so needs no text: the ids that it has verdicts for."""
        return None

    def language_models(self) -> "list[LanguageModel]":
        """Those that it and its members ask."""
        return [model for member in self.members() for model in member.language_models()]

    def tuned_problems(self, *, own_threshold: bool = True) -> frozenset[str]:
        """Hashes of the problems on which its members were tuned, and perhaps its own threshold."""
        threshold = self.loaded_from and self.loaded_from.threshold
        own = threshold.tuned_on if threshold else self._tuned_on
        own_threshold |= bool(self.loaded_from and self.loaded_from.is_fitted)
        of_members = (member.tuned_problems() for member in self.deciding_members())
        return frozenset(own if own_threshold else ()).union(*of_members)

    def deciding_members(self) -> "list[BaseVerifier]":
        """The members whose own thresholds play a part in its verdicts."""
        return self.members()


def name_of(verifier: object) -> str:
    signature = getattr(verifier, "signature", type(verifier).__qualname__)
    return str(signature() if inspect.ismethod(signature) else signature)


def saveable(verifier: BaseVerifier) -> Config | None:
    """The configuration that loads the verifier again, or None if it was not made from specs."""
    config = verifier.loaded_from
    return config if config and config.is_complete else None


def asked_threshold(verifier: BaseVerifier) -> float | None:
    """The threshold that the user gave with `--threshold`, or None.

    A class or a TOML file may set another.
    """
    given = verifier.loaded_from and verifier.loaded_from.threshold
    return verifier.threshold if given and given.is_asked_for else None


def verdicts_of(verifier: BaseVerifier, solutions: Iterable[Solution]) -> list[Verdict]:
    """In order, at the verifier's threshold."""
    verdicts = dict(checked_stream(verifier, enumerate(solutions)))
    return [verdicts[position].at_threshold(verifier.threshold) for position in sorted(verdicts)]


def checked_stream(verifier: BaseVerifier, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
    """The verifier's stream, with what is past a limit kept out, and each verdict made to fit."""
    refused: deque[tuple[int, Verdict]] = deque()
    waiting: dict[int, Solution] = {}
    sees_references = verifier.sees_references()

    def admit() -> Iterator[Job]:
        for position, given in jobs:
            solution = identified(given, position)
            solution = solution if sees_references else with_references(solution, {})
            if reason := obstacle(solution):
                refused.append((position, fitted(Verdict.unjudged(solution, reason), solution)))
            else:
                waiting[position] = solution
                yield position, solution

    admitted = admit()
    if (first := next(admitted, None)) is None:
        yield from refused
        return
    admitted = chain([first], admitted)
    fault = f"{name_of(verifier)}: stream must yield (position, misstep.Verdict) once for each job."
    for result in _in_its_setting(verifier, admitted, waiting):
        match result:
            case position, Verdict() as verdict if position in waiting:
                yield position, fitted(verdict, waiting.pop(position))
            case _:
                raise InputError(fault)
        while refused:
            yield refused.popleft()
    if waiting or any(admitted):
        raise InputError(fault)
    yield from refused


def _in_its_setting(
    verifier: BaseVerifier, jobs: Iterable[Job], waiting: dict[int, Solution]
) -> Iterator[object]:
    """What the verifier's stream yields. It keeps its setting wherever the results are read."""
    setting = setting_of(verifier, next(iter(waiting.values())))
    context, end = context_with(setting), object()
    module = type(verifier).__module__
    is_users_code = module == "misstep.verifiers.adapted" or not module.startswith("misstep.")
    members = partial(_members_at_any_depth, verifier)
    with lent(setting, verifier, members, waiting) if is_users_code else nullcontext():
        context.run(verifier.prepare_once)
        results = iter(context.run(verifier.stream, jobs))
        while (result := context.run(next, results, end)) is not end:
            yield result


def _members_at_any_depth(verifier: BaseVerifier) -> Iterator[BaseVerifier]:
    for member in verifier.members():
        yield member
        yield from _members_at_any_depth(member)


def in_batches(verifier: Verifier, jobs: Iterable[Job], size: int) -> Iterator[tuple[int, Verdict]]:
    """A stream, made of calls to `verify`."""
    method = f"{type(verifier).__name__}.verify"
    for window in windows(jobs, size):
        positions, solutions = zip(*window, strict=True)
        returned: object = verifier.verify(list(solutions))
        given = list(returned) if isinstance(returned, Iterable) else []
        mapped = [Verdict.from_dict(item) if isinstance(item, Mapping) else item for item in given]
        verdicts = [item for item in mapped if isinstance(item, Verdict)]
        if others := [item for item in mapped if not isinstance(item, Verdict)]:
            raise InputError(f"{method} must return misstep.Verdicts, not {others[0]!r:.60}.")
        if len(verdicts) != len(solutions):
            raise InputError(
                f"{method} returned {len(verdicts)} verdicts for {len(solutions)} solutions. "
                "It must return a list with one misstep.Verdict for each."
            )
        ids = {solution.id for solution in solutions}
        if any(v.id != s.id and v.id in ids for v, s in zip(verdicts, solutions, strict=True)):
            raise InputError(f"{method} must keep the solutions' order and ids.")
        yield from zip(positions, verdicts, strict=True)


def held_by(owner: object) -> list[BaseVerifier]:
    """The verifiers among an object's attributes: also in lists, dicts and plain wrappers."""
    found: list[BaseVerifier] = []
    seen, unsearched = {id(owner)}, deque([owner])
    while unsearched:
        for value in _attributes(unsearched.popleft()):
            if hasattr(type(value), "verify") and id(value) not in seen:
                seen.add(id(value))
                if isinstance(value, BaseVerifier):
                    found.append(value)
                else:
                    unsearched.append(value)
    return found


def _attributes(owner: object) -> Iterator[object]:
    for value in {**vars(type(owner)), **getattr(owner, "__dict__", {})}.values():
        if isinstance(value, dict):
            yield from list(value.values())  # Another thread may be adding to it.
        else:
            yield from value if isinstance(value, list | tuple) else [value]


def _joint_identity(members: Sequence[BaseVerifier]) -> dict[str, str]:
    identities = []
    for member in members:
        identity = member.identity()
        inner = f"({identity[WRAPS]})" if WRAPS in identity else ""
        threshold = "" if member.threshold is None else f" above {member.threshold}"
        identities.append({**identity, WRAPS: identity["verifier"] + inner + threshold})
    return joined(identities)
