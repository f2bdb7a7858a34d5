"""What each use makes of a quotient that has a constant written as a whole real."""

import re

import numpy as np
import pytest
from project import scalars

CONSTANTS = {"N": 5.0, "M": 2.0, "T": 90.0, "RATE": 100.0, "BIG": 1e5}
PREAMBLE = """#define ABS(a) ((a) < 0 ? -(a) : (a))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
typedef struct { int steps; real rate; } Model;
typedef struct { int n[2]; cplx z; Model models[2]; real last; } Nested;
static int same(int n) { return n; }
static int half(int n) { return n / M; }
void terms(const real *x, const Row *row, Terms *out) { int i = row->k, zero = i - 1;
"""

# Each case sets `v`, with i = 1.
AS_REALS = [
    ("Model m = {200, 1 / M}; v = m.rate;", 0.5),
    ("Model m[2] = {N / M, 1, N / M, 1 / M}; v = m[1].steps + m[1].rate;", 2.5),
    ("Nested s = {1, 2, cmake(0, 0), 1, 1, {2, 1 / M}, N / M}; v = s.models[1].rate + s.last;", 3),
    ("v = ABS(-1 / M) + 10 * MAX(1 / M, 0);", 5.5),
    ("v = ABS(-i / M) + 10 * MAX(i / M, zero);", 5.5),
    ("v = N / M > 2;", 1),
    ("v = row->k / M > 0;", 1),
    ("v = 1 / M ? 7 : 8;", 7),
    ("v = (int)(T / 60 * RATE);", 150),
    ("v = (int)(i / M * RATE);", 50),
    ("v = floor(N / M * 3);", 7),
    ("v = (int)floor(-N / M) + 10 * floor(-i / M);", -13),
    ("int n = BIG * BIG / BIG; v = n;", 1e5),
    ("v = BIG * BIG * i > 2000000000;", 1),
]
AS_INTEGERS = [
    ("int a = N / 2, b = N / 2 * 2, c = N / 2 + i; v = 100 * a + 10 * b + c;", 243),
    ("for (int j = 0; j < N / 2; j++) v++;", 2),
    ("int j = 0; do j++; while (j < N / 2); v = j;", 2),
    ("real a[N / 2 * 3] = {1, 2, 3, 4}, *p = a; p += N / 2; v = *p + a[N - N / 2];", 7),
    ("int j = 1; j <<= N / 2; v = j + N / 2 % 3 + (~(N / 2) & 1) + (8 >> N / 2);", 9),
    ("switch (N / 2 * i) { case N / 2: v = 1; }", 1),
    ("enum { E = N / 2 * 3 }; struct { unsigned b : N / 2; } s = {3}; v = E + s.b;", 9),
    ("v = (i + 1 == N / 2) + (N / 2 * 2 == N) + same(N / 2) + half(3);", 4),
    ("int r = i / M, c = i % M; v = 10 * r + c + (int)(i / 8) + floor(i / 8);", 1),
]
WARNED = [
    [
        ("Model m = {1, 1 / 2}; v = m.rate;", 0),
        ("real t = i / 10; v = t;", 0),
        ("v = sin(PI * (i / 10));", 0),
        ("int n = T / 60 * RATE; v = n;", 150),
        ("int rest = N - N / 2; v = rest;", 3),
    ],
    [
        ("int k = i / M * 4; v = k;", 0),
        ("int j = 2; if (j < N / 2) v = 1;", 0),
        ("int j = 1; if (j / M > 0) v = 1;", 1),
        ("real a[(int)(N / M * 2)] = {0}; v = SHAPE(a, 0);", 4),
        ("v = i / M * 10 + i % M;", 6),
    ],
]


def write(project, cases, constants=CONSTANTS):
    lines = [f"{{ real v = 0; {code} out->c{n} = v; }}\n" for n, (code, _) in enumerate(cases)]
    finish = "}\ndouble finish(const real *x, const Totals *total) { return total->c0; }"
    totals = {f"c{n}": {"reduce": "sum"} for n in range(len(cases))}
    project.job(
        variables=scalars("a"),
        rows=project.rows(k=np.array([1], np.int32)),
        constants=constants,
        cost={"code": PREAMBLE + "".join(lines) + finish, "totals": totals},
        stop={"iterations": 1},
        output={"checkpoint": "run.ckpt"},
    )


def warned_cases(project, cases):
    """Checks the value of each case, and gives the numbers of those that get a warning."""
    write(project, cases)
    result = project.eval(1)
    assert {code: result["totals"][f"c{n}"] for n, (code, _) in enumerate(cases)} == dict(cases)
    found = [re.match(r"cost\.c:(\d+): this divides", line) for line in result["warnings"]]
    return [int(match[1]) - PREAMBLE.count("\n") - 1 for match in found if match]


def test_a_constant_is_a_real_unless_an_integer_is_needed_or_plainly_meant(backend):
    assert warned_cases(backend, AS_REALS + AS_INTEGERS) == []


@pytest.mark.parametrize("cases", WARNED)
def test_a_quotient_that_may_be_meant_otherwise_gets_a_warning(project, cases):
    assert warned_cases(project, cases) == list(range(len(cases)))


def test_the_uses_as_integers_resume_a_checkpoint_of_integer_constants(project):
    write(project, AS_INTEGERS, {name: int(value) for name, value in CONSTANTS.items()})
    project.run()
    write(project, AS_INTEGERS)
    assert project.run("--resume")["resumed_from"] == 1
