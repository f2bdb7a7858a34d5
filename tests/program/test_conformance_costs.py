"""Every backend gives the costs of a plain reference, whatever the batch."""

import numpy as np
import pytest
from project import ROOT, slow, slow_except, vector
from reference import BUILTINS

WORKLOADS = ROOT / "bench" / "workloads"
TOLERANCE = {np.float32: 2e-6, np.float64: 1e-12}

LINEAR = """
real term(const real *x, const Row *row)
{
    real error = -row->y;
    for (int k = 0; k < WIDTH; k++)
        error += x[k % DIM] * row->a[k];
    return error + x[DIM - 1];
}"""


def random(*shape, real=np.float64):
    return np.random.default_rng(shape).uniform(-2, 2, shape).astype(real)


def points(count, dimension):
    return random(count, dimension, real=np.float32).astype(np.float64)


def assert_batches_agree(costs, expected, tolerance):
    np.testing.assert_allclose(costs[0], expected, rtol=tolerance)
    assert (costs == costs[0]).all(), "a point's cost depends on its batch"


@pytest.mark.parametrize("real", TOLERANCE)
@pytest.mark.parametrize("rows", [1, 10, 257, 2049, 70001])
def test_narrow_rows(backend, rows, real):
    t, y = random(2, rows, real=real)
    cost = {"expression": "x[0]*exp(x[1]*t/4) + x[2] - y + 9", "least_squares": True}
    backend.job(variables=vector(3), rows=backend.rows(t=t, y=y), cost=cost)
    x = points(300 if rows < 5000 else 37, 3)
    residuals = x[:, :1] * np.exp(x[:, 1:2] * t / 4) + x[:, 2:] - y + 9
    costs = backend.evaluate(x, len(x), 37, 2, 1)
    assert_batches_agree(costs, (residuals**2).sum(1), TOLERANCE[real])


@pytest.mark.parametrize(
    ("width", "dimension", "real"),
    [
        slow(3, 3, np.float32),
        (31, 32, np.float32),
        slow(31, 32, np.float64),
        slow(101, 101, np.float32),
        slow(300, 300, np.float32),
        (257, 600, np.float64),
        (1501, 5, np.float32),
    ],
)
def test_wide_rows_and_long_points(backend, width, dimension, real):
    a, y = random(523, width, real=real), random(523, real=real)
    backend.job(
        variables=vector(dimension),
        rows=backend.rows(a=a, y=y),
        constants={"WIDTH": width},
        cost={"code": LINEAR, "least_squares": True},
    )
    x = points(37, dimension)
    residuals = x[:, np.arange(width) % dimension] @ a.T - y + x[:, -1:]
    # Tensor cores round long sums towards zero, by about 1e-6, and the square doubles that.
    tolerance = TOLERANCE[real] * (2 if real is np.float32 and width > 64 else 1)
    costs = backend.evaluate(x, 37)
    assert_batches_agree(costs, (residuals**2).sum(1), tolerance)
    # The double takes as long over a batch of one as over a full tile of points.
    some = slice(None, None, 7 if backend.is_double and width > 64 else 1)
    assert (backend.evaluate(x[some], 5, 1) == costs[:, some]).all()


def test_more_chunks_than_are_stored(backend):
    y = np.ones(2**22 + 3, np.float32) / 3
    backend.job(variables=vector(1), rows=backend.rows(y=y), cost="x[0]*y")
    costs = backend.evaluate([[1], [2]], 2, 1)
    assert_batches_agree(costs, np.array([1, 2]) * y.sum(dtype=np.float64), 6e-6)


def test_a_batch_larger_than_the_scratch(backend):
    y = random(10)
    backend.job(variables=vector(1), rows=backend.rows(y=y), cost="(x[0] - y)^2")
    x = points(2**17 + 37, 1)
    assert_batches_agree(backend.evaluate(x, len(x), 50000), ((x - y) ** 2).sum(1), 1e-12)


