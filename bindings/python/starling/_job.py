"""A starling_job, set from Python values."""

import json
import os
import re
import weakref
from collections.abc import Iterator, Mapping
from ctypes import byref
from typing import Any

import numpy as np

from ._arrays import (
    SOURCE_OPTIONS,
    is_lent,
    is_path,
    is_whole_file,
    loan_of,
    sources_of,
    with_options,
)
from ._columns import Column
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


def strings_in(value: Any) -> Iterator[str]:
    """All the text within a key's value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(item)


class Job:
    """Owns a starling_job, and keeps alive the arrays that are lent to it."""

    def __init__(self) -> None:
        self.handle = make("job_parse", b"{}", None)
        self.arrays: dict[str, Column] = {}
        weakref.finalize(self, library().starling_job_free, self.handle).atexit = False

    def set(self, key: str, value: Any) -> None:
        """None removes the key."""
        text = json.dumps(plain(key, value), ensure_ascii=False)
        call("job_set", self.handle, os.fsencode(key), os.fsencode(text))
        self.arrays.pop(key, None)

    def lend(self, key: str, source: Any) -> None:
        source = source if isinstance(source, Mapping) else {"array": source}
        loan, column = loan_of(key, source)
        call("job_lend", self.handle, os.fsencode(key), byref(loan))
        self.arrays[key] = column
        if source.get("time_unit") is not None:
            self.set(f"{key}.time_unit", source["time_unit"])

    def add_sources(
        self, key: str, value: Any, options: Mapping[str, Any], by: object = None
    ) -> None:
        """Adds to `rows` or `tables`. The `options` are for each source that they suit, and `by`
        is the job's `each.by`."""
        if is_whole_file(value) if key == "rows" else is_path(value):
            whole = with_options(value, options)
            is_bare = isinstance(whole, Mapping) and len(plain(key, whole)) == 1
            self.set(key, whole["file"] if is_bare else whole)
            given = [whole]
        else:
            sources = sources_of(key, value, "time_unit" in options, by)
            if key == "rows" and not sources:
                raise BadInput("rows names no source")
            given = [with_options(source, options) for source in sources.values()]
            for name, source in zip(sources, given, strict=True):
                (self.lend if is_lent(source) else self.set)(f"{key}.{name}", source)
        for name in options.keys() - {"time_unit"}:
            if not any(name in source for source in given):
                raise BadInput(f"{name} is for a text file, and rows names none")

    def update(self, keys: Mapping[str, Any]) -> None:
        """Adds the sources of `rows` and `tables` to the job's, and replaces any other key."""
        options = {name: keys[name] for name in SOURCE_OPTIONS if keys.get(name) is not None}
        for_tables = {name: options[name] for name in options.keys() & {"time_unit"}}
        if "rows" not in keys and (
            unused := [n for n in options if "tables" not in keys or n not in for_tables]
        ):
            raise BadInput(f"{unused[0]} is for rows, and none are given")
        others = {k: v for k, v in keys.items() if k not in ("rows", "tables", *SOURCE_OPTIONS)}
        for key, value in keys.items():
            if key in others:
                self.set(key, value)
            elif key == "rows":
                self.add_sources(key, value, options, keys.get("each", {}).get("by"))
            elif key == "tables":
                self.add_sources(key, value, for_tables)
        # Text can only be read where a key names it, so the rest is never converted.
        words = set(re.findall(r"[A-Za-z_]\w*", " ".join(strings_in(others)), re.ASCII))
        for key, column in self.arrays.items():
            if key.partition(".")[2] in words:
                column.load()
