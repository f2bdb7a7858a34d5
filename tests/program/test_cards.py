"""Cards other than Hopper: their compilers, their shared memory, and MIG instances."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from mpi_ranks import MPIRUN, PROGRAM, RUN, needs_mpi, ranks
from product_costs import SHAPES
from project import BUILD, ROOT, answer, slow_except, vector

# Where ./bootstrap puts the headers of 12.4, and NVRTC 12, which is the last that knows sm_61.
WHEELS = ROOT / ".deps" / "wheels" / "nvidia"
HEADERS_12_4 = WHEELS / "cuda_runtime" / "include"
NVRTC_12 = WHEELS / "cuda_nvrtc" / "lib" / "libnvrtc.so.12"


def write_wide(double, **keys):
    """A job that is large enough for the GPUs, with its points in shared memory."""
    a = np.random.default_rng(1).normal(size=(200, 200)).astype(np.float32)
    double.job(
        variables=vector(200),
        rows=double.rows(a=a),
        cost="(x[0]*a[0] + x[199]*a[199])^2",
        swarm={"size": 128, "seed": 1},
        stop={"iterations": 0},
        **{"devices": None, **keys},
    )


def names(result):
    return [device["name"] for device in result["devices"]]


def reasons(double):
    return [item.get("unavailable") for item in double.call("devices", "--json").json["devices"]]


@pytest.fixture
def version_12(double, tmp_path):
    """The double as an NVRTC that knows older cards, and not the newest."""
    return shutil.copy(double.environment["STARLING_NVRTC"], tmp_path / "libnvrtc.so.12")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"DOUBLE_ARCHITECTURES": "61,90"}, "13.0 cannot compile for compute capability 6.1"),
        ({"DOUBLE_PROHIBITED": "0"}, "Prohibited"),
    ],
)
def test_a_card_that_cannot_be_used_is_left_out_unless_it_was_named(double, settings, reason):
    double.environment.update(settings)
    write_wide(double)
    result = double.run()
    assert names(result) == ["cuda:1"]
    assert "left out cuda:0" in result["warnings"][0] and reason in result["warnings"][0]
    assert reason in double.refusal("--devices", "cuda:0", status=3)
    assert [bool(text) for text in reasons(double)] == [True, False, False]
    assert reason in double.call("devices").stdout.splitlines()[0]


@needs_mpi
def test_ranks_divide_the_cards_that_can_be_used(double):
    double.environment.update(DOUBLE_CARDS="3", DOUBLE_ARCHITECTURES="90,61,90")
    write_wide(double)
    result = ranks(double, [], []).json
    assert names(result) == ["cuda:0", "cuda:2"]
    assert [text[:15] for text in result["warnings"]] == ["left out cuda:1"]


def test_the_cpu_stands_in_for_cards_that_have_no_compiler(double):
    double.environment["DOUBLE_DRIVER"] = "12040"
    write_wide(double)
    result = double.run()
    assert names(result) == ["cpu"]
    assert "later than the driver" in result["warnings"][0]


def test_each_card_gets_a_compiler_that_knows_it(double, version_12):
    write_wide(double)
    usual = double.run()
    version_13 = double.environment["STARLING_NVRTC"]
    double.environment.update(DOUBLE_ARCHITECTURES="61,120", STARLING_NVRTC=str(version_12))
    assert [bool(text) for text in reasons(double)] == [False, True, False]
    double.environment["STARLING_NVRTC"] = f"absent:{version_13}:{version_12}"
    mixed = double.run()
    assert names(mixed) == ["cuda:0", "cuda:1"]
    assert answer(mixed) == answer(usual)


def test_an_empty_path_stands_for_the_usual_places(double, version_12):
    (double.folder / "lib64").mkdir()
    shutil.move(version_12, double.folder / "lib64")
    double.environment.update(DOUBLE_ARCHITECTURES="61", CUDA_HOME=str(double.folder))
    assert "nvidia-cuda-nvrtc-cu12" in reasons(double)[0]
    double.environment["STARLING_NVRTC"] += ":"
    assert reasons(double)[0] is None


def test_slices_need_a_driver_of_12_5(double, version_12):
    double.environment.update(DOUBLE_DRIVER="12040", STARLING_NVRTC=str(version_12))
    write_wide(double, devices="cuda:0/2")
    assert "12.5 or later" in double.refusal(status=3)


def test_a_mig_instance_has_its_own_free_memory(double):
    """The busy instance takes no context, so only NVML can have given its figure."""
    others = double.folder / double.write("others", f"{2**29}\n{2**28}\n")
    double.environment.update(DOUBLE_MIG="1", DOUBLE_OTHERS=str(others), DOUBLE_BUSY="1")
    first, second, _ = double.call("devices", "--json").json["devices"]
    assert (first["free_bytes"], second["free_bytes"]) == (2**29, 3 * 2**28)


@needs_mpi
def test_ranks_share_the_memory_of_one_mig_instance_but_not_of_two(double):
    write_wide(double, devices="cuda:0")
    needed = double.command("check")["cards"][0]["total_bytes"]
    double.environment.update(DOUBLE_MIG="1", DOUBLE_MEMORY=str(int(1.2 * needed)))
    for second, status in ((1, 0), (0, 3)):
        words = ["-n", "1", PROGRAM, *RUN, ":", "-n", "1", "env", f"DOUBLE_FIRST_UUID={second}"]
        done = double.call(*MPIRUN, *words, PROGRAM, *RUN, status=status, program="mpirun")
        assert ("this rank's part of the card" in done.stderr) == bool(status)


RANKED = """
void made(long long index, real *out) { *out = index; }
void terms(const real *x, const Row *row, Terms *out)
{ out->top = out->bins = out->worst = sin(x[0] * row->y) + row->made; }
double finish(const real *x, const Totals *t) { return t->top + t->bins[1] + t->worst; }
"""
LONG = """
void prepare(const real *x, real *p) { for (int i = 0; i < 400; i++) p[i] = lgamma(x[0] + cos(i)); }
void terms(const real *p, const Row *row, Terms *out)
{ for (int i = 0; i < 400; i++) out->middle += tanh(p[i * i % 400] * row->y); out->least = *p; }
double finish(const real *x, const Totals *t) { return t->middle * x[1] / t->least; }
"""
FAMILIES = {
    "long derivatives": {
        "rows": {"y": "y.npy"},
        "cost": {
            "code": LONG,
            "prepared": 400,
            "totals": {
                "middle": {"reduce": "quantile", "fraction": 0.5},
                "least": {"reduce": "min"},
            },
        },
    },
    "swarm": {"cost": {"builtin": "rastrigin"}},
    "fit": {
        "rows": {"y": "y.npy"},
        "cost": {"expression": "x[0]*exp(x[1]*y) - y", "least_squares": True},
        "constraints": ["x[0] <= x[1]"],
    },
    "ranked": {
        "rows": {"y": "y.npy", "made": {"generate": "cost.c", "count": 99, "type": "real"}},
        "cost": {
            "code": RANKED,
            "totals": {
                "top": {"reduce": "top_mean", "fraction": 0.1},
                "bins": {"reduce": "histogram", "bins": 3},
                "worst": {"reduce": "max"},
            },
        },
    },
}
SAMPLE = [(family, architecture) for family in FAMILIES for architecture in (61, 120)]


@pytest.mark.parametrize(("family", "architecture"), slow_except(SAMPLE, ("fit", 61)))
def test_the_kernels_compile_for_the_oldest_and_the_newest_card(double, family, architecture):
    """The double only describes the card. The compiler is NVIDIA's."""
    double.environment.update(DOUBLE_ARCHITECTURES=str(architecture), STARLING_NVRTC=f"{NVRTC_12}:")
    if (reason := reasons(double)[0]) and not os.environ.get("STARLING_CI"):
        pytest.skip(reason)
    double.rows(y=np.ones(99, np.float32))
    double.algorithm = "auto"
    double.job(variables=vector(2), precision="float32", devices="cuda:0", **FAMILIES[family])
    checked = double.command("check")
    assert checked["compiled"]["gpu"], checked["warnings"]
    assert (checked["derivatives"]["cost"] == "exact") == (family != "ranked")


