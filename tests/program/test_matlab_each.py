"""Many independent problems in one call from Octave. All the tests fit one decay."""

import re

import numpy as np
import pytest
from octave_session import octave, shared_octave  # noqa: F401
from project import ROOT

# ruff: noqa: F811

DECAY = """
function varargout = fit(options, varargin)
    cost = struct('expression', 'x[0]*exp(-x[1]*t) - y', 'least_squares', true);
    if ~any(strcmp(varargin, 'pool'))
        varargin = [varargin, {'devices', 'cpu/1'}];
    end
    [varargout{1:max(nargout, 1)}] = search(cost, 2, [0 0], [10 5], options, varargin{:}, ...
                                            'swarm.seed', 1);
end
function [a, k, y] = decays(t, varargin)
    [a, k] = deal(1 + 8 * rand(varargin{:}, 1), 0.3 + rand(varargin{:}, 1));
    y = reshape(a(:) .* exp(-k(:) .* t), varargin{:}, []);
end
t = linspace(0, 3, 12);
pixels = struct('axes', 2, 'of', 'y');
"""


def test_the_example_in_the_manual_runs(octave):
    page = (ROOT / "docs" / "matlab.md").read_text()
    said = octave(
        re.search(r"```octave\n(.*?)```", page.split("## Many problems")[1], re.DOTALL)[1]
        + "assert(size(x), [64 64 2]); assert(rates, k, 1e-6); assert(exitflag, 1);"
    )
    assert "every problem was searched. Statuses: 4096 settled." in said


def test_the_maps_are_those_that_the_program_writes(octave, project):
    scipy_io = pytest.importorskip("scipy.io")
    octave(f"""{DECAY}
        [~, ~, y] = decays(t, 3, 5);
        y = y + 0.05 * randn(size(y));
        [x, cost, flag, output] = fit(quiet(), 'rows', struct('t', t, 'y', y), 'each', pixels);
        assert([flag, output.iterations, output.funccount], [1 15 sum(output.each.evaluations(:))]);
        assert(output.each.status_names(output.each.status + 1), repmat({{'settled'}}, 3, 5));
        [errors, evaluations] = deal(output.each.standard_errors, output.each.evaluations);
        save('-v6', 'found.mat', 't', 'y', 'x', 'cost', 'errors', 'evaluations');
    """)
    found = scipy_io.loadmat(project.folder / "found.mat")
    np.save(project.folder / "t.npy", found["t"].ravel())
    np.save(project.folder / "y.npy", np.ascontiguousarray(found["y"]))
    project.job(
        variables=[{"name": "x", "count": 2, "min": [0, 0], "max": [10, 5]}],
        rows={"t": "t.npy", "y": "y.npy"},
        each={"axes": 2, "of": ["y"]},
        cost={"expression": "x[0]*exp(-x[1]*t) - y", "least_squares": True},
        swarm={"algorithm": "auto", "seed": 1},
        output={"arrays": "maps.npz"},
    )
    project.run()
    with np.load(project.folder / "maps.npz") as written:
        for name in "x", "cost", "evaluations":
            np.testing.assert_array_equal(found[name], written[name])
        np.testing.assert_array_equal(found["errors"], written["x_error"])


@pytest.mark.parametrize("shape", ["4", "1", "4, 1", "1, 4", "2, 3, 4", "2, 3, 1"])
def test_a_mask_and_the_answers_have_the_problems_shape(octave, shape):
    octave(f"""{DECAY}
        [a, k, y] = decays(t, {shape});
        inside = a >= median(a(:));
        count = numel([{shape}]);
        [x, cost, ~, output] = fit(quiet(), 'rows', struct('t', t, 'y', y, 'inside', inside), ...
            'each', struct('axes', count, 'of', {{{{'y', 'inside'}}}}), 'where', 'inside');
        [a(~inside), k(~inside)] = deal(NaN);
        assert(x, cat(count + 1, a, k), 1e-6);
        assert(output.each.solved, inside);
        assert(isnan(cost), ~inside);
    """)


def test_a_row_vector_beside_a_matrix_has_a_value_for_each_problem(octave):
    octave(f"""{DECAY}
        [~, ~, y] = decays(t, 3);
        [~, ~, ~, output] = fit(quiet(), 'rows', struct('t', t, 'y', y, 'inside', [1 0 1]), ...
                                'each.axes', 1, 'each.of', {{'y', 'inside'}}, 'where', 'inside');
        assert(output.each.solved, [true; false; true]);
    """)


