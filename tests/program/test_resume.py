"""A search that is stopped and resumed ends as one that never was."""

import shutil

import numpy as np
import pytest
from project import ROOT, answer, scalars, slow_except, vector
from searches import SEARCHES, record, unbroken, write_search

SAMPLES = ROOT / "tests" / "program" / "checkpoints"
STORED_COSTS = {
    "1-auto": 0.19482569856344822,
    "1-fit": 23.659673659673643,
    "1-large": 51374.267300752326,
    "1-matlab": 0.20476503043749217,
    "1-sampled": 31736.052079708486,
    "2-auto": 0.059740398249985116,
}
ON_DEVICES = ["classic", "classic-float32", "classic-rows", "auto-fit"]


@pytest.mark.parametrize("name", SEARCHES)
def test_90_iterations_equal_35_and_55_more(project, name):
    write_search(project, name, stop={"iterations": 90})
    whole = unbroken(project)
    project.run(stop__iterations=35)
    result = project.run("--resume", devices=project.devices)
    assert (result["resumed_from"], result["iterations"]) == (35, 90)
    assert record(project, result) == whole


@pytest.mark.parametrize(
    "name", slow_except(SEARCHES, "classic", "matlab", "auto-fit", "auto-runs")
)
def test_budgets_that_end_within_a_batch_do_not_change_the_search(project, name):
    write_search(project, name, stop={"evaluations": 3001})
    whole = unbroken(project)
    for budget in (70, 71, 400, 1111, 1130, 2990):
        assert project.run("--resume", stop__evaluations=budget)["evaluations"] <= budget
    assert record(project, project.run("--resume")) == whole
    assert record(project, project.run("--resume")) == whole


@pytest.mark.parametrize("name", ON_DEVICES)
@pytest.mark.parametrize("fixture", ["double", "gpu"])
def test_a_search_moves_between_any_like_devices(request, fixture, name):
    backend = request.getfixturevalue(fixture)
    write_search(backend, name, stop={"iterations": 24})
    whole = unbroken(backend)
    for last, count in ((0, 1), (5, 3), (10, 1), (13, 2)):
        backend.run("--resume", stop__iterations=last, devices=backend.devices[-count:])
    assert record(backend, backend.run("--resume")) == whole


@pytest.mark.parametrize("fixture", ["project", "gpu"])
def test_a_swarm_too_large_for_one_transfer_is_resumed(request, fixture):
    backend = request.getfixturevalue(fixture)
    keys = {"variables": vector(33), "cost": {"builtin": "sphere"}, "stop": {"iterations": 6}}
    write_search(
        backend, "classic", **keys, swarm={"algorithm": "classic", "seed": 1, "size": 30001}
    )
    whole = unbroken(backend)
    backend.run(stop__iterations=3, devices=backend.devices)
    assert record(backend, backend.run("--resume", devices=backend.devices[:2])) == whole


