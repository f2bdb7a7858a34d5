function [x, fval, exitflag, output, points] = starling_particleswarm(varargin)
%STARLING_PARTICLESWARM Minimise a function within bounds, as particleswarm does.
%   [X, FVAL, EXITFLAG, OUTPUT, POINTS] = STARLING_PARTICLESWARM(FUN, NVARS, LB, UB, OPTIONS)
%   ... = STARLING_PARTICLESWARM(PROBLEM)
%
%   FUN is a function handle, the name of a cost file (.c, .cu or .so), or a struct with the keys of
%   a job's cost. LB, UB and OPTIONS may be empty or left out. OPTIONS has particleswarm's options,
%   in a struct or from optimoptions. PROBLEM has the fields objective, nvars, lb, ub, options and
%   rngstate.
%
%   Pairs of KEY, VALUE may follow OPTIONS or PROBLEM: 'pool' with a STARLING_POOL, and job keys
%   such as 'rows', 'constants', 'cost.least_squares', 'devices' or 'swarm.algorithm'.
%
%   With 'cost.least_squares', true a function handle returns a vector of residuals, and with
%   'cost.likelihood', true a negative log-likelihood. OUTPUT.result.best then has the errors, the
%   covariance and any 'output.intervals'. The key 'variables' names the variables, and can give
%   one a value for each group: struct('name', {'a', 'k'}, 'per', {'subject', []}).
%
%   With 'cost.noisy', true FVAL is a mean of fresh draws, and OUTPUT.result.best.cost_error its
%   standard error. With 'cost.objectives', N a function handle returns N objectives. X and FVAL
%   are then the knee of the Pareto front, and OUTPUT.front has X and Fval with a row for each
%   point. FUN may run a program: struct('command', {{'./simulate', '{x}'}}, 'parallel', 8).
%
%   The key 'each' makes the rows many independent problems: struct('by', 'subject') has one for
%   each group of a column, and with struct('axes', 2, 'of', 'y') the first two axes of y count
%   them. FVAL is then shaped like the problems, and X has a further axis for the variables.
%   OUTPUT.each has standard_errors, status, status_names, solved, evaluations and groups. EXITFLAG
%   is 1 once every problem was searched.
%
%   EXITFLAG   1  the best cost has stalled    -2  the bounds contradict each other
%              0  MaxIterations                -3  ObjectiveLimit
%             -1  an output function           -4  MaxStallTime
%                                              -5  MaxTime
%
%   See also STARLING_POOL, STARLING_BUILD.
    setup = read_arguments(varargin);
    output = struct('rngstate', rng(), 'iterations', 0, 'funccount', 0, 'message', '', ...
                    'hybridflag', [], 'result', []);
    crossed = find(setup.lb > setup.ub | setup.lb == Inf | setup.ub == -Inf, 1);
    if ~isempty(crossed)
        [x, fval, exitflag, points] = deal([], [], -2, struct('X', [], 'Fval', []));
        output.message = sprintf('No search: lb(%d) is %g and ub(%d) is %g.', ...
                                 crossed, setup.lb(crossed), crossed, setup.ub(crossed));
    else
        setup = plan_search(setup, nargout > 4);
        if setup.needs_swarm
            [found, points] = search_in_interpreter(setup);
        elseif setup.has_each
            found = search_each(setup);
            [output.result, output.each] = deal(found.result, found.each);
        elseif setup.is_called
            found = search_function(setup);
            output.result = found.result;
        else
            found = search_in_library(setup);
            output.result = found.result;
        end
        if isfield(output.result, 'front')
            output.front = found.front;
        end
        [x, fval] = deal(found.x, found.cost);
        [exitflag, output.message] = exit_flag(found.stop);
        if setup.has_each
            output.message = [output.message ' ' count_statuses(found.result.each)];
        end
        output.iterations = found.iterations;
        output.funccount = found.funccount;
        if exitflag == 1 && ~isempty(setup.options.HybridFcn)
            [x, fval, output] = run_hybrid(setup, x, fval, output);
        end
    end
    if setup.is_shown
        fprintf('%s\n', output.message);
    end
end

function text = count_statuses(each)
    counts = [struct2cell(each.statuses), fieldnames(each.statuses)].';
    listed = sprintf(', %d %s', counts{:, [counts{1, :}] > 0});
    text = sprintf('Statuses: %s.', listed(3:end));
end

function [flag, message] = exit_flag(stop)
    endings = {
        'stall_iterations', 1, ...
            'the best cost changed by less than FunctionTolerance in MaxStallIterations iterations'
        'settled', 1, 'the best cost has settled'
        'finished', 1, 'every problem was searched'
        'iterations', 0, 'it reached MaxIterations'
        'evaluations', 0, 'it reached stop.evaluations'
        'interrupted', -1, 'an output or plot function stopped it'
        'target', -3, 'the best cost is below ObjectiveLimit'
        'stall_seconds', -4, 'the best cost did not change in MaxStallTime seconds'
        'seconds', -5, 'it reached MaxTime'};
    row = strcmp(endings(:, 1), stop);
    flag = endings{row, 2};
    message = ['The search ended: ' endings{row, 3} '.'];
end
