"""Variables per group beside shared ones."""

import numpy as np
import pytest
from fit_references import (
    bounded,
    covariance,
    errors_of,
    fit_interval,
    fit_job,
    flat,
    least_squares,
    noise,
)
from project import answer, skip_repeat_if_sanitized, slow_except

PER = {"per": "g"}
DECAY = bounded(a=(0, 20, PER), k=(0.01, 5), c=(-5, 5, PER), d=(-1, 1))
RESIDUAL = "a*exp(-k*t) + c + d*t - y"


class Decays:
    """Groups of `length` rows, which take turns unless they are `in_order`."""

    def __init__(self, count, length=12, in_order=False):
        groups, times = np.arange(count), np.linspace(0, 6, length)
        self.g = np.repeat(groups, length) if in_order else np.tile(groups, length)
        self.t = np.tile(times, count) if in_order else np.repeat(times, count)
        self.count, self.y = count, 0
        self.truth = np.concatenate([3 + groups % 7, [0.8], np.cos(groups), [0.1]])
        self.y = self.residuals(self.truth) + noise(self.t.size, 0.05)

    def residuals(self, x):
        a, k, c, d = x[: self.count], x[self.count], x[self.count + 1 : -1], x[-1]
        return a[self.g] * np.exp(-k * self.t) + c[self.g] + d * self.t - self.y

    def job(self, project, cost=RESIDUAL, variables=DECAY, **keys):
        fit_job(project, variables, cost, {"g": self.g, "t": self.t, "y": self.y}, **keys)

    def check(self, best):
        x = least_squares(self.residuals, self.truth)
        expected = covariance(self.residuals, x)
        errors = np.sqrt(np.diag(expected))
        assert (best["x"] - x) / errors == pytest.approx(0, abs=1e-4)
        assert (best["covariance"] - expected) / np.outer(errors, errors) == pytest.approx(
            0, abs=1e-5
        )
        assert best["degrees_of_freedom"] == self.t.size - x.size


def test_a_global_fit_is_the_dense_one(backend):
    data = Decays(5, 40)
    data.job(backend, stop={"evaluations": 400})
    result = backend.run()
    data.check(result["best"])
    assert list(result["best"]["variables"]["a"]) == list("01234")
    for placement in ("replicate", "shard"):
        assert answer(backend.run(devices=backend.devices, memory__placement=placement)) == answer(
            result
        )


@pytest.mark.parametrize("in_order", [False, True])
def test_more_groups_than_a_band_has_rows(backend, in_order):
    skip_repeat_if_sanitized(backend.is_double and in_order)
    data = Decays(70, 7, in_order)
    data.job(backend, stop={"evaluations": 300}, swarm={"seed": 1, "start": list(data.truth)})
    data.check(backend.run()["best"])


def test_intervals_of_shared_and_own_variables(project):
    data = Decays(3)
    data.job(project, output={"intervals": 0.95})
    best = project.run()["best"]
    ends = flat(best["intervals"]).reshape(-1, 2)
    for index in (1, 3):
        assert ends[index] == pytest.approx(
            fit_interval(data.residuals, best["x"], index, 0.95), rel=1e-5
        )


def test_the_evaluations_do_not_grow_with_the_groups(project):
    skip_repeat_if_sanitized()
    results = []
    for count in (100, 1000):
        data = Decays(count, 20)
        data.job(project, output={"intervals": 0.95} if count > 512 else None)
        results.append(project.run())
    best = results[1]["best"]
    assert results[1]["stop"] == "settled"
    assert results[1]["evaluations"] <= results[0]["evaluations"]
    assert np.std((best["x"] - data.truth) / errors_of(best)) == pytest.approx(1, abs=0.2)
    assert "covariance" not in best
    assert np.diff(best["intervals"]["k"]) == pytest.approx(
        3.92 * best["standard_errors"]["k"], rel=1e-3
    )
    assert any("only the shared variables have intervals" in w for w in results[1]["warnings"])


@pytest.mark.parametrize("seed", slow_except([1, 2, 3], 1))
@pytest.mark.parametrize("is_shared", [False, True])
def test_every_frequency_is_found_among_many_minima(project, is_shared, seed):
    skip_repeat_if_sanitized(seed > 1)
    rng = np.random.default_rng(seed)
    g, t = np.repeat(np.arange(30), 40), rng.uniform(0, 10, 1200)
    w, a = np.broadcast_to(rng.uniform(1, 19, 1 if is_shared else 30), 30), rng.uniform(1, 3, 30)
    y = a[g] * np.sin(w[g] * t) + 0.5 + noise(t.size, 0.1)
    variables = bounded(w=(0.5, 20, {} if is_shared else PER), a=(0, 5, PER), c=(-2, 2))
    fit_job(
        project, variables, "a*sin(w*t) + c - y", {"g": g, "t": t, "y": y}, swarm={"seed": seed}
    )
    found = flat(project.run()["best"]["variables"])[: 1 if is_shared else 30]
    assert found == pytest.approx(w[: found.size], abs=0.02)


