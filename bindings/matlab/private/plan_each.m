function [setup, keys] = plan_each(setup, wants_points)
% Turns the options of a search with `each` into job `keys`, and refuses what cannot go with it.
% The options that steer a swarm are set aside with a warning.
    options = setup.options;
    if ~isempty(setup.fun)
        bad_input(['each cannot go with a function handle, since the devices search the ' ...
                   'problems by themselves. Give a cost file, or an expression as in ' ...
                   'struct(''expression'', ''x[0]*exp(-x[1]*t) - y'', ''least_squares'', true)']);
    elseif any(isinf([setup.lb setup.ub]))
        bad_input('the key each needs finite bounds');
    elseif wants_points
        bad_input('the key each cannot go with the output points');
    elseif isfield(options.InitialPoints, 'Fval') && ~isempty(options.InitialPoints.Fval)
        bad_input('the key each cannot go with InitialPoints.Fval');
    end
    honoured = {'Display', 'DisplayInterval', 'InitialPoints', 'MaxTime', 'ObjectiveLimit', ...
                'OutputFcn'};
    defaults = read_options([], setup.nvars);
    for name = reshape(setdiff(setup.given, honoured), 1, [])
        warning('starling:option', '%s has no effect with each', name{1});
        setup.options.(name{1}) = defaults.(name{1});
    end
    setup.given = intersect(setup.given, honoured);

    keys = {'swarm.algorithm', 'auto'};
    if options.MaxTime < Inf
        keys(end + 1, :) = {'stop.seconds', options.MaxTime};
    end
    if isfinite(options.ObjectiveLimit)
        keys(end + 1, :) = {'stop.target', options.ObjectiveLimit};
    end
end
