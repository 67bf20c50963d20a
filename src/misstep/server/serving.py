"""Starting and stopping the server."""

import os
import signal
import socket
import sys
import threading

from misstep.errors import InputError
from misstep.support.extras import require
from misstep.support.options import takes
from misstep.support.progress import progress_bar
from misstep.text.steps import check_choices
from misstep.verifiers.loading import VerifierLike, resolve


@takes()
def serve(
    verifier: VerifierLike = "symbolic",
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    max_bytes: int = 16_000_000,
    max_queue: int = 4_096,
    part: str = "all",
    grace: int = 10,
) -> None:
    """Serve a verifier until SIGTERM or Ctrl-C.

    Args:
        verifier: A spec or a verifier.
        host: The address to listen on.
        port: The port to listen on.
        api_key: The key for every route but /health. The default is MISSTEP_API_KEY.
        max_bytes: The largest request, in bytes.
        max_queue: The most solutions that may be waiting.
        part: The part of a reasoning trace that is judged, unless a request names another.
        grace: The seconds that open requests get after SIGTERM.
    """
    check_choices(part, None)
    require("serve", "Serving")
    import uvicorn

    from misstep.server.routes import create_app

    resolved = resolve(verifier)
    if any(model.options.is_postponing for model in resolved.language_models()):
        raise InputError("A server answers at once, so it takes no dry run and no batch.")
    with progress_bar("Starting", None, shown=True):
        resolved.prepare_once()
    app = create_app(
        resolved, api_key or os.environ.get("MISSTEP_API_KEY"), max_bytes, max_queue, part
    )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2_048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another."
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = resolved.identity()["verifier"]
        print(
            f"Serving {name} at http://{host}:{listener.getsockname()[1]} (see /docs)",
            file=sys.stderr,
        )
        server = uvicorn.Server(
            uvicorn.Config(
                app, log_level="warning", timeout_keep_alive=75, timeout_graceful_shutdown=grace
            )
        )
        if threading.current_thread() is threading.main_thread():
            # Once it has drained, Uvicorn raises the signal again, which would read as a failure.
            signal.signal(signal.SIGTERM, server.handle_exit)
        server.run([listener])
