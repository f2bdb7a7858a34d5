"""Fits and likelihoods from Octave: function handles, errors, and variables per group."""

import re

from octave_session import octave, shared_octave  # noqa: F401
from project import ROOT

# ruff: noqa: F811

LINE = """
t = (1:12).'; y = 2 * t + 1 + sin(t .^ 2); design = [t, ones(12, 1)];
[expected, errors] = lscov(design, y);
"""


def test_the_example_in_the_manual_runs(octave):
    page = (ROOT / "docs" / "matlab.md").read_text().split("## Fits")[1]
    example = re.search(r"```octave\n(.*?)```", page, re.DOTALL)[1]
    octave(example + "assert(ends(:, 1) < [3; 0.2] & [3; 0.2] < ends(:, 2));")


def test_a_function_handle_returns_residuals(octave):
    octave(
        LINE
        + """
        before = handles();
        forms = {@(x) design * x.' - y, quiet()
                 @(x) x * design.' - y.', quiet('UseVectorized', true)};
        for i = 1:2
            [x, ~, flag, output] = search(forms{i, 1}, 2, [-9 -9], [9 9], forms{i, 2}, ...
                                          'cost.least_squares', true, 'output.intervals', 0.95);
            best = output.result.best;
            assert([x.', best.standard_errors.x], [expected, errors], 1e-6);
            assert(best.intervals.x, expected + 2.228139 * errors * [-1 1], 1e-4);
            assert([flag, best.degrees_of_freedom], [1 10]);
        end
        try
            search(@(x) ones(2 + (x > 0), 1), 1, -1, 1, quiet(), 'cost.least_squares', true);
            error('it was accepted');
        catch failure
            assert(strfind(failure.message, 'as many residuals at every point') > 0);
        end
        assert(handles(), before);
        """
    )


def test_a_function_handle_is_a_likelihood(octave):
    octave(
        """
        [x, ~, ~, output] = search(@(m) 5 * m - 20 * log(m), 1, 0.1, 50, quiet(), ...
                                   'cost.likelihood', true);
        assert([x, output.result.best.covariance], [4, 0.8], 1e-4);
        """
    )


def test_variables_have_names_and_groups(octave):
    octave(
        LINE
        + """
        g = mod(t, 2); [expected, errors] = lscov([t, 1 - g, g], y);
        variables = struct('name', {'slope', 'c'}, 'per', {[], 'g'}, 'start', {1, []});
        cost = struct('expression', 'slope*t + c - y', 'least_squares', true);
        [x, ~, ~, output] = search(cost, 2, [-Inf -9], [Inf 9], quiet(), 'variables', variables, ...
                                   'rows', struct('t', t, 'y', y, 'g', g), 'devices', 'cpu/1');
        assert(x.', expected, 1e-6);
        assert(sqrt(diag(output.result.best.covariance)), errors, 1e-6);
        """
    )
