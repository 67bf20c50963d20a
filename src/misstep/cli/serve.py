import os
import sys
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import VERIFIER_GROUPS, Flags, Given, load
from misstep.inputs.fields import Fields
from misstep.llm.bill import current_bill
from misstep.llm.options import POSTPONING


def command(
    *,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port to listen on.")] = 8000,
    api_key: Annotated[
        str | None,
        typer.Option(envvar="MISSTEP_API_KEY", help="The key that every route but /health needs."),
    ] = None,
    max_bytes: Annotated[
        int, typer.Option(help="The largest request, in bytes.", min=1)
    ] = 16_000_000,
    max_queue: Annotated[
        int, typer.Option(help="The most solutions that may wait.", min=1)
    ] = 4_096,
    reading: Annotated[Given, Flags(Fields, only=["part"])],
    grace: Annotated[
        int, typer.Option(help="The seconds that open requests get after SIGTERM.", min=0)
    ] = 10,
    verifier: Annotated[Given, Flags(*VERIFIER_GROUPS, without=POSTPONING)],
) -> None:
    """Serve any verifier over HTTP.

    Example: `misstep serve -m Qwen/Qwen2.5-Math-PRM-7B --port 8000`
    """
    misstep.serve(
        load(verifier),
        host=host,
        port=port,
        api_key=api_key,
        max_bytes=max_bytes,
        max_queue=max_queue,
        **reading,
        grace=grace,
    )
    for note in current_bill().notes():
        terminal.remark(note)
    # A batch that nobody waits for may still be running, and Python would wait for its workers.
    sys.stderr.flush()
    os._exit(0)
