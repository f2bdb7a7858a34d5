"""Paths, NumPy arrays and data frames as the sources of a job's `rows` and `tables`."""

import contextlib
import os
from collections.abc import Mapping
from ctypes import c_int64
from typing import Any

import numpy as np

from ._columns import MISSING_INTEGER, NUMBERS, TIMES, Column, column_of
from ._errors import BadInput
from ._library import Loan

SOURCE_OPTIONS = ("time_unit", "first_line", "last_line")
UNREAD_TYPES = ("U0", "S0", "datetime64", "timedelta64", "timedelta64[M]", "timedelta64[Y]")
ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".nc")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_name(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.isidentifier()


def is_lent(source: object) -> bool:
    return "array" in source if isinstance(source, Mapping) else not is_path(source)


def is_file_option(name: str, value: object) -> bool:
    """Whether a member of `rows` is an option of a whole file, and no source of that name."""
    if name in ("first_line", "last_line"):
        return isinstance(value, int | np.integer | None)
    choices = {"decimal": (".", ",", None), "time_unit": ("s", "min", "h", "d", None)}
    return isinstance(value, str | None) and value in choices.get(name, ())


def is_whole_file(rows: object) -> bool:
    """Whether `rows` is a path, or a dict of a "file" and its options."""
    if not isinstance(rows, Mapping) or len(rows) < 2 or "file" not in rows:
        return is_path(rows)
    options = (name for name in rows if name != "file")
    return is_path(rows["file"]) and all(is_file_option(name, rows[name]) for name in options)


def other_columns(key: str, frame: Any, names: list[str], has_unit: bool) -> dict[str, Column]:
    """The columns of these names that can be lent. The rest are left out."""
    columns = {}
    for name in names:
        with contextlib.suppress(BadInput):
            column = column_of(f"{key}.{name}", frame[name], has_unit)
            if column.array.ndim != 1 or column.type_name in UNREAD_TYPES:
                continue
            # Every table is loaded, so one that no cost could read would spoil the job.
            is_time = column.array.dtype.kind in TIMES
            if key == "rows" or (has_unit if is_time else not column.is_text):
                columns[name] = column
    return columns


def sources_of(
    key: str, value: Any, has_unit: bool = False, by: object = None
) -> Mapping[str, Any]:
    """The sources by name. Columns that no job could read are left out, as they are of a file.

    `by` is the job's `each.by`, whose column is kept whatever its precision.
    """
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "columns") and hasattr(value, "dtypes"):
        names, types = list(value.columns), list(value.dtypes)
    elif isinstance(value, np.ndarray) and value.dtype.names:
        names, types = list(value.dtype.names), [value.dtype[n].base for n in value.dtype.names]
    else:
        raise BadInput(
            f"{key} is of type {type(value).__name__}, which has no names. Give a dict such as "
            f'{key}={{"y": array}}, or a data frame'
        )
    typed = {name: kind for name, kind in zip(names, types, strict=True) if is_name(name)}
    numeric = [
        name
        for name, kind in zip(names, types, strict=True)
        if is_name(name) and getattr(kind, "kind", "f") in NUMBERS
    ]
    if repeated := [name for name in numeric if names.count(name) > 1]:
        raise BadInput(f'{key}: the frame has two columns named "{repeated[0]}"')
    rest = [name for name in typed if name not in numeric and names.count(name) == 1]
    others = other_columns(key, value, rest, has_unit)
    # Numbers that are kept as objects or categories must not double a single-precision job.
    widths = {str(typed[name]) for name in numeric}
    if widths & {"float16", "float32", "complex64"} and not widths & {"float64", "complex128"}:
        others = {n: one for n, one in others.items() if one.type_name != "float64" or n == by}
    if not numeric and not others:
        raise BadInput(f"{key} has no column of numbers whose name is an identifier")
    return {n: others.get(n) or value[n] for n in typed if n in numeric or n in others}


def is_text_file(source: Mapping[str, Any]) -> bool:
    """Whether `source` may be a text table, going by its keys and its file's name."""
    file = source.get("file", "")
    is_array = is_path(file) and os.fsdecode(file).lower().endswith(ARRAY_SUFFIXES)
    return (
        "file" in source and not is_array and not source.keys() & {"variable", "type", "row_axes"}
    )


def with_options(source: Any, options: Mapping[str, Any]) -> Any:
    """A source with those of the `options` that suit it, and that it does not set itself."""
    if not options or (isinstance(source, Mapping) and "generate" in source):
        return source
    if not isinstance(source, Mapping):
        source = {"file" if is_path(source) else "array": source}
    suited = {k: v for k, v in options.items() if k == "time_unit" or is_text_file(source)}
    return {**suited, **{name: value for name, value in source.items() if value is not None}}


def loan_of(key: str, source: Mapping[str, Any]) -> tuple[Loan, Column]:
    """A starling_loan and the column that it points into. Keep that while the loan is used."""
    if unknown := [name for name in source if name not in ("array", "row_axes", "time_unit")]:
        raise BadInput(
            f'{key}.{unknown[0]} cannot go with "array"; only "row_axes" and "time_unit" can'
        )
    column = column_of(key, source["array"], source.get("time_unit") is not None)
    if key.startswith("tables.") and column.type_name == "nullable_int64":
        # A table has no rows to skip, and only NaN would show in a cost that reads a gap.
        column = Column(np.where(column.array == MISSING_INTEGER, np.nan, column.array))
    array, row_axes = column.array, source.get("row_axes", 0)
    if not isinstance(row_axes, int | np.integer) or not 0 <= row_axes <= array.ndim:
        raise BadInput(f"{key}.row_axes is {row_axes!r}; it must be from 1 to {array.ndim}")
    axes = c_int64 * array.ndim
    name, shape, strides = column.type_name.encode(), axes(*array.shape), axes(*array.strides)
    return Loan(array.ctypes.data, name, array.ndim, shape, strides, row_axes), column
