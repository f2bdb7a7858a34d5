"""Every backend takes the steps of the reference PSO, however the work is split."""

import numpy as np
import pytest
import reference
from project import answer, scalars, slow, vector

# This cost rounds alike on every processor, and its flat steps test how ties are broken.
STEPPED = """
real height(const real *x)
{
    real sum = 0;
    for (int d = 0; d < DIM; d++)
        sum += floor(64 * fabs(x[d] - 0.75));
    return sum;
}
real cost(const real *x) { return height(x); }
"""
STEPPED_ON_ROWS = STEPPED + "real term(const real *x, const Row *row) { return height(x); }"
LARGE_SEED = 2**64 - 59


def stepped(x):
    return np.floor(64 * abs(x - x.dtype.type(0.75))).sum(1, dtype=float)


def test_philox_known_answer():
    words = [int(word) for word in reference.philox((0, 0, 0, 0), 0)]
    assert words == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize(
    ("size", "dimension", "real", "rows"),
    [
        (1, 1, np.float64, False),
        (37, 3, np.float64, False),
        slow(300, 32, np.float32, False),
        (1100, 6, np.float32, False),
        (19, 301, np.float32, False),
        (37, 3, np.float32, True),
        slow(250, 301, np.float64, True),
    ],
)
def test_same_steps_as_the_reference_pso(backend, size, dimension, real, rows):
    backend.job(
        variables=vector(dimension, -2, 1),
        rows=backend.rows(y=np.zeros(1)) if rows else None,
        cost={"code": STEPPED_ON_ROWS if rows else STEPPED},
        precision=real.__name__,
        swarm={"size": size, "seed": str(LARGE_SEED)},
        stop={"iterations": 25},
        output={"history": "history.csv"},
    )
    trace, point = reference.classic(stepped, -2, 1, (size, dimension), LARGE_SEED, 25, real)
    for devices in (backend.devices[:1], backend.devices):
        assert backend.run(devices=devices)["best"]["x"] == point
        assert [float(row["cost"]) for row in backend.history()] == trace


def write_fit(backend, rows=3001, size=37):
    t = np.linspace(0, 1, rows, dtype=np.float32)
    backend.job(
        variables=scalars("a", "k"),
        rows=backend.rows(t=t, y=3 * np.exp(-2 * t)),
        cost={"expression": "a*exp(-k*t) - y", "least_squares": True},
        swarm={"size": size, "seed": 5},
        stop={"iterations": 30},
    )


def write_rastrigin(backend):
    backend.job(
        variables=vector(10),
        cost={"builtin": "rastrigin"},
        swarm={"size": 37, "seed": 5},
        stop={"iterations": 60},
    )


@pytest.mark.parametrize("write", [write_fit, write_rastrigin])
def test_same_bits_on_any_number_of_devices(backend, write):
    write(backend)
    alone = backend.run()
    assert backend.eval(*alone["best"]["x"])["cost"] == alone["best"]["cost"]
    for count in (2, 3):
        together = backend.run(devices=backend.devices[:count])
        assert answer(together) == answer(alone)
        counts = [device["evaluations"] for device in together["devices"]]
        assert sum(counts) == alone["evaluations"]
        assert min(counts) > 0
    for limit in ("1", "2"):
        backend.environment["OMP_THREAD_LIMIT"] = limit
        assert answer(backend.run(devices=backend.devices)) == answer(alone)


@pytest.mark.parametrize("write", [write_fit, write_rastrigin])
def test_check_predicts_the_memory_and_data_goes_once(backend, write):
    write(backend)
    predicted, used = backend.command("check")["devices"][0], backend.run()["devices"][0]
    assert predicted["total_bytes"] == used["peak_bytes"]
    assert used["uploaded_bytes"] == (3001 * 8 if write is write_fit else 0)


@pytest.mark.parametrize("rows", [False, True])
def test_nan_ranks_last_and_is_counted(backend, rows):
    backend.job(
        variables=scalars("x"),
        rows=backend.rows(y=np.zeros(1)) if rows else None,
        cost="x < 2 ? sqrt(-1 - x*x) : (x - 3)^2",
        swarm={"size": 20, "seed": 1},
        stop={"iterations": 150},
    )
    result = backend.run()
    assert result["best"]["x"] == pytest.approx([3], abs=1e-6)
    assert 0 < result["nonfinite"] < result["evaluations"]


@pytest.mark.parametrize("rows", [False, True])
def test_nothing_finite_is_status_5(backend, rows):
    backend.job(
        variables=scalars("x"),
        rows=backend.rows(y=np.zeros(1)) if rows else None,
        cost="x/0",
        stop={"iterations": 12},
    )
    done = backend.call("run", "job.json", "--json", status=5)
    assert "no finite cost" in done.stderr
    assert (done.json["best"]["cost"], done.json["nonfinite"]) == (None, 1300)


def test_a_swarm_with_no_finite_cost_goes_on_exploring(backend):
    backend.job(
        variables=scalars("x"),
        cost="sqrt(0.0001 - (x - 1)^2)",
        swarm={"size": 5, "seed": 1},
        stop={"iterations": 2000, "target": 1},
    )
    result = backend.run()
    assert result["stop"] == "target"
    assert result["iterations"] > 0


def test_an_optimum_on_a_bound_is_reached(backend):
    backend.job(variables=vector(10, 0, 1), cost="+".join(f"x[{i}]" for i in range(10)))
    assert backend.run()["best"]["cost"] == 0


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_no_point_is_outside_even_when_the_swarm_diverges(backend, precision):
    code = """real cost(const real *x) {
        for (int d = 0; d < DIM; d++)
            if (!((double)x[d] >= 2.1 && (double)x[d] <= 9.1)) return NAN;
        return sin(x[0] * x[1] - x[2] * x[3]); }"""
    backend.job(
        variables=vector(4, 2.1, 9.1),
        cost={"code": code},
        precision=precision,
        swarm={"size": 10, "seed": 1, "inertia": 1.9},
        stop={"iterations": 3000},
    )
    result = backend.run()
    assert (result["nonfinite"], result["evaluations"]) == (0, 30010)


@pytest.mark.parametrize("size", [10, 1100])
def test_stall_and_target_end_a_burst_at_the_right_iteration(backend, size):
    swarm = {"size": size, "seed": 1}
    backend.job(variables=scalars("x"), cost="7", swarm=swarm, stop={"stall_iterations": 12})
    result = backend.run()
    assert (result["stop"], result["iterations"]) == ("stall_iterations", 12)
    assert result["evaluations"] == 13 * size

    output = {"history": "history.csv"}
    backend.job(
        variables=scalars("x"), cost="x^2", swarm=swarm, stop={"target": 1e-9}, output=output
    )
    assert backend.run()["stop"] == "target"
    before, last = (float(row["cost"]) for row in backend.history()[-2:])
    assert last <= 1e-9 < before
