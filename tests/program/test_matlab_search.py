"""starling_particleswarm with a function handle, in Octave."""

import re

import pytest
from octave_session import BINDING, octave, shared_octave  # noqa: F401
from project import vector

# ruff: noqa: F811

BOWL = "@(x) sum((x - [1 2]).^2, 2), 2, [-5 -5], [5 5]"
FLAT = "@(x) 7, 2, [-5 -5], [5 5]"
OCTAVE_ONLY = re.compile(r'[#"]|\b(end(if|for|while|function|switch)|unwind_protect|printf)\b')
ALL = "[x, fval, flag, output, points]"


@pytest.mark.parametrize(
    ("options", "swarm"),
    [
        ("", {}),
        ("'MaxStallIterations', 20, 'FunctionTolerance', 1e-6", {}),
        ("'UseVectorized', true, 'SwarmSize', 13", {"size": 13}),
        ("'InertiaRange', [0.2 0.7]", {"inertia": [0.2, 0.7]}),
        ("'SelfAdjustmentWeight', 1, 'SocialAdjustment', 2", {"cognitive": 1, "social": 2}),
        ("'minneighborsfraction', 0.6", {"neighbors": 0.6}),
        ("'InitialPoints', [0.1 1/3]", {"start": [0.1, 1 / 3]}),
        ("'InitialSwarmMatrix', [0 9; 1 1]", {"start": [[0, 5], [1, 1]]}),
    ],
)
def test_the_options_give_the_bits_of_the_same_job(octave, project, options, swarm):
    project.job(
        variables=vector(2, -5, 5),
        cost="abs(x[0] - 1) + abs(x[1] - 2)",
        swarm={"algorithm": "matlab", "seed": 5, **swarm},
    )
    expected = project.run()
    found = octave.numbers(
        f"""{ALL} = search(@(x) sum(abs(x - [1 2]), 2), 2, [-5; -5], [5; 5], quiet({options}), ...
                           'swarm.seed', 5)""",
        "[x, fval, flag, output.iterations, output.funccount]",
    )
    best = expected["best"]
    assert found == [*best["x"], best["cost"], 1, expected["iterations"], expected["evaluations"]]


@pytest.mark.parametrize(
    ("problem", "options", "flag", "iterations", "named"),
    [
        (FLAT, "", 1, 20, "MaxStallIterations"),
        (FLAT, "'MaxStallIterations', 12", 1, 12, "MaxStallIterations"),
        (FLAT, "'StallIterLimit', 35", 1, 35, "MaxStallIterations"),
        (BOWL, "'TolFun', 1e9, 'MaxStallIterations', 3", 1, 3, "FunctionTolerance"),
        ("@(x) 7, 1, 0, 1", "'FunctionTolerance', 0, 'SwarmSize', 2", 0, 200, "MaxIterations"),
        (BOWL, "'MaxIterations', 7", 0, 7, "MaxIterations"),
        (BOWL, "'MaxIterations', 0", 0, 0, "MaxIterations"),
        (BOWL, "'OutputFcn', @(v, s) v.iteration == 4", -1, 4, "output"),
        (BOWL, "'OutputFcn', {{@(v, s) true, @(v, s) false}}", -1, 0, "output"),
        ("@(x) 1, 2, [0 3], [1 2]", "", -2, 0, "lb(2) is 3 and ub(2) is 2"),
        ("@(x) 1, 1, Inf, []", "", -2, 0, "lb(1) is Inf"),
        (FLAT, "'ObjectiveLimit', 7.5", -3, 0, "ObjectiveLimit"),
        (FLAT, "'ObjectiveLimit', 7", 1, 20, "MaxStallIterations"),
        (FLAT, "'MaxStallTime', 0", -4, 1, "MaxStallTime"),
        (BOWL, "'MaxTime', 0", -5, 0, "MaxTime"),
    ],
)
def test_each_stop_reason_has_its_exit_flag(octave, problem, options, flag, iterations, named):
    call = f"{ALL} = search({problem}, quiet({options}))"
    found = octave.numbers(call, "[flag, output.iterations, isempty(x), isempty(fval)]")
    assert found == [flag, iterations, flag == -2, flag == -2]
    assert named in octave("disp(output.message)")


