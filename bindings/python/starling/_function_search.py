"""A search in which the library calls a Python function, and does not ask and tell."""

from collections.abc import Callable
from contextlib import closing
from ctypes import Structure, byref, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._asker import Asker, objectives_of, refuse_unused
from ._background import BackgroundTask
from ._calls import NativeCalls
from ._constraints import PythonConstraints, is_job_constraint
from ._errors import BadInput
from ._frameworks import on_host
from ._host_search import BatchCost, batch_cost_of, number_of
from ._job import Job
from ._keys import Keys
from ._library import CostFunction, Function, attempt
from ._problem import progress_function
from ._resident import view_at
from ._result import Floats, ProgressCallback, Result, take_result
from ._workers import open_workers

COST_KEYS = ("least_squares", "likelihood", "loss", "loss_scale", "absolute_sigma")
MASK_TRIALS = 32
WORKERS_KEYS = ("parallel", "deadline_seconds")


def needs_calls(keys: Keys) -> bool:
    """Whether a function with these keys is searched here. Ask and tell gives no uncertainty."""
    is_plain = not any(keys["cost"].get(key) for key in (*COST_KEYS, "noisy", "objectives"))
    return not is_plain or "intervals" in keys.get("output", {})


def as_reals(values: Any, columns: int | None = None) -> Floats:
    """One point's residuals as a row, or with `columns` a row for each. A complex one is two."""
    try:
        array = np.asarray(on_host(values))
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "biufc" or not array.size:
        raise BadInput(f"the function returned {values!r:.100}; it must return the residuals")
    if columns is not None and array.shape[-1:] != (columns,):
        raise BadInput(
            f"a vectorized function gets a point in each column, so for {columns} points its "
            f"residuals need a last axis of that length; their shape is {array.shape}"
        )
    array = np.where(np.ma.getmask(values), np.nan, array)
    rows = array.reshape(-1, columns or 1).T
    return np.ascontiguousarray(rows, complex if array.dtype.kind == "c" else float).view(float)


class Residuals:
    """The user's function, for an array with a point in each row. It is tried at a first point.

    A residual that is masked wherever it is tried is missing data, which is zero and does not
    count. Any other is masked where the model fails, as by `np.ma.log`, and is NaN there.
    """

    def __init__(
        self, function: Callable[..., Any], vectorized: bool, sample: Floats, keys: Keys
    ) -> None:
        self.function, self.vectorized = function, vectorized
        self.is_missing = self.find_masked(sample[0])
        self.count = self.is_missing.size
        for point in first_points(keys, MASK_TRIALS) if self.is_missing.any() else ():
            if (is_masked := self.find_masked(point)).size == self.count:
                self.is_missing &= is_masked
        if self.is_missing.all():
            raise BadInput("the function's residuals are all masked, wherever it was tried")

    def find_masked(self, point: Floats) -> NDArray[np.bool_]:
        returned = self.function(point[:, None] if self.vectorized else point)
        columns = 1 if self.vectorized else None
        size = as_reals(returned, columns).size
        mask = np.ravel(np.ma.getmask(returned))
        return np.repeat(mask, size // mask.size)

    def read(self, returned: Any, columns: int | None = None) -> Floats:
        block = as_reals(returned, columns)
        if block.shape[1] != self.count:
            raise BadInput(
                f"the function returned {self.count} real residuals at one point and "
                f"{block.shape[1]} at another. A complex one counts as two"
            )
        return np.where(self.is_missing & np.isnan(block), 0, block)

    def __call__(self, points: Floats) -> Floats:
        if self.vectorized:
            return self.read(self.function(points.T), len(points))
        return np.vstack([self.read(self.function(x)) for x in points])


class Objectives:
    """The same for a function that gives `count` objectives."""

    def __init__(self, function: Callable[..., Any], vectorized: bool, count: Any) -> None:
        self.function, self.vectorized, self.count = function, vectorized, count

    def read(self, returned: Any) -> Floats:
        return objectives_of(on_host(returned), (self.count,), "the function's objectives")

    def __call__(self, points: Floats) -> Floats:
        if not self.vectorized:
            return np.array([self.read(self.function(x)) for x in points])
        what = "a vectorized cost gets a point in each column. Its objectives"
        return objectives_of(on_host(self.function(points.T)), (self.count, len(points)), what).T


def first_points(keys: Keys, count: int) -> Floats:
    """The job's starts, and then random points."""
    swarm = {"size": count, "seed": 0, "start": keys.get("swarm", {}).get("start")}
    with Asker(variables=keys["variables"], swarm=swarm) as sampler:
        return sampler.ask()[:count]


def search_function(
    function: Callable[..., Any],
    vectorized: bool,
    workers: Any,
    keys: Keys,
    constraints: list[Any],
    callback: ProgressCallback | None,
) -> Result:
    """The function returns the cost, or as the keys say its residuals or its objectives."""
    as_text = [one for one in constraints if is_job_constraint(one)]
    own_keys = (*COST_KEYS, *(() if workers is None else WORKERS_KEYS))
    others = {key: value for key, value in keys["cost"].items() if key not in own_keys}
    refuse_unused({**keys, "cost": others}, bool(as_text))
    sample = first_points(keys, 1)
    read: Callable[[Any], Any] = number_of
    values, residuals, objectives = batch_cost_of(function, vectorized), 0, others.get("objectives")
    if objectives:
        values = several = Objectives(function, vectorized, objectives)
        read = several.read
    elif keys["cost"].get("least_squares"):
        values = fit = Residuals(function, vectorized, sample.copy(), keys)
        read, residuals = fit.read, fit.count
    in_python = [one for one in constraints if not is_job_constraint(one)]
    limits = PythonConstraints(in_python, sample) if in_python else None
    task = BackgroundTask[Result]()
    if limits:
        limits.task = task

    def run(name: str, native: Structure) -> Result:
        progress, job = progress_function(task, callback), Job()
        job.update({**keys, "constraints": as_text or None})
        result, own = c_void_p(), byref(limits.native) if limits else None
        arguments = job.handle, byref(native), own, progress, None, byref(result)
        return task.run(lambda: take_result(result, attempt(name, *arguments)))

    if workers is None:
        each = objectives or residuals or 1
        return run("run_function", Function(residuals, caller_of(values, task, sample.size, each)))
    with closing(open_workers(workers, function, keys["cost"], task)) as opened:
        calls = NativeCalls(opened, read, task, sample.size, residuals)
        return calls.raise_failure_after(lambda: run("run_calls", calls.native))


def caller_of(values: BatchCost, task: BackgroundTask[Result], dimension: int, each: int) -> Any:
    """The library's callback. It runs on the background thread, and gets addresses."""

    def fill(points: int, count: int, found: int, _: None) -> bool:
        def evaluate() -> None:
            own = values(view_at(points, (count, dimension), float).copy())
            view_at(found, (count * each,), float)[:] = np.ravel(own)

        return task.run_on_caller(evaluate)

    return CostFunction(fill)
