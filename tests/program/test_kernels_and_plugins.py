"""The user's own kernels and plugins."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from plugins import PLUGIN, plugin
from project import ROOT, answer, vector

KERNEL = """
#include <cuda_runtime.h>
template <class Type> __device__ Type square(Type value) { return value * value; }

__global__ void cost(Batch batch)
{
    __shared__ double parts[48];
    for (int point = 2 * blockIdx.x; point < min(2 * blockIdx.x + 2, batch.count); point++) {
        const real *x = batch.x[point];
        double *own = (double *)batch.scratch[point] + blockIdx.y * blockDim.x + threadIdx.x;
        for (long long i = blockIdx.y * blockDim.x + threadIdx.x; i < batch.rows;
             i += gridDim.y * blockDim.x)
            *own += square(x[0] * batch.data.a[i][1] + x[2] * gain[1] - batch.data.made[i]);
        parts[threadIdx.x] = *own;
        __syncthreads();
        double sum = OFFSET;
        for (int i = 0; i < blockDim.x; i++)
            sum += parts[i];
        if (threadIdx.x == 0)
            batch.costs[point][blockIdx.y] = sum;
        __syncthreads();
    }
}
"""
SHAPE = {"threads": 48, "blocks": 3, "points": 2, "scratch_bytes": 48 * 3 * 8}
A = np.random.default_rng(1).normal(size=(500, 2))
POINTS = np.random.default_rng(2).uniform(-2, 2, (7, 3))
WANTED = ((POINTS[:, :1] * A[:, 1] + POINTS[:, 2:] * 5 - np.arange(500) / 100) ** 2).sum(1) + 1.5


def write(backend, cost, **keys):
    backend.write("make.c", "void made(long long i, real *out) { *out = i / 100.0; }")
    job = {
        "variables": vector(3),
        "rows": {**backend.rows(a=A), "made": {"generate": "make.c"}},
        "tables": backend.rows(gain=np.array([4.0, 5.0])),
        "constants": {"OFFSET": 0.5},
        "swarm": {"size": 13, "seed": 1},
        "stop": {"iterations": 8},
    }
    backend.job(**{**job, "cost": cost, **keys})


def kernel(backend, code=KERNEL, **shape):
    return {"cuda": {"file": backend.write("cost.cu", code), **SHAPE, **shape}}


@pytest.fixture(params=["double", "gpu"])
def card(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["project", "double"])
def host(request):
    """A backend whose memory a plain C plugin can read."""
    return request.getfixturevalue(request.param)


def assert_right_and_independent_of_the_split(backend):
    costs = backend.evaluate(POINTS, 7, 1, 3)
    np.testing.assert_allclose(costs[0], WANTED, 1e-13)
    assert (costs == costs[0]).all()
    shared = backend.run(devices=backend.devices)
    assert answer(shared) == answer(backend.run())
    assert all(device["evaluations"] for device in shared["devices"])


def test_a_kernel_gets_its_shape_scratch_rows_and_tables(card):
    write(card, kernel(card))
    assert_right_and_independent_of_the_split(card)


def test_a_plugin_gets_its_scratch_rows_and_tables(host):
    write(host, plugin(host))
    assert_right_and_independent_of_the_split(host)


def test_a_plugin_is_opened_and_closed_once_on_each_device(double):
    write(double, plugin(double), devices=["cuda:1", "cpu/1"])
    said = double.call("run", "job.json").stderr.splitlines()
    wanted = ["closed", "closed", "opened cpu/1 -1 real[500][2]", "opened cuda:1 1 real[500][2]"]
    assert sorted(line for line in said if line.startswith(("opened", "closed"))) == wanted


@pytest.mark.parametrize(("processors", "name"), [(1, "cpu"), (2, "cuda:0"), (None, "cuda:0")])
def test_even_a_small_job_goes_where_its_cost_can_run(double, processors, name):
    cost = plugin(double, processors=processors) if processors else kernel(double)
    write(double, cost, devices=None)
    assert double.run()["devices"][0]["name"] == name
    other = "cuda:0" if name == "cpu" else "cpu"
    assert "runs only on" in double.refusal("--devices", other, status=3)


def test_scratch_is_split_into_sub_batches_under_the_cap(double):
    double.environment["DOUBLE_CAP"] = str(80 << 20)
    write(double, kernel(double, scratch_bytes=4 << 20), memory={"limit": "80MiB"})
    capped = double.run()
    assert 4 << 20 < capped["devices"][0]["peak_bytes"] < 13 * (4 << 20)
    write(double, kernel(double))
    assert answer(capped) == answer(double.run())


def test_what_a_plugin_declares_counts_against_the_cap(double):
    write(double, plugin(double, own_bytes=50 << 20), memory={"limit": "80MiB"})
    assert "memory.limit allows 80 MiB" in double.refusal(status=3)


def test_what_a_plugin_takes_undeclared_ends_a_capped_run(double):
    allocating = PLUGIN.replace("*state = (", 'setenv("DOUBLE_CONTEXT", "99000000", 1); *state = (')
    write(
        double, plugin(double, code="#include <stdlib.h>\n" + allocating), memory={"limit": "80MiB"}
    )
    assert "cost.plugin.own_bytes" in double.refusal(status=3)


def test_the_indices_of_a_kernel_are_not_columns(double):
    double.write("rows.csv", "x,y,t\na,b,2\n")
    code = (
        "__global__ void cost(Batch batch) { batch.costs[blockIdx.x][blockIdx.y] = *batch.data.t; }"
    )
    write(double, kernel(double, code), rows="rows.csv")
    assert double.eval(0, 0, 0)["cost"] == 6


def test_a_cost_that_is_never_written_is_nan(double):
    write(double, kernel(double, "__global__ void cost(Batch) {}"))
    assert double.eval(0, 0, 0)["nonfinite"] == "nan"


def test_the_failures_of_a_plugin_are_reported(project):
    write(project, plugin(project))
    assert "plugin.so failed: no licence" in project.refusal("--set", "constants.FAIL_OPEN=1")
    done = project.call("run", "job.json", "--set", "constants.FAIL_EVALUATE=1", status=4)
    assert "plugin.so failed: worn out" in done.stderr
    assert done.stderr.count("closed") == 1


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"version": 2}, "its version is 2"),
        ({"processors": 0}, "needs `processors`"),
        ({"code": "int nothing;"}, "does not define starling_plugin_entry"),
        ({"file": "absent.so"}, "absent.so: No such file"),
        ({"file": "plugin.c"}, "cannot load"),
    ],
)
def test_a_bad_plugin_is_refused(project, keys, words):
    write(project, plugin(project, **keys))
    assert words in project.refusal(command="check")


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("memory.placement=shard", "needs all the rows on each device"),
        ("cost.least_squares=true", "cannot go with a kernel or a plugin"),
        ("cost.expression=x", "exactly one of"),
        ("swarm.coarse_to_fine=true", "reads the rows itself"),
        ("cost.cuda.shared_bytes=900000", "from 0 to 232448"),
    ],
)
def test_what_a_kernel_cannot_do_is_refused(double, setting, words):
    write(double, kernel(double))
    assert words in double.refusal("--set", setting)


@pytest.fixture
def nvrtc(project):
    write(project, "x[0]")
    if not project.command("check")["compiled"]["gpu"]:
        pytest.skip("no NVRTC")
    return project


def test_kernels_compile_without_a_gpu(nvrtc):
    write(nvrtc, kernel(nvrtc))
    assert nvrtc.command("check")["compiled"] == {"cpu": False, "gpu": True}
    assert nvrtc.call("check", ROOT / "configs/kernel/charges.json", "--json").json["compiled"][
        "gpu"
    ]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("__global__ void other(Batch) {}", "must define `__global__ void cost(Batch batch)`"),
        ("__global__ void cost(const real *x) {}", "the kernel must be"),
        ("__global__ void cost(Batch b) {\nb.data.z; }", "cost.cu(2)"),
    ],
)
def test_a_bad_kernel_is_refused(nvrtc, code, words):
    write(nvrtc, kernel(nvrtc, code))
    assert words in nvrtc.refusal(command="check")


def test_a_kernel_may_use_the_toolkits_headers_and_shared_memory(gpu):
    code = """
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    #include <cuda_fp16.h>
    namespace cg = cooperative_groups;
    __global__ void cost(Batch batch)
    {
        extern __shared__ float wide[];
        wide[20000 + threadIdx.x] = __half2float(__float2half(batch.x[blockIdx.x][0]));
        auto warp = cg::tiled_partition<32>(cg::this_thread_block());
        batch.costs[blockIdx.x][0] = cg::reduce(warp, wide[20000 + threadIdx.x], cg::plus<float>());
    }"""
    write(gpu, kernel(gpu, code, threads=32, blocks=1, points=1, shared_bytes=100_000))
    assert gpu.eval(1.5, 0, 0)["cost"] == 48


def copy_example(backend, folder, name, **keys):
    shutil.copytree(ROOT / "configs" / folder, backend.folder, dirs_exist_ok=True)
    backend.job(**{**json.loads((backend.folder / name).read_text()), **keys})


def test_the_kernel_example_gives_the_energy_of_an_icosahedron(card):
    copy_example(card, "kernel", "charges.json")
    ring = np.arctan(2)
    polar = [0, np.pi] + [ring] * 5 + [np.pi - ring] * 5
    azimuth = np.pi / 5 * np.array([0, 0, 0, 2, 4, 6, 8, 1, 3, 5, 7, 9])
    assert card.eval(*polar, *azimuth)["cost"] == pytest.approx(49.165253058, rel=1e-10)


def test_the_cublas_example_recovers_its_weights_under_a_cap(gpu):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    copy_example(gpu, "plugin", "robust.json", memory={"limit": "1GiB"})
    words = ["-arch=native", "-shared", "-Xcompiler", "-fPIC", f"-I{ROOT / 'include'}", "robust.cu"]
    subprocess.run(["nvcc", *words, "-lcublas", "-o", "robust.so"], cwd=gpu.folder, check=True)
    result = gpu.run()
    assert result["best"]["x"] == pytest.approx(np.cos(np.arange(8)), abs=0.01)
    short = {"stop__iterations": 10, "memory__limit": "2GiB"}
    assert answer(gpu.run(devices=gpu.devices, **short)) == answer(gpu.run(**short))
    plain = "abs(" + "+".join(f"w[{k}]*a[{k}]" for k in range(8)) + " - y)"
    point = np.linspace(-1, 1, 8)
    wanted = gpu.eval(*point, cost={"expression": plain})["cost"]
    assert gpu.eval(*point)["cost"] == pytest.approx(wanted, rel=1e-6)
