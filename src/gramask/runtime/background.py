"""One thread for work that nobody waits for."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from weakref import WeakSet

_MAX_QUEUED = 64


def is_exiting() -> bool:
    """Whether the interpreter is waiting for other threads to end. A job polls this."""
    return not threading.main_thread().is_alive()


class _Job(Future[int]):
    def __init__(self, work: Callable[[], int]) -> None:
        super().__init__()
        self._work: Callable[[], int] | None = work  # until it starts
        self._outcome: int | Exception | None = None

    def run(self) -> None:
        work, self._work = self._work, None
        if work is not None and self.set_running_or_notify_cancel():
            self._outcome = CancelledError("the process was forked")  # what a child would see
            try:
                self._outcome = work()
            except Exception as error:
                self._outcome = error
            self._publish()

    def drop(self) -> None:
        self._work = None
        self.cancel()
        self.set_running_or_notify_cancel()  # wakes `concurrent.futures.wait`

    def end_in_child(self) -> None:
        """Starts as a new future, since a thread that the child lacks may hold the old lock."""
        super().__init__()
        self._publish()

    def _publish(self) -> None:
        if self._outcome is None:
            self.drop()
        elif isinstance(self._outcome, Exception):
            self.set_exception(self._outcome)
        else:
            self.set_result(self._outcome)


class Background:
    """Runs jobs in order, on a thread that lives only while there are some.

    It is no daemon, since one that is inside native code at exit can abort the interpreter. Nor is
    it a `ThreadPoolExecutor`, which would finish its whole queue first.
    """

    def __init__(self) -> None:
        self._reset()
        _every.add(self)

    def _reset(self) -> None:
        self._running: _Job | None = None
        self._lock = threading.Lock()
        self._queue: deque[_Job] = deque()
        self._thread: threading.Thread | None = None

    def submit(self, work: Callable[[], int]) -> Future[int]:
        """When too many jobs wait, the oldest is cancelled: its request is likely over."""
        job = _Job(work)
        with self._lock:
            self._queue.append(job)
            dropped = self._queue.popleft() if len(self._queue) > _MAX_QUEUED else None
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._work, name="gramask", daemon=False)
                self._thread.start()
        if dropped is not None:
            dropped.drop()
        return job

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._thread = self._running = None
                    return
                job = self._running = self._queue[0]
                self._queue.popleft()
            if is_exiting():
                job.drop()
            else:
                job.run()


_every: WeakSet[Background] = WeakSet()


def _abandon_jobs() -> None:
    """A forked child has no worker, and may have its locks held. Its futures must still end."""
    for background in list(_every):
        jobs = [background._running, *background._queue]
        background._reset()
        for job in dict.fromkeys(filter(None, jobs)):
            job.end_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_jobs)
