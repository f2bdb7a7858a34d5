"""The fuzz targets, built without libFuzzer, on their seeds and on seeded damage to them."""

from pathlib import Path

import numpy as np
import pytest
from array_files import need
from fuzz_seeds import SAMPLES, SEEDS, write_seeds
from project import BUILD


def replay(project, target, paths):
    """Gives the inputs that the target accepts. It aborts if one breaks a promise."""
    project.environment["FUZZ_SAMPLES"] = str(SAMPLES)
    program = BUILD / "tests" / "fuzz" / target
    return set(map(Path, project.call(*paths, program=program).stdout.splitlines()))


def damage(random, seed):
    data = np.frombuffer(seed, np.uint8).copy()
    places = random.integers(len(data), size=random.integers(1, 4))
    data[places] = random.choice([*data, 0, 0x1B, 0xFF], len(places))
    return data[: None if random.random() < 0.8 else places[0]].tobytes()


@pytest.mark.parametrize("target", SEEDS)
def test_a_target_accepts_its_seeds_and_survives_damaged_copies(project, target):
    if target == "array":
        need("LIBZIP")
        need("MATIO")
    random = np.random.default_rng(1)
    seeds, damaged = write_seeds(target, project.folder), []
    for number, seed in enumerate(seeds * 20):
        damaged.append(project.folder / f"damaged-{number}")
        damaged[-1].write_bytes(damage(random, seed.read_bytes()))
    accepted = replay(project, target, seeds + damaged)
    assert not set(seeds) - accepted
    assert set(damaged) - accepted


def test_a_checkpoint_with_a_point_outside_the_bounds_is_refused(project):
    """Each word of the small checkpoints in turn, read as a double or as two floats."""
    paths = []
    for number, seed in enumerate(seed for seed in SEEDS["checkpoint"]() if len(seed) < 4096):
        for at in range(len(seed) - 8, 0, -8):
            paths.append(project.folder / f"{number}-{at}")
            paths[-1].write_bytes(seed[:at] + b"\x7e" * 8 + seed[at + 8 :])
    assert 0 < len(replay(project, "checkpoint", paths)) < len(paths)
