"""Columns of values that are hard to rank or to sum, and their exact mean."""

from fractions import Fraction

import numpy as np
from reference import philox


def exact_mean(values):
    if not np.isfinite(values).all():
        return values.sum()
    return float(sum(map(Fraction, values.tolist())) / len(values))


def sampled_rows(count):
    """The rows in the sample of a dataset of up to two million."""
    strides = np.arange(count // 32, dtype=np.uint64)
    return strides * 32 + philox((strides, 0 * strides, 0 * strides, 0 * strides), 0)[0] % 32


def misleading(random, count):
    values = random.normal(size=count)
    values[sampled_rows(count)] = random.normal(size=count // 32) * 1e-3 + 50
    return values


KINDS = {
    "normal": lambda random, count: random.normal(size=count),
    "sorted": lambda random, count: np.sort(random.exponential(size=count)),
    "constant": lambda random, count: np.full(count, 0.3),
    "two values": lambda random, count: (np.arange(count) // 2 % 2).astype(float),
    "mostly zero": lambda random, count: np.maximum(random.normal(size=count) - 2.33, 0),
    "few whole": lambda random, count: random.integers(-3, 4, count) * 0.5,
    "all sizes": lambda random, count: (
        random.normal(size=count) * 10 ** random.uniform(-44, 36, count)
    ),
    "neighbours": lambda random, count: 1 + random.integers(0, 300, count) * 2.0**-23,
    "misleading": misleading,
}
