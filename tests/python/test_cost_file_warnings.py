"""The warnings on a cost file, and its whole constants, from Python."""

import warnings

import pytest
import starling

SOURCE = "real cost(const real *x) { return x[0] + 1 / tau; }"


def minimize(tau):
    return starling.minimize(SOURCE, {"a": (1, 1)}, constants={"tau": tau})


def test_a_float_is_a_real_and_an_int_gets_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert minimize(2.0).fun == 1.5
    with pytest.warns(RuntimeWarning, match="cost.source:1: this divides integers"):
        assert minimize(2).fun == 1
