#!/usr/bin/env python3
"""Searches `field` with its two totals as two objectives, and prints the front's least ratio.

    bench/field_front.py [--seconds 30] [--seeds 1 2 3]

The ratio is the cost of `field` itself, whose least known value is 1.02404."""

import argparse
import json
import tempfile
from pathlib import Path

from product import WORKLOADS, Product, add_arguments, job_of, print_table, show_seconds

LEAST_RATIO = 1.02404
OBJECTIVES = """
void objectives(const real *x, const Totals *total, double *out)
{
    out[0] = total->hottest;
    out[1] = -total->heated;
}
"""


def write_job(folder: Path, data: Path) -> Path:
    field = job_of("field")
    code = (WORKLOADS / "field.c").read_text().partition("double finish")[0]
    (folder / "field.c").write_text(code + OBJECTIVES)
    job = {key: field[key] for key in ("variables", "constants")}
    job["rows"] = {name: str(data / "field" / f"{name}.npy") for name in field["rows"]}
    job["cost"] = field["cost"] | {"objectives": 2}
    path = folder / "front.json"
    path.write_text(json.dumps(job))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    product = Product.prepare(arguments)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        job = str(write_job(Path(folder), product.data))
        for seed in arguments.seeds:
            result = product.call("run", job, swarm__seed=seed, stop__seconds=arguments.seconds)
            costs = [point["costs"] for point in result["front"]]
            ratio = min(hottest / -heated for hottest, heated in costs if heated)
            ended = f"{show_seconds(result['seconds']['search'])}, {result['stop']}"
            cells = [seed, ended, f"{result['evaluations']:,}", len(costs), f"{ratio:.5f}"]
            rows.append([*map(str, cells), f"{ratio / LEAST_RATIO - 1:.2%}"])
    columns = ["Seed", "Ended", "Evaluations", "Points", "Least ratio", "Above the least known"]
    print_table("`field` with two objectives", columns, rows)


if __name__ == "__main__":
    main()
