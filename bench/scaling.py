#!/usr/bin/env python3
"""Measures Starling alone: whole jobs, unequal devices, and speed across sizes and shapes."""

import argparse
import itertools
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from compare import PLANTED
from product import (
    ON_DATA,
    WITH_ROWS,
    WORKLOADS,
    Json,
    Product,
    add_arguments,
    print_table,
    show_seconds,
)

MEBIBYTE = 2**20
QUICK: Json = {"bench__seconds": 0.1}


def rate(cell: Json, each: float) -> str:
    """In 10^9 a second, of things that an evaluation has `each` of."""
    return "" if "skipped" in cell else f"{cell['evaluations_per_second'] * each / 1e9:.3g}"


def jobs(product: Product) -> None:
    rows = []
    for workload in WITH_ROWS:
        result = product.call("run", workload)
        device, error = result["devices"][0], ""
        if workload in PLANTED:
            planted = np.array(PLANTED[workload])
            scale = planted if workload == "peaks" else 1
            error = f"{abs((result['best']['x'] - planted) / scale).max():.2g}"
        extra = (device["peak_bytes"] - device["uploaded_bytes"]) / MEBIBYTE
        seconds = show_seconds(result["seconds"]["search"])
        rows.append(
            [f"`{workload}`", seconds, f"{result['best']['cost']:.9g}", error, f"{extra:.0f} MiB"]
        )
    print_table("Whole jobs", ["Job", "Search", "Cost", "Worst parameter", "Beside the data"], rows)


def split(product: Product) -> None:
    slow, fast = (f"{product.device}/{size}" for size in (32, 100))
    cells = product.cells("field", [128, 256], bench__devices=[slow, fast, f"{slow},{fast}"])
    even, slow_all, _, fast_all, _, both = (cell["iteration_seconds"] for cell in cells)
    ideal = 1 / (1 / slow_all + 1 / fast_all)
    result, history = product.run("field", devices=[slow, fast], stop__iterations=20)
    ends = [0, *(float(row["seconds"]) for row in history)]
    times = [end - start for start, end in itertools.pairwise(ends)]
    alone = [
        product.call("run", "field", devices=devices, stop__iterations=20)
        for devices in (product.device, [slow, fast, product.device])
    ]
    rows = [
        ["Alone, 32 and 100", f"{show_seconds(slow_all)}, {show_seconds(fast_all)}"],
        ["Their rates summed", show_seconds(ideal)],
        ["An even split", show_seconds(even)],
        ["Iterations 0 to 6", ", ".join(show_seconds(seconds) for seconds in times[:7])],
        ["The slowest from 5 to 20", f"{ideal / max(times[5:]):.1%} of the summed rates"],
        ["Their median", f"{ideal / statistics.median(times[5:]):.1%} of the summed rates"],
        [
            "Settled",
            f"{show_seconds(both)} at {cells[-1]['shares']}, {even / both:.2f}× the even split",
        ],
        ["Same bits on 1, 2 and 3", str(all(run["best"] == result["best"] for run in alone))],
    ]
    print_table("`field` on two slices", ["Measure", "Result"], rows)


def variables(product: Product) -> None:
    counts, rows = (2, 3, 10, 32, 100, 256, 300, 1000, 10000), []
    for precision in ("float32", "float64"):
        changes: Json = {"precision": precision, **QUICK}
        cells = [
            product.cells(
                "rastrigin-large", [max(2**25 // n, 2**15)], variables__x__count=n, **changes
            )[0]
            for n in counts
        ]
        rows.append([precision, *map(rate, cells, counts)])
    print_table("10^9 coordinates a second, by variables", ["", *map(str, counts)], rows)


def particles(product: Product) -> None:
    sizes, rows = [1, 4, 16, 37, 64, 256, 1024], []
    for workload, precision in itertools.product(ON_DATA, ("float32", "float64")):
        count = product.call("check", workload, devices="cpu")["rows"]
        cells = product.cells(workload, sizes, precision=precision, **QUICK)
        rows.append([f"`{workload}`, {precision}", *(rate(cell, count) for cell in cells)])
    print_table("10^9 terms a second, by particles", ["", *map(str, sizes)], rows)


def short_data(product: Product) -> None:
    sizes, rows = [1, 100, 10000, 100000], []
    job = json.loads((WORKLOADS / "peaks.json").read_text())
    job.update(cost={"file": str(WORKLOADS / "peaks.c")}, rows={"t": "t.npy", "y": "t.npy"})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job))
        for count in (10, 1000, 100000):
            np.save(Path(folder, "t.npy"), np.linspace(0, 1, count, dtype=np.float32))
            cells = product.cells(str(path), sizes, **QUICK)
            times = (cell.get("iteration_seconds", np.nan) for cell in cells)
            rows.append([f"{count} rows", *map(show_seconds, times)])
    print_table("An iteration of `peaks` on few rows, by particles", ["", *map(str, sizes)], rows)


def main() -> None:
    parts = {part.__name__: part for part in (jobs, split, variables, particles, short_data)}
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    product = Product.prepare(arguments)
    for name in arguments.only:
        parts[name](product)


if __name__ == "__main__":
    main()
