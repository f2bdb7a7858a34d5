function variables = variables_of(lb, ub)
% A job's variables: one vector x. An infinite bound becomes one that single precision can hold.
    lb(lb == -Inf) = -largest_bound();
    ub(ub == Inf) = largest_bound();
    variables = {struct('name', 'x', 'count', numel(lb), 'min', lb, 'max', ub)};
end
