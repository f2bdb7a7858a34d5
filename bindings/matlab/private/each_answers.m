function [x, cost, each] = each_answers(arrays, summary, nvars)
% The answers of a search with `each`, shaped like the problems. `arrays` has a column with the name
% and the elements of each of the library's arrays, and `summary` is the member `each` of its JSON.
    shape = summary.shape(:).';
    groups = [];
    if isfield(summary, 'by')
        is_groups = strcmp(arrays(1, :), summary.by);
        groups = as_labels(arrays{2, is_groups});
        arrays(:, is_groups) = [];
    end
    arrays = cell2struct(arrays(2, :), arrays(1, :), 2);
    x = from_c_order(arrays.x, [shape nvars]);
    cost = from_c_order(arrays.cost, shape);

    each.standard_errors = [];
    if isfield(arrays, 'x_error')
        each.standard_errors = from_c_order(arrays.x_error, [shape nvars]);
    end
    each.status = from_c_order(arrays.status, shape);
    each.status_names = fieldnames(summary.statuses);
    is_solved = ismember(each.status_names, {'settled', 'undetermined', 'unconfirmed'});
    each.solved = reshape(is_solved(each.status + 1), size(each.status));
    each.evaluations = from_c_order(arrays.evaluations, shape);
    each.groups = groups;
end

function array = from_c_order(elements, shape)
% In C order the last index runs fastest. One axis gives a column.
    rank = numel(shape);
    array = double(permute(reshape(elements, [fliplr(shape) 1]), [rank:-1:1, rank + 1]));
end

function labels = as_labels(labels)
% Integers stay so only if doubles would lose digits.
    if isinteger(labels) && all(abs(double(labels)) < flintmax())
        labels = double(labels);
    end
end
