"""The default search explores on a subset of the rows, and ends at the optimum of all of them."""

import numpy as np
import pytest
from project import answer, scalars, skip_repeat_if_sanitized, slow, slow_except
from sampled_jobs import (
    ERROR,
    FIT,
    JOBS,
    ROUGH_JOBS,
    ROWS,
    decay_columns,
    weak_signal,
    write,
    write_parabola,
)
from searches import record, unbroken

QUICK = [name for name in JOBS if name not in ("min", "short top mean", "long bottom mean")]
MIXED_TOTALS = {
    "square": {"reduce": "mean"},
    "few": {"reduce": "sum", "where": "t < 0.01"},
    "worst": {"reduce": "max"},
    "top": {"reduce": "top_mean", "fraction": 0.05},
}


@pytest.fixture(params=["cpu", "gpu"])
def real(request):
    """The double is too slow for a whole search on this many rows."""
    return request.getfixturevalue("project" if request.param == "cpu" else "gpu")


def write_mixed(project, **keys):
    terms = "out->square = out->few = error * error, out->worst = out->top = fabs(error);"
    finish = "total->square + total->few / 700 + total->worst + total->top"
    swarm = {"seed": 1, "coarse_to_fine": True, **keys.pop("swarm", {})}
    write_parabola(project, terms, finish, MIXED_TOTALS, swarm=swarm, **keys)


def write_decay(project, cost=FIT, rows=ROWS, **keys):
    write(project, scalars("a", "k", "c", low=0), cost, decay_columns(rows), **keys)


def assert_costs_are_those_of_all_rows(project, result):
    assert project.eval(*result["best"]["x"])["cost"] == result["best"]["cost"]


@pytest.mark.parametrize("name", slow_except(list(JOBS), *QUICK))
def test_the_default_job_ends_at_the_optimum_of_all_rows(real, name):
    optimum = JOBS[name](real)
    result = real.run()
    # The polish of a long top or bottom mean may stall at one of its creases.
    error = 1e-5 if name == "long bottom mean" else 1e-7
    assert result["best"]["cost"] == pytest.approx(optimum, rel=error)
    assert (result["stop"], result["warnings"]) == ("settled", [])
    assert result["rows"]["share_read"] < 0.25
    assert_costs_are_those_of_all_rows(real, result)


@pytest.mark.parametrize("name", slow_except(list(ROUGH_JOBS), "heavy tails", "threshold"))
def test_a_rough_cost_is_searched_on_as_many_rows_as_it_needs(real, name):
    skip_repeat_if_sanitized(name in ("change point", "nearly tied groups"))
    optimum = ROUGH_JOBS[name](real)
    for seed in (1, 2):
        assert real.run(swarm__seed=seed)["best"]["cost"] == pytest.approx(optimum, rel=1e-9)


@pytest.mark.slow
def test_a_tiny_group_gets_its_own_optimum_from_any_sample(project):
    skip_repeat_if_sanitized()  # the default job's test has another seed of it
    optimum = JOBS["tiny group"](project)
    costs = [project.run(swarm__seed=seed)["best"]["cost"] for seed in range(2, 8)]
    assert costs == pytest.approx([optimum] * 6, rel=1e-9)


@pytest.mark.slow
def test_a_sample_that_shows_false_optima_grows(real):
    optimum = weak_signal(real)
    assert real.run(swarm__seed=3)["best"]["cost"] == pytest.approx(optimum, rel=1e-9)
    assert "sample of the rows was too small" in str(
        real.run(stop__iterations=30, swarm__coarse_to_fine=True)["warnings"]
    )


@pytest.mark.parametrize(
    ("total", "finish"),
    [
        ({"reduce": "quantile", "fraction": 0.5}, "total->end"),
        ({"reduce": "histogram", "bins": 1, "min": 0, "max": 0.1}, "-(double)total->end[0]"),
    ],
    ids=["median", "histogram"],
)
def test_a_rough_total_that_is_stopped_on_a_sample_is_warned_of(real, total, finish):
    design, y = write_parabola(real, "out->end = fabs(error);", finish, {"end": total})
    fitted = real.eval(*np.linalg.lstsq(design, y, rcond=None)[0])["cost"]
    result = real.run(stop__iterations=25, swarm__coarse_to_fine=True)
    assert result["best"]["cost"] == pytest.approx(fitted, rel=0.03)
    assert "sample of the rows was too small" in str(result["warnings"])
    assert_costs_are_those_of_all_rows(real, result)


