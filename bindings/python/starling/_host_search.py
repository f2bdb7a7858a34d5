"""A search whose cost Python evaluates on the caller's thread."""

import contextlib
from collections.abc import Callable
from typing import Any

from ._asker import Asker, one_for_each
from ._errors import BadInput, Error, attach_result
from ._frameworks import on_host
from ._result import Floats, ProgressCallback, Result

BatchCost = Callable[[Floats], Any]


def number_of(value: Any) -> float:
    if isinstance(value, float | int):
        return value
    try:
        return float(one_for_each(on_host(value), 1, "")[0])
    except BadInput:
        is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
        advice = ". For residuals set least_squares=True, and for N objectives objectives=N"
        raise BadInput(
            f"the cost returned {value!r:.100}; it must be one real number{advice * is_list}"
        ) from None


def batch_cost_of(cost: Callable[..., Any], vectorized: bool) -> BatchCost:
    """The user's cost, as a function of an array with a point in each row."""
    if not vectorized:
        return lambda points: [number_of(cost(x)) for x in points]
    what = "a vectorized cost gets a point in each column. Its values"
    return lambda points: one_for_each(on_host(cost(points.T)), len(points), what)


def search_on_host(cost: BatchCost, callback: ProgressCallback | None, **keys: Any) -> Result:
    """Asks and tells until the search ends. `keys` are the arguments of the Asker."""
    asker = None
    with contextlib.ExitStack() as stack:
        try:
            asker = stack.enter_context(Asker(**keys))
            # Iterating over the asker would turn a constraint's StopIteration into RuntimeError.
            while len(points := asker.ask()):
                asker.tell(cost(points))
                if callback and not asker._is_within_iteration() and callback(asker._state()):
                    break
        except BaseException as error:
            attach_result(error, None)
            with contextlib.suppress(Error):
                attach_result(error, asker.result() if asker else None)
            raise
        return asker.result()
