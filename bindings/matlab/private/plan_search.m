function setup = plan_search(setup, wants_points)
% Turns the options into job keys, refuses what cannot be honoured, and compiles the cost. It adds:
%   needs_swarm  whether each swarm must pass through the interpreter
%   is_called    whether the library calls the function handle or a command
%   needs_auto   what the call has that particleswarm's algorithm is not for, in words, or nothing
%   limits       the options, as far as the library is to stop by them
%   starts       the first points, from initial_points
%   problem      the compiled cost, or []
    variables = variables_of(setup.lb, setup.ub);
    is_named = strcmp(setup.keys(:, 1), 'variables') & ~setup.has_each;
    if any(is_named)
        variables = named_variables(setup.keys{is_named, 2}, setup.lb, setup.ub);
        setup.keys(is_named, :) = [];
    end
    setup.has_names = any(is_named);
    of_errors = 'cost\.(residuals|loss|absolute_sigma|likelihood)|output\.intervals';
    has_errors = any(key_is(setup.keys, of_errors));
    is_command = any(key_is(setup.keys, 'cost\.command'));
    is_noisy = isequal(last_value(setup.keys, 'cost.noisy'), true);
    has_objectives = any(key_is(setup.keys, 'cost\.objectives'));
    is_fit = has_errors || any(key_is(setup.keys, 'cost\.least_squares'));
    setup.is_called = is_command || (~isempty(setup.fun) && (is_fit || is_noisy || has_objectives));
    needs = {is_command, 'a command'; is_noisy, 'a noisy cost'; has_objectives, 'several objectives'
             setup.is_called, 'a function that is a fit or a likelihood'
             setup.has_names, 'named variables'};
    setup.needs_auto = [needs{find([needs{:, 1}], 1), 2}];
    if setup.has_each
        [setup, keys] = plan_each(setup, wants_points);
        reason = '';
    else
        keys = {'swarm.algorithm', 'matlab'};
        if has_errors || ~isempty(setup.needs_auto)
            keys{2} = 'auto';
        end
        reason = why_swarm_is_needed(setup, wants_points);
    end
    options = setup.options;
    setup.needs_swarm = ~isempty(reason);
    check_keys(setup, reason);
    warn_of_options(setup);
    if ~isempty(options.HybridFcn)
        setup.hybrid = read_hybrid(options.HybridFcn);
    end

    % The seed comes from the interpreter's generator, so that rng repeats a search.
    keys(end + 1, :) = {'swarm.seed', floor(rand() * 2^48)};
    if isequal(setup.keys(key_is(setup.keys, 'output\.resume'), 2), {true})
        keys(end, :) = [];  % the checkpoint has the seed
    end
    algorithm = [keys(1, 2); setup.keys(strcmp(setup.keys(:, 1), 'swarm.algorithm'), 2)];
    limits = {'MaxIterations', 'MaxStallIterations', 'FunctionTolerance'};
    is_limited = any(ismember(limits, setup.given));
    setup.limits = options;
    if is_limited
        % A job that has a `stop` no longer applies its algorithm's default rules.
        keys(end + 1, :) = {'stop.iterations', min(options.MaxIterations, 1e15)};
    elseif ~strcmp(algorithm{end}, 'matlab')
        % Another algorithm stops by its own rules, and not by particleswarm's defaults.
        [setup.limits.MaxIterations, setup.limits.FunctionTolerance] = deal(Inf, 0);
    end
    if is_noisy || has_objectives
        [setup.limits, keys] = stop_as_a_job(setup, keys);
    end
    pairs = swarm_options();
    for row = find(ismember(pairs(:, 2), setup.given)).'
        keys(end + 1, :) = {pairs{row, 1}, options.(pairs{row, 2})}; %#ok<AGROW>
    end
    setup.keys = [keys; setup.keys; {'variables', variables}];

    setup.problem = [];
    if isempty(setup.fun) && ~is_command
        if isempty(setup.pool)
            pool = open_pool(setup.keys);
        else
            pool = setup.pool{1}.native;
        end
        setup.keys(is_pool_key(setup.keys), :) = [];
        setup.problem = compile_cost(pool, setup.keys, setup.is_shown);
    end
    setup.starts = initial_points(setup);
end

function [limits, keys] = stop_as_a_job(setup, keys)
% A job's stall rules suit such a search better than particleswarm's, which compare single costs.
    limits = setup.limits;
    pairs = {'stop.target', 'ObjectiveLimit'; 'stop.stall_iterations', 'MaxStallIterations'
             'stop.stall_seconds', 'MaxStallTime'; 'stop.tolerance', 'FunctionTolerance'};
    for row = find(ismember(pairs(:, 2), setup.given)).'
        if isfinite(limits.(pairs{row, 2}))
            keys(end + 1, :) = {pairs{row, 1}, limits.(pairs{row, 2})}; %#ok<AGROW>
        end
    end
    if any(key_is(keys, 'stop')) && ~any(key_is(keys, 'stop\.iterations'))
        keys(end + 1, :) = {'stop.iterations', 2000 * setup.nvars};
    end
    [limits.ObjectiveLimit, limits.FunctionTolerance, limits.MaxStallTime] = deal(-Inf, 0, Inf);
end

function pairs = swarm_options()
% A row for each key of `swarm` and the option that sets it.
    pairs = {'swarm.size', 'SwarmSize'; 'swarm.inertia', 'InertiaRange'
             'swarm.cognitive', 'SelfAdjustmentWeight'; 'swarm.social', 'SocialAdjustmentWeight'
             'swarm.neighbors', 'MinNeighborsFraction'};
