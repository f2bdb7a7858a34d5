"""Writes the field of each of four antennas at the points of a lossy disc, and marks the target."""

from pathlib import Path

import numpy as np

WAVENUMBER = 6 + 0.8j

across = np.linspace(-1, 1, 40)
points = np.ravel(across + 1j * across[:, None])
points = points[abs(points) < 1]
distances = abs(points[:, None] - 1.3 * 1j ** np.arange(4))

folder = Path(__file__).parent
np.save(folder / "field.npy", np.exp(1j * WAVENUMBER * distances) / np.sqrt(distances))
np.save(folder / "is_target.npy", abs(points - (0.3 + 0.2j)) < 0.15)
