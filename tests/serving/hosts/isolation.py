"""Both servers listen on every interface, and open sockets outward to learn their own address.

So they, and their client, run in a network namespace that has only loopback.
"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from tests.serving.hosts.install import environment

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_MODEL_FOLDER = "GRAMASK_ISOLATED_MODEL"


def isolate(servers: Iterable[str]) -> None:
    """Fetches these servers and the model, and then runs this same command again, isolated."""
    if _MODEL_FOLDER in os.environ:
        return
    from huggingface_hub import snapshot_download

    for server in servers:
        environment(server)
    patterns = ["*.json", "*.txt", "model.safetensors"]
    os.environ[_MODEL_FOLDER] = snapshot_download(MODEL, allow_patterns=patterns)
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    sys.stdout.flush()
    os.execvp("unshare", [*unshare, *with_loopback, sys.executable, *sys.orig_argv[1:]])


def model_folder() -> str:
    """Refuses unless this process is isolated."""
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    if _MODEL_FOLDER not in os.environ or routes:
        raise RuntimeError("servers start only after isolate(); run `python -m tests.serving`")
    return os.environ[_MODEL_FOLDER]
