#!/usr/bin/env python3
"""Times an iteration for many shapes of sums of products, rewritten and as written."""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from product import BENCH, Json, Product, print_table, show_seconds

LAYER = """
real term(const real *x, const Row *row)
{
    real all = 0;
    for (int unit = 0; unit < UNITS; unit++) {
        const real *own = x + unit * (FEATURES + 2);
        real sum = own[FEATURES];
        for (int k = 0; k < FEATURES; k++)
            sum += own[k] * row->a[k];
        all += %s;
    }
    return (all - row->y) * (all - row->y);
}
"""


@dataclass(frozen=True)
class Shape:
    name: str
    features: int
    units: int = 1
    unit: str = "sum"
    element: str = "float32"
    precision: str = "float32"
    is_table: bool = False  # with a column for each feature


SHAPES = [
    *(Shape(f"{count} features", count) for count in (8, 16, 64, 100, 256, 2048)),
    Shape("4 outputs of 32", 32, 4, "sum * sum"),
    Shape("10 outputs of 200", 200, 10, "fabs(sum)"),
    Shape("16 rectifiers of 16", 16, 16, "own[FEATURES + 1] * fmax(sum, 0)"),
    Shape("8 tanh units of 30", 30, 8, "own[FEATURES + 1] * tanh(sum)"),
    Shape("32 tanh units of 64", 64, 32, "own[FEATURES + 1] * tanh(sum)"),
    *(Shape(f"{count} separate columns", count, is_table=True) for count in (12, 40)),
    Shape("128 int8 features", 128, element="int8"),
    Shape("256 features, float64", 256, precision="float64"),
]


def write_job(shape: Shape, numbers: int, folder: Path) -> str:
    random = np.random.default_rng(1)
    rows = numbers // shape.features
    features = 3 * random.standard_normal((rows, shape.features), np.float32)
    np.save(folder / "a.npy", features.astype(shape.element, copy=False))
    np.save(folder / "y.npy", random.standard_normal(rows, np.float32))
    (folder / "cost.c").write_text(LAYER % shape.unit)
    count = shape.units * (shape.features + 2)
    job: Json = {
        "variables": [{"name": "x", "count": count, "min": -0.1, "max": 0.1}],
        "rows": {"a": "a.npy", "y": "y.npy"},
        "constants": {"FEATURES": shape.features, "UNITS": shape.units},
        "cost": {"file": "cost.c"},
        "precision": shape.precision,
        "swarm": {"algorithm": "classic", "seed": 1},
        "stop": {"seconds": 0.1},
    }
    if shape.is_table:
        for k in range(shape.features):
            np.save(folder / f"a{k}.npy", features[:, k])
        job["rows"] = {
            name: f"{name}.npy" for name in ("y", *map("a{}".format, range(shape.features)))
        }
        terms = " + ".join(f"x[{k}]*a{k}" for k in range(shape.features))
        job["cost"] = {"expression": f"({terms} - y)^2"}
    (folder / "job.json").write_text(json.dumps(job))
    return str(folder / "job.json")


def compare(product: Product, job: str, size: int) -> str:
    results = [product.call("run", job, swarm__size=size, cost__rewrite=r) for r in (True, False)]
    ours, written = (r["seconds"]["search"] / (r["iterations"] + 1) for r in results)
    note = "" if results[0]["products"]["sums"] else ", not rewritten"
    return f"{show_seconds(ours)}, {written / ours:.1f}×{note}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starling", type=Path, default=BENCH.parent / "build" / "starling")
    parser.add_argument("--device", default="cuda:0", help="such as cpu/1")
    parser.add_argument("--numbers", type=int, default=1 << 27, help="in the features of all rows")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 128], help="of the swarm")
    parser.add_argument("--only", default="", help="the shapes whose names have this")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        product = Product(arguments.starling.resolve(), Path(folder), arguments.device)
        for shape in (shape for shape in SHAPES if arguments.only in shape.name):
            job = write_job(shape, arguments.numbers, product.data)
            rows.append([shape.name, *(compare(product, job, size) for size in arguments.sizes)])
    heading = f"An iteration on {arguments.device}, and how much faster it is than as written"
    print_table(heading, ["Shape", *(f"Swarm of {size}" for size in arguments.sizes)], rows)


if __name__ == "__main__":
    main()
