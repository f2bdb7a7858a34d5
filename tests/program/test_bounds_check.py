"""`starling check` runs a cost file under bounds checks."""

import re

import numpy as np
import pytest
from project import vector

# The table `fault` chooses the line that goes wrong and by how much, so one cost serves all cases.
CODE = """
#define AT(number, good) ((good) + (fault[0] == (number) ? fault[1] : 0))
static const real weights[3] = {1, 2, 3};
static real at(const real *values, int index)
{
    return values[index]; // helper
}
void prepare(const real *x, real *p)
{
    p[AT(1, 1)] = x[AT(2, 2)]; // prepare
}
void terms(const real *p, const Row *row, Terms *out)
{
    const Row copy = *row;
    real local[4] = {p[AT(3, 1)], row->v[AT(4, 2)], grid[AT(5, 1)][AT(6, 2)], copy.t}; // terms
    out->sum = local[AT(7, 3)] + (&out->bin)[AT(8, 0)] + 1.0 * (6 % AT(9, 1)); // local
    out->sum += at(local, AT(10, 3)) + at(row->v, AT(11, 2)) + at(weights, AT(12, 2));
    out->sum += at(grid[1], AT(13, 2)) + interp1(row->v, row->v, p[0]); // knots
    for (volatile int spins = fault[0] == 14; spins;) {} // loop
}
double finish(const real *x, const Totals *total)
{
    return total->bin[AT(15, 4)] + at(x, AT(16, 2)) + x[AT(17, x[0] > 1.999)]; // finish
}
void first(const real *x, double *c)
{
    c[AT(18, 1)] = c[0] = x[0]; // constraint
}
"""

LAST = "is out of range for"
FAULTS = [
    (1, 1, "prepare", f"index 2 {LAST} the prepared values: the last is 1"),
    (2, 1, "prepare", f"index 3 {LAST} the variables: the last is 2"),
    (2, -3, "prepare", f"index -1 {LAST} the variables"),
    (2, 10**9, "prepare", "an index is far out of range"),
    (3, 1, "terms", f"index 2 {LAST} the prepared values"),
    (4, 1, "terms", f"index 3 {LAST} an array of 3"),
    (5, 1, "terms", f"index 2 {LAST} an array of 2"),
    (6, -3, "terms", f"index -1 {LAST} an array of 3"),
    (7, 1, "local", f"index 4 {LAST} an array of 4"),
    (8, 1, "local", f"index 2 {LAST} the fields of Terms"),
    (9, -1, "local", "the cost crashed in a division of integers"),
    (10, 1, "helper", "an index is out of the range of a local array"),
    (10, -4, "helper", "an index is out of the range of a local array"),
    (11, 1, "helper", f"index 3 {LAST} a row of v"),
    (12, 1, "helper", "an index is out of the range of a constant or static array"),
    (13, 1, "helper", f"index 6 {LAST} the table grid"),
    pytest.param(14, 0, "loop", "the cost was still running after 5 s", marks=pytest.mark.slow),
    (15, 1, "finish", f"index 5 {LAST} the bins of bin"),
    (16, 1, "helper", f"index 3 {LAST} the variables"),
    (17, 2, "finish", f"index 3 {LAST} the variables: the last is 2, at the point (2, 2, 2)"),
    (18, 1, "constraint", f"index 2 {LAST} the constraint's values"),
]


def line_of(mark):
    return next(n for n, line in enumerate(CODE.split("\n"), 1) if line.endswith(f"// {mark}"))


def write(project, fault=(0, 0), knots=(3.0, 2, 1)):
    project.environment["STARLING_NVRTC"] = "absent"  # these tests have no use for its time
    project.job(
        variables=vector(3),
        rows=project.rows(v=np.array([[1.0, 2, 3], knots]), t=np.ones(2)),
        tables=project.rows(fault=np.array(fault), grid=np.ones((2, 3))),
        cost={
            "code": CODE,
            "prepared": 2,
            "totals": {"sum": {"reduce": "sum"}, "bin": {"reduce": "histogram", "bins": 5}},
        },
        constraints=[{"function": "first", "count": 2}, "x[1] <= 1"],
    )


