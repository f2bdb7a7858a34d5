function found = search_in_library(setup)
% The library runs the whole search, so it can prune and take least-squares steps. `found` has x,
% cost, iterations, funccount, the stop reason, and the job's whole result.
    problem = setup.problem;
    keys = [setup.keys; start_keys(setup.starts.X)];
    library('search', problem.number, problem_settings(problem.pool, keys), setup.limits);
    found = with_result(await(problem));
end
