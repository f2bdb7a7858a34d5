"""Writes two scans of one phantom. The second is turned, shifted and of another contrast."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SIZE = 24
ANGLES, SHIFT = np.radians([6, -9, 12]), np.array([1.5, -1.0, 0.5])  # the shift is in voxels

random = np.random.default_rng(1)
CENTRES, HEIGHTS = random.uniform(-7, 7, (30, 3)), random.uniform(0.4, 1, 30)


def phantom(positions: NDArray[np.floating]) -> NDArray[np.floating]:
    """Blobs, with values from 0 to 1."""
    squares = ((positions[..., None, :] - CENTRES) ** 2).sum(axis=-1)
    return np.asarray(np.tanh(np.exp(-squares / 8) @ HEIGHTS))


rotation = np.eye(3)
for axis, angle in enumerate(ANGLES):
    turn, i, j = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    turn[i, i] = turn[j, j] = np.cos(angle)
    turn[i, j], turn[j, i] = -np.sin(angle), np.sin(angle)
    rotation = turn @ rotation

grid = np.moveaxis(np.indices((SIZE,) * 3), 0, -1) - (SIZE - 1) / 2
scans = {"fixed": phantom(grid), "moving": 1 - phantom((grid - SHIFT) @ rotation) ** 0.7}
for name, scan in scans.items():
    noisy = scan + random.normal(0, 0.01, scan.shape)
    np.save(Path(__file__).with_name(f"{name}.npy"), noisy.astype(np.float32))