def test_groups_are_labelled_in_a_pool(octave):
    octave(f"""{DECAY}
        [a, k, y] = decays(t, 3);
        for labels = {{{{'a'; 'b'; 'é'}}, [-2; 7; 9], [0.5; 1; 2], int64(2)^60 + int64([1; 2; 3])}}
            rows = struct('t', repelem(t, 3), 'y', y(:), 'subject', {{repmat(labels{{1}}, 12, 1)}});
            pool = starling_pool('rows', rows, 'each', struct('by', 'subject'), 'devices', 'cpu/1');
            fit(quiet(), 'pool', pool, 'where', 't > 1');
            [x, ~, ~, output] = fit(quiet('InitialPoints', [5 1]), 'pool', pool);
            assert(x, [a k], 1e-6);
            assert(output.each.groups, labels{{1}});
            assert(class(output.each.groups), class(labels{{1}}));
        end
    """)
    assert "give it to starling_pool" in octave.refusal("fit([], 'pool', pool, 'each.by', 't')")
    assert "function handle" in octave.refusal("search(@sum, 1, 0, 1, [], 'pool', pool)")


def test_a_search_tells_its_progress_and_resumes_after_it_is_stopped(octave):
    """The runs make the whole search far longer than the test."""
    octave(f"""{DECAY}
        [a, k, y] = decays(t, 200, 200);
        keys = {{'rows', struct('t', t, 'y', y), 'each', pixels, 'swarm.runs', 50, ...
                'output.checkpoint', 'saved'}};
        function stop = slow_to_return(varargin)
            disp('searching'); fflush(stdout); pause(60);
        end
    """)
    octave.interrupt("fit(quiet('OutputFcn', @slow_to_return), keys{:});", "searching")
    said = octave.warning("""
        keys = [keys, {'output.resume', true}];
        options = struct('Display', 'iter', 'OutputFcn', @(v, state) note(v).iteration > 0);
        [x, ~, flag, output] = fit(options, keys{:});
        assert(flag == -1 && output.result.resumed_from > 0);
        assert(nnz(output.each.solved), output.iterations);
        assert(x(:, :, 1), merge(output.each.solved, a, NaN), 1e-6);
        seen = noted();
        assert([seen{end}.iteration, seen{end}.problems], [output.iterations, 40000]);
    """)
    assert "not_searched" in said
    assert re.search(r"Problems done.*\n +\d+ +40000 ", said)


def test_options_are_honoured_or_explained(octave):
    octave(f"""{DECAY}
        [~, ~, y] = decays(t, 100, 100);
        many = {{'rows', struct('t', t, 'y', y), 'each', pixels}};
        few = {{'rows', struct('t', t, 'y', y(1:2, 1:3, :)), 'each', pixels}};
        flat = {{'rows', struct('t', 0 * t, 'y', y(1:2, 1:3, :)), 'each', pixels}};
    """)
    assert "undetermined" in octave.warning("""
        [~, ~, ~, whole] = fit(quiet(), flat{:});
        [~, cost, ~, early] = fit(quiet('ObjectiveLimit', 1000), flat{:});
        assert(all(cost(:) <= 1000) && early.funccount < whole.funccount);
    """)
    late = "[~, ~, flag] = fit(quiet('MaxTime', 1e-6), many{:}); assert(flag, -5)"
    assert "not_searched" in octave.warning(late)
    said = octave.warning("fit(quiet('SwarmSize', 9, 'MaxIter', 5), few{:});")
    assert "SwarmSize has no effect with each" in said and "MaxIterations has no" in said
    for code, message in [
        ("search(@sum, 1, 0, 1, [], few{:})", "each cannot go with a function handle"),
        ("search('cost.c', 1, 0, [], [], few{:})", "needs finite bounds"),
        ("[~, ~, ~, ~, points] = fit([], few{:})", "the output points"),
        ("fit([], few{1:3}, struct('axes', 2, 'of', {'y', 't'}))", "double braces"),
        ("fit([], few{1:3}, struct('axes', 2))", "must be left out of each.of"),
        ("fit([], few{1:3}, struct('axes', 'two'))", "each.axes"),
    ]:
        assert message in octave.refusal(code)
