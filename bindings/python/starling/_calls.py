"""Workers as a starling_calls."""

import contextlib
from collections.abc import Callable, Iterator
from ctypes import addressof, c_void_p, create_string_buffer
from typing import Any

import numpy as np

from ._background import BackgroundTask
from ._errors import Error, attach_result
from ._library import Calls, CancelFunction, StartFunction, WaitFunction
from ._resident import view_at
from ._result import Result
from ._workers import Workers


class NativeCalls:
    """Its callbacks run on the background thread, and get addresses.

    `read` turns what the function returns into its values. An exception stops the search.
    """

    def __init__(
        self,
        workers: Workers,
        read: Callable[[Any], Any],
        task: BackgroundTask[Any],
        dimension: int,
        residuals: int,
    ) -> None:
        self.workers, self.read, self.task, self.dimension = workers, read, task, dimension
        self.failure: BaseException | None = None
        self.reason = create_string_buffer(0)
        callbacks = StartFunction(self.start), WaitFunction(self.wait), CancelFunction(self.cancel)
        self.native = Calls(residuals, *callbacks)

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.failure = self.failure or error
            self.task.must_stop = True

    def raise_failure_after(self, run: Callable[[], Result]) -> Result:
        """Runs the search. An exception from a worker then takes the place of its result."""
        try:
            result = run()
        except Error as error:
            if self.failure is None:
                raise
            attach_result(self.failure, error.result)
        else:
            if self.failure is None:
                return result
            attach_result(self.failure, result)
        raise self.failure

    def start(self, slot: int, point: int, _: None) -> None:
        with self.guard():
            self.workers.start(slot, view_at(point, (self.dimension,), float).copy())

    def wait(self, seconds: float, values: int, failure: int, _: None) -> int:
        with self.guard():
            ended = self.workers.wait(seconds)
            if ended and ended.failure:
                self.reason = create_string_buffer(ended.failure.encode())
                c_void_p.from_address(failure).value = addressof(self.reason)
            elif ended:
                own = np.ravel(self.read(ended.returned))
                view_at(values, own.shape, float)[:] = own
            return ended.slot if ended else -1
        return -1

    def cancel(self, slot: int, _: None) -> None:
        with self.guard():
            self.workers.cancel(slot)
