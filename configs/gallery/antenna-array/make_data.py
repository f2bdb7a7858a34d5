"""Writes the far field of each element of a linear array, for each direction.

These elements are ideal and half a wavelength apart. Measured or simulated patterns can take their
place.
"""

from pathlib import Path

import numpy as np

ELEMENTS = 12
BEAM = 0.3  # the sine of the beam's angle from broadside
HALF_WIDTH = 0.24  # of the main lobe, in the same measure

sine = np.arange(-500, 500) / 500
distance = np.abs(sine - BEAM).round(9)
folder = Path(__file__).parent
np.save(folder / "field.npy", np.exp(1j * np.pi * np.outer(sine, np.arange(ELEMENTS))))
np.save(folder / "is_beam.npy", distance == 0)
np.save(folder / "is_side.npy", distance >= HALF_WIDTH)