def test_a_cost_that_stays_in_range_passes(project):
    write(project)
    assert project.command("check")["bounds_check"] == {"points": 12, "rows_read": 2, "rows_run": 2}


@pytest.mark.parametrize(("number", "excess", "mark", "message"), FAULTS)
def test_a_fault_is_named_with_its_line(project, number, excess, mark, message):
    write(project, (number, excess))
    assert f"cost.c:{line_of(mark)}: {message}" in project.refusal(command="check")


WHOLE_OBJECTS = """typedef struct { real a, b, c; } Three;
void prepare(const real *x, real *p) { p[0] = x[0]; }
real term(const real *p, const Row *row)
{
    if (fault[0] == 2) {
        const Three copy = *(const Three *)p;
        return copy.c;
    }
    return row[fault[0]].t * p[0];
}"""


def test_other_rows_long_copies_and_unset_prepared_values_are_named(project):
    def write_fault(number):
        project.job(
            variables=vector(1),
            rows=project.rows(t=np.ones(2)),
            tables=project.rows(fault=np.array([number])),
            cost={"code": WHOLE_OBJECTS, "prepared": 2},
        )

    project.environment["STARLING_NVRTC"] = "absent"
    write_fault(0)
    assert "does not always set p[1]" in "".join(project.command("check")["warnings"])
    for number in (1, -1):
        write_fault(number)
        assert "cost.c:9: this reads another row" in project.refusal(command="check")
    write_fault(2)
    assert f"index 2 {LAST} the prepared values" in project.refusal(command="check")


def test_interpolation_in_a_pointer_gets_a_hint(project):
    code = "real cost(const real *x) { return interp1(x, x, 1); }"
    project.job(variables=vector(2), cost={"code": code})
    assert "a pointer has no length" in project.refusal(command="check")


def test_a_row_whose_knots_are_in_no_order_is_named(project):
    write(project, knots=(1, 3, 2))
    message = project.refusal(command="check")
    assert f"cost.c:{line_of('knots')}: interp1 needs knots" in message
    assert "index 2 is out of order, in row 2 of 2" in message


@pytest.mark.parametrize("bad_row", [5_432_101, 5_999_999, None])
def test_one_bad_group_is_found_among_more_rows_than_can_be_run(project, bad_row):
    groups = np.ones(6_000_000, np.int8)
    groups[[bad_row] if bad_row else []] = 2
    code = "real term(const real *x, const Row *row)\n{\n    return x[1 + row->g];\n}"
    project.job(variables=vector(3), rows=project.rows(g=groups), cost={"code": code})
    if bad_row:
        message = project.refusal(command="check")
        assert f"cost.c:3: index 3 {LAST} the variables" in message
        assert f"in row {bad_row + 1} of 6000000" in message
    else:
        printed = project.call("check", "job.json").stdout
        assert re.search(r"in range at 12 points, on \d+ of the rows and on each column's", printed)


def test_rows_that_the_job_leaves_out_are_not_run(project):
    code = "void terms(const real *x, const Row *row, Terms *out) { out->s = x[(int)row->g]; }"
    code += "double finish(const real *x, const Totals *total) { return total->s; }"
    project.job(
        variables=vector(2),
        rows=project.write("t.csv", "g,state\n0,on\n7,off\n,on\n1,new\n"),
        cost={"code": code, "totals": {"s": {"reduce": "sum", "where": "state == 'on'"}}},
        where="state != 'off'",
        missing="skip",
    )
    assert project.command("check")["bounds_check"]["rows_run"] == 2


def test_a_generator_and_a_cost_without_rows_are_checked(project):
    project.write("make.c", "void g(long long i, real *out)\n{\n    out[i > 6] = 1;\n}")
    project.job(variables=vector(1), rows={"g": {"generate": "make.c", "count": 9}}, cost="g")
    assert f"make.c:3: index 1 {LAST} a row of g" in project.refusal(command="check")
    project.job(variables=vector(2), cost={"code": "real cost(const real *x) { return x[DIM]; }"})
    assert f"cost.c:1: index 2 {LAST} the variables" in project.refusal(command="check")
