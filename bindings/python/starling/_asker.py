"""A search whose caller evaluates the points."""

import weakref
from collections.abc import Iterator
from ctypes import byref, c_int64, c_void_p, memmove
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import SOURCE_OPTIONS
from ._constraints import PythonConstraints, is_job_constraint, listed
from ._errors import BadInput, Error
from ._job import Job
from ._keys import Keys, keys_of
from ._library import attempt, call, library
from ._result import Floats, Result, state_of, take_result

ASKERS_KEYS = ("maximize", "noisy", "objectives")


def one_for_each(values: Any, count: int, what: str) -> Floats:
    """Checks that `values` has a real number for each of `count` points, and returns them.

    NumPy alone would turn None into NaN, and drop the imaginary part of a complex number.
    """
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cSU" or (array.dtype.kind == "O" and None in array):
            raise TypeError("they are not real numbers")
        array = np.ascontiguousarray(array, np.float64)
    except (TypeError, ValueError) as error:
        raise BadInput(f"{what} are {values!r:.100}: {error}") from None
    if array.size != count or count not in array.shape:
        raise BadInput(
            f"{what} have shape {np.shape(values)}; there must be one number for each of the "
            f"{count} points"
        )
    return array.ravel()


def objectives_of(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    """As `one_for_each`, for several objectives in an array of this `shape`."""
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.array(None)
    if array.shape != shape:
        raise BadInput(f"{what} are {values!r:.100}; they must have the shape {shape}")
    return one_for_each(array.ravel(), array.size, what).reshape(shape)


def refuse_unused(keys: Keys, has_text_constraints: bool) -> None:
    """Refuses the keys that only a cost on a device can use."""
    read_by_text = () if has_text_constraints else ("tables", "constants")
    for_rows = ("rows", "where", "missing", *SOURCE_OPTIONS)
    unused = [key for key in (*for_rows, *read_by_text, "constraints", "memory") if key in keys]
    if not all(str(name).startswith("cpu") for name in np.ravel(keys.get("devices", ()))):
        unused.append("devices")
    of_cost = [
        f"cost.{key}" for key, value in keys["cost"].items() if value and key not in ASKERS_KEYS
    ]
    if of_cost and of_cost[0] in ("cost.parallel", "cost.deadline_seconds"):
        raise BadInput(f"for a Python function, {of_cost[0]} needs the keyword workers")
    if unused or of_cost:
        raise BadInput(
            f"{(unused + of_cost)[0]} has no effect on a cost that Python evaluates on the host. "
            f"Leave it out, or use a compiled cost{'' if of_cost else ' or per_device'}"
        )


class Asker:
    """Gives batches of points and is told their costs.

    `bounds`, `constraints` and the keys are those of `minimize`, except those of a cost.

        with starling.Asker([(-5, 5)] * 3, maxiter=100) as asker:
            for points in asker:
                asker.tell((points**2).sum(axis=1))
            print(asker.result().x)
    """

    def __init__(self, bounds: Any = None, *, constraints: Any = (), **job_keys: Any) -> None:
        keys, given = keys_of(None, bounds, job_keys), listed(constraints)
        as_text = [one for one in given if is_job_constraint(one)]
        refuse_unused(keys, bool(as_text))
        self._objectives = keys["cost"].get("objectives")
        self._job = Job()
        self._job.update({**keys, "constraints": as_text or None})
        self._constraints: PythonConstraints | None = None
        if in_python := [one for one in given if not is_job_constraint(one)]:
            with Asker(variables=keys["variables"], seed=0, swarm={"size": 1}) as sampler:
                self._constraints = PythonConstraints(in_python, sampler.ask())
        self._handle, self._asked = c_void_p(), 0
        self._finalizer = weakref.finalize(self, library().starling_asker_close, self._handle)
        self._call = self._constraints.call_library if self._constraints else call
        native = byref(self._constraints.native) if self._constraints else None
        self._call("asker_open_constrained", self._job.handle, native, byref(self._handle))
        self._dimension = len(self._state().x)

    def __enter__(self) -> "Asker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Floats]:
        """The batches, until a stop rule holds. Each must be told before the next."""
        while len(points := self.ask()):
            yield points
            if self._asked:
                raise BadInput("the loop went on without telling the costs of its points")

    def _is_busy(self) -> bool:
        """Whether the library is in a call, as it is while a constraint is evaluated."""
        return self._constraints is not None and self._constraints.task.is_running

    def _open_handle(self) -> c_void_p:
        if self._is_busy() or not self._finalizer.alive:
            raise BadInput("the asker is busy" if self._is_busy() else "the asker is closed")
        return self._handle

    def _state(self) -> Result:
        return state_of(library().starling_asker_progress(self._open_handle()).contents)

    def _is_within_iteration(self) -> bool:
        return bool(library().starling_asker_progress(self._open_handle()).contents.is_partial)

    def ask(self) -> Floats:
        """The next points, one in each row, or none once the search has ended.

        It gives the same points again until their costs are told. An exception in a constraint is
        raised here, and ends the search.
        """
        address, count = c_void_p(), c_int64()
        self._call("ask", self._open_handle(), byref(address), byref(count))
        points = np.empty((count.value, self._dimension))
        memmove(points.ctypes.data, address, points.nbytes)
        self._asked = count.value
        return points

    def tell(self, costs: ArrayLike, violations: ArrayLike | None = None) -> None:
        """Takes each point's cost, and its violation of constraints that the asker lacks.

        With `objectives`, the costs have a row for each point.
        """
        handle = self._open_handle()
        if not self._asked:
            raise BadInput("tell must follow an ask that gave points")
        if self._objectives:
            told = objectives_of(costs, (self._asked, self._objectives), "the objectives")
        else:
            told = one_for_each(costs, self._asked, "the costs")
        missed = np.zeros(self._asked) if violations is None else violations
        missed = one_for_each(missed, self._asked, "the violations").clip(min=0)
        self._asked = 0
        try:
            call("tell", handle, told.ctypes, missed.ctypes)
        except Error as error:
            error.result = self.result()
            raise

    def result(self) -> Result:
        """The result so far."""
        handle = c_void_p()
        return take_result(handle, attempt("asker_result", self._open_handle(), byref(handle)))

    def close(self) -> None:
        """Saves the checkpoint, if there is one, and frees the search."""
        if not self._is_busy():
            self._finalizer()
