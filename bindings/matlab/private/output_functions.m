function callbacks = output_functions(options)
% The functions to call after each iteration: the display's, the OutputFcn and the PlotFcn.
    callbacks = cellfun(@(fun) as_function(fun, 'OutputFcn'), listed(options.OutputFcn), ...
                        'UniformOutput', false);
    if strcmp(options.Display, 'iter')
        callbacks = [{@(values, state) show(values, state, options.DisplayInterval)}, callbacks];
    end
    plots = cellfun(@plot_function, listed(options.PlotFcn), 'UniformOutput', false);
    if isempty(plots)
        return
    end
    try
        window = figure('Name', 'starling_particleswarm');
    catch failure
        warning('starling:option', 'PlotFcn has no effect without a figure: %s', failure.message);
        return
    end
    for i = 1:numel(plots)
        place = subplot(numel(plots), 1, i, 'Parent', window);
        callbacks{end + 1} = @(values, state) draw(plots{i}, window, place, values, state);
    end
end

function stop = show(values, state, interval)
    stop = false;
    if strcmp(state, 'init')
        fprintf('%9s %11s %15s %15s %17s\n', ...
                'Iteration', 'f-count', 'Best f(x)', 'Mean f(x)', 'Stall Iterations');
    end
    if strcmp(state, 'init') || (strcmp(state, 'iter') && mod(values.iteration, interval) == 0)
        fprintf('%9d %11d %15.6g %15.6g %17d\n', values.iteration, values.funccount, ...
                values.bestfval, values.meanfval, values.stalliterations);
    end
end

function list = listed(value)
    if iscell(value)
        list = value(:).';
    elseif isempty(value)
        list = {};
    else
        list = {value};
    end
end

function fun = plot_function(fun)
    if isa(fun, 'function_handle') && strcmp(func2str(fun), 'pswplotbestf') || ...
            strcmp(plain_text(fun), 'pswplotbestf')
        fun = @plot_best;
    else
        fun = as_function(fun, 'PlotFcn');
    end
end

function stop = draw(fun, window, place, values, state)
    stop = false;
    if ishghandle(place)
        set(0, 'CurrentFigure', window);
        set(window, 'CurrentAxes', place);
        stop = fun(values, state);
        drawnow();
    end
end

function stop = plot_best(values, state)
    stop = false;
    if strcmp(state, 'init')
        plot(values.iteration, values.bestfval, '.', 'Tag', 'starling_best');
        xlabel('Iteration');
        ylabel('Best cost');
    elseif strcmp(state, 'iter')
        dots = findobj(gca(), 'Tag', 'starling_best');
        set(dots, 'XData', [get(dots, 'XData'), values.iteration], ...
            'YData', [get(dots, 'YData'), values.bestfval]);
    end
end
