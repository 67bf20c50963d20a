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


def names():
    """Each function, class and method with its parameters; other attributes with none."""
    found = {}
    for name in misstep.__all__:
        value = getattr(misstep, name)
        found[name] = parameters(value) if inspect.isfunction(value) else []
        if not inspect.isclass(value):
            continue
        if issubclass(value, Exception):
            found |= {f"{name}({base.__name__})": [] for base in value.__mro__[1:]}
            continue
        for member, content in inspect.getmembers(value):
            if not member.startswith("_") or member in ("__init__", "__call__"):
                is_method = inspect.isfunction(content) or inspect.ismethod(content)
                found[f"{name}.{member}"] = parameters(content) if is_method else []
    return found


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
