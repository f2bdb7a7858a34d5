"""Whole iterations of evosax's PSO on Rastrigin's function, under jit and lax.scan."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from evosax.algorithms import PSO

from . import xla
from .contest import Form, Recipe
from .task import INERTIA, PULL, SEED, Task

_UNROLLS = (1, 4, 10)


def _rastrigin(x: Any) -> Any:
    return 10 * x.shape[1] + (x * x - 10 * jnp.cos(2 * jnp.pi * x)).sum(axis=1)


def recipes(task: Task) -> list[Recipe]:
    swarm = jnp.asarray(task.random_swarm())
    pso = PSO(population_size=task.size, solution=swarm[0])
    params = pso.default_params.replace(
        inertia_coeff=INERTIA, cognitive_coeff=PULL, social_coeff=PULL
    )
    seed = jax.random.key(SEED)
    start = pso.init(seed, swarm, _rastrigin(swarm), params)
    keys = jax.random.split(seed, task.iterations)

    def iterate(state: Any, key: Any) -> tuple[Any, None]:
        x, state = pso.ask(key, state, params)
        state, _ = pso.tell(key, x, _rastrigin(x), state, params)
        return state, None

    def build(unroll: int, compiler: Callable[..., Any]) -> Form:
        search = compiler(partial(jax.lax.scan, iterate, unroll=unroll), start, keys)
        return Form(
            run=lambda: search(start, keys)[0].population.block_until_ready(),
            costs=lambda points: _rastrigin(jnp.asarray(points, jnp.float32)).tolist(),
            iterations=task.iterations,
        )

    return [xla.recipe(f"lax.scan, unroll {n}", partial(build, n)) for n in _UNROLLS]
