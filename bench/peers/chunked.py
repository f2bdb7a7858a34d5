"""The data workloads as chunked array code, written once for JAX and PyTorch.

A step folds one chunk of rows into the running totals of the whole swarm:
`step(xp, totals, x, *chunk)`, where `xp` is `jax.numpy` or `torch`. The rows are rearranged once,
outside the timing, into the shapes that suit a matrix product.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .contest import Form
from .task import Array, Task

Step = Callable[..., Any]

# A chunk of peaks stays in the L2 cache while every particle reads it. The others make products
# of 1 to 2 GiB, which is enough to hide the launches.
_PEAKS_ROWS = 1 << 21
_HUBER_ROWS = 1 << 22
_LOGISTIC_ROWS = 1 << 20
_FIELD_ROWS = 5 << 16
_PEAKS_BLOCKS = 256
_SUMS_A_PASS = 8


@dataclass(frozen=True)
class Problem:
    chunks: Iterator[tuple[Array, ...]]
    steps: dict[str, Step]
    totals: int = 1
    finish: Callable[[Array], Array] = np.ravel


def _spans(rows: int, length: int) -> Iterator[slice]:
    return (slice(first, first + length) for first in range(0, rows, length))


def squared_error(xp: Any, x: Any, t: Any, y: Any) -> Any:
    u = (t - x[3]) * x[4]
    w = (t - x[6]) * x[7]
    error = x[0] * xp.exp(-x[1] * t) + x[2] * xp.exp(-u * u) + x[5] * xp.exp(-w * w) - y
    return error * error


def _block_sums(xp: Any, x: Any, t: Any, y: Any) -> Any:
    """Sums blocks first: Inductor would give each particle's whole sum to one thread block."""
    blocks = (math.gcd(t.shape[0], _PEAKS_BLOCKS), 1, -1)
    return squared_error(xp, x.T[:, :, None], t.reshape(blocks), y.reshape(blocks)).sum(2)


def _peaks_step(xp: Any, totals: Any, x: Any, t: Any, y: Any) -> Any:
    return totals + _block_sums(xp, x, t, y).sum(0)


def _peaks_shared_loads(xp: Any, totals: Any, x: Any, t: Any, y: Any) -> Any:
    """Sibling sums fuse into one kernel, in which one load of a row serves all of them."""
    groups = x.reshape(_SUMS_A_PASS, -1, x.shape[1])
    sums = [_block_sums(xp, groups[i], t, y) for i in range(_SUMS_A_PASS)]
    return totals + xp.concatenate(sums, 1).sum(0)


def _peaks(columns: dict[str, Array]) -> Problem:
    t, y = columns["t"], columns["y"]
    return Problem(
        chunks=((np.array(t[span]), np.array(y[span])) for span in _spans(len(t), _PEAKS_ROWS)),
        steps={
            "particles by rows": _peaks_step,
            f"{_SUMS_A_PASS} sums a pass": _peaks_shared_loads,
        },
    )


def _huber_step(xp: Any, totals: Any, x: Any, rows: Any, *, row_axis: int) -> Any:
    intercept = x[:, -1:]
    weights = xp.concatenate([x[:, :-1], -xp.ones_like(intercept)], 1)
    size = xp.abs(rows @ weights.T + intercept.T if row_axis == 0 else weights @ rows.T + intercept)
    capped = xp.clip(size, None, 1)
    return totals + (capped * (size - capped / 2)).sum(row_axis)


def _huber(columns: dict[str, Array]) -> Problem:
    a, y = columns["a"], columns["y"]
    # With y as a last column of weight -1, the rows have the aligned width that cuBLAS prefers.
    chunks = ((np.column_stack([a[span], y[span]]),) for span in _spans(len(y), _HUBER_ROWS))
    return Problem(chunks, _both_layouts(_huber_step))


def _logistic_step(xp: Any, totals: Any, x: Any, a: Any, y: Any, *, row_axis: int) -> Any:
    wrong = -y[:, None] * (a @ x.T) if row_axis == 0 else -y * (x @ a.T)
    return totals + (xp.clip(wrong, 0, None) + xp.log1p(xp.exp(-xp.abs(wrong)))).sum(row_axis)


