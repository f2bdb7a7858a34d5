function found = search_each(setup)
% The library searches all the problems of `each`, and the interpreter follows its progress. `found`
% is as from search_in_library, with arrays for x and cost, and `each` from each_answers.
    problem = setup.problem;
    keys = [setup.keys; start_keys(setup.starts.X)];
    callbacks = progress_functions(setup.options);
    library('search', problem.number, problem_settings(problem.pool, keys), setup.limits);
    [found, shown, done, state] = deal([], '', 0, 'init');
    while isempty(found)
        reply = library('wait', problem.number);
        [notice, found] = reply{:};
        % Every long batch repeats its notice.
        if setup.is_shown && ~isempty(notice) && ~strcmp(notice, shown)
            fprintf('starling: %s\n', notice);
            shown = notice;
        end
        values = library('progress', problem.number);
        if values.iteration > done
            if call_all(callbacks, values, state)
                library('stop', problem.number);
            end
            [done, state] = deal(values.iteration, 'iter');
        end
    end
    result = jsondecode(found.json);
    [found.result, found.stop] = deal(result, result.stop);
    [found.iterations, found.funccount] = deal(result.iterations, result.evaluations);
    [found.x, found.cost, found.each] = each_answers(found.arrays, result.each, setup.nvars);
    if found.iterations == result.each.count
        found.stop = 'finished';  % even if it was told to stop after the last batch
    end
    call_all(callbacks, struct('iteration', found.iterations, 'problems', result.each.count, ...
                               'funccount', found.funccount), 'done');
    raise_warnings(result);
end

function callbacks = progress_functions(options)
    is_shown = strcmp(options.Display, 'iter');
    options.Display = 'off';
    callbacks = output_functions(options);
    if is_shown
        callbacks = [{@show}, callbacks];
    end
end

function stop = show(values, state)
    stop = false;
    if strcmp(state, 'init')
        fprintf('%13s %13s %15s\n', 'Problems done', 'Of', 'f-count');
    end
    if ~strcmp(state, 'done')
        fprintf('%13d %13d %15d\n', values.iteration, values.problems, values.funccount);
    end
end
