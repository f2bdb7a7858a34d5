"""Keeps the peers' scores between runs. They follow from the seeds, and take most of the time."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path


class PeerScores:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.scores: dict[str, float] = (
            json.loads(path.read_text()) if path and path.exists() else {}
        )

    def of(self, peer: Callable[..., float], *arguments: object) -> float:
        key = f"{peer.__name__}{arguments}"
        if key not in self.scores:
            self.scores[key] = peer(*arguments)
            if self.path:
                self.path.write_text(json.dumps(self.scores))
        return self.scores[key]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--keep", type=Path, help="a JSON file that keeps the peers' scores")
