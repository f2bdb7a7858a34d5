"""Starts the peers together, since they are slow to compile, and times them one at a time."""

import json
import subprocess
import sys
import threading
from pathlib import Path

from product import BENCH, Json, Product

SECONDS_TO_COMPILE = 240
SECONDS_TO_TIME = 90


class Rival:
    """A Python program that prints "ready", waits for a line, and then prints its report."""

    def __init__(self, name: str, words: list[str], product: Product, folder: Path) -> None:
        self._name, self._log = name, folder / f"{name}.log"
        device = "cuda" if product.device.startswith("cuda") else "cpu"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, *words, "--data", str(product.data), "--device", device],
                cwd=BENCH,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def _line_starting(self, start: str, seconds: float) -> str | None:
        assert self._process.stdout
        timer = threading.Timer(seconds, self._process.kill)
        timer.start()
        line = next((line for line in self._process.stdout if line.startswith(start)), None)
        timer.cancel()
        return line

    def await_ready(self) -> None:
        self._line_starting("ready", SECONDS_TO_COMPILE)

    def finish(self) -> Json | None:
        """The peer's report, or None after saying why there is none."""
        assert self._process.stdin
        if self._process.poll() is None:
            print(file=self._process.stdin, flush=True)
        line = self._line_starting("{", SECONDS_TO_TIME)
        self.stop()
        report: Json | None = json.loads(line) if line else None
        if report and report["form"]:
            return report
        log = self._log.read_text()[-600:] or "it ran out of time"
        print(f"{self._name} gave no result: {log}", file=sys.stderr)
        return None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def peer_rival(peer: str, workload: str, product: Product, folder: Path) -> Rival:
    """The folder holds WORKLOAD.json, with the points whose costs are compared."""
    words = ["-m", "peers", peer, workload, "--points", str(folder / f"{workload}.json"), "--gate"]
    return Rival(f"{peer} on {workload}", words, product, folder)
