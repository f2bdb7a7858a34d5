"""A cost that differs from call to call, and the random numbers of a cost file."""

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import answer, scalars, vector
from searches import MIXED, record, unbroken

stats = pytest.importorskip("scipy.stats")

HEAD = "#include <starling/random.h>\n"
WITH_NOISE = """real cost(const real *x) {
    Random random = random_stream(DRAW, 0);
    return %s + random_normal(&random);
}"""
BOWL = HEAD + WITH_NOISE % "5 + pow(x[0] - 1, 2) + 4 * pow(x[1] + x[0], 2) + x[2] * x[2]"
IN_ROWS = (
    HEAD
    + """real term(const real *x, const Row *row) {
    Random random = random_stream(DRAW, row->path);
    return pow(x[0] - 2 - random_normal(&random), 2) / 300;
}"""
)


def bowl(x):
    return 5 + (x[0] - 1) ** 2 + 4 * (x[1] + x[0]) ** 2 + x[2] ** 2


def write(project, code=BOWL, cost=None, **keys):
    project.algorithm = None
    keys = {"variables": vector(3), "stop": {"evaluations": 4000}, **keys}
    project.job(cost={"code": code, "noisy": True, **(cost or {})}, **keys)


def test_the_result_is_near_the_optimum_and_its_error_is_honest(project):
    write(project)
    results = [project.run(swarm__seed=seed) for seed in range(30)]
    assert not any(result["warnings"] for result in results)
    bests = [result["best"] for result in results]
    truths = np.array([bowl(best["x"]) for best in bests])
    costs, errors, draws = (
        np.array([b[k] for b in bests]) for k in ("cost", "cost_error", "draws")
    )
    scores = (costs - truths) / errors
    assert np.median(truths) < 5.05 and max(truths) < 5.3
    assert np.mean(errors * np.sqrt(draws)) == pytest.approx(1, 0.1)
    assert abs(scores.mean()) < 0.6 and 0.6 < scores.std() < 1.4


@pytest.mark.parametrize(("slope", "best"), [(0, 1.4), (2.2, 2)])
def test_an_optimum_near_a_bound_is_told_from_one_on_it(project, slope, best):
    terms = " + ".join(f"pow(x[{i}] - 1.4, 2) - {slope} * x[{i}]" for i in range(5))
    write(project, HEAD + WITH_NOISE % terms, variables=vector(5), stop={"evaluations": 20000})
    found = [project.run(swarm__seed=seed)["best"]["x"] for seed in range(8)]
    assert np.abs(np.subtract(found, best)).mean() < 0.1


NEWSVENDOR = """real cost(const real *x) {
    Random random = random_stream(DRAW, 0);
    return x[0] + 10 * fmax(-10 * log(random_uniform(&random)) - x[0], 0);
}"""
UNEVEN = (
    WITH_NOISE.replace("+ random_normal", "* random_normal")
    % "pow(x[0] - 1, 2) + 3 * fabs(x[0] + 1)"
)


@pytest.mark.parametrize(
    ("code", "bounds", "best", "tolerance"),
    [(NEWSVENDOR, (0, 100), 10 * np.log(10), 3), (UNEVEN, (-5, 5), 1, 0.4)],
    ids=["skewed", "uneven"],
)
def test_it_finds_the_least_mean_where_the_ranks_lead_elsewhere(
    project, code, bounds, best, tolerance
):
    write(project, HEAD + code, variables=vector(1, *bounds), stop={"evaluations": 40000})
    results = [project.run(swarm__seed=seed) for seed in range(5)]
    found = [result["best"]["x"][0] for result in results]
    assert np.median(found) == pytest.approx(best, abs=tolerance)
    assert all("the noise is skewed" in " ".join(result["warnings"]) for result in results)


def test_rare_large_draws_move_the_answer_and_never_to_a_bound(project):
    code = """real cost(const real *x) {
        Random random = random_stream(DRAW, 0);
        return x[0] * x[0] + (random_uniform(&random) < 0.04) * 50 * pow(x[0] - 2, 2);
    }"""
    write(project, HEAD + code, variables=vector(1, -5, 5), stop=None)
    found = [project.run(swarm__seed=seed)["best"]["x"][0] for seed in range(12)]
    assert np.median(found) == pytest.approx(4 / 3, abs=0.5) and max(np.abs(found)) < 3


def test_an_equality_on_whole_numbers_does_not_end_the_descent(project):
    terms = " + ".join(f"pow(x[{i}] - 1, 2)" for i in range(8))
    variables = [{**vector(8, 0, 50)[0], "type": "integer"}]
    keys = {"variables": variables, "constraints": ["sum(x) == 80"], "stop": {"evaluations": 6000}}
    write(project, HEAD + WITH_NOISE % terms, **keys)
    for seed in range(4):
        result = project.run(swarm__seed=seed)
        found = np.array(result["best"]["x"])
        assert found.sum() == 80 and np.sum((found - 10) ** 2) <= 2
        assert any("searched only roughly" in text for text in result["warnings"])


def test_an_equality_on_the_real_variables_alone_gets_no_warning(project):
    variables = [*vector(3), {"name": "n", "type": "integer", "min": 0, "max": 3}]
    write(project, variables=variables, constraints=["x[0] + x[2] == 2"])
    assert "roughly" not in str(project.run().get("warnings"))


def test_draws_that_the_mean_leaves_out_are_warned_of(project):
    write(project, HEAD + WITH_NOISE % "(random_uniform(&random) < 0.3 ? NAN : x[0] * x[0])")
    result = project.run()
    (lost,) = (int(text.split()[0]) for text in result["warnings"] if "of the last draws" in text)
    assert lost / (lost + result["best"]["draws"]) == pytest.approx(0.3, abs=0.15)


