"""Whole iterations of PySwarms' global-best PSO on its own Rastrigin function."""

import contextlib
import tempfile
from functools import partial

from .contest import Form, Recipe
from .task import INERTIA, PULL, Task

_ITERATIONS_A_RUN = 10


def _build(task: Task, boundary: str) -> Form:
    # Importing PySwarms, and making an optimizer, each create report.log in the working folder.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        from pyswarms.single import GlobalBestPSO
        from pyswarms.utils.functions.single_obj import rastrigin

        optimizer = GlobalBestPSO(
            n_particles=task.size,
            dimensions=len(task.lower),
            options={"w": INERTIA, "c1": PULL, "c2": PULL},
            bounds=(task.lower, task.upper),
            bh_strategy=boundary,
        )

    def run() -> None:
        optimizer.optimize(rastrigin, _ITERATIONS_A_RUN, verbose=False)
        # The history keeps every swarm, and fresh pages for it would slow the later runs.
        optimizer.pos_history.clear()
        optimizer.velocity_history.clear()

    return Form(run, rastrigin, _ITERATIONS_A_RUN)


def recipes(task: Task) -> list[Recipe]:
    return [
        Recipe(f"GlobalBestPSO, {boundary} bounds", partial(_build, task, boundary))
        for boundary in ("nearest", "periodic")
    ]
