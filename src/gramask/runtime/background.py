"""One thread for work that nobody waits for."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from weakref import WeakSet

_LONGEST_QUEUE = 64


def is_exiting() -> bool:
    """Whether the interpreter is waiting for other threads to end. A job polls this."""
    return not threading.main_thread().is_alive()


class Background:
    """Runs jobs in order, on a thread that lives only while there are some.

    It is no daemon, since one that is inside native code at exit can abort the interpreter. Nor is
    it a `ThreadPoolExecutor`, which would finish its whole queue first.
    """

    def __init__(self) -> None:
        self._reset()
        _every.add(self)

    def _reset(self) -> None:
        self._running: Future[int] | None = None
        self._lock = threading.Lock()
        self._queue: deque[tuple[Future[int], Callable[[], int]]] = deque()
        self._thread: threading.Thread | None = None

    def submit(self, job: Callable[[], int]) -> Future[int]:
        """When too many jobs wait, the oldest is cancelled: its request is likely over."""
        future: Future[int] = Future()
        with self._lock:
            self._queue.append((future, job))
            dropped = self._queue.popleft()[0] if len(self._queue) > _LONGEST_QUEUE else None
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._work, name="gramask", daemon=False)
                self._thread.start()
        if dropped is not None:
            _cancel(dropped)
        return future

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._thread = self._running = None
                    return
                future, job = self._queue[0]
                self._running = future
                self._queue.popleft()
            if is_exiting():
                _cancel(future)
            elif future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)


_every: WeakSet[Background] = WeakSet()


def _abandon_jobs() -> None:
    """A forked child has no worker, and may have its locks held. Its futures must still end."""
    for background in list(_every):
        futures = [background._running, *(future for future, _ in background._queue)]
        background._reset()
        for future in dict.fromkeys(filter(None, futures)):
            future._condition = threading.Condition()
            future._waiters = []  # of threads that are gone
            if future.running():
                future.set_exception(CancelledError("the process was forked"))
            elif not future.done():
                _cancel(future)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_jobs)


def _cancel(future: Future[int]) -> None:
    future.cancel()
    future.set_running_or_notify_cancel()  # wakes `concurrent.futures.wait`
