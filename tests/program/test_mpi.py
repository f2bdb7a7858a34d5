"""Real MPI ranks on this machine."""

import numpy as np
import pytest
from mpi_ranks import PROGRAM, RUN, needs_mpi, ranks, write_fit
from project import answer, scalars, slow, vector
from sampled_jobs import JOBS, decay_columns
from searches import record, unbroken, write_search

pytestmark = needs_mpi


@pytest.mark.parametrize("placement", ["replicate", "shard", "stream"])
def test_three_ranks_have_the_bits_of_one_device(backend, placement):
    write_fit(backend, output={"history": "history.csv"})
    alone = backend.run()
    words = ["--set", f"memory.placement={placement}"]
    result = ranks(backend, words, words, words).json
    assert answer(result) == answer(alone)
    assert [device["rank"] for device in result["devices"]] == [0, 1, 2]
    rows = sum(device["rows"] for device in result["devices"])
    assert rows == 20001 * (3 if placement == "replicate" else 1)
    assert len(backend.history()) == 13


@pytest.mark.parametrize("name", ["classic", "auto-sampled"])
def test_a_search_moves_between_one_process_and_ranks(project, name):
    write_search(project, name, stop={"iterations": 60})
    whole = unbroken(project)
    project.run(stop__iterations=20, swarm__seed=5)
    words = ["--resume", "--set", "stop.iterations=40", "--set", "swarm.seed=null"]
    assert ranks(project, words, words, words).json["resumed_from"] == 20
    assert record(project, project.run("--resume")) == whole


def test_a_refused_checkpoint_ends_every_rank(project):
    write_search(project, "auto", stop={"iterations": 2})
    project.run()
    assert "holds an earlier run" in ranks(project, [], [], status=2).json["error"]["message"]


def test_without_rows_and_with_a_fresh_seed(project):
    project.job(
        variables=vector(9), cost={"builtin": "ackley"}, swarm=None, stop={"iterations": 50}
    )
    result = ranks(project, [], [], []).json
    assert answer(result) == answer(project.run(swarm__seed=result["seed"]))
    assert sum(device["evaluations"] for device in result["devices"]) == result["evaluations"]


@pytest.mark.parametrize(
    ("name", "placement"),
    [("small where", "replicate"), ("max", "shard"), slow("long bottom mean", "stream")],
)
def test_ranks_sample_the_rows_that_one_process_does(project, name, placement):
    JOBS[name](project)
    words = ["--set", f"memory.placement={placement}", "--set", "devices=cpu/1"]
    assert answer(ranks(project, words, words).json) == answer(project.run())


def test_ranks_prune_their_shards(project):
    write_fit(project)
    project.rows(**decay_columns(300_001))
    words = ["--set", "memory.placement=shard"]
    result = ranks(project, words, words).json
    assert answer(result) == answer(project.run(cost__prune=False))
    assert result["rows"]["share_read"] < 0.95


def test_ranks_stop_together_by_the_clock(project):
    write_fit(project, stop={"seconds": 0.2})
    assert ranks(project, [], [], []).json["stop"] == "seconds"


@pytest.mark.parametrize(("count", "names"), [(2, "0 2 1"), (4, "0 1 2 0")])
def test_ranks_take_their_own_cards(double, count, names):
    double.environment["DOUBLE_CARDS"] = "3"
    write_fit(double, devices=None, swarm={"size": 64}, stop={"iterations": 0})
    devices = ranks(double, *[[]] * count).json["devices"]
    assert [device["name"] for device in devices] == [f"cuda:{n}" for n in names.split()]


def test_a_slow_rank_gets_fewer_particles(double):
    """The double is many times slower than the CPU."""
    write_fit(double, stop={"iterations": 25})
    result = ranks(double, ["--devices", "cpu/1"], []).json
    fast, slow = (device["evaluations"] for device in result["devices"])
    assert 0 < slow < fast / 2
    assert "unlike devices" in result["warnings"][0]


def test_data_too_big_for_one_rank_is_sharded(double):
    a = np.ones((8192, 1024), np.float32)
    job = {"swarm": {"size": 4}, "stop": {"iterations": 0}, "memory": {"limit": "70MiB"}}
    double.job(variables=scalars("x"), rows=double.rows(a=a), cost="a[0]", **job)
    result = ranks(double, [], []).json
    assert (result["placement"], result["best"]["cost"]) == ("shard", 8192)


@pytest.mark.parametrize(
    ("odd_words", "status", "message"),
    [
        ("--set rows.y=other.npy", 2, 'ranks 1 and 2 have different data in "y"'),
        ("--set rows.y=short.npy --set rows.t=short.npy", 2, "rank 2 has another number of rows"),
        ("--set rows.y=absent.npy", 2, "rank 2: "),
        ("--set swarm.size=38", 2, "rank 2 has other variables, swarm"),
        ("--set cost.expression=a*t-y", 2, "rank 2 has another cost"),
        ("--fast", 2, "rank 2: there is no option --fast"),
        ("--devices cuda:999", 3, "rank 2: cuda:999"),
    ],
)
def test_a_fault_on_one_rank_ends_all_with_one_message(project, odd_words, status, message):
    write_fit(project)
    y = np.load(project.folder / "y.npy")
    y[12345] += 1
    project.rows(other=y, short=y[:9])
    done = ranks(project, [], [], odd_words.split(), status=status)
    assert done.stderr.count("starling: ") == 1
    assert message in done.json["error"]["message"]


def test_a_device_fault_in_mid_run_keeps_the_best_so_far(double):
    write_fit(double, memory={"placement": "stream"})
    double.environment["DOUBLE_FAIL_AFTER"] = "40"
    result = ranks(double, ["--devices", "cpu/1"], [], status=4).json
    assert result["error"]["message"].startswith("rank 1: in iteration ")
    assert result["best"]["cost"] > 0


def test_a_full_card_on_one_rank_ends_all(double):
    write_fit(double, memory={"wait_seconds": 0.3})
    double.environment["DOUBLE_BUSY"] = "1"
    done = ranks(double, [], ["--devices", "cuda:1"], status=3)
    assert done.json["error"]["message"].startswith("rank 1: cuda:1: ")


def test_the_wrong_launcher_is_noticed(project):
    write_fit(project)
    project.environment["PMI_SIZE"] = "4"
    assert "MPI sees one" in project.call(*RUN, program=PROGRAM, status=2).stderr


def test_a_difference_within_a_shard_is_found(project):
    write_fit(project, memory={"placement": "shard"})
    y = np.load(project.folder / "y.npy")
    y[12345] += 1
    project.rows(other=y)
    done = ranks(project, [], ["--set", "rows.y=other.npy"], [], status=2)
    assert "ranks 0 and 1 have different data" in done.stderr


def test_ranks_on_one_card_plan_for_parts_of_it(double):
    a = np.ones((8192, 1024), np.float32)
    job = {"swarm": {"size": 4}, "stop": {"iterations": 0}}
    double.job(variables=scalars("x"), rows=double.rows(a=a), cost="a[0]", **job)
    double.environment["DOUBLE_MEMORY"] = str(140 * 2**20)
    assert ranks(double, [], []).json["placement"] == "shard"
    assert ranks(double, [], ["--devices", "cuda:1"]).json["placement"] == "replicate"
