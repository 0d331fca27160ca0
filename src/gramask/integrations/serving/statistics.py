"""What one process counts of its work, and how that reaches a server's `/metrics`."""

from __future__ import annotations

from collections import deque
from functools import cache
from typing import Any, TypedDict

PUBLISH_SECONDS = 1.0

_PREFIX = "gramask:"
_COUNTERS = {
    "refusals": "Constraints that were refused.",
    "failures": "Outputs that ended because a mask could not be made.",
    "masks": "Masks that were filled.",
    "mask_seconds": "Time spent filling masks.",
    "grammar_cache_hits": "Constraints that needed no compiling.",
    "mask_cache_hits": "Look-ups that the mask cache answered.",
    "mask_cache_misses": "Look-ups that the mask cache did not answer.",
    "cache_evictions": "Times that a tenant's mask cache was emptied.",
}
_GAUGES = {
    "cache_bytes": "Memory that counts against the limit cache_bytes.",
    "tenants": "Tenants that have caches, the one without a salt included.",
}
_COMPILE_BUCKETS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)
_MAX_UNREPORTED = 1 << 16


class Report(TypedDict):
    """Plain data, so that it can pass between a server's processes."""

    changes: dict[str, float]
    compile_seconds: list[float]


class Statistics:
    """Totals since the start. They take no lock, so a race between threads may lose a count."""

    def __init__(self) -> None:
        self.refusals = self.failures = self.masks = self.grammar_cache_hits = 0
        self.mask_cache_hits = self.mask_cache_misses = self.cache_evictions = 0
        self.cache_bytes = self.tenants = 0
        self.mask_seconds = 0.0
        self.compile_seconds: deque[float] = deque(maxlen=_MAX_UNREPORTED)
        self._reported = dict.fromkeys([*_COUNTERS, *_GAUGES], 0.0)

    def report(self) -> Report:
        """What has changed since the last report. Reports add up, whoever publishes each."""
        totals = {name: getattr(self, name) for name in self._reported}
        changes = {name: total - self._reported[name] for name, total in totals.items()}
        self._reported = totals
        times = [self.compile_seconds.popleft() for _ in range(len(self.compile_seconds))]
        return {"changes": changes, "compile_seconds": times}


def publish(process: str, report: Report) -> None:
    """Adds a report to this process's Prometheus metrics. `process` labels where it was made."""
    metrics = _metrics()
    for name, change in report["changes"].items():
        metrics[name].labels(process).inc(change)
    histogram = metrics["compile_seconds"].labels(process)
    for seconds in report["compile_seconds"]:
        histogram.observe(seconds)


@cache
def _metrics() -> dict[str, Any]:
    # Both servers bring it. It must not be imported before SGLang has chosen its folder.
    from prometheus_client import Counter, Gauge, Histogram

    labels, about = ["process"], "Time to compile a constraint, or to refuse it."
    histogram = Histogram(f"{_PREFIX}compile_seconds", about, labels, buckets=_COMPILE_BUCKETS)
    metrics: dict[str, Any] = {"compile_seconds": histogram}
    for name, about in _COUNTERS.items():
        metrics[name] = Counter(_PREFIX + name, about, labels)
    for name, about in _GAUGES.items():
        metrics[name] = Gauge(_PREFIX + name, about, labels, multiprocess_mode="sum")
    return metrics
