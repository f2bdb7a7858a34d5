"""The cap, its prediction, and cards that others use."""

import json

import numpy as np
import pytest
from project import TIME_LIMIT, answer, scalars, vector

MIB = 2**20
LOCAL_ARRAY = """
real cost(const real *x)
{
    real table[1000];
    for (int i = 0; i < 1000; i++)
        table[i] = i * x[0];
    return table[(int)fabs(x[1] * 400)];
}"""


def write_wide(backend, mebibytes, **keys):
    """Rows are wide, so that there are few for the double to read."""
    a = np.random.default_rng(1).random((mebibytes * 256, 1024), np.float32)
    job = {"swarm": {"size": 8, "seed": 1}, "stop": {"iterations": 1}, **keys}
    backend.job(variables=scalars("x"), rows=backend.rows(a=a), cost="(x - a[9])^2", **job)


def names(result):
    return [device["name"] for device in result["devices"]]


def occupy(double, *mebibytes):
    """Simulates other processes that hold part of each card's 1,024 MiB."""
    double.write("others.new", "".join(f"{size * MIB}\n" for size in mebibytes))
    (double.folder / "others.new").replace(double.folder / "others")
    double.environment["DOUBLE_OTHERS"] = "others"


@pytest.mark.parametrize(
    ("limit", "devices", "placement"),
    [
        (84, ["cuda:0"], "replicate"),
        (70, ["cuda:0", "cuda:1"], "shard"),
        (104, ["cuda:0/2", "cuda:0/2"], "shard"),
        (60, ["cuda:0"], "stream"),
        (54, ["cuda:0", "cuda:1"], "stream"),
    ],
)
def test_auto_keeps_under_the_cap_with_the_same_bits(double, limit, devices, placement):
    """A context takes 42 MiB, and the data 32."""
    write_wide(double, 32)
    free = double.run()
    double.environment["DOUBLE_CAP"] = str(limit * MIB)
    settings = {"devices": devices, "memory__limit": f"{limit}MiB"}
    predicted, capped = double.command("check", **settings), double.run(**settings)
    assert predicted["placement"] == capped["placement"] == placement
    assert answer(capped) == answer(free)
    for expected, device in zip(predicted["devices"], capped["devices"], strict=True):
        assert expected["total_bytes"] == device["peak_bytes"]
        assert device["streamed_rows"] < device["rows"]


def test_the_drivers_own_figure_corrects_the_plan(double):
    write_wide(double, 32, memory={"limit": "80MiB"})
    double.environment.update(DOUBLE_CONTEXT=str(55 * MIB), DOUBLE_CAP=str(80 * MIB))
    assert double.run()["placement"] == "stream"


@pytest.mark.parametrize("command", ["run", "check"])
def test_what_cannot_fit_is_refused_before_any_upload_or_wait(double, command):
    np.lib.format.open_memmap(double.folder / "y.npy", "w+", np.float32, (150 * MIB,))
    memory = {"limit": "512MiB", "placement": "replicate", "wait_seconds": 10 * TIME_LIMIT}
    double.job(variables=scalars("a"), rows="y.npy", cost="a*y", memory=memory)
    double.environment["DOUBLE_CAP"] = "0"
    message = double.refusal(command=command, status=3)
    assert "cuda:0 needs 645" in message
    assert "memory.limit allows 512 MiB" in message


def test_a_swarm_counts_too(double):
    double.job(variables=vector(100), cost={"builtin": "sphere"}, swarm={"size": 100000})
    assert "allows 100 MiB" in double.refusal("--memory-limit", "100MiB", status=3)


@pytest.mark.parametrize(
    ("outer", "in_job", "flag", "allowed"),
    [
        ("0.5 GiB", None, None, 2**29),
        ("500MB", "600M", None, 500_000_000),
        ("1g", 100_000_000, None, 100_000_000),
        ("100MiB", "200MiB", "300MiB", 300 * MIB),
    ],
)
def test_ways_to_give_the_limit(double, outer, in_job, flag, allowed):
    double.job(variables=scalars("a"), cost="a", memory={"limit": in_job} if in_job else None)
    double.environment["STARLING_MEMORY_LIMIT"] = outer
    words = ("--memory-limit", flag) if flag else ()
    assert double.command("check", *words)["cards"][0]["allowed_bytes"] == allowed