@pytest.mark.slow
def test_a_high_quantile_ends_below_its_value_at_the_least_squares_fit(real):
    total = {"reduce": "quantile", "fraction": 0.9995}
    design, y = write_parabola(real, "out->end = fabs(error);", "total->end", {"end": total})
    result = real.run(stop__iterations=100, swarm__coarse_to_fine=True)
    assert result["best"]["cost"] < real.eval(*np.linalg.lstsq(design, y, rcond=None)[0])["cost"]
    assert_costs_are_those_of_all_rows(real, result)


def test_every_line_of_the_history_is_a_cost_of_all_rows(project):
    write_mixed(project, output={"history": "history.csv"}, stop={"iterations": 150})
    result = project.run()
    lines = {line["cost"]: [line[f"x[{i}]"] for i in range(3)] for line in project.history()}
    costs = project.evaluate([[float(x) for x in point] for point in lines.values()])[0]
    assert len(lines) > 1
    assert list(costs) == [float(cost) for cost in lines]
    assert costs[-1] == result["best"]["cost"]


def test_all_rows_are_read_on_request_or_if_they_or_the_evaluations_are_few(project):
    write_decay(project, {**FIT, "prune": False}, stop={"target": 1e9})
    assert project.run()["rows"]["share_read"] < 0.5
    assert project.run(stop__iterations=390)["rows"]["share_read"] < 0.5
    for key, value in [
        ("swarm__coarse_to_fine", False),
        ("swarm__algorithm", "classic"),
        ("stop__evaluations", 49_999),
        ("stop__iterations", 389),
    ]:
        assert project.run(**{key: value})["rows"]["share_read"] == 1
    project.rows(**decay_columns(65_535))
    assert project.run()["rows"]["share_read"] == 1


def test_every_split_has_the_same_bits(real):
    write_mixed(real, stop={"iterations": 30})
    alone = real.run()
    for count, placement in ((3, "replicate"), (3, "shard"), (2, "stream")):
        split = real.run(devices=real.devices[:count], memory__placement=placement)
        assert (split["placement"], answer(split)) == (placement, answer(alone))


def test_the_gpu_kernels_gather_subsets_from_shards_and_streams(double):
    write_mixed(double, swarm={"size": 8}, stop={"iterations": 2})
    double.rows(**{name: np.load(double.folder / f"{name}.npy")[:20001] for name in "ty"})
    alone = double.run()
    assert alone["rows"]["share_read"] < 0.5
    assert alone["best"]["cost"] == pytest.approx(
        double.run(devices="cpu")["best"]["cost"], rel=1e-2
    )
    for count, placement in ((2, "shard"), (1, "stream")):
        split = double.run(devices=double.devices[:count], memory__placement=placement)
        assert answer(split) == answer(alone)


def test_generated_rows_that_are_streamed(real):
    code = "void t(long long i, real *out) { *out = i / 7e4; }\n"
    code += "void y(long long i, real *out) { *out = i % 7 == 0; }\n"
    code += ERROR % ("out->worst = fabs(error);", "total->worst")
    real.algorithm = None
    real.job(
        variables=scalars("a", "b", "c"),
        rows={name: {"generate": "cost.c", "count": ROWS} for name in "ty"},
        cost={"code": code, "totals": {"worst": {"reduce": "max"}}},
    )
    result = real.run(memory__placement="stream")
    assert result["best"]["cost"] == pytest.approx(0.5, rel=1e-6)
    assert answer(result) == answer(real.run())


