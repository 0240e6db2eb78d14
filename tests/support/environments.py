"""Fresh virtual environments and processes."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.servers import free_port

ROOT = Path(__file__).resolve().parents[2]


# For a process that needs no model. `evaluate` and `datasets` would import these for seconds.
WITHOUT_TORCH = {"HANS_TEST_HIDDEN": "torch transformers"}


def call(*command, cwd=None, env=None, status=0):
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def new_environment(folder, *packages, options=()):
    """Returns the environment's Python."""
    call(sys.executable, "-m", "uv", "venv", "--quiet", "--python", sys.executable, folder)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    call(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", python, *options, *packages)
    return python


def call_in_two_processes(*arguments):
    """Through torchrun, on loopback alone."""
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-addr", "127.0.0.1"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return call(sys.executable, *launcher, "--master-port", free_port(), *arguments, env=loopback)
