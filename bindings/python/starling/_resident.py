"""A device's arrays, for NumPy and the libraries of GPU arrays."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_int32, c_int64, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BadInput

DLPACK_CPU, DLPACK_CUDA = 1, 2


class Array(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("data", c_void_p),
        ("type", c_char_p),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
    ]


class Device(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("cuda_ordinal", c_int),
        ("stream", c_void_p),
        ("real_bytes", c_int),
        ("dimension", c_int),
        ("pitch", c_int),
        ("scratch_bytes", c_int64),
        ("array", ctypes.CFUNCTYPE(POINTER(Array), c_void_p, c_char_p)),
        ("constant", ctypes.CFUNCTYPE(POINTER(c_double), c_void_p, c_char_p)),
    ]


class TensorStart(Structure):
    """The first fields of DLPack's DLManagedTensor."""

    _fields_ = [("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32)]


capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def interface_of(address: int, shape: tuple[int, ...], dtype: Any) -> dict[str, Any]:
    typestr = np.dtype(dtype).str
    return {"data": (address, False), "shape": shape, "typestr": typestr, "version": 3}


def view_at(address: int, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    return np.asarray(SimpleNamespace(__array_interface__=interface_of(address, shape, dtype)))


class DeviceArray:
    """An array in C order on a GPU, for `torch.from_dlpack`, `cupy.asarray` and the like.

    It is ready for use on any stream.
    """

    def __init__(self, address: int, shape: tuple[int, ...], dtype: Any, ordinal: int) -> None:
        self.shape = shape
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self._address, self._ordinal = address, ordinal

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device=cuda:{self._ordinal})"

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        raise TypeError('the array is on a GPU. For NumPy alone, set per_device="numpy"')

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        described = interface_of(self._address, self.shape, self.dtype)
        return {**described, "strides": None, "stream": None}

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._ordinal

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Has NumPy make the capsule, and then changes its device to the GPU.

        NumPy does not read the numbers, and its capsule has a deleter in C, which ctypes lacks.
        """
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray is shared where it is; copy the result if need be")
        capsule = view_at(self._address, self.shape, self.dtype).__dlpack__()
        tensor = TensorStart.from_address(capsule_pointer(capsule, b"dltensor"))
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


class DeviceData:
    """One device's columns, tables and constants by name. They last until the search ends."""

    def __init__(self, device: Device, convert: Callable[[Any], Any]) -> None:
        self.device: str = device.name.decode()
        """Its name, such as "cuda:0/32"."""
        self.ordinal: int | None = device.cuda_ordinal if device.cuda_ordinal >= 0 else None
        """CUDA's number for it; None for a CPU."""
        self.stream: int | None = device.stream
        """Its cudaStream_t. Only work on this stream keeps to a slice of a card."""
        self._native: Device | None = device
        self._convert = convert
        self._known: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self._find(name)
        return self._known[name]

    def __contains__(self, name: str) -> bool:
        try:
            self[name]
        except KeyError:
            return False
        return True

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.stream or 0

    def _find(self, name: str) -> Any:
        if (device := self._native) is None:
            raise BadInput("a device's data cannot be used once its search has ended")
        arguments = ctypes.addressof(device), str(name).encode()
        if constant := device.constant(*arguments):
            return constant[0]
        if not (found := device.array(*arguments)):
            raise KeyError(f"the job has no column, table or constant {name!r}")
        array, size = found[0], device.real_bytes
        kind = array.type.decode()
        dtype = {"real": f"f{size}", "cplx": f"c{2 * size}"}.get(kind, kind.removesuffix("_t"))
        shape = tuple(array.shape[: array.rank])
        if self.ordinal is not None:
            return self._convert(DeviceArray(array.data, shape, dtype, self.ordinal))
        return self._convert(view_at(array.data, shape, dtype))

    def _end(self) -> None:
        self._native = None
        self._known.clear()
