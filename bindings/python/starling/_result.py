"""What a search gives, in the form of SciPy's optimisers."""

import ctypes
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._each import FAILED, answers_of, arrays_of, count_of, summary_of
from ._errors import NO_SOLUTION, error_of
from ._library import Failure, Progress, call_for_json, library
from ._uncertainty import FIELDS, by_variable, table_of, uncertainty_of

Floats = NDArray[np.float64]

STOPPED = 99  # as in SciPy, for a callback that ended the search
MESSAGES = {
    "settled": "The search has settled.",
    "target": "The target was reached.",
    "iterations": "The limit of iterations was reached.",
    "evaluations": "The limit of evaluations was reached.",
    "seconds": "The time limit was reached.",
    "stall_iterations": "There was no progress for stop.stall_iterations.",
    "stall_seconds": "There was no progress for stop.stall_seconds.",
    "interrupted": "The search was stopped before any of its rules held.",
}


class Result(dict[str, Any]):
    """A dict whose keys are also attributes, like `scipy.optimize.OptimizeResult`.

    One that a callback gets has only `x`, `fun`, `nit`, `nfev`, `constr_violation` and
    `convergence`. With `each` it also has `problems`, of which `nit` are done, and its `x` and
    `fun` are NaN.
    """

    x: Floats
    """The best point; NaN if no cost was finite. With `each`, the problems' axes come first, and
    it has the job's precision."""
    fun: Any
    """The cost, a float. With `each`, an array that is shaped like the problems."""
    nit: int
    """The iterations, or with `each` the problems that are done."""
    nfev: int
    constr_violation: float
    success: bool
    """Whether a stop rule ended the search, at a feasible point with a finite cost. With `each`,
    whether every problem that has rows was solved."""
    status: int
    """0 on success, 5 if there is no such point, 99 if the caller stopped the search."""
    message: str
    variables: dict[str, Any]
    """`x` by name."""
    details: dict[str, Any]
    """The whole result, as `starling run --json` prints it."""

    # Only for a fit or a likelihood. A number that cannot be given is NaN.
    stderr: Floats
    """The standard errors, in the order of `x`, as the two matrices are."""
    covariance: Floats
    correlations: Floats
    intervals: dict[str, Any]
    """If they were asked for: `[low, high]` in place of each number of `variables`."""
    degrees_of_freedom: float
    reduced_chi_square: float
    aic: float
    bic: float

    calls: dict[str, float]
    """Only with `workers` or a `command`: how many `ended`, `failed` or were `late`."""

    # Only with `noisy`.
    cost_error: float
    """The standard error of `fun`, which is a mean of fresh draws."""

    # Only with `objectives`. `x` is then the front's knee, and `fun` its first objective.
    costs: Floats
    """All the objectives at `x`."""
    front: "Result"
    """The Pareto front: its `x` and its `costs` have a row for each point."""

    standard_errors: dict[str, Any]
    """Those of `variables`, by name. With `each` it is empty unless the job is a fit."""

    # Only with `each`. The arrays are shaped like the problems.
    statuses: NDArray[np.uint8]
    """How each problem ended, as an index into `status_names`."""
    status_names: NDArray[np.str_]
    solved: NDArray[np.bool_]
    """Whether a problem has a point that keeps the constraints."""
    groups: Any
    """The number or text of each group of `each.by`; None with `each.axes`."""
    arrays: dict[str, NDArray[Any]]
    """All the answers under the names that they have in the file of `output.arrays`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return [*self, "report"]

    def __repr__(self) -> str:
        lines = [(name, value) for name, value in self.items() if name != "details"]
        if each := self.get("details", {}).get("each"):
            totals = ("message", "success", "status", "nfev")
            lines = [line for line in lines if line[0] in totals] + summary_of(each)
        elif "stderr" in self:
            shown = (*FIELDS, "x", "variables")
            lines = [line for line in lines if line[0] not in shown] + table_of(self)
        if "front" in self:
            summary = f"{len(self.front.x)} points, with their x and costs"
            lines = [(name, summary if name == "front" else value) for name, value in lines]
        width = max((len(name) for name, _ in lines), default=0)
        return "\n".join(f"{name:>{width}}: {value}" for name, value in lines)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Draws the result as one HTML file."""
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "result.json")
            saved.write_text(json.dumps(self.details))
            call_for_json("report", bytes(saved), os.fsencode(path))


