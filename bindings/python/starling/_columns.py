"""Columns of numbers, text and dates, from any library, in forms that can be lent."""

import datetime
import itertools
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BadInput

NUMBERS = "biufc"
TIMES = "Mm"
MOST_EXACT = 2**53  # float64 holds every integer up to this
MISSING_INTEGER = np.iinfo(np.int64).min
MOST_SAMPLED = 10_000


class Column:
    """An array that the library can read, with the name that starling_loan has for its type."""

    def __init__(self, array: NDArray[Any], type_name: str | None = None) -> None:
        self.array = array
        kind = array.dtype.kind
        own_name = array.dtype.str[1:] if kind in "US" else array.dtype.name
        self.type_name = type_name or own_name + ("_t" if kind in "iu" else "")
        self.is_text = kind in "US" or type_name == "string"

    def load(self) -> None:
        """Completes the array. Call it before the library reads a column that a job names."""


class TextColumn(Column):
    """Text as pointers to C strings. Until it is loaded it takes neither time nor memory."""

    def __init__(self, value: Any) -> None:
        super().__init__(np.zeros(value.shape, np.uintp), "string")
        self.value = value
        self.strings: NDArray[np.uint8] | None = None

    def load(self) -> None:
        if self.strings is not None:
            return
        codes, texts = factorize(self.value)
        encoded = [bytes_of(text) + b"\0" for text in texts]
        strings = np.frombuffer(b"".join(encoded) + b"\0", np.uint8)
        # The code of a missing text is -1, which picks the empty string at the end.
        starts = np.cumsum([strings.ctypes.data, *map(len, encoded)], dtype=np.uintp)
        self.array.reshape(-1)[:] = starts[codes]
        self.strings = strings


class TimeColumn(Column):
    """Dates with a zone, or objects for dates or durations, which are converted when loaded."""

    def __init__(self, value: Any, kind: str) -> None:
        unit = getattr(value.dtype, "unit", None)
        super().__init__(np.zeros(value.shape, f"{kind}8[{unit or 'us'}]"))
        items = itertools.islice(items_of(value), MOST_SAMPLED)
        if getattr(next((item for item in items if not is_missing(item)), None), "tzinfo", None):
            self.type_name = self.type_name.replace("]", ", UTC]")
        self.value, self.has_ticks = value, bool(unit)

    def load(self) -> None:
        if self.value is None:
            return
        try:
            times = self.value if self.has_ticks else list(map(time_of, items_of(self.value)))
            self.array.reshape(-1)[:] = np.asarray(times, self.array.dtype).reshape(-1)
        except (TypeError, ValueError, OverflowError) as error:
            raise BadInput(f"a column of dates or durations cannot be read: {error}") from error
        self.value = None


def is_missing(item: Any) -> bool:
    """Whether `item` is None, NaN, NaT, masked or pandas' NA."""
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":
        return True
    is_unequal = item != item
    return isinstance(is_unequal, bool | np.bool_) and bool(is_unequal)


def items_of(value: Any) -> Iterable[Any]:
    items: Iterable[Any] = value.flat if isinstance(value, np.ndarray) else value
    return items


def bytes_of(text: Any) -> bytes:
    if is_missing(text):
        return b""
    return text if isinstance(text, bytes) else str(text).encode(errors="replace")


def factorize(value: Any) -> tuple[Any, Iterable[Any]]:
    """The distinct items, and for each element an index into them or -1."""
    if hasattr(value, "factorize"):
        codes, distinct = value.factorize()
        return codes, distinct
    index: dict[bytes, int] = {}
    return [index.setdefault(bytes_of(item), len(index)) for item in items_of(value)], index


def kind_of(value: Any) -> str:
    """NumPy's letter for a column's type, or "O" if its type does not tell what it holds."""
    kind = getattr(value.dtype, "kind", "O")
    return kind if kind in NUMBERS + TIMES or isinstance(value, np.ndarray) else "O"


def content_of(value: Any) -> str:
    """What a column of objects holds, going by the first: "U" for text, "M" for dates, "m" for
    durations, "f" for numbers, and else "O"."""
    categories = getattr(value.dtype, "categories", None)
    is_listed = categories is not None and hasattr(categories, "dtype")
    items = itertools.islice(items_of(categories if is_listed else value), MOST_SAMPLED)
    first = next((item for item in items if not is_missing(item)), "")
    if isinstance(first, datetime.date | np.datetime64) or hasattr(first, "start_time"):
        return "M"
    if isinstance(first, datetime.timedelta | np.timedelta64):
        return "m"
    if isinstance(first, numbers.Number | np.bool_):
        return "f"
    return "U" if is_listed or isinstance(first, str | bytes) else "O"


