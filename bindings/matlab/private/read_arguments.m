function setup = read_arguments(given)
% Checks the arguments of starling_particleswarm. `setup` has fun (empty unless it is a function),
% nvars, lb, ub, options, given (the names of the options that are set), is_shown, keys, pool and
% has_each.
    if ~isempty(given) && isstruct(given{1}) && (isscalar(given) || isfield(given{1}, 'objective'))
        given = [read_problem(given{1}), given(2:end)];
    elseif numel(given) < 2
        bad_input('starling_particleswarm needs fun and nvars, or a problem struct');
    end
    given(end + 1:5) = {[]};
    [fun, nvars] = deal(plain_text(given{1}), given{2});
    if ~isnumeric(nvars) || ~isscalar(nvars) || ~isreal(nvars) || nvars < 1 || mod(nvars, 1) ~= 0
        bad_input('nvars is %s; it must be a whole number, 1 or more', describe(nvars));
    end
    setup.nvars = double(nvars);
    setup.lb = read_bound(given{3}, 'lb', -Inf, setup.nvars);
    setup.ub = read_bound(given{4}, 'ub', Inf, setup.nvars);
    [setup.options, setup.given] = read_options(given{5}, setup.nvars);
    setup.is_shown = ~any(strcmp(setup.options.Display, {'off', 'none'}));

    setup.keys = each_keys(read_keys(given(6:end)));
    is_pool = strcmp(setup.keys(:, 1), 'pool');
    setup.pool = setup.keys(is_pool, 2);
    setup.keys(is_pool, :) = [];
    if numel(setup.pool) > 1 || ~all(cellfun(@(pool) isa(pool, 'starling_pool'), setup.pool))
        bad_input('''pool'' has %s; it must be one starling_pool', describe(setup.pool{1}));
    end
    setup.has_each = any(key_is(setup.keys, 'each')) || any(cellfun(@has_each, setup.pool));
    if ischar(fun) && isvarname(fun) && is_defined(fun)
        fun = str2func(fun);
    end
    setup.fun = [];
    if isa(fun, 'function_handle')
        setup.fun = fun;
    else
        setup.keys = [cost_keys(fun); setup.keys];
    end
end

function answer = has_each(pool)
    answer = ~isempty(pool.native) && pool.native.has_each;
end

function given = read_problem(problem)
    names = {'objective', 'nvars', 'lb', 'ub', 'options', 'rngstate', 'solver'};
    unknown = setdiff(fieldnames(problem), names);
    if ~isscalar(problem) || ~all(isfield(problem, names(1:2)))
        bad_input('a problem must be one struct with the fields objective and nvars');
    elseif ~isempty(unknown)
        bad_input('problem.%s is unknown; the fields are %s', unknown{1}, strjoin(names, ', '));
    elseif isfield(problem, 'solver') && ~strcmp(problem.solver, 'particleswarm')
        bad_input('problem.solver is %s; it must be ''particleswarm''', describe(problem.solver));
    end
    given = cell(1, 5);
    for i = find(isfield(problem, names(1:5)))
        given{i} = problem.(names{i});
    end
    if isfield(problem, 'rngstate') && ~isempty(problem.rngstate)
        rng(problem.rngstate);
    end
end

function bound = read_bound(bound, name, open, nvars)
    if ~isnumeric(bound) || ~isreal(bound) || any(isnan(bound(:)))
        bad_input('%s is %s; it must be real numbers, with %g for no bound', ...
                  name, describe(bound), open);
    elseif isempty(bound)
        bound = repmat(open, 1, nvars);
    elseif numel(bound) ~= nvars
        bad_input('%s has %d numbers and nvars is %d; give one for each variable, or []', ...
                  name, numel(bound), nvars);
    end
    bound = full(double(bound(:).'));
    % A job takes no larger bound than this, and realmax is a common way to write "no bound".
    bound(bound * sign(open) > 1e305) = open;
end