ProgressCallback = Callable[[Result], bool]
"""Takes the state after an iteration, and returns whether to stop."""


def state_of(progress: Progress) -> Result:
    """The part of a result that a callback gets."""
    point, dimension = progress.best_point, progress.dimension
    state = Result(
        fun=progress.best_cost,
        x=np.array(point[:dimension]) if point else np.full(dimension, np.nan),
        nit=progress.iteration,
        nfev=progress.evaluations,
        constr_violation=progress.violation,
    )
    if progress.problems:
        state.update(fun=np.nan, constr_violation=np.nan, problems=progress.problems)
    return state


def further_fields(details: dict[str, Any], dimension: int) -> dict[str, Any]:
    """Those of a noisy cost, or of several objectives."""
    best = details["best"]
    if "cost_error" in best:
        return {"cost_error": np.nan if best["cost_error"] is None else float(best["cost_error"])}
    if "front" not in details:
        return {}
    front = Result(
        (key, np.array([point[key] for point in details["front"]], float).reshape(-1, width))
        for key, width in (("x", dimension), ("costs", len(best["costs"])))
    )
    return {"costs": np.array(best["costs"], float), "front": front}


def result_of(details: dict[str, Any], failure: Failure, dimension: int, cost: float) -> Result:
    best, stop = details["best"], details["stop"]
    status = failure.status or (STOPPED if stop == "interrupted" else 0)
    return Result(
        message=failure.message if failure.status else MESSAGES.get(stop, f"Stopped by {stop}."),
        success=not status,
        status=status,
        fun=cost,
        x=np.array(best["x"] or [np.nan] * dimension, float),
        variables=by_variable(best["variables"] or {}),
        nit=details["iterations"],
        nfev=details["evaluations"],
        constr_violation=np.inf if best["violation"] is None else float(best["violation"]),
        **uncertainty_of(best),
        **further_fields(details, dimension),
        **({"calls": details["calls"]} if "calls" in details else {}),
        details=details,
    )


def each_result_of(details: dict[str, Any], failure: Failure, arrays: dict[str, Any]) -> Result:
    each, stop = details["each"], details["stop"]
    if failure.status:
        status, message = failure.status, failure.message
    elif left := count_of(each, "not_searched"):
        reason = MESSAGES["seconds"] if stop == "seconds" else "The search was stopped."
        status, message = STOPPED, f"{reason} Not searched: {left} of {each['count']} problems."
    elif failed := count_of(each, *FAILED):
        status, message = NO_SOLUTION, f"No solution for {failed} of {each['count']} problems."
    else:
        status, message = 0, "Every problem that has rows was solved."
    return Result(
        message=message,
        success=not status,
        status=status,
        **answers_of(each, arrays),
        nit=details["iterations"],
        nfev=details["evaluations"],
        details=details,
    )


def take_result(handle: ctypes.c_void_p, failure: Failure) -> Result:
    """Converts and frees a starling_result, or NULL. Raises any failure but NO_SOLUTION."""
    result = None
    if handle:
        own, dimension = library(), ctypes.c_int64()
        own.starling_result_point(handle, ctypes.byref(dimension))
        text, cost = own.starling_result_json(handle), own.starling_result_cost(handle)
        try:
            arrays = arrays_of(handle)
        finally:
            own.starling_result_free(handle)
        details = json.loads(text.decode(errors="replace"))
        result = (
            each_result_of(details, failure, arrays)
            if arrays
            else result_of(details, failure, dimension.value, cost)
        )
    if result is not None and failure.status in (0, NO_SOLUTION):
        return result
    error = error_of(failure.status, failure.message)
    error.result = result
    raise error
