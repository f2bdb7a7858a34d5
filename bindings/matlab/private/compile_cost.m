function problem = compile_cost(pool, keys, is_shown)
% Compiles the cost in `keys` on a pool from open_pool. If `is_shown`, notices are printed.
    if isempty(pool)
        bad_input('the pool was deleted');
    end
    problem = new_handle();
    problem.pool = pool;
    problem.is_shown = is_shown;
    library('compile', problem.number, pool.number, problem_settings(pool, keys));
    problem.precision = await(problem);
end
