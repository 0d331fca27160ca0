"""Builds llama-cpp-python for the CPU, and converts the model with the script that it ships."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.serving.hosts.install import home
from tests.serving.hosts.isolation import MODEL

VERSION = "0.3.38"
MODEL_FILE = "smollm2-135m-instruct-q8_0.gguf"

# Compiling takes far longer than the tests, so only the kernels written in C are optimised.
_CMAKE_OPTIONS = (
    "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_C_FLAGS_RELEASE=-O2 -DLLAVA_BUILD=OFF "
    "-DGGML_CPU_REPACK=OFF -DGGML_LLAMAFILE=OFF -DGGML_OPENMP=OFF"
)


def llama_folder() -> Path:
    """Holds the package and the model. It is made on first use, which needs the network."""
    folder = home() / f"llama-cpp-python-{VERSION}"
    if not (folder / "installed").exists():
        with TemporaryDirectory() as scratch:
            _install(folder, Path(scratch))
        (folder / "installed").touch()
    return folder


def _install(folder: Path, scratch: Path) -> None:
    from huggingface_hub import snapshot_download

    pip = [sys.executable, "-m", "pip", "--quiet"]
    _run(*pip, "download", "--no-deps", "--dest", scratch, f"llama-cpp-python=={VERSION}")
    shutil.unpack_archive(next(scratch.glob("*.tar.gz")), scratch)
    source = scratch / f"llama_cpp_python-{VERSION}"
    # The package forces on a large library that it never loads, and a plain variable overrules it.
    (scratch / "lean.cmake").write_text("set(LLAMA_BUILD_COMMON OFF)\n")
    options = f"{_CMAKE_OPTIONS} -DCMAKE_PROJECT_INCLUDE={scratch / 'lean.cmake'}"
    install = [*pip, "install", "--upgrade", "--no-deps", "--target", folder]
    _run(*install, source, "diskcache", CMAKE_ARGS=options)
    model = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    converter = source / "vendor" / "llama.cpp" / "convert_hf_to_gguf.py"
    _run(sys.executable, converter, model, "--outtype", "q8_0", "--outfile", folder / MODEL_FILE)


def _run(*command: object, **variables: str) -> None:
    subprocess.run([str(word) for word in command], check=True, env=os.environ | variables)
