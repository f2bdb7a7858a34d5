"""Devices that keep their data from one search to the next."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from ctypes import byref, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import SOURCE_OPTIONS, sources_of
from ._errors import BadInput
from ._job import Job
from ._keys import each_of, keys_of
from ._library import attempt, call, library, make
from ._minimize import Cost, PerDevice, minimize
from ._problem import Problem
from ._result import Floats, ProgressCallback, Result, take_result

POOL_KEYS = ("rows", "devices", "precision", "memory", "each", *SOURCE_OPTIONS)


def close_pool(handle: c_void_p, _job: Job, busy: threading.Lock, process: int) -> None:
    """Closes a pool that is idle, but not in a forked child, which lacks the pool's threads.

    `_job` is an argument so that the arrays which the pool reads stay alive until then.
    """
    if os.getpid() == process and busy.acquire(blocking=False):
        library().starling_pool_close(handle)


class Pool:
    """Loads data once for many searches, and gives all its memory back when it is closed.

    The arguments are a job's keys. Arrays go to the devices when a cost first reads them, and
    must not be changed while the pool is open. One thread at a time may use a pool.

        with starling.Pool(rows={"t": t, "y": y}) as pool:
            line = pool.minimize("a*t - y", {"a": (0, 9)}, least_squares=True)
    """

    def __init__(
        self,
        rows: Any = None,
        *,
        tables: Any = None,
        devices: Any = None,
        precision: str | None = None,
        memory: Any = None,
        where: str | None = None,
        missing: str | None = None,
        each: Mapping[str, Any] | None = None,
        time_unit: str | None = None,
        first_line: int | None = None,
        last_line: int | None = None,
    ) -> None:
        has_unit = time_unit is not None
        self._tables = dict(sources_of("tables", tables, has_unit)) if tables is not None else {}
        self._has_each = each is not None
        each = None if each is None else each_of(each)
        values = (rows, devices, precision, memory, each, time_unit, first_line, last_line)
        given = dict(zip(POOL_KEYS, values, strict=True), where=where, missing=missing)
        given["tables"] = self._tables or None
        self._job = Job()
        self._job.update({key: value for key, value in given.items() if value is not None})
        self._handle = make("pool_open", self._job.handle)
        self._busy, self._process, self._is_closed = threading.Lock(), os.getpid(), False
        self._finalizer = weakref.finalize(
            self, close_pool, self._handle, self._job, self._busy, self._process
        )

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def minimize(self, cost: Cost, *arguments: Any, **keys: Any) -> Result:
        """As `starling.minimize`, on the pool's devices and data."""
        return minimize(cost, *arguments, pool=self, **keys)

    def evaluate(
        self,
        cost: Cost,
        bounds: Any,
        points: ArrayLike,
        *,
        args: tuple[Any, ...] = (),
        per_device: PerDevice = False,
        **job_keys: Any,
    ) -> Floats:
        """The costs of points within the bounds. The last axis of `points` has the coordinates."""
        if callable(cost) and not per_device:
            raise BadInput("a Python function needs per_device to read a pool's data")
        problem = Problem(keys_of(None if callable(cost) else cost, bounds, job_keys), [])
        if per_device:
            problem.call_on_devices(cost, args, per_device)
        packed = np.ascontiguousarray(points, np.float64)
        costs = np.empty(packed.shape[:-1])

        def work(progress: Any) -> None:
            with self._compiled(problem, progress) as handle:
                dimension = library().starling_problem_dimension(handle)
                if packed.shape[-1] != dimension:
                    raise BadInput(f"the points have shape {packed.shape}; each needs {dimension}")
                call("evaluate", handle, packed.ctypes, c_int64(costs.size), costs.ctypes)

        problem.run(work)
        return costs

    def release(self) -> None:
        """Gives back the GPUs and their memory until the pool is next used."""
        with self._exclusive():
            library().starling_pool_release(self._handle)

    def close(self) -> None:
        """Gives everything back: now, or when a search that is still running ends."""
        self._is_closed = True
        if not self._busy.locked():
            self._finalizer()
            self._job.arrays.clear()
            self._tables.clear()

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Holds the pool for one call. If it was closed meanwhile, finishes closing it."""
        if os.getpid() != self._process:
            raise BadInput("a pool does not survive fork. Open one in each process")
        if self._is_closed:
            raise BadInput("the pool is closed")
        if not self._busy.acquire(blocking=False):
            raise BadInput("the pool is busy with another call")
        try:
            yield
        finally:
            self._busy.release()
            if self._is_closed:
                self.close()

    def _keys_added_by(self, problem: Problem) -> list[str]:
        tables = sources_of("tables", problem.keys.get("tables", {}))
        taken = [key for key in POOL_KEYS if key in problem.keys]
        if taken := taken + [f"tables.{name}" for name in tables if name in self._tables]:
            raise BadInput(f"{taken[0]} belongs to the pool, and is set when that is made")
        return [key for key in problem.keys if key != "tables"] + [f"tables.{n}" for n in tables]

    @contextlib.contextmanager
    def _compiled(self, problem: Problem, progress: Any) -> Iterator[c_void_p]:
        """Compiles a problem, and gives its starling_problem.

        Its keys are added to the pool's own job for the while. With a new job the tables would
        be lent again, and so uploaded again.
        """
        with self._exclusive(), contextlib.ExitStack() as stack:
            for key in self._keys_added_by(problem):
                stack.callback(self._job.set, key, None)
            problem.add_to(self._job)
            library().starling_pool_watch(self._handle, progress, None)
            stack.callback(library().starling_pool_watch, self._handle, None, None)
            handle = make("problem_create", self._handle, self._job.handle)
            stack.callback(library().starling_problem_free, handle)
            yield handle

    def _search(self, problem: Problem, callback: ProgressCallback | None) -> Result:
        def work(progress: Any) -> Result:
            result = c_void_p()
            with self._compiled(problem, progress) as handle:
                failure = attempt("search", handle, self._job.handle, progress, None, byref(result))
                return take_result(result, failure)

        return problem.run(work, callback)
