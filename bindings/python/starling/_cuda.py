"""The little that the package needs of CUDA itself."""

import ctypes
import functools
import os
import sys
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import DeviceFailed

# The version of each function's interface, and its parameters.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "cuMemcpyAsync": (4000, c_void_p, c_void_p, c_size_t, c_void_p),
    "cuStreamSynchronize": (2000, c_void_p),
}


@functools.cache
def driver_function(name: str) -> Any:
    """Raises OSError if there is no driver of CUDA 12 or later."""
    driver = ctypes.CDLL(os.environ.get("STARLING_CUDA_DRIVER") or "libcuda.so.1")
    address, (version, *parameters) = c_void_p(), FUNCTIONS[name]
    if hasattr(driver, "cuGetProcAddress_v2"):
        driver.cuGetProcAddress_v2(
            name.encode(), byref(address), version, c_uint64(0), byref(c_int())
        )
    if not address.value:
        raise OSError(f"the CUDA driver has no {name}")
    return ctypes.CFUNCTYPE(c_int, *parameters)(address.value)


def offer_nvrtc() -> None:
    """Points the library to the NVRTCs of NVIDIA's Python packages, unless one has been chosen.

    The library takes the first that suits each card. The empty path at the end of the list lets it
    go on to the system's."""
    if os.environ.get("STARLING_NVRTC"):
        return
    paths = [
        os.path.abspath(Path(folder, "nvidia", package, "lib", f"libnvrtc.so.{major}"))
        for major, package in ((12, "cuda_nvrtc"), (13, "cu13"))
        for folder in sys.path
    ]
    if found := [path for path in dict.fromkeys(paths) if os.path.exists(path)]:
        os.environ["STARLING_NVRTC"] = ":".join([*found, ""])


def upload(destination: int, source: int, size: int, stream: int) -> None:
    """Copies to the current device, and waits for that and all else on the stream."""
    copy, wait = driver_function("cuMemcpyAsync"), driver_function("cuStreamSynchronize")
    if status := copy(destination, source, size, stream) or wait(stream):
        raise DeviceFailed(f"copying points to the device failed with CUDA error {status}")
