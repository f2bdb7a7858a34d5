"""Particle swarm optimisation on CPUs and GPUs. Start with `minimize`."""

from typing import TYPE_CHECKING

from . import _library
from ._asker import Asker
from ._curve_fit import curve_fit
from ._errors import BadInput, DeviceFailed, Error, NoResource
from ._library import devices
from ._minimize import minimize
from ._pool import Pool
from ._resident import DeviceArray, DeviceData
from ._result import Result

__all__ = [
    "Asker",
    "BadInput",
    "DeviceArray",
    "DeviceData",
    "DeviceFailed",
    "Error",
    "NoResource",
    "Pool",
    "Result",
    "curve_fit",
    "devices",
    "minimize",
]

__version__: str

# The library is loaded only once it is needed. A type checker must still see misspelt names.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> str:
        if name != "__version__":
            raise AttributeError(f"module 'starling' has no attribute {name!r}")
        return _library.library().starling_version().decode()