def time_of(item: Any) -> Any:
    """A date or a duration as NumPy takes it: in UTC, and for a period its start."""
    if is_missing(item):
        return None
    item = getattr(item, "start_time", item)
    if getattr(item, "tzinfo", None):
        return item.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if not isinstance(item, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
        raise TypeError(f"{item!r:.100} is among dates or durations")
    return item


def with_gaps(array: NDArray[Any], missing: Any) -> Column:
    """A copy of `array` in which the elements that are flagged as `missing` are marked so."""
    kind = array.dtype.kind
    if kind in "biu" and not missing.any():
        return Column(array)
    if kind in "biu":
        present = array[~missing]
        if present.size and not MISSING_INTEGER < int(present.min()) <= int(present.max()) < 2**63:
            return with_gaps(array.astype(float), missing)
        marked = np.where(missing, MISSING_INTEGER, array.astype(np.int64))
        return Column(marked, "nullable_int64")
    marked = array.copy()
    marked[missing] = "NaT" if kind in TIMES else "" if kind in "US" else np.nan
    return Column(marked)


def native(array: NDArray[Any]) -> NDArray[Any]:
    """The array in this machine's byte order, without long doubles. It is a copy only if needed."""
    kind = array.dtype.kind
    if kind in NUMBERS:
        return array.astype(f"={kind}{min(array.itemsize, 16 if kind == 'c' else 8)}", copy=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def numbers_of(value: Any) -> Column:
    """Numbers that may have gaps. They are then floating, unless integers would lose digits."""
    array = np.asarray(value)
    if array.dtype.kind == "O" and kind_of(value) in NUMBERS:
        array = value.to_numpy(dtype=float, na_value=np.nan)
    elif array.dtype.kind == "O":
        items = [np.nan if is_missing(item) else item for item in array.flat]
        if any(isinstance(item, str | bytes) for item in items):
            raise TypeError("it has both numbers and text")
        array = np.array(items, float).reshape(array.shape)
    if array.dtype.kind != "f" or kind_of(value) == "f" or not (abs(array) >= MOST_EXACT).any():
        return Column(native(array))
    missing = np.isnan(array)
    items = [0 if gap else item for item, gap in zip(items_of(value), missing.flat, strict=True)]
    if not all(isinstance(item, numbers.Integral) for item in items):
        return Column(array)
    items = [int(item) for item in items]
    if not -(2**63) <= min(items) <= max(items) < (2**64 if min(items) >= 0 else 2**63):
        return Column(array)
    exact = np.array(items, np.int64 if max(items) < 2**63 else np.uint64)
    return with_gaps(exact.reshape(array.shape), missing)


def times_of(value: Any, kind: str, has_unit: bool) -> Column:
    """Dates, in UTC, or durations. Without a time unit only a comparison can read them."""
    if isinstance(value.dtype, np.dtype) and value.dtype.kind in TIMES:
        return Column(native(np.asarray(value)))
    column = TimeColumn(value, kind)
    if has_unit:
        column.load()
    return column


def array_like(value: Any) -> Any:
    """The value itself if it is an array or a series, and else an array of it."""
    is_series = hasattr(value, "to_list") and hasattr(value, "dtype") and len(value.shape) == 1
    if is_series or isinstance(value, np.ndarray):
        return value
    array = np.asarray(value)
    # NumPy would turn a NaN among strings into the text "nan".
    is_list_of_text = isinstance(value, list | tuple) and array.dtype.kind in "US"
    return np.array(value, object) if is_list_of_text else array


def convert(value: Any, has_unit: bool) -> Column:
    value = array_like(value)
    kind = kind_of(value)
    if isinstance(value, np.ndarray) and kind in NUMBERS + TIMES + "US":
        array = native(np.asarray(value))
        return (
            with_gaps(array, np.ma.getmaskarray(value)) if np.ma.is_masked(value) else Column(array)
        )
    if np.ma.isMaskedArray(value) and kind == "O":
        value = np.where(np.ma.getmaskarray(value), np.array(None), value.data)
    content = content_of(value) if kind in "OT" else kind
    if content in NUMBERS:
        return numbers_of(value)
    if content in TIMES:
        return times_of(value, content, has_unit)
    if content == "U":
        return TextColumn(value)
    raise TypeError(f"its elements have the type {value.dtype}")


def column_of(key: str, value: Any, has_unit: bool) -> Column:
    """The value as a Column, which is a copy only if the library cannot read the value's type."""
    try:
        return value if isinstance(value, Column) else convert(value, has_unit)
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        raise BadInput(
            f"{key} is not an array of numbers, text or dates in the host's memory: {error}"
        ) from error
