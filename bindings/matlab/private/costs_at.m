function costs = costs_at(setup, points)
% A column with the cost of each row.
    fun = setup.fun;
    count = size(points, 1);
    if isempty(fun)
        costs = evaluate_points(setup.problem, points);
    elseif setup.options.UseVectorized
        costs = fun(points);
        if ~is_cost(costs) || ~isvector(costs) || numel(costs) ~= count
            bad_input(['fun gave %s for %d points; with UseVectorized it must give a real cost ' ...
                       'for each'], describe(costs), count);
        end
        costs = full(double(gathered(costs(:))));
    else
        costs = each_cost(fun, points, setup.options.UseParallel);
    end
    odd = find(~isfinite(costs), 1);
    if setup.options.FunValCheck && ~isempty(odd)
        bad_input('FunValCheck: the cost is %g at %s', costs(odd), mat2str(points(odd, :)));
    end
end

function costs = each_cost(fun, points, is_parallel)
    values = cell(size(points, 1), 1);
    if is_parallel
        parfor i = 1:numel(values)
            values{i} = fun(points(i, :)); %#ok<PFBNS>
        end
    else
        for i = 1:numel(values)
            values{i} = fun(points(i, :));
        end
    end
    is_plain = cellfun('isclass', values, 'double') & cellfun('isreal', values) & ...
               cellfun('prodofsize', values) == 1;
    for i = find(~is_plain).'
        if ~is_cost(values{i}) || ~isscalar(values{i})
            bad_input('fun gave %s at %s; it must give one real number', ...
                      describe(values{i}), mat2str(points(i, :)));
        end
        values{i} = double(gathered(values{i}));
    end
    costs = full(vertcat(values{:}));
end

function answer = is_cost(value)
    answer = (isnumeric(value) || islogical(value)) && isreal(value);
end

function value = gathered(value)
    if isa(value, 'gpuArray')
        value = gather(value);
    end
end
