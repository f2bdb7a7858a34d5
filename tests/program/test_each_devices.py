"""`each`: an answer depends on no other problem, no split and no break."""

import signal

import numpy as np
import pytest
from each_jobs import (
    NO_ROWS,
    NOT_SEARCHED,
    SETTLED,
    TIMES,
    assert_same,
    decays,
    solve,
    stored,
    write_decays,
)
from mpi_ranks import needs_mpi, ranks

CHECKPOINTED = {"arrays": "answers.npz", "checkpoint": "search.ckpt"}


def test_an_answer_depends_on_no_other_problem_and_no_split(backend):
    y = decays(400)
    write_decays(backend, y)
    alone = solve(backend)
    result = backend.run(devices=backend.devices[1:])
    assert_same(stored(backend), alone)
    assert all(device["evaluations"] for device in result["devices"])
    assert sum(device["evaluations"] for device in result["devices"]) == alone["evaluations"].sum()
    write_decays(backend, y[::-7])
    assert_same(solve(backend), {name: array[::-7] for name, array in alone.items()})


@pytest.mark.parametrize("one_in", [1, 12])
def test_answers_of_later_rounds_are_fetched_whether_many_or_few(backend, one_in):
    """Ripples make a problem take several rounds."""
    y = np.linspace(-4, 4, 360)[:, None]
    ripple = 3.0 * (np.arange(len(y)) % one_in == 0)[:, None]
    write_decays(
        backend,
        y,
        rows=backend.rows(y=y, ripple=ripple),
        each={"axes": 1, "of": ["y", "ripple"]},
        variables=[{"name": "a", "min": -5, "max": 5}],
        cost="(a - y)^2 + ripple*sin(5*(a - y))^2 + 1",
    )
    answers = solve(backend)
    np.testing.assert_allclose(answers["a"], y[:, 0], atol=1e-6)
    assert np.median(answers["evaluations"][::one_in]) > 500


def test_problems_that_do_not_fit_the_card_pass_through_it_once(double):
    y = np.tile(decays(200), 100)
    rows = double.rows(t=np.tile(TIMES, 100), y=y)
    write_decays(double, y, rows=rows, stop={"evaluations": 8})
    roomy = solve(double)
    card = double.command("check")["cards"][0]
    limit = card["total_bytes"] - card["swarm_bytes"]
    while double.call(
        "check", "job.json", "--set", f"memory.limit={limit}", status=[0, 3]
    ).returncode:
        limit += 1 << 20
    result = double.run(memory__limit=limit)
    assert_same(stored(double), roomy)
    (device,) = result["devices"]
    assert device["peak_bytes"] < y.nbytes
    assert y.nbytes <= device["uploaded_bytes"] < 1.1 * y.nbytes


@needs_mpi
def test_ranks_share_the_problems(project):
    write_decays(project, decays(400), devices="cpu/1")
    alone = solve(project)
    result = ranks(project, [], []).json
    assert_same(stored(project), alone)
    assert all(device["evaluations"] for device in result["devices"])
    project.rows(other=decays(400, seed=2))
    refusal = ranks(project, [], ["--set", "rows.y=other.npy"], status=2)
    assert "ranks 0 and 1 have different data" in refusal.stderr


def test_a_search_that_is_stopped_keeps_its_answers_and_resumes(project):
    write_decays(project, decays(2000), output=CHECKPOINTED)
    unbroken = solve(project, output__checkpoint=None)
    result = project.run(stop__seconds=1e-9)
    done = result["iterations"]
    assert result["stop"] == "seconds"
    assert stored(project)["status"].tolist() == [SETTLED] * done + [NOT_SEARCHED] * (2000 - done)
    assert 0 < done < 2000
    np.testing.assert_array_equal(stored(project)["k"][:done], unbroken["k"][:done])
    resumed = project.run("--resume", devices="cpu/1")
    assert (resumed["resumed_from"], resumed["stop"]) == (done, "finished")
    assert resumed["evaluations"] == unbroken["evaluations"].sum()
    assert_same(stored(project), unbroken)
    assert_same(solve(project, "--resume"), unbroken)


def test_masked_problems_do_not_count_for_the_size_of_a_batch(project):
    y, mask = decays(3000), np.arange(3000) // 1000 == 1
    rows = project.rows(t=TIMES, y=y, mask=mask)
    write_decays(project, y, rows=rows, each={"axes": 1, "of": ["y", "mask"]}, where="mask")
    statuses = solve(project, stop__seconds=1e-9)["status"]
    assert statuses[[1000, 1999]].tolist() == [SETTLED, NOT_SEARCHED]
    assert np.all(statuses[~mask] == NO_ROWS)


def test_ctrl_c_keeps_the_answers_so_far(project):
    write_decays(project, decays(100_000), output=CHECKPOINTED, swarm={"runs": 50})
    process = project.start()
    assert "of 100000 problems" in next(line for line in process.stderr if "evals/s" in line)
    process.send_signal(signal.SIGINT)
    assert '"stop":"interrupted"' in process.communicate()[0]
    assert stored(project)["status"][[0, -1]].tolist() == [SETTLED, NOT_SEARCHED]


@pytest.mark.parametrize(
    ("change", "message"),
    [("stop.evaluations=500", "stop.evaluations"), ("each.by=later", "the groups of each")],
)
def test_a_checkpoint_of_other_problems_is_refused(project, change, message):
    y = decays(2).ravel()
    rows = project.rows(y=y, halves=np.arange(42) // 21, later=np.arange(42) // 30)
    rows |= project.rows(time=np.arange(42) % 21 / 5)
    rows["t"] = rows.pop("time")
    write_decays(project, y[None], rows=rows, each={"by": "halves"}, output=CHECKPOINTED)
    project.run()
    assert message in project.refusal("--resume", "--set", change)