def test_the_outputs_describe_what_was_evaluated(octave):
    octave(f"""
        cost = @(x) sum((x - [1 9]).^2, 2);
        {ALL} = search(@(x) cost(note(x)), 2, [-5 -5], [5 5], quiet());
        seen = noted();
        assert(size(seen{{1}}), [1 2]);
        seen = vertcat(seen{{:}});
        assert(x, [1 5], 1e-3);
        assert([fval, fval], [cost(x), min(cost(seen))]);
        assert(all(abs(seen(:)) <= 5));
        assert([1 1] * output.funccount, [rows(seen), 20 * (output.iterations + 1)]);
        assert(points, struct('X', seen(end - 19:end, :), 'Fval', cost(points.X)));
    """)


def test_rng_repeats_a_search_also_from_a_problem_struct(octave):
    octave(f"""
        options = quiet('MaxIterations', 3);
        [first, ~, ~, output] = search({BOWL}, options);
        assert(any(search({BOWL}, options) ~= first));
        fields = {{'objective', 'nvars', 'lb', 'ub', 'options', 'rngstate', 'solver'}};
        problem = cell2struct({{{BOWL}, options, output.rngstate, 'particleswarm'}}, fields, 2);
        assert(search(problem), first);
        rng(1);
        assert(search({BOWL}, options), first);
    """)


def test_an_output_function_sees_every_iteration(octave):
    octave(f"""
        watch = @(values, state) isempty(note(setfield(values, 'state', state)));
        {ALL} = search({BOWL}, quiet('MaxIterations', 15, 'OutputFcn', watch));
        seen = cell2mat(noted());
        assert({{seen.state}}, [{{'init'}}, repmat({{'iter'}}, 1, 15), {{'done'}}]);
        assert([seen.iteration; seen.funccount], [0:15, 15; 20:20:320, 320]);
        assert([seen.bestfval], cummin(min([seen.swarmfvals])));
        assert([seen.meanfval], mean([seen.swarmfvals]), 1e-12);
        assert([seen.bestfval]', sum((vertcat(seen.bestx) - [1 2]).^2, 2));
        assert(seen(4).swarmfvals, sum((seen(4).swarm - [1 2]).^2, 2));
        for i = 1:16
            assert(seen(i).stalliterations, nnz([seen(1:i).bestfval] == seen(i).bestfval) - 1);
        end
        assert(seen(end).bestx, x);
    """)


def test_plot_functions_each_draw_in_their_own_axes(octave):
    if not octave.numbers("", "any(strcmp(available_graphics_toolkits(), 'gnuplot'))")[0]:
        pytest.skip("no gnuplot")
    octave(f"""
        warning('off', 'Octave:gnuplot-graphics');
        graphics_toolkit('gnuplot');
        set(0, 'DefaultFigureVisible', 'off');
        own = @(values, state) note([gca(), values.bestfval])(1) && values.iteration == 2;
        {ALL} = search({BOWL}, quiet('PlotFcn', {{{{'pswplotbestf', own}}}}));
        seen = vertcat(noted(){{:}});
        dots = findobj('Tag', 'starling_best');
        assert([get(dots, 'XData'); get(dots, 'YData')], [0:2; seen(1:3, 2)']);
        assert(flag == -1 && all(seen(:, 1) ~= get(dots, 'Parent')));
        close all
    """)


def test_plot_functions_without_a_figure_are_warned_of(octave, project):
    project.write("figure.m", "function h = figure(varargin)\n error('no screen');\n end")
    call = f"rehash(); search({BOWL}, quiet('PlotFcn', @pswplotbestf, 'MaxIterations', 1));"
    assert "PlotFcn has no effect without a figure: no screen" in octave.warning(call)


