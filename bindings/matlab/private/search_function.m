function found = search_function(setup)
% The library runs the whole search and calls the function handle, which gives residuals or a
% likelihood. `found` is as search_in_library gives it.
    is_fit = key_is(setup.keys, 'cost\.least_squares');
    count = 0;
    if any(is_fit) && isequal(setup.keys{find(is_fit, 1, 'last'), 2}, true)
        count = size(residuals_at(setup, first_point(setup), []), 1);
    end
    search = new_handle();
    settings = to_settings([setup.keys; start_keys(setup.starts.X)]);
    library('function', search.number, settings, setup.limits, setup.nvars, count);
    [values, found] = deal([]);
    while isempty(found)
        reply = library('serve', search.number, values);
        [points, found, values] = deal(reply{1}.', reply{2}, []);
        if ~isempty(points) && count > 0
            values = residuals_at(setup, points, count);
        elseif ~isempty(points)
            values = costs_at(setup, points);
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