@pytest.mark.parametrize("runs", [1, slow(2)])
def test_a_search_resumes_from_any_iteration(project, runs):
    skip_repeat_if_sanitized(runs > 1)
    output = {"checkpoint": "run.ckpt", "history": "history.csv"}
    write_mixed(project, swarm={"runs": runs}, output=output, stop={"iterations": 140})
    whole = unbroken(project)
    for iterations in range(0, 140, 17):
        project.run("--resume", stop__iterations=iterations)
    assert record(project, project.run("--resume", devices=project.devices)) == whole


def test_each_run_ends_at_the_optimum_of_all_rows(project):
    optimum = JOBS["rare rows"](project)
    result = project.run(swarm__runs=3)
    assert [run["cost"] for run in result["runs"]["each"]] == pytest.approx([optimum] * 3, rel=1e-9)
    assert result["rows"]["share_read"] < 0.25


def test_integers_and_maximize(project):
    variables = [{"name": "n", "min": 0, "max": 40, "type": "integer"}, *scalars("c")]
    t, noise = np.linspace(0, 1, ROWS), np.random.default_rng(1).normal(size=ROWS)
    cost = {"expression": "-(n*t + c - y)^2", "maximize": True}
    write(project, variables, cost, {"t": t, "y": 17.2 * t + noise})
    assert project.run()["best"]["x"] == pytest.approx([17, np.mean(0.2 * t + noise)], abs=1e-6)


@pytest.mark.parametrize("algorithm", ["classic", "matlab"])
def test_the_other_searches_sample_if_they_are_told_to(project, algorithm):
    optimum = JOBS["sorted rows"](project)
    result = project.run(
        swarm__algorithm=algorithm, swarm__coarse_to_fine=True, stop__iterations=60
    )
    assert result["best"]["cost"] == pytest.approx(optimum, rel=1e-9)
    assert result["rows"]["share_read"] < 0.25


@pytest.mark.parametrize("algorithm", ["auto", "classic"])
def test_every_budget_is_kept(project, algorithm):
    write_decay(
        project, swarm={"algorithm": algorithm, "size": 24, "seed": 1, "coarse_to_fine": True}
    )
    for budget in (24, 47, 72, 73, 97, 500, 821, 1500):
        result = project.run(stop__evaluations=budget)
        assert budget - 48 < result["evaluations"] <= budget
        assert result["evaluations"] == result["devices"][0]["evaluations"]
        assert_costs_are_those_of_all_rows(project, result)


def test_a_target_is_met_on_all_rows(project):
    optimum = JOBS["sorted rows"](project)
    assert project.run(stop__target=optimum * 1.00001)["stop"] == "target"
    missed = project.run(stop={"target": optimum * 0.99999, "iterations": 400})
    assert missed["stop"] == "iterations"


def test_a_stall_counts_from_the_end_of_the_refinement(project):
    optimum = JOBS["sorted rows"](project)
    result = project.run(stop={"stall_iterations": 3})
    assert result["stop"] == "stall_iterations"
    assert result["best"]["cost"] == pytest.approx(optimum, rel=1e-9)


def test_a_range_of_one_turn_is_joined_only_if_the_cost_repeats(project):
    t = np.linspace(0, 20, ROWS)
    variables = scalars("p", low=-np.pi, high=np.pi)
    cost = {"expression": "sin(t + p) - y", "least_squares": True}
    write(project, variables, cost, {"t": t, "y": np.sin(t + 3.14)})
    assert project.run()["best"]["x"] == pytest.approx([3.14])
    result = project.run(cost__expression="p - 4 + y")
    assert result["best"]["x"] == pytest.approx([np.pi])
    assert "ended on a bound" in result["warnings"][0]


def test_bench_compares_sizes_by_the_time_to_the_answer(project):
    optimum = JOBS["sorted rows"](project)
    report = project.command("bench", "--sizes", "32,100000", "--seeds", 1)
    timed, too_slow = report["results"]
    assert timed["median_cost"] == pytest.approx(optimum, rel=1e-9)
    assert timed["seconds_to_target"] <= timed["seconds_to_end"]
    assert ("on all the rows" in too_slow["skipped"], too_slow["seeds"]) == (True, 1)
    assert report["recommended"]["size"] == 32
