#!/usr/bin/env python3
"""The short program that a skilled person would write for each reference workload.

Builds every form of one workload's expert and runs it once, prints "ready", and waits for a line.
It then times each form, and prints one line of JSON for the form that ends soonest. Like
Starling's, its times are of the search, with the data loaded and the code compiled.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from peers.task import Array, Task, read_task
from scipy.optimize import least_squares
from torch import Tensor

Loss = Callable[..., Tensor]
REPEATS = 3


@dataclass
class Trace:
    """The points that a search has evaluated, with their times."""

    start: float = field(default_factory=time.perf_counter)
    points: list[tuple[float, Array | Tensor]] = field(default_factory=list)

    def add(self, point: Array | Tensor) -> None:
        self.points.append((time.perf_counter() - self.start, point))


@dataclass(frozen=True)
class Expert:
    forms: dict[str, Callable[[Trace], None]]
    cost: Callable[..., float]
    """The job's own cost of a point, on all the rows."""


def descend(loss: Loss, weights: Tensor, steps: int, trace: Trace) -> None:
    optimizer = torch.optim.LBFGS([weights], max_iter=steps, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        weights.grad = None
        value = loss(weights)
        value.backward()
        value.item()
        trace.add(weights.detach().clone())
        return value

    optimizer.step(closure)
    weights.sum().item()
    trace.add(weights.detach().clone())


def forms_of(
    search: Callable[[Loss, Trace], None], loss: Loss
) -> dict[str, Callable[[Trace], None]]:
    return {
        "eager": partial(search, loss),
        "torch.compile": partial(search, torch.compile(loss, dynamic=False)),
    }


def upload(task: Task) -> dict[str, Tensor]:
    return {
        name: torch.from_numpy(np.load(path)).to(task.device) for name, path in task.files.items()
    }


def regression(task: Task, loss: Loss, rows: int) -> Expert:
    """L-BFGS from zero, on the mean loss."""

    def search(own: Loss, trace: Trace) -> None:
        descend(
            own, torch.zeros(len(task.lower), device=task.device, requires_grad=True), 20, trace
        )

    return Expert(
        forms_of(search, lambda w: loss(w).sum() / rows), lambda w: float(loss(w).double().sum())
    )


def huber(task: Task) -> Expert:
    a, y = upload(task).values()
    terms = torch.nn.functional.huber_loss
    return regression(task, lambda w: terms(a @ w[:-1] + w[-1], y, reduction="none"), len(y))


def logistic(task: Task) -> Expert:
    a, y = upload(task).values()
    return regression(task, lambda w: torch.nn.functional.softplus(-y * (a @ w)), len(y))


def antennas(task: Task, hottest: Callable[..., Tensor], stages: list[float], steps: int) -> Expert:
    """L-BFGS on the weights' real and imaginary parts. Sharpness 0 gives the job's own cost."""
    e, target = upload(task).values()
    rows = torch.view_as_real(e).reshape(len(e), 3, -1)
    inside, outside = (rows[where].flatten(0, 1) for where in (target > 0, target == 0))

    def power(own: Tensor, w: Tensor) -> Tensor:
        parts = torch.stack([w * w.new_tensor([1, -1]), w.flip(1)], 2).reshape(-1, 2)
        return (own @ parts).reshape(-1, 6).square().sum(1)

    def loss(w: Tensor, sharpness: Tensor | None) -> Tensor:
        return hottest(power(outside, w) / power(inside, w).mean(), sharpness)

    def search(own: Loss, trace: Trace) -> None:
        start = np.random.default_rng(1).normal(size=(e.shape[-1], 2)).astype(np.float32)
        weights = torch.tensor(start, device=task.device, requires_grad=True)
        for sharpness in torch.tensor(stages, device=task.device):
            descend(partial(own, sharpness=sharpness), weights, steps, trace)

    return Expert(forms_of(search, loss), lambda w: float(loss(w, None)))


def field_expert(task: Task) -> Expert:
    def hottest(ratios: Tensor, sharpness: Tensor | None) -> Tensor:
        return ratios.max() if sharpness is None else (ratios * sharpness).logsumexp(0) / sharpness

    return antennas(task, hottest, [10, 100, 1000], 40)


def hotspot(task: Task) -> Expert:
    def hottest(ratios: Tensor, _: Tensor | None) -> Tensor:
        return ratios.topk(-(-len(ratios) // 100), sorted=False).values.mean()

    return antennas(task, hottest, [0], 60)


def peaks_model(x: Array, t: Array) -> tuple[Array, list[Array]]:
    """The curve, and its derivative by each variable."""
    decay = np.exp(-x[1] * t)
    curve, slopes = x[0] * decay, [decay, -x[0] * t * decay]
    for height, centre, narrowness in (x[2:5], x[5:8]):
        u = (t - centre) * narrowness
        peak = np.exp(-u * u)
        curve = curve + height * peak
        slopes += [peak, 2 * height * narrowness * u * peak, -2 * height * u * (t - centre) * peak]
    return curve, slopes


def peaks(task: Task) -> Expert:
    """SciPy on the CPU: eight starts on a few of the rows, and the best of those on more."""
    t, y = (np.load(path) for path in task.files.values())
    on_device = upload(task)

    def fit(start: Array, count: int, is_exact: bool) -> tuple[float, Array]:
        own_t, own_y = (column[:: max(len(t) // count, 1)].astype(float) for column in (t, y))
        found = least_squares(
            lambda x: peaks_model(x, own_t)[0] - own_y,
            start,
            (lambda x: np.stack(peaks_model(x, own_t)[1]).T) if is_exact else "2-point",
            bounds=(task.lower, task.upper),
            x_scale=task.upper - task.lower,
        )
        return found.cost, found.x

    def search(is_exact: bool, trace: Trace) -> None:
        starts = np.random.default_rng(1).uniform(task.lower, task.upper, (8, len(task.lower)))
        _, best = min((fit(start, 2048, is_exact) for start in starts), key=lambda end: end[0])
        trace.add(best)
        trace.add(fit(best, 262144, is_exact)[1])

    def cost(x: Array) -> float:
        total = 0.0
        for own_t, own_y in zip(*(c.split(1 << 24) for c in on_device.values()), strict=True):
            curve = x[0] * (-x[1] * own_t.double()).exp()
            for height, centre, narrowness in (x[2:5], x[5:8]):
                curve += height * (-((own_t.double() - centre) * narrowness).square()).exp()
            total += float((curve - own_y).square().sum())
        return total

    return Expert({"differences": partial(search, False), "Jacobian": partial(search, True)}, cost)


EXPERTS = {
    "peaks": peaks,
    "huber": huber,
    "logistic": logistic,
    "field": field_expert,
    "hotspot": hotspot,
}


def traced(search: Callable[[Trace], None]) -> Trace:
    trace = Trace()
    search(trace)
    return trace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=EXPERTS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    arguments = parser.parse_args()
    torch.set_float32_matmul_precision("highest")
    expert = EXPERTS[arguments.workload](
        read_task(arguments.workload, arguments.data, arguments.device)
    )
    for search in expert.forms.values():
        traced(search)
    print("ready", flush=True)
    sys.stdin.readline()
    traces = {}
    for name, search in expert.forms.items():
        runs = [traced(search) for _ in range(REPEATS)]
        median = statistics.median_low(run.points[-1][0] for run in runs)
        traces[name] = next(run for run in runs if run.points[-1][0] == median)
    forms = {name: trace.points[-1][0] for name, trace in traces.items()}
    best = min(forms, key=lambda name: forms[name])
    costs = [(seconds, expert.cost(point)) for seconds, point in traces[best].points]
    print(json.dumps({"form": best, "forms": forms, "trace": costs}), flush=True)


if __name__ == "__main__":
    main()
