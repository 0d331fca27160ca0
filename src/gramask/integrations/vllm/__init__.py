"""The vLLM plugin. See docs/serving.md."""

import os

__all__ = ["register"]


def register() -> None:
    """vLLM calls this in each of its processes, and lets what it raises stop the server.

    An error while this module is imported would only be logged, so the imports are in here.
    """
    if "GRAMASK_VLLM" not in os.environ:
        return
    from gramask.integrations.serving.settings import is_on

    if is_on("GRAMASK_VLLM"):
        from gramask.integrations.vllm.takeover import take_over

        take_over()