@pytest.mark.parametrize("name", ["classic", "matlab", "auto", "auto-runs"])
@pytest.mark.parametrize("stop", [None, {"stall_iterations": 25}, {"target": 1.5}])
def test_stop_rules_count_across_a_resume_and_an_ended_search_stays_ended(project, name, stop):
    if name == "auto-runs" and stop != {"stall_iterations": 25}:
        stop = {"target": 1.5, "iterations": 60}
    write_search(project, name, stop=stop)
    whole = unbroken(project)
    project.run(stop={**(stop or {}), "iterations": whole[0]["iterations"] * 9 // 10})
    assert record(project, project.run("--resume")) == whole
    again = project.run("--resume")
    assert record(project, again) == whole
    assert again["devices"][0]["evaluations"] == 0


@pytest.mark.parametrize("algorithm", ["classic", "auto"])
def test_runs_that_stalled_go_on_under_a_longer_stall_rule(project, algorithm):
    swarm = {"algorithm": algorithm, "seed": 1, "runs": 4}
    keys = {"cost": {"builtin": "rastrigin"}, "swarm": swarm, "stop": {"stall_iterations": 40}}
    write_search(project, "classic", **keys)
    whole = unbroken(project)[0]
    project.run(stop__stall_iterations=10)
    resumed = project.run("--resume")
    assert (resumed["runs"], resumed["evaluations"]) == (whole["runs"], whole["evaluations"])


def test_a_search_that_has_settled_goes_on_under_a_new_rule(project):
    write_search(project, "matlab")
    settled = project.run()["iterations"]
    longer = record(project, project.run("--resume", stop={"iterations": settled + 30}))
    (project.folder / "run.ckpt").unlink()
    assert longer == unbroken(project, stop={"iterations": settled + 30})


def test_a_fresh_seed_and_a_derived_schedule_are_kept(project):
    write_search(project, "classic", swarm={"inertia": [0.9, 0.4]}, stop={"iterations": 30})
    seed = project.run()["seed"]
    longer = project.run("--resume", stop__iterations=50)
    assert longer["seed"] == seed
    assert "keeps its length of 30" in longer["warnings"][0]
    whole = project.run(
        output=None, swarm__seed=seed, swarm__inertia_iterations=30, stop__iterations=50
    )
    assert answer(longer) == answer(whole)


def test_seconds_count_on_from_the_checkpoint(project):
    write_search(project, "auto", stop={"seconds": 0.2})
    first, again = project.run(), project.run("--resume")
    assert answer(again) == answer(first)
    longer = project.run("--resume", stop__seconds=0.3)
    times = [float(row["seconds"]) for row in project.history()]
    assert longer["iterations"] > first["iterations"]
    assert times == sorted(times)


def test_costs_that_were_never_finite_are_resumed(project):
    cost = "x > 5.97 ? (x - 6)^2 : 0/0"
    write_search(project, "classic", variables=scalars("x"), cost=cost, stop={"iterations": 60})
    whole = unbroken(project)
    project.call("run", "job.json", "--set", "stop.iterations=1", status=5)
    assert record(project, project.run("--resume")) == whole


def test_the_same_numbers_in_another_file_format_are_the_same_data(project):
    write_search(project, "auto-fit", stop={"iterations": 20})
    whole = unbroken(project)
    project.run(stop__iterations=7)
    t, y = (np.load(project.folder / f"{name}.npy") for name in "ty")
    np.savetxt(project.folder / "d.csv", np.c_[y, t], "%.17g", ",", header="y,t", comments="")
    assert record(project, project.run("--resume", rows="d.csv")) == whole


def test_another_kind_of_device_is_warned_of(double):
    write_search(double, "classic", stop={"iterations": 3})
    double.run()
    result = double.run("--resume", stop__iterations=5, devices="cpu")
    assert "another kind of device" in result["warnings"][0]


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.ckpt")), ids=lambda path: path.stem)
def test_the_files_of_every_version_are_resumed(project, sample):
    """The costs round alike on every processor, so the bits must be those of an unbroken run.
    Before format 3 `auto` was another search, whose best point and counts must be kept.
    Before format 4 the rows were sampled in another way, and `matlab` drew other random numbers.
    Repair rounded otherwise then, which led `3-constrained` to the other of its two optima."""
    for path in SAMPLES.iterdir():
        shutil.copy(path, project.folder)
    shutil.copy(sample.with_suffix(".json"), project.folder / "job.json")
    stored = project.run("--resume")
    resumed = project.run("--resume", stop__iterations=40)
    whole = project.run(output=None, stop__iterations=40)
    has_changed = sample.stem in ("1-auto", "1-fit", "1-large", "2-auto")
    assert resumed["resumed_from"] == stored["iterations"] == 12
    assert has_changed == ("the search has changed" in str(stored["warnings"]))
    if has_changed:
        assert stored["best"]["cost"] == pytest.approx(STORED_COSTS[sample.stem], rel=1e-12)
        assert resumed["evaluations"] > 3 * stored["evaluations"]
        assert resumed["best"]["cost"] <= stored["best"]["cost"]
        longer = project.run("--resume", stop__iterations=400)
        assert longer["best"]["cost"] <= whole["best"]["cost"] * (1 + 1e-9) + 1e-15
    elif sample.stem == "1-sampled":
        assert stored["best"]["cost"] <= STORED_COSTS[sample.stem]
        assert resumed["best"]["cost"] == project.eval(*resumed["best"]["x"])["cost"]
        assert resumed["best"]["cost"] == pytest.approx(whole["best"]["cost"], rel=1e-2)
    elif sample.stem == "1-matlab":
        assert stored["best"]["cost"] == pytest.approx(STORED_COSTS[sample.stem], rel=1e-12)
        assert resumed["evaluations"] == whole["evaluations"]
        assert resumed["best"]["cost"] < stored["best"]["cost"] / 2
    elif sample.stem == "3-constrained":
        assert resumed["evaluations"] == whole["evaluations"]
        assert resumed["best"]["x"] == pytest.approx([0, -1, 3], abs=1e-9)
        assert resumed["best"]["cost"] < stored["best"]["cost"]
    else:
        assert answer(resumed) == answer(whole)
