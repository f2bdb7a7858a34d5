"""The errors and intervals of a fit on several MPI ranks are those of one process."""

import numpy as np
import pytest
from fit_references import bounded, errors_of, fit_job, flat, noise
from mpi_ranks import needs_mpi, ranks

RESIDUAL = "a*exp(-k*t) - y"
FITS = {
    "squares": {"expression": RESIDUAL, "least_squares": True},
    "huber": {"expression": RESIDUAL, "least_squares": True, "loss": "huber"},
    "likelihood": {"expression": f"50*({RESIDUAL})^2", "likelihood": True},
}


@needs_mpi
@pytest.mark.parametrize("placement", ["replicate", "shard"])
@pytest.mark.parametrize(
    ("kind", "is_grouped"), [*((kind, False) for kind in FITS), ("squares", True)]
)
def test_ranks_give_the_intervals_of_one_process(project, kind, is_grouped, placement):
    t = np.linspace(0, 4, 60)
    rows = {"t": t, "y": 5 * np.exp(-0.6 * t) + noise(t.size, 0.1), "g": np.arange(t.size) % 3}
    variables = bounded(a=(0, 20), k=(0.01, 5))
    if is_grouped:
        variables[0]["per"] = "g"
    fit_job(project, variables, FITS[kind], rows, swarm={"seed": 1}, output={"intervals": 0.95})
    alone = project.run()["best"]
    words = ["--set", f"memory.placement={placement}"]
    together = ranks(project, words, words).json["best"]
    assert errors_of(together) == pytest.approx(errors_of(alone), rel=1e-6)
    assert flat(together["intervals"]) == pytest.approx(flat(alone["intervals"]), rel=1e-6)
