"""Writes the manual's pages on the commands and on the Python interface, from the code.

python tools/write_reference.py
"""

import inspect
import re
import textwrap
from collections import Counter, defaultdict
from dataclasses import fields, is_dataclass
from pathlib import Path

import misstep
from misstep.cli.app import commands
from misstep.cli.help import FIRST_RUN, OTHERS, examples_in, options_of

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- `make docs` writes this page from the code. Edit the code instead. -->"

COMMANDS = """\
# Commands

`misstep COMMAND --help` prints what this page says of one command. The options that many commands
take stand once, under [Shared options](#shared-options), and a command may take only a part of a
group. Defaults are given in brackets."""

PYTHON = """\
# Python

These names are the public interface, and all modules below `misstep` are private.

- Wherever a verifier is taken, a spec such as `"symbolic"` works too. To use one more than once,
  or to give it options such as `max_cost`, [load](#load) it first.
- Wherever an input file is taken, a list of dicts, a pandas DataFrame or a Hugging Face Dataset
  works too.
- The keywords are the [commands' options](commands.md) with underscores. Those that many
  functions take stand once, under [Shared arguments](#shared-arguments).
- `from misstep import *` leaves out `filter`, which would hide Python's own."""

# Other attributes of these classes are not public, though they have no underscore.
METHODS = {
    "Choice": ["to_dict"],
    "Evaluation": ["to_dict", "to_text"],
    "Reward": ["__call__", "steps", "tokens"],
    "Solution": ["from_text"],
    "Verdict": ["from_first_error", "unjudged", "at_threshold", "to_dict"],
    "Verifier": ["verify"],
}
# Users make these. The other classes are returned to them, or extended by them.
CONSTRUCTED = {"Finding", "Reward", "Solution"}
DESCRIBED_IN = {
    "BaseVerifier": "[Your own verifier](extending.md#what-a-verifier-can-define)",
    "Benchmark": "[Your own benchmark](extending.md#a-benchmark)",
    "Diagnosis": "[Testing your setup](doctor.md)",
    "Item": "[Your own benchmark](extending.md#a-benchmark)",
    "Verdict": "[Verdicts](verdicts.md)",
}
LEAST_SHARED = 4
GENERAL = "General"


def paragraphs(text):
    return [" ".join(each.split()) for each in inspect.cleandoc(text).split("\n\n")]


def wrapped(text, indent=""):
    # A tag such as <think> would vanish from the page.
    text = re.sub(r"(?<!`)<\w+>", r"`\g<0>`", text)
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def listed(entries):
    return "\n".join(wrapped(f"- `{name}`: {text}", "  ") for name, text in entries)


def entry(option):
    names = ", ".join(sorted([*option.opts, *option.secondary_opts], key=len))
    has_default = not option.is_flag and option.default is not None
    first, stop, rest = re.split(r"(\.(?= |$)|$)", option.help, maxsplit=1)
    text = first + f" ({option.default})" * has_default + " (required)" * option.required
    return f"{names} {option.metavar or ''}".strip(), text + stop + rest


def shared_options():
    """The group of each option that many commands take, even if one of them shows it first."""
    panels = defaultdict(list)
    for command in commands().values():
        for option in options_of(command):
            panels[entry(option)].append(option.rich_help_panel)
    return {
        each: next((panel for panel in own if panel not in (FIRST_RUN, OTHERS)), GENERAL)
        for each, own in panels.items()
        if len(own) >= LEAST_SHARED
    }


def commands_page():
    parts, shared = [COMMANDS], shared_options()
    for name, command in commands().items():
        parts += command_section(name, command, shared)
    parts.append("## Shared options")
    for panel in dict.fromkeys(shared.values()):
        parts += [f"### {panel}", listed(each for each in shared if shared[each] == panel)]
    return parts


def command_section(name, command, shared):
    arguments = [each for each in command.params if each not in options_of(command)]
    entries = [(each.metavar + "..." * (each.nargs != 1), each.help) for each in arguments]
    entries += map(entry, options_of(command))
    general = [
        f"`{each[0].split()[0].strip(',')}`" for each in entries if shared.get(each) == GENERAL
    ]
    panels = [p for p in dict.fromkeys(shared.values()) if p in map(shared.get, entries)]
    links = ", ".join(general + [f"[{p}](#{p.lower()})" for p in panels if p != GENERAL])
    return [
        f"## {name}",
        *map(wrapped, paragraphs(command.help.partition("Example")[0].strip())),
        "\n".join(["```sh", *examples_in(command.help), "```"]),
        listed(dict.fromkeys(each for each in entries if each not in shared)),
        links and wrapped(f"Shared options: {links}."),
    ]


def call_of(name, function):
    """The signature as it is written in the source, without the annotations."""
    written = inspect.signature(inspect.unwrap(function)).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in written if each.name != "self"]
    call = f"{name}{inspect.Signature(plain)}"
    return f"```python\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```"


def arguments_in(text):
    entries = re.split(r"^    (\w+): ", text, flags=re.MULTILINE)[1:]
    return list(zip(entries[::2], (paragraphs(each)[0] for each in entries[1::2]), strict=True))


def described(value, shared=()):
    """A docstring as Markdown: paragraphs, examples, and a list for its arguments or attributes."""
    for block in re.split(r"\n\n(?![^`]*```\n)", inspect.getdoc(value) or ""):
        heading, _, body = block.partition("\n")
        if heading in ("Args:", "Attributes:"):
            yield listed(each for each in arguments_in(body) if each not in shared)
        elif block.startswith("```"):
            yield block
        elif not block.startswith(">>>"):
            yield wrapped(paragraphs(block)[0])


def class_section(name, value):
    yield f"### {name}"
    if name in CONSTRUCTED:
        yield call_of(f"misstep.{name}", value.__init__)
    if name in DESCRIBED_IN:
        yield wrapped(f"{paragraphs(value.__doc__)[0]} See {DESCRIBED_IN[name]}.")
    else:
        yield from described(value)
    is_explained = name in {*CONSTRUCTED, "Item", "Verdict"} or "Attributes:" in value.__doc__
    if is_dataclass(value) and not is_explained:
        yield wrapped(f"Attributes: {', '.join(f'`{each.name}`' for each in fields(value))}.")
    for method in METHODS.get(name, []):
        yield call_of(f"{name}.{method}", getattr(value, method))
        yield from described(getattr(value, method))


def python_page():
    public = {name: getattr(misstep, name) for name in sorted([*misstep.__all__, "filter"])}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    errors = {name: value for name, value in classes.items() if issubclass(value, BaseException)}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    uses = Counter(each for f in functions.values() for each in arguments_in(inspect.getdoc(f)))
    shared = [each for each in uses if uses[each] >= LEAST_SHARED]
    parts = [PYTHON, "## Shared arguments", listed(shared), "## Functions"]
    for name, value in functions.items():
        parts += [f"### {name}", call_of(f"misstep.{name}", value), *described(value, shared)]
    parts.append("## Classes")
    for name, value in classes.items():
        parts += [] if name in errors else class_section(name, value)
    texts = [(name, " ".join(paragraphs(value.__doc__))) for name, value in errors.items()]
    return [*parts, "## Exceptions", listed(texts)]


def pages():
    made = {"commands.md": commands_page(), "python.md": python_page()}
    return {
        FOLDER / name: "\n\n".join(filter(None, [parts[0], NOTICE, *parts[1:]])) + "\n"
        for name, parts in made.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
