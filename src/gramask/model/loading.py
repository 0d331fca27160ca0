"""Loading a model of transformers."""

from __future__ import annotations

import os
from typing import Any

from gramask._util.optional import require
from gramask.errors import UsageError
from gramask.model.local import Model
from gramask.vocabulary.pretrained import could_be_hub_id


def load(source: str | os.PathLike[str], *, device: str | None = None, **options: Any) -> Model:
    """Loads a causal language model from a hub id or a folder.

    It runs on a CUDA GPU if there is one, unless `device` says otherwise. `options`, such as
    `dtype` or `revision`, go to transformers' `from_pretrained`.
    """
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"load takes a model's name or folder, not a {type(source).__name__}; for a loaded "
            "model, use gramask.Model(model, tokenizer)"
        )
    source = os.path.expanduser(source)
    if not os.path.isdir(source) and not could_be_hub_id(source):
        raise UsageError(f"{source!r} is neither a folder nor a hub id")
    torch = require("torch", "running a model", "gramask[transformers]")
    transformers = require("transformers", "running a model", "gramask[transformers]")
    try:
        target = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=target)
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"cannot use the device {device!r}: {error}") from error
    if target.type == "cpu" and "device_map" not in options:
        options.setdefault("dtype", torch.float32)  # most CPUs emulate 16-bit floats, slowly
    where = {
        key: options[key]
        for key in ("revision", "token", "cache_dir", "subfolder", "local_files_only")
        if key in options
    }
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(source, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **where)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"cannot load {source!r} as a causal language model; give a hub id or a folder "
            f"with config.json, weights and a tokenizer ({reason})"
        ) from error
    return Model(model if "device_map" in options else model.to(target), tokenizer)
