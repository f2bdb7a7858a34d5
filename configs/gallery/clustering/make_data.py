"""Writes point.npy: four clouds of unequal size in the plane, and a few stray points."""

from pathlib import Path

import numpy as np

CLOUDS = {(-5, -4): 600, (-2, 5): 450, (3, -2): 350, (6, 6): 300}  # centre: points
STRAYS = 100

random = np.random.default_rng(1)
clouds = [random.normal(centre, 0.8, (count, 2)) for centre, count in CLOUDS.items()]
points = np.concatenate([*clouds, random.uniform(-30, 30, (STRAYS, 2))])
np.save(Path(__file__).with_name("point.npy"), random.permutation(points))
