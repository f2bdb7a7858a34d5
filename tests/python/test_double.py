"""GPUs, on the double of the driver. Its device memory can be read from the host."""

import os
from pathlib import Path

import numpy as np
import pytest
import starling
from starling._resident import TensorStart, capsule_pointer, view_at

# A process loads one driver, so tests/program/run gives this file a process of its own.
DRIVER = Path(os.environ.get("STARLING_CUDA_DRIVER", ""))
pytestmark = pytest.mark.skipif(
    DRIVER.name != "libdouble.so" or not DRIVER.exists(),
    reason="STARLING_CUDA_DRIVER and STARLING_NVRTC must name the double",
)

T = np.linspace(0, 3, 3000)
ROWS = {"t": T, "y": 2 * T + 1}
BOUNDS = {"a": (0, 9), "b": (0, 9), "odd": (0, 1)}
SLICES = ["cuda:0/2", "cuda:1"]
KEYS = {"seed": 1, "maxiter": 2, "swarm": {"size": 8, "algorithm": "classic"}}


def by_interface(array):
    described = array.__cuda_array_interface__
    assert described["version"] == 3 and described["strides"] is None
    return view_at(described["data"][0], described["shape"], described["typestr"])


class OnHost:
    """Checks the capsule's device, and passes it off as the CPU's so that NumPy takes it."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(stream=1, max_version=(1, 0))
        tensor = TensorStart.from_address(capsule_pointer(capsule, b"dltensor"))
        assert (tensor.device_type, tensor.device_id) == self.array.__dlpack_device__()
        assert tensor.device_type == 2
        tensor.device_type, tensor.device_id = 1, 0
        return capsule


@pytest.mark.parametrize("take", [np.asarray, by_interface, lambda a: np.from_dlpack(OnHost(a))])
def test_a_function_reads_resident_arrays_by_either_protocol(take):
    places = set()

    def cost(x, data):
        if data.ordinal is not None:
            places.add((data.device, x.__dlpack_device__()[1], bool(data.stream)))
        x, t, y = (take(a) if data.ordinal is not None else a for a in (x, data["t"], data["y"]))
        return ((x[:, :1] * t + x[:, 1:2] - y) ** 2).sum(axis=1) + x[:, 2]

    def run(devices):
        return starling.minimize(cost, BOUNDS, rows=ROWS, per_device=True, devices=devices, **KEYS)

    if take is np.asarray:
        with pytest.raises(TypeError, match="on a GPU"):
            run(SLICES)
        return
    on_gpus, on_cpu = run(SLICES), run("cpu")
    assert (on_gpus.fun, *on_gpus.x) == (on_cpu.fun, *on_cpu.x)
    assert places == {("cuda:0/2", 0, True), ("cuda:1", 1, True)}


@pytest.mark.parametrize("placement", ["replicate", "shard", "stream"])
def test_rows_from_arrays_give_the_bits_of_files_in_every_placement(placement):
    for name, array in ROWS.items():
        np.save(name, array)
    keys = {"devices": SLICES, "memory": {"placement": placement}, **KEYS}
    sources = [{"t": "t.npy", "y": "y.npy"}, {"t": T, "y": np.repeat(ROWS["y"], 2)[::2]}]
    files, lent = (starling.minimize("(a*t + b - y)^2", BOUNDS, rows=r, **keys) for r in sources)
    assert (files.fun, *files.x) == (lent.fun, *lent.x)
    assert lent.details["placement"] == placement


def test_leaving_a_pool_gives_all_memory_back():
    def free_bytes():
        return [device.get("free_bytes") for device in starling.devices()["devices"][:2]]

    before = free_bytes()
    with starling.Pool(ROWS, devices=SLICES) as pool:
        pool.minimize("(a*t + b - y)^2", BOUNDS, **KEYS)
        assert all(now < then for now, then in zip(free_bytes(), before, strict=True))
    assert free_bytes() == before
