"""Writes spectrum.csv: two overlapping peaks on a background, with the noise of counting."""

from pathlib import Path

import numpy as np

BACKGROUND = 40
PEAKS = [(900, 4.4, 0.35), (450, 5.3, 0.5)]  # height, centre, width

energy = np.linspace(2, 8, 241)
expected = BACKGROUND + sum(h * np.exp(-(((energy - c) / w) ** 2) / 2) for h, c, w in PEAKS)
sigma = np.sqrt(expected)
counts = np.random.default_rng(1).normal(expected, sigma)
np.savetxt(
    Path(__file__).with_name("spectrum.csv"),
    np.c_[energy, counts, sigma],
    fmt="%.4f",
    delimiter=",",
    header="energy,counts,sigma",
    comments="",
)
