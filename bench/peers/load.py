"""Loads a workload's files from the page cache onto the device with NumPy and PyTorch."""

import warnings
from functools import partial
from typing import Literal

import numpy as np
import torch

from .contest import Form, Recipe
from .task import Task

_REPEATS = 3


def _build(task: Task, mode: Literal["r"] | None) -> Form:
    def load() -> None:
        # PyTorch would otherwise hand the last repeat's memory out again without allocating.
        torch.cuda.empty_cache()
        arrays = (np.load(path, mmap_mode=mode) for path in task.files.values())
        tensors = [torch.from_numpy(array).to(task.device, copy=True) for array in arrays]
        tensors[-1][-1].item()  # Waits for the device.

    return Form(load, costs=lambda _: [], repeats=_REPEATS)


def recipes(task: Task) -> list[Recipe]:
    warnings.filterwarnings("ignore", "The given NumPy array is not writable")
    torch.ones(1).to(task.device).item()  # Makes the CUDA context.
    return [
        Recipe("np.load, memory-mapped", partial(_build, task, "r")),
        Recipe("np.load", partial(_build, task, None)),
    ]
