"""Runs a misstep command on two Ray nodes, and kills one of its workers midway.

It expects a network namespace of its own, in which only loopback exists.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

SET_INTERFACE_FLAGS, UP = 0x8914, 0x1


def raise_loopback():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))


def main(verdicts, *command):
    raise_loopback()
    # Without these, Ray binds the outward address, and asks cloud metadata services at start.
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    os.environ.update(RAY_worker_niceness="0")  # Or other tests would starve the actors.
    (Path.home() / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")

    sys.stdout = sys.stderr  # Standard output is the command's alone.

    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 2, "object_store_memory": 200_000_000}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    try:
        cluster.add_node(**node)
        ray.init(cluster.address, log_to_driver=False)
        with subprocess.Popen([*command, "--ray", cluster.address]) as run:
            while run.poll() is None and not Path(verdicts).exists():
                time.sleep(0.02)
            actors = ray._private.state.actors().values()
            workers = [
                a for a in actors if "MapWorker" in a["ActorClassName"] and a["State"] == "ALIVE"
            ]
            os.kill(workers[0]["Pid"], signal.SIGKILL)
            done = Path(verdicts).read_text().count("\n")
        print(f"killed a worker after {done}", file=sys.stderr)
        sys.exit(run.returncode)
    finally:
        ray.shutdown()
        cluster.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
