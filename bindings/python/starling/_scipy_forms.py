"""The forms in which SciPy's optimisers take a callback and a cost's extra arguments."""

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._result import ProgressCallback, Result

Function = Callable[..., Any]


def signature_of(function: Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:
        return None


def takes(function: Function, count: int, *keywords: str) -> bool:
    """Whether `function` may be called with `count` positional arguments and `keywords`."""
    try:
        if signature := signature_of(function):
            signature.bind(*[None] * count, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def progress_callback_of(callback: Function, stall_limit: Any) -> ProgressCallback:
    """Follows SciPy in what a callback gets, and in how it stops the search.

    `convergence` is the share of `stall_limit` iterations for which the best cost has not changed.
    With `each` it is the share of the problems that are done.
    """
    signature = signature_of(callback)
    names = list(signature.parameters) if signature else []
    is_by_position = takes(callback, 2) and (
        names[1:2] == ["convergence"] or not takes(callback, 1)
    )
    is_by_name = takes(callback, 1, "convergence")
    best, since = None, 0

    def call(state: Result) -> object:
        if names == ["intermediate_result"]:
            return callback(intermediate_result=state)
        if is_by_position:
            return bool(callback(state.x, state.convergence))
        if signature and is_by_name:
            return bool(callback(state.x, convergence=state.convergence))
        return callback(state.x)

    def must_stop(state: Result) -> bool:
        nonlocal best, since
        if best != (state.fun, state.constr_violation):
            best, since = (state.fun, state.constr_violation), state.nit
        stalled = min((state.nit - since) / stall_limit, 1.0)
        state.convergence = state.nit / state.problems if "problems" in state else stalled
        try:
            answer = call(state)
        except StopIteration:
            return True
        return answer is True or answer is np.True_

    return must_stop


def call_with(cost: Function, args: Any, *first: Any) -> Any:
    """Unlike a lambda, a partial of this can be sent to another process."""
    return cost(*first, *args)


def with_arguments(cost: Function, args: Any, leading: int) -> Function:
    """The cost with `args` bound after its `leading` arguments.

    SciPy's differential_evolution spreads a list, and its minimize passes it as one argument. The
    cost's signature decides. If both fit, the list is one argument unless that fails at once.
    """
    whole = args if isinstance(args, tuple) else (args,)
    if not isinstance(args, list) or not takes(cost, leading + len(args)):
        return partial(call_with, cost, whole) if whole else cost
    if not takes(cost, leading + 1):
        return partial(call_with, cost, args)
    chosen: Any = None

    def call(*first: Any) -> Any:
        nonlocal chosen
        if chosen is not None:
            return cost(*first, *chosen)
        try:
            value, chosen = cost(*first, *whole), whole
        except (TypeError, ValueError, AttributeError, LookupError):
            value, chosen = cost(*first, *args), args
            return value
        warnings.warn(
            "args is a list, which the cost gets as one argument. Give a tuple to say what is "
            "meant: args=tuple(values) for an argument each, or args=(values,) for one",
            RuntimeWarning,
            stacklevel=1,
        )
        return value

    return call
