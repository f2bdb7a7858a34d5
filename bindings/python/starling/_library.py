"""starling.h, as ctypes sees it.

ctypes passes a Python int as a C int. So every argument of a call must be a ctypes object, bytes,
None, or the `ctypes` attribute of a NumPy array, and never a bare address or count.
"""

import ctypes
import functools
import json
import os
from ctypes import POINTER, Structure, byref, c_char, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from ._cuda import offer_nvrtc
from ._errors import error_of

SONAME = "libstarling.so.0"

ProgressFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)
ConstraintFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, c_int, c_void_p, c_void_p)
CostFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, c_void_p, c_void_p)
StartFunction = ctypes.CFUNCTYPE(None, c_int, c_void_p, c_void_p)
WaitFunction = ctypes.CFUNCTYPE(c_int, c_double, c_void_p, c_void_p, c_void_p)
CancelFunction = ctypes.CFUNCTYPE(c_void_p, c_int, c_void_p)


class Failure(Structure):
    _fields_ = [("status", c_int), ("bytes", c_char * 8188)]

    @property
    def message(self) -> str:
        return str(self.bytes.decode(errors="replace"))


class Loan(Structure):
    _fields_ = [
        ("data", c_void_p),
        ("type", c_char_p),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("row_axes", c_int),
        ("imaginary", c_void_p),
    ]


class Progress(Structure):
    _fields_ = [
        ("iteration", c_int64),
        ("evaluations", c_int64),
        ("best_cost", c_double),
        ("seconds", c_double),
        ("seconds_left", c_double),
        ("row_fraction", c_double),
        ("device_count", c_int),
        ("device_names", POINTER(c_char_p)),
        ("device_particles", POINTER(c_int64)),
        ("notice", c_char_p),
        ("is_loading", c_int),
        ("loaded_bytes", c_int64),
        ("load_bytes", c_int64),
        ("violation", c_double),
        ("best_point", POINTER(c_double)),
        ("dimension", c_int64),
        ("is_wrecked", c_int),
        ("stalled_iterations", c_int64),
        ("stop", c_char_p),
        ("is_partial", c_int),
        ("problems", c_int64),
        ("parallel", c_int),
    ]


class NamedArray(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_char_p),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("data", c_void_p),
    ]


class Constraints(Structure):
    _fields_ = [
        ("count", c_int),
        ("lower", c_void_p),
        ("upper", c_void_p),
        ("evaluate", ConstraintFunction),
        ("context", c_void_p),
    ]


class Function(Structure):
    _fields_ = [("residuals", c_int), ("evaluate", CostFunction), ("context", c_void_p)]


class Calls(Structure):
    _fields_ = [
        ("residuals", c_int),
        ("start", StartFunction),
        ("wait", WaitFunction),
        ("cancel", CancelFunction),
        ("context", c_void_p),
    ]


@functools.cache
def library() -> ctypes.CDLL:
    """Loads the library that STARLING_LIBRARY names, or the package's own, or the system's."""
    own = Path(__file__).with_name(SONAME)
    offer_nvrtc()
    cores = os.sched_getaffinity(0)
    loaded = ctypes.CDLL(
        os.environ.get("STARLING_LIBRARY") or (str(own) if own.exists() else SONAME)
    )
    # Under OMP_PROC_BIND, loading OpenMP confines this thread, and all that it starts, to one core.
    if os.sched_getaffinity(0) != cores:
        os.sched_setaffinity(0, cores)
    loaded.starling_version.restype = loaded.starling_result_json.restype = c_char_p
    loaded.starling_result_cost.restype = c_double
    loaded.starling_problem_dimension.restype = c_int64
    loaded.starling_result_arrays.restype = POINTER(NamedArray)
    loaded.starling_asker_progress.restype = POINTER(Progress)
    return loaded


def attempt(name: str, *arguments: object) -> Failure:
    """Calls `starling_NAME`, and returns its starling_error, whose `status` is 0 on success."""
    failure = Failure()
    failure.status = getattr(library(), f"starling_{name}")(*arguments, byref(failure))
    return failure


def call(name: str, *arguments: object) -> None:
    """Calls `starling_NAME`, and raises its failure."""
    failure = attempt(name, *arguments)
    if failure.status:
        raise error_of(failure.status, failure.message)


def make(name: str, *arguments: object) -> c_void_p:
    """As `call`, for a function whose last output is a handle or a text, which it returns."""
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def call_for_json(name: str, *arguments: object) -> Any:
    text = make(name, *arguments)
    try:
        return json.loads(ctypes.string_at(text).decode(errors="replace"))
    finally:
        library().starling_free(text)


def devices() -> dict[str, Any]:
    """This machine's devices, as `starling devices --json` prints them."""
    return dict(call_for_json("devices"))
