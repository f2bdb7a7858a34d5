function pool = open_pool(keys)
% Opens a pool of the library from job keys. Rows and tables that are arrays are lent to it.
    is_array = ~cellfun('isempty', regexp(keys(:, 1), '^(rows|tables)\.[^.]*$', 'once')) & ...
               cellfun(@(value) isnumeric(value) || islogical(value), keys(:, 2));
    arrays = keys(is_array, 2);
    % The library reads the arrays where they are, so they must not move. Octave moves a slice that
    % has become the only user of a larger array, which a second view of each array prevents.
    views = cellfun(@(array) array(:), arrays, 'UniformOutput', false);
    pool = new_handle(arrays, views);
    loans = [keys(is_array, 1), arrays, arrays].';
    library('pool', pool.number, to_settings(keys(~is_array, :)), loans{:});
    pool.constants = keys(key_is(keys, 'constants'), :);
end
