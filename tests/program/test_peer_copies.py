"""A replica that is copied from another GPU is checked, and read from the host if it is wrong."""

import numpy as np
import pytest
from project import scalars

ROWS = 30001  # so that neither column ends on a whole word


def write_job(backend):
    """Gives the cost at a = 1. The sums are of whole numbers, and so exact."""
    random = np.random.default_rng(1)
    y, k = random.integers(1, 99, ROWS).astype(np.float32), random.integers(1, 9, ROWS, np.uint8)
    backend.job(
        variables=scalars("a", low=1, high=1.5),
        rows=backend.rows(y=y, k=k),
        cost="a*y + k",
        devices=backend.devices,
        swarm={"size": 12, "seed": 1},
        stop={"iterations": 1},
    )
    return int(y.sum(dtype=float) + k.sum(dtype=float))


def copy_warnings(result):
    return [warning for warning in result["warnings"] if "copied" in warning]


def sources(result):
    return [device["filled_from"] for device in result["devices"]]


@pytest.mark.parametrize("kind", ["double", "gpu"])
def test_a_good_copy_passes_the_check(request, kind):
    backend = request.getfixturevalue(kind)
    wanted = write_job(backend)
    result = backend.run()
    assert sources(result) == ["host", "cuda:0", "cuda:0"]
    assert copy_warnings(result) == []
    assert backend.eval(1)["cost"] == wanted


@pytest.mark.parametrize(
    ("how", "good_copies"), [("zeros", 0), ("nothing", 0), ("last", 0), ("swapped", 0), ("last", 1)]
)
def test_a_bad_copy_is_replaced_from_the_host(double, how, good_copies):
    double.devices = ["cuda:0", "cuda:1"]
    write_job(double)
    alone = double.run(devices="cuda:0")
    double.environment.update(DOUBLE_BAD_COPY=how, DOUBLE_GOOD_COPIES=str(good_copies))
    result = double.run()
    assert sources(result) == ["host", "host"]
    assert result["devices"][1]["evaluations"] > 0
    assert result["best"] == alone["best"]
    (warning,) = copy_warnings(result)
    assert "from cuda:0 to cuda:1 arrived damaged" in warning
