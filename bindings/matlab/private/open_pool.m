function pool = open_pool(keys)
% Opens a pool of the library from job keys. Rows and tables that are arrays are lent to it.
    keys = spread_source_options(keys);
    is_lent = ~cellfun('isempty', regexp(keys(:, 1), '^(rows|tables)\.[^.]*$', 'once')) & ...
              cellfun(@is_array, keys(:, 2)) & ~(is_whole_file(keys) & key_is(keys, 'rows'));
    [arrays, types] = cellfun(@to_loan, keys(is_lent, 2), keys(is_lent, 1), 'UniformOutput', false);
    % The library reads the arrays where they are, so they must not move. Octave moves a slice that
    % has become the only user of a larger array, which a second view of each array prevents.
    views = cellfun(@(array) array(:), arrays, 'UniformOutput', false);
    pool = new_handle(arrays, views);
    loans = [keys(is_lent, 1), types, num2cell(least_ranks(keys, is_lent)), arrays, arrays].';
    % Lending an array replaces its source's keys, so its unit is set afterwards.
    is_later = ismember(keys(:, 1), strcat(keys(is_lent, 1), '.time_unit'));
    library('pool', pool.number, to_settings(keys(~is_lent & ~is_later, :)), ...
            to_settings(keys(is_later, :)), loans{:});
    pool.constants = keys(key_is(keys, 'constants'), :);
    pool.has_each = any(key_is(keys, 'each'));
end
