function [options, given] = read_options(source, nvars)
% particleswarm's options by their current names, with defaults. `given` names those that are set.
    known = option_table(nvars);
    options = cell2struct(known(:, 3), known(:, 1));
    given = {};
    if isobject(source)
        source = changed_properties(source, known);
    elseif isempty(source)
        return
    elseif ~isstruct(source) || ~isscalar(source)
        bad_input('the options are %s; they must be a struct, or come from optimoptions', ...
                  describe(source));
    end
    for field = fieldnames(source).'
        value = plain_text(source.(field{1}));
        if isempty(value) || is_default_formula(value)
            continue
        end
        row = find(cellfun(@(name, old) any(strcmpi(field{1}, [{name}, old])), ...
                           known(:, 1), known(:, 2)));
        if isempty(row)
            bad_input('%s is not an option of particleswarm. They are %s', ...
                      field{1}, strjoin(known(:, 1).', ', '));
        end
        [name, rule] = deal(known{row, 1}, known{row, 4});
        if ~rule{1}(value)
            bad_input('the option %s is %s; it must be %s', field{1}, describe(value), rule{2});
        elseif any(strcmp(given, name))
            bad_input('the option %s is set twice, once as %s', name, field{1});
        end
        options.(name) = normalise(value, known{row, 3});
        given{end + 1} = name; %#ok<AGROW>
    end
end

function known = option_table(nvars)
% A row has the name, older names, the default, and a test with its wording.
    flag = {@(v) is_word(v, {'on', 'off', 'auto', 'always', 'never'}) || isequal(v, true) || ...
                 isequal(v, false), 'true, false, ''on'' or ''off'''};
    callable = {@is_function, 'a function handle or name'};
    callables = {@(v) is_function(v) || (iscell(v) && all(cellfun(@is_function, v(:)))), ...
                 'a function handle or name, or a cell array of them'};
    hybrid = {@(v) is_function(v) || (iscell(v) && numel(v) <= 2 && is_function(v{1})), ...
              'a solver''s handle or name, or a cell array of that and its options'};
    shown = {@(v) is_word(v, {'off', 'none', 'final', 'iter'}), 'off, none, final or iter'};
    inertia = {@(v) is_real(v) && numel(v) == 2 && v(1) <= v(2) && v(1) * v(2) >= 0 && ...
                    all(abs(v) <= 100), 'two rising numbers of one sign, within 100 of 0'};
    span = {@(v) is_real(v) && any(numel(v) == [1 nvars]) && all(v(:) > 0 & v(:) < Inf), ...
            sprintf('a positive number, or %d of them', nvars)};
    points = {@(v) is_points(v, nvars), ...
              sprintf('a finite matrix with %d columns, or a struct of such an X and Fval', nvars)};
    known = {
        'CreationFcn', {}, 'pswcreationuniform', callable
        'Display', {}, 'final', shown
        'DisplayInterval', {}, 1, whole(1, Inf)
        'FunctionTolerance', {'TolFun'}, 1e-6, number(0, Inf)
        'FunValCheck', {}, false, flag
        'HybridFcn', {}, [], hybrid
        'InertiaRange', {}, [0.1 1.1], inertia
        'InitialPoints', {'InitialSwarmMatrix', 'InitialSwarm'}, [], points
        'InitialSwarmSpan', {}, 2000, span
        'MaxIterations', {'MaxIter'}, 200 * nvars, whole(0, Inf)
        'MaxStallIterations', {'StallIterLimit'}, 20, whole(1, Inf)
        'MaxStallTime', {'StallTimeLimit'}, Inf, number(0, Inf)
        'MaxTime', {}, Inf, number(0, Inf)
        'MinNeighborsFraction', {'MinFractionNeighbors'}, 0.25, number(0, 1)
        'ObjectiveLimit', {}, -Inf, number(-Inf, Inf)
        'OutputFcn', {'OutputFcns'}, [], callables
        'PlotFcn', {'PlotFcns'}, [], callables
        'SelfAdjustmentWeight', {'SelfAdjustment'}, 1.49, number(0, 100)
        'SocialAdjustmentWeight', {'SocialAdjustment'}, 1.49, number(0, 100)
        'SwarmSize', {}, min(100, 10 * nvars), whole(2, 1e9)
        'UseParallel', {}, false, flag
        'UseVectorized', {'Vectorized'}, false, flag};
end

function rule = number(low, high)
    rule = {@(v) is_real(v) && isscalar(v) && v >= low && v <= high, ...
            sprintf('a number from %g to %g', low, high)};
end

function rule = whole(low, high)
    rule = number(low, high);
    rule = {@(v) rule{1}(v) && v == fix(v), strrep(rule{2}, 'number', 'whole number')};
end

function changed = changed_properties(object, known)
% The options of an object that differ from the defaults. An object has every option, some of them
% hidden and some under two names.
    changed = struct();
    for row = 1:size(known, 1)
        for name = [known(row, 1), known{row, 2}]
            try
                value = plain_text(object.(name{1}));
            catch
                continue
            end
            if ~isempty(value)
                if ~isequal(normalise(value, known{row, 3}), known{row, 3})
                    changed.(known{row, 1}) = value;
                end
                break
            end
        end
    end
    for name = reshape(setdiff(properties(object), [known(:, 1).', known{:, 2}]), 1, [])
        if ~isempty(object.(name{1}))
            warning('starling:option', 'the option %s is unknown, and has no effect', name{1});
        end
    end
end

function value = normalise(value, default)
    if islogical(default) && ischar(value)
        value = ~any(strcmpi(value, {'off', 'never'}));
    elseif isnumeric(value)
        value = full(double(value));
    elseif is_word(value, {'off', 'none', 'final', 'iter'})
        value = lower(value);
    elseif isa(value, 'function_handle') && strcmp(func2str(value), default)
        value = default;
    end
end

function answer = is_default_formula(value)
% optimoptions gives a default that depends on nvars as text, such as '200*numberOfVariables'.
    answer = ischar(value) && isrow(value) && ~isempty(regexpi(value, '^[^@]*\*numberofvariables'));
end

function answer = is_real(value)
    answer = isnumeric(value) && isreal(value);
end

function answer = is_word(value, words)
    answer = ischar(value) && any(strcmpi(value, words));
end

function answer = is_function(value)
    answer = isa(value, 'function_handle') || (ischar(plain_text(value)) && isrow(value));
end

function answer = is_points(value, nvars)
    if isstruct(value)
        answer = isscalar(value) && isfield(value, 'X') && is_real(value.X) && ...
                 is_points(value.X, nvars) && all(ismember(fieldnames(value), {'X', 'Fval'})) && ...
                 (~isfield(value, 'Fval') || ...
                  (is_real(value.Fval) && any(numel(value.Fval) == [0 size(value.X, 1)])));
    else
        answer = is_real(value) && ismatrix(value) && size(value, 2) == nvars && ...
                 all(isfinite(value(:)));
    end
end
