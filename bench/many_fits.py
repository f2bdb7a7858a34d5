#!/usr/bin/env python3
"""Times `voxels`, a million small fits, beside optimistix on a GPU or a loop of SciPy on a CPU.

A fit counts as right if it is within 0.1% of the best of 256 starts, which is found for the first
problems by a Levenberg-Marquardt of this file's own. Times are of the search, with the code
compiled. Starling's include sending the rows and fetching the answers, and the peer's do not.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from product import WORKLOADS, Product, add_arguments, job_of, print_table

Array = NDArray[Any]
LOWER, UPPER = (np.array([v[end] for v in job_of("voxels")["variables"]]) for end in ("min", "max"))
SLICES = ("cuda:0/32", "cuda:0/100")
STARTS, STEPS, NEAR = 256, 60, 1e-3


def residuals(xp: Any, x: Any, b: Any, y: Any) -> Any:
    signal, share, fast, slow = (x[..., i, None] for i in range(4))
    return signal * (share * xp.exp(-b * fast) + (1 - share) * xp.exp(-b * slow)) - y


def jacobian(xp: Any, x: Any, b: Any) -> Any:
    signal, share, fast, slow = (x[..., i, None] for i in range(4))
    first, second = xp.exp(-b * fast), xp.exp(-b * slow)
    columns = (
        share * first + (1 - share) * second,
        signal * (first - second),
        -b * signal * share * first,
        -b * signal * (1 - share) * second,
    )
    return xp.stack(columns, axis=-1)


def best_of_starts(xp: Any, b: Array, y: Array) -> Array:
    """In float64. A variable that a bound holds is left out of the step."""
    lower, upper, b, y = (xp.asarray(a, float) for a in (LOWER, UPPER, b, y[:, None]))
    x = xp.asarray(np.random.default_rng(1).uniform(LOWER, UPPER, (len(y), STARTS, 4)))
    cost, damping = (residuals(xp, x, b, y) ** 2).sum(-1), xp.full(x.shape[:2], 0.01)
    for _ in range(STEPS):
        columns = jacobian(xp, x, b)
        slope = (columns * residuals(xp, x, b, y)[..., None]).sum(-2)
        is_free = xp.where(slope > 0, x > lower, x < upper)
        columns = columns * is_free[..., None, :]
        matrix = columns.swapaxes(-1, -2) @ columns
        matrix += xp.eye(4) * (matrix * damping[..., None, None] + 1e-30)
        step = xp.linalg.solve(matrix, (slope * is_free)[..., None])[..., 0]
        trial = xp.clip(x - step, lower, upper)
        tried = (residuals(xp, trial, b, y) ** 2).sum(-1)
        gains = tried < cost
        x, cost = xp.where(gains[..., None], trial, x), xp.where(gains, tried, cost)
        damping = xp.clip(damping * xp.where(gains, 0.2, 8), 1e-9, 1e9)
    return np.asarray(cost.min(1).tolist())


def timed(fit: Callable[[], Array], repeats: int) -> tuple[float, Array]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        points = fit()
        seconds.append(time.perf_counter() - start)
    return statistics.median_low(seconds), points


def optimistix_forms(b: Array, y: Array) -> dict[str, tuple[float, Array]]:
    """One start in the middle, with the bounds as a sigmoid."""
    import jax  # noqa: PLC0415 - only a GPU's run needs these
    import lineax  # noqa: PLC0415
    import optimistix  # noqa: PLC0415

    def bounded(free: Any) -> Any:
        return LOWER + (UPPER - LOWER) * jax.nn.sigmoid(free)

    def form(linear: Any, steps: int) -> tuple[float, Array]:
        solver = optimistix.LevenbergMarquardt(1e-4, 1e-4, linear_solver=linear)

        def fit(own: Any) -> Any:
            found = optimistix.least_squares(
                lambda free, _: residuals(jax.numpy, bounded(free), b, own),
                solver,
                jax.numpy.zeros(4),
                max_steps=steps,
                throw=False,
            )
            return bounded(found.value)

        rows = jax.numpy.asarray(y)
        compiled = jax.jit(jax.vmap(fit)).lower(rows).compile()
        seconds, points = timed(lambda: compiled(rows).block_until_ready(), 3)
        return seconds / len(y), np.asarray(points)

    normal = lineax.Normal(lineax.Cholesky())
    return {
        f"optimistix, one start, {name}, {steps} steps": form(linear, steps)
        for name, linear, steps in (("QR", lineax.QR(), 40), ("Cholesky", normal, 40))
    }


def scipy_forms(b: Array, y: Array) -> dict[str, tuple[float, Array]]:
    """One start in the middle, with the exact Jacobian."""
    from scipy.optimize import least_squares  # noqa: PLC0415

    def form(method: str) -> tuple[float, Array]:
        def fit(own: Array) -> Any:
            return least_squares(
                lambda x: residuals(np, x, b, own),
                (LOWER + UPPER) / 2,
                lambda x: jacobian(np, x, b),
                bounds=(LOWER, UPPER),
                method=method,
                x_scale="jac",
            ).x

        seconds, points = timed(lambda: np.array([fit(own) for own in y]), 3)
        return seconds / len(y), points

    return {f"SciPy's least_squares, one start, {name}": form(name) for name in ("trf", "dogbox")}


def starling_form(product: Product, devices: str, seeds: int) -> tuple[float, list[Array]]:
    """The median seconds a fit, and each seed's points."""
    rows = {name: str(product.data / "voxels" / f"{name}.npy") for name in "by"}
    seconds, points = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.npz"
        for seed in range(1, seeds + 1):
            result = product.call(
                "run",
                "voxels",
                rows=rows,
                devices=devices,
                swarm__seed=seed,
                output__arrays=str(path),
            )
            seconds.append(result["seconds"]["search"] / result["each"]["count"])
            with np.load(path) as arrays:
                points.append(np.stack([arrays[name] for name in result["each"]["variables"]], -1))
    return statistics.median_low(seconds), points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--checked", type=int, help="problems; default 32,768, or 1,024 on a CPU")
    arguments = parser.parse_args()
    product = Product(arguments.starling.resolve(), arguments.data.resolve(), arguments.device)
    folder, on_gpu = product.data / "voxels", product.device.startswith("cuda")
    if not folder.is_dir():
        maker = [sys.executable, str(WORKLOADS / "make_data.py"), "voxels", str(folder)]
        subprocess.run([*maker, str(arguments.fraction)], check=True)
    b, y = (np.load(folder / f"{name}.npy") for name in "by")
    checked = y[: arguments.checked or (1 << 15 if on_gpu else 1 << 10)].astype(float)

    names = (product.device, *SLICES, ",".join(SLICES)) if on_gpu else ("cpu/1",)
    forms = {f"Starling on {name}": starling_form(product, name, arguments.seeds) for name in names}
    peers = optimistix_forms(b, y) if on_gpu else scipy_forms(b.astype(float), checked)
    forms |= {name: (seconds, [points]) for name, (seconds, points) in peers.items()}
    xp = __import__("cupy") if on_gpu else np
    parts = np.array_split(checked, max(len(checked) // (4096 if on_gpu else 128), 1))
    best = np.concatenate([best_of_starts(xp, b, part) for part in parts])

    def share_right(points: Array) -> float:
        costs = (residuals(np, points[: len(checked)].astype(float), b, checked) ** 2).sum(-1)
        return float(np.mean(costs <= best * (1 + NEAR)))

    print_table(
        f"{len(y):,} fits, of which {len(checked):,} are checked",
        ["Search", "Fits a second", "Right, at the worst seed"],
        [
            [name, f"{1 / seconds:,.0f}", f"{min(map(share_right, points)):.3%}"]
            for name, (seconds, points) in forms.items()
        ],
    )


if __name__ == "__main__":
    main()
