"""A starling_job, set from Python values."""

import json
import os
import weakref
from collections.abc import Mapping
from ctypes import byref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import is_lent, is_path, loan_of, sources_of
from ._errors import BadInput
from ._library import call, library, make


def plain(key: str, value: Any) -> Any:
    """The value in the types that JSON has. A key whose value is None is absent."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return {str(k): plain(f"{key}.{k}", v) for k, v in value.items() if v is not None}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [plain(f"{key}[{i}]", item) for i, item in enumerate(value)]
    if isinstance(value, float) and not np.isfinite(value):
        raise BadInput(f"{key} is {value}; it must be a finite number")
    if value is None or isinstance(value, str | int | float):
        return value
    raise BadInput(f"{key} is of type {type(value).__name__}, which a job cannot hold")


class Job:
    """Owns a starling_job, and keeps alive the arrays that are lent to it."""

    def __init__(self) -> None:
        self.handle = make("job_parse", b"{}", None)
        self.arrays: dict[str, NDArray[Any]] = {}
        weakref.finalize(self, library().starling_job_free, self.handle).atexit = False

    def set(self, key: str, value: Any) -> None:
        """None removes the key."""
        text = json.dumps(plain(key, value), ensure_ascii=False)
        call("job_set", self.handle, os.fsencode(key), os.fsencode(text))
        self.arrays.pop(key, None)

    def lend(self, key: str, source: Any) -> None:
        loan, array = loan_of(key, source)
        call("job_lend", self.handle, os.fsencode(key), byref(loan))
        self.arrays[key] = array

    def update(self, keys: Mapping[str, Any]) -> None:
        """Adds the sources of `rows` and `tables` to the job's, and replaces any other key."""
        for key, value in keys.items():
            if key not in ("rows", "tables") or is_path(value):
                self.set(key, value)
                continue
            sources = sources_of(key, value)
            if key == "rows" and not sources:
                raise BadInput("rows names no source")
            for name, source in sources.items():
                (self.lend if is_lent(source) else self.set)(f"{key}.{name}", source)
