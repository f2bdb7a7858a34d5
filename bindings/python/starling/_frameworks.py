"""What differs between the libraries that a cost on a device may be written in."""

import contextlib
import importlib
from typing import Any

import numpy as np

from ._errors import BadInput
from ._resident import DeviceData

ON_CPU, ON_GPU = 1, 2


class Framework:
    """NumPy arrays on a CPU, and DeviceArrays on a GPU."""

    processors = ON_CPU | ON_GPU

    def convert(self, array: Any) -> Any:
        return array

    def convert_read_only(self, array: Any) -> Any:
        """As `convert`, for columns and tables, which a cost must not write."""
        if isinstance(array, np.ndarray):
            array.flags.writeable = False
        return self.convert(array)

    def make_current(self, data: DeviceData, stack: contextlib.ExitStack) -> None:
        """Makes the device and its stream current until the stack closes."""


class NumPy(Framework):
    processors = ON_CPU


class Torch(Framework):
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.processors = ON_CPU | (ON_GPU if self.torch.cuda.is_available() else 0)

    def convert(self, array: Any) -> Any:
        is_on_host = isinstance(array, np.ndarray)
        return (self.torch.from_numpy if is_on_host else self.torch.from_dlpack)(array)

    convert_read_only = convert

    def make_current(self, data: DeviceData, stack: contextlib.ExitStack) -> None:
        stack.enter_context(self.torch.no_grad())
        if data.ordinal is not None:
            cuda = self.torch.cuda
            # Leaving `with cuda.device(...)` would select device 0, and so initialise that card.
            cuda.set_device(data.ordinal)
            stack.callback(cuda.empty_cache)
            stack.enter_context(cuda.stream(cuda.ExternalStream(data.stream, data.ordinal)))


class CuPy(Framework):
    processors = ON_GPU

    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")

    def convert(self, array: Any) -> Any:
        return self.cupy.asarray(array)

    def make_current(self, data: DeviceData, stack: contextlib.ExitStack) -> None:
        cuda = self.cupy.cuda
        cuda.Device(data.ordinal).use()
        if hasattr(cuda.Stream, "from_external"):
            stream = cuda.Stream.from_external(data)
        else:
            stream = cuda.ExternalStream(data.stream, data.ordinal)
        stack.callback(self.cupy.get_default_memory_pool().free_all_blocks, stream)
        stack.enter_context(stream)


FRAMEWORKS: dict[object, type[Framework]] = {
    True: Framework,
    "numpy": NumPy,
    "torch": Torch,
    "cupy": CuPy,
}


def framework_of(name: object) -> Framework:
    if name not in FRAMEWORKS:
        raise BadInput(f'per_device is {name!r}; it must be True, "numpy", "torch" or "cupy"')
    return FRAMEWORKS[name]()


def on_host(costs: Any) -> Any:
    """Copies costs to the host with their framework's own call, which waits for its stream."""
    if hasattr(costs, "detach"):
        return costs.detach().cpu().double().numpy()
    if hasattr(costs, "__cuda_array_interface__") and hasattr(costs, "get"):
        return costs.get()
    if isinstance(costs, list | tuple):
        return [on_host(cost) for cost in costs]
    return costs
