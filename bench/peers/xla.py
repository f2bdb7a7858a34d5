"""Compiles JAX functions ahead of their first run, within a time limit."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax

from .contest import Form, Recipe

_UNTUNED = {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False}
_UNTUNED_SECONDS = 25
_TUNED_SECONDS = 12


def _compile(options: dict[str, Any], seconds: int, function: Any, *arguments: Any) -> Any:
    """XLA does not finish some large reductions and cannot be interrupted, hence the thread."""
    with jax.default_matmul_precision("highest"):
        lowered = jax.jit(function).lower(*arguments)
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(lowered.compile, options or None).result(seconds)
    except TimeoutError:
        raise TimeoutError(f"not compiled in {seconds} s") from None
    finally:
        pool.shutdown(wait=False)


def recipe(name: str, build: Callable[[Callable[..., Any]], Form]) -> Recipe:
    """`build` receives `compiler(function, *arguments)`; the refinement's compiler autotunes."""
    tuned = Recipe(f"{name}, autotuned", partial(build, partial(_compile, {}, _TUNED_SECONDS)))
    return Recipe(name, partial(build, partial(_compile, _UNTUNED, _UNTUNED_SECONDS)), tuned)