def test_every_type_and_order(backend):
    whole = np.arange(1001 * 3).reshape(1001, 3) % 100
    kinds = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", ">f4", "?"]
    arrays = {f"c{i}": whole.astype(kind) for i, kind in enumerate(kinds)}
    z = np.asfortranarray(random(1001, 3, 5) + 1j * random(1001, 5, 3).transpose(0, 2, 1))
    terms = "".join(f"{i + 1}*{name}[{i % 3}] + " for i, name in enumerate(arrays))
    backend.job(
        variables=vector(1),
        rows=backend.rows(z=z, **arrays),
        cost=terms + "x[0]*z[2][1].re - z[1][4].im",
    )
    total = sum((i + 1) * a[:, i % 3].sum(dtype=float) for i, a in enumerate(arrays.values()))
    expected = total + (1.5 * z[:, 2, 1].real - z[:, 1, 4].imag).sum()
    assert backend.eval(1.5)["cost"] == pytest.approx(expected, rel=1e-13)


def test_prepare_complex_rows_and_totals(backend):
    e = (random(1500, 3, 16) + 1j * random(3, 16, 1500).transpose(2, 0, 1)).astype(np.complex64)
    target = random(1500) > 1
    backend.job(
        variables=vector(32),
        rows=backend.rows(e=e, target=target),
        constants={"ANTENNAS": 16},
        cost={
            "file": str(WORKLOADS / "field.c"),
            "prepared": 32,
            "totals": {
                "heated": {"reduce": "mean", "where": "target"},
                "hottest": {"reduce": "max", "where": "!target"},
            },
        },
    )
    x = points(37, 32)
    power = (abs(e @ (x[:, :16] * np.exp(1j * x[:, 16:])).T) ** 2).sum(1)
    expected = power[~target].max(0) / power[target].mean(0)
    assert_batches_agree(backend.evaluate(x, 37, 1), expected, 2e-6)


EVERY_TOTAL = """
void terms(const real *x, const Row *row, Terms *out)
{
    out->all = out->middle = out->least = out->most = out->none = x[0] * row->y;
}
double finish(const real *x, const Totals *total) { return x[0] + total->least; }"""


@pytest.mark.parametrize("real", TOLERANCE)
def test_each_reduction_and_where(backend, real):
    y, group = random(777, real=real) + 3, np.arange(777) % 5
    y[group == 4] = np.nan
    totals = {
        "all": {"reduce": "sum", "where": "group < 4"},
        "middle": {"reduce": "mean", "where": "group == 1 || y > 4"},
        "least": {"reduce": "min", "where": "group == 2"},
        "most": {"reduce": "max", "where": "group == 3"},
        "none": {"reduce": "sum", "where": "group > 9"},
    }
    rows = backend.rows(y=y, group=group)
    backend.job(variables=vector(1), rows=rows, cost={"code": EVERY_TOTAL, "totals": totals})
    v = -2 * y.astype(float)
    expected = {
        "all": v[group < 4].sum(),
        "middle": v[(group == 1) | (y > 4)].mean(),
        "least": v[group == 2].min(),
        "most": v[group == 3].max(),
        "none": 0,
    }
    found = backend.eval(-2)
    assert found["totals"] == pytest.approx(expected, rel=TOLERANCE[real])
    assert found["cost"] == -2 + expected["least"]
    with_nan = backend.eval(-2, cost__totals__most__where="group >= 3")
    assert (with_nan["cost"], with_nan["totals"]["most"]) == (None, None), (
        "a maximum must keep a NaN"
    )


@pytest.mark.parametrize("name", slow_except(BUILTINS, "ackley", "levy", "rosenbrock"))
def test_builtin(backend, name):
    backend.job(variables=vector(7), cost={"builtin": name})
    x = points(37, 7)
    costs = backend.evaluate(x, 37, 1)
    np.testing.assert_allclose(costs[0], BUILTINS[name](x), rtol=1e-11, atol=1e-13)
    assert (costs == costs[0]).all()


