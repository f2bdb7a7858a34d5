function keys = each_keys(keys)
% Checks the form of the key `each`, and makes a list of an `of` that is one name. An empty `each`
% is dropped.
    keys(key_is(keys, 'each') & cellfun('isempty', keys(:, 2)), :) = [];
    for row = find(strcmp(keys(:, 1), 'each')).'
        bad_input(['each is %s; it must be one struct, such as struct(''by'', ''subject'') or ' ...
                   'struct(''axes'', 2, ''of'', {{''y'', ''mask''}}), with double braces'], ...
                  describe(keys{row, 2}));
    end
    for row = find(strcmp(keys(:, 1), 'each.of')).'
        names = plain_text(keys{row, 2});
        if ischar(names)
            keys{row, 2} = cellstr(names);
        end
    end
end
