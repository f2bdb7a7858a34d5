#!/usr/bin/env python3
"""Times the default search on a GPU for costs without rows, beside evosax.

    bench/islands.py [rate] [targets] [slices] [quality]

Times are of the search, with the code compiled, for Starling and for evosax. evosax starts within
the bounds and is then free of them, which suits it best."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import island_problems
import numpy as np
from product import WORKLOADS, Json, Product, add_arguments, print_table, show_seconds

SLICES = ("cuda:0/32", "cuda:0/100")
SEEDS = range(1, 6)
TARGETS = np.logspace(2, -8, 51)
STEPS_A_CALL, CALLS_TO_RESTART = 10, 12
PEER_FORMS = {"targets": (1024, 2048, 4096, 8192, 16384), "quality": (256, 8192)}


class Evolution:
    """CMA-ES under jit and lax.scan, which starts anew when it stops gaining."""

    def __init__(self, costs: Callable[[Any, Any], Any], start: Any, bound: float, size: int):
        import jax
        from evosax.algorithms import CMA_ES

        method = CMA_ES(population_size=size, solution=start)
        rules = method.default_params.replace(std_init=0.4 * bound)

        def step(which: Any, state: Any, key: Any) -> tuple[Any, Any]:
            x, state = method.ask(key, state, rules)
            found = costs(which, x)
            return method.tell(key, x, found, state, rules)[0], jax.numpy.nanmin(found)

        def advance(which: Any, state: Any, key: Any) -> tuple[Any, Any, Any]:
            key, *keys = jax.random.split(key, STEPS_A_CALL + 1)
            state, found = jax.lax.scan(
                lambda state, key: step(which, state, key), state, jax.numpy.stack(keys)
            )
            return state, key, jax.numpy.nanmin(found)

        def begin(key: Any) -> Any:
            mean = jax.random.uniform(key, start.shape, start.dtype, -bound / 2, bound / 2)
            return method.init(key, mean, rules)

        self.key, self.begin, self.advance = jax.random.key, jax.jit(begin), jax.jit(advance)
        state = self.begin(self.key(0))
        for _ in range(2):
            state = self.advance(0, state, self.key(0))[0]

    def search(
        self, seed: int, target: float, seconds: float, which: int = 0
    ) -> tuple[float, float]:
        """Gives the best cost and the time."""
        start, key = time.perf_counter(), self.key(seed)
        best = own = np.inf
        idle = CALLS_TO_RESTART
        while best > target and time.perf_counter() - start < seconds:
            if idle == CALLS_TO_RESTART:
                state, own, idle = self.begin(key), np.inf, 0
            state, key, found = self.advance(which, state, key)
            idle = 0 if float(found) < own * (1 - 1e-3) else idle + 1
            own = min(own, float(found))
            best = min(best, own)
        return best, time.perf_counter() - start


def rate_of(result: Json) -> float:
    return float(result["evaluations"] / result["seconds"]["search"])


def show_times(times: list[float]) -> str:
    return ", ".join(show_seconds(t) if t < np.inf else "missed" for t in sorted(times))


def time_rate(product: Product, folder: Path) -> None:
    """The card's use is the driver's own figure, while the search is under way."""
    variables = [{"name": "x", "count": 32, "min": -5.12, "max": 5.12}]
    job = folder / "rastrigin.json"
    job.write_text(json.dumps({"variables": variables, "cost": {"builtin": "rastrigin"}}))
    query = [
        "nvidia-smi",
        "--query-gpu=utilization.gpu",
        "--format=csv,noheader,nounits",
        "-lms",
        "100",
    ]
    rows = []
    for precision in ("float32", "float64"):
        default = product.call("run", str(job), precision=precision, swarm__seed=1)
        time.sleep(2)  # the figure lags, and must not start with that run's
        with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as watcher:
            timed = product.call("run", str(job), precision=precision, stop={"seconds": 4})
            watcher.terminate()
            use = [int(line) for line in watcher.communicate()[0].split()]
        working = np.flatnonzero(use)
        busy = statistics.mean(use[working[0] + 3 : working[-1] - 2])
        ended = show_seconds(default["seconds"]["search"])
        rows.append(
            [precision, f"{rate_of(timed):.3g}", f"{busy:.0f}%", f"{rate_of(default):.3g}", ended]
        )
    columns = ["", "A second, in 4 s", "Card in use", "With the default stop", "Which takes"]
    print_table("Evaluations of Rastrigin's function in 32 variables", columns, rows)


def time_to_target(product: Product, workload: str, **settings: object) -> list[float]:
    results = [
        product.call("run", workload, swarm__seed=s, stop__seconds=5, **settings) for s in SEEDS
    ]
    return [r["seconds"]["search"] if r["stop"] == "target" else np.inf for r in results]


def time_targets(product: Product, folder: Path) -> None:
    import jax.numpy as jnp

    subprocess.run(
        [sys.executable, WORKLOADS / "make_data.py", "rugged", folder / "rugged"], check=True
    )
    tables = {name: str(folder / "rugged" / f"{name}.npy") for name in ("rotation", "shift")}
    rotation, shift = (np.load(path) for path in tables.values())
    rows = [
        ["`cluster`", "Starling", show_times(time_to_target(product, "cluster"))],
        ["`rugged`", "Starling", show_times(time_to_target(product, "rugged", tables=tables))],
    ]

    def rugged(_: Any, x: Any) -> Any:
        z = jnp.matmul(x - shift, rotation.T, precision="highest")
        return (z * z + 10 - 10 * jnp.cos(2 * np.pi * z)).sum(axis=1)

    for size in PEER_FORMS["targets"]:
        peer = Evolution(rugged, jnp.zeros(len(shift), jnp.float32), 5.12, size)
        ends = [peer.search(seed, 0.01, 1) for seed in SEEDS]
        times = [seconds if cost <= 0.01 else np.inf for cost, seconds in ends]
        rows.append(["`rugged`", f"CMA-ES of {size}", show_times(times)])
    print_table("Time to the target, for each seed", ["Job", "Search", "Times"], rows)


def time_slices(product: Product, _: Path) -> None:
    """All make the same evaluations, since those do not depend on the devices."""
    keys = {"swarm__seed": 1, "stop": {"evaluations": 150_000_000}}
    sets = [[SLICES[0]], [SLICES[1]], list(SLICES)]
    results = [product.call("run", "cluster", devices=devices, **keys) for devices in sets]
    assert all(result["best"] == results[0]["best"] for result in results)
    rates = [rate_of(result) for result in results]
    row = [*(f"{rate:.3g}" for rate in rates), f"{rates[2] / sum(rates[:2]):.0%}"]
    print_table("Evaluations of `cluster` a second", [*SLICES, "Both", "Of the sum"], [row])


def write_jobs(folder: Path, dimension: int) -> list[str]:
    tables = {}
    for name, table in island_problems.instance(dimension).items():
        np.save(folder / f"{name}{dimension}.npy", table)
        tables[name] = f"{name}{dimension}.npy"
    bound, jobs = island_problems.BOUND, []
    for number, name in enumerate(island_problems.FUNCTIONS):
        (folder / f"{number}.c").write_text(island_problems.as_c(name))
        variables = [{"name": "x", "count": dimension, "min": -bound, "max": bound}]
        job = {"variables": variables, "tables": tables, "cost": {"file": f"{number}.c"}}
        job |= {"precision": "float64", "stop": {"seconds": 1, "target": TARGETS[-1]}}
        jobs.append(str(folder / f"{number}-{dimension}.json"))
        Path(jobs[-1]).write_text(json.dumps(job))
    return jobs


def best_after_a_second(result: Json) -> float:
    """An epoch that is under way may end after the limit, and then does not count."""
    trace = zip(result["trace"]["cost"], result["trace"]["seconds"], strict=True)
    return float(min(cost for cost, seconds in trace if seconds <= 1))


def measure_quality(product: Product, folder: Path, dimension: int) -> None:
    import jax

    jobs, names = write_jobs(folder, dimension), list(island_problems.FUNCTIONS)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda job: product.call("check", job), jobs))
    results = [product.call("run", job, swarm__seed=1) for job in jobs]
    bests = {"Starling": [best_after_a_second(result) for result in results]}
    tables = island_problems.instance(dimension)
    for name, result in zip(names, results, strict=True):
        twin = island_problems.as_arrays(name, np, tables)(np.array([result["best"]["x"]]))
        assert np.isclose(twin[0], result["best"]["cost"], rtol=1e-6, atol=1e-9), name
    functions = [island_problems.as_arrays(name, jax.numpy, tables) for name in names]
    for size in PEER_FORMS["quality"]:
        peer = Evolution(
            lambda which, x: jax.lax.switch(which, functions, x),
            jax.numpy.zeros(dimension),
            island_problems.BOUND,
            size,
        )
        bests[f"CMA-ES of {size}"] = [
            peer.search(1, TARGETS[-1], 1, i)[0] for i in range(len(names))
        ]
    bests["The better CMA-ES"] = list(np.min(list(bests.values())[1:], axis=0))
    scores = np.mean(np.array(list(bests.values()))[..., None] <= TARGETS, axis=-1).T
    rows = [
        [name, *(f"{score:.2f}" for score in own)] for name, own in zip(names, scores, strict=True)
    ]
    rows.append(["Mean", *(f"{score:.3f}" for score in scores.mean(axis=0))])
    print_table(f"Share of 51 targets after 1 s, {dimension} variables", ["Function", *bests], rows)


def time_quality(product: Product, folder: Path) -> None:
    import jax

    jax.config.update("jax_enable_x64", True)
    for dimension in (10, 40):
        measure_quality(product, folder, dimension)


PARTS = {"rate": time_rate, "targets": time_targets, "slices": time_slices, "quality": time_quality}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all if none is given")
    arguments = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    product = Product(arguments.starling.resolve(), arguments.data, arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        for name, part in PARTS.items():
            if name in (arguments.parts or PARTS):
                part(product, Path(folder))


if __name__ == "__main__":
    main()
