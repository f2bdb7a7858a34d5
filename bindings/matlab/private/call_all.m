function must_stop = call_all(callbacks, values, state)
% Calls the output functions, and says whether any of them wants the search to stop.
    must_stop = false;
    for fun = callbacks
        stop = fun{1}(values, state);
        if ~(islogical(stop) || isnumeric(stop)) || numel(stop) > 1
            bad_input('an OutputFcn or PlotFcn gave %s; it must give true or false', ...
                      describe(stop));
        end
        must_stop = must_stop || any(stop);
    end
end