@pytest.mark.parametrize("limit", ["lots", "5 GiBs", "-1GiB", "GiB", "1,5GiB", "nan"])
def test_a_bad_limit(project, limit):
    project.job(variables=scalars("a"), cost="a", memory={"limit": limit})
    assert 'such as "5GiB"' in project.refusal()


@pytest.mark.parametrize("lacks_nvml", ["0", "1"])
def test_a_full_card_is_skipped_unless_it_was_named(double, lacks_nvml):
    double.environment["DOUBLE_NO_NVML"] = lacks_nvml
    write_wide(double, 8, devices=None)
    occupy(double, 1000, 0)
    result = double.run()
    assert names(result) == ["cuda:1"]
    assert "left out cuda:0" in result["warnings"][0]
    assert "memory.wait_seconds" in double.refusal("--devices", "cuda:0", status=3)
    occupy(double, 1000, 1000)
    assert names(double.run()) == ["cpu"]
    assert "has run out" in double.refusal("--set", "memory.wait_seconds=0.3", status=3)


def test_a_partly_occupied_card_streams_what_does_not_fit(double):
    write_wide(double, 100)
    occupy(double, 890)
    assert double.run()["placement"] == "stream"


@pytest.mark.parametrize("lacks_nvml", ["0", "1"])
def test_a_job_waits_for_a_full_card_and_then_runs(double, lacks_nvml):
    double.environment["DOUBLE_NO_NVML"] = lacks_nvml
    write_wide(double, 8, devices=["cuda:0", "cuda:1"], memory={"wait_seconds": TIME_LIMIT})
    occupy(double, 0, 988)
    with double.start() as process:
        assert "waiting up to" in process.stderr.readline()
        occupy(double, 0, 0)
        result, rest = process.communicate()
    assert "double:" not in rest
    assert (json.loads(result)["placement"], process.returncode) == ("replicate", 0)


def test_check_counts_local_memory(project):
    project.job(variables=vector(2), cost={"code": LOCAL_ARRAY}, devices=["cuda:999"])
    found = project.command("check")
    if not found["compiled"]["gpu"]:
        pytest.skip("no NVRTC")
    assert found["cards"][0]["local_bytes"] == pytest.approx(132 * 2048 * 7000, rel=0.02)


@pytest.mark.parametrize("kind", ["swarm", "local", "rows", "slices", "stream"])
def test_check_predicts_the_drivers_figure(gpu, kind):
    if kind in ("swarm", "local"):
        cost = {"code": LOCAL_ARRAY} if kind == "local" else {"builtin": "sphere"}
        gpu.job(variables=vector(100), cost=cost, swarm={"size": 100000}, stop={"iterations": 3})
    else:
        memory = {"limit": "700MiB"} if kind == "stream" else None
        write_wide(gpu, 200, devices=gpu.devices if kind == "slices" else ["cuda:0"], memory=memory)
    (predicted,), (card,) = gpu.command("check")["cards"], gpu.run()["cards"]
    if card["driver_bytes"] is None:
        pytest.skip("the driver gives no figure for this process")
    assert predicted["total_bytes"] == pytest.approx(card["driver_bytes"], rel=0.05, abs=32 * MIB)
    assert card["driver_bytes"] <= card["allowed_bytes"]


def test_a_job_that_streams_anyway_does_not_wait_for_an_empty_card(double):
    write_wide(double, 32, memory={"wait_seconds": 10 * TIME_LIMIT})
    double.environment["DOUBLE_MEMORY"] = str(70 * MIB)
    occupy(double, 10)
    assert double.run()["placement"] == "stream"


def test_a_card_with_no_room_for_a_shard_is_left_idle(double):
    write_wide(double, 200, devices=["cuda:0", "cpu/1"], memory={"limit": "43MiB"})
    assert [device["rows"] for device in double.run()["devices"]] == [0, 51200]


def test_a_cap_that_rests_on_an_estimate_says_so(double):
    write_wide(double, 1, memory={"limit": "80MiB"})
    assert not double.run()["warnings"]
    double.environment["DOUBLE_NO_NVML"] = "1"
    assert "estimate of the context" in double.run()["warnings"][0]
