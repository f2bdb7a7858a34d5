"""The order of the knots that interp1 searches."""

import numpy as np
import pytest
from project import scalars

CODE = """
#define LOOK_UP(knots, t) interp1(knots, ys, t)
real term(const real *x, const Row *row)
{
    return x[0] > 0 ? LOOK_UP(xs, x[0]) : interp1(row->knots, ys, -x[0]);
}
"""
FALLING, VALUES = np.array([5, 4.5, 3, 2, 1]), np.array([7.0, 1, 30, 20, 10])
POINTS = np.array([0.5, 1, 1.25, 2, 2.5, 4, 4.75, 5, 6])


def write(project, cost, xs):
    project.job(
        variables=scalars("a"),
        rows=project.rows(knots=FALLING[None]),
        tables=project.rows(xs=np.array(xs), ys=VALUES),
        cost=cost,
    )


def test_knots_may_fall_in_a_table_and_in_a_row(backend):
    write(backend, {"code": CODE}, FALLING)
    expected = np.interp(POINTS, FALLING[::-1], VALUES[::-1])
    costs = backend.evaluate(np.concatenate([POINTS, -POINTS])[:, None])[0]
    assert costs == pytest.approx(np.tile(expected, 2), rel=1e-14)


def test_knots_may_fall_in_an_expression(project):
    write(project, "interp1(xs, ys, a)", FALLING)
    assert project.eval(2.5)["cost"] == 25


@pytest.mark.parametrize("cost", ["interp1(xs, ys, a)", {"code": CODE}], ids=["expression", "file"])
@pytest.mark.parametrize(
    ("xs", "fault"),
    [
        ([1, 2, 2, 4, 3], "xs[4] is 3 after they have risen to 4"),
        ([5, 5, 3, 4, 1], "xs[3] is 4 after they have fallen to 3"),
        ([1, 2, np.nan, 4, 5], "xs[2] is NaN"),
    ],
)
def test_a_table_in_no_order_is_refused_with_the_place(project, cost, xs, fault):
    write(project, cost, xs)
    assert fault in project.refusal()
