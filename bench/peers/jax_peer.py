"""The cost of a data workload in JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import xla
from .chunked import Dataset, Step, squared_error
from .contest import Form, Recipe
from .task import Task


def _peaks_by_row(xp: Any, totals: Any, x: Any, t: Any, y: Any) -> Any:
    return totals + squared_error(xp, x.T, t[:, None], y[:, None]).sum(0)


def recipes(task: Task) -> list[Recipe]:
    dataset = Dataset(task, jax.device_put, np.asarray)
    steps = dataset.steps
    if task.workload == "peaks":
        steps = {**steps, "rows by particles": _peaks_by_row}

    def build(step: Step, compiler: Callable[..., Any]) -> Form:
        return dataset.form(partial(compiler, partial(step, jnp)))

    return [xla.recipe(f"jit, {name}", partial(build, step)) for name, step in steps.items()]
