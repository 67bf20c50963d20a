"""A program written against the latest release's manual keeps working."""

import json
from pathlib import Path

import released_interface

RELEASE = Path(__file__).parent / "interface"


def released(name):
    return json.loads((RELEASE / f"{name}.json").read_text())


def positional(parameters):
    return [p["name"] for p in parameters if p["kind"] == "POSITIONAL_OR_KEYWORD"]


def command_of(flag):
    return flag.partition(" -")[0].partition(" argument")[0]


def test_every_call_is_still_valid():
    today = released_interface.names()
    for name, old in released("names").items():
        new = today[name]
        assert positional(new)[: len(positional(old))] == positional(old), name
        defaults = {p["name"]: p["default"] for p in new if not p["kind"].startswith("VAR_")}
        for parameter in (p for p in old if not p["kind"].startswith("VAR_")):
            default = defaults.pop(parameter["name"])
            assert parameter["default"] in (None, default), name
        assert None not in defaults.values(), f"{name} has a new required parameter"


def test_every_flag_is_still_there():
    today = released_interface.flags()
    for flag, old in released("flags").items():
        new = today.pop(flag)
        assert new["required"] <= old["required"], flag
        assert (new.get("default"), new.get("is_flag")) == (old.get("default"), old.get("is_flag"))
    commands = set(map(command_of, released("flags")))
    assert [f for f in today if command_of(f) in commands and today[f]["required"]] == []


def test_every_route_and_field_is_still_there():
    assert set(released("routes")) <= set(released_interface.routes())
