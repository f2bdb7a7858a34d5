"""Writes a drug trial: for each subject a dose, and from 4 to 14 samples at uneven times.

The series are padded to one length, and samples.npy says how much of each counts.
"""

from pathlib import Path

import numpy as np

ABSORPTION, VOLUME, TOP_RATE, HALF_SATURATION = 1.2, 30, 25, 4  # 1/h, l, mg/h, mg/l
SUBJECTS, MOST_SAMPLES, NOISE = 24, 14, 0.02
STEP, HOURS = 0.001, 24

random = np.random.default_rng(1)
dose = random.choice([100.0, 250.0, 500.0], SUBJECTS)
samples = random.integers(4, MOST_SAMPLES + 1, SUBJECTS, dtype=np.int32)

clock = np.arange(0, HOURS, STEP)
curves = np.zeros((len(clock), SUBJECTS))
for i, now in enumerate(clock[:-1]):
    inflow = ABSORPTION * dose * np.exp(-ABSORPTION * (now + STEP / 2))
    outflow = TOP_RATE * curves[i] / (HALF_SATURATION + curves[i])
    curves[i + 1] = curves[i] + STEP * (inflow - outflow) / VOLUME

time, level = np.zeros((2, SUBJECTS, MOST_SAMPLES))
for subject, count in enumerate(samples):
    times = np.sort(0.25 + (HOURS - 1) * random.random(count) ** 2)
    time[subject, :count] = times
    level[subject, :count] = np.interp(times, clock, curves[:, subject])
level *= random.lognormal(0, NOISE, level.shape)

for name, array in {"dose": dose, "samples": samples, "time": time, "level": level}.items():
    np.save(Path(__file__).with_name(f"{name}.npy"), array)