def test_variables_without_bounds_and_without_a_shared_one(project):
    data = Decays(4)
    variables = [{"name": name, "start": 1, "per": "g"} for name in "akc"]
    data.job(project, "a*exp(-k*t) + c + 0.1*t - y", variables)
    assert list(project.run()["best"]["variables"]["k"].values()) == pytest.approx(
        [0.8] * 4, abs=0.1
    )


TABLE = """dose,level,t,y
high,10,0,9.1
low,2.5,0,2.1
high,10,1,9.9
gone,7,1,
"mid, late",9,0,5
low,2.5,1,2.9
,,1,3
"mid, late",9,1,6.1
"""


def table_job(project, per="dose", **keys):
    variables = bounded(a=(0, 20, {"per": per}), b=(-5, 5))
    fit_job(
        project,
        variables,
        "a + b*t - y",
        project.write("data.csv", TABLE),
        **{"missing": "skip", **keys},
    )


def test_groups_are_named_in_order_and_only_if_they_have_rows(project):
    table_job(project)
    result = project.run()
    expected = {"high": 9.05, "low": 2.05, "mid, late": 5.1}
    assert result["best"]["variables"]["a"] == pytest.approx(expected)
    assert (
        result["problem"]["variables"][0]["groups"]
        == result["fit"]["series"]["names"]
        == list(expected)
    )
    assert result["rows"]["skipped"] == 2
    assert list(project.run(where="dose != 'high'")["best"]["variables"]["a"]) == [
        "low",
        "mid, late",
    ]
    assert project.eval(9.1, 2.1, 5, 0.8)["cost"] == pytest.approx(0.09)
    assert "  a[mid, late] " in project.call("run", "job.json").stdout
    project.command("check")
    table_job(project, "level")
    assert list(project.run()["best"]["variables"]["a"]) == ["2.5", "9", "10"]


def test_a_constraint_can_name_a_group(project):
    table_job(project, constraints=["a['low'] == 2", "a <= 9"])
    a = project.run()["best"]["variables"]["a"]
    assert [a["low"], a["high"]] == pytest.approx([2, 9])
    assert 'Did you mean "low"' in project.refusal("--set", "constraints=[\"a['lou'] == 2\"]")
    assert "a group's name in quotes" in project.refusal("--set", "cost.expression=a[0] - y")


def test_a_row_with_no_group_is_refused(project):
    table_job(project, missing=None, where="!isnan(y)")
    assert 'data row 7 has no value in "dose"' in project.refusal()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"per": "group"}, 'there is no column "group"'),
        ({"per": "g", "count": 3}, 'cannot go with "count"'),
        ({"per": "g", "start": [1, 2, 3]}, "one number for all the groups"),
    ],
)
def test_refusals(project, keys, message):
    Decays(3).job(project, "a - y", bounded(a=(0, 9, keys)))
    assert message in project.refusal()


def test_a_group_with_too_few_rows_loses_only_its_own_errors(project):
    data = Decays(4)
    data.job(project, where="g != 2 || t == 0")
    result = project.run()
    assert list(np.flatnonzero(np.isnan(errors_of(result["best"])))) == [2, 7]
    assert any("does not determine a[2], c[2]:" in line for line in result["warnings"])


def test_a_shared_variable_that_the_groups_make_up_for_is_named(project):
    Decays(3).job(project, "a*exp(-k*t) + c + d - y")
    result = project.run()
    assert any("does not determine c[0], c[1], c[2], d:" in line for line in result["warnings"])
    assert result["best"]["standard_errors"]["k"] > 0


NAMED = """
static real model(const real *x, const Row *r) { return VAR(a) * exp(-VAR(k) * r->t) + VAR(c); }
real term(const real *x, const Row *row) { return model(x, row) + %s * row->t - row->y; }
"""


@pytest.mark.parametrize(
    ("slope", "is_split"), [("VAR(d)", True), ("x[7]", True), ("*(x + 7)", False)]
)
def test_a_file_is_split_by_group_if_it_reads_only_its_own(project, slope, is_split):
    data = Decays(3)
    data.job(project, {"code": NAMED % slope, "least_squares": True})
    result = project.run()
    data.check(result["best"])
    assert ("global fit" in result["derivatives"].get("reason", "")) == is_split


def test_a_likelihood_takes_variables_per_group(project):
    g, y = np.arange(60) % 3, noise(60) + np.arange(60) % 3
    cost = {"expression": "log(s) + ((y - m)/s)^2/2", "likelihood": True}
    fit_job(project, bounded(m=(-5, 5, PER), s=(0.1, 9)), cost, {"g": g, "y": y})
    best = project.run()["best"]
    means = y.reshape(20, 3).mean(axis=0)
    s = np.std(y - means[g])
    assert best["x"] == pytest.approx([*means, s], rel=1e-5)
    assert errors_of(best) == pytest.approx([*[s / 20**0.5] * 3, s / 120**0.5], rel=1e-4)


def test_a_resumed_global_fit_has_the_same_bits(project):
    Decays(6).job(project, output={"checkpoint": "state"}, swarm={"seed": 1, "runs": 2})
    whole = project.run(stop__evaluations=3000)
    for first in (5, 777):
        (project.folder / "state").unlink()
        project.run(stop__evaluations=first)
        assert answer(project.run("--resume", stop__evaluations=3000)) == answer(whole)
