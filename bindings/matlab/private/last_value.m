function value = last_value(keys, name)
% The value that a key has in the end, or [].
    value = [keys{find(strcmp(keys(:, 1), name), 1, 'last'), 2}];
end
