"""Whole iterations of EvoX's PSO on its own Rastrigin problem."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import evox
import torch
from evox.algorithms import PSO
from evox.problems.numerical import Rastrigin
from evox.workflows import StdWorkflow

from .contest import Form, Recipe
from .inductor import compile_only
from .task import INERTIA, PULL, SEED, Array, Task

_STEPS_A_RUN = 20


def _tensor(task: Task, array: Array) -> Any:
    return torch.tensor(array, dtype=torch.float32, device=task.device)


def _start(task: Task) -> Any:
    lower, upper = _tensor(task, task.lower), _tensor(task, task.upper)
    pso = PSO(task.size, lower, upper, w=INERTIA, phi_p=PULL, phi_g=PULL, device=lower.device)
    workflow = StdWorkflow(pso, Rastrigin(), device=lower.device)
    workflow.init_step()
    # Some buffers alias each other until a step has run, which would cause a second compilation.
    workflow.step()
    return workflow


def _repeat(step: Callable[[], object]) -> None:
    for _ in range(_STEPS_A_RUN):
        step()


def _form(task: Task, workflow: Any, advance: Callable[[], object]) -> Form:
    def run() -> None:
        advance()
        if task.device == "cuda":
            torch.cuda.synchronize()

    return Form(
        run, lambda points: workflow.problem.evaluate(_tensor(task, points)).tolist(), _STEPS_A_RUN
    )


def _capture(algorithm: Any, step: Callable[[], object]) -> Callable[[], object]:
    """A step rebinds the buffers, so the graph ends by copying them to where it began."""
    step()
    inputs = {name: buffer.clone() for name, buffer in algorithm.named_buffers()}
    for name, buffer in inputs.items():
        setattr(algorithm, name, buffer)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        _repeat(step)
        for name, buffer in inputs.items():
            setattr(algorithm, name, buffer.copy_(getattr(algorithm, name)))
    replay: Callable[[], object] = graph.replay
    return replay


def recipes(task: Task) -> list[Recipe]:
    torch.manual_seed(SEED)

    def eager() -> Form:
        workflow = _start(task)
        return _form(task, workflow, partial(_repeat, workflow.step))

    @cache
    def compile_step() -> tuple[Any, Callable[[], object]]:
        workflow = _start(task)
        return workflow, compile_only(workflow.step, compiler=evox.compile)

    def compiled() -> Form:
        workflow, step = compile_step()
        return _form(task, workflow, partial(_repeat, step))

    def graphed() -> Form:
        workflow, step = compile_step()
        return _form(task, workflow, _capture(workflow.algorithm, step))

    # A failed capture can leave CUDA unusable, so it comes after all other timing.
    graph = Recipe("torch.compile, CUDA graph", graphed) if task.device == "cuda" else None
    return [Recipe("torch.compile", compiled, graph), Recipe("eager", eager, graph)]
