"""The Python package on a real card: the installed one if there is one, else the tree's.

The tests share this process with PyTorch, CuPy and JAX, as a user's program would.
"""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from project import LIBRARIES, ROOT

SLICES = ["cuda:0/32", "cuda:0/32"]
BOUNDS = [(-4, 4)] * 3
TRUTH = np.array([1.5, -2, 0.25])
KEYS = {"seed": 1, "maxiter": 40}
MEBIBYTE = 1 << 20


@pytest.fixture
def starling(gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    monkeypatch.setenv("STARLING_CACHE", gpu.environment["STARLING_CACHE"])
    if not importlib.util.find_spec("starling"):
        library = LIBRARIES / "libstarling.so"
        os.environ.update(STARLING_LIBRARY=str(library), PYTHONPATH=str(ROOT / "bindings/python"))
        sys.path.append(os.environ["PYTHONPATH"])
    return importlib.import_module("starling")


@pytest.fixture(scope="module")
def rows():
    a = np.random.default_rng(1).normal(size=(1 << 16, 3))
    return {"a": a, "y": a @ TRUTH}


def squares(x, a, y):
    return ((x @ a.T - y) ** 2).mean(1)


def check_a_pool_of_slices(starling, rows, cost, per_device):
    """Opens two pools in turn, so that the array library outlives the streams it first saw."""
    points = np.random.default_rng(2).uniform(-4, 4, (37, 3))
    for _ in range(2):
        with starling.Pool(rows, devices=SLICES) as pool:
            costs = pool.evaluate(cost, BOUNDS, points, per_device=per_device)
            result = pool.minimize(cost, BOUNDS, per_device=per_device, **KEYS)
        assert costs == pytest.approx(squares(points, **rows), rel=1e-10)
        assert result.x == pytest.approx(TRUTH, abs=1e-4)
        for device in result.details["devices"]:
            assert device["evaluations"] > 0
            assert device["uploaded_bytes"] == rows["a"].nbytes + rows["y"].nbytes


def test_torch_runs_on_each_slices_stream_and_arrays(starling, rows):
    torch = pytest.importorskip("torch")
    addresses = {}

    def cost(x, data):
        assert x.is_cuda and torch.cuda.current_stream().cuda_stream == data.stream
        assert addresses.setdefault(data, data["a"].data_ptr()) == data["a"].data_ptr()
        return squares(x, data["a"], data["y"])

    check_a_pool_of_slices(starling, rows, cost, "torch")
    assert torch.ones(8, 8, device="cuda").matmul(torch.ones(8, device="cuda")).sum() == 64


def test_cupy_runs_on_each_slices_stream(starling, rows):
    cupy = pytest.importorskip("cupy")

    def cost(x, data):
        assert isinstance(x, cupy.ndarray) and cupy.cuda.get_current_stream().ptr == data.stream
        return squares(x, data["a"], data["y"])

    check_a_pool_of_slices(starling, rows, cost, "cupy")
    assert (cupy.ones((8, 8)) @ cupy.ones(8)).sum() == 64


@pytest.mark.parametrize(
    "way", ["torch.from_dlpack", "torch.as_tensor", "cupy.from_dlpack", "cupy.asarray"]
)
def test_a_librarys_own_stream_reads_both_protocols(starling, rows, way):
    library, function = way.split(".")
    take = getattr(pytest.importorskip(library), function)
    cost = lambda x, data: squares(take(x), take(data["a"]), take(data["y"]))  # noqa: E731
    check_a_pool_of_slices(starling, rows, cost, True)


def test_jax_reads_the_arrays(starling, rows):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    points = np.random.default_rng(2).uniform(-4, 4, (8, 3))

    def cost(x, data):
        return squares(*map(jax.dlpack.from_dlpack, (x, data["a"], data["y"])))

    with starling.Pool(rows, devices="cuda:0") as pool:
        costs = pool.evaluate(cost, BOUNDS, points, per_device=True)
    assert costs == pytest.approx(squares(points, **rows), rel=1e-10)


@pytest.mark.parametrize("per_device", ["torch", True])
def test_costs_computed_asynchronously_belong_to_their_points(starling, per_device):
    torch = pytest.importorskip("torch")

    def cost(x, data):
        torch.cuda._sleep(50_000_000)
        return torch.from_dlpack(x)[:, 0] * 2

    with starling.Pool(devices=SLICES) as pool:
        for seed in range(3):
            points = np.random.default_rng(seed).uniform(-4, 4, (100_000, 3))
            costs = pool.evaluate(cost, BOUNDS, points, per_device=per_device)
            assert np.array_equal(costs, points[:, 0] * 2)


def test_an_exception_on_a_gpu_leaves_the_pool_usable(starling, rows):
    pytest.importorskip("torch")
    with starling.Pool(rows, devices=SLICES) as pool:
        with pytest.raises(RuntimeError, match="shapes"):
            pool.minimize(lambda x, data: x @ data["a"], BOUNDS, per_device="torch")
        line = "x[0]*a[0] + x[1]*a[1] + x[2]*a[2] - y"
        assert pool.minimize(line, BOUNDS, least_squares=True, **KEYS).x == pytest.approx(TRUTH)


@pytest.mark.parametrize("placement", ["replicate", "shard", "stream"])
def test_arrays_give_the_bits_of_files(starling, gpu, rows, placement):
    files = {name: gpu.folder / path for name, path in gpu.rows(**rows).items()}
    keys = {"devices": SLICES, "memory": {"placement": placement}, "seed": 1, "maxiter": 5}
    found = [
        starling.minimize("abs(x[0]*a[0] + x[1]*a[1] + x[2]*a[2] - y)", BOUNDS, rows=r, **keys)
        for r in (files, rows, {**rows, "a": np.asfortranarray(rows["a"])})
    ]
    assert len({(result.fun, *result.x) for result in found}) == 1


@pytest.mark.parametrize("per_device", [False, "torch", "cupy"])
def test_leaving_a_pool_gives_all_memory_back(starling, per_device):
    torch = pytest.importorskip("torch")
    pytest.importorskip(per_device or "torch")
    y = np.ones(64 * MEBIBYTE)
    cost = (lambda x, data: x[:, 0] + (data["y"] * 2).sum()) if per_device else "x[0] + y"

    def use():
        with starling.Pool({"y": y}, devices=SLICES) as pool:
            pool.minimize(cost, BOUNDS, per_device=per_device, maxiter=2)
            return torch.cuda.mem_get_info()[0]

    use()  # the array libraries load their kernels once, and keep them
    before = torch.cuda.mem_get_info()[0]
    assert use() <= before - 2 * y.nbytes
    assert torch.cuda.mem_get_info()[0] >= before - 8 * MEBIBYTE


def test_a_driver_and_nvidias_nvrtc_package_are_enough(starling, gpu):
    if not any(any(Path(folder).glob("nvidia/*/lib/libnvrtc.so.1?")) for folder in sys.path):
        pytest.skip("the cuda extra is not installed")
    code = """import starling
found = starling.minimize("a - y", {"a": (0, 9)}, rows={"y": [1.0, 3.0]}, least_squares=True,
                          constraints="a >= 2.5", devices="cuda:0", maxiter=30)
assert abs(found.x[0] - 2.5) < 1e-6
print(*(line for line in open("/proc/self/maps") if "libnvrtc" in line), sep="", end="")"""
    bare = {"PATH": "", "STARLING_NVRTC": "", "STARLING_CACHE": str(gpu.folder / "cache")}
    maps = subprocess.check_output(
        [sys.executable, "-c", code], env={**os.environ, **bare}, text=True, timeout=90
    ).splitlines()
    assert maps and all("/nvidia/" in line for line in maps)
