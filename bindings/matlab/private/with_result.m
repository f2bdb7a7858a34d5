function found = with_result(found)
% Adds to a search's x and cost its whole result, iterations, funccount and the stop reason. With
% several objectives the cost becomes a row of them, and `front` has X and Fval.
    result = jsondecode(found.json);
    % Octave's jsondecode can be off in the last digits.
    [result.best.x, result.best.cost] = deal(found.x(:), found.cost);
    if isstruct(result.best.variables) && isequal(fieldnames(result.best.variables), {'x'})
        result.best.variables.x = found.x(:);
    end
    found.front = struct('X', found.front{1}.', 'Fval', found.front{2}.');
    if isfield(result, 'front')
        found.cost = found.front.Fval(find(all(found.front.X == found.x, 2), 1), :);
    end
    [found.result, found.stop] = deal(result, result.stop);
    [found.iterations, found.funccount] = deal(result.iterations, result.evaluations);
    raise_warnings(result);
end