@pytest.mark.parametrize("dimension", [1, slow(2), 32, slow(65), slow(257), 10000])
def test_points_of_any_length(backend, dimension):
    backend.job(variables=vector(dimension), cost={"builtin": "rastrigin"}, precision="float32")
    x = points(150, dimension)
    costs = backend.evaluate(x, 150, 37)
    np.testing.assert_allclose(costs[0], BUILTINS["rastrigin"](x), rtol=2e-5, atol=2e-5)
    assert (costs == costs[0]).all()


@pytest.mark.parametrize(
    ("name", "low", "high"), [("sin", -40000, 40000), ("cos", -40, 40), ("exp", -110, 88)]
)
def test_single_precision_functions_are_within_four_ulp(backend, name, low, high):
    backend.job(variables=vector(1, low, high), cost=f"{name}(x[0])", precision="float32")
    x = np.linspace(low, high, 20001, dtype=np.float32).astype(float)
    exact = getattr(np, name)(x)
    error = abs(backend.evaluate(x[:, None])[0] - exact) / np.spacing(abs(exact).astype(np.float32))
    assert error.max() <= 4


@pytest.mark.parametrize("rows", [False, True])
def test_a_huge_angle_is_exact_even_where_a_nan_would_be_lost(backend, rows):
    backend.job(
        variables=vector(1, -1e30, 1e30),
        rows=backend.rows(y=np.zeros(1)) if rows else None,
        cost="fmax(cos(x[0]), -2)",
        precision="float32",
    )
    x = np.array([1, 1e5, 2, -3e9, 1e29, 3], np.float32).astype(float)
    np.testing.assert_allclose(backend.evaluate(x[:, None])[0], np.cos(x), rtol=1e-6)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_exp_at_its_ends(backend, precision):
    backend.job(variables=vector(1, -1e4, 1e4), cost="exp(x[0]/(x[0] != 1))", precision=precision)
    assert backend.evaluate([[-1e4], [1e4], [0], [1]])[0].tolist() == [0, np.inf, 1, np.inf]
    assert backend.eval(1, cost__expression="exp(sqrt(-x[0]))")["nonfinite"] == "nan"


@pytest.mark.parametrize(
    ("name", "low", "high", "relative", "absolute"),
    [
        ("exp", -20, 20, 2e-6, 0),
        ("log", 0.001, 1000, 3e-7, 4e-7),
        ("sin", -3.14, 3.14, 0, 6e-7),
        ("cos", -100, 100, 0, 2e-5),
    ],
)
def test_fast_math_keeps_its_documented_error(backend, name, low, high, relative, absolute):
    cost = {"expression": f"{name}(x[0])", "fast_math": True}
    backend.job(variables=vector(1, -1e4, 1e4), cost=cost, precision="float32")
    x = np.linspace(low, high, 20001, dtype=np.float32).astype(float)
    costs = backend.evaluate(x[:, None])[0]
    np.testing.assert_allclose(costs, getattr(np, name)(x), rtol=relative, atol=absolute)


@pytest.mark.parametrize("placement", ["replicate", "shard"])
def test_copies_of_a_term_that_round_differently_are_replaced_by_one(double, placement):
    """On the double, the address of `x` tells a thread's particles apart."""
    code = """real term(const real *x, const Row *row)
              { return x[0] * row->a[3] + BIAS * ((size_t)x / sizeof *x % 2); }"""
    double.job(
        variables=vector(1),
        rows=double.rows(a=np.ones((40, 4))),
        cost={"code": code},
        constants={"BIAS": 1e-9},
        devices=double.devices[:2],
        memory={"placement": placement},
    )
    assert len(set(double.evaluate([[1.0]] * 9)[0])) == 1
    assert "one copy" in double.eval(1)["warnings"][0]
    assert not double.eval(1, constants__BIAS=0)["warnings"]