end

function reason = why_swarm_is_needed(setup, wants_points)
% The first reason why the library cannot search by itself, or nothing.
    options = setup.options;
    needs = {~isempty(setup.fun) && ~setup.is_called, 'a function handle'
             is_unbounded(setup), 'an unbounded variable'
             ~isempty(options.OutputFcn), 'OutputFcn'
             ~isempty(options.PlotFcn), 'PlotFcn'
             strcmp(options.Display, 'iter'), 'Display ''iter'''
             logical(options.FunValCheck), 'FunValCheck'
             isfield(options.InitialPoints, 'Fval'), 'InitialPoints.Fval'
             wants_points, 'the output points'};
    reason = [needs{find([needs{:, 1}], 1), 2}];
end

function answer = is_unbounded(setup)
% A named variable has a start in place of its bounds.
    answer = any(isinf([setup.lb setup.ub])) && ~setup.has_names;
end

function check_keys(setup, reason)
    keys = setup.keys;
    pairs = [swarm_options(); {'swarm.start', 'InitialPoints'; 'stop.iterations', 'MaxIterations'
             'stop.seconds', 'MaxTime'; 'stop.target', 'ObjectiveLimit'
             'stop.stall_iterations', 'MaxStallIterations'; 'stop.stall_seconds', 'MaxStallTime'
             'stop.tolerance', 'FunctionTolerance'}];
    for row = find(ismember(pairs(:, 1), keys(:, 1))).'
        bad_input('the key %s is the option %s here', pairs{row, :});
    end
    refuse_keys(keys, key_is(keys, 'variables'), 'is given by nvars, lb and ub here');
    refuse_keys(keys, key_is(keys, 'cost\.maximize'), 'is not taken here; negate the cost');
    refuse_keys(keys, key_is(keys, 'bench'), 'has no effect on a search');
    if ~isempty(reason) && ~isempty(setup.needs_auto)
        bad_input('%s cannot go with %s', setup.needs_auto, reason);
    end
    is_constraint = key_is(keys, 'constraints');
    if ~isempty(setup.fun)
        % The asker compiles a function handle's constraints itself, and they may use constants.
        keys(is_constraint | (any(is_constraint) & key_is(keys, 'constants')), :) = [];
        of_function = 'cost\.(least_squares|loss|loss_scale|absolute_sigma|likelihood)';
        keys(key_is(keys, of_function) & setup.is_called, :) = [];
        keys(key_is(keys, 'cost\.(noisy|objectives)'), :) = [];
        keys = [keys; repmat({'pool', []}, numel(setup.pool), 1)];
        of_rows = 'rows|where|missing|time_unit|first_line|last_line';
        refuse_keys(keys, key_is(keys, [of_rows '|pool|tables|constants|cost|devices|memory']), ...
                    'is for a cost file; a function handle runs in the interpreter');
    elseif ~isempty(setup.pool) && setup.is_called
        bad_input('a command cannot go with a pool; it reads its own data');
    elseif ~isempty(setup.pool)
        refuse_keys(keys, is_pool_key(keys), 'cannot go with a pool; give it to starling_pool');
    end
    if ~isempty(reason)
        of_library = 'constraints|swarm\.coarse_to_fine|output\.(?!history)\w+';
        refuse_keys(keys, key_is(keys, of_library), ['cannot go with ' reason]);
    end
    if is_unbounded(setup)
        is_refused = is_constraint | key_is(setup.keys, 'stop|output|swarm\.runs');
        refuse_keys(setup.keys, is_refused, 'needs finite bounds');
    end
    if ~isempty(setup.options.HybridFcn)
        refuse_keys(setup.keys, is_constraint, 'cannot go with HybridFcn');
        if ~isempty(setup.needs_auto)
            bad_input('HybridFcn cannot go with %s', setup.needs_auto);
        end
    end
end

function warn_of_options(setup)
    options = setup.options;
    if ~isempty(setup.fun) && options.UseParallel && options.UseVectorized
        warning('starling:option', 'UseParallel has no effect with UseVectorized');
    elseif setup.is_called && options.UseParallel
        warning('starling:option', ['UseParallel has no effect on a command, residuals, a ' ...
                                    'likelihood, a noisy cost or several objectives']);
    elseif ~isempty(setup.fun) && options.UseParallel && in_octave()
        warning('starling:option', 'UseParallel has no effect on a function handle in Octave');
    end
    width = setup.ub - setup.lb;
    if ismember('InitialSwarmSpan', setup.given) && ...
            any(width < Inf & options.InitialSwarmSpan(:).' < width)
        warning('starling:option', 'InitialSwarmSpan has no effect on a variable with two bounds');
    end
    if options.InertiaRange(1) < 0
        warning('starling:option', ['a negative InertiaRange starts at its upper end, where ' ...
                'particleswarm starts at the lower']);
    end
end

function hybrid = read_hybrid(given)
    if ~iscell(given)
        given = {given};
    end
    hybrid.solver = as_function(given{1}, 'HybridFcn');
    hybrid.name = func2str(hybrid.solver);
    hybrid.options = given(2:end);
    if ~ismember(hybrid.name, {'fminsearch', 'fminunc', 'fmincon', 'patternsearch'})
        bad_input('the option HybridFcn is %s; it must be %s', hybrid.name, ...
                  'fminsearch, fminunc, fmincon or patternsearch');
    end
end