def test_display_chooses_what_is_printed(octave):
    def shown(options):
        return octave(f"search({FLAT}, struct('MaxIterations', 5, {options}));").splitlines()

    ending = "The search ended: it reached MaxIterations."
    assert shown("'Display', 'none'") == []
    assert shown("'Display', []") == [ending]
    header, *rows, last = shown("'Display', 'iter', 'DisplayInterval', 2")
    assert header.split()[:2] == ["Iteration", "f-count"] and last == ending
    assert [row.split() for row in rows] == [
        f"{i} {20 * i + 20} 7 7 {i}".split() for i in (0, 2, 4)
    ]


@pytest.mark.parametrize(
    ("bounds", "options", "first"),
    [
        ("[], []", "", [-1000, -1000, 1000, 1000]),
        ("[3 -Inf], [Inf 4]", "", [3, -1996, 2003, 4]),
        ("[-realmax 0], [realmax 1]", "'InitialSwarmSpan', [6 2]", [-3, 0, 3, 1]),
    ],
)
def test_unbounded_variables_start_within_their_span(octave, bounds, options, first):
    found = octave.numbers(
        f"""options = quiet({options});
            [options.SwarmSize, options.MaxIterations, options.UseVectorized] = deal(900, 0, true);
            {ALL} = search(@(x) x(:, 1), 2, {bounds}, options)""",
        "[min(points.X), max(points.X)]",
    )
    for i in range(2):
        slack = (first[i + 2] - first[i]) / 100
        assert first[i] <= found[i] < first[i] + slack
        assert first[i + 2] - slack < found[i + 2] <= first[i + 2]


@pytest.mark.parametrize("algorithm", ["matlab", "auto"])
def test_unbounded_variables_go_far_beyond_their_span(octave, algorithm):
    octave(f"""
        cost = @(x) sum((note(x) - [3e6 -5e4 -8]).^2, 2);
        options = quiet('UseVectorized', true, 'MaxStallIterations', 60);
        {ALL} = search(cost, 3, [-Inf -Inf 0], [Inf 1 Inf], options, ...
                       'swarm.algorithm', '{algorithm}');
        seen = vertcat(noted(){{:}});
        assert(x, [3e6 -5e4 0], 0.05);
        assert([flag, output.funccount], [1, rows(seen)]);
        assert(all(seen(:, 2) <= 1 & seen(:, 3) >= 0));
    """)


def test_a_cost_without_a_minimum_sees_only_finite_points(octave):
    octave(f"""
        {ALL} = search(@(x) note(x), 1, [], [], quiet('UseVectorized', true));
        assert(x, -1e35);
        assert(all(isfinite(vertcat(noted(){{:}}))));
    """)


def test_a_search_goes_on_from_the_points_of_another(octave):
    octave(f"""
        {ALL} = search({BOWL}, quiet('MaxIterations', 2));
        options = quiet('MaxIterations', 0, 'InitialPoints', points, 'SwarmSize', 23);
        [~, ~, ~, output, next] = search(@(x) 1000 + note(0), 2, [-5 -5], [5 5], options);
        assert([numel(noted()), output.funccount], [3 3]);
        assert([next.X(1:20, :), next.Fval(1:20)], [points.X, points.Fval]);
    """)


def test_a_creation_function_makes_the_first_swarm(octave):
    octave(f"""
        create = @(p) linspace(p.lb(1), 2 * p.ub(1), p.options.SwarmSize)' * ones(1, p.nvars);
        {ALL} = search(@(x) x, 1, 0, 4, quiet('CreationFcn', create, 'SwarmSize', 5, 'MaxIter', 0));
        assert(points.X, [0; 2; 4; 4; 4]);
    """)


