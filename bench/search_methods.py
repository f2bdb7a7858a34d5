"""The optimisers that search.py compares. Each minimises a cost of many points over a box."""

import ctypes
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


class Options(ctypes.Structure):
    _fields_ = (
        ("dimension", ctypes.c_int),
        ("coordinates", ctypes.c_void_p),
        ("noise", ctypes.c_double),
        ("seed", ctypes.c_uint64),
        ("size", ctypes.c_int),
        ("least_squares", ctypes.c_bool),
        ("start_count", ctypes.c_int),
        ("starts", ctypes.c_void_p),
    )


class Batch(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_int),
        *(
            (name, ctypes.POINTER(ctypes.c_double))
            for name in ("points", "to_beat", "costs", "violations")
        ),
        ("stencil_count", ctypes.c_int),
        ("stencils", ctypes.c_void_p),
        ("sums", ctypes.c_void_p),
        ("evaluations", ctypes.c_int64),
    )


def starling(library: Path, size: int, run: Run) -> None:
    """A size of 0 is the default."""
    calls, search, batch, error = ctypes.CDLL(str(library)), ctypes.c_void_p(), Batch(), Error()
    options = Options(dimension=len(run.lower), seed=run.seed, size=size)
    try:
        status = calls.auto_open(*map(ctypes.byref, (options, search, error)))
        while not status and not calls.auto_ask(
            search, ctypes.c_int64(run.budget), ctypes.byref(batch), ctypes.byref(error)
        ):
            unit = np.ctypeslib.as_array(batch.points, (batch.count, options.dimension))
            costs = run.costs(run.lower + unit * (run.upper - run.lower))
            np.ctypeslib.as_array(batch.costs, (batch.count,))[:] = costs
            calls.auto_tell(search, ctypes.byref(batch))
        sys.exit(error.message.decode())
    finally:
        calls.auto_close(search)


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
