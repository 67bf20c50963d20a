"""Options that several commands share, so that they are named alike everywhere."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import misstep

if TYPE_CHECKING:
    from misstep.inputs.sources import Source
    from misstep.pools.given_scores import Fallback

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="RUN", help="Keep the work in this folder; the same command resumes it."),
]
Page = Annotated[Path, typer.Option("-o", "--out", metavar="FILE.html", help="The page to write.")]
Format = Annotated[
    Literal["text", "markdown", "latex", "csv"] | None,
    typer.Option("--format", help="Print the tables in this form; remarks go to standard error."),
]
Seed = Annotated[int, typer.Option(help="Seed for everything drawn at random.")]


def option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def model_option(text: str) -> Any:
    return typer.Option("--model", "-m", metavar="openai:NAME", help=text)


def only_model(specs: list[str], advice: str = "This takes one model.") -> str:
    """`-m` is collected as a list, since one given twice would otherwise go unnoticed."""
    if len(specs) > 1:
        raise misstep.InputError(f"-m is given {len(specs)} times. {advice}")
    return specs[0]


_INPUT = "Files or folders: JSON Lines, JSON, CSV, Parquet or text, also compressed; - is stdin."
Inputs = Annotated[list[str], typer.Argument(metavar="INPUT...", help=_INPUT)]
InputsOrNone = Annotated[list[str] | None, typer.Argument(metavar="INPUT...", help=_INPUT)]
Text = Annotated[str | None, option("Input", "A solution, in place of a file.")]
Problem = Annotated[str | None, option("Input", "The problem, if the input has none.")]
Subset = Annotated[
    list[str] | None, option("Input", "Only this subset or category; may be repeated.")
]
Limit = Annotated[int | None, option("Input", "A seeded sample of this many.", min=1)]
Tokenizer = Annotated[str | None, option("Server", "The served model's hub id or folder.")]
MaxTokens = Annotated[int | None, option("Sampling", "The longest reply.")]
Policy = Annotated[list[str], model_option("Who solves.")]
OwnBenchmark = Annotated[
    list[str] | None,
    typer.Option(
        "--benchmark", metavar="py:FILE.py:NAME", help="The runs' benchmark, if your own."
    ),
]
Problems = Annotated[
    list[str],
    typer.Argument(
        metavar="PROBLEMS...",
        help="Files, or `gsm8k`, `math`, `minerva_math`, `gaokao2023en`, `olympiadbench`, "
        "`college_math`, `mmlu_stem`.",
    ),
]
FirstProblems = Annotated[int | None, option("Input", "Only the first problems of each set.")]
Strategy = Annotated[str, typer.Option(help="`best`, `weighted` or `majority`.")]
Aggregate = Annotated[
    str, typer.Option(help="How step scores combine: `product`, `min`, `last` or `mean`.")
]
System = Annotated[str | None, option("Sampling", "The system prompt; Qwen's by default.")]
Part = Annotated[
    str, option("Input", "Of a reasoning trace: `all`, the `answer` or the `reasoning`.")
]


def source_of(sources: list[str] | None, text: str | None) -> "Source":
    from misstep.inputs.formats.documents import Typed

    if bool(sources) == (text is not None):
        raise misstep.InputError("Give either INPUT or --text.")
    return sources or Typed(text or "")


@dataclass(frozen=True)
class ProblemFieldOptions:
    problem_field: Annotated[str | None, option("Input", "The problem's field or path.")] = None
    id_field: Annotated[str | None, option("Input", "That of the id.")] = None
    answer_field: Annotated[str | None, option("Input", "That of the reference answer.")] = None
    skip_bad: Annotated[
        bool, option("Input", "Report a row that cannot be read, and go on.", "--skip-bad")
    ] = False


@dataclass(frozen=True)
class LabelFieldOptions(ProblemFieldOptions):
    solution_field: Annotated[
        str | None, option("Input", "That of the solution, such as `run1.text` or `runs.*.text`.")
    ] = None
    label_field: Annotated[str | None, option("Input", "That of the first wrong step.")] = None
    labels_from: Annotated[int, option("Input", "Labels count from 0 or from 1.")] = 0
    split: Annotated[
        str | None, option("Input", "Cut a text by `paragraphs`, `lists`, `lines` or `sentences`.")
    ] = None


@dataclass(frozen=True)
class FieldOptions(LabelFieldOptions):
    many: Annotated[
        bool | None,
        option("Input", "A list holds several solutions, or the steps of one.", "--many/--no-many"),
    ] = None
    part: Part = "all"


@dataclass(frozen=True)
class SamplingOptions:
    max_tokens: MaxTokens = None
    temperature: Annotated[float | None, option("Sampling", "The sampling temperature.")] = None
    top_p: Annotated[float | None, option("Sampling", "The nucleus to sample from.")] = None


@dataclass(frozen=True)
class ServerOptions:
    base_url: Annotated[str | None, option("Server", "The server's address.")] = None
    concurrency: Annotated[int | None, option("Server", "Requests in flight (16).", min=1)] = None
    timeout: Annotated[float | None, option("Server", "Seconds for one request (600).")] = None
    api_key_env: Annotated[
        list[str] | None,
        option(
            "Server",
            "The variable that holds the server's key; for several servers, `HOST=NAME` each.",
            metavar="NAME",
        ),
    ] = None
    extra_body: Annotated[
        str | None, option("Server", "The server's own options.", metavar="JSON")
    ] = None


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[
        list[str] | None,
        option(
            "Verifier",
            "`symbolic` (the default), a PRM's hub id or folder, `vllm:NAME`, `openai:NAME`, "
            "`genprm:NAME@URL`, `http://HOST:PORT`, `recorded:PATH`, `py:FILE.py:NAME`, "
            "`py:MODULE:NAME` or `FILE.toml`.",
            "--model",
            "-m",
            metavar="SPEC",
        ),
    ] = None
    combine: Annotated[
        str | None, option("Verifier", "Join each `-m` in a `cascade`, a `mean` or a `min`.")
    ] = None
    threshold: Annotated[float | None, option("Verifier", "A step passes above this score.")] = None
    family: Annotated[str | None, option("PRM", "The input format, if the files do not tell.")] = (
        None
    )
    device: Annotated[str | None, option("PRM", "`cpu`, `mps`, `cuda`, `cuda:1`, …")] = None
    dtype: Annotated[
        str | None,
        option("PRM", "`float32`, `bfloat16`, `float16` or `int8`; by default as stored."),
    ] = None
    batch_tokens: Annotated[int | None, option("PRM", "The most tokens in one batch.")] = None
    cache_bytes: Annotated[
        int | None, option("PRM", "The most memory for prefixes kept (1 GB).")
    ] = None
    stop_at_error: Annotated[
        bool | None, option("PRM", "Score no step after the first that fails.", "--stop-at-error")
    ] = None
    long: Annotated[
        str | None, option("PRM", "Past the context: `refuse`, or score by `window`.")
    ] = None
    step_separator: Annotated[str | None, option("PRM", "What a TRL model was trained with.")] = (
        None
    )
    tokenizer: Tokenizer = None
    workers: Annotated[int | None, option("Scale", "Copies of the verifier.")] = None
    ray: Annotated[
        str | None, option("Scale", "Run them on this Ray cluster.", metavar="ADDRESS")
    ] = None
    gpus: Annotated[float | None, option("Scale", "GPUs for each copy on Ray.")] = None
    protocol: Annotated[
        str | None, option("Critic", "`first-error`, `per-step` or `sections`.")
    ] = None
    prompt: Annotated[Path | None, option("Critic", "A template of your own.")] = None
    reading: Annotated[str | None, option("Critic", "`official` or `lenient`.")] = None
    votes: Annotated[int | None, option("Critic", "Replies for each solution (1).")] = None

    def load(self, **more: Any) -> "misstep.BaseVerifier":
        options = asdict(self) | more
        specs, how = options.pop("model") or ["symbolic"], options.pop("combine")
        if how is not None:
            return misstep.combine(specs, how, **options)
        return misstep.load(
            only_model(specs, "Add --combine cascade, mean or min, or give one."), **options
        )


# A dataclass lists the fields of its last base first.
@dataclass(frozen=True)
class VerifierOptions(ServerOptions, SamplingOptions, ModelOptions):
    def load_for_pool(self) -> "misstep.BaseVerifier | Fallback":
        """Only `-m` sets a pool's own scores aside."""
        from misstep.pools.given_scores import Fallback

        return self.load() if self.model else Fallback(self.load())


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass parameter as options of their own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{member: arguments.pop(member) for member in members[name]})
        command(**arguments)

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, given in own.items()
        for parameter in (members[name].values() if name in groups else [given])
    ]
    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