def test_a_budget_of_less_than_a_generation_is_not_wasted(project):
    write(project, HEAD + WITH_NOISE % "1e4 * (x[0] * x[0] + x[1] * x[1])", variables=vector(9))
    first, later = (project.run(stop__evaluations=budget)["best"] for budget in (3, 40))
    assert later["cost"] < first["cost"] / 2


def test_it_ends_by_itself_and_may_be_maximised(project):
    write(project, HEAD + WITH_NOISE % "7 - x[0] * x[0]", {"maximize": True}, variables=vector(1))
    result = project.run(stop=None)
    assert result["stop"] == "settled"
    assert result["best"]["cost"] == pytest.approx(7, abs=0.05 + 4 * result["best"]["cost_error"])


def test_a_lucky_draw_does_not_reach_the_target(project):
    write(project, stop={"evaluations": 4000, "target": 4})
    assert project.run()["stop"] == "evaluations"
    assert project.run(stop__target=6)["stop"] == "target"
    write(project, HEAD + NEWSVENDOR, variables=vector(1, 0, 100))
    for seed in range(1, 7):  # no mean is under 33
        assert project.run(stop__target=25, swarm__seed=seed)["stop"] == "evaluations"


def test_constraints_and_kinds_of_variables_hold(project):
    code = HEAD + WITH_NOISE % "pow(x[0] - 6.4, 2) + pow(log(x[1]), 2) + cos(x[2]) + x[3]"
    write(project, code, variables=MIXED, constraints=["n + v >= 9"], stop={"evaluations": 20000})
    n, k, a, v = project.run()["best"]["x"]
    assert (n, v) == (7, 2)
    assert np.log(k) ** 2 + np.cos(a) < -0.9


def test_an_equality_is_kept(project):
    write(project, constraints=["x[0] + x[2] == 2"])
    x = project.run()["best"]["x"]
    assert x[0] + x[2] == pytest.approx(2, abs=1e-6)
    assert bowl(x) < 5.5 + 0.2


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_the_draws_do_not_depend_on_the_devices(backend, precision):
    rows = backend.rows(path=np.arange(300))
    write(backend, IN_ROWS, variables=vector(1, 0, 5), rows=rows, stop={"evaluations": 300})
    one = backend.run(precision=precision)
    assert answer(backend.run(precision=precision, devices=backend.devices)) == answer(one)
    assert one["best"]["cost"] == pytest.approx(1, abs=0.2)
    assert 0 < one["best"]["cost_error"] < 0.05


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_a_stream_has_its_distribution_and_without_noisy_it_repeats(backend, precision, kind):
    code = f"""real cost(const real *x) {{
        Random random = random_stream(DRAW, (int64_t)x[0]);
        for (int i = 0; i < x[1]; i++)
            random_bits(&random);
        return random_{kind}(&random);
    }}"""
    backend.job(variables=vector(2, 0, 999), cost={"code": HEAD + code}, precision=precision)
    points = np.mgrid[:500, :4].reshape(2, -1).T
    drawn, again = backend.evaluate(points, len(points), 700)
    assert np.array_equal(drawn, again)
    assert stats.kstest(drawn, {"normal": "norm"}.get(kind, kind)).pvalue > 0.01
    by_stream = drawn.reshape(500, 4)
    neighbours = np.c_[by_stream[1:], by_stream[:-1]]
    assert abs(np.corrcoef(neighbours.T) - np.eye(8)).max() < 0.2


def test_it_compiles_for_both_kinds_of_device(double):
    double.environment.pop("STARLING_NVRTC")
    write(double)
    checked = double.command("check", devices="cpu")
    if not checked["compiled"]["gpu"] and "NVRTC" in checked["warnings"][0]:
        pytest.skip("no NVRTC")
    assert checked["compiled"] == {"cpu": True, "gpu": True}


def test_a_resume_gives_the_unbroken_search(project):
    write(project, output={"checkpoint": "run.ckpt", "history": "history.csv"})
    whole = unbroken(project)
    project.run(stop__evaluations=1500)
    assert record(project, project.run("--resume")) == whole
    assert float(project.history()[-1]["cost_error"]) == whole[0]["best"]["cost_error"]


@needs_mpi
def test_ranks_give_the_same_answer(project):
    write(project, stop={"evaluations": 600})
    assert answer(ranks(project, [], []).json) == answer(project.run())


def test_a_command_that_does_not_repeat_gets_a_warning_without_the_key(project):
    noise = "$(od -An -N2 -tu2 /dev/urandom)"
    script = f"awk -v a=$1 -v n=\"{noise}\" 'BEGIN {{ print a * a + n / 65536 }}'"
    project.algorithm = None
    cost = {"command": ["sh", "-c", script, "sh", "{a}"], "parallel": 2}
    project.job(variables=scalars("a"), cost=cost, stop={"evaluations": 150}, devices=None)
    assert any("does not repeat" in text for text in project.run()["warnings"])
    result = project.run(cost__noisy=True)
    assert not result["warnings"] and result["evaluations"] <= 150
    truth = result["best"]["x"][0] ** 2 + 0.5
    assert result["best"]["cost"] == pytest.approx(truth, abs=8 * result["best"]["cost_error"])


@pytest.mark.parametrize(
    "setting", ["swarm.runs=2", "swarm.algorithm=classic", "cost.likelihood=true"]
)
def test_what_cannot_go_with_it_is_refused(project, setting):
    write(project)
    said = project.refusal("--set", setting)
    assert "cost.noisy" in said and setting.split("=")[0] in said
