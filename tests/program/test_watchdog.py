"""On a card that drives a display, every kind of launch is cut into short ones with the same bits.

The costs here say how long the double is to take over them, and it ends a launch that takes over
its limit. Each job has a launch that is several times that long if it is not cut."""

import numpy as np
import pytest
from project import answer, slow, vector

LIMIT = 120_000  # microseconds

# A table holds the times, so that the cases can share their compiled code.
WITH_ROWS = """
void made(long long index, real *out) { double_spend((int)spent[0]); *out = index % 7; }
void prepare(const real *x, real *p) { double_spend((int)spent[1]); p[0] = x[0]; p[1] = x[1]; }
real term(const real *p, const Row *row)
{
    double_spend((int)spent[2] * (row->made < 1 && row->y > 0.9));
    return p[0] * row->made + p[1] - row->y;
}
"""
WITHOUT_ROWS = """
real cost(const real *x) { double_spend((int)spent[0]); return x[0] * x[0] + fabs(x[1] - 1); }
"""
KERNEL = """
__global__ void cost(Batch batch)
{
    const int point = 2 * blockIdx.x + threadIdx.x;
    if (threadIdx.x > 1 || point >= batch.count)
        return;
    double_spend((int)spent[0]);
    double *own = (double *)batch.scratch[point] + blockIdx.y;
    *own += batch.x[point][blockIdx.y];
    batch.costs[point][blockIdx.y] = *own * *own;
}
"""


def check_same_answer(double, spent, **keys):
    """Runs the job at no cost in time, and then slowly under a watchdog."""
    double.job(variables=vector(2), tables={"spent": "spent.npy"}, devices="cuda:0/2", **keys)
    double.rows(spent=np.zeros(len(spent)))
    plain = double.run()
    double.rows(spent=np.array(spent, float))
    double.environment["DOUBLE_WATCHDOG"] = str(LIMIT)
    assert answer(double.run()) == answer(plain)
    return plain


def with_rows(double, count):
    y = np.random.default_rng(1).uniform(size=count)
    return {
        "rows": double.rows(y=y) | {"made": {"generate": "cost.c", "count": count, "type": "real"}},
        "cost": {"code": WITH_ROWS, "prepared": 2, "least_squares": True},
    }


@pytest.mark.parametrize(
    ("count", "size", "spent"),
    [(3000, 32, [100, 0, 0]), (16, 1024, [0, 200, 0]), (3000, 64, [0, 0, 100])],
    ids=["generate", "prepare", "scan"],
)
def test_launches_over_rows_are_cut(double, count, size, spent):
    swarm = {"size": size, "seed": 1}
    check_same_answer(
        double, spent, **with_rows(double, count), swarm=swarm, stop={"iterations": 0}
    )


@pytest.mark.parametrize("placement", ["replicate", slow("stream")])
def test_jacobians_are_cut_within_their_bands(double, placement):
    """There are two chunks to a band. The standard errors come from one Jacobian."""
    plain = check_same_answer(
        double,
        [0, 0, 40],
        **with_rows(double, 70001),
        swarm={"algorithm": "auto", "size": 4, "seed": 1},
        stop={"iterations": 1},
        memory={"placement": placement},
    )
    assert all(error > 0 for error in plain["best"]["standard_errors"]["x"])


@pytest.mark.parametrize(
    ("algorithm", "size", "iterations", "spent"),
    [("classic", 3001, 1, 80), ("matlab", 3001, 0, 80), ("classic", 20, 400, 30)],
    ids=["large-swarm", "points", "bursts"],
)
def test_launches_over_points_are_cut(double, algorithm, size, iterations, spent):
    swarm = {"algorithm": algorithm, "size": size, "seed": 1}
    stop = {"iterations": iterations}
    check_same_answer(double, [spent], cost={"code": WITHOUT_ROWS}, swarm=swarm, stop=stop)


@pytest.mark.slow
def test_a_users_kernel_and_constraints_are_cut(double):
    shape = {"threads": 32, "blocks": 2, "points": 2, "scratch_bytes": 16}
    check_same_answer(
        double,
        [200],
        cost={"cuda": {"file": double.write("cost.cu", KERNEL), **shape}},
        constraints=["x[0] + x[1] >= 1"],
        swarm={"size": 601, "seed": 1},
        stop={"iterations": 1},
    )


def test_a_point_that_outlasts_the_watchdog_is_explained(double):
    tables = double.rows(spent=np.array([2.0 * LIMIT]))
    double.job(variables=vector(2), tables=tables, cost={"code": WITHOUT_ROWS})
    double.environment["DOUBLE_WATCHDOG"] = str(LIMIT)
    assert "drives a display" in double.refusal(status=4)
    assert double.call("devices", "--json").json["devices"][0]["watchdog"]


FIT = {"cost": {"expression": "x[0]*exp(x[1]*t) - y", "least_squares": True}}
RANKED = {
    "cost": {
        "code": """void terms(const real *x, const Row *row, Terms *out)
                   { out->top = fabs(x[0] * row->t + x[1] - row->y); }
                   double finish(const real *x, const Totals *t) { return t->top; }""",
        "totals": {"top": {"reduce": "top_mean", "fraction": 0.1, "where": "t < 0.9"}},
    }
}


@pytest.mark.parametrize(
    ("keys", "algorithm", "size"),
    [(FIT, "auto", 64), (RANKED, "classic", 1500), ({}, "classic", 9001), ({}, "matlab", 9001)],
    ids=["fit", "ranked", "swarm", "points"],
)
def test_a_real_card_gives_the_same_bits_in_short_launches(gpu, keys, algorithm, size):
    t = np.linspace(0, 1, 300001, dtype=np.float32)
    gpu.job(
        variables=vector(2),
        devices="cuda:0/16",
        swarm={"algorithm": algorithm, "size": size, "seed": 1},
        stop={"iterations": 8},
        **keys | {"rows": gpu.rows(t=t, y=np.cos(t))} if keys else {"cost": {"builtin": "levy"}},
    )
    plain = gpu.run()
    gpu.environment["STARLING_WATCHDOG"] = "1"
    assert answer(gpu.run()) == answer(plain)
