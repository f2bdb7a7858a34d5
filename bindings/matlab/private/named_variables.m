function variables = named_variables(given, lb, ub)
% A job's variables from the key 'variables': a struct array with the name and any per, type or
% start of each of the nvars. Their bounds are lb and ub.
    fields = {'name', 'per', 'type', 'start'};
    if ~isstruct(given) || numel(given) ~= numel(lb) || ~all(ismember(fieldnames(given), fields))
        bad_input(['the key variables is given by nvars, lb and ub here. It may be a struct ' ...
                   'array of nvars, with the fields %s'], strjoin(fields, ', '));
    end
    variables = cell(1, numel(given));
    for i = 1:numel(given)
        own = given(i);
        [own.min, own.max] = deal(lb(i), ub(i));
        names = fieldnames(own);
        is_absent = cellfun(@(value) isempty(value) || isequal(value, Inf) || ...
                                     isequal(value, -Inf), struct2cell(own));
        variables{i} = rmfield(own, names(is_absent));
    end
end
