"""A cost file may spell a text table's column in another letter case, but in only one way."""

from project import scalars


def job(project, code, **cost):
    rows = project.write("c.csv", "t,y\n1,2\n3,5\n")
    project.job(variables=scalars("a"), rows=rows, cost={"code": code, **cost})


def test_two_spellings_of_a_column_are_refused(project):
    job(project, "real term(const real *x, const Row *r)\n{\n    return r->t / r->T;\n}")
    assert 'cost.c:3: "t" and "T" would both be the column "t"' in project.refusal()


def test_one_other_spelling_works_beside_other_members_of_that_name(project):
    code = """
    void terms(const real *x, const Row *row, Terms *out) { out->t = row->T; out->Y = row->y; }
    double finish(const real *x, const Totals *total) { return total->t * total->Y; }
    """
    job(project, code, totals={"t": {"reduce": "sum"}, "Y": {"reduce": "sum"}})
    assert project.eval(1)["cost"] == 28
