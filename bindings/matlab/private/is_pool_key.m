function found = is_pool_key(keys)
    found = key_is(keys, ['rows|tables|each|precision|devices|memory|time_unit|first_line|' ...
                          'last_line']);
end
