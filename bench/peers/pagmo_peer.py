"""Whole iterations of pagmo's two PSOs on its built-in C++ Rastrigin problem."""

from functools import partial
from typing import Any

import pygmo

from .contest import Form, Recipe
from .task import INERTIA, PULL, SEED, Task

# Enough to hide the copies of the population that each call of evolve makes.
_ITERATIONS_A_RUN = 20
_INERTIA_WEIGHT_VARIANT = 1
_GLOBAL_BEST = 1


def _build(task: Task, kind: Any) -> Form:
    problem = pygmo.problem(pygmo.rastrigin(len(task.lower)))
    population = pygmo.population(problem, task.size, seed=SEED)
    pso = kind(
        gen=_ITERATIONS_A_RUN,
        omega=INERTIA,
        eta1=PULL,
        eta2=PULL,
        variant=_INERTIA_WEIGHT_VARIANT,
        neighb_type=_GLOBAL_BEST,
        seed=SEED,
    )
    return Form(
        run=partial(pygmo.algorithm(pso).evolve, population),
        costs=lambda points: [problem.fitness(point)[0] for point in points],
        iterations=_ITERATIONS_A_RUN,
    )


def recipes(task: Task) -> list[Recipe]:
    return [
        Recipe(name, partial(_build, task, getattr(pygmo, name))) for name in ("pso", "pso_gen")
    ]
