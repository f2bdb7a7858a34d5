#!/usr/bin/env python3
"""Times the costs that have sums of products: an iteration and a gradient.

Exits with 1 if a cost differs from the float64 reference or a peer gave no result.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from compare import SAME_COST, points_of
from product import Json, Product, add_arguments, print_table, show_seconds
from rivals import peer_rival

TIMED = ("huber", "field", "hotspot", "logistic")
GRADIENTS = 3


def ask_peers(product: Product, folder: Path) -> dict[tuple[str, str], Json | None]:
    pairs = [(peer, name) for peer in ("torch", "reference") for name in TIMED]
    for name in (*TIMED, "read"):
        (folder / f"{name}.json").write_text(json.dumps(points_of(name, product)))
    rivals = {}
    for peer, name in [*pairs, ("torch", "read")]:
        rivals[peer, name] = peer_rival(peer, name, product, folder)
    try:
        for rival in rivals.values():
            rival.await_ready()
        return {pair: rival.finish() for pair, rival in rivals.items()}
    finally:
        for rival in rivals.values():
            rival.stop()


def iteration_seconds(product: Product, workload: str, **settings: object) -> float:
    """Over a second, by when a card has come down to the clock that its power allows."""
    result = product.call("run", workload, stop={"seconds": 1}, **settings)
    return float(result["seconds"]["search"] / (result["iterations"] + 1))


def gradient_seconds(product: Product, workload: str) -> float:
    at = ",".join(map(repr, points_of(workload, product)[0]))
    calls = [product.call("eval", workload, "--gradient", "--at", at) for _ in range(GRADIENTS)]
    return float(statistics.median(call["gradient_seconds"] for call in calls))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    product = Product.prepare(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        reports = {k: v for k, v in ask_peers(product, Path(folder)).items() if v}
    if len(reports) <= 2 * len(TIMED):
        return 1
    read = reports["torch", "read"]["seconds"]
    rows, errors = [], []
    for name in TIMED:
        costs = zip(points_of(name, product), reports["reference", name]["costs"], strict=True)
        errors.append(max(abs(product.cost(name, point) / exact - 1) for point, exact in costs))
        ours, peer = iteration_seconds(product, name), reports["torch", name]["seconds"]
        written = iteration_seconds(product, name, cost__rewrite=False)
        gradient = gradient_seconds(product, name)
        times = map(show_seconds, (ours, written, peer))
        reads = f"{show_seconds(gradient)}, {gradient / read:.1f} reads"
        rows.append([f"`{name}`", *times, f"{peer / ours:.3g}×", f"{errors[-1]:.0e}", reads])
    card = product.call("run", "rastrigin-small", stop__iterations=0)["devices"][0]["description"]
    columns = ["Job", "Iteration", "As written", "torch.compile", "Faster by", "Error", "Gradient"]
    print_table(f"On {card}, where one read of 4 GiB takes {show_seconds(read)}", columns, rows)
    return int(max(errors) > SAME_COST)


if __name__ == "__main__":
    sys.exit(main())
