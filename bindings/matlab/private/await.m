function value = await(problem)
% Waits for the problem's background task, and gives its value. Each call of the MEX function is
% short, and Ctrl-C takes effect between two of them.
    value = [];
    while isempty(value)
        reply = library('wait', problem.number);
        [notice, value] = reply{:};
        if problem.is_shown && ~isempty(notice)
            fprintf('starling: %s\n', notice);
        end
    end
end
