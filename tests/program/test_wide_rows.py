"""Rows with many columns, which the kernels copy in other ways than a few."""

import numpy as np
import pytest
from project import vector


def test_many_columns_of_mixed_sizes_give_the_right_sum(backend):
    random = np.random.default_rng(1)
    kinds = [np.float64, np.int8, np.int16, np.int32]
    columns = {f"c{i}": (9 * random.normal(size=203)).astype(kinds[i % 4]) for i in range(36)}
    pairs = random.normal(size=(203, 3))
    point = random.uniform(-1, 1, 36)
    terms = "+".join(f"x[{i}]*c{i}" for i in range(36))
    backend.job(
        variables=vector(36),
        rows=backend.rows(**columns, v=pairs),
        cost={"expression": f"{terms} - v[2]", "least_squares": True},
    )
    residuals = point @ np.array(list(columns.values())) - pairs[:, 2]
    assert backend.eval(*point)["cost"] == pytest.approx(residuals @ residuals, rel=1e-12)
