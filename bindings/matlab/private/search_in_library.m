function found = search_in_library(setup)
% The library runs the whole search, so it can prune and take least-squares steps. `found` has x,
% cost, iterations, funccount, the stop reason, and the job's whole result.
    problem = setup.problem;
    keys = [setup.keys; start_keys(setup.starts.X)];
    library('search', problem.number, problem_settings(problem.pool, keys), setup.limits);
    found = await(problem);
    result = jsondecode(found.json);
    % Octave's jsondecode can be off in the last digits.
    [result.best.x, result.best.variables.x] = deal(found.x(:));
    result.best.cost = found.cost;
    [found.result, found.stop] = deal(result, result.stop);
    [found.iterations, found.funccount] = deal(result.iterations, result.evaluations);
    raise_warnings(result);
end
