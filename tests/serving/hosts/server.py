"""Starts one server with this checkout's gramask plugged in, and ends it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import openai

import gramask
from tests.serving.hosts.install import VERSIONS, environment
from tests.serving.hosts.isolation import model_folder

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SERVERS = tuple(VERSIONS)
MODEL_NAME = "smol"

_HERE = Path(__file__).parent
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_START_SECONDS = 900
_STOP_SECONDS = 20
_VARIABLES = {
    "both": "DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_OFFLINE=1 GLOO_SOCKET_IFNAME=lo "
    "OMP_NUM_THREADS=1",
    # With no visible device, vLLM keeps Triton, whose interpreter runs its own mask kernel.
    "vllm": "VLLM_HOST_IP=127.0.0.1 VLLM_LOOPBACK_IP=127.0.0.1 VLLM_NO_USAGE_STATS=1 "
    "VLLM_TARGET_DEVICE=cpu CUDA_VISIBLE_DEVICES= TRITON_INTERPRET=1 "
    "VLLM_CPU_OMP_THREADS_BIND=nobind",
    "sglang": "SGLANG_HOST_IP=127.0.0.1 SGLANG_USE_CPU_ENGINE=1 TORCHDYNAMO_DISABLE=1",
}
_COMMANDS = {
    "vllm": "-m vllm.entrypoints.cli.main serve {model} --enforce-eager --max-model-len 1024 "
    "--max-num-seqs {batch} --kv-cache-memory-bytes 600000000 "
    '--kernel-config {{"enable_jit_warmup":false}} -cc {{"custom_ops":["none"]}}',
    "sglang": "-m sglang.launch_server --model-path {model} --device cpu --context-length 1024 "
    "--attention-backend torch_native --sampling-backend pytorch --disable-overlap-schedule "
    "--max-total-tokens 8192 --max-running-requests {batch} --skip-server-warmup",
}


@dataclass(frozen=True)
class Server:
    name: str
    url: str
    client: openai.OpenAI
    log: Path

    def chat(self, prompt: str, **options):
        messages = [{"role": "user", "content": prompt}]
        options = {"temperature": 0, "max_tokens": 48} | options
        return self.client.chat.completions.create(model=MODEL_NAME, messages=messages, **options)

    def get(self, path: str) -> str:
        with _DIRECT.open(f"{self.url}/{path}") as page:
            return page.read().decode()


@contextmanager
def running(
    release: str,
    arguments: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    *,
    plugged_in: bool = True,
    batch: int = 8,
) -> Iterator[Server]:
    """A server that answers. Unless `plugged_in`, gramask is installed but not switched on."""
    name, venv = release.partition("-")[0], environment(release)
    model, port = model_folder(), _free_port()
    # If this process is killed, the server is told to stop too.
    command = ["setpriv", "--pdeathsig", "TERM", venv / "bin" / "python"]
    command += [word.format(model=model, batch=batch) for word in _COMMANDS[name].split()]
    command += f"--host 127.0.0.1 --port {port} --dtype float32".split()
    command += ["--served-model-name", MODEL_NAME, *arguments]
    log = venv / "server.log"
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        env = _environment(name, venv, Path(folder), variables or {})
        if plugged_in and name == "vllm":
            env["GRAMASK_VLLM"] = "1"
        elif plugged_in:
            command += ["--grammar-backend", "gramask"]
        process = subprocess.Popen(
            command, env=env, cwd=folder, stdout=output, stderr=output, start_new_session=True
        )
        try:
            url = f"http://127.0.0.1:{port}"
            _wait_for(url, process, log)
            http = openai.DefaultHttpxClient(trust_env=False)
            options = {"api_key": "none", "max_retries": 0, "timeout": 1800, "http_client": http}
            with openai.OpenAI(base_url=f"{url}/v1", **options) as client:
                yield Server(name, url, client, log)
        finally:
            _end(process)


def _environment(
    name: str, venv: Path, folder: Path, variables: Mapping[str, str]
) -> dict[str, str]:
    env = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling takes longer than the rest of a start
    env |= dict(pair.split("=") for pair in f"{_VARIABLES['both']} {_VARIABLES[name]}".split())
    if name == "sglang":  # its own rendezvous would listen on every interface
        env["SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE"] = (folder / "rendezvous").as_uri()
        env["SGLANG_CPU_OMP_THREADS_BIND"] = str(max(os.sched_getaffinity(0)))
    _link_gramask(folder / "site")
    paths = [folder / "site", _HERE / "stand_ins" / name, variables.get("PYTHONPATH", folder)]
    env |= {**variables, "PYTHONPATH": os.pathsep.join(map(str, paths))}
    env["PATH"] = os.pathsep.join([str(venv / "bin"), env["PATH"]])
    return env


def _link_gramask(site: Path) -> None:
    """What `pip install` would leave, without building the core again."""
    (site / "gramask").mkdir(parents=True)
    files = [*Path(gramask.__file__).parent.iterdir(), Path(gramask._core.__file__)]
    for name, file in {file.name: file for file in files}.items():
        (site / "gramask" / name).symlink_to(file)
    project = tomllib.loads((_HERE.parents[2] / "pyproject.toml").read_text())["project"]
    groups = project["entry-points"]
    groups["vllm.general_plugins"]["cpu_kernels"] = "cpu_kernels:install"
    lines = (
        f"[{group}]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items())
        for group, entries in groups.items()
    )
    info = site / f"gramask-{project['version']}.dist-info"
    info.mkdir()
    (info / "entry_points.txt").write_text("".join(lines))
    (info / "METADATA").write_text(f"Name: gramask\nVersion: {project['version']}\n")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(url: str, process: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), _DIRECT.open(f"{url}/v1/models", timeout=10):
            return
        time.sleep(0.5)
    raise RuntimeError(f"the server did not start; {log} ends:\n{log.read_text()[-3000:]}")


def _end(process: subprocess.Popen) -> None:
    """The server leads a process group of its own, which holds all that it started."""
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal_number)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
