"""The checks that apply, one after another."""

import os
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from misstep.answers.comparison import same_answer
from misstep.diagnosis import prms, servers
from misstep.diagnosis.results import Diagnosis, Outcome
from misstep.errors import InputError
from misstep.solution import Solution, with_references
from misstep.support.extras import has
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.loading import VerifierLike, load, resolve
from misstep.verifiers.prm import Prm
from misstep.version import __version__

_PACKAGES = "torch transformers tokenizers accelerate peft openai math-verify fastapi ray".split()
_PROBLEM = "A box holds 17 tiles. How many tiles are in 23 boxes?"
_RIGHT_AND_WRONG = [
    Solution(_PROBLEM, ["Multiply the tiles by the boxes.", f"17 × 23 = {n}.", f"\\boxed{{{n}}}"])
    for n in (391, 381)
]


def doctor(verifier: VerifierLike | None = None, **options: Any) -> Diagnosis:
    """Test this machine, and a verifier if one is given, against known answers.

    Args:
        verifier: A spec or a verifier. A language model is sent a few requests.
        options: The options of `load`. Without a spec, only `device` applies.
    """
    options = {name: value for name, value in options.items() if value is not None}
    spec = verifier if isinstance(verifier, str | os.PathLike) else None
    if spec is None and (unused := options.keys() - {"device"}):
        raise InputError(f"`{min(unused)}` goes with a verifier's spec, given by `verifier`.")
    found = Diagnosis(
        {"system": platform.platform(), "python": platform.python_version()},
        {"misstep": __version__, **{name: _version(name) for name in _PACKAGES}},
    )
    found.run("checker", _checker)
    found.run("answers", _answers)
    if has("prm"):
        from misstep.diagnosis.machine import examine

        examine(found, options.get("device"))
    else:
        found.notes.append("engine: the extra prm is not installed, so no PRM runs here")
    if verifier is not None:
        _examine(found, partial(load, spec, **options) if spec else partial(resolve, verifier))
    return found


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _checker() -> Outcome:
    steps = [verdict.first_error for verdict in load().verify(_RIGHT_AND_WRONG)]
    return steps == [-1, 1], "17 × 23 is 391, and not 381"


def _answers() -> Outcome:
    found = [same_answer(answer, r"\frac{1}{\sqrt{2}}") for answer in (r"\sqrt{2}/2", "1/2")]
    return found == [True, False], "1/√2 is √2/2, and not 1/2"


def _examine(found: Diagnosis, made: Callable[[], BaseVerifier]) -> None:
    loaded: list[BaseVerifier] = []

    def loading() -> Outcome:
        loaded.append(made())
        return True, ", ".join(f"{name} {text}" for name, text in loaded[0].identity().items())

    if not found.run("loading", loading):
        return
    leaves = list(_leaves(loaded[0]))
    for leaf in leaves:
        prefix = f"{leaf.signature}: " if leaves[1:] else ""
        if isinstance(leaf, Prm):
            checks = prms.checks(leaf)
        else:
            checks = [
                each for model in leaf.language_models() for each in servers.checks(leaf, model)
            ]
        for name, check in checks:
            # Without access, every later check would fail alike.
            if not found.run(prefix + name, check) and name == servers.KEY:
                return
    found.run("verdicts", partial(_verdicts, loaded[0]))


def _leaves(verifier: BaseVerifier) -> Iterator[BaseVerifier]:
    members = verifier.members()
    yield from (leaf for member in members for leaf in _leaves(member)) if members else [verifier]


def _verdicts(verifier: BaseVerifier) -> Outcome:
    """A verifier that errs is weak, and not broken. One that gives no verdict is broken."""
    if verifier.recorded_ids() is not None:
        return None, "a recorded verifier judges no new solution"
    references = {"reference_answer": "391", "reference_solution": "17 × 23 = 391"}
    right, wrong = verifier.verify([with_references(s, references) for s in _RIGHT_AND_WRONG])
    if unjudged := [verdict for verdict in (right, wrong) if verdict.first_error is None]:
        return False, f"a short solution was left unjudged: {unjudged[0].reason}"
    on_right = "passes" if right.first_error == -1 else "flags"
    on_wrong = "finds" if wrong.first_error == 1 else "misses"
    return True, f"it {on_right} a right solution, and {on_wrong} the wrong step of another"
