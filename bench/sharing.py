#!/usr/bin/env python3
"""Measures memory caps, placements, device workers and ranks. Needs a card to itself."""

import argparse
import ctypes
import json
import math
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cupy
import pynvml
from product import (
    BENCH,
    WORKLOADS,
    Json,
    Product,
    add_arguments,
    job_of,
    print_table,
    show_seconds,
)

MEBIBYTE = 2**20
MPIRUN = ("mpirun", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none", "-n", "3")
NETWORK_LATENCY, NETWORK_RATE = 5e-6, 10e9  # assumed by the model
EXCHANGES = 4  # an iteration


def memory() -> Any:
    return pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0))


@contextmanager
def watching() -> Iterator[list[int]]:
    """Collects, every millisecond, how much more of the card is in use."""
    idle, seen, done = memory().used, [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.001):
            seen.append(memory().used - idle)

    with ThreadPoolExecutor(1) as threads:
        threads.submit(watch)
        try:
            yield seen
        finally:
            done.set()


def mebibytes(count: float) -> str:
    return f"{count / MEBIBYTE:.0f} MiB"


@dataclass
class Sharing:
    product: Product
    library: Path
    folder: Path

    def write_job(self, workload: str, **keys: object) -> str:
        job = job_of(workload)
        job["cost"]["file"] = str(WORKLOADS / job["cost"]["file"])
        job["cost"]["rewrite"] = not self.product.as_written
        for name in job.get("rows", ()):
            job["rows"][name] = str(self.product.data / workload / f"{name}.npy")
        path = self.folder / "job.json"
        path.write_text(json.dumps({**job, "devices": [self.product.device], **keys}))
        return str(path)

    def pool(self, part: str, job: str) -> Any:
        program = self.folder / "pool"
        if not program.exists():
            links = [
                f"-L{self.library.parent}",
                "-lstarling",
                f"-Xlinker=-rpath={self.library.parent}",
            ]
            source = [str(BENCH / "pool.cu"), f"-I{BENCH.parent / 'include'}"]
            subprocess.run(["nvcc", "-arch=native", *source, *links, "-o", program], check=True)
        return json.loads(subprocess.check_output([str(program), part, job], timeout=60))

    def workers(self) -> float:
        """Gives the rate of a pinned copy."""
        found = self.pool("workers", self.write_job("rastrigin-small"))
        rows = [
            ["A blocking call", show_seconds(found["call"])],
            [
                "Queued 10 ms kernels, over direct ones",
                f"{found['queued'] / found['direct'] - 1:+.3%}",
            ],
            ["A pinned copy", f"{found['copy_rate'] / 1e9:.1f} GB/s"],
        ]
        print_table("Device workers", ["Measure", "Result"], rows)
        return float(found["copy_rate"])

    def placements(self) -> None:
        copy_rate, rows, bests = self.workers(), [], []
        slices = [f"{self.product.device}/{size}" for size in (32, 100)]
        cases: dict[str, Json] = {
            "5 GiB cap": {"memory__limit": "5GiB"},
            "2 GiB cap": {"memory__limit": "2GiB"},
            "`stream`, 2 GiB cap": {"memory": {"limit": "2GiB", "placement": "stream"}},
            "Two slices, 5 GiB cap": {"memory__limit": "5GiB", "devices": slices},
            "Two slices, `shard`": {"memory__placement": "shard", "devices": slices},
        }
        for name, settings in cases.items():
            predicted = self.product.call("check", "field", **settings)["cards"][0]["total_bytes"]
            with watching() as seen:
                result = self.product.call("run", "field", stop__iterations=20, **settings)
            streamed = sum(device["streamed_rows"] for device in result["devices"]) * 385
            times = (result["seconds"]["search"] / 21, streamed / copy_rate)
            figures = [*map(mebibytes, (predicted, max(seen))), *map(show_seconds, times)]
            held = str([device["rows"] for device in result["devices"]])
            rows.append([name, result["placement"], *figures, held])
            bests.append(result["best"])
        columns = ["", "Placement", "Predicted", "Driver's peak", "Iteration", "Copy alone", "Rows"]
        print_table("`field` under caps", columns, rows)
        for placement in ("replicate", "shard"):
            result = self.ranks().call(
                "run", "field", stop__iterations=20, memory__placement=placement
            )
            bests.append(result["best"])
        print(f"\nThose and three ranks have the same bits: {all(b == bests[0] for b in bests)}")

    def ranks(self) -> Product:
        program = self.product.program.with_name("starling-mpi")
        return replace(self.product, program=program, launcher=MPIRUN)

    def crowd(self) -> None:
        settings: Json = {"memory": {"limit": "5GiB", "wait_seconds": 60}, "stop__iterations": 10}
        with watching() as seen, ThreadPoolExecutor(8) as threads:
            runs = list(
                threads.map(lambda _: self.product.call("run", "field", **settings), range(8))
            )
        same = sum(run["best"] == runs[0]["best"] for run in runs)
        rows = [
            ["Eight processes under 5 GiB", f"{same} finished alike; peak {mebibytes(max(seen))}"]
        ]
        cupy.cuda.runtime.free(0)
        hoard = cupy.cuda.runtime.malloc(memory().free - 2**30)
        with watching() as seen, ThreadPoolExecutor(1) as threads:
            waiter = threads.submit(self.product.call, "run", "field", **settings)
            time.sleep(3)
            held, was_waiting = max(seen), not waiter.done()
            cupy.cuda.runtime.free(hoard)
            ran = waiter.result()["best"] == runs[0]["best"]
        rows.append(
            ["A full card", f"waited: {was_waiting}, holding {mebibytes(held)}; ran: {ran}"]
        )
        print_table("A shared card", ["Measure", "Result"], rows)

    def cycles(self) -> None:
        library, job = ctypes.CDLL(str(self.library)), ctypes.c_void_p()
        library.starling_job_read(
            bytes(BENCH.parent / "configs" / "wave.json"), ctypes.byref(job), None
        )
        library.starling_job_set(job, b"devices", self.product.device.encode(), None)
        library.starling_job_set(job, b"stop.iterations", b"3", None)
        free, statuses = [memory().free], []
        for _ in range(50):
            result = ctypes.c_void_p()
            statuses.append(library.starling_run(job, None, None, ctypes.byref(result), None))
            library.starling_result_free(result)
            free.append(memory().free)
        first, rest = (free[1] - free[0]) / MEBIBYTE, (free[-1] - free[1]) / MEBIBYTE
        print(f"\n{statuses.count(0)} of 50 cycles ran. Free memory changed by {first:+.2f} MiB")
        print(f"with the first, which starts the driver, and by {rest:+.2f} MiB with the others.")

    def slowdown(self) -> None:
        rows = []
        for workload, size in (("peaks", 256), ("field", 256)):
            devices = [f"{self.product.device}/64"] * 2
            cost = {**job_of(workload)["cost"], "prune": False}
            cost["file"] = str(WORKLOADS / cost["file"])
            swarm = {**job_of(workload)["swarm"], "size": size}
            job = self.write_job(workload, devices=devices, cost=cost, swarm=swarm)
            times, shares = zip(*[(0, 0), *self.pool("slowdown", job)], strict=True)
            slow, fast = times[10] / shares[10], times[9] / (size - shares[9])
            ideal = size / (1 / slow + 1 / fast)
            slowed = " ".join(f"{ideal / seconds:.0%}" for seconds in times[10:20])
            recovered = " ".join(f"{times[9] / seconds:.0%}" for seconds in times[20:30])
            rows.append(
                [f"`{workload}`, {size}", f"{slow / fast:.2f}×", slowed, recovered, str(shares[19])]
            )
        columns = ["Job", "Slower by", "Efficiency once slowed", "Once recovered", "Slow share"]
        print_table("One of two slices slows down", columns, rows)

    def model(self) -> None:
        """A model of `field` with 4,096 particles, replicated, with eight GPUs a rank."""
        size, counts = 4096, (1, 8, 64, 512)
        cells = self.product.cells("field", [size // n for n in counts], bench__seconds=0.2)
        device = {cell["size"]: cell["iteration_seconds"] for cell in cells}
        cheap: Json = {"swarm__size": size, "devices": "cpu/1", "cost": {"expression": "x[0]"}}
        host = self.ranks().call("run", "rastrigin-small", **cheap)["seconds"]["search"] / 1001
        rows = []
        for count in counts:
            hops = math.ceil(math.log2(max(count / 8, 1)))
            network = hops and EXCHANGES * hops * NETWORK_LATENCY + 8 * size / NETWORK_RATE
            total = device[size // count] + host + network
            parts = map(show_seconds, (device[size // count], host, network, total))
            rows.append([str(count), *parts, f"{device[size] / count / total:.0%}"])
        columns = ["GPUs", "Device", "Host", "Network", "Iteration", "Efficiency"]
        print_table("A model, not a measurement", columns, rows)


def main() -> None:
    parts = ("cycles", "placements", "slowdown", "model", "crowd")
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--library", type=Path, default=BENCH.parent / "build/.libs/libstarling.so")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    pynvml.nvmlInit()
    with tempfile.TemporaryDirectory() as folder:
        sharing = Sharing(Product.prepare(arguments), arguments.library.resolve(), Path(folder))
        for part in arguments.only:
            getattr(sharing, part)()


if __name__ == "__main__":
    main()
