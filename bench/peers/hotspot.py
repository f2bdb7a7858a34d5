"""`hotspot` under torch.compile: every particle's power in every row, and then `topk`."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor

from .chunked import field_chunks, field_power
from .contest import Form, Recipe
from .inductor import FUSING, compile_only
from .task import Array, Task


def _step(heated: Tensor, x: Tensor, e: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    power = field_power(torch, x, e, row_axis=1)
    return heated + torch.where(inside, power, 0).sum(1), torch.where(inside, 0, power)


def _step_in_place(heated: Tensor, x: Tensor, e: Tensor, inside: Tensor, out: Tensor) -> Tensor:
    heated, healthy = _step(heated, x, e, inside)
    out.copy_(healthy)
    return heated


class _Hotspot:
    def __init__(self, task: Task) -> None:
        columns = task.columns()
        self._task = task
        self._chunks = [tuple(map(self._upload, chunk)) for chunk in field_chunks(columns)]
        self._rows, self._targets = len(columns["target"]), np.count_nonzero(columns["target"])
        self._swarm = self._upload(task.random_swarm())
        self._zeros = torch.zeros(task.size, device=task.device)

    def _upload(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._task.device)

    def _matrix(self) -> tuple[Tensor, tuple[Tensor, ...]]:
        """Room for all the powers, and each chunk's part of it."""
        matrix = torch.empty(self._task.size, self._rows, device=self._task.device)
        return matrix, matrix.split([len(inside) for _, inside in self._chunks], 1)

    def form(self, in_place: bool) -> Form:
        function = _step_in_place if in_place else _step
        outs = [(out,) for out in self._matrix()[1]] if in_place else [()] * len(self._chunks)
        samples = {len(c[1]): (*c, *out) for c, out in zip(self._chunks, outs, strict=True)}
        steps = {
            rows: compile_only(function, self._zeros, self._swarm, *sample, options=FUSING)
            for rows, sample in samples.items()
        }

        def powers(swarm: Tensor) -> tuple[Tensor, Tensor]:
            heated = self._zeros
            if in_place:
                matrix, parts = self._matrix()
                for chunk, part in zip(self._chunks, parts, strict=True):
                    heated = steps[len(chunk[1])](heated, swarm, *chunk, part)
                return heated, matrix
            pieces = []
            for chunk in self._chunks:
                heated, piece = steps[len(chunk[1])](heated, swarm, *chunk)
                pieces.append(piece)
            return heated, torch.cat(pieces, 1)

        def evaluate(swarm: Tensor) -> Array:
            heated, healthy = powers(swarm)
            hottest = healthy.topk(math.ceil((self._rows - self._targets) / 100), sorted=False)
            costs: Array = (hottest.values.mean(1) / (heated / self._targets)).cpu().numpy()
            return costs

        def costs(points: Array) -> Array:
            swarm = np.resize(points, tuple(self._swarm.shape)).astype(np.float32)
            return evaluate(self._upload(swarm))[: len(points)]

        return Form(partial(evaluate, self._swarm), costs)


def recipes(task: Task) -> list[Recipe]:
    hotspot = _Hotspot(task)
    return [
        Recipe("torch.compile and topk, written in place", partial(hotspot.form, True)),
        Recipe("torch.compile and topk, joined", partial(hotspot.form, False)),
    ]
