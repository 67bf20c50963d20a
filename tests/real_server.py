"""Real servers, started on loopback."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager
from tempfile import TemporaryFile
from urllib.request import urlopen

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def started(*command, **environment):
    """Runs `command --port N`, and yields the process, with a `url`, once /health answers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    arguments = [*map(str, command), "--port", str(port)]
    with (
        TemporaryFile() as log,
        subprocess.Popen(
            arguments, stdout=log, stderr=log, env=os.environ | environment
        ) as process,
    ):
        process.url = f"http://127.0.0.1:{port}"
        try:
            deadline = time.monotonic() + 240
            while not _answers(f"{process.url}/health"):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(log.read().decode()[-3000:])
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def _answers(url):
    try:
        with urlopen(url, timeout=5):
            return True
    except OSError:
        return False
