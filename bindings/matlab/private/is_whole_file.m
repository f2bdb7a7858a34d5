function answer = is_whole_file(keys)
% Whether `rows` is one file with its options, and not sources named file, decimal and so on.
    rows = keys(key_is(keys, 'rows'), :);
    is_file = strcmp(rows(:, 1), 'rows.file');
    is_option = key_is(rows, 'rows\.(decimal|time_unit|first_line|last_line)');
    answer = any(is_file) && any(is_option) && all(is_file | is_option) && ...
             ~is_array(rows{find(is_file, 1), 2});
end
