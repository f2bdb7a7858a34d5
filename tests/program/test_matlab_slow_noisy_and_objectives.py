"""Commands, noisy costs and several objectives from Octave."""

from octave_session import octave, shared_octave  # noqa: F401

# ruff: noqa: F811


def test_a_command_is_searched(octave, project):
    project.write("cost.awk", 'BEGIN { printf "%.17g", (ARGV[1] - 1)^2 + (ARGV[2] - C)^2 }')
    octave(
        """
        cost = struct('command', {{'awk', '-v', 'C={C}', '-f', 'cost.awk', '{x}'}}, 'parallel', 2);
        [x, fval, flag, output] = search(cost, 2, [0 0], [5 5], quiet(), 'constants.C', 2, ...
                                         'stop.evaluations', 80);
        assert([x, fval, flag], [1 2 0 0], 1e-4);
        assert([output.funccount, output.result.calls.parallel], [80 2]);
        """
    )
    refused = "search(struct('command', {{'echo', '{x}'}}), 1, 0, 1, struct('Display', 'iter'))"
    assert "a command cannot go with Display" in octave.refusal(refused)


def test_a_noisy_function_gives_a_mean(octave):
    octave(
        """
        [x, fval, ~, output] = search(@(x) 5 + x * x.' + randn(), 2, [-3 -3], [3 3], quiet(), ...
                                      'cost.noisy', true, 'stop.evaluations', 3000);
        assert(norm(x) < 0.5);
        assert(fval, 5 + x * x.', 5 * output.result.best.cost_error);
        for row = [4.5 0; 7 -3].'
            [~, ~, flag] = search(@(x) 5 + x ^ 2 + randn(), 1, -3, 3, ...
                quiet('ObjectiveLimit', row(1)), 'cost.noisy', true, 'stop.evaluations', 1500);
            assert(flag, row(2));
        end
        """
    )


def test_objectives_give_a_front(octave):
    octave(
        """
        both = @(x) [x .^ 2, (x - 2) .^ 2];
        forms = {both, quiet(), {'cost.objectives', 2}
                 both, quiet('UseVectorized', true), {'cost.objectives', 2}
                 struct('objectives', {{'x[0]^2', '(x[0] - 2)^2'}}), quiet(), {}};
        for i = 1:3
            [x, fval, ~, output] = search(forms{i, 1}, 1, -5, 5, forms{i, 2}, forms{i, 3}{:}, ...
                                          'stop.evaluations', 1500);
            assert([x, fval], [1 1 1], 0.1);
            assert(fval, both(x), 1e-12);
            assert(output.front.Fval, both(output.front.X), 1e-12);
            assert([size(output.front.X), output.front.X([1 end]).'], [100 1 0 2], 0.05);
        end
        """
    )
    octave(
        """
        [~, ~, flag, output] = search(@(x) [x ^ 2, (x - 2) ^ 2], 1, -5, 5, ...
                                      quiet('MaxIterations', 45), 'cost.objectives', 2);
        assert([flag, output.iterations], [0 45]);
        """
    )
    refused = "search(@(x) [x x x], 1, 0, 1, quiet(), 'cost.objectives', 2)"
    assert "2 real objectives" in octave.refusal(refused)


def test_use_parallel_is_warned_of_where_the_library_calls_the_function(octave):
    options = "quiet('MaxIterations', 1, 'UseParallel', true), 'cost.noisy', true"
    assert "a noisy cost" in octave.warning(f"search(@(x) x^2, 1, -1, 1, {options});")
