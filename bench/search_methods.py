"""The optimisers that search.py compares. Each minimises a cost of many points over a box."""

import ctypes
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Finished(Exception):
    """The budget is spent, or the last target is reached."""


@dataclass
class Run:
    """Counts every evaluation, and ends a method by raising Finished."""

    function: Callable[[Array], float]
    lower: Array
    upper: Array
    budget: int
    target: float
    seed: int
    best: float = np.inf

    def costs(self, points: Array) -> Array:
        costs = np.array([self.function(point) for point in points[: self.budget]])
        self.budget -= len(costs)
        self.best = min(self.best, costs.min())
        if self.budget == 0 or self.best <= self.target:
            raise Finished
        return costs

    def finish(self, method: Callable[["Run"], None]) -> None:
        with suppress(Finished):
            method(self)


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 8188))


def starling(library: Path, swarm: dict[str, object], run: Run) -> None:
    calls, error = ctypes.CDLL(str(library)), Error()
    job, asker, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int64()
    points, dimension = ctypes.POINTER(ctypes.c_double)(), len(run.lower)
    variable = {"name": "x", "count": dimension, "min": list(run.lower), "max": list(run.upper)}
    keys = {
        "variables": [variable],
        "swarm": {"seed": run.seed, **swarm},
        "stop": {"evaluations": run.budget},
    }

    def call(name: str, *arguments: object) -> None:
        if getattr(calls, f"starling_{name}")(*arguments, ctypes.byref(error)):
            sys.exit(error.message.decode())

    try:
        call("job_parse", json.dumps(keys).encode(), None, ctypes.byref(job))
        call("asker_open", job, ctypes.byref(asker))
        call("ask", asker, ctypes.byref(points), ctypes.byref(count))
        while count.value:
            costs = run.costs(np.ctypeslib.as_array(points, (count.value, dimension)))
            call("tell", asker, costs.ctypes, None)
            call("ask", asker, ctypes.byref(points), ctypes.byref(count))
    finally:
        calls.starling_asker_close(asker)
        calls.starling_job_free(job)


def restarted_cma(run: Run) -> None:
    """IPOP: each restart doubles the population."""
    import cma

    random, width = np.random.default_rng(run.seed), run.upper - run.lower
    cma.fmin2(
        None,
        lambda: run.lower + width * random.uniform(0.1, 0.9, len(width)),
        0.2 * width.max(),
        {"bounds": [run.lower, run.upper], "seed": run.seed, "verbose": -9, "verb_log": 0},
        restarts=20,
        parallel_objective=lambda points: list(run.costs(np.array(points))),
    )


def differential_evolution(run: Run) -> None:
    """SciPy's defaults, but with a tolerance fine enough for the last target, and restarted."""
    from scipy import optimize

    random = np.random.default_rng(run.seed)
    while True:
        optimize.differential_evolution(
            lambda point: run.costs(point[None])[0],
            list(zip(run.lower, run.upper, strict=True)),
            maxiter=run.budget,
            tol=1e-12,
            rng=random,
        )
