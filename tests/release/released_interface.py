"""The public names, parameters, flags and routes of the misstep that is imported."""

import inspect
import sys

import typer.main
from real_server import started
from support import fetch_json

import misstep
from misstep.cli.app import app


def parameters(function):
    return [
        {
            "name": p.name,
            "kind": p.kind.name,
            "default": None if p.default is p.empty else repr(p.default),
        }
        for p in inspect.signature(function).parameters.values()
    ]


# What the manual shows of each class. Any other attribute may change.
MEMBERS = {
    "BaseVerifier": "verify stream public_options identity threshold own_threshold setting prepare "
    "as_copy runs_on members batch_size",
    "Benchmark": "items counts figures lower_is_better reads_later_steps title metric_title "
    "published published_in",
    "Choice": "to_dict",
    "Evaluation": "to_dict to_text",
    "Finding": "__init__ to_dict",
    "Item": "__init__",
    "Reward": "__init__ __call__ steps",
    "Solution": "__init__ from_text to_dict",
    "Verdict": "__init__ to_dict from_first_error unjudged judged at_threshold",
    "Verifier": "verify",
}


def is_function(value):
    return inspect.isfunction(value) or inspect.ismethod(value)


def names():
    """Each function and method with its parameters; a class or another attribute with none."""
    found = {name: getattr(misstep, name) for name in (*misstep.__all__, "filter")}
    for name, value in list(found.items()):
        if inspect.isclass(value) and issubclass(value, misstep.MisstepError):
            found |= {f"{name}({base.__name__})": None for base in value.__mro__[1:]}
        for member in MEMBERS.get(name, "").split():
            if hasattr(value, member):  # Else the test against the release names it as lost.
                found[f"{name}.{member}"] = getattr(value, member)
    return {n: parameters(each) if is_function(each) else [] for n, each in found.items()}


def flags(command=None, path="misstep"):
    """Each flag with its default, and each argument by its place."""
    command = command or typer.main.get_command(app)
    found = {}
    for place, argument in enumerate(p for p in command.params if p.param_type_name == "argument"):
        found[f"{path} argument {place}"] = {"required": argument.required}
    for option in (p for p in command.params if p.param_type_name == "option"):
        traits = {"required": option.required, "default": option.default, "is_flag": option.is_flag}
        found |= {f"{path} {flag}": traits for flag in option.opts}
    for name, inner in getattr(command, "commands", {}).items():
        found |= flags(inner, f"{path} {name}")
    return found


def routes():
    """Each route, and each field of the bodies that they take and return."""
    with started(sys.executable, "-m", "misstep", "serve") as server:
        described = fetch_json(f"{server.url}/openapi.json")
        identity = fetch_json(f"{server.url}/v1/verifier")
    found = [f"{verb} {path}" for path, verbs in described["paths"].items() for verb in verbs]
    for name in ("Solutions", "Verdicts", "Verdict", "Finding", "PoolRecord", "Choice"):
        found += [f"{name}.{key}" for key in described["components"]["schemas"][name]["properties"]]
    return found + [f"/v1/verifier.{key}" for key in identity]