def test_nans_rank_last(octave):
    octave("""
        cost = @(x) (x - 3)^2 + 0 / (x >= 2);
        assert(search(cost, 1, -6, 6, quiet()), 3, 1e-3);
    """)
    call = "search(@(x) Inf, 1, 0, 1, quiet('MaxIterations', 2))"
    assert "no finite cost" in octave.refusal(call, "starling:noSolution")


@pytest.mark.parametrize("hybrid", ["@fminunc", "{{'fminsearch', optimset('TolX', 1e-9)}}"])
def test_a_hybrid_function_polishes_within_the_bounds(octave, hybrid):
    octave(f"""
        cost = @(x) sum((note(x) - [1 9]).^2);
        options = quiet('MaxStallIterations', 2, 'FunctionTolerance', 1e9, 'HybridFcn', {hybrid});
        {ALL} = search(cost, 2, [-5 -5], [5 5], options);
        seen = vertcat(noted(){{:}});
        assert([x, fval, flag], [1 5 16 1], 1e-3);
        assert(fval < min(sum((seen(1:60, :) - [1 9]).^2, 2)) && all(abs(seen(:)) <= 5));
        assert(output.funccount, rows(seen));
        assert(output.hybridflag > 0);
        {ALL} = search(cost, 2, [-5 -5], [5 5], setfield(options, 'MaxIterations', 1));
        assert({{flag, output.funccount, output.hybridflag}}, {{0, 40, []}});
    """)


def test_a_bounded_hybrid_function_gets_the_bounds_and_its_options(octave, project):
    """A stand-in with the documented signature, since Octave has no patternsearch."""
    project.write(
        "patternsearch.m",
        """function [x, f, flag] = patternsearch(fun, x, A, b, C, d, lb, ub, g, options)
            assert({A, b, C, d, lb, ub, g}, {[], [], [], [], [-5 -5], [5 5], []});
            [x, f, flag] = deal(options.to, fun(options.to), 4);
        end""",
    )
    octave(f"""
        rehash();
        polish = @(to) quiet('HybridFcn', {{{{@patternsearch, struct('to', to)}}}});
        {ALL} = search({BOWL}, polish([1 2]));
        assert([x, fval, output.hybridflag], [1 2 0 4]);
        assert(search({BOWL}, polish([4 4])), [1 2], 1e-2);
    """)


