"""Installs a real server, without its GPU libraries, in a virtual environment of its own."""

import os
import re
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

TORCH = "torch==2.13.0"
VERSIONS = {"vllm": "0.36.0", "sglang": "1.0.1"}
# A server's name alone stands for its newest release.
RELEASES = (*VERSIONS, "vllm-0.35.0")

# Requirements that start like this need a GPU or another torch, or serve features not used here.
_LEFT_OUT = {
    "vllm": "torch pynv flashinfer tilelang nvidia fastsafetensors instanttensor quack tokenspeed "
    "humming",
    "sglang": "torch cuda flashinfer tilelang nvidia-cutlass nvidia-mathdx nvshmem quack humming "
    "sgl timm modelscope py-spy outlines kernels datasets tml-",
}
_ADDED = {"vllm": [], "sglang": ["dill", "ninja"]}
_ADDED_ALONE = {"vllm": [], "sglang": ["torchvision==0.28.*"]}


def home() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return Path(os.environ.get("GRAMASK_SERVERS", cache / "gramask-servers"))


def environment(release: str) -> Path:
    """The virtual environment of one of `RELEASES`, made on first use."""
    server, _, version = release.partition("-")
    version = version or VERSIONS[server]
    venv = home() / f"{server}-{version}"
    if not (venv / "installed").exists():
        _install(server, version, venv)
        (venv / "installed").touch()
    return venv


def _site_packages(venv: Path) -> Path:
    return next(venv.glob("lib/python*/site-packages"))


def _install(server: str, version: str, venv: Path) -> None:
    python = venv / "bin" / "python"
    uv = [venv / "bin" / "uv", "pip", "install", "--quiet", "--python", python]
    _run(sys.executable, "-m", "venv", venv)
    _run(python, "-m", "pip", "install", "--quiet", "--no-compile", TORCH, "uv")
    _run(*uv, "--no-deps", f"{server}=={version}", *_ADDED_ALONE[server])
    _run(*uv, f"torch=={_installed(venv, 'torch').version}", *_requirements(server, venv))


def _requirements(server: str, venv: Path) -> list[str]:
    left_out = tuple(_LEFT_OUT[server].split())
    return _ADDED[server] + [
        line
        for line in _installed(venv, server).requires
        if not re.search(r"\bextra ==", line) and not line.lower().startswith(left_out)
    ]


def _installed(venv: Path, name: str):
    return next(iter(distributions(name=name, path=[str(_site_packages(venv))])))


def _run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)
