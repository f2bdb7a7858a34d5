function ranks = least_ranks(keys, is_lent)
% For each key that `is_lent`, the fewest axes to lend its array with, or 0 for the usual rule, by
% which a vector has one. An array has no trailing axes of length 1, but a source of `each.of` needs
% those of the problems and that of the rows.
    ranks = zeros(size(is_lent));
    count = keys(strcmp(keys(:, 1), 'each.axes'), 2);
    names = keys(strcmp(keys(:, 1), 'each.of'), 2);
    % The library reports bad values of these keys.
    if ~isempty(count) && isnumeric(count{end}) && isscalar(count{end}) && ismember(count{end}, 1:8)
        is_own = key_is(keys, 'rows');
        if ~isempty(names) && iscellstr(names{end})
            is_own = ismember(regexp(keys(:, 1), '^rows\.[^.]*', 'match', 'once'), ...
                              strcat('rows.', names{end}));
        end
        ranks(is_own) = count{end} + 1;
        % Beside a source with several problems, a row vector has a value for each of them.
        is_row = is_own & is_lent & cellfun(@isrow, keys(:, 2));
        if count{end} == 1 && any(is_own & ~is_row)
            ranks(is_row) = 0;
        end
    end
    ranks = ranks(is_lent);
end
