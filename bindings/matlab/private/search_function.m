function found = search_function(setup)
% The library runs the whole search and calls a command, or the function handle, which gives a cost,
% residuals or objectives. `found` is as search_in_library gives it.
    [residuals, count] = deal(0, 1);
    evaluate = @(points) costs_at(setup, points);
    objectives = last_value(setup.keys, 'cost.objectives');
    if isempty(setup.fun)
        count = 0;
    elseif ~isempty(objectives)
        if ~isnumeric(objectives) || ~isscalar(objectives)
            bad_input('cost.objectives is %s; with a function handle it is their number', ...
                      describe(objectives));
        end
        count = double(objectives);
        evaluate = @(points) objectives_at(setup, points, count);
    elseif isequal(last_value(setup.keys, 'cost.least_squares'), true)
        [residuals, count] = deal(size(residuals_at(setup, first_point(setup), []), 1));
        evaluate = @(points) residuals_at(setup, points, count);
    end
    search = new_handle();
    settings = to_settings([setup.keys; start_keys(setup.starts.X)]);
    library('function', search.number, settings, setup.limits, setup.nvars, residuals, count);
    [values, found] = deal([]);
    while isempty(found)
        reply = library('serve', search.number, values);
        [points, found, values] = deal(reply{1}.', reply{2}, []);
        if ~isempty(points)
            values = evaluate(points);
        end
    end
    found = with_result(found);
end

function point = first_point(setup)
    if ~isempty(setup.starts.X)
        point = setup.starts.X(1, :);
        return
    end
    asker = new_handle();
    keys = [setup.keys(key_is(setup.keys, 'variables'), :); {'swarm.size', 1; 'swarm.seed', 0}];
    library('asker', asker.number, to_settings(keys), setup.limits);
    point = library('ask', asker.number).';
end

function values = objectives_at(setup, points, count)
% A column of `count` objectives for each row of `points`.
    if setup.options.UseVectorized
        blocks = {setup.fun(points).'};
    else
        blocks = cellfun(@(x) reshape(setup.fun(x), [], 1), num2cell(points, 2).', ...
                         'UniformOutput', false);
    end
    shape = [count, size(points, 1) / numel(blocks)];
    odd = find(~cellfun(@(own) isnumeric(own) && isreal(own) && isequal(size(own), shape), blocks));
    if ~isempty(odd)
        bad_input('fun gave %s; it must give %d real objectives, and with UseVectorized %s', ...
                  describe(blocks{odd(1)}.'), count, 'a row of them for each point');
    end
    values = full(double([blocks{:}]));
end

function values = residuals_at(setup, points, count)
% A column of `count` real residuals for each row of `points`. A complex one is two.
    if setup.options.UseVectorized
        values = as_reals(setup.fun(points).', size(points, 1));
    else
        values = cell(1, size(points, 1));
        for i = 1:numel(values)
            own = setup.fun(points(i, :));
            values{i} = as_reals(own(:), 1);
            if ~isempty(count) && 2 * numel(values{i}) == count
                values{i} = as_reals(complex(values{i}), 1);  % MATLAB drops a part that is all 0
            end
        end
        if any(cellfun('prodofsize', values) ~= numel(values{1}))
            refuse_count();
        end
        values = [values{:}];
    end
    if ~isempty(count) && size(values, 1) ~= count
        refuse_count();
    end
end

function refuse_count()
    bad_input(['fun must give as many residuals at every point. A complex one counts as two, so ' ...
               'keep a real model real within the bounds']);
end

function values = as_reals(values, columns)
    if ~isnumeric(values) || isempty(values) || size(values, 2) ~= columns
        bad_input('fun gave %s; it must give the residuals, and with UseVectorized %s', ...
                  describe(values.'), 'a row of them for each point');
    elseif ~isreal(values)
        values = reshape([real(values(:)) imag(values(:))].', [], columns);
    end
    values = full(double(values));
end
