"""The cost of a data workload under torch.compile."""

from functools import partial

import torch

from .chunked import Dataset, Step
from .contest import Form, Recipe
from .inductor import FUSING, compile_only
from .task import Task


def recipes(task: Task) -> list[Recipe]:
    dataset = Dataset(
        task,
        upload=lambda array: torch.from_numpy(array).to(task.device),
        download=lambda tensor: tensor.cpu().numpy(),
    )

    def build(step: Step) -> Form:
        return dataset.form(
            partial(compile_only, lambda *tensors: step(torch, *tensors), options=FUSING)
        )

    return [
        Recipe(f"torch.compile, {name}", partial(build, step))
        for name, step in dataset.steps.items()
    ]
