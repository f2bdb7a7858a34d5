"""A Python function as a starling_plugin, which is called for each device."""

import contextlib
import ctypes
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, POINTER, Structure, c_int, c_void_p
from typing import Any

from ._asker import one_for_each
from ._cuda import upload
from ._frameworks import Framework, on_host
from ._resident import Device, DeviceArray, DeviceData, view_at
from ._result import Floats

DeviceCost = Callable[[Any, DeviceData], Any]


class Batch(Structure):
    _fields_ = [
        ("count", c_int),
        ("points", c_void_p),
        ("host_points", c_void_p),
        ("costs", c_void_p),
        ("scratch", c_void_p),
    ]


Open = CFUNCTYPE(c_int, c_void_p, POINTER(c_void_p), c_void_p)
Evaluate = CFUNCTYPE(c_int, c_void_p, POINTER(Batch), c_void_p)
Close = CFUNCTYPE(None, c_void_p)


class Entry(Structure):
    _fields_ = [
        ("version", c_int),
        ("processors", c_int),
        ("open", Open),
        ("evaluate", Evaluate),
        ("close", Close),
    ]


class DeviceRunner:
    """Runs the cost for one device, on a Python thread of its own.

    The library's thread for the device does not suit: it loses its Python state after each call, it
    is inside an OpenMP region, and PyTorch or CuPy must neither swap its CUDA context nor keep it.
    """

    def __init__(self, device: Device, cost: DeviceCost, framework: Framework) -> None:
        self.device, self.cost, self.framework = device, cost, framework
        self.data = DeviceData(device, framework.convert_read_only)
        self.stack = contextlib.ExitStack()
        self.thread = ThreadPoolExecutor(1, f"starling {self.data.device}")
        try:
            self.thread.submit(framework.make_current, self.data, self.stack).result()
        except BaseException:
            self.close()
            raise

    def costs(self, points: Any) -> Floats:
        costs = on_host(self.cost(self.framework.convert(points), self.data))
        return one_for_each(costs, len(points), "the costs")

    def evaluate(self, batch: Batch) -> None:
        device, ordinal = self.device, self.data.ordinal
        padded = view_at(batch.host_points, (batch.count, device.pitch), f"f{device.real_bytes}")
        points: Any = padded[:, : device.dimension].copy()
        # The points on a GPU are padded, which not every framework accepts. So a packed copy is
        # uploaded to the scratch memory.
        if ordinal is not None:
            upload(batch.scratch, points.ctypes.data, points.nbytes, device.stream)
            points = DeviceArray(batch.scratch, points.shape, points.dtype, ordinal)
        costs = self.thread.submit(self.costs, points).result()
        ctypes.memmove(batch.costs, costs.ctypes.data, costs.nbytes)

    def close(self) -> None:
        self.data._end()
        with self.thread:
            self.thread.submit(self.stack.close).result()


class Plugin:
    """Keep it for as long as the library may call `entry`, and then call `raise_failure`."""

    def __init__(self, cost: DeviceCost, framework: Framework) -> None:
        self.cost, self.framework = cost, framework
        self.runners: dict[int, DeviceRunner] = {}
        self.failures: list[BaseException] = []
        self.entry = Entry(
            1,
            framework.processors,
            Open(self.guarded(self.open)),
            Evaluate(self.guarded(lambda state, batch, _: self.runners[state].evaluate(batch[0]))),
            Close(self.guarded(lambda state: self.runners.pop(state).close())),
        )

    def guarded(self, function: Callable[..., None]) -> Callable[..., int]:
        """Turns an exception into a status. ctypes would print it and return an undefined one."""

        def call(*arguments: object) -> int:
            try:
                function(*arguments)
            except BaseException as error:
                self.failures.append(error)
                return 1
            return 0

        return call

    def open(self, address: int, state: Any, _message: int) -> None:
        self.runners[address] = DeviceRunner(
            Device.from_address(address), self.cost, self.framework
        )
        state[0] = address

    def raise_failure(self) -> None:
        """Raises the cost's first exception, if it had one.

        The variables of its frames are cleared, since they may be views of memory that is freed.
        """
        if not self.failures:
            return
        errors, seen = self.failures[:1], set()
        while errors:
            if id(error := errors.pop()) not in seen:
                seen.add(id(error))
                traceback.clear_frames(error.__traceback__)
                errors += filter(None, (error.__cause__, error.__context__))
        raise self.failures[0]
