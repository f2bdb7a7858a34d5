"""A search in which the library calls a Python function, so that it can find its errors."""

from collections.abc import Callable
from ctypes import byref, c_void_p
from typing import Any

import numpy as np

from ._asker import Asker, refuse_unused
from ._background import BackgroundTask
from ._constraints import PythonConstraints, is_job_constraint
from ._errors import BadInput
from ._frameworks import on_host
from ._host_search import BatchCost, batch_cost_of
from ._job import Job
from ._keys import Keys
from ._library import CostFunction, Function, attempt
from ._problem import progress_function
from ._resident import view_at
from ._result import Floats, ProgressCallback, Result, take_result

COST_KEYS = ("least_squares", "likelihood", "loss", "loss_scale", "absolute_sigma")


def needs_calls(keys: Keys) -> bool:
    """Whether a function with these keys has an uncertainty, which ask and tell cannot give."""
    return any(keys["cost"].get(key) for key in COST_KEYS) or "intervals" in keys.get("output", {})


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
    # A masked residual is identically zero, and so does not count.
    array = np.where(np.ma.getmask(values), 0, array)
    rows = array.reshape(-1, columns or 1).T
    return np.ascontiguousarray(rows, complex if array.dtype.kind == "c" else float).view(float)


class Residuals:
    """The user's function, for an array with a point in each row. It is tried once at `sample`."""

    def __init__(self, function: Callable[..., Any], vectorized: bool, sample: Floats) -> None:
        self.function, self.vectorized = function, vectorized
        self.count = self.blocks(sample)[0].shape[1]

    def blocks(self, points: Floats) -> list[Floats]:
        if self.vectorized:
            return [as_reals(self.function(points.T), len(points))]
        return [as_reals(self.function(x)) for x in points]

    def __call__(self, points: Floats) -> Floats:
        blocks = self.blocks(points)
        for block in blocks:
            if block.shape[1] != self.count:
                raise BadInput(
                    f"the function returned {self.count} real residuals at one point and "
                    f"{block.shape[1]} at another. A complex one counts as two"
                )
        return np.vstack(blocks)


def first_point(keys: Keys) -> Floats:
    """The job's first start, or else a random point, as an array of one."""
    swarm = {"size": 1, "seed": 0, "start": keys.get("swarm", {}).get("start")}
    with Asker(variables=keys["variables"], swarm=swarm) as sampler:
        return sampler.ask()[:1]


def search_function(
    function: Callable[..., Any],
    vectorized: bool,
    keys: Keys,
    constraints: list[Any],
    callback: ProgressCallback | None,
) -> Result:
    """With `cost.least_squares` the function returns residuals, and otherwise the cost."""
    as_text = [one for one in constraints if is_job_constraint(one)]
    others = {key: value for key, value in keys["cost"].items() if key not in COST_KEYS}
    refuse_unused({**keys, "cost": others}, bool(as_text))
    sample = first_point(keys)
    count, values = 0, batch_cost_of(function, vectorized)
    if keys["cost"].get("least_squares"):
        residuals = Residuals(function, vectorized, sample.copy())
        count, values = residuals.count, residuals
    in_python = [one for one in constraints if not is_job_constraint(one)]
    limits = PythonConstraints(in_python, sample) if in_python else None
    task = BackgroundTask[Result]()
    if limits:
        limits.task = task
    native = Function(count, caller_of(values, task, sample.shape[1], max(count, 1)))
    progress, job = progress_function(task, callback), Job()
    job.update({**keys, "constraints": as_text or None})

    def work() -> Result:
        result, own = c_void_p(), byref(limits.native) if limits else None
        arguments = job.handle, byref(native), own, progress, None, byref(result)
        return take_result(result, attempt("run_function", *arguments))

    return task.run(work)


def caller_of(values: BatchCost, task: BackgroundTask[Result], dimension: int, each: int) -> Any:
    """The library's callback. It runs on the background thread, and gets addresses."""

    def fill(points: int, count: int, found: int, _: None) -> bool:
        def evaluate() -> None:
            own = values(view_at(points, (count, dimension), float).copy())
            view_at(found, (count * each,), float)[:] = np.ravel(own)

        return task.run_on_caller(evaluate)

    return CostFunction(fill)
