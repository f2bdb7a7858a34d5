"""`curve_fit`, which takes and returns what SciPy's does, and searches globally."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._errors import BadInput
from ._minimize import minimize
from ._result import Floats

# They steer SciPy's local methods, and have nothing to steer here.
UNUSED = frozenset(
    [
        "ftol",
        "xtol",
        "gtol",
        "epsfcn",
        "factor",
        "diag",
        "diff_step",
        "x_scale",
        "col_deriv",
        "Dfun",
        "jac_sparsity",
        "tr_solver",
        "tr_options",
        "verbose",
        "maxfev",
        "max_nfev",
        "workers",
    ]
)
DEFAULT_SEED = 0
TINY = 1e-6


def parameter_count(f: Callable[..., Any]) -> int:
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    count = sum(one.kind in kinds for one in inspect.signature(f).parameters.values()) - 1
    if count < 1:
        raise BadInput("the number of parameters is not in the function's signature; give p0")
    return count


def start_and_bounds(f: Callable[..., Any], p0: Any, bounds: Any) -> tuple[Floats, Floats]:
    """Without `p0`, the start is SciPy's: 1, or the middle, or 1 within the only bound."""
    count = parameter_count(f) if p0 is None else np.size(p0)
    try:
        sides = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
        lower, upper = (np.broadcast_to(np.asarray(side, float), count) for side in sides)
    except (TypeError, ValueError):
        raise BadInput(
            f"bounds is {bounds!r:.200}; give (lower, upper), each one number or {count}"
        ) from None
    if p0 is None:
        has_lower, has_upper = np.isfinite(lower), np.isfinite(upper)
        with np.errstate(invalid="ignore"):
            choices = [lower / 2 + upper / 2, lower + 1, upper - 1]
        p0 = np.select([has_lower & has_upper, has_lower, has_upper], choices, 1.0)
    return np.ravel(p0).astype(float), np.column_stack([lower, upper])


def checked_data(x: Any, y: Any, check_finite: bool | None, nan_policy: str | None) -> Any:
    """Returns both, and which points are kept. `x` may be any object that the function takes."""
    if nan_policy not in (None, "raise", "omit"):
        raise BadInput(f"nan_policy is {nan_policy!r}; it must be None, 'raise' or 'omit'")
    is_array = isinstance(x, list | tuple | np.ndarray)
    x = np.asarray(x, float) if is_array else x
    y = np.asarray(y, complex if np.iscomplexobj(y) else float)
    if not y.size:
        raise BadInput("ydata is empty")
    is_checked = nan_policy is None if check_finite is None else check_finite
    if is_checked and not (np.isfinite(y).all() and (not is_array or np.isfinite(x).all())):
        raise BadInput("the data has NaN or infinite values. To drop NaN, set nan_policy='omit'")
    if nan_policy is None:
        return x, y, None
    x = np.asarray(x)
    missing = np.isnan(y) | np.isnan(x).reshape(-1, x.shape[-1]).any(axis=0)
    if nan_policy == "raise" and missing.any():
        raise BadInput("the data has NaN. To drop it, set nan_policy='omit'")
    return (x[..., ~missing], y[~missing], ~missing) if missing.any() else (x, y, None)


def whitening(sigma: Any, size: int, kept: Any) -> Callable[[Any], Any]:
    """What makes the residuals independent, with a deviation of 1."""
    if sigma is None:
        return np.ravel
    sigma = np.asarray(sigma, float)
    given = size if kept is None else kept.size
    kept = slice(None) if kept is None else kept
    if sigma.size == 1 or sigma.shape == (given,):
        deviations = np.broadcast_to(sigma.ravel(), given)[kept]
        if not (np.abs(deviations) > 0).all():
            raise BadInput("sigma has a deviation that is 0 or NaN")
        return lambda residuals: np.ravel(residuals) / deviations
    if sigma.shape != (given, given):
        raise BadInput(f"sigma has shape {sigma.shape}; it must be ({given},) or a square of that")
    try:
        inverse = np.linalg.inv(np.linalg.cholesky(sigma[kept][:, kept]))
    except np.linalg.LinAlgError:
        raise BadInput("sigma is a matrix, so it must be positive definite") from None
    return lambda residuals: inverse @ np.ravel(residuals)


def curve_fit(
    f: Callable[..., Any],
    xdata: Any,
    ydata: ArrayLike,
    p0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Any = (-np.inf, np.inf),
    method: str | None = None,
    jac: Any = None,
    *,
    full_output: bool = False,
    nan_policy: str | None = None,
    **keys: Any,
) -> Any:
    """Fits `f(xdata, *parameters)` to `ydata`, as `scipy.optimize.curve_fit` does.

    The search is global, and `p0` is only its first start. `method`, `jac`, `maxfev` and the
    tolerances are accepted and not used. `loss` and `f_scale` are SciPy's, and any other keyword is
    one of `minimize`. The seed is fixed unless one is given.

    Returns:
        The parameters and their covariance, which is infinite where it is not known. With
        `full_output`, also a dict of `nfev`, `fvec` and the whole `result`, a message, and 1.

    Raises:
        BadInput, which is a ValueError; RuntimeError if no point has a finite cost.
    """
    del method, jac
    start, limits = start_and_bounds(f, p0, bounds)
    x, y, kept = checked_data(xdata, ydata, check_finite, nan_policy)
    whiten = whitening(sigma, y.size, kept)

    def residuals(parameters: Floats) -> Any:
        # A global search tries parameters at which the model overflows or is not defined.
        try:
            with np.errstate(all="ignore"):
                model = np.asarray(f(x, *parameters))
                if model.shape != y.shape and model.size != 1:
                    raise BadInput(f"f returned the shape {model.shape}, and ydata has {y.shape}")
                return whiten(model - y)
        except ArithmeticError:
            return np.full(y.size, np.nan, y.dtype)

    keys = {"seed": DEFAULT_SEED, "loss_scale": keys.pop("f_scale", None), **keys}
    keys = {name: value for name, value in keys.items() if name not in UNUSED}
    if keys["loss_scale"] is not None:
        keys.setdefault("loss", "linear")
    keys.update(least_squares=True, absolute_sigma=absolute_sigma)
    result = minimize(residuals, limits, x0=start, **keys)
    # A parameter without bounds is resolved on the scale of its start, which may be far too coarse.
    size, is_tiny = np.abs(y).max(), np.abs(result.x) < TINY * np.abs(start)
    if 0 < size < TINY and is_tiny.any() and result.success:
        start = np.where(result.x == 0, size, result.x).clip(*limits.T)
        result = minimize(residuals, limits, x0=start, **keys)
    if not np.isfinite(result.fun) or result.constr_violation:
        raise RuntimeError(f"Optimal parameters not found: {result.message}")
    covariance = result.get("covariance", np.full((start.size, start.size), np.nan))
    if np.isnan(covariance).any():
        reason = result.details["best"].get("missing_errors", "the search was stopped")
        warnings.warn(f"The covariance could not be estimated: {reason}", RuntimeWarning, 2)
    found = result.x, np.where(np.isnan(covariance), np.inf, covariance)
    if not full_output:
        return found
    details = {"nfev": result.nfev, "fvec": residuals(result.x), "result": result}
    return *found, details, result.message, 1
