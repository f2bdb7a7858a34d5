"""`minimize`, which chooses how a cost is evaluated and runs its search."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import byref, c_void_p
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._asker import refuse_unused
from ._constraints import is_job_constraint, is_linear, listed
from ._errors import BadInput
from ._function_search import needs_calls, search_function
from ._host_search import batch_cost_of, search_on_host
from ._job import Job
from ._keys import STALL_ITERATIONS, keys_of, lower_and_upper, refuse_function_with_each
from ._library import attempt
from ._problem import Problem
from ._result import ProgressCallback, Result, take_result
from ._scipy_forms import progress_callback_of, with_arguments

if TYPE_CHECKING:
    from ._pool import Pool

Cost = Callable[..., Any] | str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any] | None
Callback = Callable[..., object]
PerDevice = bool | Literal["numpy", "torch", "cupy"]

UNUSED_BY_A_SWARM = ("jac", "hess", "hessp")


def run(problem: Problem, callback: ProgressCallback | None) -> Result:
    def work(progress: Any) -> Result:
        job, result = Job(), c_void_p()
        problem.add_to(job)
        return take_result(result, attempt("run", job.handle, progress, None, byref(result)))

    return problem.run(work, callback)


def call_each(functions: list[Callable[[Any], Any]], x: Any) -> list[Any]:
    return [function(x.copy()) for function in functions]


def start_within(x0: Any, bounds: Any) -> Any:
    """Moves the first point into the bounds, as SciPy's methods do."""
    if bounds is None or isinstance(bounds, Mapping):
        return x0
    lower, upper = lower_and_upper(bounds, x0)
    return np.clip(x0, lower, upper) if np.shape(x0) == lower.shape else x0


def minimize(
    cost: Cost,
    bounds_or_x0: Any = None,
    args: Any = (),
    *,
    bounds: Any = None,
    x0: ArrayLike | None = None,
    constraints: Any = (),
    callback: Callback | None = None,
    seed: int | np.random.Generator | np.random.RandomState | None = None,
    vectorized: bool = False,
    workers: int | Callable[..., Any] | None = None,
    per_device: PerDevice = False,
    pool: "Pool | None" = None,
    each: Mapping[str, Any] | None = None,
    disp: bool = False,
    **job_keys: Any,
) -> Result:
    """Finds the lowest cost within bounds: `minimize(cost, bounds, **job_keys)`.

    It is also a `method` for `scipy.optimize.minimize`, which gives `x0` in second place and
    `bounds` by name.

    Args:
        cost: An expression, C source, the path of a cost file, a dict like a job's `cost`, or a
            function `cost(x, *args)`. With `least_squares`, the function returns the residuals, and
            with `objectives=N` that many values. A list of expressions or of functions is several
            objectives. None leaves the cost to the keys, such as `command`.
        bounds: A `(min, max)` for each element of `x`, or `scipy.optimize.Bounds`. A dict names
            the variables, each with such a pair or with a dict of a job's keys for it.
        x0: A point, or several, to evaluate first.
        constraints: Text such as `"x[0] + x[1] >= 3"`, or SciPy's forms, or a list of any of these.
        callback: `callback(xk)`, `callback(xk, convergence)` or `callback(intermediate_result)`,
            after each iteration. It ends the search by raising StopIteration or returning True.
        vectorized: The function takes a point in each column, and returns a cost for each.
        workers: For a slow function: the number of processes that call it, -1 for one on each core,
            or a map such as `Pool.map`.
        per_device: The function is `cost(x, data, *args)`, and runs for each device with a point
            in each row of `x`. The value names the library whose arrays it gets.
        pool: Has the devices and data, as in `Pool.minimize`.
        each: Makes the rows many independent problems: `{"by": "subject"}` has one for each group
            of a column, and with `{"axes": 2, "of": ["y"]}` the first two axes of `y` count them.
            The result then has arrays that are shaped like the problems.
        disp: Prints the result.
        **job_keys: A job's keys, such as `rows`, `where`, `missing`, `swarm` and `stop`; short
            names such as `maxiter`, `least_squares`, `loss`, `likelihood`, `intervals`, `noisy`,
            `checkpoint` and `report`; and `time_unit`, `first_line` and `last_line`, for the
            sources of `rows`.

    Raises:
        BadInput, NoResource, DeviceFailed, and whatever the cost or the callback raises. Each has
        the best so far as its `result`.
    """
    is_method = "hessp" in job_keys or bounds is not None
    bounds = list(bounds) if isinstance(bounds, Iterator) else bounds
    if not is_method:
        bounds = bounds_or_x0
    elif bounds_or_x0 is not None:
        x0 = start_within(bounds_or_x0, bounds)
    options = {name: value for name, value in job_keys.items() if name not in UNUSED_BY_A_SWARM}
    if isinstance(cost, list | tuple) and cost and all(map(callable, cost)):
        options["objectives"] = len(cost)
        cost = partial(call_each, [with_arguments(one, args, 1) for one in cost])
        args = ()
    if workers is not None and (not callable(cost) or vectorized or per_device):
        raise BadInput(
            "workers is for a Python function of one point, without vectorized or per_device. "
            "A command takes parallel"
        )
    if callable(cost) and pool is not None and pool._has_each:
        refuse_function_with_each()
    options.update(x0=x0, seed=seed, each=each)
    keys = keys_of(None if callable(cost) else cost, bounds, options)
    constraints = listed(constraints)
    stop = keys.get("stop")
    stall_limit = (
        stop.get("stall_iterations") if isinstance(stop, Mapping) else None
    ) or STALL_ITERATIONS
    on_progress = None if callback is None else progress_callback_of(callback, stall_limit)
    if callable(cost):
        cost = with_arguments(cost, args, 2 if per_device else 1)
    elif vectorized or not isinstance(args, tuple | list) or args:
        raise BadInput("args and vectorized are for a Python function. Use constants for numbers")

    if callable(cost) and not per_device:
        if pool is not None:
            raise BadInput("a Python function needs per_device to read a pool's data")
        has_text = any(map(is_job_constraint, constraints))
        batch_cost = batch_cost_of(cost, vectorized)
        if workers is not None or needs_calls(keys):
            result = search_function(cost, vectorized, workers, keys, constraints, on_progress)
        # A checkpoint records who evaluates the cost, which in this case has to stay a plugin.
        elif has_text and all(is_job_constraint(one) or is_linear(one) for one in constraints):
            refuse_unused(keys, has_text)
            problem = Problem({**keys, "devices": "cpu/1"}, constraints)
            problem.call_on_devices(lambda x, _: batch_cost(x.astype(float)), (), "numpy")
            result = run(problem, on_progress)
        else:
            refuse_unused(keys, has_text)
            keys["maximize"] = keys.pop("cost").get("maximize")
            result = search_on_host(batch_cost, on_progress, constraints=constraints, **keys)
    else:
        problem = Problem(keys, constraints)
        if per_device:
            problem.call_on_devices(cost, (), per_device)
        result = run(problem, on_progress) if pool is None else pool._search(problem, on_progress)

    for warning in result.details.get("warnings", ()):
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    if disp:
        print(result)
    return result
