"""`workers`: calls of a Python function that run side by side, in processes or through a map."""

import contextlib
import multiprocessing
import numbers
import os
import pickle
import signal
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from operator import length_hint
from typing import Any, Protocol

import numpy as np

from ._background import BackgroundTask
from ._errors import BadInput
from ._result import Floats

Function = Callable[[Floats], Any]

# A map does not tell how many workers it has.
POINTS_A_MAP = 16
MOST_WORKERS = 1000


@dataclass(frozen=True)
class Ended:
    """A call, with what the function returned or else why its process died."""

    slot: int
    returned: Any = None
    failure: str | None = None


class Workers(Protocol):
    """As starling_calls. `wait` raises what the function has raised."""

    def start(self, slot: int, point: Floats) -> None: ...
    def wait(self, seconds: float) -> Ended | None: ...
    def cancel(self, slot: int) -> None: ...
    def close(self) -> None: ...


class WorkerTraceback(Exception):
    """Where an exception was raised in a worker's process."""


def portable(error: BaseException) -> BaseException:
    """The exception, or one that describes it if it cannot be sent to another process."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"the cost raised {error!r}")
    return error


def serve(function: Function, connection: Connection) -> None:
    """A worker's process. It leads a group, so that its children can be ended with it."""
    os.setpgid(0, 0)
    np.random.seed()  # after a fork, every worker would draw the same numbers
    parent = multiprocessing.parent_process()
    assert parent is not None
    while connection in wait([connection, parent.sentinel]):
        try:
            point = connection.recv()
        except EOFError:
            return
        try:
            connection.send((function(point), None))
        except BaseException as error:
            connection.send((portable(error), traceback.format_exc()))


class Processes:
    """A process for each slot. Unlike those of a pool, one can be ended without the others."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.workers: dict[int, tuple[BaseProcess, Connection]] = {}
        self.busy: list[int] = []

    def open(self, slot: int) -> None:
        own, workers_end = multiprocessing.Pipe()
        process = multiprocessing.Process(target=serve, args=(self.function, workers_end))
        with workers_end:
            process.start()
        self.workers[slot] = process, own

    def end(self, slot: int) -> int | None:
        process, connection = self.workers.pop(slot)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid or 0, signal.SIGKILL)
        process.kill()
        process.join()
        connection.close()
        return process.exitcode

    def start(self, slot: int, point: Floats) -> None:
        if slot not in self.workers:
            self.open(slot)
        self.busy.append(slot)
        with contextlib.suppress(ConnectionError):
            self.workers[slot][1].send(point)

    def wait(self, seconds: float) -> Ended | None:
        ready = wait([self.workers[slot][1] for slot in self.busy], seconds)
        slot = next((slot for slot in self.busy if self.workers[slot][1] in ready), None)
        if slot is None:
            return None
        self.busy.remove(slot)
        try:
            returned, where = self.workers[slot][1].recv()
        except (EOFError, ConnectionError):
            return Ended(slot, failure=f"its process ended with the code {self.end(slot)}")
        if where is not None:
            raise returned from WorkerTraceback(where)
        return Ended(slot, returned)

    def cancel(self, slot: int) -> None:
        if slot in self.busy:
            self.busy.remove(slot)
            self.end(slot)

    def close(self) -> None:
        for slot in list(self.workers):
            self.end(slot)


@dataclass(frozen=True)
class Called:
    """What the function has returned for a point, since a map may change their order."""

    point: bytes
    returned: Any


def call_at(function: Function, point: Floats) -> Called:
    return Called(point.tobytes(), function(point))


class Mapped:
    """Gives the points that are waiting to one call of a map, on the caller's thread."""

    def __init__(self, function: Function, mapper: Any, task: BackgroundTask[Any]) -> None:
        self.function, self.mapper, self.task = partial(call_at, function), mapper, task
        self.waiting: dict[int, Floats] = {}
        self.running: list[tuple[int | None, bytes]] = []  # no slot for a cancelled call
        self.results: Iterator[Any] = iter(())

    def start(self, slot: int, point: Floats) -> None:
        self.waiting[slot] = point

    def take_next(self, ended: list[Ended]) -> None:
        if not self.running:
            self.running = [(slot, point.tobytes()) for slot, point in self.waiting.items()]
            points, self.waiting = list(self.waiting.values()), {}
            self.results = iter(self.mapper(self.function, points))
        if (returned := next(self.results, self)) is self:
            raise BadInput("workers must be a map, which gives a result for each point")
        place = 0
        if isinstance(returned, Called):
            place = [point for _, point in self.running].index(returned.point)
            returned = returned.returned
        if (slot := self.running.pop(place)[0]) is not None:
            ended.append(Ended(slot, returned))

    def wait(self, seconds: float) -> Ended | None:
        ended: list[Ended] = []
        if self.running and length_hint(self.results):  # the map has made those calls already
            self.take_next(ended)
        elif seconds and (self.running or self.waiting):
            self.task.run_on_caller(lambda: self.take_next(ended))
        return ended[0] if ended else None

    def cancel(self, slot: int) -> None:
        self.waiting.pop(slot, None)
        self.running = [(None if one == slot else one, point) for one, point in self.running]

    def close(self) -> None:
        pass


def open_workers(
    workers: Any, function: Function, cost_keys: dict[str, Any], task: BackgroundTask[Any]
) -> Workers:
    """Also sets `parallel` among the keys of the cost."""
    has_deadline = "deadline_seconds" in cost_keys
    if callable(workers):
        if has_deadline:
            raise BadInput(
                "a map's calls cannot be ended, so deadline_seconds needs a count of workers"
            )
        cost_keys.setdefault("parallel", POINTS_A_MAP)
        return Mapped(function, workers, task)
    is_count = isinstance(workers, numbers.Integral) and not isinstance(workers, bool)
    if not is_count or not (workers == -1 or 1 <= workers <= MOST_WORKERS):
        raise BadInput(
            f"workers is {workers!r:.100}; it must be a count from 1 to {MOST_WORKERS}, -1 for one "
            "on each core, or a map"
        )
    count = len(os.sched_getaffinity(0)) if workers == -1 else int(workers)
    if cost_keys.setdefault("parallel", count) != count:
        raise BadInput("workers and parallel set the same thing; give one of them")
    if count == 1 and not has_deadline:
        return Mapped(function, map, task)
    # They are started before the library's threads, which a fork would not copy.
    processes = Processes(function)
    with contextlib.ExitStack() as stack:
        stack.callback(processes.close)
        for slot in range(count):
            processes.open(slot)
        stack.pop_all()
    return processes
