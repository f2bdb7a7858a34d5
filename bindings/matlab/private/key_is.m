function found = key_is(keys, pattern)
% Which keys match a regular expression, or are part of a key that does, as rows.t is of rows.
    found = ~cellfun('isempty', regexp(keys(:, 1), ['^(' pattern ')($|[.[])'], 'once'));
    found = found(:);
end
