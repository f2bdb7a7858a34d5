"""Writes a multi-echo MRI slice of a phantom: echo.npy, in ms, signal.npy and the mask inside.npy.

The phantom is a disc that holds three tubes. The signal of each pixel decays with its own T2."""

from pathlib import Path

import numpy as np

SIDE = 48
NOISE = 8
# Row, column and radius in pixels; proton density; T2 in ms. Later discs cover earlier ones.
DISCS = [
    (23.5, 23.5, 22, 800, 80),
    (14, 23.5, 6, 1000, 200),
    (29, 14, 6, 600, 40),
    (29, 33, 6, 900, 120),
]

echo = 12.0 * np.arange(1, 17)
row, column = np.indices((SIDE, SIDE))
clean = np.zeros((SIDE, SIDE, len(echo)))
for centre_row, centre_column, radius, density, t2 in DISCS:
    clean[np.hypot(row - centre_row, column - centre_column) <= radius] = density * np.exp(
        -echo / t2
    )

folder = Path(__file__).parent
np.save(folder / "echo.npy", echo)
np.save(folder / "signal.npy", np.random.default_rng(1).normal(clean, NOISE))
np.save(folder / "inside.npy", clean[..., 0] > 0)
