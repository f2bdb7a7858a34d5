"""Calls into the library that call back into Python, or that Ctrl-C must be able to stop.

ctypes drops an exception that is raised in a callback, and Python may raise KeyboardInterrupt at
any line of the main thread, even before a `try`. So the library runs on a background thread, which
gets no such exceptions. The caller's thread waits, and runs the user's functions when asked to.
"""

import queue
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from ._errors import attach_result

T = TypeVar("T")

POLL_SECONDS = 0.1  # a signal that another thread receives does not end a wait


class BackgroundTask(Generic[T]):
    """One call into the library, on a thread of its own."""

    def __init__(self) -> None:
        self.is_running = self.must_stop = False
        self.requests: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.value: T
        self.error: BaseException | None = None

    def run_on_caller(self, function: Callable[[], object]) -> bool:
        """Has the caller's thread run `function`, and returns whether the library must stop.

        Call it from the background thread. The library must stop once a function has returned a
        true value, or the caller's thread has had an exception.
        """
        if not self.must_stop:
            self.requests.put(function)
            self.replies.get()
        return self.must_stop

    def _work(self, work: Callable[[], T]) -> None:
        # Ctrl-C can come while this thread is starting. Either the caller then sees `is_running`
        # and waits, or this thread sees `must_stop` and does not begin.
        self.is_running = True
        try:
            if not self.must_stop:
                self.value = work()
        except BaseException as error:
            self.error = error
        self.is_running = False
        self.requests.put(None)

    def _serve_requests(self) -> None:
        while True:
            try:
                function = self.requests.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if function is None:
                return
            self.must_stop |= bool(function())
            self.replies.put(None)

    def run(self, work: Callable[[], T]) -> T:
        """Runs `work` in the background, and returns its value.

        An exception on this thread is raised once the library has stopped. A second Ctrl-C ends
        that wait.
        """
        thread = threading.Thread(target=self._work, args=(work,), name="starling", daemon=True)
        try:
            thread.start()
            self._serve_requests()
        except BaseException as error:
            self.must_stop = True
            self.replies.put(None)
            while self.is_running:
                time.sleep(POLL_SECONDS / 10)
            attach_result(error, getattr(self, "value", None))
            raise
        thread.join()
        if self.error:
            raise self.error
        return self.value