def _logistic(columns: dict[str, Array]) -> Problem:
    a, y = columns["a"], columns["y"]
    chunks = ((np.array(a[span]), np.array(y[span])) for span in _spans(len(y), _LOGISTIC_ROWS))
    return Problem(chunks, _both_layouts(_logistic_step))


def field_power(xp: Any, x: Any, e: Any, row_axis: int) -> Any:
    size, antennas = x.shape[0], x.shape[1] // 2
    re = x[:, :antennas] * xp.cos(x[:, antennas:])
    im = x[:, :antennas] * xp.sin(x[:, antennas:])
    # Each row of e interleaves real and imaginary parts, so the weights do too.
    weights = xp.concatenate([xp.stack([re, -im], 2), xp.stack([im, re], 2)]).reshape(2 * size, -1)
    if row_axis == 0:
        wave = (e @ weights.T).reshape(3, -1, 2, size)
        parts = [wave[axis, :, part] for axis in range(3) for part in range(2)]
    else:
        wave = (weights @ e.T).reshape(2, size, 3, -1)
        parts = [wave[part, :, axis] for axis in range(3) for part in range(2)]
    # Written out, the short sum is elementwise and fuses with the two long reductions.
    return sum(part * part for part in parts)


def _field_step(xp: Any, totals: Any, x: Any, e: Any, target: Any, *, row_axis: int) -> Any:
    power = field_power(xp, x, e, row_axis)
    inside = target[:, None] if row_axis == 0 else target
    heated = xp.where(inside, power, 0).sum(row_axis)
    hottest = xp.amax(xp.where(inside, 0, power), row_axis)
    return xp.stack([totals[0] + heated, xp.maximum(totals[1], hottest)])


def field_chunks(columns: dict[str, Array]) -> Iterator[tuple[Array, Array]]:
    e = columns["e"]
    for span in _spans(len(e), _FIELD_ROWS):
        by_axis = np.array(e[span].swapaxes(0, 1), order="C")
        yield by_axis.view(np.float32).reshape(-1, 2 * e.shape[2]), columns["target"][span] != 0


def _field(columns: dict[str, Array]) -> Problem:
    targets = np.count_nonzero(columns["target"])
    return Problem(
        chunks=field_chunks(columns),
        steps=_both_layouts(_field_step),
        totals=2,
        finish=lambda totals: totals[1] / (totals[0] / targets),
    )


def _both_layouts(step: Step) -> dict[str, Step]:
    return {
        "matrix product, rows by particles": partial(step, row_axis=0),
        "matrix product, particles by rows": partial(step, row_axis=1),
    }


class Dataset:
    """A workload's chunks on the device, moved there and back by a library's own functions."""

    def __init__(
        self, task: Task, upload: Callable[[Array], Any], download: Callable[[Any], Array]
    ) -> None:
        makers = {"peaks": _peaks, "huber": _huber, "field": _field, "logistic": _logistic}
        problem = makers[task.workload](task.columns())
        self.steps = problem.steps
        self._finish, self._upload, self._download = problem.finish, upload, download
        self._chunks = [tuple(map(upload, chunk)) for chunk in problem.chunks]
        self._zeros = upload(np.zeros((problem.totals, task.size), np.float32))
        self._swarm = upload(task.random_swarm())

    def form(self, compile_step: Callable[..., Step]) -> Form:
        """`compile_step(totals, x, *chunk)` returns a step for arguments of those shapes."""
        samples = {len(chunk[0]): chunk for chunk in self._chunks}
        steps = {
            rows: compile_step(self._zeros, self._swarm, *chunk) for rows, chunk in samples.items()
        }
        schedule = [(steps[len(chunk[0])], chunk) for chunk in self._chunks]

        def evaluate(swarm: Any) -> Array:
            totals = self._zeros
            for step, chunk in schedule:
                totals = step(totals, swarm, *chunk)
            return self._finish(self._download(totals))

        def costs(points: Array) -> Array:
            swarm = np.resize(points, tuple(self._swarm.shape)).astype(np.float32)
            return evaluate(self._upload(swarm))[: len(points)]

        return Form(partial(evaluate, self._swarm), costs)
