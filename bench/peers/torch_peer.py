"""The cost of a data workload under torch.compile."""

from functools import partial

import torch

from .chunked import Dataset, Step
from .contest import Form, Recipe
from .inductor import compile_only
from .task import Task

_OPTIONS = {
    # Under the default limits Inductor writes the particle-by-row terms out before summing them.
    "realize_reads_threshold": 64,
    "realize_acc_reads_threshold": 64,
    "realize_opcount_threshold": 256,
    # Padding is chosen by timing while compiling, and the shapes are already aligned.
    "shape_padding": False,
}


def recipes(task: Task) -> list[Recipe]:
    dataset = Dataset(
        task,
        upload=lambda array: torch.from_numpy(array).to(task.device),
        download=lambda tensor: tensor.cpu().numpy(),
    )

    def build(step: Step) -> Form:
        return dataset.form(
            partial(compile_only, lambda *tensors: step(torch, *tensors), options=_OPTIONS)
        )

    return [
        Recipe(f"torch.compile, {name}", partial(build, step))
        for name, step in dataset.steps.items()
    ]
