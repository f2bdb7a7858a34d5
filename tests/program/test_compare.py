"""`check --compare` finds where the CPU and a GPU disagree."""

import numpy as np
import pytest
from project import scalars

SPLIT = """
real cost(const real *x)
{
#ifdef __cplusplus
    return %s;
#else
    return %s;
#endif
}
"""


@pytest.fixture(params=["double", "gpu"])
def card(request):
    return request.getfixturevalue(request.param)


def compare(project, *words, **settings):
    return project.command("check", "--compare", *words, **settings)["compare"]


def test_a_well_conditioned_cost_agrees_on_cpu_and_gpu(card):
    rows = card.rows(t=np.linspace(0, 1, 300, dtype=np.float32))
    card.job(variables=scalars("a", "k"), rows=rows, cost="exp(k*t) + a^2", devices=None)
    found = compare(card)
    assert (found["cpu"], found["gpu"]) == (["cpu"], ["cuda:0"])
    assert (found["points"], found["finite"], found["mismatched"]) == (256, 256, None)
    assert found["relative"]["difference"] < 1e-5
    worst = found["absolute"]
    assert card.eval(*worst["x"], devices="cuda:0")["cost"] == worst["gpu"]
    assert card.eval(*worst["x"], devices="cpu")["cost"] == worst["cpu"]


def test_the_largest_differences_and_where_they_are(card):
    code = SPLIT % ("x[0] * x[0] + x[0]", "x[0] * x[0]")
    card.job(variables=scalars("a", low=1, high=9), cost={"code": code})
    found = compare(card, "--points", 1000, devices=["cpu/1", *card.devices])
    assert (found["cpu"], found["gpu"]) == (["cpu/1"], card.devices)
    (high,), (low,) = found["absolute"]["x"], found["relative"]["x"]
    assert 1 <= low < 1.1
    assert 8.9 < high <= 9
    assert found["absolute"]["difference"] == pytest.approx(high)
    assert found["relative"]["difference"] == pytest.approx(1 / (low + 1))
    text = card.call("check", "job.json", "--compare", "--points", 1000).stdout
    assert f"absolute     largest difference {high:.3g}, cpu " in text
    assert f" at {low}\nmismatched   no NaN" in text


def test_only_unlike_nans_and_infinities_are_mismatches(card):
    code = SPLIT % (
        "x[0] < 2 ? NAN : x[0] < 3 ? INFINITY : 1",
        "x[0] < 1 ? NAN : x[0] < 3 ? INFINITY : 1",
    )
    card.job(variables=scalars("a", low=0, high=4), cost={"code": code})
    found = compare(card, "--points", 2000)
    first = found["mismatched"]
    assert (first["cpu"], first["gpu"], int(first["x"][0])) == ("inf", "nan", 1)
    assert [first["count"], found["finite"]] == pytest.approx([500, 500], abs=70)
    assert found["absolute"]["difference"] == 0
    assert "at the first, cpu inf, gpu nan" in card.call("check", "job.json", "--compare").stdout


def test_no_finite_cost_is_no_agreement(double):
    double.job(variables=scalars("a"), cost="sqrt(a - 7)")
    found = compare(double)
    assert (found["finite"], found["absolute"], found["relative"]) == (0, None, None)


def test_the_seed_chooses_the_points(double):
    double.job(variables=scalars("a"), cost="a", swarm=None)
    assert compare(double) == compare(double, swarm__seed=1)
    assert compare(double)["absolute"]["x"] != compare(double, swarm__seed=2)["absolute"]["x"]


def test_without_a_gpu(project):
    project.environment["STARLING_CUDA_DRIVER"] = str(project.folder / "absent.so")
    project.job(variables=scalars("a"), cost="a")
    assert "no GPU to compare with" in project.refusal("--compare", command="check", status=3)
    assert "unknown name" in project.refusal(
        "--compare", "--set=cost.expression=b", command="check"
    )
