"""Reads as many bytes of device memory as a workload's files hold, once."""

import torch

from .contest import Form, Recipe
from .task import Task


def _build(task: Task) -> Form:
    count = sum(column.nbytes for column in task.columns().values()) // 4
    numbers = torch.ones(count, device=task.device)
    return Form(lambda: numbers.sum().item(), costs=lambda _: [])


def recipes(task: Task) -> list[Recipe]:
    return [Recipe("Tensor.sum", lambda: _build(task))]