def test_options_come_from_optimset_and_from_an_object(octave, project):
    """The class has the documented shape of what optimoptions gives."""
    project.write(
        "swarm_options.m",
        """classdef swarm_options
            properties
                CreationFcn = @pswcreationuniform; Display = 'off'; FunctionTolerance = 1e-6;
                InitialSwarmMatrix = []; InitialSwarmSpan = 2000; UseParallel = false;
                MaxIterations = '200*numberOfVariables';
                SwarmSize = 'min(100,10*numberOfVariables)';
                Novelty = [];
            end
            properties (Hidden)
                FunValCheck = 'off'; TolFun = 1e-6;
            end
        end""",
    )
    octave(f"""
        rehash();
        {ALL} = search({BOWL}, optimset(optimset(), 'MaxIter', 4, 'Display', 'off'));
        assert(output.iterations, 4);
        options = swarm_options();
        {ALL} = search(@(x) 7, 1, 0, 1e6, options);
        assert(output.funccount, 210);
        [options.SwarmSize, options.MaxIterations, options.InitialSwarmMatrix] = deal(6, 0, [1 2]);
        {ALL} = search({BOWL}, options);
        assert([x, fval, output.funccount], [1 2 0 6]);
    """)
    assert "Novelty" in octave.warning(f"options.Novelty = 1; search({BOWL}, options);")
    hidden = (
        "options.Novelty = []; options.FunValCheck = 'on'; search(@(x) NaN, 2, [], [], options)"
    )
    assert "FunValCheck" in octave.refusal(hidden)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("@(x) 1", "needs fun and nvars"),
        ("@(x) 1, 2.5", "nvars is 2.5"),
        ("@(x) 1, Inf", "nvars is Inf"),
        ("@(x) 1, 5, [0 0 0]", "lb has 3 numbers and nvars is 5"),
        ("@(x) 1, 2, [], [1 NaN]", "ub is [1 NaN]"),
        ("'no_such_function', 2", "'no_such_function'"),
        ("42, 2", "the cost is 42"),
        ("struct('objective', @sum)", "objective and nvars"),
        ("struct('objective', @sum, 'nvars', 1, 'x0', 1)", "problem.x0"),
        ("struct('objective', @sum, 'nvars', 1, 'solver', 'ga')", "problem.solver is 'ga'"),
        ("@(x) x, 2", "fun gave ["),
        ("@(x) 1i, 2", "one real number"),
        ("@(x) 'a', 2", "fun gave 'a'"),
        (f"{FLAT}, 3", "the options are 3"),
        (f"{FLAT}, quiet('UseVectorized', true)", "7 for 20 points"),
        (f"{FLAT}, quiet('SwarmSzie', 3)", "SwarmSzie is not an option"),
        (f"{FLAT}, optimset('TolX', 1e-3)", "TolX is not an option"),
        (f"{FLAT}, quiet('SwarmSize', 1)", "SwarmSize is 1; it must be a whole number from 2"),
        (f"{FLAT}, quiet('MaxIter', 1, 'MaxIterations', 2)", "MaxIterations is set twice"),
        (f"{FLAT}, quiet('InertiaRange', [-1 1])", "InertiaRange is [-1 1]"),
        (f"{FLAT}, quiet('InitialPoints', [1 2 3])", "with 2 columns"),
        (f"{FLAT}, struct('Display', 'loud')", "Display is 'loud'"),
        (f"{FLAT}, quiet('HybridFcn', @no_solver)", "HybridFcn names no_solver"),
        (f"{FLAT}, quiet('HybridFcn', 'sqp')", "HybridFcn is sqp"),
        (f"{FLAT}, quiet('OutputFcn', 'no_watcher')", "OutputFcn names no_watcher"),
        (f"{FLAT}, quiet('OutputFcn', @(v, s) s)", "gave 'init'"),
        (f"{FLAT}, quiet('CreationFcn', @(p) [1 2])", "CreationFcn gave [1 2]"),
        ("@(x) Inf, 1, 2, 2, quiet('FunValCheck', 'on')", "FunValCheck: the cost is Inf at 2"),
        (f"{FLAT}, [], 'swarm.seed'", "pairs"),
        (f"{FLAT}, [], 'swarm.sead', 1", 'Did you mean "seed"'),
        (f"{FLAT}, [], 'swarm.runs', NaN", "swarm.runs has NaN"),
        (f"{FLAT}, [], 'swarm', struct('size', 9)", "swarm.size is the option SwarmSize"),
        (f"{FLAT}, [], 'devices', 'cpu'", "devices is for a cost file"),
        (f"{FLAT}, [], 'swarm.coarse_to_fine', true", "cannot go with a function handle"),
        (f"{FLAT}, [], 'pool', 3", "one starling_pool"),
        ("@(x) 1, 1, [], [], [], 'stop.evaluations', 99", "stop.evaluations needs finite bounds"),
    ],
)
def test_bad_input_is_refused_by_name(octave, arguments, said):
    assert said in octave.refusal(f"search({arguments})")


@pytest.mark.parametrize(
    "option",
    [
        "'UseParallel', true",
        "'UseParallel', true, 'UseVectorized', true",
        "'InitialSwarmSpan', 1",
        "'InitialPoints', zeros(21, 2)",
        "'InertiaRange', [-1 -0.1]",
    ],
)
def test_an_option_that_cannot_be_honoured_is_warned_of(octave, option):
    said = octave.warning(f"search({BOWL}, quiet('MaxIterations', 1, {option}));")
    assert option.split("'")[1] in said.splitlines()[0]


