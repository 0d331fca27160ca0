"""Brings the engines' statistics to the API server, whose registry is what `/metrics` shows."""

from __future__ import annotations

import asyncio
import logging
from typing import Any

from gramask.integrations.serving.statistics import PUBLISH_SECONDS, Report, publish
from gramask.integrations.vllm.backend import compilers

REPORT_METHOD = "gramask_reports"  # added to `EngineCore`, whose methods a client can call

logger = logging.getLogger("vllm.gramask")

_tasks: dict[Any, asyncio.Task[None]] = {}
_woken: set[Any] = set()


def reports(_core: Any = None) -> list[Report]:
    return [compiler.report() for compiler in compilers()]


def keep_publishing(client: Any) -> None:
    """Until this `AsyncLLM` has no request left, so that an idle engine is left alone."""
    _woken.add(client)
    if client not in _tasks:
        _tasks[client] = asyncio.create_task(_publish(client))


async def _publish(client: Any) -> None:
    try:
        while client in _woken:
            await asyncio.sleep(PUBLISH_SECONDS)
            if not client.output_processor.has_unfinished_requests():
                _woken.remove(client)
            for report in reports():
                publish("api", report)
            for engine in await client.engine_core.call_utility_all_async(REPORT_METHOD):
                for report in engine:
                    publish("engine", report)
    except Exception as error:
        logger.warning("gramask cannot read the engine's statistics: %s", error)
    finally:
        _woken.discard(client)
        del _tasks[client]
