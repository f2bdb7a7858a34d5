"""NumPy arrays and pandas frames as a job's `rows` and `tables`."""

import os
from collections.abc import Mapping
from ctypes import c_int64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BadInput
from ._library import Loan

NUMBERS = "biufc"


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_name(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.isidentifier()


def sources_of(key: str, value: Any) -> Mapping[str, Any]:
    """The sources by name. Columns that no cost could read are left out, as they are of a file."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "columns") and hasattr(value, "dtypes"):
        names = list(value.columns)
        usable = [
            name
            for name, kind in zip(names, value.dtypes, strict=True)
            if is_name(name) and getattr(kind, "kind", "f") in NUMBERS
        ]
        if repeated := [name for name in usable if names.count(name) > 1]:
            raise BadInput(f'{key}: the frame has two columns named "{repeated[0]}"')
    elif isinstance(value, np.ndarray) and value.dtype.names:
        fields = value.dtype
        usable = [n for n in value.dtype.names if is_name(n) and fields[n].base.kind in NUMBERS]
    else:
        raise BadInput(
            f"{key} is of type {type(value).__name__}, which has no names. Give a dict such as "
            f'{key}={{"y": array}}, or a data frame'
        )
    if not usable:
        raise BadInput(f"{key} has no column of numbers whose name is an identifier")
    return {name: value[name] for name in usable}


def array_of(key: str, value: Any) -> NDArray[Any]:
    """The value as an array, which is a copy only if the library cannot read the value's type."""
    if np.ma.is_masked(value):
        raise BadInput(f"{key} has masked values. Remove those rows, or fill them with .filled()")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BadInput(f"{key} is not an array in the host's memory: {error}") from error
    # A pandas column that allows missing values becomes an array of objects.
    if array.dtype.kind == "O" and getattr(getattr(value, "dtype", None), "kind", "O") in NUMBERS:
        array = value.to_numpy(dtype=float, na_value=np.nan)
    kind = array.dtype.kind
    if kind not in NUMBERS:
        raise BadInput(f"{key} has elements of type {array.dtype}; they must be numbers")
    size = min(array.itemsize, 16 if kind == "c" else 8)
    return array.astype(f"={kind}{size}", copy=False)


def loan_of(key: str, source: Any) -> tuple[Loan, NDArray[Any]]:
    """A starling_loan and the array that it points into. Keep the array while the loan is used."""
    options = dict(source) if isinstance(source, Mapping) else {"array": source}
    array, row_axes = array_of(key, options.pop("array")), options.pop("row_axes", 0)
    if options:
        raise BadInput(f'{key}.{next(iter(options))} cannot go with "array"; only "row_axes" can')
    if not isinstance(row_axes, int | np.integer) or not 0 <= row_axes <= array.ndim:
        raise BadInput(f"{key}.row_axes is {row_axes!r}; it must be from 1 to {array.ndim}")
    name = array.dtype.name + ("_t" if array.dtype.kind in "iu" else "")
    axes = c_int64 * array.ndim
    shape, strides = axes(*array.shape), axes(*array.strides)
    return Loan(array.ctypes.data, name.encode(), array.ndim, shape, strides, row_axes), array


def is_lent(source: object) -> bool:
    return "array" in source if isinstance(source, Mapping) else not is_path(source)