@pytest.mark.parametrize(
    "arguments",
    [
        "@(x) raise('my:own', 'at %d', 3), 1, 0, 1",
        f"{FLAT}, quiet('OutputFcn', @(v, s) v.iteration == 3 && raise('my:own', 'at 3'))",
    ],
)
def test_an_error_in_a_callback_reaches_the_caller(octave, arguments):
    octave("function stop = raise(varargin)\n error(varargin{:});\n end")
    call = f"search({arguments})"
    assert octave.refusal(call, "my:own") == "at 3\n"


def test_ctrl_c_in_a_cost_leaves_nothing(octave):
    said = octave.interrupt(
        """function cost = slow(x)
               printf('holding %d\\n', handles());
               pause(60);
           end
           search(@slow, 1, 0, 1);
           disp('went on')""",
        "holding 1",
    )
    assert "went on" not in said


def test_a_cost_may_search_and_clear_functions(octave):
    octave("""
        function cost = outer(x)
            [~, cost] = search(@(y) (x - 1)^2, 1, 0, 1, quiet('MaxIterations', 0, 'SwarmSize', 2));
            clear starling_mex
        end
        assert(search(@outer, 1, 0, 1, quiet('MaxIterations', 3, 'SwarmSize', 4)) > 0.9);
    """)


def test_the_functions_use_no_syntax_that_only_octave_has(octave):
    """Octave warns of its own operators, but not of its own keywords and quotes."""
    for file in BINDING.rglob("*.m"):
        octave(f"""
            warning('on', 'Octave:language-extension');
            __parse_file__('{file}');
            warning('off', 'Octave:language-extension');
        """)
        assert not OCTAVE_ONLY.search(re.sub(r"'[^'\n]*'|%.*", "", file.read_text())), file


@pytest.mark.parametrize("algorithm", ["matlab", "auto"])
def test_a_function_handle_keeps_to_constraints(octave, algorithm):
    octave(f"""
        [x, fval, flag] = search(@(x) sumsq(note(x)), 2, [-5 -5], [5 5], quiet(), ...
                                 'constraints', {{'x[0] + x[1] == 3', 'x[0] >= L'}}, ...
                                 'constants.L', 2, 'swarm.algorithm', '{algorithm}');
        assert([x, fval, flag], [2 1 5 1], 1e-3);
        on_the_line = abs(sum(vertcat(noted(){{:}}), 2) - 3) < 1e-6;
        assert(mean(on_the_line) >= {0.5 if algorithm == "auto" else 1});
    """)


@pytest.mark.parametrize(
    ("arguments", "identifier", "said"),
    [
        ("@(x) x, 1, 0, 1, quiet('MaxIter', 2)", "noSolution", "no feasible point"),
        ("@(x) x, 1, 0, Inf, []", "badInput", "constraints needs finite bounds"),
        ("@(x) x, 1, 0, 9, quiet('HybridFcn', @fminunc)", "badInput", "cannot go with HybridFcn"),
    ],
)
def test_constraints_that_cannot_be_kept_are_an_error(octave, arguments, identifier, said):
    call = f"search({arguments}, 'constraints', {{'x[0] >= 2'}})"
    assert said in octave.refusal(call, f"starling:{identifier}")


@pytest.mark.parametrize("algorithm", ["matlab", "classic", "auto"])
def test_iterations_count_on_while_the_box_grows(octave, algorithm):
    octave(f"""
        watch = @(values, state) isempty(note(values));
        options = quiet('MaxIterations', 12, 'OutputFcn', watch);
        {ALL} = search(@(x) x, 1, [], [], options, 'swarm.algorithm', '{algorithm}');
        seen = cell2mat(noted());
        assert([flag, output.iterations, output.funccount], [0, 12, seen(end).funccount]);
        assert([seen.iteration], [0:12, 12]);
        assert([seen.bestfval], cummin([seen.bestx]));
        assert(x < -1e4);
    """)
