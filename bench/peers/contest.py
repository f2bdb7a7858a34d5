"""Builds every form of a peer's code, times each and reports the fastest."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from .task import Array

_SECONDS_A_FORM = 0.6
_SECONDS_A_SLOW_FORM = 3.0
_LEAST_SAMPLES = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Form:
    """Compiled code. `run` does `iterations` iterations and waits for the device."""

    run: Callable[[], object]
    costs: Callable[[Array], Iterable[float]]
    iterations: int = 1
    repeats: int | None = None
    """A fixed number of runs with no warm-up, for work that a user does only once."""


@dataclass(frozen=True)
class Recipe:
    """How to make a form. `build` must choose nothing by timing, as the GPU may be busy."""

    name: str
    build: Callable[[], Form]
    refinement: "Recipe | None" = None
    """A variant that needs the GPU to itself, tried last and only for the fastest recipe."""


@dataclass
class Result:
    form: str | None = None
    seconds: float | None = None
    low: float | None = None
    high: float | None = None
    costs: list[float] = field(default_factory=list)
    forms: dict[str, float | str] = field(default_factory=dict)


def _time_once(form: Form) -> float:
    start = time.perf_counter()
    form.run()
    return time.perf_counter() - start


def _sample(form: Form) -> list[float]:
    if form.repeats is not None:
        return [_time_once(form) for _ in range(form.repeats)]
    form.run()
    samples: list[float] = []
    spent = 0.0
    while spent < (_SECONDS_A_FORM if len(samples) >= _LEAST_SAMPLES else _SECONDS_A_SLOW_FORM):
        samples.append(_time_once(form))
        spent += samples[-1]
    return samples


class Contest:
    """Construction builds the forms; `decide` times them. A failure costs only its own form."""

    def __init__(self, recipes: list[Recipe]) -> None:
        self._result = Result()
        self._leader = recipes[0]
        self._entrants = [(recipe, self._build(recipe)) for recipe in recipes]

    def decide(self, points: Array) -> Result:
        for recipe, form in self._entrants:
            self._judge(recipe, form, points)
        if refinement := self._leader.refinement:
            self._judge(refinement, self._build(refinement), points)
        return self._result

    def _build(self, recipe: Recipe) -> Form | None:
        try:
            return recipe.build()
        except Exception as error:
            logger.exception("%s failed", recipe.name)
            self._record_failure(recipe, error)
            return None

    def _judge(self, recipe: Recipe, form: Form | None, points: Array) -> None:
        if form is None:
            return
        result = self._result
        try:
            times = [sample / form.iterations for sample in _sample(form)]
            low, median, high = np.percentile(times, [25, 50, 75]).tolist()
            result.forms[recipe.name] = median
            if result.seconds is None or median < result.seconds:
                result.costs = [float(cost) for cost in form.costs(points)]
                result.form, result.seconds = recipe.name, median
                result.low, result.high = low, high
                self._leader = recipe
        except Exception as error:
            logger.exception("%s failed", recipe.name)
            self._record_failure(recipe, error)

    def _record_failure(self, recipe: Recipe, error: Exception) -> None:
        summary = " ".join(f"{type(error).__name__}: {error}".split())
        self._result.forms[recipe.name] = summary[:300]
