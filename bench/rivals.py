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
    def __init__(self, peer: str, workload: str, product: Product, points: Path) -> None:
        self.peer, self.workload = peer, workload
        self._log = points.with_name(f"{peer}-{workload}.log")
        device = "cuda" if product.device.startswith("cuda") else "cpu"
        words = [peer, workload, "--data", str(product.data), "--points", str(points), "--gate"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "peers", *words, "--device", device],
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
        print(f"{self.peer} gave no result on {self.workload}: {log}", file=sys.stderr)
        return None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
