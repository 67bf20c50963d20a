"""Options that several commands share, so that they are named alike everywhere."""

import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

import misstep
from misstep.inputs.fields import NOT_FOR_LABELS, NOT_FOR_PROBLEMS, Fields
from misstep.support.flags import flag
from misstep.support.options import Options, kinds_in
from misstep.support.options import option as declared
from misstep.verifiers.options import OF_ALL_VERIFIERS

if TYPE_CHECKING:
    from misstep.inputs.sources import Source
    from misstep.pools.given_scores import Fallback

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="RUN", help="Keep the work in this folder. The same command resumes it."),
]
Page = Annotated[Path, typer.Option("-o", "--out", metavar="FILE.html", help="The page to write.")]
Format = Annotated[
    Literal["text", "markdown", "latex", "csv"] | None,
    typer.Option(
        "--format", metavar="FORMAT", help="Print only the tables: `markdown`, `latex` or `csv`."
    ),
]
Seed = Annotated[int, typer.Option(help="The seed for everything drawn at random.")]


def option(panel: str | None, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def model_option(text: str) -> Any:
    return typer.Option("--model", "-m", metavar="openai:NAME", help=text)


def only_model(specs: list[str], advice: str = "This takes one model.") -> str:
    """`-m` is collected as a list, since one given twice would otherwise go unnoticed."""
    if len(specs) > 1:
        raise misstep.InputError(f"-m is given {len(specs)} times. {advice}")
    return specs[0]


_INPUT = "Files or folders: JSON Lines, JSON, CSV, Parquet or text, also compressed; - is stdin."
Inputs = Annotated[list[str], typer.Argument(metavar="INPUT", help=_INPUT)]
InputsOrNone = Annotated[list[str] | None, typer.Argument(metavar="INPUT", help=_INPUT)]
Text = Annotated[str | None, option("Input", "Read this solution in place of a file.")]
Problem = Annotated[str | None, option("Input", "The problem's text, if the input has none.")]
Subset = Annotated[
    list[str] | None, option("Input", "Use only this subset or category. It may be repeated.")
]
Limit = Annotated[int | None, option("Input", "Use only a random sample of this many.", min=1)]
Policy = Annotated[list[str], model_option("The model that solves the problems.")]
OwnBenchmark = Annotated[
    list[str] | None,
    typer.Option(
        "--benchmark", metavar="py:FILE.py:NAME", help="The runs' benchmark, if it is your own."
    ),
]
Problems = Annotated[
    list[str],
    typer.Argument(
        metavar="PROBLEMS",
        help="Files, or Qwen's seven sets: `gsm8k`, `math`, `minerva_math`, `gaokao2023en`, "
        "`olympiadbench`, `college_math`, `mmlu_stem`.",
    ),
]
FirstProblems = Annotated[
    int | None, option("Input", "Use only this many problems from the start of each set.")
]
Strategy = Annotated[
    str, typer.Option(help="Choose by the `best` score, a `weighted` vote or the `majority`.")
]
Aggregate = Annotated[
    str, typer.Option(help="How step scores combine: `product`, `min`, `last` or `mean`.")
]


def source_of(sources: list[str] | None, text: str | None) -> "Source":
    from misstep.inputs.formats.documents import Typed

    if bool(sources) == (text is not None):
        raise misstep.InputError("Give either INPUT or --text.")
    return sources or Typed(text or "")


class Flags:
    """Marks a command's parameter as a dict of the options in these groups, each with its flag."""

    def __init__(
        self, *groups: type[Options], without: Collection[str] = (), only: Collection[str] = ()
    ) -> None:
        self.fields = {
            each.name: each
            for group in groups
            for each in fields(group)
            if "flag" in each.metadata
            and each.name not in without
            and each.name in (only or [each.name])
        }

    def parameters(self) -> Iterator[inspect.Parameter]:
        for name, each in self.fields.items():
            shown, kind = each.metadata["flag"], kinds_in(each.type)[0]
            names = shown.names or ([flag(name)] if kind is bool else [])
            described = option(shown.panel, shown.help, *names, metavar=shown.metavar)
            yield inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=each.default,
                annotation=Annotated[kind | None, described],
            )


@dataclass(frozen=True, kw_only=True)
class _Choice(Options):
    model: list[str] | None = declared(
        "Verifier",
        "The verifier: `symbolic` (the built-in checker, and the default), a PRM's hub id or "
        "folder, `openai:NAME`, `vllm:NAME`, `genprm:NAME@URL`, `http://HOST:PORT`, "
        "`recorded:PATH`, `py:FILE.py:NAME`, `py:MODULE:NAME` or `FILE.toml`.",
        "--model",
        "-m",
        metavar="SPEC",
    )
    combine: str | None = declared(
        "Verifier", "Combine several `-m` by `min`, `cascade`, `escalate`, `weighted` or `mean`."
    )
    doubt: str | None = declared(
        "Verifier",
        "With `escalate`, ask the second verifier if the first's lowest score is in this range.",
        metavar="LOW,HIGH",
    )
    threshold: float | None = declared("Verifier", "A step passes if its score is above this.")


Given = dict[str, Any]
FieldOptions = Annotated[Given, Flags(Fields)]
LabelFieldOptions = Annotated[Given, Flags(Fields, without=NOT_FOR_LABELS)]
ProblemFieldOptions = Annotated[Given, Flags(Fields, without=NOT_FOR_PROBLEMS)]
VERIFIER_GROUPS = (_Choice, *OF_ALL_VERIFIERS)
VerifierOptions = Annotated[Given, Flags(*VERIFIER_GROUPS)]


def load(flags: Given) -> "misstep.BaseVerifier":
    """The verifier that `-m` and its flags describe."""
    options = dict(flags)
    specs, how = options.pop("model") or ["symbolic"], options.pop("combine")
    if how is not None:
        return misstep.combine(specs, how, **options)
    spec = only_model(specs, "Add --combine, such as cascade or min, or give one.")
    return misstep.load(spec, **options)


def load_for_pool(flags: Given) -> "misstep.BaseVerifier | Fallback":
    """Only `-m` sets a pool's own scores aside."""
    from misstep.pools.given_scores import Fallback

    return load(flags) if flags["model"] else Fallback(load(flags))


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the options of each parameter that is marked with `Flags`."""
    own = inspect.signature(command).parameters
    marks = {name: get_args(parameter.annotation)[-1:] for name, parameter in own.items()}
    groups = {name: mark for name in own for mark in marks[name] if isinstance(mark, Flags)}

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {
            n: {key: arguments.pop(key) for key in group.fields} for n, group in groups.items()
        }
        command(**arguments, **given)

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, given in own.items()
        for parameter in (groups[name].parameters() if name in groups else [given])
    ]
    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
