"""The plain float64 costs, which share no arithmetic with the code that is timed."""

import importlib
import importlib.util
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .task import Array, Task

_CHUNK_BYTES = 1 << 26


class _Backend:
    """PyTorch on the GPU where there is one, else NumPy; the costs use only what both offer."""

    def __init__(self, device: str) -> None:
        self.xp: Any = np
        self.device = "cpu"
        if device == "cuda" and importlib.util.find_spec("torch"):
            torch = importlib.import_module("torch")
            if torch.cuda.is_available():
                self.xp, self.device = torch, device

    def widen(self, array: Array) -> Any:
        wide = self.xp.complex128 if np.iscomplexobj(array) else self.xp.float64
        narrow = self.xp.asarray(np.array(array), device=self.device)
        return self.xp.asarray(narrow, dtype=wide, device=self.device)

    def chunks(self, task: Task, *names: str) -> Iterator[list[Any]]:
        available = task.columns()
        columns = [available[name] for name in names]
        rows = _CHUNK_BYTES // sum(column[:1].nbytes for column in columns)
        for first in range(0, len(columns[0]), rows):
            yield [self.widen(column[first : first + rows]) for column in columns]

    def release(self) -> None:
        if self.device == "cuda":
            self.xp.cuda.empty_cache()


def _peaks(backend: _Backend, task: Task, points: Array) -> Array:
    exp = backend.xp.exp
    total = np.zeros(len(points))
    for t, y in backend.chunks(task, "t", "y"):
        for i, x in enumerate(points.tolist()):
            first = x[2] * exp(-(((t - x[3]) * x[4]) ** 2))
            second = x[5] * exp(-(((t - x[6]) * x[7]) ** 2))
            total[i] += float(((x[0] * exp(-x[1] * t) + first + second - y) ** 2).sum())
    return total


def _huber(backend: _Backend, task: Task, points: Array) -> Array:
    total = np.zeros(len(points))
    for a, y in backend.chunks(task, "a", "y"):
        for i, x in enumerate(backend.widen(points)):
            size = abs(a @ x[:-1] + x[-1] - y)
            total[i] += float(backend.xp.where(size < 1, size**2 / 2, size - 0.5).sum())
    return total


def _logistic(backend: _Backend, task: Task, points: Array) -> Array:
    total = np.zeros(len(points))
    for a, y in backend.chunks(task, "a", "y"):
        for i, x in enumerate(backend.widen(points)):
            total[i] += float(backend.xp.log1p(backend.xp.exp(-y * (a @ x))).sum())
    return total


def _field(backend: _Backend, task: Task, points: Array) -> Array:
    amplitudes, phases = np.split(points, 2, axis=1)
    weights = backend.widen(amplitudes * np.exp(1j * phases))
    heated = np.zeros(len(points))
    healthy: list[list[Any]] = [[] for _ in points]
    targets = 0
    for e, target in backend.chunks(task, "e", "target"):
        inside = target != 0
        targets += int(inside.sum())
        for i, weight in enumerate(weights):
            power = (abs((e * weight).sum(2)) ** 2).sum(1)
            heated[i] += float((power * inside).sum())
            healthy[i].append(backend.xp.asarray(power[~inside], device="cpu"))
    powers = np.sort([np.concatenate(parts) for parts in healthy])
    hottest = math.ceil(powers.shape[1] / 100) if task.workload == "hotspot" else 1
    ratio: Array = powers[:, -hottest:].mean(1) / (heated / targets)
    return ratio


def costs(task: Task, points: Array) -> list[float]:
    if task.workload.startswith("rastrigin"):
        values = (10 + points**2 - 10 * np.cos(2 * np.pi * points)).sum(axis=1)
    else:
        backend = _Backend(task.device)
        cost = {"peaks": _peaks, "huber": _huber, "logistic": _logistic}.get(task.workload, _field)
        values = cost(backend, task, points)
        backend.release()
    return [float(value) for value in values]
