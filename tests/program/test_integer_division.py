"""Divisions of integers in a cost file, and constants that are written as whole reals."""

import re

import numpy as np
import pytest
from project import scalars, vector

DIVISIONS = """
#define RATE (1 / tau) // warns
#define HALF (N / 2)
#define RATIO(a, b) ((a) / (b))
typedef struct { int count; real share; } Part;
enum { THREE = 3 };
static real scaled(real value, int times) { return value * times; }
static int middle(int n) { return n / N; }
real term(const real *x, const Row *row)
{
    real a[N / 2 + 1] = {0}, sum = (real)row->k / row->n + row->k / (real)row->n + row->t / 2;
    int k = row->k, whole = row->k / row->n;
    Part part = {N / 2, 1.0 / 2};
    for (int i = 0; i < HALF; i++)
        sum += x[i / 2] + a[(i + N) / N] + *(x + i / N) + (int)(i / 8) + (i / N) % 2;
    sum += (int)(k / N) + floor(k / N) + scaled(1, k / N) + middle(k) + N * (N - 1) / 2 + whole;
    sum += sizeof a / sizeof a[0] + part.share / 2 + 2 * PI / N + 1.0 * k / N + exp(k) / N;
#if N / 2 > 2
    sum += 1 / 2;
#elif defined(HALF) && !defined OTHER
    sum += row->k / row->n; // warns
#else
    sum += 1 / 2;
#endif
    sum += RATIO(x[0], N);
    sum *= RATE;
    switch (k) {
    case N / 2:
        sum += pow(x[0], 1 / THREE); // warns
    }
    sum += scaled(part.count / N, 1); // warns
    return (real)(k / 2); // warns
}
"""


def warned_lines(result):
    found = [re.match(r"cost\.c:(\d+): this divides integers", w) for w in result["warnings"]]
    return [int(match[1]) for match in found if match]


def test_each_command_warns_of_the_divisions_whose_results_are_used_as_reals(project):
    project.job(
        variables=vector(2),
        rows=project.rows(k=np.array([3, 4, 5]), n=np.full(3, 10, np.int32), t=np.ones(3)),
        constants={"N": 5, "tau": 2},
        cost={"code": DIVISIONS},
        stop={"iterations": 1},
    )
    lines = [n for n, line in enumerate(DIVISIONS.split("\n"), 1) if line.endswith("// warns")]
    for result in (project.eval(1, 1), project.run(), project.command("check")):
        assert sorted(warned_lines(result)) == lines


WHOLE_CONSTANTS = """
#define HALF (N / 2)
#define SQUARE(v) ((v) * (v))
void terms(const real *x, const Row *row, Terms *out)
{
    real a[N], b[HALF];
    for (int i = 0; i < N; i++)
        a[i] = b[i % HALF] = i;
#if N > 2
    switch (row->k) {
    case N:
        out->sizes = a[N - 1] + 10 * b[HALF - 1] + 100 * (7 % N) + 1000 * SHAPE(b, 0);
    }
#endif
    out->rate = x[0] * (1 / tau);
    out->half = HALF + SQUARE(1 /
                              (2 * tau));
    out->large = row->k * big + big * big * big;
    out->below = row->u - tau;
    out->line = __LINE__;
}
double finish(const real *x, const Totals *total) { return total->rate; }
"""


def test_a_whole_constant_written_as_a_real_is_one_and_still_serves_as_a_size(backend):
    expected = {
        "sizes": 2234,
        "rate": 0.5,
        "half": 2.5625,
        "large": 1e27,
        "below": -1,
        "line": 20,
    }
    backend.job(
        variables=scalars("a"),
        rows=backend.rows(k=np.array([5], np.int32), u=np.array([1], np.uint32)),
        constants={"N": 5.0, "tau": 2, "big": 1e9},
        cost={"code": WHOLE_CONSTANTS, "totals": {name: {"reduce": "sum"} for name in expected}},
    )
    result = backend.eval(1, constants__tau=2.0)
    assert result["totals"] == pytest.approx(expected, rel=1e-15)
    assert not warned_lines(result)


def test_a_checkpoint_tells_the_spellings_apart_only_where_they_give_other_costs(project):
    code = "real cost(const real *x) { return x[N - 1] * (4 / N) + 1 / tau; }"
    project.job(
        variables=vector(2),
        constants={"N": 2, "tau": 2},
        cost={"code": code},
        stop={"iterations": 1},
        output={"checkpoint": "run.ckpt"},
    )
    project.run()
    assert project.run("--resume", constants__N=2.0)["resumed_from"] == 1
    assert "divides as a real" in project.refusal("--resume", "--set", "constants.tau=2.0")