@pytest.mark.parametrize(
    ("name", "architecture"),
    slow_except(
        [("288 features", architecture) for architecture in (61, 80, 90, 120)]
        + [("complex top mean", 90), ("separate columns", 90), ("31 features", 120)],
        ("288 features", 90),
    ),
)
def test_the_kernels_for_products_compile_for_each_kind_of_card(double, name, architecture):
    double.environment.update(DOUBLE_ARCHITECTURES=str(architecture), STARLING_NVRTC=f"{NVRTC_12}:")
    if (reason := reasons(double)[0]) and not os.environ.get("STARLING_CI"):
        pytest.skip(reason)
    double.algorithm = "auto"
    SHAPES[name](99).write(double, devices="cuda:0")
    checked = double.command("check")
    assert checked["compiled"]["gpu"], checked["warnings"]
    assert checked["derivatives"]["cost"] == "exact"
    kernel = "tensor cores" if architecture >= 80 else "blocked product"
    assert checked["products"].get("kernel") == kernel


@pytest.mark.slow
def test_the_backend_compiles_with_the_headers_of_12_4():
    if not HEADERS_12_4.exists() and not os.environ.get("STARLING_CI"):
        pytest.skip("./bootstrap test fetches the headers")
    folders = [ROOT, ROOT / "include", ROOT / "src", BUILD]
    options = ["-std=c11", "-D_GNU_SOURCE", "-Wall", "-Werror", "-fsyntax-only"]
    options += ["-isystem", HEADERS_12_4, *(f"-I{folder}" for folder in folders)]
    assert (HEADERS_12_4 / "cuda.h").exists()
    subprocess.run(["cc", *options, *(ROOT / "src/backend/cuda").glob("*.c")], check=True)
